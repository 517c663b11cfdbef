//! Which commits are ancestors of which.

use std::collections::HashSet;

use gix::{ObjectId, Repository};
use qarail_policy::git::CommitId;

use crate::repo::{commit_id, object_id};
use crate::tree::{Lookup, diff_trees, tree_of};
use crate::{Repo, RepoError, Result};

impl Repo {
    /// The best common ancestor of two commits.
    pub async fn merge_base(&self, one: &CommitId, two: &CommitId) -> Result<CommitId> {
        let one = object_id(one)?;
        let two = object_id(two)?;
        self.read(move |_, git| commit_id(git.merge_base(one, two)?.ok_or(RepoError::Unrelated)?))
            .await
    }

    /// Whether `head` has been merged into one of `tips`. A squash or a rebase is recognised by a
    /// commit there in which every file that the branch changed is the same as in `head`, or by a
    /// merge that would change nothing.
    pub async fn is_merged(&self, tips: &[CommitId], head: &CommitId) -> Result<bool> {
        for tip in tips {
            let Ok(base) = self.merge_base(tip, head).await else { continue };
            let ids = [object_id(tip)?, object_id(&base)?, object_id(head)?];
            if base == *head
                || self.read(move |_, git| has_same_changes(git, ids)).await?
                || (base != *tip && self.adds_nothing(tip, head).await)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Git before 2.38 cannot tell this, and then the answer is no.
    async fn adds_nothing(&self, tip: &CommitId, head: &CommitId) -> bool {
        let merge = self.program("merge-tree").args(["--write-tree", tip.as_str(), head.as_str()]);
        merge.run().await.is_ok_and(|merged| self.tree(tip).is_ok_and(|tree| tree == merged))
    }

    /// Whether `commit` is known to be in the history of one of `tips`.
    pub async fn has_reached(&self, tips: &[CommitId], commit: &CommitId) -> bool {
        for tip in tips {
            if self.merge_base(tip, commit).await.is_ok_and(|base| base == *commit) {
                return true;
            }
        }
        false
    }

    /// Those of `commits` that are in the history of no other, the last first. If git cannot tell,
    /// that is all of them.
    pub async fn newest(&self, commits: Vec<CommitId>) -> Vec<CommitId> {
        if commits.len() < 2 {
            return commits;
        }
        let tips = commits.clone();
        let found = self.read(move |_, git| unreached(git, &tips)).await;
        let mut left = found.unwrap_or_else(|_| commits.iter().cloned().collect());
        commits.into_iter().rev().filter(|commit| left.remove(commit)).collect()
    }

    /// The commits in the history of `head` that are in the history of none of `others`. One of those
    /// that git no longer has is passed over.
    pub async fn commits_beyond(
        &self,
        head: &CommitId,
        others: &[CommitId],
    ) -> Result<Vec<CommitId>> {
        let head = object_id(head)?;
        let mut others = others.iter().map(object_id).collect::<Result<Vec<_>>>()?;
        self.read(move |_, git| {
            others.retain(|other| git.has_object(other));
            let walk = git.rev_walk([head]).with_hidden(others).use_commit_graph(false).all()?;
            walk.map(|commit| commit_id(commit.map_err(RepoError::unreadable)?.id)).collect()
        })
        .await
    }

    /// A name for each version of a file that `commit` brings, which outlasts an amend or a
    /// cherry-pick. A merge brings none of its own, and an empty file tells nothing.
    pub async fn new_versions(&self, commit: &CommitId) -> Result<Vec<String>> {
        let commit = object_id(commit)?;
        self.read(move |_, git| {
            let parents: Vec<_> = git
                .find_commit(commit)
                .map_err(RepoError::unreadable)?
                .parent_ids()
                .map(gix::Id::detach)
                .collect();
            let [parent] = parents[..] else { return Ok(Vec::new()) };
            let mut versions = Vec::new();
            for sides in
                diff_trees(git, tree_of(git, parent)?, tree_of(git, commit)?)?.into_values()
            {
                if let Some(new) = sides.new.filter(|new| !new.id.is_empty_blob()) {
                    versions.push(new.id.to_string());
                }
            }
            Ok(versions)
        })
        .await
    }

    /// The name of the tree of `commit`, which commits with the same files share.
    pub fn tree(&self, commit: &CommitId) -> Result<String> {
        Ok(tree_of(&self.git(), object_id(commit)?)?.to_string())
    }
}

/// Those of `tips` that no parent of any of them leads to. One walk finds them all.
fn unreached(git: &Repository, tips: &[CommitId]) -> Result<HashSet<CommitId>> {
    let tips = tips.iter().map(object_id).collect::<Result<Vec<_>>>()?;
    let mut parents = Vec::new();
    for tip in &tips {
        parents.extend(git.find_commit(*tip)?.parent_ids().map(gix::Id::detach));
    }
    // A shallow clone lacks the parents of its oldest commits.
    parents.retain(|parent| git.has_object(parent));
    let walk = git.rev_walk(tips).with_hidden(parents).use_commit_graph(false).all()?;
    walk.map(|commit| commit_id(commit.map_err(RepoError::unreadable)?.id)).collect()
}

/// Whether some commit in `base..tip` has the result of every change from `base` to `head`.
fn has_same_changes(git: &Repository, [tip, base, head]: [ObjectId; 3]) -> Result<bool> {
    const MAX_COMMITS: usize = 10_000;
    let changes = diff_trees(git, tree_of(git, base)?, tree_of(git, head)?)?;
    for commit in git.rev_walk([tip]).with_hidden([base]).all()?.take(MAX_COMMITS) {
        let tree = tree_of(git, commit.map_err(RepoError::unreadable)?.id)?;
        let mut files = Lookup::new(git, tree);
        if changes.iter().all(|(path, sides)| files.entry_at(path).ok() == Some(sides.new)) {
            return Ok(true);
        }
    }
    Ok(false)
}
