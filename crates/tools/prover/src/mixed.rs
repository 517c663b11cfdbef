//! Makes the files of the red and the cross run, by laying each version's tests over the other's code.

use std::collections::BTreeSet;
use std::sync::Arc;

use qarail_proof::experiment::Side;
use qarail_repo::scratch::{Entry, Files, Kind, Objects};
use qarail_runners::{Report, Role, Roles, mix};

use crate::version::{ChangedFile, Versions, regular_file, text_of};
use crate::workspace::Workspace;
use crate::{Result, change, settings};

/// The two versions that no commit has.
#[derive(Debug)]
pub(crate) struct MixedVersions {
    /// Old code, new tests.
    pub(crate) red: Arc<Files>,
    /// New code, old tests.
    pub(crate) cross: Arc<Files>,
}

impl MixedVersions {
    /// `changed` has to include each changed file that holds both code and tests.
    async fn new(
        objects: &Objects,
        versions: &Versions,
        roles: &Roles<'_>,
        changed: &[ChangedFile],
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
        for file in changed {
            if roles.of(&file.path) == Role::Mixed {
                let old = file.old.as_deref();
                let new = file.new.as_deref();
                put_mixed(objects, &mut red, file, old, new).await?;
                put_mixed(objects, &mut cross, file, new, old).await?;
            }
        }
        Ok(Self { red: Arc::new(red), cross: Arc::new(cross) })
    }

    pub(crate) fn files<'a>(&'a self, side: Side, versions: &'a Versions) -> &'a Arc<Files> {
        match side {
            Side::Base => &versions.base.files,
            Side::Red => &self.red,
            Side::Green => &versions.head.files,
            Side::Cross => &self.cross,
        }
    }

    /// Takes the whole change for code. It serves until a runner has reported where the tests are.
    pub(crate) fn unmixed(versions: &Versions) -> Self {
        Self { red: Arc::clone(&versions.base.files), cross: Arc::clone(&versions.head.files) }
    }
}

/// Tells the change's tests from its code, by their names and by the `reports` of a runner. Returns
/// the mixed versions, with the changed files whose content was needed for that.
pub(crate) async fn split_change(
    workspace: &Workspace,
    reports: &[&Report],
) -> Result<(MixedVersions, Vec<ChangedFile>)> {
    let Workspace { objects, versions, .. } = workspace;
    let test_folders = settings::test_folders(&workspace.config.target);
    let mut roles = Roles::new([&versions.base.project, &versions.head.project], &test_folders);
    for report in reports {
        roles.learn_test_files(report);
    }
    learn_rust_modules(objects, versions, &mut roles).await?;
    let files = versions.read_changed(objects, |path| change::needs_content(path, &roles)).await?;
    Ok((MixedVersions::new(objects, versions, &roles, &files).await?, files))
}

/// Tells `roles` which of the changed Rust files are modules that only tests use.
async fn learn_rust_modules(
    objects: &Objects,
    versions: &Versions,
    roles: &mut Roles<'_>,
) -> Result<()> {
    let changed = versions.changed_paths().filter(|path| path.ends_with(".rs"));
    let parents: BTreeSet<String> = changed.flat_map(|path| Roles::rust_parents(&path)).collect();
    let mut paths = Vec::new();
    let mut entries = Vec::new();
    for version in [&versions.base, &versions.head] {
        for path in &parents {
            if let Some(entry) = regular_file(&version.files, path.as_bytes()) {
                paths.push(path);
                entries.push(entry);
            }
        }
    }
    for (path, content) in paths.into_iter().zip(objects.read(&entries).await?) {
        roles.learn_modules(path, &String::from_utf8_lossy(&content));
    }
    Ok(())
}

/// Gives `file`, which `files` hold as `code`, the tests of the content `tests`.
async fn put_mixed(
    objects: &Objects,
    files: &mut Files,
    file: &ChangedFile,
    code: Option<&[u8]>,
    tests: Option<&[u8]>,
) -> Result<()> {
    let Some(mixed) = mix(&file.path, code, tests) else { return Ok(()) };
    if code == Some(&mixed) {
        return Ok(());
    }
    let kind = regular_file(files, &file.git_path).map_or(Kind::File, |entry| entry.kind);
    let id = objects.write(mixed).await?;
    put(files, &file.git_path, Some(Entry { kind, id }));
    Ok(())
}

/// Puts `entry` at `path`, or removes the file there if it is `None`.
pub(crate) fn put(files: &mut Files, path: &[u8], entry: Option<Entry>) {
    let Some(entry) = entry else {
        files.remove(path);
        return;
    };
    // The other version may have a file where this path needs a folder, or the reverse.
    for (at, &byte) in path.iter().enumerate() {
        if byte == b'/' {
            files.remove(&path[..at]);
        }
    }
    let folder = [path, b"/"].concat();
    let later = files.range(folder.clone()..).map(|(file, _)| file.clone());
    let inside: Vec<Vec<u8>> = later.take_while(|file| file.starts_with(&folder)).collect();
    for file in inside {
        files.remove(&file);
    }
    files.insert(path.to_vec(), entry);
}
