//! Which files are changed, staged or untracked.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gix::Repository;
use gix::bstr::ByteSlice;
use gix::dir::entry::{Kind, Status};
use gix::dir::walk::EmissionMode;
use gix::dir::walk::delegate::Collect;
use gix::index::State;
use gix::index::entry::Mode;
use gix::status::UntrackedFiles;
use gix::status::index_worktree::iter::Summary;
use gix::worktree::IndexPersistedOrInMemory;
use qarail_policy::git::RepoPath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::staged::staged;
use crate::sweep::{Unindexed, sweep};
use crate::tree::repo_path;
use crate::{Repo, Result};

/// How a file differs from its earlier version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "these are git's own terms")]
pub enum FileState {
    Added,
    Modified,
    Deleted,
    Untracked,
    Conflicted,
}

impl fmt::Display for FileState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A file that differs between HEAD, the index and the working tree.
#[derive(Debug, Clone)]
pub struct FileStatus {
    /// The path from the top of the working tree.
    pub path: RepoPath,
    /// How the index differs from HEAD.
    pub staged: Option<FileState>,
    /// How the working tree differs from the index.
    pub unstaged: Option<FileState>,
}

impl Repo {
    /// Every changed or untracked file, in order. A rename is a deletion and an addition.
    pub async fn status(&self) -> Result<Vec<FileStatus>> {
        self.read(status).await
    }
}

#[derive(Default)]
struct States {
    staged: Option<FileState>,
    unstaged: Option<FileState>,
}

pub(crate) fn status(repo: &Repo, git: &Repository) -> Result<Vec<FileStatus>> {
    let mut index = gix::index::File::clone(&**git.index_or_empty()?);
    let mut files = BTreeMap::<RepoPath, States>::new();
    for (path, state) in staged(git, &index)? {
        files.entry(path).or_default().staged = Some(state);
    }

    // People turn this setting off on file systems whose folders have unreliable timestamps.
    let listings = match git.config_snapshot().boolean("core.untrackedCache") {
        Some(false) => Arc::default(),
        _ => repo.memory().listings(repo.root()),
    };
    // Should the sweep fail, gix looks at everything, and names the cause if it fails too.
    let unindexed = sweep(repo.root(), &mut index, &listings).ok();
    for path in untracked(git, &index, unindexed)? {
        files.entry(path).or_default().unstaged = Some(FileState::Untracked);
    }
    let unstaged = git
        .status(gix::progress::Discard)?
        .index(IndexPersistedOrInMemory::InMemory(index))
        .untracked_files(UntrackedFiles::None)
        .into_index_worktree_iter(None)?;
    for change in unstaged {
        let change = change?;
        let Some(summary) = change.summary() else { continue };
        files.entry(repo_path(change.rela_path())?).or_default().unstaged = Some(match summary {
            Summary::IntentToAdd => FileState::Added,
            Summary::Removed => FileState::Deleted,
            Summary::Conflict => FileState::Conflicted,
            _ => FileState::Modified,
        });
    }
    let files = files.into_iter();
    Ok(files
        .map(|(path, States { staged, unstaged })| FileStatus { path, staged, unstaged })
        .collect())
}

/// The files that git neither tracks nor ignores, looking only at `unindexed` where that is given.
fn untracked(
    git: &Repository,
    index: &State,
    unindexed: Option<Vec<Unindexed>>,
) -> Result<Vec<RepoPath>> {
    /// Beyond this many, matching them costs more than the walk that they save.
    const MAX_PATHSPECS: usize = 64;
    let mut pathspecs = Vec::new();
    if let Some(unindexed) = unindexed {
        let mut ignores = git.excludes(index, None, Default::default())?;
        for Unindexed { path, is_folder } in unindexed {
            let mode = if is_folder { Mode::DIR } else { Mode::FILE };
            if !ignores.at_entry(path.as_bstr(), Some(mode)).is_ok_and(|entry| entry.is_excluded())
            {
                pathspecs.push([b":(top,literal)", &path[..]].concat());
            }
        }
        if pathspecs.is_empty() {
            return Ok(Vec::new());
        }
    }
    // On macOS, git and the file system may compose the same accent differently.
    if pathspecs.len() > MAX_PATHSPECS || !pathspecs.iter().all(|pathspec| pathspec.is_ascii()) {
        pathspecs.clear();
    }
    let options = git.dirwalk_options()?.emit_untracked(EmissionMode::Matching);
    let mut found = Collect::default();
    let pathspecs = pathspecs.iter().map(|pathspec| pathspec.as_bstr());
    git.dirwalk(index, pathspecs, &AtomicBool::new(false), options, &mut found)?;
    let mut paths = Vec::new();
    for (entry, _) in found.unorded_entries {
        if entry.status == Status::Untracked && entry.disk_kind != Some(Kind::Untrackable) {
            paths.push(repo_path(entry.rela_path.as_bstr())?);
        }
    }
    Ok(paths)
}
