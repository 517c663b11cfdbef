//! mocha, with a reporter of qarail's own.

use std::io::BufRead;

use super::{Detected, Kind, Place, has_option, javascript, without};
use crate::language::Language;
use crate::plan::words;
use crate::{
    Canary, Folders, Machine, Plan, Project, Report, ReportError, Reports, Request, Runner, events,
};

pub(super) const KIND: Kind = Kind {
    name: "mocha",
    language: Language::JavaScript,
    find,
    from_command,
    needs: javascript::needs,
};

const REPORTER: &str = "mocha-reporter.cjs";
const UNWANTED_FLAGS: [&str; 7] = ["--bail", "-b", "--watch", "-w", "--parallel", "-p", "--exit"];
const UNWANTED_OPTIONS: [&str; 3] = ["--reporter", "-R", "--retries"];

fn find(project: &Project, machine: &dyn Machine) -> Vec<Detected> {
    javascript::find(project, machine, KIND.name, &["mocha"])
}

fn from_command(_place: &Place<'_>, command: &[String]) -> Option<Box<dyn Runner>> {
    let at = javascript::arguments_at(command, &["mocha", "_mocha"])?;
    let arguments = without(&command[at..], &UNWANTED_FLAGS, &UNWANTED_OPTIONS);
    Some(Box::new(Mocha { command: [&command[..at], &arguments].concat() }))
}

#[derive(Debug)]
struct Mocha {
    command: Vec<String>,
}

impl Runner for Mocha {
    /// It always loads every file, since any of them may set up hooks for the others.
    fn plan(&self, request: &Request<'_>) -> Plan {
        let mut command = self.command.clone();
        command.extend(words(["--no-bail", "--no-parallel", "--exit", "--retries", "0"]));
        command.extend(words(["--reporter", &request.folders.in_exchange(REPORTER)]));
        if !has_option(&self.command, &["--grep", "-g", "--fgrep", "-f", "--invert", "-i"])
            && let Some(pattern) = request.selection.pattern()
        {
            command.extend(words(["--grep", &format!("{pattern}|{}", crate::CANARY)]));
        }
        Plan::new(command, Reports::Exchange(events::FILE))
            .file(REPORTER, include_str!("../helpers/mocha-reporter.cjs"))
    }

    fn read(
        &self,
        source: &mut dyn BufRead,
        folders: &Folders,
        report: &mut Report,
    ) -> Result<(), ReportError> {
        events::read(source, folders, report)
    }

    fn canary(&self) -> Option<Canary> {
        Some(Canary::JavaScript { runner_module: "mocha" })
    }

    fn compiles(&self) -> bool {
        false
    }
}
