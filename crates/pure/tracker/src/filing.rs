//! Filing exactly once: the record of an intent, and the rule for what is a duplicate.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Draft, Status, Ticket, TicketKey};

/// The intent to file a draft. It is stored before anything is sent, and holds a place under the cap.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, bon::Builder)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Filing {
    /// Random. The ticket carries it as its marker.
    pub id: String,
    /// The run whose cap it counts against.
    pub run: String,
    /// The agent whose cap it counts against.
    pub agent: String,
    /// When the intent was recorded.
    pub started_at: Timestamp,
    /// How far it has come.
    #[builder(skip = FilingState::Sending)]
    pub state: FilingState,
    /// The ticket that came of it.
    #[builder(skip)]
    pub key: Option<TicketKey>,
    /// Its place under the cap, from 1.
    #[builder(skip)]
    pub count: u32,
    /// That cap.
    pub cap: u32,
    /// What is filed.
    pub draft: Draft,
    /// The fixed ticket whose defect has come back.
    pub regression_of: Option<TicketKey>,
}

/// How far a [`Filing`] has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FilingState {
    /// A server is sending it, or died while it was.
    Sending,
    /// It was sent, and no usable reply came.
    InDoubt,
    /// It made a ticket.
    Filed,
    /// It is known to have made none, and its place under the cap is free again.
    Void,
    /// It was a dry run.
    Rehearsed,
}

impl FilingState {
    /// Whether nobody knows yet if there is a ticket.
    pub fn is_pending(self) -> bool {
        matches!(self, Self::Sending | Self::InDoubt)
    }
}

impl std::fmt::Display for FilingState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A ticket that has a draft's identity or fingerprint.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Earlier {
    /// Its key.
    pub key: TicketKey,
    /// Where it stands, unless it can no longer be read.
    pub status: Option<Status>,
    /// The envelope that it was filed from.
    pub envelope_id: Option<String>,
    restricted: bool,
    created_at: Timestamp,
}

impl Earlier {
    /// The ticket `key` that `filing` made, which now has `status`.
    pub fn filed(filing: &Filing, key: TicketKey, status: Option<Status>) -> Self {
        let Draft { envelope_id, restricted, .. } = filing.draft.clone();
        Self { key, status, envelope_id, restricted, created_at: filing.started_at }
    }

    /// The same, as it now stands in `ticket`. It may have moved to another project.
    #[must_use]
    pub fn now(self, ticket: &Ticket) -> Self {
        let (key, status) = (ticket.key.clone(), Some(ticket.status));
        Self { key, status, restricted: ticket.restricted, ..self }
    }
}

impl From<Ticket> for Earlier {
    fn from(ticket: Ticket) -> Self {
        let Ticket { key, status, envelope_id, restricted, created_at, .. } = ticket;
        Self { key, status: Some(status), envelope_id, restricted, created_at }
    }
}

/// What is to become of a draft.
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// This ticket covers it.
    Duplicate(Earlier),
    /// It gets a ticket of its own.
    New {
        /// The fixed ticket to link it to.
        regression_of: Option<TicketKey>,
    },
    /// The defect of a restricted ticket has come back, so the draft has to be
    /// [restricted](Draft::restrict) too, and judged again.
    Restrict,
}

impl Draft {
    /// Whether the ticket of `filing` has a bearing on the [`verdict`](Self::verdict).
    pub fn depends_on(&self, filing: &Filing) -> bool {
        let other = &filing.draft;
        let shares_place = self.fingerprint.is_some() && self.fingerprint == other.fingerprint;
        self.identity == other.identity || (shares_place && !self.distinct)
    }

    /// Decides among the `earlier` tickets that have this draft's identity or fingerprint.
    pub fn verdict(&self, mut earlier: Vec<Earlier>) -> Verdict {
        // Making a security finding a duplicate would leave it with only a public ticket. The other
        // way round is right: a public ticket would disclose the restricted one's defect.
        let covers = |ticket: &Earlier| ticket.restricted || !self.restricted;
        if self.envelope_id.is_some() {
            let is_repeat = |it: &&Earlier| it.envelope_id == self.envelope_id && covers(it);
            if let Some(ticket) = earlier.iter().find(is_repeat) {
                return Verdict::Duplicate(ticket.clone());
            }
            if self.distinct {
                return Verdict::New { regression_of: None };
            }
        }
        let is_fixed = |ticket: &Earlier| ticket.status.is_some_and(Status::is_fixed);
        earlier.retain(|ticket| covers(ticket) || is_fixed(ticket));
        let rank = |it: &Earlier| {
            let is_open = it.status.is_some_and(Status::is_open);
            // One that was closed as a duplicate says nothing of whether the defect was mended.
            let is_original = it.status != Some(Status::Duplicate);
            (is_open, is_original, covers(it), it.created_at, it.key.number())
        };
        match earlier.into_iter().max_by_key(rank) {
            // One that people declined counts too, or each run would file it again.
            Some(ticket) if !is_fixed(&ticket) => Verdict::Duplicate(ticket),
            Some(fixed) if fixed.restricted && !self.restricted => Verdict::Restrict,
            fixed => Verdict::New { regression_of: fixed.map(|it| it.key) },
        }
    }
}
