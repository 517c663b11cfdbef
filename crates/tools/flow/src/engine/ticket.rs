//! Keeping a task's ticket in step with it.

use qarail_context::{Context, ToolError};
use qarail_flow::Task;
use qarail_prover::gate;
use qarail_store::Origin;
use qarail_tracker::{Status, TicketKey};

/// Moves the task's ticket to the status that matches the task, under the policy of the context's
/// agent. The task has moved already, so a failure is returned as a warning.
pub(super) async fn follow(context: &Context, origin: &Origin, task: &Task) -> Option<String> {
    let key = &task.draft.ticket.as_ref()?.key;
    let status = task.ticket_status()?;
    let comment = format!("Task {} is now `{}`.", task.id, task.status);
    match transition(context, origin, key, status, &comment).await {
        Ok(()) => None,
        Err(error) => {
            Some(format!("`{key}` was not moved to `{status}`: {error} ({})", error.remedy()))
        }
    }
}

async fn transition(
    context: &Context,
    origin: &Origin,
    key: &TicketKey,
    status: Status,
    comment: &str,
) -> Result<(), ToolError> {
    let present = context.tickets()?.get(key).await?.status;
    // A ticket that someone has closed in the meantime is not reopened.
    if present != status && present.is_open() {
        gate::move_ticket(context, origin, key, status, comment).await?;
    }
    Ok(())
}
