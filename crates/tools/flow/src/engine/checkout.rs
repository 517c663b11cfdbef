//! Finding and publishing a task's branch. The vcs tools do the publishing, so their rules apply.

use qarail_config::VcsBackend;
use qarail_context::{Call, Context, ToolError};
use qarail_flow::{Proposal, Task, Ticket, Work};
use qarail_policy::Denial;
use qarail_vcs_tools::{OpenPr, Push};
use serde_json::json;

/// The task's branch and the commit at its head. A task need not have a branch.
///
/// The branch is the one that was proposed, or else the one that is checked out, or else the one
/// that was last handed in.
pub(super) fn work(context: &Context, task: &Task) -> Option<Work> {
    let repo = context.repo().ok()?;
    if let Some(Proposal { work, .. }) = &task.proposal {
        let head = repo.tip(&work.branch).ok()?;
        return Some(Work::new(work.branch.clone(), head.to_string(), work.base.clone()));
    }
    let default_branch = repo.known_default_branch().ok()?.name;
    let branch = match repo.head().ok()?.branch {
        Some(checked_out) if checked_out != default_branch => checked_out,
        _ => task.work.as_ref()?.branch.clone(),
    };
    let head = repo.tip(&branch).ok()?;
    Some(Work::new(branch, head.to_string(), default_branch))
}

/// Publishes the task's branch, with a pull request if the task has a ticket.
pub(super) async fn propose(call: &Call, task: &Task) -> Result<Proposal, ToolError> {
    // The vcs tools would not stop this if the branch is not bound to the task's ticket.
    if task.is_restricted() {
        let reason = format!("publishing the fix for `{}` would disclose its ticket", task.id);
        let remedy = "do not push it: commit it, and call `i_am_done`";
        return Err(Denial::new(Denial::RESTRICTED_TICKET, reason, remedy).into());
    }
    match &task.draft.ticket {
        Some(ticket) => open_pull_request(call, task, ticket).await,
        None => push_only(call, task).await,
    }
}

async fn open_pull_request(
    call: &Call,
    task: &Task,
    ticket: &Ticket,
) -> Result<Proposal, ToolError> {
    let open_pr = || {
        OpenPr::builder()
            .title(&task.draft.title)
            .body(description(task))
            .ticket(ticket.key.clone())
            .maybe_branch(proposed_branch(task))
            .build()
    };
    // This is tried before any push, so that nothing is published for a pull request that policy
    // or the proof refuses.
    let opened = match call.run_tool(open_pr()).await {
        Ok(opened) => opened,
        Err(error) if error.needs::<Push>() => {
            call.run_tool(push(task)).await?;
            call.run_tool(open_pr()).await?
        }
        Err(error) => return Err(error),
    };
    let result = json!(opened);
    Ok(Proposal::new(Work::new(opened.branch, opened.head.to_string(), opened.base), result))
}

async fn push_only(call: &Call, task: &Task) -> Result<Proposal, ToolError> {
    let pushed = match call.config().vcs.backend {
        VcsBackend::Local => push(task).judge_only(call).await?,
        _ => call.run_tool(push(task)).await?,
    };
    let base = call.context().repo()?.known_default_branch()?.name;
    let result = json!({
        "opened": false,
        "branch": pushed.branch,
        "head": pushed.sha,
        "dry_run": pushed.dry_run,
        "note": "no pull request was opened, since one answers a ticket and this task has none",
    });
    Ok(Proposal::new(Work::new(pushed.branch, pushed.sha.to_string(), base), result))
}

fn push(task: &Task) -> Push {
    Push::builder().maybe_branch(proposed_branch(task)).build()
}

/// A task keeps the branch of its first `open_pr`. Before that, the vcs tools use the current one.
fn proposed_branch(task: &Task) -> Option<&str> {
    Some(&task.proposal.as_ref()?.work.branch)
}

/// The text of the pull request: the task's description, plan and acceptance criteria.
fn description(task: &Task) -> String {
    let criteria: String =
        task.draft.acceptance_criteria.iter().map(|criterion| format!("- {criterion}\n")).collect();
    let parts = [&task.draft.description, task.plan.as_deref().unwrap_or_default(), &criteria];
    let parts: Vec<_> = parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).collect();
    parts.join("\n\n")
}
