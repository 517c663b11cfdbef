//! The commits of a branch: in full for policy to check, and in summary for the log.

use std::collections::HashSet;

use gix::bstr::ByteSlice;
use gix::revision::walk::Sorting;
use gix::{ObjectId, Repository};
use qarail_policy::git::{CommitId, FileChange, History, PastCommit, RepoPath};

use crate::content::stored_change;
use crate::repo::{commit_id, object_id};
use crate::tree::{Entry, diff_trees, tree_of};
use crate::{DefaultBranch, Repo, RepoError, Result};

const MAX_COMMITS: usize = 1000;
const MAX_ADDED_MEBIBYTES: usize = 256;

/// How much text the changes that have been read add. All of it is held in memory.
#[derive(Default)]
pub(crate) struct AddedText {
    bytes: usize,
}

impl AddedText {
    fn count(&mut self, change: &FileChange) -> Result<()> {
        self.bytes += change.added.len();
        if self.bytes > MAX_ADDED_MEBIBYTES << 20 {
            return Err(RepoError::TooMuchAdded { mebibytes: MAX_ADDED_MEBIBYTES });
        }
        Ok(())
    }
}

/// One commit, as the log shows it.
#[derive(Debug, Clone)]
pub struct LogEntry {
    /// The commit's full hash.
    pub id: CommitId,
    /// Its author's name.
    pub author: String,
    /// When it was written, in ISO 8601.
    pub date: String,
    /// The first line of its message.
    pub subject: String,
}

impl Repo {
    /// Everything that `head` has and the default branch lacks.
    pub async fn history(
        &self,
        head: &CommitId,
        default_branch: &DefaultBranch,
    ) -> Result<History> {
        let head = object_id(head)?;
        let default_tips = default_branch.tips.iter().map(object_id).collect::<Result<Vec<_>>>()?;
        self.read(move |_, git| history(git, head, &default_tips)).await
    }

    /// The commits of `head` that no remote is known to have, and that none of the local branches
    /// in `except` has.
    pub async fn unpublished(
        &self,
        head: &CommitId,
        except: &[String],
    ) -> Result<HashSet<CommitId>> {
        let mut revisions = format!("{head}\n");
        for branch in except {
            revisions += &format!("^refs/heads/{branch}\n");
        }
        let limit = format!("--max-count={}", MAX_COMMITS + 1);
        let list = self.program("rev-list").args([&limit, "--stdin", "--not", "--remotes"]);
        list.input(revisions).run().await?.lines().map(commit_id).collect()
    }

    /// The newest `limit` commits from `head` back, after `skip`; with `path`, those that changed it.
    pub async fn log(
        &self,
        head: &CommitId,
        path: Option<RepoPath>,
        skip: usize,
        limit: usize,
    ) -> Result<Vec<LogEntry>> {
        let head = object_id(head)?;
        self.read(move |_, git| {
            let walk = git.rev_walk([head]).sorting(Sorting::ByCommitTime(Default::default()));
            let entries = walk.all()?.map(|info| {
                let commit = info.map_err(RepoError::unreadable)?.object()?;
                match &path {
                    Some(path) if !touches(git, &commit, path)? => Ok(None),
                    _ => log_entry(&commit).map(Some),
                }
            });
            entries.filter_map(Result::transpose).skip(skip).take(limit).collect()
        })
        .await
    }
}

fn history(git: &Repository, head: ObjectId, default_tips: &[ObjectId]) -> Result<History> {
    let mut history = History::default();
    let mut listed = HashSet::new();
    let mut added = AddedText::default();
    let mut has_merge = false;
    // The commit graph is a cache that anyone with a shell can forge.
    let walk =
        git.rev_walk([head]).with_hidden(default_tips.iter().copied()).use_commit_graph(false);
    for info in walk.all()? {
        let commit = info.map_err(RepoError::unreadable)?.object()?;
        has_merge |= commit.parent_ids().nth(1).is_some();
        let mut changes = Vec::new();
        let parents: Vec<_> = commit.parent_ids().map(gix::Id::detach).collect();
        for (change, result) in own_changes(git, commit.tree_id()?.detach(), &parents, &mut added)?
        {
            listed.insert((change.path.clone(), result));
            changes.push(change);
        }
        let message = commit.message_raw_sloppy().to_str_lossy().into_owned();
        history.commits.push(PastCommit::new(commit_id(commit.id)?, message, changes));
        if history.commits.len() > MAX_COMMITS {
            return Err(RepoError::HistoryTooLong(MAX_COMMITS));
        }
    }
    if has_merge && let Some(base) = git.merge_bases_many(head, default_tips)?.first() {
        for (path, sides) in diff_trees(git, tree_of(git, base.detach())?, tree_of(git, head)?)? {
            if !listed.contains(&(path.clone(), sides.new)) {
                let change = stored_change(git, &path, sides)?;
                added.count(&change)?;
                history.unlisted.push(change);
            }
        }
    }
    Ok(history)
}

/// What `tree` holds that none of the commits in `parents` does, measured from the nearest of them.
pub(crate) fn own_changes(
    git: &Repository,
    tree: ObjectId,
    parents: &[ObjectId],
    added: &mut AddedText,
) -> Result<Vec<(FileChange, Option<Entry>)>> {
    let mut diffs = Vec::new();
    for parent in parents {
        diffs.push(diff_trees(git, tree_of(git, *parent)?, tree)?);
    }
    let first = match diffs.pop() {
        Some(diff) => diff,
        None => diff_trees(git, git.empty_tree().id, tree)?,
    };

    let mut changes = Vec::new();
    for (path, sides) in first {
        let others: Option<Vec<_>> = diffs.iter().map(|diff| diff.get(&path)).collect();
        // A file that is the same as in one parent came from that parent.
        let Some(others) = others else { continue };
        let mut nearest = stored_change(git, &path, sides)?;
        for &sides in others {
            let change = stored_change(git, &path, sides)?;
            nearest = std::cmp::min_by_key(nearest, change, |change| change.lines);
        }
        added.count(&nearest)?;
        changes.push((nearest, sides.new));
    }
    Ok(changes)
}

fn touches(git: &Repository, commit: &gix::Commit, path: &RepoPath) -> Result<bool> {
    let entry_in = |commit: ObjectId| {
        let segments = path.as_bytes().split(|&byte| byte == b'/');
        let entry = git.find_commit(commit)?.tree()?.lookup_entry(segments)?;
        Result::<_>::Ok(entry.map(|entry| (entry.mode(), entry.object_id())))
    };
    let here = entry_in(commit.id)?;
    // A shallow clone lacks the parents of its oldest commits.
    let parents = commit.parent_ids().filter(|parent| git.has_object(parent));
    let before = parents.map(|parent| entry_in(parent.detach())).collect::<Result<Vec<_>>>()?;
    Ok(if before.is_empty() { here.is_some() } else { !before.contains(&here) })
}

fn log_entry(commit: &gix::Commit) -> Result<LogEntry> {
    let author = commit.author()?;
    let date =
        author.time().map(|time| time.format_or_unix(gix::date::time::format::ISO8601_STRICT));
    let subject = commit.message_raw_sloppy().trim().lines().next().unwrap_or_default();
    Ok(LogEntry {
        id: commit_id(commit.id)?,
        author: author.name.to_string(),
        date: date.unwrap_or_default(),
        subject: subject.to_str_lossy().into_owned(),
    })
}
