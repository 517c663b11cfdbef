//! Reads from the changed files what an experiment has to know before it asks for runs: which tests
//! the change touches, and which names it adds.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use aho_corasick::AhoCorasick;
use qarail_proof::experiment::Change;
use qarail_repo::scratch::Objects;
use qarail_runners::{
    Report, Role, Roles, Suite, Units, declared_names, declared_tests, is_javascript,
    is_named_as_test, names_in,
};

use crate::Result;
use crate::mixed::MixedVersions;
use crate::version::{ChangedFile, Versions, regular_file, text_of};

/// Whether the content of the changed file at `path` is needed, to mix it or to search it.
pub(crate) fn needs_content(path: &str, roles: &Roles<'_>) -> bool {
    match roles.of(path) {
        Role::Mixed => true,
        Role::Test => may_declare_tests(path),
        Role::Code => is_interpreted(path),
    }
}

/// A change, as it concerns one suite.
pub(crate) struct Diff<'a> {
    pub(crate) versions: &'a Versions,
    pub(crate) mixed: &'a MixedVersions,
    /// The changed files that [`needs_content`] chose.
    pub(crate) files: &'a [ChangedFile],
    pub(crate) suite: &'a Suite,
    /// The folders of all the proof's suites.
    pub(crate) suite_folders: &'a [&'a str],
}

impl Diff<'_> {
    /// `base` and `green` are the suite's whole runs on the two versions.
    pub(crate) async fn summarise(
        &self,
        objects: &Objects,
        base: &Report,
        green: &Report,
    ) -> Result<Change> {
        let mut units = Units::default();
        units.add(green);
        let mut change = Change {
            has_code: self.versions.changed.iter().any(|path| self.changes_code_in(path)),
            new_names: self.new_names(),
            unrun_files: self.unrun_files(green, &units),
            ..Change::default()
        };
        units.add(base);

        let mut rewritten = Vec::new();
        for git_path in &self.versions.changed {
            let path = text_of(git_path);
            if !self.changes_tests_in(git_path) || self.belongs_to_other_suite(&path) {
                continue;
            }
            change.has_tests = true;
            let reached = self.units_reached_by(&path, &units);
            if reached.is_empty() {
                change.has_support = true;
            }
            change.units.extend(reached);
            if self.versions.base.files.contains_key(git_path) {
                rewritten.push(path);
            }
        }
        // A change to a fixture or a data file has every test run anyway.
        if !change.has_support {
            for path in self.importers(objects, &units, &rewritten).await? {
                change.units.extend(self.units_reached_by(&path, &units));
            }
        }
        Ok(change)
    }

    /// The red has all the new tests, so it differs from the head only in code.
    fn changes_code_in(&self, path: &[u8]) -> bool {
        self.mixed.red.get(path) != self.versions.head.files.get(path)
    }

    fn changes_tests_in(&self, path: &[u8]) -> bool {
        self.has_new_tests_in(path)
            || self.mixed.cross.get(path) != self.versions.head.files.get(path)
    }

    fn has_new_tests_in(&self, path: &[u8]) -> bool {
        self.mixed.red.get(path) != self.versions.base.files.get(path)
    }

    fn belongs_to_other_suite(&self, path: &str) -> bool {
        let lies_in = |folder: &str| Path::new(path).starts_with(folder);
        !lies_in(&self.suite.folder)
            && self.suite_folders.iter().any(|folder| !folder.is_empty() && lies_in(folder))
    }

    fn units_reached_by(&self, path: &str, units: &Units<'_>) -> Vec<String> {
        self.suite.runner.reached_by(path, units).into_iter().map(str::to_owned).collect()
    }

    /// The names in the changed Python and JavaScript code that are new to their file.
    fn new_names(&self) -> HashSet<String> {
        let mut new_names = HashSet::new();
        for file in self.files {
            if !is_interpreted(&file.path) || !self.changes_code_in(file.path.as_bytes()) {
                continue;
            }
            let old = path_and_text(&file.path, file.old.as_deref());
            let new = path_and_text(&file.path, file.new.as_deref());

            let old_names: HashSet<&str> = names_in(&old).collect();
            let added = names_in(&new).filter(|name| !old_names.contains(name));
            new_names.extend(added.map(str::to_owned));
            // A name that the file only used before may be declared now.
            let old_declared: HashSet<&str> = declared_names(&old).collect();
            let declared = declared_names(&new).filter(|name| !old_declared.contains(name));
            new_names.extend(declared.map(str::to_owned));
        }
        new_names
    }

    /// The changed files none of whose new tests ran in `green`, as when they need a build tag.
    fn unrun_files(&self, green: &Report, green_units: &Units<'_>) -> BTreeSet<String> {
        let mut unrun = BTreeSet::new();
        // A runner that reports through JUnit alone does not say which file a test is in.
        if !self.suite.is_known() || !green.load_errors.is_empty() {
            return unrun;
        }
        let green_names: HashSet<&str> =
            green.tests().flat_map(|test| names_in(test.function_name())).collect();
        for file in self.files {
            let path = file.path.as_str();
            if !may_declare_tests(path) || !self.has_new_tests_in(path.as_bytes()) {
                continue;
            }
            let Some(new) = &file.new else { continue };
            let added = added_tests(file.old.as_deref().unwrap_or_default(), new);
            let is_unrun = if added.is_empty() {
                // Tests in JavaScript are calls and not declarations, so the whole file is looked
                // for. A `.test-d.` file tests types, and never runs.
                is_javascript(path) && green_units.get(path).is_none() && !path.contains(".test-d.")
            } else {
                !added.iter().any(|name| green_names.contains(name.as_str()))
            };
            if is_unrun {
                unrun.insert(path.to_owned());
            }
        }
        unrun
    }

    /// The files of `units` that name one of the `rewritten` test files, and so may use a helper in it.
    async fn importers(
        &self,
        objects: &Objects,
        units: &Units<'_>,
        rewritten: &[String],
    ) -> Result<Vec<String>> {
        let stems: BTreeSet<&str> =
            rewritten.iter().filter_map(|path| Path::new(path).file_stem()?.to_str()).collect();
        if stems.is_empty() {
            return Ok(Vec::new());
        }
        // Should they be too many to search for, any unit may name one.
        let stems = AhoCorasick::new(stems).ok();
        let base_files = &self.versions.base.files;
        let mut paths = Vec::new();
        let mut entries = Vec::new();
        for git_path in base_files.keys() {
            let path = text_of(git_path);
            // A unit is a file, or else a class that is named after its file.
            let is_unit = units.get(&path).is_some()
                || class_of(&path).is_some_and(|class| !units.of_class(class).is_empty());
            if is_unit
                && !path.ends_with(".rs")
                && let Some(entry) = regular_file(base_files, git_path)
            {
                paths.push(path);
                entries.push(entry);
            }
        }

        let mut importers = Vec::new();
        for (path, content) in paths.into_iter().zip(objects.read(&entries).await?) {
            let text = String::from_utf8_lossy(&content);
            // A function such as `test_cart_is_empty` does not name the file `test_cart.py`.
            let mut lines = text.lines().filter(|line| !line.contains("def test"));
            if lines.any(|line| stems.as_ref().is_none_or(|stems| stems.is_match(line))) {
                importers.push(path);
            }
        }
        Ok(importers)
    }
}

/// Whether a missing name in the file at `path` fails a test, and not the build.
fn is_interpreted(path: &str) -> bool {
    path.ends_with(".py") || is_javascript(path)
}

fn may_declare_tests(path: &str) -> bool {
    is_named_as_test(path) || path.ends_with(".rs")
}

/// The text to search for names. It includes the path, since a new module's name is new too.
fn path_and_text(path: &str, content: Option<&[u8]>) -> String {
    match content {
        Some(content) => format!("{path}\n{}", String::from_utf8_lossy(content)),
        None => String::new(),
    }
}

/// The test functions that `new` declares more often than `old`: two classes may each have a test of
/// one name. Go's `TestMain` is no test.
fn added_tests(old: &[u8], new: &[u8]) -> Vec<String> {
    let old = String::from_utf8_lossy(old);
    let new = String::from_utf8_lossy(new);
    let mut unmatched: HashMap<&str, usize> = HashMap::new();
    for name in declared_tests(&old) {
        *unmatched.entry(name).or_default() += 1;
    }
    let mut added = Vec::new();
    for name in declared_tests(&new).filter(|name| *name != "TestMain") {
        match unmatched.get_mut(name) {
            Some(count) if *count > 0 => *count -= 1,
            _ => added.push(name.to_owned()),
        }
    }
    added
}

/// The class that the Java or Kotlin file at `path` is named after.
fn class_of(path: &str) -> Option<&str> {
    let without_extension = path.strip_suffix(".java").or(path.strip_suffix(".kt"))?;
    without_extension.rsplit('/').next()
}
