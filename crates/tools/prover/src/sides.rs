//! Lays each version's tests over the other's code.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use qarail_proof::experiment::Change;
use qarail_repo::scratch::{Entry, Files, Kind, Objects};
use qarail_runners::{
    Report, Role, Roles, Suite, declared_names, declared_tests, is_named_as_test, mix, names_in,
};

use crate::Result;
use crate::version::{Versions, regular_file, text_of};

/// The languages in which a missing name fails a test, and not the build.
const SCRIPTS: [&str; 9] = ["py", "js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"];

/// The two versions that no commit has.
#[derive(Debug)]
pub(crate) struct Sides {
    /// Old code, new tests.
    pub(crate) red: Arc<Files>,
    /// New code, old tests.
    pub(crate) cross: Arc<Files>,
}

impl Sides {
    /// The sides of a change that is all taken for code, as it is until the runner has named its tests.
    pub(crate) fn unmixed(versions: &Versions) -> Self {
        Self { red: Arc::clone(&versions.base.files), cross: Arc::clone(&versions.head.files) }
    }

    pub(crate) async fn new(
        objects: &Objects,
        versions: &Versions,
        roles: &Roles<'_>,
    ) -> Result<Self> {
        let Versions { base, head, .. } = versions;
        let mut red = Files::clone(&base.files);
        let mut cross = Files::clone(&head.files);
        for path in &versions.changed {
            if roles.of(&text_of(path)) == Role::Test {
                put(&mut red, path, head.files.get(path).cloned());
                put(&mut cross, path, base.files.get(path).cloned());
            }
        }
        for file in versions.read_changed(objects, |path| roles.of(path) == Role::Mixed).await? {
            let old = file.old.as_deref();
            let new = file.new.as_deref();
            for (files, code, tests) in [(&mut red, old, new), (&mut cross, new, old)] {
                let Some(mixed) =
                    mix(&file.path, code, tests).filter(|mixed| Some(&mixed[..]) != code)
                else {
                    continue;
                };
                let kind = regular_file(files, &file.key).map_or(Kind::File, |entry| entry.kind);
                put(files, &file.key, Some(Entry { kind, id: objects.write(mixed).await? }));
            }
        }
        Ok(Self { red: Arc::new(red), cross: Arc::new(cross) })
    }

    /// What the files say about the change, for the suite whose base and head gave `reports`.
    /// `others` are the folders of the other suites.
    pub(crate) async fn change(
        &self,
        objects: &Objects,
        versions: &Versions,
        suite: &Suite,
        others: &[&str],
        reports: [&Report; 2],
    ) -> Result<Change> {
        let mut units = BTreeSet::new();
        for report in reports {
            units.extend(report.tests().map(|test| &*test.unit));
            units.extend(report.load_errors.iter().map(|error| error.unit.as_str()));
        }
        let mut change = Change {
            has_code: self.has_code(versions),
            new_names: self.new_names(objects, versions).await?,
            unrun_files: self.unrun_files(objects, versions, suite, reports[1]).await?,
            ..Change::default()
        };
        let mut rewritten = Vec::new();
        for key in &versions.changed {
            let is_in_red = self.red.get(key) != versions.base.files.get(key);
            let is_in_cross = self.cross.get(key) != versions.head.files.get(key);
            let path = text_of(key);
            let lies_in = |folder: &str| Path::new(&path).starts_with(folder);
            let is_anothers = !lies_in(&suite.folder)
                && others.iter().any(|folder| !folder.is_empty() && lies_in(folder));
            if !(is_in_red || is_in_cross) || is_anothers {
                continue;
            }
            change.has_tests = true;
            let reached: Vec<&str> =
                units.iter().copied().filter(|unit| suite.runner.reaches(&path, unit)).collect();
            change.has_support |= reached.is_empty();
            change.units.extend(reached.into_iter().map(str::to_owned));
            if versions.base.files.contains_key(key) {
                rewritten.push(path);
            }
        }
        if !change.has_support {
            for path in importers(objects, versions, &units, &rewritten).await? {
                let reached = units.iter().filter(|unit| suite.runner.reaches(&path, unit));
                change.units.extend(reached.map(|unit| (*unit).to_owned()));
            }
        }
        Ok(change)
    }

    /// The files that get tests of which `green` has none, as where they need a tag or a feature.
    async fn unrun_files(
        &self,
        objects: &Objects,
        versions: &Versions,
        suite: &Suite,
        green: &Report,
    ) -> Result<BTreeSet<String>> {
        let may_hold_tests = |path: &str| {
            let is_on_test_side =
                self.red.get(path.as_bytes()) != versions.base.files.get(path.as_bytes());
            is_on_test_side && (is_named_as_test(path) || path.ends_with(".rs"))
        };
        let files = versions.read_changed(objects, may_hold_tests).await?;
        let units: HashSet<&str> = green.tests().map(|test| &*test.unit).collect();
        let mut unrun = BTreeSet::new();
        // A runner that reports through JUnit alone does not say which file a test is in.
        if !suite.is_known() || !green.load_errors.is_empty() {
            return Ok(unrun);
        }
        let names: HashSet<&str> =
            green.tests().flat_map(|test| names_in(test.function_name())).collect();
        for file in files {
            let Some(new) = file.new.as_deref().map(String::from_utf8_lossy) else { continue };
            let old = String::from_utf8_lossy(file.old.as_deref().unwrap_or_default());
            let old_tests: HashSet<&str> = declared_tests(&old).collect();
            let mut added = declared_tests(&new)
                .filter(|name| !old_tests.contains(name) && *name != "TestMain")
                .peekable();
            let has_run = if added.peek().is_some() {
                added.any(|name| names.contains(name))
            } else {
                // Only in JavaScript is a file with a test's name sure to be one.
                let is_script = !file.path.ends_with(".py") && is_script(&file.path);
                !is_script || units.contains(file.path.as_str()) || file.path.contains(".test-d.")
            };
            if !has_run {
                unrun.insert(file.path);
            }
        }
        Ok(unrun)
    }

    /// A new Rust module is in the red too, but the line that declares it is not.
    fn has_code(&self, versions: &Versions) -> bool {
        versions.changed.iter().any(|path| self.red.get(path) != versions.head.files.get(path))
    }

    async fn new_names(&self, objects: &Objects, versions: &Versions) -> Result<HashSet<String>> {
        let is_changed_script = |path: &str| {
            is_script(path)
                && self.red.get(path.as_bytes()) != versions.head.files.get(path.as_bytes())
        };
        let mut new_names = HashSet::new();
        for file in versions.read_changed(objects, is_changed_script).await? {
            let words = |content: &Option<Vec<u8>>| match content {
                Some(content) => format!("{}\n{}", file.path, String::from_utf8_lossy(content)),
                None => String::new(),
            };
            let old = words(&file.old);
            let old_names: HashSet<&str> = names_in(&old).collect();
            let new = words(&file.new);
            // A name that the file only used may be declared now.
            let old_declared: HashSet<&str> = declared_names(&old).collect();
            let declared = declared_names(&new).filter(|name| !old_declared.contains(name));
            new_names.extend(declared.map(str::to_owned));
            new_names
                .extend(names_in(&new).filter(|name| !old_names.contains(name)).map(str::to_owned));
        }
        Ok(new_names)
    }
}

fn is_script(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| SCRIPTS.contains(&extension))
}

/// Tells `roles` which of the changed Rust files are modules that only tests use.
pub(crate) async fn learn_rust_modules(
    objects: &Objects,
    versions: &Versions,
    roles: &mut Roles<'_>,
) -> Result<()> {
    let changed = versions.changed_paths().filter(|path| path.ends_with(".rs"));
    let parents: BTreeSet<String> = changed.flat_map(|path| Roles::rust_parents(&path)).collect();
    let mut files = Vec::new();
    for version in [&versions.base, &versions.head] {
        files.extend(
            parents
                .iter()
                .filter_map(|path| Some((path, regular_file(&version.files, path.as_bytes())?))),
        );
    }
    let entries: Vec<&Entry> = files.iter().map(|(_, entry)| *entry).collect();
    for ((path, _), content) in files.iter().zip(objects.read(&entries).await?) {
        roles.learn_modules(path, &String::from_utf8_lossy(&content));
    }
    Ok(())
}

/// The files of `units` that name one of the `rewritten` test files, and so may use a helper in it.
async fn importers(
    objects: &Objects,
    versions: &Versions,
    units: &BTreeSet<&str>,
    rewritten: &[String],
) -> Result<Vec<String>> {
    let stems: BTreeSet<&str> =
        rewritten.iter().filter_map(|path| Path::new(path).file_stem()?.to_str()).collect();
    if stems.is_empty() {
        return Ok(Vec::new());
    }
    // A unit is a file, or else a class that is named after its file.
    let classes: BTreeSet<&str> = units.iter().filter_map(|unit| unit.rsplit('.').next()).collect();
    let mut paths = Vec::new();
    for key in versions.base.files.keys() {
        let path = text_of(key);
        let class = path
            .strip_suffix(".java")
            .or(path.strip_suffix(".kt"))
            .and_then(|path| path.rsplit('/').next());
        let is_unit =
            units.contains(path.as_str()) || class.is_some_and(|class| classes.contains(class));
        if is_unit && !path.ends_with(".rs") && regular_file(&versions.base.files, key).is_some() {
            paths.push((path, &versions.base.files[key]));
        }
    }
    let entries: Vec<&Entry> = paths.iter().map(|(_, entry)| *entry).collect();
    let mut importers = Vec::new();
    for ((path, _), content) in paths.iter().zip(objects.read(&entries).await?) {
        let text = String::from_utf8_lossy(&content);
        // A function such as `test_cart_is_empty` does not name the file `test_cart.py`.
        let mut lines = text.lines().filter(|line| !line.contains("def test"));
        if lines.any(|line| stems.iter().any(|stem| line.contains(stem))) {
            importers.push(path.clone());
        }
    }
    Ok(importers)
}

/// Puts `entry` at `path`, in place of any folder there and of any file at a folder above it.
fn put(files: &mut Files, path: &[u8], entry: Option<Entry>) {
    let Some(entry) = entry else {
        files.remove(path);
        return;
    };
    for (at, _) in path.iter().enumerate().filter(|(_, byte)| **byte == b'/') {
        files.remove(&path[..at]);
    }
    let folder = [path, b"/"].concat();
    let inside = files.range(folder.clone()..).map(|(inner, _)| inner.clone());
    for inner in inside.take_while(|inner| inner.starts_with(&folder)).collect::<Vec<_>>() {
        files.remove(&inner);
    }
    files.insert(path.to_vec(), entry);
}
