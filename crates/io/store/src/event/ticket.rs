//! The entries about tickets and their filing.

use qarail_envelope::Severity;
use qarail_tracker::{Filing, LinkType, Status, TicketKey};
use serde::{Deserialize, Serialize};

/// A ticket that was filed or changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum TicketEvent {
    /// A filing made it.
    Created(NewTicket),
    /// `qarail import` read it from a file.
    Imported { key: String, envelope_id: Option<String>, restricted: bool },
    /// It was moved to another status.
    Transitioned(TicketMove),
    /// It was linked to another.
    Linked(TicketLink),
    /// An agent commented on it.
    Commented(TicketComment),
    /// A server left a note on it, such as the address of its pull request.
    Noted(TicketComment),
}

/// A step of a filing that has not made a ticket. `filing` is the filing's id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum FilingEvent {
    /// The request is about to be sent to a hosted tracker.
    Sending { filing: String, project: String },
    /// No answer came, so the ticket may or may not exist.
    InDoubt { filing: String },
    /// It is known to have made no ticket.
    Void { filing: String },
    /// The defect has a ticket already.
    Duplicate(Duplicate),
}

/// The ticket that a filing made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NewTicket {
    pub key: String,
    pub project: String,
    pub severity: Option<Severity>,
    pub restricted: bool,
    pub envelope_id: Option<String>,
    /// How many tickets its agent has now filed in the run.
    pub count: u32,
    /// How many it may file.
    pub cap: u32,
    /// The filing's id.
    pub filing: String,
    /// Whether the agent said that it differs from tickets with the same fingerprint.
    pub distinct: bool,
    pub regression_of: Option<String>,
}

impl NewTicket {
    /// Describes the ticket `key`, which `filing` made.
    pub fn new(filing: &Filing, key: &TicketKey) -> Self {
        let draft = &filing.draft;
        Self {
            key: key.to_string(),
            project: draft.project.to_string(),
            severity: draft.severity,
            restricted: draft.restricted,
            envelope_id: draft.envelope_id.clone(),
            count: filing.count,
            cap: filing.cap,
            filing: filing.id.clone(),
            distinct: draft.distinct,
            regression_of: filing.regression_of.as_ref().map(ToString::to_string),
        }
    }
}

/// One more report of the defect that the ticket `key` is about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Duplicate {
    pub key: String,
    /// The envelope that repeats it.
    pub envelope_id: Option<String>,
    pub occurrences: u32,
}

/// The move of a ticket to `status`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TicketMove {
    pub key: String,
    pub status: Status,
    pub comment: String,
}

/// A link from the ticket `key` to the ticket `to`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TicketLink {
    pub key: String,
    pub to: String,
    #[serde(rename = "type")]
    pub kind: LinkType,
}

/// A comment or a note on a ticket.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TicketComment {
    pub key: String,
    pub comment: String,
}
