//! Merging the default branch into a branch. Git merges the files, and the commit is then judged and
//! made like any other.

use std::fs;

use qarail_policy::Permit;
use qarail_policy::git::{CommitId, MergeDefault};

use crate::program::{Git, said};
use crate::{Repo, RepoError, Result};

impl Repo {
    /// The commit that is being merged into this working tree, if one is.
    pub fn merge_head(&self) -> Option<CommitId> {
        let text = fs::read_to_string(self.git().git_dir().join("MERGE_HEAD")).ok()?;
        CommitId::from_hex(text.trim())
    }

    /// Moves a branch that has no commit of its own forward to the permitted commit.
    pub async fn fast_forward(&self, permit: Permit<MergeDefault<'_>>) -> Result<()> {
        self.merge(permit).await?.arg("--ff-only").run().await?;
        Ok(())
    }

    /// Merges the permitted commit into the index and the files, and commits nothing. A conflict is
    /// no error: the status shows it.
    pub async fn begin_merge(&self, permit: Permit<MergeDefault<'_>>) -> Result<()> {
        let output = self.merge(permit).await?.args(["--no-ff", "--no-commit"]).output().await?;
        if self.merge_head().is_none() {
            return Err(RepoError::Git { command: "merge", said: said(&output) });
        }
        Ok(())
    }

    /// Puts the files back as they were before [`begin_merge`](Self::begin_merge).
    pub async fn abort_merge(&self) -> Result<()> {
        self.wait_for_index().await?;
        self.program("merge").arg("--abort").run().await?;
        Ok(())
    }

    async fn merge(&self, permit: Permit<MergeDefault<'_>>) -> Result<Git> {
        let MergeDefault { branch, commit, .. } = permit.redeem();
        self.check_no_operation()?;
        self.wait_for_index().await?;
        let config = [
            // Git asks for a name even where it commits nothing.
            "user.name=qarail",
            "user.email=qarail@localhost",
            // The person's settings could squash the merge, stash files or resolve it unseen.
            &format!("branch.{branch}.mergeOptions="),
            "merge.autoStash=false",
            "rerere.enabled=false",
        ];
        let merge = self.program_with("merge", &config);
        Ok(merge.args(["--quiet", "--no-overwrite-ignore", commit.as_str()]))
    }
}
