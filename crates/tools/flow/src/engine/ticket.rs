//! Keeping a task's ticket in step with it.

use qarail_context::{Context, ToolError};
use qarail_flow::{Task, Ticket};
use qarail_policy::{Denial, ProofStatus};
use qarail_prover::gate;
use qarail_store::Origin;
use qarail_tracker::{Status, TicketKey};

/// Moves the task's ticket to the status that matches the task, under the policy of the context's
/// agent. The task has moved already, so a failure is returned as a warning.
pub(super) async fn follow(context: &Context, origin: &Origin, task: &Task) -> Option<String> {
    let key = &task.draft.ticket.as_ref()?.key;
    let status = task.ticket_status()?;
    let comment = format!("Task {} is now `{}`.", task.id, task.status);
    match transition(context, origin, task, key, status, &comment).await {
        Ok(()) => None,
        Err(error) => {
            Some(format!("`{key}` was not moved to `{status}`: {error} ({})", error.remedy()))
        }
    }
}

/// Refuses while the ticket of `task` needs a proof and has none, unless other tasks are still at work
/// on it.
pub(super) async fn require_fix(context: &Context, task: &Task) -> Result<(), ToolError> {
    let Some(Ticket { key, .. }) = &task.draft.ticket else { return Ok(()) };
    let ticket = context.tickets()?.get(key).await?;
    if !ticket.status.is_open() {
        return Ok(());
    }
    if let ProofStatus::Unproven { reason, missing } =
        gate::standing(context, &ticket).await?.status(key)
        && !has_other_tasks(context, task, key).await?
    {
        let remedy = "have its fix proven, or send the task back with `fail`";
        return Err(Denial::new("proof", reason, remedy).lacking(missing).into());
    }
    Ok(())
}

async fn has_other_tasks(
    context: &Context,
    task: &Task,
    key: &TicketKey,
) -> Result<bool, ToolError> {
    let open = context.store().read().await?.open_tasks_for(key).await?;
    Ok(open.iter().any(|other| other.id != task.id))
}

async fn transition(
    context: &Context,
    origin: &Origin,
    task: &Task,
    key: &TicketKey,
    status: Status,
    comment: &str,
) -> Result<(), ToolError> {
    // The last of a ticket's tasks ends it.
    if task.status.is_terminal() && has_other_tasks(context, task, key).await? {
        return Ok(());
    }
    let present = context.tickets()?.get(key).await?.status;
    // A ticket that someone has closed in the meantime is not reopened.
    if present != status && present.is_open() {
        gate::move_ticket(context, origin, key, status, comment).await?;
    }
    Ok(())
}
