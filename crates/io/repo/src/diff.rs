//! Which files differ, and how.

use std::collections::BTreeMap;

use gix::{ObjectId, Repository};
use qarail_policy::git::{CommitId, FileChange, RepoPath};

use crate::content::{Version, Worktree, change};
use crate::repo::object_id;
use crate::status::status;
use crate::tree::{Entry, Lookup, diff_trees, entry_at, tree_of};
use crate::{Repo, RepoError, Result, patch};

/// What to compare.
#[derive(Debug, Clone)]
pub enum Comparison {
    /// A commit, or on an unborn branch nothing, with the working tree and its new files.
    Worktree(Option<CommitId>),
    /// One commit with another.
    Commits(CommitId, CommitId),
}

/// A file that may differ. One that was staged and then changed back has an empty patch.
#[derive(Debug, Clone)]
pub struct Delta {
    /// The path from the top of the working tree.
    pub path: RepoPath,
    old: Option<Entry>,
    new: Side,
}

#[derive(Debug, Clone, Copy)]
enum Side {
    Stored(Option<Entry>),
    Working,
}

impl Repo {
    /// The files that differ, in order.
    pub async fn deltas(&self, comparison: Comparison) -> Result<Vec<Delta>> {
        self.read(move |repo, git| {
            let tree = |commit: &CommitId| tree_of(git, object_id(commit)?);
            match comparison {
                Comparison::Commits(old, new) => {
                    let mut deltas = Vec::new();
                    for (path, sides) in diff_trees(git, tree(&old)?, tree(&new)?)? {
                        deltas.push(Delta { path, old: sides.old, new: Side::Stored(sides.new) });
                    }
                    Ok(deltas)
                }
                Comparison::Worktree(Some(base)) => working_deltas(repo, git, tree(&base)?),
                Comparison::Worktree(None) => working_deltas(repo, git, git.empty_tree().id),
            }
        })
        .await
    }

    /// The patch of each delta in turn, until together they are longer than `enough` bytes.
    pub async fn patches(&self, deltas: Vec<Delta>, enough: usize) -> Result<Vec<String>> {
        self.read(move |repo, git| {
            let mut worktree = Worktree::new(repo, git)?;
            let mut patches = Vec::new();
            let mut length = 0;
            for delta in &deltas {
                if length > enough {
                    break;
                }
                let patch = match delta.versions(git, &mut worktree) {
                    Ok([old, new]) => patch::render(&delta.path, old.as_ref(), new.as_ref()),
                    Err(error @ RepoError::TooLarge { .. }) => {
                        format!("{}Not shown: {error}\n", patch::header(&delta.path))
                    }
                    Err(error) => return Err(error),
                };
                length += patch.len();
                patches.push(patch);
            }
            Ok(patches)
        })
        .await
    }

    /// How each of `paths` in the working tree differs from `head`, leaving out those that do not.
    pub async fn working_changes(
        &self,
        head: &CommitId,
        paths: Vec<RepoPath>,
    ) -> Result<Vec<FileChange>> {
        let head = object_id(head)?;
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        self.read(move |repo, git| {
            let mut committed = Lookup::new(git, tree_of(git, head)?);
            let mut worktree = Worktree::new(repo, git)?;
            let mut changes = Vec::new();
            for path in paths {
                let delta = Delta { old: committed.entry_at(&path)?, path, new: Side::Working };
                let [old, new] = delta.versions(git, &mut worktree)?;
                if old != new {
                    changes.push(change(delta.path, old.as_ref(), new.as_ref()));
                }
            }
            Ok(changes)
        })
        .await
    }

    /// How `path` would differ from `head` if it held `content`, or were deleted.
    pub async fn proposed_change(
        &self,
        head: &CommitId,
        path: RepoPath,
        content: Option<Vec<u8>>,
    ) -> Result<Option<FileChange>> {
        let head = object_id(head)?;
        self.read(move |repo, git| {
            let old = entry_at(git, tree_of(git, head)?, &path)?;
            let old = old.map(|entry| Version::stored(git, &path, entry)).transpose()?;
            let mut worktree = Worktree::new(repo, git)?;
            let new = content.map(|bytes| worktree.converted(&path, &bytes)).transpose()?;
            if old.as_ref().map(|old| &old.bytes) == new.as_ref().map(|new| &new.bytes) {
                return Ok(None);
            }
            Ok(Some(change(path, old.as_ref(), new.as_ref())))
        })
        .await
    }
}

impl Delta {
    fn versions(&self, git: &Repository, worktree: &mut Worktree) -> Result<[Option<Version>; 2]> {
        let stored = |entry: Option<Entry>| {
            entry.map(|entry| Version::stored(git, &self.path, entry)).transpose()
        };
        let new = match self.new {
            Side::Stored(entry) => stored(entry)?,
            Side::Working => worktree.version(&self.path, self.old)?,
        };
        Ok([stored(self.old)?, new])
    }
}

fn working_deltas(repo: &Repo, git: &Repository, base: ObjectId) -> Result<Vec<Delta>> {
    let mut deltas = BTreeMap::new();
    for (path, sides) in diff_trees(git, base, git.head_tree_id_or_empty()?.detach())? {
        deltas.insert(path.clone(), Delta { path, old: sides.old, new: Side::Stored(sides.new) });
    }
    // A file's uncommitted state replaces its committed one.
    let mut committed = Lookup::new(git, base);
    for file in status(repo, git)? {
        let old = committed.entry_at(&file.path)?;
        deltas.insert(file.path.clone(), Delta { path: file.path, old, new: Side::Working });
    }
    Ok(deltas.into_values().collect())
}
