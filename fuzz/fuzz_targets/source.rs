//! A file's name and two versions of it, with a NUL between them, whose tests are told from their code.

#![no_main]

use qarail_runners::{NoMachine, Project, Roles, Suite};
use qarail_runners::{declared_tests, installed_dependencies, mix, runner_settings};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(3, |byte| *byte == 0);
    let [name, old, new] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let name = &*String::from_utf8_lossy(name);
    mix(name, Some(old), Some(new));
    runner_settings(name, old);
    installed_dependencies(name, old);

    let mut project = Project::new([name, "tests/test_a.py", "a_test.go"].map(str::to_owned));
    project.supply(name.to_owned(), old);
    Suite::recognise(&project, &project, &NoMachine);

    let text = String::from_utf8_lossy(old);
    declared_tests(&text).count();
    let mut roles = Roles::new([&project; 2], &[]);
    roles.learn_modules(name, &text);
    roles.of(name);
});
