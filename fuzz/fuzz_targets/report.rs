//! A test report, which every runner reads as its own.

#![no_main]

use std::sync::LazyLock;

use qarail_runners::{Configured, Exit, Folders, NoMachine, Project, Report, Request};
use qarail_runners::{Selection, Suite};

const COMMANDS: [&str; 11] = [
    "pytest",
    "python3 -m unittest",
    "cargo nextest run",
    "cargo test",
    "go test ./...",
    "jest",
    "vitest",
    "mocha",
    "node --test",
    "mvn test",
    "gradle test",
];

static SUITES: LazyLock<[Suite; 11]> = LazyLock::new(|| {
    COMMANDS.map(|command| {
        let command: Vec<_> = command.split(' ').map(str::to_owned).collect();
        let configured = Configured { command: &command, folder: "", junit: None };
        Suite::configured(configured, &Project::default(), &NoMachine).unwrap().remove(0)
    })
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folders = &Folders { tree: "/tree".into(), ..Folders::default() };
    let project = &Project::default();
    let output = String::from_utf8_lossy(input);
    for Suite { runner, .. } in &*SUITES {
        let mut report = Report::default();
        if runner.read(&mut &*input, folders, &mut report).is_err() {
            continue;
        }
        runner.finish(&Exit { code: Some(1), output: &output }, &mut report);
        for test in report.tests() {
            assert_eq!(report.counterpart(test, &report), Some(test));
        }
        // The names in one report choose the tests of the next run.
        let selection = &Selection::functions_of(report.tests());
        runner.plan(&Request { selection, project, folders, is_serial: false });
    }
});
