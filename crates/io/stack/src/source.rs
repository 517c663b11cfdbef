//! The code that a stack is built from, and how to tell that it has changed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use qarail_policy::git::is_env_file;
use qarail_proof::digest;
use qarail_store::Stage;

use crate::Result;

/// What the caller knows of the code in the stack's root.
#[derive(Debug, Clone, Default)]
pub struct Source {
    /// The branch that is checked out.
    pub branch: Option<String>,
    /// The commit that is checked out.
    pub commit: Option<String>,
    /// The working tree that holds it, unless that is the stack's root.
    pub worktree: Option<PathBuf>,
    /// With none, as outside a repository, the stack never counts as up to date.
    pub files: Option<Files>,
}

impl Source {
    /// Text that changes whenever this code, which is in `root`, is edited.
    pub async fn version(&self, root: &Path) -> Result<String> {
        let (tree, paths) = match &self.files {
            Some(files) => {
                let paths = files.uncommitted_paths.iter().map(|path| root.join(path)).collect();
                (files.tree.as_str(), paths)
            }
            None => ("", BTreeSet::from([root.to_owned()])),
        };
        let stamps = stamps(paths.clone()).await?;
        Ok(digest(format!("{tree} {paths:?} {stamps:?}").as_bytes()))
    }

    /// Notes that the application runs this code.
    pub(crate) fn note_built(&self, stage: &mut Stage) {
        stage.branch = self.branch.clone();
        stage.commit = self.commit.clone();
        stage.worktree = self.worktree.clone();
    }
}

/// The files of a checkout at one moment.
#[derive(Debug, Clone)]
pub struct Files {
    /// The id of the commit's tree.
    pub tree: String,
    /// The paths that differ from that tree, relative to the root.
    pub uncommitted_paths: Vec<String>,
    /// The [generation](qarail_repo::CheckoutLock::generation) of the checkout's lock just before
    /// that moment. If it changes during a build, what was built is not known.
    pub lock_generation: Option<SystemTime>,
}

/// What shows that a file has changed, without reading it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp {
    path: PathBuf,
    size: u64,
    pub(crate) modified: SystemTime,
}

/// The stamp of each file at or under `paths` that git does not ignore, and of the `.env` files
/// beside them.
pub(crate) async fn stamps(paths: BTreeSet<PathBuf>) -> Result<BTreeSet<Stamp>> {
    let entries = |path| ignore::WalkBuilder::new(path).require_git(false).build();
    let walk = move || {
        let mut stamps = BTreeSet::new();
        for entry in paths.into_iter().flat_map(entries).flatten() {
            if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                stamps.extend(env_files(entry.path()).filter_map(stamp));
            } else {
                stamps.extend(stamp(entry.into_path()));
            }
        }
        stamps
    };
    Ok(tokio::task::spawn_blocking(walk).await?)
}

fn env_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| is_env_file(&entry.file_name().to_string_lossy())).map(|it| it.path())
}

fn stamp(path: PathBuf) -> Option<Stamp> {
    let metadata = path.metadata().ok()?;
    if !metadata.is_file() {
        return None;
    }
    Some(Stamp { path, size: metadata.len(), modified: metadata.modified().ok()? })
}
