//! jest, through its JSON report.

use std::io::BufRead;

use super::javascript::{self, JSON_REPORT};
use super::{Detected, Kind, Place, has_option, without};
use crate::language::Language;
use crate::plan::words;
use crate::{
    Canary, Folders, Machine, Plan, Project, Report, ReportError, Reports, Request, Runner,
};

pub(super) const KIND: Kind = Kind {
    name: "jest",
    language: Language::JavaScript,
    find,
    from_command,
    needs: javascript::needs,
};

/// These would keep it running, stop it early, rewrite snapshots, or fail a part of the suite.
const UNWANTED: [&str; 9] = [
    "--watch",
    "--watchAll",
    "--bail",
    "-b",
    "--updateSnapshot",
    "-u",
    "--coverage",
    "--collectCoverage",
    "--onlyChanged",
];

fn find(project: &Project, machine: &dyn Machine) -> Vec<Detected> {
    javascript::find(project, machine, KIND.name, &["jest"])
}

fn from_command(_place: &Place<'_>, command: &[String]) -> Option<Box<dyn Runner>> {
    javascript::arguments_at(command, &["jest"])?;
    Some(Box::new(Jest { command: without(command, &UNWANTED, &["--outputFile"]) }))
}

#[derive(Debug)]
struct Jest {
    command: Vec<String>,
}

impl Runner for Jest {
    fn plan(&self, request: &Request<'_>) -> Plan {
        let folders = request.folders;
        let mut command = self.command.clone();
        command.extend(words(["--ci", "--json", "--bail=0", "--coverage=false"]));
        command.extend(words(["--watchman=false", "--passWithNoTests"]));
        // jest keys its compiled files by their content, so runs can share them.
        command.push(format!("--cacheDirectory={}/jest", folders.cache));
        if !has_option(&self.command, &["-t", "--testNamePattern"])
            && let Some(pattern) = request.selection.pattern()
        {
            command.push(format!("--testNamePattern={pattern}|{}", crate::CANARY));
        }
        command.push(format!("--outputFile={}", folders.in_exchange(JSON_REPORT)));
        for unit in request.selection.units().unwrap_or_default() {
            command.push(format!("/{}$", regex::escape(unit)));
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
        Some(Canary::JavaScript { runner_module: "@jest/globals" })
    }

    fn compiles(&self) -> bool {
        false
    }
}
