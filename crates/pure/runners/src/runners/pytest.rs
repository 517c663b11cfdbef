//! pytest, with a plugin that selects tests and reports on them.

use std::io::BufRead;

use super::python::{self, Imports};
use super::{Detected, Kind, Place};
use crate::language::Language;
use crate::plan::words;
use crate::{
    Canary, Folders, Machine, Plan, Project, Report, ReportError, Request, Runner, events, path,
};

pub(super) const KIND: Kind =
    Kind { name: "pytest", language: Language::Python, find, from_command, needs: python::needs };

fn find(project: &Project, machine: &dyn Machine) -> Vec<Detected> {
    let folders = python::folders(project);
    let mut found = Vec::new();
    for &folder in folders.iter().filter(|folder| python::uses_pytest(project, folder)) {
        // Outside a virtual environment, `pytest` may have been installed with one of its own.
        let is_standalone =
            python::environment(machine, folder).is_none() && machine.has_program("pytest");
        let mut command = if is_standalone {
            words(["pytest"])
        } else {
            words([python::interpreter(machine, folder), "-m", "pytest"])
        };
        // A project inside this one is a suite of its own.
        for inner in folders.iter().filter_map(|other| path::below(other, folder)) {
            if !inner.is_empty() {
                command.push(format!("--ignore={inner}"));
            }
        }
        found.push(Detected { folder: folder.to_owned(), command });
    }
    found
}

fn from_command(place: &Place<'_>, command: &[String]) -> Option<Box<dyn Runner>> {
    let arguments_at = match path::name(command.first()?) {
        "pytest" | "py.test" | "pytest-3" => 1,
        _ => python::module_at(command, "pytest")? + 2,
    };
    let mut command = command.to_vec();
    let added = words(["-p", "qarail_pytest", "--continue-on-collection-errors", "--color=no"]);
    command.splice(arguments_at..arguments_at, added);
    Some(Box::new(Pytest { command, imports: Imports::of(place) }))
}

#[derive(Debug)]
struct Pytest {
    command: Vec<String>,
    imports: Imports,
}

impl Runner for Pytest {
    fn plan(&self, request: &Request<'_>) -> Plan {
        let plan = self.imports.plan(self.command.clone(), request);
        plan.file("qarail_pytest.py", include_str!("../helpers/qarail_pytest.py"))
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
        Some(Canary::Python)
    }

    fn compiles(&self) -> bool {
        false
    }
}
