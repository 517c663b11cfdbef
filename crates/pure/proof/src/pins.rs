//! Which files are tests, and which of them a run of tests depends on.

use std::collections::BTreeMap;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::Selector;

/// The digest of each file that decides what a check demands, by its path.
pub type Pins = BTreeMap<String, String>;

/// A runner reads these from a test's folder and from those above it. `*` ends a name's start.
const RUNNER_FILES: &str = "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml pytest.py \
    sitecustomize.py usercustomize.py jest.config.* jest.setup.* vitest.config.* vitest.setup.* \
    vitest.workspace.* playwright.config.* setupTests.* .mocharc.* .rspec phpunit.xml*";

/// These hold a runner's settings among much else, which a fix may have to change.
const SHARED_FILES: [&str; 4] = ["pyproject.toml", "setup.cfg", "tox.ini", "package.json"];

/// The digest by which the file at `path` is pinned, or `None` if nothing in it bears on a test.
pub fn pin(path: &str, content: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(content);
    let settings = match name(path) {
        "package.json" => Some(script_settings(&text)),
        name if SHARED_FILES.contains(&name) => Some(pytest_settings(&text)),
        _ => None,
    };
    match settings {
        Some(settings) => (!settings.is_empty()).then(|| digest(settings.as_bytes())),
        None => Some(digest(content)),
    }
}

/// A digest of `content` that ignores how it and its lines end, which git and editors change.
pub fn digest(content: &[u8]) -> String {
    let mut hasher = Sha256::new();
    for line in content.trim_ascii_end().split(|&byte| byte == b'\n') {
        hasher.update(line.strip_suffix(b"\r").unwrap_or(line));
        hasher.update(b"\n");
    }
    hex::encode(&hasher.finalize()[..16])
}

fn pytest_settings(text: &str) -> String {
    let mut is_inside = false;
    let lines = text.lines().filter(|line| {
        if line.starts_with('[') {
            is_inside = line.contains("pytest");
        }
        !line.trim().is_empty() && (is_inside || line.contains("pytest"))
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn script_settings(text: &str) -> String {
    let manifest: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let settings = ["scripts", "jest", "mocha", "ava"].map(|key| manifest.get(key));
    settings.into_iter().flatten().map(Value::to_string).collect()
}

/// Tells a project's tests from its code.
#[derive(Debug, Clone)]
pub struct TestFiles {
    folders: Vec<String>,
}

impl TestFiles {
    /// `tests` are the folders of tests. One that holds a folder of `code` does not count as such.
    pub fn new<'a>(tests: &[String], code: impl IntoIterator<Item = &'a String>) -> Self {
        let plain = |folder: &String| folder.trim_start_matches("./").trim_matches('/').to_owned();
        let code: Vec<_> = code.into_iter().map(plain).collect();
        let mut folders: Vec<_> = tests.iter().map(plain).collect();
        folders.retain(|folder| {
            !matches!(&**folder, "" | ".") && !code.iter().any(|code| is_within(code, folder))
        });
        folders.extend(["qa/repro", "test"].map(str::to_owned));
        Self { folders }
    }

    /// Whether `path` is a test, or serves one.
    pub fn contains(&self, path: &str) -> bool {
        is_case(path)
            || name(path) == "conftest.py"
            || self.folders.iter().any(|folder| is_within(path, folder))
            || ["tests", "__tests__", "src/test"].iter().any(|folder| has_part(path, folder))
    }

    /// Those of `files` that `selector` runs. Where that cannot be told, it is every test.
    pub fn selected<'f>(&self, files: &'f [String], selector: Option<&Selector>) -> Vec<&'f str> {
        let files = files.iter().map(String::as_str);
        // The runner may work in a folder below the root.
        let is_named = |file: &&str| {
            selector.map(Selector::path).is_some_and(|path| {
                has_part(file, path) && (file.ends_with(path) || self.contains(file))
            })
        };
        let named: Vec<_> = files.clone().filter(is_named).collect();
        if named.is_empty() { files.filter(|file| self.contains(file)).collect() } else { named }
    }

    /// Those of `files` that support the `selected` tests, whose whole text is `source`: the
    /// runner's settings, every helper and piece of data, and the other tests that they name.
    pub fn support<'f>(
        &self,
        files: &'f [String],
        selected: &[&str],
        source: &str,
    ) -> Vec<&'f str> {
        let is_above = |file: &str| selected.iter().any(|test| is_within(test, folder(file)));
        let supports = |file: &&str| match is_case(file) {
            // Go compiles all the tests of a folder together.
            true if file.ends_with(".go") => is_above(file),
            true => source.contains(stem(file)),
            false => self.contains(file) || (is_runner_file(name(file)) && is_above(file)),
        };
        files.iter().map(String::as_str).filter(supports).collect()
    }
}

/// Whether the name of `path` is one by which runners find tests.
fn is_case(path: &str) -> bool {
    let (stem, extension) = name(path).rsplit_once('.').unwrap_or_default();
    let ends = |endings: &[&str]| endings.iter().any(|ending| stem.ends_with(ending));
    match extension {
        "py" => stem.starts_with("test_") || stem == "tests" || ends(&["_test"]),
        "go" | "exs" | "dart" => ends(&["_test"]),
        "rb" => ends(&["_test", "_spec"]),
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" => ends(&[".test", ".spec", "-spec"]),
        "java" | "kt" | "cs" | "php" => ends(&["Test", "Tests"]),
        _ => false,
    }
}

fn is_runner_file(name: &str) -> bool {
    let matches = |pattern: &str| {
        pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start))
    };
    SHARED_FILES.contains(&name) || RUNNER_FILES.split_ascii_whitespace().any(matches)
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn stem(path: &str) -> &str {
    name(path).rsplit_once('.').map_or(path, |(stem, _)| stem)
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn is_within(path: &str, folder: &str) -> bool {
    let rest = path.strip_prefix(folder);
    folder.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether `part` is a run of whole segments of `path`.
fn has_part(path: &str, part: &str) -> bool {
    format!("/{path}/").contains(&format!("/{part}/"))
}
