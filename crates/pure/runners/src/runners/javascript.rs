//! What the runners of JavaScript share: packages, `node_modules`, and jest's JSON report.

use std::io::BufRead;

use serde::Deserialize;

use super::{Found, Kind, Place};
use crate::invocation::Invocation;
use crate::runner::words;
use crate::{Ending, Folders, Loan, Machine, Needs, Project, Report, ReportError, Status, Test};
use crate::{path, sides};

const KINDS: [Kind; 4] =
    [super::jest::KIND, super::vitest::KIND, super::mocha::KIND, super::node::KIND];

/// The name of the JSON report in the exchange folder.
pub(super) const JSON_REPORT: &str = "report.json";

/// The packages whose tests the runner `name` runs. `bare_command` is for one that shows the
/// runner by its files, and has no script that starts it.
pub(super) fn find(
    project: &Project,
    machine: &dyn Machine,
    name: &str,
    bare_command: &[&str],
) -> Vec<Found> {
    let mut folders = project.folders_with(&["package.json"]);
    folders.insert("");
    let mut found = Vec::new();
    for folder in folders {
        let place = Place { project, machine, folder };
        match scripted_runner(&place) {
            Some(scripted) if scripted == name => found.push(Found::new(folder, &["npm", "test"])),
            None if implied_runner(&place) == Some(name) => {
                found.push(Found::new(folder, bare_command));
            }
            _ => {}
        }
    }
    found
}

/// The runner that the package's `test` script starts.
fn scripted_runner(place: &Place<'_>) -> Option<&'static str> {
    Invocation::all_in(&words(["npm", "test"]), place).iter().find_map(|invocation| {
        let kind = KINDS.iter().find(|kind| (kind.adopt)(place, &invocation.words).is_some())?;
        Some(kind.name)
    })
}

/// The runner that the package's dependencies, settings or tests point to.
fn implied_runner(place: &Place<'_>) -> Option<&'static str> {
    let Place { project, machine, folder } = *place;
    let above = path::upwards(folder).skip(1);
    if above
        .into_iter()
        .any(|folder| scripted_runner(&Place { project, machine, folder }).is_some())
    {
        return None;
    }
    // The tests of inner packages are theirs to run.
    let is_own = |file: &str| {
        let mut folders = path::upwards(path::parent(file));
        folders.find(|above| project.has_in(above, "package.json")).unwrap_or("") == folder
    };
    let is_test = |file: &str| {
        let is_script =
            matches!(path::extension(file), "js" | "cjs" | "mjs" | "jsx" | "ts" | "tsx");
        let is_in_tests = path::parent(file).split('/').any(sides::holds_tests);
        is_script && (is_in_tests || sides::is_named_as_test(file))
    };
    if !project.files_in(folder).any(|file| is_test(file) && is_own(file)) {
        return None;
    }
    let manifest = project.package_json(folder);
    for (name, settings) in
        [("vitest", "vitest.config."), ("jest", "jest.config."), ("mocha", ".mocharc.")]
    {
        let settings = path::join(folder, settings);
        let is_named = !manifest["devDependencies"][name].is_null() || !manifest[name].is_null();
        if is_named || project.files_in(folder).any(|file| file.starts_with(&settings)) {
            return Some(name);
        }
    }
    let mut tests = project.texts_in(folder).filter(|(file, _)| is_test(file) && is_own(file));
    tests.any(|(_, text)| text.contains("node:test")).then_some("node:test")
}

/// Whether `command` starts one of `names`: by itself, or as a script that `node` is given.
/// The answer is where the runner's own arguments begin.
pub(super) fn arguments_at(command: &[String], names: &[&str]) -> Option<usize> {
    let is_runner = |word: &String| names.contains(&path::stem(word));
    let first = command.first()?;
    if is_runner(first) {
        return Some(1);
    }
    if path::name(first) != "node" {
        return None;
    }
    Some(command.iter().position(|word| !word.starts_with('-') && is_runner(word))? + 1)
}

pub(super) fn needs(place: &Place<'_>) -> Needs {
    let Place { project, machine, folder } = *place;
    let mut needs = Needs {
        installations: vec!["NVM_DIR", "VOLTA_HOME"],
        variables: vec!["NODE_PATH"],
        version: words(["node", "--version"]),
        ..Needs::default()
    };
    // A workspace's packages import each other, so each needs its dependencies.
    let mut packages = project.folders_with(&["package.json"]);
    packages.extend(path::upwards(folder));
    for package in packages {
        let to = path::join(package, "node_modules");
        if let Some(from) = machine.in_checkout(&to) {
            needs.loans.push(Loan::Tree { from, to });
        }
    }
    for above in path::upwards(folder) {
        needs.path.push(path::join(above, "node_modules/.bin").into());
    }
    // Node also looks in the folders above the checkout.
    if let Some(checkout) = machine.checkouts().first() {
        needs.readable.extend(checkout.ancestors().skip(1).map(|above| above.join("node_modules")));
    }
    let global_folders = machine.variable("NODE_PATH").unwrap_or_default().split(':');
    needs.readable.extend(global_folders.filter(|folder| folder.starts_with('/')).map(Into::into));
    needs
}

/// These use whatever the test file itself calls `assert` and `expect`. Where it has no such
/// thing, they fail all the same.
const FAILING: [&str; 10] = [
    "throw new Error('it has to fail')",
    "assert.ok(false)",
    "assert.equal(1, 2)",
    "assert.strictEqual(1, 2)",
    "assert.deepEqual(1, 2)",
    "assert.deepStrictEqual(1, 2)",
    "assert.throws(() => {})",
    "expect(1).toBe(2)",
    "expect(1).toEqual(2)",
    "expect(1).to.equal(2)",
];

/// Failing tests for a file that imports its runner from `module`, or else uses its globals.
pub(super) fn canary(source: &str, module: &str) -> String {
    let name = crate::CANARY;
    let mentions = |line: &str| {
        line.contains(&format!("'{module}'")) || line.contains(&format!("\"{module}\""))
    };
    let declaration = match source.lines().find(|line| mentions(line)) {
        Some(line) if line.contains("require") => format!("const {name} = require('{module}').it;"),
        Some(_) => format!("import {{ it as {name} }} from '{module}';"),
        None => format!("const {name} = globalThis.it || globalThis.test;"),
    };
    let mut canary = format!("\n// @ts-ignore\n;{declaration}\n");
    for (index, statement) in FAILING.iter().enumerate() {
        canary += &format!("// @ts-ignore\n{name}('{name} {index}', () => {{ {statement}; }});\n");
    }
    canary
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JsonReport {
    test_results: Vec<FileResult>,
    #[serde(default)]
    was_interrupted: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileResult {
    name: String,
    status: String,
    #[serde(default)]
    message: String,
    assertion_results: Vec<TestResult>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestResult {
    full_name: String,
    status: String,
    failure_messages: Option<Vec<String>>,
    invocations: Option<u32>,
}

/// Reads the JSON report that jest and vitest write.
pub(super) fn read_json(
    source: &mut dyn BufRead,
    folders: &Folders,
    report: &mut Report,
) -> Result<(), ReportError> {
    let json: JsonReport = serde_json::from_reader(source)?;
    for file in json.test_results {
        let unit = folders.unit(&file.name);
        let has_failed_test = file.assertion_results.iter().any(|test| test.status == "failed");
        if file.status == "failed" && !has_failed_test {
            let message = file.message.replace("● Test suite failed to run", "");
            report.fail_to_load(&unit, &message);
        }
        for result in file.assertion_results {
            let failures = result.failure_messages.unwrap_or_default();
            let was_retried = !failures.is_empty() || result.invocations > Some(1);
            let status = match result.status.as_str() {
                "passed" if was_retried => Status::Retried,
                "passed" => Status::Passed,
                "failed" => Status::Failed,
                _ => Status::Skipped,
            };
            let message = failures.into_iter().next().unwrap_or_default();
            report.add(Test::new(&unit, result.full_name.trim(), status).saying(message))?;
        }
    }
    report.end(if json.was_interrupted { Ending::CutShort } else { Ending::Complete });
    Ok(())
}
