//! What pytest and unittest share: projects, environments, and importing the tree's own code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::Place;
use crate::plan::words;
use crate::{Folders, Machine, Needs, Plan, PrivateView, Project, Reports, Request, Selection};
use crate::{events, path, roles};

const PROJECT_FILES: [&str; 7] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
    "pytest.toml",
    "requirements.txt",
];

/// Build back ends write these into a package from git's tags, and the package imports them.
const VERSION_FILES: [&str; 3] = ["_version.py", "version.py", "__version__.py"];

/// Prints the interpreter's version, and when each folder of its packages last changed.
const VERSION_SCRIPT: &str = "import os, sys; print(sys.version, \
    [(p, os.stat(p).st_mtime_ns) for p in sys.path if p.endswith('-packages') and os.path.isdir(p)])";

/// The folders of the Python projects that have tests.
pub(super) fn folders(project: &Project) -> BTreeSet<&str> {
    let candidates = project.folders_with(&PROJECT_FILES);
    let mut folders = BTreeSet::new();
    for file in project.own_paths() {
        if !is_test(file) {
            continue;
        }
        // Tests often keep their own requirements, but the project is the folder above them.
        let is_project =
            |folder: &&str| candidates.contains(folder) && !roles::holds_tests(path::name(folder));
        folders.insert(path::upwards(path::parent(file)).find(is_project).unwrap_or(""));
    }
    for folder in candidates {
        if settings(project, folder).any(|text| text.contains("--doctest-modules")) {
            folders.insert(folder);
        }
    }
    folders
}

pub(super) fn is_test(file: &str) -> bool {
    file.ends_with(".py") && roles::is_named_as_test(file)
}

fn settings<'p>(project: &'p Project, folder: &'p str) -> impl Iterator<Item = &'p str> {
    ["pyproject.toml", "setup.cfg", "tox.ini"].into_iter().map(|name| project.text(folder, name))
}

pub(super) fn uses_pytest(project: &Project, folder: &str) -> bool {
    let is_pytest_file = |file: &str| {
        let name = path::name(file).trim_start_matches('.');
        ["conftest.py", "pytest.ini", "pytest.toml"].contains(&name)
    };
    let is_written_for_pytest = |text: &str| {
        let starts = ["import pytest", "from pytest", "def test", "async def test"];
        let has_plain_class = text.contains("\nclass Test") && !text.contains("TestCase");
        has_plain_class
            || text.lines().any(|line| starts.iter().any(|start| line.starts_with(start)))
    };
    project.files_in(folder).any(is_pytest_file)
        || settings(project, folder).any(|text| text.contains("pytest"))
        || project.texts_in(folder).any(|(file, text)| match path::extension(file) {
            "py" => is_written_for_pytest(text),
            "txt" => text.contains("pytest"),
            _ => false,
        })
}

/// The interpreter that a person would use in `folder`.
pub(super) fn interpreter(machine: &dyn Machine, folder: &str) -> &'static str {
    let has_python = environment(machine, folder).is_some() || machine.has_program("python");
    if has_python { "python" } else { "python3" }
}

/// Where `-m MODULE` is in a command that starts Python.
pub(super) fn module_at(command: &[String], module: &str) -> Option<usize> {
    let program = path::name(command.first()?);
    if !["python", "pypy", "coverage"].iter().any(|name| program.starts_with(name)) {
        return None;
    }
    command.windows(2).position(|pair| pair[0] == "-m" && pair[1] == module)
}

/// The virtual environment of `folder`: the active one, the project's own, or Poetry's.
pub(super) fn environment(machine: &dyn Machine, folder: &str) -> Option<PathBuf> {
    let mut candidates: Vec<PathBuf> = Vec::new();
    if let Some(active) = machine.variable("VIRTUAL_ENV") {
        candidates.push(active.into());
    }
    for checkout in machine.checkouts() {
        for folder in path::upwards(folder) {
            let folder = if folder.is_empty() { checkout.clone() } else { checkout.join(folder) };
            if let Some(name) = machine.variable("UV_PROJECT_ENVIRONMENT") {
                candidates.push(folder.join(name));
            }
            candidates.extend([".venv", "venv", "env"].map(|name| folder.join(name)));
            candidates.extend(poetry_environments(machine, &folder));
        }
    }
    candidates.into_iter().find(|candidate| machine.exists(&candidate.join("pyvenv.cfg")))
}

/// Poetry names an environment `NAME-HASH-pyVERSION`, where the hash is of the project's path.
fn poetry_environments(machine: &dyn Machine, project: &Path) -> Vec<PathBuf> {
    let digest = Sha256::digest(project.as_os_str().as_encoded_bytes());
    let mark = format!("-{}-py", BASE64_URL_SAFE.encode(&digest[..6]));
    let mut folders = vec![
        machine.folder("XDG_CACHE_HOME", ".cache").join("pypoetry/virtualenvs"),
        machine.in_home("Library/Caches/pypoetry/virtualenvs"),
    ];
    if let Some(folder) = machine.variable("POETRY_VIRTUALENVS_PATH") {
        folders.push(folder.into());
    }
    let environments = folders.iter().flat_map(|folder| machine.list(folder));
    environments.filter(|environment| environment.to_string_lossy().contains(&mark)).collect()
}

pub(super) fn needs(place: &Place<'_>) -> Needs {
    let Place { project, machine, folder } = *place;
    let mut needs = Needs {
        installations: vec!["CONDA_PREFIX", "PYENV_ROOT"],
        variables: vec!["PYENV_VERSION"],
        version: words([interpreter(machine, folder), "-c", VERSION_SCRIPT]),
        build_outputs: vec!["__pycache__"],
        writes_bytecode: true,
        ..Needs::default()
    };
    if let Some(environment) = environment(machine, folder) {
        needs.path.push(environment.join("bin"));
        needs.readable.push(environment);
    }
    needs.readable.extend(Imports::of(place).installed);
    for package in project.files_in(folder).filter(|file| path::name(file) == "__init__.py") {
        for name in VERSION_FILES {
            let to = path::join(path::parent(package), name);
            if let Some(from) = machine.in_checkout(&to) {
                needs.private_views.push(PrivateView::Tree { from, to });
            }
        }
    }
    needs
}

/// Where Python has to look so that it finds the tree's code before any installed copy of it.
#[derive(Debug, Clone)]
pub(super) struct Imports {
    /// Folders of the tree.
    roots: Vec<String>,
    /// Folders of the user's `PYTHONPATH` outside their checkouts.
    installed: Vec<PathBuf>,
    checkouts: Vec<PathBuf>,
}

impl Imports {
    pub(super) fn of(place: &Place<'_>) -> Self {
        let Place { project, machine, folder } = *place;
        let mut imports = Self {
            roots: Vec::new(),
            installed: Vec::new(),
            checkouts: machine.checkouts().to_vec(),
        };
        // A project inside another, such as a folder of benchmarks, imports the outer one.
        let is_project = |above: &&str| {
            *above == folder || PROJECT_FILES.iter().any(|name| project.has_in(above, name))
        };
        for root in path::upwards(folder).filter(is_project) {
            imports.roots.push(root.to_owned());
            let src = path::join(root, "src");
            let has_modules = project.files_in(&src).any(|file| file.ends_with(".py"));
            if has_modules && !project.has_in(&src, "__init__.py") {
                imports.roots.push(src);
            }
        }

        for entry in machine.search_path("PYTHONPATH").filter(|entry| !entry.is_empty()) {
            let in_checkout =
                machine.checkouts().iter().find_map(|root| path::below(entry, root.to_str()?));
            match in_checkout {
                Some(root) => imports.roots.push(root.to_owned()),
                None if entry.starts_with('/') => imports.installed.push(entry.into()),
                None => imports.roots.push(path::join(folder, entry)),
            }
        }
        imports.roots.dedup();
        imports
    }

    pub(super) fn search_path(&self, folders: &Folders) -> Vec<String> {
        let mut search_path = Vec::new();
        for root in &self.roots {
            search_path.push(format!("{}/{root}", folders.tree).trim_end_matches('/').to_owned());
        }
        for folder in &self.installed {
            search_path.push(folder.display().to_string());
        }
        search_path
    }

    /// A plan whose `command` loads one of qarail's Python helpers.
    pub(super) fn plan(&self, command: Vec<String>, request: &Request<'_>) -> Plan {
        let folders = request.folders;
        let selection = match request.selection {
            Selection::All => json!(null),
            Selection::Units(units) => units.iter().map(|unit| (unit, json!(null))).collect(),
            Selection::Functions(functions) => json!(functions),
        };
        let settings =
            json!({"tree": folders.tree, "checkouts": self.checkouts, "selection": selection});
        let mut search_path = self.search_path(folders);
        search_path.insert(0, folders.exchange.clone());
        Plan::new(command, Reports::Exchange(events::FILE))
            .file("qarail_helper.py", include_str!("../helpers/qarail_helper.py"))
            .file("request.json", settings.to_string())
            .variable("PYTHONPATH", search_path.join(":"))
    }
}
