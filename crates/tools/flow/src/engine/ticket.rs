//! Keeping a task's ticket in step with it.

use qarail_context::{Context, ToolError};
use qarail_flow::Task;
use qarail_prover::gate;
use qarail_store::Origin;
use qarail_tracker::{Status, TicketKey};

/// Moves the ticket as the context's agent could by hand. The task has moved already, so a failure is only a
/// warning, which this returns.
pub(super) async fn follow(context: &Context, origin: &Origin, task: &Task) -> Option<String> {
    let (key, status) = (&task.draft.ticket.as_ref()?.key, task.ticket_status()?);
    let comment = format!("Task {} is now `{}`.", task.id, task.status);
    let error = transition(context, origin, key, status, &comment).await.err()?;
    Some(format!("`{key}` was not moved to `{status}`: {error} ({})", error.remedy()))
}

async fn transition(
    context: &Context,
    origin: &Origin,
    key: &TicketKey,
    status: Status,
    comment: &str,
) -> Result<(), ToolError> {
    let present = context.tickets()?.get(key).await?.status;
    // Whoever has closed the ticket meanwhile knew better.
    if present != status && present.is_open() {
        gate::move_ticket(context, origin, key, status, comment).await?;
    }
    Ok(())
}
