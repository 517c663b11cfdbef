//! Tells the test side of a change from its code, so that either can be laid over the other's
//! old version.

mod manifest;
mod mix;
mod python;
mod rust;

use std::collections::BTreeSet;

pub use manifest::{installed_dependencies, may_hold_runner_settings, runner_settings};
pub use mix::mix;

use crate::runners::DOCTESTS;
use crate::{Project, Report, Test, is_javascript, path};

/// All that is in a folder of one of these names serves tests.
const TEST_FOLDERS: [&str; 21] = [
    "__fixtures__",
    "__mocks__",
    "__snapshots__",
    "__test__",
    "__testfixtures__",
    "__tests__",
    "integration-tests",
    "integration_tests",
    "test",
    "test-data",
    "test-fixtures",
    "test-utils",
    "test_utils",
    "testcases",
    "testutil",
    "testutils",
    "test_data",
    "testfixtures",
    "testdata",
    "tests",
    "unittests",
];

/// A folder of one of these names serves tests if it holds any.
const LIKELY_TEST_FOLDERS: [&str; 6] = ["e2e", "spec", "specs", "t", "testing", "testsuite"];

/// Data in a folder of one of these names serves tests.
const DATA_FOLDERS: [&str; 6] =
    ["cases", "cassettes", "expected", "fixtures", "golden", "snapshots"];

/// A file with one of these extensions holds what a test expects.
const EXPECTATIONS: [&str; 6] = ["ambr", "expected", "golden", "snap", "stderr", "stdout"];

/// pytest's plugins for these report on every source file as if it were a test.
const LINTERS: [&str; 7] = ["black", "flake8", "isort", "mypy", "pycodestyle", "pylint", "ruff"];

/// What a file is to the tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is under test.
    Code,
    /// It is a test, or serves one.
    Test,
    /// It may hold both, as a Rust source file or `pyproject.toml` does. See [`mix()`].
    Mixed,
}

/// Gives the files of one repository their roles.
#[derive(Debug)]
pub struct Roles<'a> {
    projects: [&'a Project; 2],
    test_folders: &'a [String],
    /// Files that a runner has shown to be tests, whatever they are called.
    reported: BTreeSet<&'a str>,
    /// Rust modules that are compiled only for tests, by their paths without `.rs`.
    test_modules: BTreeSet<String>,
}

impl<'a> Roles<'a> {
    /// The roles in two versions of a repository, whose configuration names `test_folders`.
    pub fn new(projects: [&'a Project; 2], test_folders: &'a [String]) -> Self {
        Self { projects, test_folders, reported: BTreeSet::new(), test_modules: BTreeSet::new() }
    }

    /// The files that may declare the Rust module `file`, or a module around it.
    pub fn rust_parents(file: &str) -> Vec<String> {
        let mut parents = Vec::new();
        for folder in path::upwards(path::parent(file)) {
            parents.extend(["mod.rs", "lib.rs", "main.rs"].map(|name| path::join(folder, name)));
            parents.push(format!("{folder}.rs"));
        }
        parents
    }

    /// Counts as tests the modules that the Rust file `file` declares only for tests.
    pub fn learn_modules(&mut self, file: &str, source: &str) {
        let is_root = ["mod.rs", "lib.rs", "main.rs"].contains(&path::name(file));
        let folder = if is_root { path::parent(file) } else { file.trim_end_matches(".rs") };
        for module in rust::test_modules(source) {
            self.test_modules.insert(path::join(folder, &module));
        }
    }

    /// Counts the files that hold the tests of `report` as tests.
    pub fn learn_test_files(&mut self, report: &'a Report) {
        for test in report.tests() {
            let file = test.unit.trim_start_matches(DOCTESTS);
            if !may_lie_among_code(test, file) {
                self.reported.insert(file);
            }
        }
    }

    /// The role of the file at `file`.
    pub fn of(&self, file: &str) -> Role {
        let name = path::name(file);
        if self.is_in_test_folder(file) || is_named_as_test(file) || manifest::is_runner_file(file)
        {
            return Role::Test;
        }
        let mut modules = path::upwards(file.trim_end_matches(".rs"));
        if file.ends_with(".rs") && modules.any(|module| self.test_modules.contains(module)) {
            return Role::Test;
        }
        if self.reported.contains(file) || EXPECTATIONS.contains(&path::extension(file)) {
            return Role::Test;
        }
        if matches!(path::extension(file), "rs" | "py") || manifest::is_shared(name) {
            return Role::Mixed;
        }
        Role::Code
    }

    fn is_in_test_folder(&self, file: &str) -> bool {
        // A Java package may have any name, so only the folders above `src/main` count.
        let folder = match file.split_once("src/main/") {
            Some((above, _package)) => above,
            None => path::parent(file),
        };
        path::upwards(folder.trim_end_matches('/')).any(|folder| self.makes_test_of(folder, file))
    }

    /// Whether `file` serves tests because it lies in `folder`, or below it.
    fn makes_test_of(&self, folder: &str, file: &str) -> bool {
        let is_configured = self.test_folders.iter().any(|listed| path::join(listed, "") == folder);
        if is_configured && !folder.is_empty() {
            return true;
        }

        let name = path::name(folder).to_lowercase();
        // A library may ship a package such as `django.test` or `numpy.testing` as code.
        let is_in_package =
            self.projects.iter().any(|project| project.has_in(path::parent(folder), "__init__.py"));
        if LIKELY_TEST_FOLDERS.contains(&name.as_str()) {
            let is_among_code = is_in_package || folder.split('/').any(|above| above == "src");
            return !is_among_code && !file.ends_with(".go") && self.has_test_in(folder);
        }
        if name == "test" && (is_in_package || folder.ends_with("cmd/test")) {
            return !file.ends_with(".go") && self.has_test_in(folder);
        }

        // Gradle's other sets of tests are called `integrationTest` and the like.
        let is_source_set =
            path::name(path::parent(folder)) == "src" && path::name(folder).ends_with("Test");
        let holds_test_data = DATA_FOLDERS.contains(&name.as_str())
            || name.starts_with("test_")
            || name.starts_with("test-");
        holds_tests(&name) || is_source_set || (holds_test_data && !is_source(file))
    }

    fn has_test_in(&self, folder: &str) -> bool {
        self.projects.iter().any(|project| project.has_test_in(folder))
    }
}

/// Whether `file` may be code, although a runner has reported `test` in it.
fn may_lie_among_code(test: &Test, file: &str) -> bool {
    match path::extension(file) {
        "rs" => true,
        "py" => {
            let name = test.function_name();
            // A doctest is named after its module.
            let is_doctest = name.split('.').any(|part| part == module_name(file));
            let is_lint = LINTERS.iter().any(|linter| name.to_lowercase().starts_with(linter));
            is_doctest || is_lint || test.is_skipped_module()
        }
        _ => false,
    }
}

/// Whether a folder of this name holds nothing but tests and what serves them.
pub(crate) fn holds_tests(name: &str) -> bool {
    TEST_FOLDERS.contains(&name)
}

/// Whether `file` has a name by which runners find tests.
pub fn is_named_as_test(file: &str) -> bool {
    let stem = path::stem(file);
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| stem.ends_with(ending));
    match path::extension(file) {
        "py" => {
            stem.starts_with("test_") || ends_with(&["_test"]) || ["test", "tests"].contains(&stem)
        }
        "rs" => ends_with(&["_tests"]) || stem == "tests",
        "go" | "exs" | "dart" => ends_with(&["_test"]),
        "rb" => stem.starts_with("test_") || ends_with(&["_test", "_spec"]),
        "c" | "cc" | "cpp" | "sh" | "lua" => {
            stem.starts_with("test_") || ends_with(&["_test", "_unittest", "_spec"])
        }
        _ if is_javascript(file) => {
            stem == "test"
                || stem.starts_with("test-")
                || ends_with(&[".test", "-test", "_test", ".spec", "-spec", ".test-d"])
        }
        "java" | "kt" | "cs" | "php" | "swift" => {
            !file.contains("src/main/") && ends_with(&["Test", "Tests"])
        }
        "bats" | "feature" => true,
        _ => false,
    }
}

fn module_name(file: &str) -> &str {
    match path::stem(file) {
        "__init__" => path::name(path::parent(file)),
        stem => stem,
    }
}

fn is_source(file: &str) -> bool {
    matches!(path::extension(file), "py" | "rs" | "go" | "js" | "ts" | "rb" | "java" | "kt" | "php")
}
