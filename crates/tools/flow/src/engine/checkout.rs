//! Finding and publishing a task's branch. The vcs tools do the publishing, so their rules apply.

use qarail_config::VcsBackend;
use qarail_context::{Call, Code, Context, ToolError};
use qarail_flow::{Proposal, Task, Ticket, Work};
use qarail_policy::Denial;
use qarail_prover::ticket::bindings_of;
use qarail_repo::Repo;
use qarail_tracker::TicketKey;
use qarail_vcs_tools::{OpenPr, Push};
use serde_json::json;

use super::branch;

/// The task's branch and the commit at its head, if it has a branch with commits of its own.
///
/// The branch is the one that was proposed; or else one that is bound to the task's ticket; or else the
/// one that is checked out; or else the one that was last handed in. Another task's work is never it.
pub(super) async fn work(context: &Context, task: &Task) -> Result<Option<Work>, ToolError> {
    let Ok(repo) = context.repo() else { return Ok(None) };
    if let Some(Proposal { work, .. }) = &task.proposal {
        let Ok(head) = repo.tip(&work.branch) else { return Ok(None) };
        return Ok(Some(Work::new(work.branch.clone(), head.to_string(), work.base.clone())));
    }
    let Ok(default_branch) = repo.known_default_branch() else { return Ok(None) };
    let key = task.draft.ticket.as_ref().map(|ticket| &ticket.key);

    let checked_out = context.meant_branch(None).or(repo.head()?.branch);
    let mut candidates = Vec::new();
    if let Some(key) = key {
        candidates = bound_branches(context, &repo, key).await?;
        candidates.sort_by_key(|branch| Some(branch) != checked_out.as_ref());
    }
    candidates.extend(checked_out);
    candidates.extend(task.work.as_ref().map(|work| work.branch.clone()));

    for branch in candidates {
        let Ok(head) = repo.tip(&branch) else { continue };
        let bound = context.store().binding(&branch).await?.ticket;
        let is_for_other_ticket = key.is_some() && bound.is_some() && bound.as_ref() != key;
        if is_for_other_ticket || repo.has_reached(&default_branch.tips, &head).await {
            continue;
        }
        let work = Work::new(branch, head.to_string(), default_branch.name.clone());
        if branch::other_owner(&mut context.store().read().await?, task, &work).await?.is_none() {
            return Ok(Some(work));
        }
    }
    Ok(None)
}

/// The branches that are bound to the ticket `key`, without those that another is built on.
async fn bound_branches(
    context: &Context,
    repo: &Repo,
    key: &TicketKey,
) -> Result<Vec<String>, ToolError> {
    let mut tips = Vec::new();
    for binding in bindings_of(context, key).await? {
        if let Ok(tip) = repo.tip(&binding.branch) {
            tips.push((binding.branch, tip));
        }
    }
    let newest = repo.newest(tips.iter().map(|(_, tip)| tip.clone()).collect()).await;
    tips.retain(|(_, tip)| newest.contains(tip));
    Ok(tips.into_iter().map(|(branch, _)| branch).collect())
}

/// Publishes the task's branch, with a pull request if the task has a ticket.
pub(super) async fn propose(call: &Call, task: &Task) -> Result<Proposal, ToolError> {
    // The vcs tools would not stop this if the branch is not bound to the task's ticket.
    if task.is_restricted() {
        let reason = format!("publishing the fix for `{}` would disclose its ticket", task.id);
        let remedy = "do not push it: commit it, and call `i_am_done`";
        return Err(Denial::new(Denial::RESTRICTED_TICKET, reason, remedy).into());
    }
    let Some(Work { branch, .. }) = work(call.context(), task).await? else {
        let message =
            format!("no branch holds a commit for `{}` that is not another task's", task.id);
        let remedy = "commit your work on a branch of its own, made with the task's ticket";
        return Err(ToolError::new(Code::TracingGap, message, remedy).lacking(["NO_COMMITS"]));
    };
    match &task.draft.ticket {
        Some(ticket) => open_pull_request(call, task, ticket, &branch).await,
        None => push_only(call, &branch).await,
    }
}

async fn open_pull_request(
    call: &Call,
    task: &Task,
    ticket: &Ticket,
    branch: &str,
) -> Result<Proposal, ToolError> {
    let open_pr = || {
        OpenPr::builder()
            .title(&task.draft.title)
            .body(description(task))
            .ticket(ticket.key.clone())
            .branch(branch)
            .build()
    };
    // This is tried before any push, so that nothing is published for a pull request that policy
    // or the proof refuses.
    let opened = match call.run_tool(open_pr()).await {
        Ok(opened) => opened,
        Err(error) if error.needs::<Push>() => {
            call.run_tool(push(branch)).await?;
            call.run_tool(open_pr()).await?
        }
        Err(error) => return Err(error),
    };
    let result = json!(opened);
    Ok(Proposal::new(Work::new(opened.branch, opened.head.to_string(), opened.base), result))
}

async fn push_only(call: &Call, branch: &str) -> Result<Proposal, ToolError> {
    let pushed = match call.config().vcs.backend {
        VcsBackend::Local => push(branch).judge_only(call).await?,
        _ => call.run_tool(push(branch)).await?,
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

fn push(branch: &str) -> Push {
    Push::builder().branch(branch).build()
}

/// The text of the pull request: the task's description, plan and acceptance criteria.
fn description(task: &Task) -> String {
    let criteria: String =
        task.draft.acceptance_criteria.iter().map(|criterion| format!("- {criterion}\n")).collect();
    let parts = [&task.draft.description, task.plan.as_deref().unwrap_or_default(), &criteria];
    let parts: Vec<_> = parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).collect();
    parts.join("\n\n")
}
