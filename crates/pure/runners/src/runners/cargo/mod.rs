//! `cargo test`, with its doctests.

mod output;

use std::collections::BTreeSet;
use std::io::BufRead;

use toml_edit::DocumentMut;

use super::{Detected, Kind, Place, has_option, nextest, without};
use crate::language::Language;
use crate::plan::words;
use crate::{Folders, Machine, Needs, Plan, Project, Report, ReportError, Reports, Request};
use crate::{Runner, Selection, Units, path};

pub(super) const KIND: Kind =
    Kind { name: "cargo test", language: Language::Rust, find, from_command, needs };

/// A unit is the source file of a target, such as `tests/cli.rs`. That of doctests is the file
/// which holds them, with this prefix.
pub(crate) const DOCTESTS: &str = "doc ";

/// With this many items, the doctests of their whole file are run.
const MAX_DOCTEST_FILTERS: usize = 20;

const TARGET_OPTIONS: [&str; 10] = [
    "--lib",
    "--bin",
    "--bins",
    "--test",
    "--tests",
    "--example",
    "--examples",
    "--benches",
    "--all-targets",
    "--doc",
];

fn find(project: &Project, machine: &dyn Machine) -> Vec<Detected> {
    let mut found = Vec::new();
    for folder in workspaces(project) {
        if !nextest::is_used(project, machine, folder) {
            found.push(Detected::new(folder, &["cargo", "test", "--workspace"]));
        } else if project.files_in(folder).any(|file| file.ends_with("src/lib.rs")) {
            // nextest runs no doctests.
            found.push(Detected::new(folder, &["cargo", "test", "--workspace", "--doc"]));
        }
    }
    found
}

/// The workspaces, and the packages that belong to none.
pub(super) fn workspaces(project: &Project) -> Vec<&str> {
    let is_workspace = |folder: &str| {
        let manifest = project.text(folder, "Cargo.toml").parse::<DocumentMut>();
        manifest.is_ok_and(|manifest| manifest.contains_key("workspace"))
    };
    let packages = project.folders_with(&["Cargo.toml"]);
    let workspaces: BTreeSet<&str> =
        packages.iter().copied().filter(|it| is_workspace(it)).collect();
    let is_root = |folder: &&str| {
        workspaces.contains(folder) || !path::above(folder).any(|above| workspaces.contains(above))
    };
    packages.into_iter().filter(is_root).collect()
}

fn from_command(_place: &Place<'_>, command: &[String]) -> Option<Box<dyn Runner>> {
    let verb = command.iter().skip(1).find(|word| !word.starts_with('+'))?;
    if path::name(&command[0]) != "cargo" || (verb != "test" && verb != "t") {
        return None;
    }
    let (cargo, harness) = match command.iter().position(|word| word == "--") {
        Some(at) => (&command[..at], &command[at + 1..]),
        None => (command, &[][..]),
    };
    let flags = ["--quiet", "-q", "--no-fail-fast", "--offline"];
    Some(Box::new(Cargo {
        command: without(cargo, &flags, &["--message-format", "--color"]),
        harness: without(
            harness,
            &["--nocapture", "--show-output", "--quiet", "-q"],
            &["--format"],
        ),
    }))
}

pub(super) fn needs(place: &Place<'_>) -> Needs {
    let machine = place.machine;
    let home = machine.folder("CARGO_HOME", ".cargo");
    // Not the whole folder, which also holds the tokens for registries.
    let mut readable =
        Vec::from(["bin", "registry", "git", "config.toml"].map(|name| home.join(name)));
    readable.push(machine.folder("RUSTUP_HOME", ".rustup"));
    Needs {
        readable,
        variables: vec!["CARGO_HOME", "RUSTFLAGS", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"],
        version: words(["cargo", "--version", "--verbose"]),
        ..Needs::default()
    }
}

/// A plan that builds in the cache folder, whatever the user's settings say.
pub(super) fn plan(commands: Vec<Vec<String>>, reports: Reports, folders: &Folders) -> Plan {
    let target = format!("{}/cargo", folders.cache);
    Plan { commands, reports, ..Plan::default() }
        .variable("CARGO_TARGET_DIR", &target)
        .variable("CARGO_BUILD_BUILD_DIR", target)
        .variable("CARGO_NET_OFFLINE", "true")
        .variable("CARGO_TERM_COLOR", "never")
        .variable("CARGO_TERM_QUIET", "false")
        .variable("CARGO_TERM_VERBOSE", "false")
        .variable("RUSTUP_AUTO_INSTALL", "0")
        // A compiler cache such as sccache lives outside the sandbox.
        .variable("RUSTC_WRAPPER", "")
}

#[derive(Debug)]
struct Cargo {
    command: Vec<String>,
    /// The arguments after `--`.
    harness: Vec<String>,
}

impl Cargo {
    fn command(&self, targets: &[String], filters: &[String], is_serial: bool) -> Vec<String> {
        let mut command = self.command.clone();
        command.extend(words(["--no-fail-fast", "--message-format=json-render-diagnostics"]));
        command.extend_from_slice(targets);
        command.push("--".to_owned());
        command.extend_from_slice(&self.harness);
        if is_serial && !has_option(&self.harness, &["--test-threads"]) {
            command.push("--test-threads=1".to_owned());
        }
        command.extend_from_slice(filters);
        command
    }

    /// The commands for a part of the suite. They keep the choice of packages, since another
    /// would change the features of dependencies and build those again.
    fn commands_for_units(&self, request: &Request<'_>, units: &[&str]) -> Vec<Vec<String>> {
        let (documented, compiled): (Vec<&str>, Vec<&str>) =
            units.iter().partition(|unit| unit.starts_with(DOCTESTS));
        let mut commands = Vec::new();
        if !compiled.is_empty() {
            let targets: BTreeSet<String> =
                compiled.iter().map(|unit| target_option(unit, request.project)).collect();
            let has_own_filter = self.harness.iter().any(|word| !word.starts_with('-'));
            let mut filters = Vec::new();
            if let Some(names) = request.selection.functions()
                && !has_own_filter
                && !names.contains(output::WHOLE_PROGRAM)
            {
                filters.push("--exact".to_owned());
                filters.extend(words(names));
            }
            commands.push(self.command(&Vec::from_iter(targets), &filters, request.is_serial));
        }
        if !documented.is_empty() {
            let filters = doctest_filters(request.selection, &documented);
            commands.push(self.command(&words(["--doc"]), &filters, request.is_serial));
        }
        commands
    }
}

/// Parts of the names of the doctests in `units`. A name holds its file and its item.
fn doctest_filters(selection: &Selection, units: &[&str]) -> Vec<String> {
    let mut filters = Vec::new();
    for &unit in units {
        // rustdoc splits a filter at its spaces.
        if let Selection::Functions(functions) = selection
            && let Some(items) = functions.get(unit)
            && items.len() < MAX_DOCTEST_FILTERS
            && items.iter().all(|item| !item.contains(' '))
        {
            filters.extend(items.iter().cloned());
        } else {
            filters.push(path::name(&unit[DOCTESTS.len()..]).to_owned());
        }
    }
    filters
}

/// The option that selects the target whose source is `unit`, and maybe more.
fn target_option(unit: &str, project: &Project) -> String {
    let folder = path::parent(unit);
    let (name, above) = match path::name(unit) {
        "lib.rs" if path::name(folder) != "tests" => return "--lib".to_owned(),
        "main.rs" => (path::name(folder), path::parent(folder)),
        _ => (path::stem(unit), folder),
    };
    // Only a target that the manifest does not declare is sure to be named after its file.
    let manifest = project.text(path::parent(above), "Cargo.toml");
    let is_found_by_name = !manifest.is_empty() && !manifest.contains("[[test]]");
    if path::name(above) == "tests" && is_found_by_name {
        format!("--test={name}")
    } else {
        "--tests".to_owned()
    }
}

impl Runner for Cargo {
    fn plan(&self, request: &Request<'_>) -> Plan {
        let commands = match request.selection.units() {
            Some(units) if !has_option(&self.command, &TARGET_OPTIONS) => {
                self.commands_for_units(request, &units)
            }
            _ => vec![self.command(&[], &[], request.is_serial)],
        };
        plan(commands, Reports::Output, request.folders)
    }

    fn read(
        &self,
        source: &mut dyn BufRead,
        folders: &Folders,
        report: &mut Report,
    ) -> Result<(), ReportError> {
        output::read(source, folders, report)
    }

    fn reached_by<'r>(&self, file: &str, units: &Units<'r>) -> Vec<&'r str> {
        let mut reached = Vec::from_iter(units.get(&format!("{DOCTESTS}{file}")));
        if !file.ends_with(".rs") {
            return reached;
        }
        // Any file in a target's folder may be one of its modules, but the files directly in
        // `tests` are targets of their own.
        for folder in path::above(file) {
            if folder == path::parent(file) && path::name(folder) == "tests" {
                reached.extend(units.get(file));
            } else {
                reached.extend(
                    units.in_folder(folder).iter().filter(|unit| !unit.starts_with(DOCTESTS)),
                );
            }
        }
        reached
    }
}
