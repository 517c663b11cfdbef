//! Python's unittest, through a driver that selects tests and reports on them.

use std::collections::BTreeSet;
use std::io::BufRead;

use super::python::{self, Imports};
use super::{Detected, Kind, Place, without};
use crate::language::Language;
use crate::plan::words;
use crate::{
    Canary, Folders, Machine, Plan, Project, Report, ReportError, Request, Runner, events, path,
};

pub(super) const KIND: Kind =
    Kind { name: "unittest", language: Language::Python, find, from_command, needs: python::needs };

const DRIVER: &str = "qarail_unittest.py";

fn find(project: &Project, machine: &dyn Machine) -> Vec<Detected> {
    let folders = python::folders(project);
    let mut found = Vec::new();
    for &folder in folders.iter().filter(|folder| !python::uses_pytest(project, folder)) {
        let is_own_test = |file: &&str| {
            let owner = path::upwards(path::parent(file)).find(|above| folders.contains(above));
            python::is_test(file) && owner == Some(folder)
        };
        let tests: Vec<&str> = project.own_paths_in(folder).filter(is_own_test).collect();
        let python = python::interpreter(machine, folder);
        let has_suffixed_names = tests.iter().any(|file| file.ends_with("_test.py"));
        let pattern = if has_suffixed_names { "*test*.py" } else { "test*.py" };
        for start in discovery_roots(project, folder, &tests) {
            let start = match path::below(start, folder) {
                Some(inner) if !inner.is_empty() => inner,
                _ => ".",
            };
            let command = [python, "-m", "unittest", "discover", "-s", start, "-p", pattern];
            found.push(Detected::new(folder, &command));
        }
    }
    found
}

/// Discovery enters only packages, so it has to start in each plain folder that leads to tests.
fn discovery_roots<'p>(project: &Project, folder: &'p str, tests: &[&'p str]) -> BTreeSet<&'p str> {
    let is_start = |above: &&str| *above == folder || !project.has_in(above, "__init__.py");
    tests.iter().filter_map(|file| path::upwards(path::parent(file)).find(is_start)).collect()
}

fn from_command(place: &Place<'_>, command: &[String]) -> Option<Box<dyn Runner>> {
    let at = python::module_at(command, "unittest")?;
    Some(Box::new(Unittest {
        interpreter: command[..at].to_vec(),
        arguments: without(&command[at + 2..], &["-f", "--failfast"], &[]),
        imports: Imports::of(place),
    }))
}

#[derive(Debug)]
struct Unittest {
    interpreter: Vec<String>,
    arguments: Vec<String>,
    imports: Imports,
}

impl Runner for Unittest {
    fn plan(&self, request: &Request<'_>) -> Plan {
        let driver = words([request.folders.in_exchange(DRIVER)]);
        let command = [&self.interpreter[..], &driver, &self.arguments].concat();
        let plan = self.imports.plan(command, request);
        plan.file(DRIVER, include_str!("../helpers/qarail_unittest.py"))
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
