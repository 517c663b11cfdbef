//! A ticket and its history, in the same shape for every tracker.

use std::fmt;

use jiff::Timestamp;
use qarail_envelope::Severity;
use qarail_forge::visible;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::one_line;
use crate::{Draft, Link, ProjectKey, Status, TicketKey};

/// A ticket with its body and its history.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ticket {
    /// Its project and number, such as `QA-12`.
    pub key: TicketKey,
    /// The defect in one line.
    pub title: String,
    /// The defect in full, as Markdown.
    pub body: String,
    /// Where it stands.
    pub status: Status,
    /// A hosted tracker's own name for that status.
    pub status_name: Option<String>,
    /// Where a person can read it, on a hosted tracker.
    pub url: Option<String>,
    /// Its labels, sorted.
    pub labels: Vec<String>,
    /// How much it matters.
    pub severity: Option<Severity>,
    /// Whether it must not be made public.
    pub restricted: bool,
    /// The envelope that it was filed from.
    pub envelope_id: Option<String>,
    /// That envelope's fingerprint.
    pub fingerprint: Option<String>,
    /// Who filed it.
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
    /// The open ticket that `draft` becomes under `key`.
    pub fn open(draft: Draft, key: TicketKey, by: &str, at: Timestamp) -> Self {
        let mut ticket = Self {
            title: draft.title,
            body: draft.body,
            labels: draft.labels,
            severity: draft.severity,
            restricted: draft.restricted,
            envelope_id: draft.envelope_id,
            fingerprint: draft.fingerprint,
            reporter: Some(by.to_owned()),
            ..Self::blank(key, at)
        };
        ticket.record(Some(Status::Open), "filed", by, at);
        ticket
    }

    /// An open ticket with no text, filed `at` that time.
    pub fn blank(key: TicketKey, at: Timestamp) -> Self {
        Self {
            key,
            title: String::new(),
            body: String::new(),
            status: Status::Open,
            status_name: None,
            url: None,
            labels: Vec::new(),
            severity: None,
            restricted: false,
            envelope_id: None,
            fingerprint: None,
            reporter: None,
            links: Vec::new(),
            history: Vec::new(),
            created_at: at,
            updated_at: at,
        }
    }

    /// Adds a comment to the history, and with a `status` moves the ticket there.
    pub fn record(&mut self, status: Option<Status>, comment: &str, by: &str, at: Timestamp) {
        self.history.push(Event {
            at,
            status,
            by: Some(by.to_owned()),
            comment: comment.to_owned(),
        });
        if let Some(status) = status {
            self.status = status;
        }
        self.updated_at = at;
    }

    /// The ticket without the comments and characters that a person reading it would not see.
    #[must_use]
    pub fn visible(mut self) -> Self {
        self.title = visible_line(&self.title);
        for label in &mut self.labels {
            *label = visible_line(label);
        }
        self.status_name = self.status_name.as_deref().map(visible_line);
        self.reporter = self.reporter.as_deref().map(visible_line);
        for event in &mut self.history {
            event.comment = visible(&event.comment);
            event.by = event.by.as_deref().map(visible_line);
        }
        self.body = visible(&self.body);
        self
    }
}

fn visible_line(text: &str) -> String {
    one_line(&visible(text))
}

/// A move or a comment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Event {
    /// When it happened.
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// The status that it moved the ticket to, if it did.
    pub status: Option<Status>,
    /// Who was behind it.
    pub by: Option<String>,
    /// What was said.
    pub comment: String,
}

impl Event {
    /// A comment that moved nothing.
    pub fn comment(at: Timestamp, by: Option<String>, comment: String) -> Self {
        Self { at, status: None, by, comment }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0} {}", self.at, self.by.as_deref().unwrap_or("someone"))?;
        if let Some(status) = self.status {
            write!(f, " [{status}]")?;
        }
        write!(f, ": {}", self.comment)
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
    /// A hosted tracker's own name for that status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status_name: Option<String>,
    /// Where a person can read it, on a hosted tracker.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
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
            status_name: ticket.status_name,
            url: ticket.url,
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
