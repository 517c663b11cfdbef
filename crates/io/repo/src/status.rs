use std::collections::BTreeMap;
use std::fmt;

use gix::Repository;
use gix::diff::index::ChangeRef;
use gix::status::index_worktree::iter::Summary;
use gix::status::tree_index::TrackRenames;
use gix::status::{Item, UntrackedFiles};
use qarail_policy::git::RepoPath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
#[non_exhaustive]
pub struct FileStatus {
    /// Its path.
    pub path: RepoPath,
    /// How the index differs from HEAD.
    pub staged: Option<FileState>,
    /// How the working tree differs from the index.
    pub unstaged: Option<FileState>,
}

impl Repo {
    /// Every changed or untracked file, in order. A rename is a deletion and an addition.
    pub async fn status(&self) -> Result<Vec<FileStatus>> {
        self.read(|_, git| status(git)).await
    }
}

pub(crate) fn status(git: &Repository) -> Result<Vec<FileStatus>> {
    let mut files = BTreeMap::<RepoPath, (Option<FileState>, Option<FileState>)>::new();
    let walk = git.dirwalk_options()?;
    let items = (git.status(gix::progress::Discard)?)
        // `status.showUntrackedFiles` must not hide a file from the rules.
        .index_worktree_options_mut(|options| options.dirwalk_options = Some(walk))
        .untracked_files(UntrackedFiles::Files)
        .tree_index_track_renames(TrackRenames::Disabled)
        .into_iter(None)?;
    for item in items {
        let item = item?;
        let path = repo_path(item.location())?;
        match item {
            Item::TreeIndex(change) => {
                files.entry(path).or_default().0 = Some(match change {
                    ChangeRef::Addition { .. } => FileState::Added,
                    ChangeRef::Deletion { .. } => FileState::Deleted,
                    _ => FileState::Modified,
                });
            }
            Item::IndexWorktree(change) => {
                let Some(summary) = change.summary() else { continue };
                files.entry(path).or_default().1 = Some(match summary {
                    Summary::Added => FileState::Untracked,
                    Summary::IntentToAdd => FileState::Added,
                    Summary::Removed => FileState::Deleted,
                    Summary::Conflict => FileState::Conflicted,
                    _ => FileState::Modified,
                });
            }
        }
    }
    let files = files.into_iter();
    Ok(files.map(|(path, (staged, unstaged))| FileStatus { path, staged, unstaged }).collect())
}
