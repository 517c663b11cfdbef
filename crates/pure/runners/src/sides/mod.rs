//! Tells the test side of a change from its code, so that either can be laid over the other's
//! old version.

mod manifest;
mod python;
mod rust;

use std::collections::BTreeSet;
use std::ops::Range;

pub use manifest::{installed_dependencies, may_hold_runner_settings, runner_settings};

use crate::{Project, Report, path};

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
    /// It may hold both, as a Rust source file or `pyproject.toml` does. See [`mix`].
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
    pub fn learn(&mut self, report: &'a Report) {
        for test in report.tests() {
            let file = test.unit.trim_start_matches("doc ");
            let holds_code_too = match path::extension(file) {
                "rs" => true,
                // A doctest is named after its module, and so is a module that was skipped.
                "py" => {
                    let name = test.function_name();
                    name.split('.').any(|part| part == module_name(file))
                        || name == "(module)"
                        || LINTERS.iter().any(|linter| name.to_lowercase().starts_with(linter))
                }
                _ => false,
            };
            if !holds_code_too {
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
        // A Java package may have any name.
        let folder = file.split_once("src/main/").map_or(path::parent(file), |(above, _)| above);
        let is_data = !is_source(file);
        path::upwards(folder.trim_end_matches('/')).any(|folder| {
            let name = path::name(folder).to_lowercase();
            if self
                .test_folders
                .iter()
                .any(|listed| !folder.is_empty() && path::join(listed, "") == folder)
            {
                return true;
            }
            // A library may ship a package such as `django.test` or `numpy.testing` as code.
            let is_in_package = self
                .projects
                .iter()
                .any(|project| project.has_in(path::parent(folder), "__init__.py"));
            let holds_a_test = || {
                self.projects
                    .iter()
                    .flat_map(|project| project.files_in(folder))
                    .any(is_named_as_test)
            };
            if LIKELY_TEST_FOLDERS.contains(&name.as_str()) {
                let is_among_code = is_in_package || folder.split('/').any(|above| above == "src");
                return !is_among_code && !file.ends_with(".go") && holds_a_test();
            }
            if name == "test" && (is_in_package || folder.ends_with("cmd/test")) {
                return holds_a_test() && !file.ends_with(".go");
            }
            // Gradle's other sets of tests are called `integrationTest` and the like.
            let is_source_set =
                path::name(path::parent(folder)) == "src" && path::name(folder).ends_with("Test");
            let is_for_tests = DATA_FOLDERS.contains(&name.as_str())
                || name.starts_with("test_")
                || name.starts_with("test-");
            holds_tests(&name) || is_source_set || (is_data && is_for_tests)
        })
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
        "js" | "jsx" | "cjs" | "mjs" | "ts" | "tsx" | "cts" | "mts" => {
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

/// The [mixed](Role::Mixed) file at `file` with the code of one version and the tests of another.
/// `None` stands for a version that lacks the file.
pub fn mix(file: &str, code: Option<&[u8]>, tests: Option<&[u8]>) -> Option<Vec<u8>> {
    // A version with no such file has no settings in it.
    if manifest::may_be_empty(path::name(file)) && (code.is_none() || tests.is_none()) {
        let mixed = mix(file, Some(code.unwrap_or_default()), Some(tests.unwrap_or_default()))?;
        return if code.is_none() && mixed.is_empty() { None } else { Some(mixed) };
    }
    let Some(code) = code else {
        // A Rust module does nothing until it is declared, and only tests may declare this one.
        let is_target = ["lib.rs", "main.rs", "build.rs", "mod.rs"].contains(&path::name(file))
            || ["bin", "examples", "benches"].contains(&path::name(path::parent(file)));
        let is_inert = path::extension(file) == "rs" && !is_target;
        return if is_inert { tests.map(<[u8]>::to_vec) } else { None };
    };
    let (Some(tests), Ok(code_text)) = (tests, str::from_utf8(code)) else {
        return Some(code.to_vec());
    };
    let tests_text = String::from_utf8_lossy(tests);
    // An editor's byte order mark is no part of either side.
    let code_text = code_text.trim_start_matches('\u{feff}');
    let tests_text = tests_text.trim_start_matches('\u{feff}');
    let mixed = match path::extension(file) {
        "rs" => rust::mix(code_text, tests_text),
        "py" => Some(python::mix(code_text, tests_text)),
        _ => manifest::mix(path::name(file), code_text, tests_text),
    };
    match mixed {
        Some(mixed) if mixed != code_text => Some(mixed.into_bytes()),
        _ => Some(code.to_vec()),
    }
}

/// Replaces a range of a file.
struct Edit {
    range: Range<usize>,
    text: String,
}

/// `source` after `edits`, which do not overlap.
fn apply(source: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut edited = String::new();
    let mut copied = 0;
    for edit in edits {
        edited.push_str(source.get(copied..edit.range.start).unwrap_or_default());
        edited.push_str(&edit.text);
        copied = copied.max(edit.range.end);
    }
    edited + source.get(copied..).unwrap_or_default()
}
