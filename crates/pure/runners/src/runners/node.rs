//! node:test, with a reporter of qarail's own.

use std::io::BufRead;

use globset::GlobBuilder;

use super::{Detected, Kind, Place, javascript, without};
use crate::language::Language;
use crate::plan::words;
use crate::{
    Canary, Folders, Machine, Plan, Project, Report, ReportError, Reports, Request, Runner,
};
use crate::{events, is_named_as_test, path};

pub(super) const KIND: Kind = Kind {
    name: "node:test",
    language: Language::JavaScript,
    find,
    from_command,
    needs: javascript::needs,
};

const REPORTER: &str = "node-reporter.mjs";
const UNWANTED_FLAGS: [&str; 3] =
    ["--watch", "--experimental-test-coverage", "--test-update-snapshots"];
const UNWANTED_OPTIONS: [&str; 2] = ["--test-reporter", "--test-reporter-destination"];

/// node's options whose value may be the next word.
const OPTIONS_WITH_VALUES: [&str; 11] = [
    "--require",
    "-r",
    "--import",
    "--loader",
    "--experimental-loader",
    "--conditions",
    "-C",
    "--env-file",
    "--test-concurrency",
    "--test-name-pattern",
    "--test-timeout",
];

fn find(project: &Project, machine: &dyn Machine) -> Vec<Detected> {
    javascript::find(project, machine, KIND.name, &["node", "--test"])
}

fn from_command(_place: &Place<'_>, command: &[String]) -> Option<Box<dyn Runner>> {
    let (program, arguments) = command.split_first()?;
    if !["node", "tsx"].contains(&path::name(program)) || !arguments.contains(&"--test".into()) {
        return None;
    }
    let mut node = Node { options: vec![program.clone()], files: Vec::new() };
    let mut arguments = without(arguments, &UNWANTED_FLAGS, &UNWANTED_OPTIONS).into_iter();
    while let Some(argument) = arguments.next() {
        if OPTIONS_WITH_VALUES.contains(&argument.as_str()) {
            node.options.push(argument);
            if let Some(value) = arguments.next() {
                node.options.push(value);
            }
        } else if argument.starts_with('-') {
            node.options.push(argument);
        } else {
            node.files.push(argument);
        }
    }
    Some(Box::new(node))
}

#[derive(Debug)]
struct Node {
    /// The program and its options.
    options: Vec<String>,
    /// The files, folders and globs that the project names.
    files: Vec<String>,
}

impl Node {
    /// The project's files. A script leaves its globs to the shell, and node 20 has none of its own.
    fn all_files(&self, request: &Request<'_>) -> Vec<String> {
        let mut files = Vec::new();
        for pattern in &self.files {
            let matches = files_matching(pattern, request);
            if matches.is_empty() {
                files.push(pattern.clone());
            } else {
                files.extend(matches);
            }
        }
        files
    }
}

fn files_matching(pattern: &str, request: &Request<'_>) -> Vec<String> {
    let glob = GlobBuilder::new(pattern.trim_start_matches("./")).literal_separator(true).build();
    let Ok(glob) = glob else { return Vec::new() };
    let glob = glob.compile_matcher();

    let folder = &request.folders.project;
    let mut matches = Vec::new();
    for file in request.project.files_in(folder) {
        if let Some(file) = path::below(file, folder)
            && glob.is_match(file)
        {
            matches.push(format!("./{file}"));
        }
    }
    matches
}

impl Runner for Node {
    /// It selects whole files, since versions differ in how a pattern treats nested tests.
    fn plan(&self, request: &Request<'_>) -> Plan {
        let folders = request.folders;
        let mut command = self.options.clone();
        command.extend(words(["--test-reporter=dot", "--test-reporter-destination=stdout"]));
        command.push(format!("--test-reporter={}", folders.in_exchange(REPORTER)));
        command.push(format!("--test-reporter-destination={}", folders.in_exchange(events::FILE)));
        // A test that a helper defines is reported with the helper's file, which runs nothing alone.
        let is_runnable = |unit: &&str| request.project.has(unit) && is_named_as_test(unit);
        if let Some(units) = request.selection.units()
            && units.iter().all(is_runnable)
        {
            command.extend(units.iter().map(|unit| format!("{}/{unit}", folders.tree)));
        } else {
            command.extend(self.all_files(request));
        }
        Plan::new(command, Reports::Exchange(events::FILE))
            .file(REPORTER, include_str!("../helpers/node-reporter.mjs"))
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
        Some(Canary::JavaScript { runner_module: "node:test" })
    }

    fn compiles(&self) -> bool {
        false
    }
}
