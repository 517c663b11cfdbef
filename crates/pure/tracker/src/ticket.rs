use std::fmt;

use jiff::Timestamp;
use qarail_envelope::Severity;
use qarail_policy::Permit;
use qarail_policy::ticket::MoveTicket;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Draft, ProjectKey, Status, TicketError, TicketKey};

/// A ticket, whole.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ticket {
    /// Its key.
    pub key: TicketKey,
    /// The defect in one line.
    pub title: String,
    /// The defect in full, as Markdown.
    pub body: String,
    /// Where it stands.
    pub status: Status,
    /// Sorted, and free of white space.
    pub labels: Vec<String>,
    /// How much it matters.
    pub severity: Option<Severity>,
    /// Whether it must not be made public.
    pub restricted: bool,
    /// The envelope that it was filed from.
    pub envelope_id: Option<String>,
    /// That envelope's fingerprint.
    pub fingerprint: Option<String>,
    /// The agent that filed it.
    pub reporter: Option<String>,
    /// Its links to other tickets.
    pub links: Vec<Link>,
    /// Its moves and comments, oldest first.
    pub history: Vec<Event>,
    /// When it was filed.
    pub created_at: Timestamp,
    /// When it last changed.
    pub updated_at: Timestamp,
}

impl Ticket {
    /// The open ticket that `draft` becomes under `number`.
    pub fn open(draft: Draft, number: u64, by: &str, at: Timestamp) -> Self {
        let mut ticket = Self {
            key: draft.project.ticket(number),
            title: draft.title,
            body: draft.body,
            status: Status::Open,
            labels: draft.labels,
            severity: draft.severity,
            restricted: draft.restricted,
            envelope_id: draft.envelope_id,
            fingerprint: draft.fingerprint,
            reporter: Some(by.to_owned()),
            links: Vec::new(),
            history: Vec::new(),
            created_at: at,
            updated_at: at,
        };
        ticket.comment("filed", by, at);
        ticket
    }

    /// Adds to the history without moving the ticket.
    pub fn comment(&mut self, comment: &str, by: &str, at: Timestamp) {
        let (by, comment) = (Some(by.to_owned()), comment.to_owned());
        self.history.push(Event { at, status: self.status, by, comment });
        self.updated_at = at;
    }

    /// Moves the ticket to the permitted status, which must be another than its own.
    pub fn transition(
        &mut self,
        permit: Permit<MoveTicket>,
        comment: &str,
        by: &str,
        at: Timestamp,
    ) -> Result<(), TicketError> {
        let status = permit.redeem().status();
        if status == self.status {
            return Err(TicketError::SameStatus { key: self.key.clone(), status });
        }
        self.status = status;
        self.comment(comment, by, at);
        Ok(())
    }

    /// Adds `link`, unless the ticket has it already.
    pub fn link(&mut self, link: Link, at: Timestamp) -> Result<(), TicketError> {
        if link.to == self.key {
            return Err(TicketError::SelfLink(link.to));
        }
        if !self.links.contains(&link) {
            self.links.push(link);
            self.updated_at = at;
        }
        Ok(())
    }
}

/// A move or a comment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// When it happened.
    pub at: Timestamp,
    /// The status after it.
    pub status: Status,
    /// The agent behind it.
    pub by: Option<String>,
    /// What was said.
    pub comment: String,
}

/// A link from one ticket to another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Link {
    /// Reads as "this ticket TYPE the other".
    #[serde(rename = "type")]
    pub kind: LinkType,
    /// The other ticket.
    pub to: TicketKey,
}

impl Link {
    /// A link of `kind` to the ticket `to`.
    pub fn new(kind: LinkType, to: TicketKey) -> Self {
        Self { kind, to }
    }
}

/// How one ticket stands to another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "the names say it all")]
#[non_exhaustive]
pub enum LinkType {
    Duplicates,
    #[default]
    Relates,
    Blocks,
    BlockedBy,
    RegressionOf,
    CausedBy,
}

impl fmt::Display for LinkType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A ticket without its body and history.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    /// Its key.
    pub key: TicketKey,
    /// Its project.
    pub project: ProjectKey,
    /// The defect in one line.
    pub title: String,
    /// Where it stands.
    pub status: Status,
    /// How much it matters.
    pub severity: Option<Severity>,
    /// Its labels.
    pub labels: Vec<String>,
    /// The envelope that it was filed from.
    pub envelope_id: Option<String>,
    /// Its links to other tickets.
    pub links: Vec<Link>,
    /// When it last changed.
    #[schemars(with = "String")]
    pub updated_at: Timestamp,
}

impl From<Ticket> for Summary {
    fn from(ticket: Ticket) -> Self {
        Self {
            project: ticket.key.project().clone(),
            key: ticket.key,
            title: ticket.title,
            status: ticket.status,
            severity: ticket.severity,
            labels: ticket.labels,
            envelope_id: ticket.envelope_id,
            links: ticket.links,
            updated_at: ticket.updated_at,
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}] {}", self.key, self.status, self.title)
    }
}
