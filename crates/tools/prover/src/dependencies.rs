//! Telling that what is installed on this machine has changed, without reading it.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use qarail_proof::digest;
use qarail_runners::PrivateView;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::suite::SuiteContext;

/// An installer adds, removes or replaces a package no deeper than this below its folder.
const PACKAGE_DEPTH: usize = 2;
/// Tools write to these folders among the packages whenever they run.
const CACHES: [&str; 5] = [".cache", ".tmp", ".vite", ".vite-temp", "__pycache__"];

/// What changes whenever a file does, or the list of what is in a folder.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self { size: metadata.len(), changed: (metadata.ctime(), metadata.ctime_nsec()) })
    }
}

/// Text that changes whenever a package or a program that runs in `context` may use does.
pub(crate) fn version(context: &SuiteContext<'_>) -> String {
    let mut paths = BTreeSet::new();
    for folder in dependency_folders(context) {
        paths.extend(packages_in(folder));
        paths.extend(python_libraries(folder));
    }
    for folder in context.environment.path.iter().filter(|folder| folder.is_absolute()) {
        let Some(prefix) = folder.parent() else { continue };
        if folder.ends_with("shims") {
            // pyenv touches its folder of shims whenever a shell starts, so only its Pythons count.
            for python in children(&prefix.join("versions")) {
                paths.extend(python_libraries(&python));
            }
        } else {
            paths.insert(folder.clone());
            paths.extend(python_libraries(prefix));
        }
    }
    version_of(paths)
}

/// Text that changes whenever a package in `folder` does.
pub(crate) fn version_of_packages(folder: &Path) -> String {
    version_of(packages_in(folder).collect())
}

/// Text that changes whenever anything at or under `path` does.
pub(crate) fn version_of_all(path: &Path) -> String {
    version_of(WalkDir::new(path).into_iter().flatten().map(DirEntry::into_path).collect())
}

fn version_of(paths: BTreeSet<PathBuf>) -> String {
    let stamps: Vec<_> = paths.iter().map(|path| (path, Stamp::of(path))).collect();
    digest(format!("{stamps:?}").as_bytes())
}

/// The installed dependencies, and the other paths that the configuration lets the tests read.
fn dependency_folders<'a>(context: &'a SuiteContext<'_>) -> Vec<&'a PathBuf> {
    let mut folders: Vec<&PathBuf> = context.suite.needs.readable.iter().collect();
    folders.extend(&context.environment.configured_reads);
    for view in &context.environment.private_views {
        if let PrivateView::Tree { from, .. } | PrivateView::Cache { from, is_required: true, .. } =
            view
        {
            folders.push(from);
        }
    }
    folders
}

fn packages_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    // The folder's own stamp is left out, since a new cache would change it.
    let walk =
        WalkDir::new(folder).min_depth(usize::from(folder.is_dir())).max_depth(PACKAGE_DEPTH);
    let is_cache = |entry: &DirEntry| CACHES.iter().any(|name| entry.file_name() == *name);
    walk.into_iter().filter_entry(move |entry| !is_cache(entry)).flatten().map(DirEntry::into_path)
}

/// The folders into which packages go for a Python that is installed at `prefix`.
fn python_libraries(prefix: &Path) -> Vec<PathBuf> {
    let mut libraries = Vec::new();
    for folder in children(&prefix.join("lib")) {
        if folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python")) {
            libraries.extend([folder.join("site-packages"), folder.join("dist-packages")]);
        }
    }
    libraries
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_package_changes_the_version_and_a_tools_cache_does_not() {
        let folder = tempfile::tempdir().unwrap();
        let version_with = |file: &str| {
            qarail_exec::write_atomically(&folder.path().join(file), b"").unwrap();
            version_of_packages(folder.path())
        };
        let first = version_with("left-pad/index.js");
        assert_eq!(version_with(".vite/results.json"), first);
        assert_ne!(version_with("right-pad/index.js"), first);
    }
}
