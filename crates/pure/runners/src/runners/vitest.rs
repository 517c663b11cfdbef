//! vitest, through its JSON report, which has the shape of jest's.

use std::io::BufRead;

use super::javascript::{self, JSON_REPORT};
use super::{Detected, Kind, Place, without};
use crate::language::Language;
use crate::plan::words;
use crate::{
    Canary, Folders, Machine, Plan, Project, Report, ReportError, Reports, Request, Runner, path,
};

pub(super) const KIND: Kind = Kind {
    name: "vitest",
    language: Language::JavaScript,
    find,
    from_command,
    needs: javascript::needs,
};

const UNWANTED_FLAGS: [&str; 10] = [
    "run",
    "watch",
    "--run",
    "--watch",
    "--ui",
    "--update",
    "-u",
    "--coverage",
    "--coverage.enabled",
    "--passWithNoTests",
];
const UNWANTED_OPTIONS: [&str; 4] = ["--reporter", "--outputFile", "--bail", "--retry"];

fn find(project: &Project, machine: &dyn Machine) -> Vec<Detected> {
    javascript::find(project, machine, KIND.name, &["vitest"])
}

fn from_command(_place: &Place<'_>, command: &[String]) -> Option<Box<dyn Runner>> {
    let (program, arguments) = command.split_at(javascript::arguments_at(command, &["vitest"])?);
    let arguments = without(arguments, &UNWANTED_FLAGS, &UNWANTED_OPTIONS);
    Some(Box::new(Vitest { command: [program, &words(["run"]), &arguments].concat() }))
}

#[derive(Debug)]
struct Vitest {
    command: Vec<String>,
}

impl Runner for Vitest {
    /// It selects whole files, since versions differ in how they join a test's names.
    fn plan(&self, request: &Request<'_>) -> Plan {
        let folders = request.folders;
        let mut command = self.command.clone();
        command.extend(words(["--reporter=dot", "--reporter=json", "--retry=0", "--bail=0"]));
        command.extend(words(["--coverage.enabled=false", "--passWithNoTests"]));
        command.push(format!("--outputFile.json={}", folders.in_exchange(JSON_REPORT)));
        for unit in request.selection.units().unwrap_or_default() {
            let file = path::below(unit, &folders.project).unwrap_or(unit);
            // A filter is any part of a path, and this keeps it from being read as an option.
            command.push(file.trim_start_matches('-').to_owned());
        }
        Plan::new(command, Reports::Exchange(JSON_REPORT))
    }

    fn read(
        &self,
        source: &mut dyn BufRead,
        folders: &Folders,
        report: &mut Report,
    ) -> Result<(), ReportError> {
        javascript::read_json(source, folders, report)
    }

    fn canary(&self) -> Option<Canary> {
        Some(Canary::JavaScript { runner_module: "vitest" })
    }

    fn compiles(&self) -> bool {
        false
    }
}
