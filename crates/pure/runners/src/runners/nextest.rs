//! cargo-nextest, through its JUnit report.

use super::{Detected, Kind, Place, cargo, has_option, without};
use crate::language::Language;
use crate::plan::words;
use crate::{Exit, Machine, Plan, Project, Report, Reports, Request, Runner, path};

pub(super) const KIND: Kind =
    Kind { name: "nextest", language: Language::Rust, find, from_command, needs: cargo::needs };

const SETTINGS: &str = "nextest.toml";
const REPORT: &str = "junit.xml";
/// nextest's exit status where the tests ran and some failed.
const TESTS_FAILED: i32 = 100;

/// A project with settings for nextest may count on each test having a process of its own.
pub(super) fn is_used(project: &Project, machine: &dyn Machine, folder: &str) -> bool {
    project.has_in(folder, ".config/nextest.toml") && machine.has_program("cargo-nextest")
}

fn find(project: &Project, machine: &dyn Machine) -> Vec<Detected> {
    let folders = cargo::workspaces(project).into_iter();
    let folders = folders.filter(|folder| is_used(project, machine, folder));
    folders
        .map(|folder| Detected::new(folder, &["cargo", "nextest", "run", "--workspace"]))
        .collect()
}

fn from_command(_place: &Place<'_>, command: &[String]) -> Option<Box<dyn Runner>> {
    let at = command.windows(2).position(|pair| pair[0] == "nextest" && pair[1] == "run")? + 2;
    if !path::name(&command[0]).starts_with("cargo") {
        return None;
    }
    let flags = ["--fail-fast", "--no-fail-fast"];
    let options = ["--retries", "--max-fail", "--no-tests", "--profile", "-P"];
    let arguments = without(&command[at..], &flags, &options);
    Some(Box::new(Nextest { program: command[..at].to_vec(), arguments }))
}

#[derive(Debug)]
struct Nextest {
    /// The command up to `run`.
    program: Vec<String>,
    arguments: Vec<String>,
}

impl Runner for Nextest {
    fn plan(&self, request: &Request<'_>) -> Plan {
        let folders = request.folders;
        let mut command = self.program.clone();
        command.push(format!("--tool-config-file=qarail:{}", folders.in_exchange(SETTINGS)));
        command.extend(words([
            "--profile=qarail",
            "--no-fail-fast",
            "--retries=0",
            "--no-tests=pass",
        ]));
        if !has_option(&self.arguments, &["-E", "--filterset"])
            && let Some(pattern) = request.selection.pattern()
        {
            command.push(format!("--filterset=test(/{}/)", pattern.replace('/', "\\/")));
        }
        command.extend_from_slice(&self.arguments);
        // The profile inherits the project's default one. A passing test's output shows whether
        // it reached its end.
        let settings = format!(
            "[profile.qarail.junit]\npath = {}\nstore-success-output = true\n",
            toml_edit::Value::from(folders.in_exchange(REPORT))
        );
        cargo::plan(vec![command], Reports::Exchange(REPORT), folders).file(SETTINGS, settings)
    }

    fn finish(&self, exit: &Exit<'_>, report: &mut Report) {
        if !matches!(exit.code, Some(0 | TESTS_FAILED)) {
            exit.record_build_failure(report);
        }
    }
}
