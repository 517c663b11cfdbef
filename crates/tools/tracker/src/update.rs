//! The `transition`, `link` and `comment` tools, which change a ticket that exists.

use std::fmt;

use bon::Builder;
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::ticket::{HandleTickets, MoveTicket};
use qarail_policy::{Agent, Denial};
use qarail_prover::gate;
use qarail_tickets::Written;
use qarail_tracker::{Link, LinkType, Status, Summary, TicketKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::DRY_RUN;

/// Move a ticket to another status. If it cites a check, `resolved` and `closed` need proof from `prove`.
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
    type Output = Changed;

    fn notices(changed: &Changed) -> Vec<String> {
        changed.notices()
    }

    fn admit(agent: &Agent) -> Result<(), Denial> {
        MoveTicket::admit(agent)
    }

    async fn run(self, call: &Call) -> Result<Changed, ToolError> {
        let origin = call.origin().await?;
        let comment = call.redact(&self.comment);
        let written =
            gate::move_ticket(call.context(), origin, &self.key, self.status, &comment).await?;
        Ok(Changed::new(
            written,
            Rehearsal { status: Some(self.status), ..Rehearsal::of(self.key) },
        ))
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
    /// How the first stands to the other; `relates` by default.
    #[serde(default, rename = "type")]
    #[builder(default)]
    pub kind: LinkType,
}

impl Tool for LinkIssues {
    const NAME: &str = "link";
    const EFFECT: Effect = Effect::Adds;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    type Output = Changed;

    fn notices(changed: &Changed) -> Vec<String> {
        changed.notices()
    }

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(HandleTickets).map(drop)
    }

    async fn run(self, call: &Call) -> Result<Changed, ToolError> {
        let permit = call.permit(HandleTickets)?;
        let link = Link::new(self.kind, self.to);
        let written =
            call.context().tickets()?.link(call.origin().await?, permit, &self.key, &link).await?;
        Ok(Changed::new(written, Rehearsal { link: Some(link), ..Rehearsal::of(self.key) }))
    }
}

/// Comment on a ticket. A repeat of its latest comment adds nothing.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Comment {
    /// The ticket.
    pub key: TicketKey,
    /// Markdown.
    pub body: String,
}

impl Tool for Comment {
    const NAME: &str = "comment";
    const EFFECT: Effect = Effect::Adds;
    const OPEN_WORLD: bool = true;
    type Output = Changed;

    fn notices(changed: &Changed) -> Vec<String> {
        changed.notices()
    }

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(HandleTickets).map(drop)
    }

    async fn run(self, call: &Call) -> Result<Changed, ToolError> {
        let permit = call.permit(HandleTickets)?;
        let body = call.redact(&self.body);
        let written = call
            .context()
            .tickets()?
            .comment(call.origin().await?, permit, &self.key, &body)
            .await?;
        Ok(Changed::new(written, Rehearsal::of(self.key)))
    }
}

/// The result of [`Transition`], [`LinkIssues`] and [`Comment`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(extend("type" = "object"))]
#[non_exhaustive]
pub enum Changed {
    /// The change was made.
    Made(Updated),
    /// It was a dry run.
    Rehearsed(Rehearsal),
}

/// A ticket after a change.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Updated {
    /// The ticket.
    #[serde(flatten)]
    pub ticket: Summary,
    /// What was left undone, and why.
    pub warnings: Vec<String>,
}

/// What a dry run would have changed.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rehearsal {
    /// The ticket.
    pub key: TicketKey,
    /// The status that it would have moved to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// The link that it would have got.
    #[serde(flatten)]
    pub link: Option<Link>,
    /// Always true.
    pub dry_run: bool,
    /// Always false.
    pub filed: bool,
}

impl Rehearsal {
    fn of(key: TicketKey) -> Self {
        Self { key, status: None, link: None, dry_run: true, filed: false }
    }
}

impl Changed {
    fn notices(&self) -> Vec<String> {
        match self {
            Self::Made(_) => Vec::new(),
            Self::Rehearsed(_) => vec![DRY_RUN.to_owned()],
        }
    }

    fn new(written: Option<Written>, rehearsal: Rehearsal) -> Self {
        match written {
            Some(written) => {
                Self::Made(Updated { ticket: written.ticket.into(), warnings: written.warnings })
            }
            None => Self::Rehearsed(rehearsal),
        }
    }
}

impl fmt::Display for Changed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Made(Updated { ticket, warnings }) => {
                write!(f, "Done. {} is {}.", ticket.key, ticket.status)?;
                for warning in warnings {
                    write!(f, "\nWarning: {warning}")?;
                }
                Ok(())
            }
            Self::Rehearsed(Rehearsal { key, .. }) => write!(f, "{DRY_RUN} {key} is as it was."),
        }
    }
}
