//! Finding the commits of a branch that a person made, and has not chosen to publish.

use qarail_context::ToolError;
use qarail_policy::git::{CommitId, History};

use crate::checkout::Checkout;

impl Checkout {
    /// Such commits among the `history` of `branch`, whose head is `head`.
    ///
    /// A commit that qarail did not make may still be the agent's, made with its own git. So it is a
    /// person's only if the branch started with it, or a branch that qarail did not make has it too.
    pub(crate) async fn persons_commits(
        &self,
        branch: &str,
        head: &CommitId,
        history: &History,
    ) -> Result<Vec<CommitId>, ToolError> {
        let by_others: Vec<_> =
            history.commits.iter().filter(|commit| commit.made_by.is_none()).collect();
        if by_others.is_empty() || !self.repo.has_remote() {
            return Ok(Vec::new());
        }
        let store = self.context.store();
        let mut persons_branches = Vec::new();
        for other in self.repo.branches()? {
            if other != branch && store.binding(&other).await?.start.is_none() {
                persons_branches.push(other);
            }
        }
        let inherited = store.binding(branch).await?.inherited;
        let unpublished = self.repo.unpublished(head, &[]).await?;
        let only_here = self.repo.unpublished(head, &persons_branches).await?;

        let mut found = Vec::new();
        for commit in by_others {
            let id = &commit.id;
            if unpublished.contains(id) && (inherited.contains(id) || !only_here.contains(id)) {
                found.push(id.clone());
            }
        }
        Ok(found)
    }

    /// Such commits that a new `branch` would start with at `start`. They are recorded, since the
    /// person may amend or delete their own branch later.
    pub(crate) async fn inherited_commits(
        &self,
        branch: &str,
        start: &CommitId,
    ) -> Result<Vec<CommitId>, ToolError> {
        // The local default branch may be ahead too, so only the remote's counts.
        let Ok(mut default_branch) = self.default_branch() else { return Ok(Vec::new()) };
        let Some(published) = self.repo.tracked_tip(&default_branch.name) else {
            return Ok(Vec::new());
        };
        default_branch.tips = vec![published];
        // A history that cannot be read cannot be pushed either.
        let Ok(found) = self.history(start, &default_branch).await else { return Ok(Vec::new()) };
        self.persons_commits(branch, start, &found.history).await
    }
}
