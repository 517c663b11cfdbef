//! What the runners of JavaScript share: packages, `node_modules`, and jest's JSON report.

use std::io::BufRead;

use serde::Deserialize;

use super::{Detected, Kind, Place};
use crate::invocation::Invocation;
use crate::plan::words;
use crate::{
    Ending, Folders, Machine, Needs, PrivateView, Project, Report, ReportError, Status, Test,
};
use crate::{path, roles};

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
) -> Vec<Detected> {
    let mut folders = project.packages();
    folders.insert("");
    let mut found = Vec::new();
    for folder in folders {
        let place = Place { project, machine, folder };
        match scripted_runner(&place) {
            Some(scripted) if scripted == name => {
                found.push(Detected::new(folder, &["npm", "test"]))
            }
            None if implied_runner(&place) == Some(name) => {
                found.push(Detected::new(folder, bare_command));
            }
            _ => {}
        }
    }
    found
}

/// The runner that the package's `test` script starts.
fn scripted_runner(place: &Place<'_>) -> Option<&'static str> {
    for invocation in Invocation::all_in(&words(["npm", "test"]), place) {
        for kind in KINDS {
            if (kind.from_command)(place, &invocation.words).is_some() {
                return Some(kind.name);
            }
        }
    }
    None
}

/// The runner that the package's dependencies, settings or tests point to.
fn implied_runner(place: &Place<'_>) -> Option<&'static str> {
    let Place { project, folder, .. } = *place;
    // The script of a package around this one may run these tests already.
    for outer in path::above(folder) {
        if scripted_runner(&Place { folder: outer, ..*place }).is_some() {
            return None;
        }
    }

    // The tests of inner packages are theirs to run.
    let is_own = |file: &str| {
        let mut folders = path::upwards(path::parent(file));
        folders.find(|above| project.has_in(above, "package.json")).unwrap_or("") == folder
    };
    let is_test = |file: &str| {
        let is_script =
            matches!(path::extension(file), "js" | "cjs" | "mjs" | "jsx" | "ts" | "tsx");
        let is_in_tests = path::parent(file).split('/').any(roles::holds_tests);
        is_script && (is_in_tests || roles::is_named_as_test(file))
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
    if tests.any(|(_, text)| text.contains("node:test")) { Some("node:test") } else { None }
}

/// Where the runner's own arguments begin, if `command` starts one of `names`: by itself, or as a
/// script that `node` is given.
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
    let mut packages = project.packages();
    packages.extend(path::upwards(folder));
    for package in packages {
        let to = path::join(package, "node_modules");
        if let Some(from) = machine.in_checkout(&to) {
            needs.private_views.push(PrivateView::Tree { from, to });
        }
    }
    for above in path::upwards(folder) {
        needs.path.push(path::join(above, "node_modules/.bin").into());
    }
    // Node also looks in the folders above the checkout.
    if let Some(checkout) = machine.checkouts().first() {
        needs.readable.extend(checkout.ancestors().skip(1).map(|above| above.join("node_modules")));
    }
    let global_folders = machine.search_path("NODE_PATH");
    needs.readable.extend(global_folders.filter(|folder| folder.starts_with('/')).map(Into::into));
    needs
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
            report.add(Test::new(&unit, result.full_name.trim(), status).with_message(message))?;
        }
    }
    report.end(if json.was_interrupted { Ending::CutShort } else { Ending::Complete });
    Ok(())
}
