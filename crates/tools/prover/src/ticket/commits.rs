//! Chooses the two commits that are judged for a ticket. No other code does.

use qarail_context::{Code, Context, ToolError};
use qarail_policy::git::CommitId;
use qarail_repo::{DefaultBranch, FileState, Repo, RepoError};
use qarail_store::Binding;
use qarail_tracker::TicketKey;

use crate::Revisions;

/// A change, as a branch has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Commits {
    /// With none, HEAD is detached.
    pub(super) branch: Option<String>,
    /// Where the head left the default branch.
    pub(super) base: CommitId,
    pub(super) head: CommitId,
    pub(super) tree: String,
}

impl Commits {
    /// The change on `branch`, or else on what is checked out. Nothing uncommitted is part of it.
    pub(super) async fn of(repo: &Repo, branch: Option<&str>) -> Result<Self, RepoError> {
        let default_branch = repo.known_default_branch().ok();
        let (branch, head) = match branch {
            Some(name) => (Some(name.to_owned()), newest_tip(repo, name).await?),
            None => (repo.head()?.branch, repo.revision("HEAD")?),
        };
        let mut bases = Vec::new();
        for tip in default_branch.iter().flat_map(|branch| &branch.tips) {
            bases.extend(repo.merge_base(tip, &head).await.ok());
        }
        // With no history in common, as in a shallow clone, no change can be told.
        let base = repo.newest(bases).await.pop().unwrap_or_else(|| head.clone());
        Ok(Self { branch, base, tree: repo.tree(&head)?, head })
    }

    /// Whether the default branch has the head already.
    pub(super) fn is_empty(&self) -> bool {
        self.base == self.head
    }

    pub(super) fn revisions(&self) -> Revisions {
        Revisions::Range { base: self.base.to_string(), head: self.head.to_string() }
    }

    /// A warning, if the branch is checked out with changes that no commit has.
    pub(super) async fn uncommitted_work(
        &self,
        context: &Context,
    ) -> Result<Option<String>, RepoError> {
        let Ok(context) = context.on_branch(self.branch.as_deref()) else { return Ok(None) };
        let mut changed = context.repo()?.status().await?;
        changed.retain(|file| file.unstaged != Some(FileState::Untracked));
        let Some(first) = changed.first() else { return Ok(None) };
        Ok(Some(format!("only what is committed was run, and `{}` has changed since", first.path)))
    }
}

/// The newer of the branch's local commit and the remote's. Where they have diverged, a fix is what
/// the agent has here, and the default branch is what the team has there.
async fn newest_tip(repo: &Repo, branch: &str) -> Result<CommitId, RepoError> {
    if let [only] = &repo.newest(repo.tips(branch)).await[..] {
        return Ok(only.clone());
    }
    if repo.known_default_branch().is_ok_and(|default_branch| default_branch.name == branch)
        && let Some(remote_tip) = repo.tracked_tip(branch)
    {
        return Ok(remote_tip);
    }
    repo.tip(branch)
}

/// The commit that a replay of `branch` would run. An external target need not have a checkout.
pub async fn head_of(context: &Context, branch: Option<&str>) -> Option<CommitId> {
    let repo = context.repo().ok()?;
    let commits = Commits::of(&repo, context.meant_branch(branch).as_deref()).await.ok()?;
    Some(commits.head)
}

/// The bindings of the branches that were made or proposed for the ticket `key`.
pub async fn bindings_of(context: &Context, key: &TicketKey) -> Result<Vec<Binding>, ToolError> {
    let bindings = context.store().read().await?.records::<Binding>().await?;
    Ok(bindings.into_values().filter(|binding| binding.ticket.as_ref() == Some(key)).collect())
}

/// The branch that holds the unmerged fix of the ticket `key`, if one is bound to it.
pub(super) async fn branch_of(
    context: &Context,
    repo: &Repo,
    default_branch: &DefaultBranch,
    key: &TicketKey,
) -> Result<Option<String>, ToolError> {
    let mut candidates = Vec::new();
    for binding in bindings_of(context, key).await? {
        if let Ok(tip) = newest_tip(repo, &binding.branch).await
            && !repo.is_merged(&default_branch.tips, &tip).await?
        {
            candidates.push((binding, tip));
        }
    }
    // Once there is a pull request, no other branch speaks for the ticket.
    if candidates.iter().any(|(binding, _)| binding.proposal.is_some()) {
        candidates.retain(|(binding, _)| binding.proposal.is_some());
    }
    let current = repo.head()?.branch;
    if candidates.iter().any(|(binding, _)| current.as_ref() == Some(&binding.branch)) {
        return Ok(current);
    }

    // A fix is often built on the branch of the test that reproduces the defect.
    let newest = repo.newest(candidates.iter().map(|(_, tip)| tip.clone()).collect()).await;
    candidates.retain(|(_, tip)| newest.contains(tip));
    let mut names: Vec<String> =
        candidates.into_iter().map(|(binding, _)| binding.branch).collect();
    if newest.len() > 1 {
        let message =
            format!("`{key}` has several branches: {}", qarail_fault::quoted_list(&names));
        return Err(ToolError::new(Code::InvalidArgument, message, "give `branch`"));
    }
    Ok(names.pop())
}
