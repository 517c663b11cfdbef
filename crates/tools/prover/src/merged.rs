//! Clears away after a fix that has been merged.

use qarail_context::{Context, ToolError};
use qarail_repo::{Repo, Worktree};

/// Removes each worktree that qarail made, whose branch is merged, and that holds no uncommitted work.
/// This is housekeeping, so a worktree that cannot be removed stays for the next time.
pub async fn remove_merged_worktrees(context: &Context) {
    let Ok(repo) = context.repo() else { return };
    for worktree in repo.worktrees().unwrap_or_default() {
        // A server that was started in a worktree needs it for as long as it runs.
        if worktree.is_qarails() && worktree.path != context.home() {
            let _ = remove_if_done(context, &repo, &worktree).await;
        }
    }
}

async fn remove_if_done(
    context: &Context,
    repo: &Repo,
    worktree: &Worktree,
) -> Result<(), ToolError> {
    let Some(branch) = &worktree.branch else { return Ok(()) };
    let binding = context.store().binding(branch).await?;
    let tip = repo.tip(branch)?;
    // The default branch also has every commit of a branch on which work has not begun.
    let has_own_work =
        binding.proposal.is_some() || binding.start.is_some_and(|start| start != tip);
    if !has_own_work || !repo.is_merged(&repo.known_default_branch()?.tips, &tip).await? {
        return Ok(());
    }
    if !worktree.exists() {
        return Ok(repo.remove_worktree(worktree).await?);
    }

    let inside = context.in_worktree(&worktree.path);
    let checkout = inside.repo()?;
    let _lock = checkout.lock().await?;
    // Git refuses for a changed or an untracked file, but would delete an ignored one that an agent wrote.
    let agents: Vec<_> = context.config().agents.keys().collect();
    let written = context.store().authors(&inside.checkout_key()?, &agents).await?;
    let is_unchanged =
        checkout.working_changes(&tip, written.into_keys().collect()).await?.is_empty();
    if is_unchanged && checkout.operation().is_none() && checkout.tip(branch)? == tip {
        repo.remove_worktree(worktree).await?;
    }
    Ok(())
}
