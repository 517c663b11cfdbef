//! A runner's settings: in files of their own, and in files that they share with the build.

use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use crate::language::Language;
use crate::{Project, path};

/// The starts of the names of files that only set up a runner.
const SETTINGS_FILES: [&str; 14] = [
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "jest.config.",
    "vitest.config.",
    "vitest.workspace.",
    ".mocharc",
    "mocha.opts",
    "nextest.toml",
    "maven.config",
    "junit-platform.properties",
    ".rspec",
    "phpunit.xml",
];

/// The starts of the names of files that a runner loads before the tests.
const SUPPORT_FILES: [&str; 5] =
    ["conftest.py", "jest.setup.", "vitest.setup.", "setupTests.", "sitecustomize.py"];

/// Where a shared file keeps the settings that decide which tests run and how.
const PYPROJECT_SETTINGS: [&[&str]; 1] = [&["tool", "pytest"]];
const PACKAGE_SETTINGS: [&str; 3] = ["/jest", "/mocha", "/scripts/test"];

/// The parts of `Cargo.toml` that only tests use.
const CARGO_TEST_PARTS: [&[&str]; 2] = [&["dev-dependencies"], &["test"]];

const BUILD_SCRIPTS: [&str; 6] = [
    "vite.config.js",
    "vite.config.ts",
    "Cargo.toml",
    "build.gradle",
    "build.gradle.kts",
    "pom.xml",
];

/// Words of a build script that switch tests off, or change how they run.
const BUILD_SETTINGS: [&str; 19] = [
    "overflow-checks",
    "debug-assertions",
    "enableAssertions",
    "<argLine>",
    "exclude:",
    "setupFiles",
    "retry:",
    "skipTests",
    "maven.test",
    "<exclude>",
    "<include>",
    "excludedGroups",
    "excludeTestsMatching",
    "includeTestsMatching",
    "excludeTags",
    "test = false",
    "autotests",
    "harness",
    "runner =",
];

pub(super) fn is_runner_file(file: &str) -> bool {
    let name = path::name(file);
    is_settings_file(name) || SUPPORT_FILES.iter().any(|start| name.starts_with(start))
}

fn is_settings_file(name: &str) -> bool {
    SETTINGS_FILES.iter().any(|start| name.starts_with(start))
}

/// Whether a file of this name has parts for the build and parts for the tests.
pub(super) fn is_shared(name: &str) -> bool {
    ["Cargo.toml", "package.json", "pyproject.toml", "setup.cfg", "tox.ini"].contains(&name)
}

/// Whether a project works the same with an empty file of this name as with none.
pub(super) fn may_be_empty(name: &str) -> bool {
    ["pyproject.toml", "setup.cfg", "tox.ini"].contains(&name)
}

/// Whether the file at `file` may hold settings for the tests that `base` has.
pub fn may_hold_runner_settings(file: &str, base: &Project) -> bool {
    let name = path::name(file);
    let is_known = is_settings_file(name)
        || is_shared(name)
        || BUILD_SCRIPTS.contains(&name)
        || file.ends_with(".cargo/config.toml");
    // A folder such as `.cargo` holds settings for the one around it.
    let folder =
        path::upwards(path::parent(file)).find(|folder| !path::name(folder).starts_with('.'));
    let folder = folder.unwrap_or_default();
    if Language::of(file) == Some(Language::JavaScript) && !is_known {
        return super::is_named_as_test(file) || folder.split('/').any(super::holds_tests);
    }
    is_known && !Project::is_sample(folder) && base.files_in(folder).next().is_some()
}

/// The runner's settings in `content`, the file at `file`, in a form that is the same however the
/// file was saved. It is empty if the file holds none.
pub fn runner_settings(file: &str, content: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(content);
    let settings = match path::name(file) {
        "pyproject.toml" => {
            let mut manifest = text.parse::<DocumentMut>().unwrap_or_default();
            let mut settings = DocumentMut::new();
            for keys in PYPROJECT_SETTINGS {
                move_part(keys, &mut manifest, &mut settings);
            }
            settings.to_string()
        }
        "package.json" => {
            let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
            let settings = PACKAGE_SETTINGS.iter().filter_map(|place| manifest.pointer(place));
            settings.map(Value::to_string).collect()
        }
        "setup.cfg" | "tox.ini" => Ini::split(&text).pytest,
        name if BUILD_SCRIPTS.contains(&name) || name == "config.toml" => {
            let is_setting = |line: &&str| BUILD_SETTINGS.iter().any(|word| line.contains(word));
            text.lines().filter(is_setting).collect::<Vec<_>>().join("\n")
        }
        name if is_settings_file(name) => text.into_owned(),
        _ => focus_marks(&text),
    };

    let is_comment = |line: &str| line.starts_with('#') || line.starts_with("//");
    let lines =
        settings.lines().map(str::trim).filter(|line| !line.is_empty() && !is_comment(line));
    lines.collect::<Vec<_>>().join("\n")
}

/// Each mark in a JavaScript test file that switches off every other test.
fn focus_marks(source: &str) -> String {
    let mut marks = String::new();
    for mark in ["describe.only(", "it.only(", "test.only("] {
        marks.extend(source.matches(mark));
    }
    marks
}

/// The dependencies that `content`, the file at `file`, asks to have installed. It is empty for a
/// language whose build fetches them by itself.
pub fn installed_dependencies(file: &str, content: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(content);
    let listed = match path::name(file) {
        "requirements.txt" => text.into_owned(),
        "package.json" => {
            let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
            manifest.get("dependencies").map(Value::to_string).unwrap_or_default()
        }
        "pyproject.toml" => {
            let mut manifest = text.parse::<DocumentMut>().unwrap_or_default();
            let places: [&[&str]; 2] =
                [&["project", "dependencies"], &["tool", "poetry", "dependencies"]];
            places.iter().filter_map(|keys| Some(find(&mut manifest, keys)?.to_string())).collect()
        }
        _ => String::new(),
    };
    listed.split_whitespace().collect()
}

/// The shared file `name` as `code` has it, with the parts for tests as `tests` has them.
pub(super) fn mix(name: &str, code: &str, tests: &str) -> Option<String> {
    match name {
        "pyproject.toml" => mix_toml(code, tests, &PYPROJECT_SETTINGS),
        "Cargo.toml" => mix_toml(code, tests, &CARGO_TEST_PARTS),
        "package.json" => mix_json(code, tests),
        _ => {
            let code = Ini::split(code);
            let tests = Ini::split(tests);
            if code.pytest == tests.pytest { None } else { Some(code.rest + &tests.pytest) }
        }
    }
}

fn mix_toml(code: &str, tests: &str, parts: &[&[&str]]) -> Option<String> {
    let mut code: DocumentMut = code.parse().ok()?;
    let mut tests: DocumentMut = tests.parse().ok()?;
    let mut old = DocumentMut::new();
    let mut new = DocumentMut::new();
    for keys in parts {
        move_part(keys, &mut code, &mut old);
        move_part(keys, &mut tests, &mut new);
    }
    if old.to_string() == new.to_string() {
        return None;
    }
    // The workspace's table has to know a dependency that only the other version's tests inherit.
    if let Some(Item::Table(inherited)) = find(&mut tests, &["workspace", "dependencies"])
        && let Some(Item::Table(known)) = find(&mut code, &["workspace", "dependencies"])
    {
        for (name, dependency) in inherited.iter() {
            known.entry(name).or_insert(dependency.clone());
        }
    }
    Some(format!("{code}\n{new}"))
}

fn find<'d>(document: &'d mut DocumentMut, keys: &[&str]) -> Option<&'d mut Item> {
    let mut item = document.as_item_mut();
    for key in keys {
        item = item.as_table_like_mut()?.get_mut(key)?;
    }
    Some(item)
}

/// Moves the part at `keys` from one document to the same place in another.
fn move_part(keys: &[&str], from: &mut DocumentMut, to: &mut DocumentMut) {
    let Some(part) = find(from, keys).map(std::mem::take) else { return };
    let Some((last, tables)) = keys.split_last() else { return };
    let mut table = to.as_table_mut();
    for key in tables {
        let Some(inner) = table.entry(key).or_insert(toml_edit::table()).as_table_mut() else {
            return;
        };
        inner.set_implicit(true);
        table = inner;
    }
    table.insert(last, part);
}

/// The `test` script is left alone, since the command always comes from the base.
fn mix_json(code: &str, tests: &str) -> Option<String> {
    let mut code: Value = serde_json::from_str(code).ok()?;
    let tests: Value = serde_json::from_str(tests).ok()?;
    if code["jest"] == tests["jest"] && code["mocha"] == tests["mocha"] {
        return None;
    }
    let members = code.as_object_mut()?;
    for key in ["jest", "mocha"] {
        match tests.get(key) {
            Some(settings) => members.insert(key.to_owned(), settings.clone()),
            None => members.shift_remove(key),
        };
    }
    Some(format!("{code:#}\n"))
}

/// `setup.cfg` or `tox.ini`, split into pytest's sections and the others.
#[derive(Default)]
struct Ini {
    pytest: String,
    rest: String,
}

impl Ini {
    fn split(text: &str) -> Self {
        let mut ini = Self::default();
        let mut is_in_pytest_section = false;
        for line in text.lines() {
            if line.starts_with('[') {
                is_in_pytest_section = matches!(line.trim_end(), "[pytest]" | "[tool:pytest]");
            }
            let part = if is_in_pytest_section { &mut ini.pytest } else { &mut ini.rest };
            part.push_str(line);
            part.push('\n');
        }
        ini
    }
}
