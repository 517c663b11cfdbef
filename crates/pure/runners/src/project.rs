//! One version of a repository's files, from which its runners are recognised.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::OnceLock;

use serde_json::Value;

use crate::{path, roles};

/// Projects in folders of these names are other people's, or are samples.
const FOREIGN_FOLDERS: [&str; 20] = [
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
    /// These indexes are built when they are first needed.
    packages: OnceLock<Vec<String>>,
    modules: OnceLock<HashSet<String>>,
    folders_with_tests: OnceLock<HashSet<String>>,
}

impl Project {
    /// A project of these files, none of which has been read yet.
    pub fn new(paths: impl IntoIterator<Item = String>) -> Self {
        Self { paths: paths.into_iter().collect(), ..Self::default() }
    }

    /// The files whose text the caller has to [`supply`](Self::supply).
    pub fn files_to_read(&self) -> Vec<String> {
        let mut files = Vec::new();
        let mut sampled: BTreeMap<&str, usize> = BTreeMap::new();
        for file in self.own_paths() {
            let name = path::name(file);
            if MANIFESTS.contains(&name) || (name.contains("require") && name.ends_with(".txt")) {
                files.push(file.to_owned());
            } else if roles::is_named_as_test(file) && !name.ends_with(".go") {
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
        let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(content);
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
        self.own_paths_in("")
    }

    /// The same, in `folder` and below it.
    pub(crate) fn own_paths_in(&self, folder: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.files_in(folder).filter(|file| !Self::is_foreign(path::parent(file)))
    }

    fn is_foreign(folder: &str) -> bool {
        // A Java package may be called `example`.
        let outside_packages = folder.split("/java/").next().unwrap_or(folder);
        outside_packages
            .split('/')
            .any(|name| name.starts_with('.') || FOREIGN_FOLDERS.contains(&name))
    }

    /// Whether a project in `folder` would be a sample, someone else's, or a fixture of tests.
    pub(crate) fn is_sample(folder: &str) -> bool {
        Self::is_foreign(folder) || path::parent(folder).split('/').any(roles::holds_tests)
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

    /// The folders that hold a `package.json`.
    pub(crate) fn packages(&self) -> BTreeSet<&str> {
        let index =
            || self.folders_with(&["package.json"]).into_iter().map(str::to_owned).collect();
        self.packages.get_or_init(index).iter().map(String::as_str).collect()
    }

    /// What [`folders_with`](Self::folders_with) finds, without those that lie in another of them.
    pub(crate) fn outermost_folders_with(&self, names: &[&str]) -> Vec<&str> {
        let folders = self.folders_with(names);
        let is_nested = |folder: &str| path::above(folder).any(|outer| folders.contains(outer));
        folders.iter().copied().filter(|folder| !is_nested(folder)).collect()
    }

    /// Whether the project has a package or a module of this name.
    pub(crate) fn has_module(&self, name: &str) -> bool {
        let index = || {
            let mut names = HashSet::new();
            for file in self.own_paths() {
                if matches!(path::extension(file), "py" | "js" | "mjs" | "cjs" | "ts") {
                    names.extend(file.split('/').chain([path::stem(file)]));
                }
            }
            names.into_iter().map(str::to_owned).collect()
        };
        self.modules.get_or_init(index).contains(name)
    }

    /// Whether a file in `folder`, or below it, is named as a test.
    pub(crate) fn has_test_in(&self, folder: &str) -> bool {
        let index = || {
            let tests = self.files_in("").filter(|file| roles::is_named_as_test(file));
            tests.flat_map(path::above).map(str::to_owned).collect()
        };
        self.folders_with_tests.get_or_init(index).contains(folder)
    }
}
