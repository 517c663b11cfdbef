use bon::Builder;
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::ticket::{HandleTickets, MoveTicket};
use qarail_policy::{Agent, Denial};
use qarail_tracker::{Link, LinkType, Status, Summary, TicketKey};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::tickets;

/// Move a ticket to another status.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Transition {
    /// The ticket, such as `QA-12`.
    pub key: TicketKey,
    /// Its new status.
    pub status: Status,
    /// Why, for the ticket's history.
    #[serde(default)]
    #[builder(default, into)]
    pub comment: String,
}

impl Tool for Transition {
    const NAME: &str = "transition";
    const EFFECT: Effect = Effect::Overwrites;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    type Output = Summary;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        MoveTicket::ever(agent)
    }

    async fn run(self, call: &Call) -> Result<Summary, ToolError> {
        let permit = call.permit(MoveTicket::new(self.status))?;
        let (origin, comment) = (call.origin().await?, call.redact(&self.comment));
        Ok(tickets(call)?.transition(origin, permit, &self.key, &comment).await?.into())
    }
}

/// Link two tickets. It reads as "`key` TYPE `to`".
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LinkIssues {
    /// The ticket that gets the link.
    pub key: TicketKey,
    /// The other ticket.
    pub to: TicketKey,
    /// How the first stands to the other.
    #[serde(default, rename = "type")]
    #[builder(default)]
    pub kind: LinkType,
}

impl Tool for LinkIssues {
    const NAME: &str = "link";
    const EFFECT: Effect = Effect::Adds;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    type Output = Summary;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(HandleTickets).map(drop)
    }

    async fn run(self, call: &Call) -> Result<Summary, ToolError> {
        let (permit, link) = (call.permit(HandleTickets)?, Link::new(self.kind, self.to));
        Ok(tickets(call)?.link(call.origin().await?, permit, &self.key, link).await?.into())
    }
}
