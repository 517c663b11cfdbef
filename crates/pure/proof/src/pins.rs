//! Which files are tests, and which of them a run of tests depends on.

use std::collections::BTreeMap;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::Selector;

/// The digest of each file that decides what a check demands, by its path.
pub type Pins = BTreeMap<String, String>;

/// The files that a runner reads from a test's folder and from those above it. A final `*` stands
/// for any ending.
const RUNNER_FILES: [&str; 18] = [
    "conftest.py",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "pytest.py",
    "sitecustomize.py",
    "usercustomize.py",
    "jest.config.*",
    "jest.setup.*",
    "vitest.config.*",
    "vitest.setup.*",
    "vitest.workspace.*",
    "playwright.config.*",
    "setupTests.*",
    ".mocharc.*",
    ".rspec",
    "phpunit.xml*",
];

/// The files that hold a runner's settings among much else. Only those settings are pinned, since a
/// fix may have to change the rest.
const SHARED_FILES: [&str; 4] = ["pyproject.toml", "setup.cfg", "tox.ini", "package.json"];

/// The digest by which the file at `path` is pinned, or `None` if nothing in it bears on a test.
pub fn pin(path: &str, content: &[u8]) -> Option<String> {
    let name = file_name(path);
    if !SHARED_FILES.contains(&name) {
        return Some(digest(content));
    }
    let text = String::from_utf8_lossy(content);
    let settings =
        if name == "package.json" { javascript_settings(&text) } else { pytest_settings(&text) };
    if settings.is_empty() { None } else { Some(digest(settings.as_bytes())) }
}

/// A digest of `content` that ignores line endings and final blanks, which git and editors change.
pub fn digest(content: &[u8]) -> String {
    let mut hasher = Sha256::new();
    for line in content.trim_ascii_end().split(|&byte| byte == b'\n') {
        hasher.update(line.strip_suffix(b"\r").unwrap_or(line));
        hasher.update(b"\n");
    }
    hex::encode(&hasher.finalize()[..16])
}

/// The lines of a TOML or INI file that are in a section of pytest's, or that mention pytest.
fn pytest_settings(text: &str) -> String {
    let mut settings = Vec::new();
    let mut is_pytest_section = false;
    for line in text.lines() {
        if line.starts_with('[') {
            is_pytest_section = line.contains("pytest");
        }
        if !line.trim().is_empty() && (is_pytest_section || line.contains("pytest")) {
            settings.push(line);
        }
    }
    settings.join("\n")
}

/// The parts of a `package.json` that say how tests are run.
fn javascript_settings(text: &str) -> String {
    let manifest: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let mut settings = String::new();
    for key in ["scripts", "jest", "mocha", "ava"] {
        if let Some(value) = manifest.get(key) {
            settings += &value.to_string();
        }
    }
    settings
}

/// Tells a project's tests from its code.
#[derive(Debug, Clone)]
pub struct TestFiles {
    folders: Vec<String>,
}

impl TestFiles {
    /// `tests` are the folders of tests. One that holds a folder of `code` does not count as such.
    pub fn new<'a>(tests: &[String], code: impl IntoIterator<Item = &'a String>) -> Self {
        let code_folders: Vec<_> = code.into_iter().map(|folder| trim_folder(folder)).collect();
        let mut folders = vec!["qa/repro".to_owned(), "test".to_owned()];
        for folder in tests {
            let folder = trim_folder(folder);
            let is_root = folder.is_empty() || folder == ".";
            let holds_code = code_folders.iter().any(|code| is_within(code, folder));
            if !is_root && !holds_code {
                folders.push(folder.to_owned());
            }
        }
        Self { folders }
    }

    /// Whether `path` is a test, or serves one.
    pub fn contains(&self, path: &str) -> bool {
        is_named_like_test(path)
            || file_name(path) == "conftest.py"
            || self.folders.iter().any(|folder| is_within(path, folder))
            || ["tests", "__tests__", "src/test"].iter().any(|folder| has_segments(path, folder))
    }

    /// Those of `files` that `selector` runs. Where that cannot be told, it is every test.
    pub fn selected<'f>(&self, files: &'f [String], selector: Option<&Selector>) -> Vec<&'f str> {
        let files = files.iter().map(String::as_str);
        if let Some(selector) = selector {
            let named: Vec<_> =
                files.clone().filter(|file| self.is_named(file, selector)).collect();
            if !named.is_empty() {
                return named;
            }
        }
        files.filter(|file| self.contains(file)).collect()
    }

    /// Whether `selector` names `file`, or a folder in which `file` is a test. The runner may work
    /// in a folder below the root, so the selector's path may start anywhere in the file's.
    fn is_named(&self, file: &str, selector: &Selector) -> bool {
        let path = selector.path();
        has_segments(file, path) && (file.ends_with(path) || self.contains(file))
    }

    /// Those of `files` that support the `selected` tests, whose whole text is `source`: the
    /// runner's settings, every helper and piece of data, and the other tests that they name.
    pub fn support<'f>(
        &self,
        files: &'f [String],
        selected: &[&str],
        source: &str,
    ) -> Vec<&'f str> {
        let mut support = Vec::new();
        for file in files {
            let is_above_a_test = || selected.iter().any(|test| is_within(test, parent(file)));
            let is_support = if !is_named_like_test(file) {
                self.contains(file) || (is_runner_file(file_name(file)) && is_above_a_test())
            } else if file.ends_with(".go") {
                // Go compiles all the tests of a folder together.
                is_above_a_test()
            } else {
                source.contains(file_stem(file))
            };
            if is_support {
                support.push(file.as_str());
            }
        }
        support
    }
}

/// Whether the name of `path` is one by which runners find tests.
fn is_named_like_test(path: &str) -> bool {
    let (stem, extension) = file_name(path).rsplit_once('.').unwrap_or_default();
    let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| stem.ends_with(ending));
    match extension {
        "py" => stem.starts_with("test_") || stem == "tests" || ends_with_any(&["_test"]),
        "go" | "exs" | "dart" => ends_with_any(&["_test"]),
        "rb" => ends_with_any(&["_test", "_spec"]),
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" => {
            ends_with_any(&[".test", ".spec", "-spec"])
        }
        "java" | "kt" | "cs" | "php" => ends_with_any(&["Test", "Tests"]),
        _ => false,
    }
}

fn is_runner_file(name: &str) -> bool {
    let matches = |pattern: &str| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == pattern,
    };
    SHARED_FILES.contains(&name) || RUNNER_FILES.into_iter().any(matches)
}

fn trim_folder(folder: &str) -> &str {
    folder.trim_start_matches("./").trim_matches('/')
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn file_stem(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or(path, |(stem, _)| stem)
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn is_within(path: &str, folder: &str) -> bool {
    let rest = path.strip_prefix(folder);
    folder.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether `part` is a run of whole segments of `path`.
fn has_segments(path: &str, part: &str) -> bool {
    format!("/{path}/").contains(&format!("/{part}/"))
}
