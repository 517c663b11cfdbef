//! What recognising a runner goes by: the repository's files, and what the machine has installed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{path, sides};

/// Projects in folders of these names are other people's, or are samples.
const NOT_OURS: [&str; 20] = [
    "__fixtures__",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "demo",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "fuzz",
    "node_modules",
    "samples",
    "template",
    "templates",
    "testdata",
    "third_party",
    "vendor",
    "website",
];

const MANIFESTS: [&str; 7] =
    ["Cargo.toml", "Makefile", "go.mod", "package.json", "pyproject.toml", "setup.cfg", "tox.ini"];

/// This many tests of one folder are enough to tell which runner they were written for.
const SAMPLED_TESTS: usize = 20;

/// One version of a repository: every path, and the text of the files that describe it.
#[derive(Debug, Clone, Default)]
pub struct Project {
    paths: BTreeSet<String>,
    texts: BTreeMap<String, String>,
}

impl Project {
    /// A project of these files, none of which has been read yet.
    pub fn new(paths: impl IntoIterator<Item = String>) -> Self {
        Self { paths: paths.into_iter().collect(), texts: BTreeMap::new() }
    }

    /// The files whose text the caller has to [`supply`](Self::supply).
    pub fn files_to_read(&self) -> Vec<String> {
        let mut files = Vec::new();
        let mut sampled: BTreeMap<&str, usize> = BTreeMap::new();
        for file in self.own_paths() {
            let name = path::name(file);
            if MANIFESTS.contains(&name) || (name.contains("require") && name.ends_with(".txt")) {
                files.push(file.to_owned());
            } else if sides::is_named_as_test(file) && !name.ends_with(".go") {
                let count = sampled.entry(path::parent(file)).or_default();
                *count += 1;
                if *count <= SAMPLED_TESTS {
                    files.push(file.to_owned());
                }
            }
        }
        files
    }

    /// Hands over the content of a file.
    pub fn supply(&mut self, path: String, content: &[u8]) {
        let (text, ..) = encoding_rs::UTF_8.decode(content);
        self.texts.insert(path, text.into_owned());
    }

    /// Whether there is a file at `path`.
    pub fn has(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    /// Whether there is a file at `path`, or any below it.
    pub fn has_any_at(&self, path: &str) -> bool {
        self.has(path) || self.files_in(path).next().is_some()
    }

    pub(crate) fn has_in(&self, folder: &str, name: &str) -> bool {
        self.has(&path::join(folder, name))
    }

    /// The text of the file `name` in `folder`. It is empty if there is none.
    pub(crate) fn text(&self, folder: &str, name: &str) -> &str {
        self.texts.get(&path::join(folder, name)).map_or("", String::as_str)
    }

    /// The files in `folder` and below it that were read, with their text.
    pub(crate) fn texts_in(&self, folder: &str) -> impl Iterator<Item = (&str, &str)> {
        self.files_in(folder).filter_map(|file| Some((file, self.texts.get(file)?.as_str())))
    }

    pub(crate) fn package_json(&self, folder: &str) -> Value {
        serde_json::from_str(self.text(folder, "package.json")).unwrap_or_default()
    }

    /// The files in `folder` and below it.
    pub(crate) fn files_in(&self, folder: &str) -> impl Iterator<Item = &str> + use<'_> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let from_there = self.paths.range(prefix.clone()..).map(String::as_str);
        from_there.take_while(move |file| file.starts_with(&prefix))
    }

    /// The files that are neither samples nor other people's.
    pub(crate) fn own_paths(&self) -> impl Iterator<Item = &str> {
        self.files_in("").filter(|file| !Self::is_foreign(path::parent(file)))
    }

    fn is_foreign(folder: &str) -> bool {
        // A Java package may be called `example`.
        let outside_packages = folder.split("/java/").next().unwrap_or(folder);
        outside_packages.split('/').any(|name| name.starts_with('.') || NOT_OURS.contains(&name))
    }

    /// Whether a project in `folder` would be a sample, someone else's, or a fixture of tests.
    pub(crate) fn is_sample(folder: &str) -> bool {
        Self::is_foreign(folder) || path::parent(folder).split('/').any(sides::holds_tests)
    }

    /// The folders that hold a file with one of these `names`, each before those below it.
    pub(crate) fn folders_with(&self, names: &[&str]) -> BTreeSet<&str> {
        let mut folders = BTreeSet::new();
        for file in self.files_in("") {
            if names.contains(&path::name(file)) && !Self::is_sample(path::parent(file)) {
                folders.insert(path::parent(file));
            }
        }
        folders
    }

    /// The same, without those that lie in another of them.
    pub(crate) fn outermost_folders_with(&self, names: &[&str]) -> Vec<&str> {
        let folders = self.folders_with(names);
        let is_nested =
            |folder: &str| path::upwards(folder).skip(1).any(|above| folders.contains(above));
        folders.iter().copied().filter(|folder| !is_nested(folder)).collect()
    }

    /// Whether the project has a package or a module of this name.
    pub(crate) fn has_module(&self, name: &str) -> bool {
        self.own_paths().any(|file| {
            let is_source = matches!(path::extension(file), "py" | "js" | "mjs" | "cjs" | "ts");
            is_source && (path::stem(file) == name || file.split('/').any(|folder| folder == name))
        })
    }
}

/// The machine that the tests will run on.
pub trait Machine {
    /// The person's checkouts of the repository, the one in use first.
    fn checkouts(&self) -> &[PathBuf];

    /// The value of one of the person's variables.
    fn variable(&self, name: &str) -> Option<&str>;

    /// Whether there is a file or a folder at `path`.
    fn exists(&self, path: &Path) -> bool;

    /// What `folder` holds.
    fn list(&self, folder: &Path) -> Vec<PathBuf>;

    /// Whether `program` is on the person's `PATH`.
    fn has_program(&self, program: &str) -> bool {
        let folders = self.variable("PATH").unwrap_or_default().split(':');
        folders.into_iter().any(|folder| self.exists(&Path::new(folder).join(program)))
    }

    /// The folder that `variable` names, or else `in_home` in the person's home folder.
    fn folder(&self, variable: &str, in_home: &str) -> PathBuf {
        self.variable(variable).map_or_else(|| self.in_home(in_home), PathBuf::from)
    }

    /// `path` in the person's home folder.
    fn in_home(&self, path: &str) -> PathBuf {
        Path::new(self.variable("HOME").unwrap_or("/nonexistent")).join(path)
    }

    /// The ignored file or folder `path` in the first checkout that has it.
    fn in_checkout(&self, path: &str) -> Option<PathBuf> {
        self.checkouts().iter().map(|root| root.join(path)).find(|path| self.exists(path))
    }
}

/// A machine of which nothing is known, such as a container.
#[derive(Debug, Clone, Copy)]
pub struct NoMachine;

impl Machine for NoMachine {
    fn checkouts(&self) -> &[PathBuf] {
        &[]
    }

    fn variable(&self, _name: &str) -> Option<&str> {
        None
    }

    fn exists(&self, _path: &Path) -> bool {
        false
    }

    fn list(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
}
