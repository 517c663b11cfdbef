//! Decides what the runs of one suite get of the user's machine: programs, dependencies and
//! variables. The sandbox keeps everything else from them.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use qarail_config::{Confinement, Target};
use qarail_runners::{Machine, PrivateView, Suite};
use qarail_sandbox::Access;

use crate::error::Problem;
use crate::machine::ThisMachine;
use crate::version::Versions;
use crate::{ProveError, Result};

/// The user's variables that every suite gets.
const COMMON_VARIABLES: [&str; 10] = [
    "CC",
    "CXX",
    "LD_LIBRARY_PATH",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "LOGNAME",
    "SHELL",
    "TZ",
    "USER",
];

/// Programs that runners start by name, and that may be links to an installation elsewhere.
const INTERPRETERS: [&str; 5] = ["java", "node", "python", "python3", "ruby"];

#[derive(Debug)]
pub(crate) struct TestEnvironment {
    pub(crate) access: Access,
    pub(crate) private_views: Vec<PrivateView>,
    /// The paths outside the checkout that `target.confinement.read` names.
    pub(crate) configured_reads: Vec<PathBuf>,
    /// The folders of `PATH`. One that is relative starts at the top of the tree.
    pub(crate) path: Vec<PathBuf>,
    pub(crate) variables: BTreeMap<String, String>,
    /// The user's home folder, whose readable parts are linked from that of each run.
    pub(crate) home: PathBuf,
}

impl TestEnvironment {
    pub(crate) fn new(
        suite: &Suite,
        target: &Target,
        versions: &Versions,
        machine: &ThisMachine,
    ) -> Result<Self> {
        let mut environment = Self {
            access: default_access(machine),
            private_views: Vec::new(),
            configured_reads: Vec::new(),
            path: Vec::new(),
            variables: variables(suite, target, machine),
            home: machine.in_home(""),
        };
        environment.add_private_views(suite, versions);
        environment.allow_dependencies(suite, versions, machine);
        environment.allow_configured(&target.confinement, machine)?;
        environment.allow_programs(suite, versions, machine);
        environment.check_test_program(suite, versions, machine)?;
        if suite.needs.writes_bytecode {
            environment.add_views_of_python();
        }
        Ok(environment)
    }

    fn add_private_views(&mut self, suite: &Suite, versions: &Versions) {
        for view in &suite.needs.private_views {
            // What git tracks comes from the tree. A change could otherwise commit a link called
            // `node_modules`, and get to read the place that it leads to.
            if let PrivateView::Tree { from, to } = view
                && (versions.tracks(to) || !is_safe_to_follow(from, &self.access))
            {
                continue;
            }
            self.private_views.push(view.clone());
        }
    }

    fn allow_dependencies(&mut self, suite: &Suite, versions: &Versions, machine: &ThisMachine) {
        let installations =
            suite.needs.installations.iter().filter_map(|name| machine.variable(name));
        let readable = suite.needs.readable.iter().map(PathBuf::as_path);
        for folder in readable.chain(installations.map(Path::new)) {
            if machine.in_repository(folder).is_none_or(|path| !versions.tracks(&path)) {
                self.access.allow_reading(folder);
            }
        }
        for folder in machine.search_path("LD_LIBRARY_PATH").map(Path::new) {
            if folder.is_absolute() && machine.in_repository(folder).is_none() {
                self.access.allow_reading(folder);
            }
        }
    }

    fn allow_configured(&mut self, confinement: &Confinement, machine: &ThisMachine) -> Result<()> {
        let refuse = |setting, path: &str, fault| {
            ProveError::from(Problem::ConfinementPath { setting, path: path.to_owned(), fault })
        };
        let locate = |path: &str| match path.strip_prefix("~/") {
            Some(rest) => machine.in_home(rest),
            None => normalised(&machine.checkout().join(path)),
        };
        if confinement.network {
            self.access.allow_network();
        }
        for name in &confinement.read {
            let path = locate(name);
            let Some(to) = machine.in_repository(&path) else {
                self.access.allow_reading(&path);
                self.configured_reads.push(path);
                continue;
            };
            if to.is_empty() {
                return Err(refuse("read", name, "is the whole checkout"));
            }
            if let Some(from) = machine.in_checkout(&to) {
                self.private_views.push(PrivateView::Tree { from, to });
            }
        }
        for name in &confinement.write {
            let Ok(path) = locate(name).canonicalize() else {
                return Err(refuse("write", name, "does not exist"));
            };
            if machine.in_repository(&path).is_some() {
                return Err(refuse("write", name, "is in the checkout, which tests never change"));
            }
            self.access.allow_writing(&path);
        }
        Ok(())
    }

    /// Builds the tests' `PATH`, and lets them run what is on it.
    fn allow_programs(&mut self, suite: &Suite, versions: &Versions, machine: &ThisMachine) {
        let users_path = machine.search_path("PATH").map(PathBuf::from);
        let users_path = users_path.filter(|folder| folder.is_absolute());
        for folder in suite.needs.path.iter().cloned().chain(users_path) {
            // The checkout's own programs are code under test, so the tree's have to run instead.
            if let Some(in_tree) = machine.in_repository(&folder)
                && (!is_in_environment(&folder) || versions.tracks(&in_tree))
            {
                self.path.push(in_tree.into());
                continue;
            }
            if folder.is_absolute() {
                self.access.allow_programs_in(&folder);
            }
            self.path.push(folder);
        }

        let commands = suite.setup.iter().chain([&suite.command]);
        let programs = commands.filter_map(|command| command.first()).map(String::as_str);
        for name in programs.chain(INTERPRETERS) {
            if let Some(program) = self.installed_program(name, suite, machine) {
                self.access.allow_program(&program);
                // A script of a virtual environment runs on the interpreter beside it.
                let real = program.canonicalize().unwrap_or(program);
                self.access.allow_program(&real.with_file_name("python"));
            }
        }
    }

    /// Fails if the suite's program is not installed, and cannot appear in the tree either.
    fn check_test_program(
        &self,
        suite: &Suite,
        versions: &Versions,
        machine: &ThisMachine,
    ) -> Result<()> {
        let program = suite.command.first().map_or("", String::as_str);
        let has_program_in_tree = |folder: &PathBuf| {
            let path = folder.join(program).display().to_string();
            folder.is_relative() && (versions.tracks(&path) || machine.in_checkout(&path).is_some())
        };
        let may_be_in_tree = program.contains('/')
            || !suite.setup.is_empty()
            || self.path.iter().any(has_program_in_tree);
        if !may_be_in_tree && self.installed_program(program, suite, machine).is_none() {
            return Err(Problem::NoProgram { program: program.to_owned() }.into());
        }
        Ok(())
    }

    /// A Python environment that has never run, as one of uv's, has no bytecode. Without a place
    /// to write it, every run would compile all that it imports.
    fn add_views_of_python(&mut self) {
        let mut added: Vec<&Path> = Vec::new();
        for folder in self.access.readable() {
            let is_python = folder.join("pyvenv.cfg").exists()
                || folder.ends_with(".pyenv")
                || folder.ends_with("uv/python");
            let is_real = folder.canonicalize().is_ok_and(|real| real == folder);
            if is_python && is_real && !added.iter().any(|outer| folder.starts_with(outer)) {
                added.push(folder);
                self.private_views.push(PrivateView::InPlace(folder.to_owned()));
            }
        }
    }

    /// The program that `name` starts, unless it is one of the repository's own.
    pub(crate) fn installed_program(
        &self,
        name: &str,
        suite: &Suite,
        machine: &ThisMachine,
    ) -> Option<PathBuf> {
        if !name.contains('/') {
            let folders = self.path.iter().filter(|folder| folder.is_absolute());
            return folders.map(|folder| folder.join(name)).find(|program| program.is_file());
        }
        let program = normalised(&machine.checkout().join(&suite.folder).join(name));
        let is_installed =
            machine.in_repository(&program).is_none() || is_in_environment(program.parent()?);
        if is_installed && program.is_file() { Some(program) } else { None }
    }
}

/// What every suite may read: the system and the user's tools, but none of the user's other files.
pub(crate) fn default_access(machine: &ThisMachine) -> Access {
    let mut access = Access::system();
    for checkout in machine.checkouts() {
        access.hide(checkout);
    }
    access.hide(&machine.git_folder);
    access.hide(&machine.cache_folder());
    access.hide(&machine.in_home(""));
    access.hide(&std::env::temp_dir());
    if let Some(state) = &machine.state_folder {
        access.hide(state);
    }
    for name in ["credentials", "credentials.toml"] {
        access.hide(&machine.folder("CARGO_HOME", ".cargo").join(name));
    }
    access.allow_tools_in(&machine.in_home(""));
    access
}

fn variables(suite: &Suite, target: &Target, machine: &ThisMachine) -> BTreeMap<String, String> {
    // Runners take this to mean that they must not write snapshots, or wait for a key.
    let mut variables = BTreeMap::from([("CI".to_owned(), "true".to_owned())]);
    let needed = suite.needs.variables.iter().chain(&suite.needs.installations);
    let configured = target.confinement.variables.iter().map(String::as_str);
    for name in COMMON_VARIABLES.iter().chain(needed).copied().chain(configured) {
        if let Some(value) = machine.variable(name) {
            variables.insert(name.to_owned(), value.to_owned());
        }
    }
    variables.extend(suite.variables.clone());
    variables.extend(target.test_env.clone());
    variables
}

/// People link a `node_modules` to another one or to the system's. Any other link is refused, since
/// it could lead to their secrets.
fn is_safe_to_follow(path: &Path, access: &Access) -> bool {
    path.canonicalize().is_ok_and(|real| {
        real == path
            || access.can_read(&real)
            || (real.is_dir() && real.file_name() == path.file_name())
    })
}

/// Whether the folder of programs `folder` belongs to a virtual or a conda environment.
fn is_in_environment(folder: &Path) -> bool {
    ["pyvenv.cfg", "conda-meta"].iter().any(|name| folder.with_file_name(name).exists())
}

/// `path` with no `.` and no `..`.
fn normalised(path: &Path) -> PathBuf {
    let mut normalised = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            normalised.pop();
        } else {
            normalised.push(part);
        }
    }
    normalised
}
