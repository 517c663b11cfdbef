//! How commits stand to one another.

use qarail_policy::git::CommitId;

use crate::repo::{commit_id, object_id};
use crate::tree::tree_of;
use crate::{Repo, RepoError, Result};

impl Repo {
    /// The best common ancestor of two commits.
    pub async fn merge_base(&self, one: &CommitId, two: &CommitId) -> Result<CommitId> {
        let (one, two) = (object_id(one)?, object_id(two)?);
        self.read(move |_, git| commit_id(git.merge_base(one, two)?.ok_or(RepoError::Unrelated)?))
            .await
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

    /// Those of `commits` that are in the history of no other.
    pub async fn newest(&self, mut commits: Vec<CommitId>) -> Vec<CommitId> {
        let mut newest = Vec::new();
        while let Some(commit) = commits.pop() {
            if !self.has_reached(&[&commits[..], &newest].concat(), &commit).await {
                newest.push(commit);
            }
        }
        newest
    }

    /// The name of the tree of `commit`, which commits with the same files share.
    pub fn tree(&self, commit: &CommitId) -> Result<String> {
        Ok(tree_of(&self.git(), object_id(commit)?)?.to_string())
    }
}
