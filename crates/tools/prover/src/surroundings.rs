//! What one suite gets of the person's machine: programs, dependencies and variables.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use qarail_config::{Confinement, Target};
use qarail_runners::{Loan, Machine, Suite};
use qarail_sandbox::Access;

use crate::Result;
use crate::error::Problem;
use crate::machine::ThisMachine;
use crate::version::Versions;

/// The person's variables that every suite gets.
const PLAIN_VARIABLES: [&str; 10] = [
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
pub(crate) struct Surroundings {
    pub(crate) access: Access,
    pub(crate) loans: Vec<Loan>,
    /// What the configuration lets it read outside the checkout.
    pub(crate) opened: Vec<PathBuf>,
    /// The folders of `PATH`. One that is relative starts at the top of the tree.
    pub(crate) path: Vec<PathBuf>,
    pub(crate) variables: BTreeMap<String, String>,
    /// The person's home folder, whose readable parts are linked from the suite's own.
    pub(crate) home: PathBuf,
    pub(crate) checkout: PathBuf,
}

impl Surroundings {
    pub(crate) fn new(
        suite: &Suite,
        target: &Target,
        versions: &Versions,
        machine: &ThisMachine,
    ) -> Result<Self> {
        let mut surroundings = Self {
            access: closed_access(machine),
            loans: suite.needs.loans.clone(),
            opened: Vec::new(),
            path: Vec::new(),
            variables: variables(suite, target, machine),
            home: machine.in_home(""),
            checkout: machine.checkout().to_owned(),
        };
        // What git tracks comes from the tree. A change could otherwise commit a link called
        // `node_modules`, and have the place that it leads to handed in.
        surroundings.loans.retain(|loan| match loan {
            Loan::Tree { from, to } => {
                !versions.tracks(to) && is_what_it_seems(from, &surroundings.access)
            }
            _ => true,
        });
        let installations =
            suite.needs.installations.iter().filter_map(|name| machine.variable(name));
        for folder in
            suite.needs.readable.iter().map(PathBuf::as_path).chain(installations.map(Path::new))
        {
            if machine.in_repository(folder).is_none_or(|path| !versions.tracks(&path)) {
                surroundings.access.allow_reading(folder);
            }
        }
        let libraries =
            machine.variable("LD_LIBRARY_PATH").unwrap_or_default().split(':').map(Path::new);
        for folder in libraries
            .filter(|folder| folder.is_absolute() && machine.in_repository(folder).is_none())
        {
            surroundings.access.allow_reading(folder);
        }
        surroundings.open(&target.confinement, machine)?;
        surroundings.find_programs(suite, versions, machine)?;
        if suite.needs.writes_bytecode {
            surroundings.lend_python_installations();
        }
        Ok(surroundings)
    }

    /// An environment that has never run, as one of uv's, has no bytecode. Without a place to write
    /// it, every run would compile all that it imports.
    fn lend_python_installations(&mut self) {
        let mut lent: Vec<&Path> = Vec::new();
        for folder in self.access.readable() {
            let is_python = folder.join("pyvenv.cfg").exists()
                || folder.ends_with(".pyenv")
                || folder.ends_with("uv/python");
            let is_real = folder.canonicalize().is_ok_and(|real| real == folder);
            if is_python && is_real && !lent.iter().any(|outer| folder.starts_with(outer)) {
                lent.push(folder);
            }
        }
        self.loans.extend(lent.into_iter().map(|folder| Loan::InPlace(folder.to_owned())));
    }

    /// Opens what the configuration names.
    fn open(&mut self, confinement: &Confinement, machine: &ThisMachine) -> Result<()> {
        let refuse =
            |setting, path: &String, fault| Problem::Opening { setting, path: path.clone(), fault };
        let locate = |path: &str| match path.strip_prefix("~/") {
            Some(rest) => machine.in_home(rest),
            None => normalised(&machine.checkout().join(path)),
        };
        if confinement.network {
            self.access.allow_network();
        }
        for name in &confinement.read {
            let path = locate(name);
            match machine.in_repository(&path) {
                Some(to) if to.is_empty() => {
                    return Err(refuse("read", name, "is the whole checkout").into());
                }
                Some(to) => {
                    self.loans.extend(machine.in_checkout(&to).map(|from| Loan::Tree { from, to }))
                }
                None => {
                    self.access.allow_reading(&path);
                    self.opened.push(path);
                }
            }
        }
        for name in &confinement.write {
            let path =
                locate(name).canonicalize().map_err(|_| refuse("write", name, "does not exist"))?;
            if machine.in_repository(&path).is_some() {
                return Err(
                    refuse("write", name, "is in the checkout, which tests never change").into()
                );
            }
            self.access.allow_writing(&path);
        }
        Ok(())
    }

    fn find_programs(
        &mut self,
        suite: &Suite,
        versions: &Versions,
        machine: &ThisMachine,
    ) -> Result<()> {
        let persons = machine.variable("PATH").unwrap_or_default().split(':').map(PathBuf::from);
        let persons = persons.filter(|folder| folder.is_absolute());
        for folder in suite.needs.path.iter().cloned().chain(persons) {
            match machine.in_repository(&folder) {
                // The checkout's own programs are its code, so the tree's have to run instead.
                Some(path) if !is_in_environment(&folder) || versions.tracks(&path) => {
                    self.path.push(path.into())
                }
                _ if folder.is_relative() => self.path.push(folder),
                _ => {
                    self.access.allow_programs_in(&folder);
                    self.path.push(folder);
                }
            }
        }
        let commands = suite.setup.iter().chain([&suite.command]);
        let programs = commands.filter_map(|command| Some(command.first()?.as_str()));
        for name in programs.chain(INTERPRETERS) {
            if let Some(program) = self.installed(name, suite, machine) {
                self.access.allow_program(&program);
                // A script of a virtual environment runs on the interpreter beside it.
                let real = program.canonicalize().unwrap_or(program);
                self.access.allow_program(&real.with_file_name("python"));
            }
        }

        let program = suite.command.first().map_or("", String::as_str);
        let is_in_tree = |folder: &PathBuf| {
            let path = folder.join(program).display().to_string();
            folder.is_relative() && (versions.tracks(&path) || machine.in_checkout(&path).is_some())
        };
        let may_be_found =
            program.contains('/') || !suite.setup.is_empty() || self.path.iter().any(is_in_tree);
        if !may_be_found && self.installed(program, suite, machine).is_none() {
            return Err(Problem::NoProgram { program: program.to_owned() }.into());
        }
        Ok(())
    }

    /// The program that `name` starts, unless it is one of the repository's own.
    pub(crate) fn installed(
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

/// The system and the person's tools, without anything else of theirs.
pub(crate) fn closed_access(machine: &ThisMachine) -> Access {
    let mut access = Access::system();
    for checkout in machine.checkouts() {
        access.hide(checkout);
    }
    access.hide(&machine.git_folder);
    access.hide(&machine.cache_folder());
    access.hide(&machine.in_home(""));
    access.hide(&std::env::temp_dir());
    if let Some(state) = machine.variable("QARAIL_STATE") {
        access.hide(Path::new(state));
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
    let opened = target.confinement.variables.iter().map(String::as_str);
    for name in PLAIN_VARIABLES.iter().chain(needed).copied().chain(opened) {
        if let Some(value) = machine.variable(name) {
            variables.insert(name.to_owned(), value.to_owned());
        }
    }
    variables.extend(suite.variables.clone());
    variables.extend(target.test_env.clone());
    variables
}

/// People link a `node_modules` to another or to the system's, but any other link could lead to
/// their secrets.
fn is_what_it_seems(path: &Path, access: &Access) -> bool {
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
