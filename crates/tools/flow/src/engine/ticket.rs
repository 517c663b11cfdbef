//! Keeping a task's ticket in step with it.

use qarail_context::{Context, ToolError};
use qarail_flow::Task;
use qarail_policy::Agent;
use qarail_policy::ticket::MoveTicket;
use qarail_store::Origin;
use qarail_tickets::Tickets;
use qarail_tracker::{Status, TicketKey};

pub(super) fn tickets(context: &Context) -> Result<Tickets<'_>, ToolError> {
    let settings = &context.config().tracker;
    Ok(Tickets::new(settings, context.variables(), context.store(), context.http())?)
}

/// Moves the ticket as `agent` could by hand. The task has moved already, so a failure is only a
/// warning, which this returns.
pub(super) async fn follow(
    context: &Context,
    origin: &Origin,
    agent: &Agent,
    task: &Task,
) -> Option<String> {
    let (key, status) = (&task.draft.ticket.as_ref()?.key, task.ticket_status()?);
    let comment = format!("Task {} is now `{}`.", task.id, task.status);
    let error = transition(context, origin, agent, key, status, &comment).await.err()?;
    Some(format!("`{key}` was not moved to `{status}`: {error} ({})", error.remedy()))
}

async fn transition(
    context: &Context,
    origin: &Origin,
    agent: &Agent,
    key: &TicketKey,
    status: Status,
    comment: &str,
) -> Result<(), ToolError> {
    let tickets = tickets(context)?;
    let present = tickets.get(key).await?.status;
    // Whoever has closed the ticket meanwhile knew better.
    if present != status && present.is_open() {
        tickets.transition(origin, agent.permit(MoveTicket::new(status))?, key, comment).await?;
    }
    Ok(())
}
