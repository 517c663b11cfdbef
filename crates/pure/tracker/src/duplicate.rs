//! The rule for whether a draft repeats an earlier ticket.

use jiff::Timestamp;

use crate::{Draft, Filing, Status, Ticket, TicketKey};

/// What is to become of a draft.
#[derive(Debug, PartialEq, Eq)]
pub enum Decision {
    /// This ticket covers it.
    Duplicate(Earlier),
    /// It gets a ticket of its own.
    New {
        /// The fixed ticket to link it to.
        regression_of: Option<TicketKey>,
    },
    /// The defect of a restricted ticket has come back, so the draft has to be
    /// [restricted](Draft::restrict) too, and decided on again.
    Restrict,
}

impl Draft {
    /// Decides among the `earlier` tickets that have this draft's identity or fingerprint.
    pub fn decide(&self, mut earlier: Vec<Earlier>) -> Decision {
        // A deleted ticket covers nothing, but its defect is no less secret for that.
        if !self.restricted && earlier.iter().any(|ticket| ticket.is_deleted && ticket.restricted) {
            return Decision::Restrict;
        }
        earlier.retain(|ticket| !ticket.is_deleted);

        if self.envelope_id.is_some() {
            for ticket in &earlier {
                if ticket.envelope_id == self.envelope_id && ticket.may_cover(self) {
                    return Decision::Duplicate(ticket.clone());
                }
            }
            if self.distinct {
                return Decision::New { regression_of: None };
            }
        }

        earlier.retain(|ticket| ticket.may_cover(self) || ticket.is_fixed());
        let Some(ticket) = earlier.into_iter().max_by_key(|ticket| ticket.relevance(self)) else {
            return Decision::New { regression_of: None };
        };
        if !ticket.is_fixed() {
            // A ticket that people declined counts too, or each run would file the defect again.
            Decision::Duplicate(ticket)
        } else if ticket.restricted && !self.restricted {
            Decision::Restrict
        } else {
            Decision::New { regression_of: Some(ticket.key) }
        }
    }

    /// Whether the ticket of `filing` could change what [`decide`](Self::decide) says.
    pub fn depends_on(&self, filing: &Filing) -> bool {
        let other = &filing.draft;
        let same_fingerprint = self.fingerprint.is_some() && self.fingerprint == other.fingerprint;
        self.identity == other.identity || (same_fingerprint && !self.distinct)
    }
}

/// A ticket that has a draft's identity or fingerprint.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Earlier {
    /// Its latest known key, which changes if it is moved to another project.
    pub key: TicketKey,
    /// Where it stands, unless it can no longer be read.
    pub status: Option<Status>,
    /// The envelope that it was filed from.
    pub envelope_id: Option<String>,
    /// Whether it is known to be no more.
    pub is_deleted: bool,
    restricted: bool,
    created_at: Timestamp,
}

impl Earlier {
    /// What the store knows of the ticket `key` that `filing` made, which is all but its status.
    pub fn from_filing(filing: &Filing, key: TicketKey) -> Self {
        Self {
            key,
            status: None,
            envelope_id: filing.draft.envelope_id.clone(),
            is_deleted: false,
            restricted: filing.draft.restricted,
            created_at: filing.started_at,
        }
    }

    /// Takes over what may have changed from `ticket`, as the tracker has it now.
    pub fn update(&mut self, ticket: &Ticket) {
        self.key = ticket.key.clone();
        self.status = Some(ticket.status);
        self.restricted = ticket.restricted;
    }

    fn is_fixed(&self) -> bool {
        self.status.is_some_and(Status::is_fixed)
    }

    /// A public ticket cannot cover a security finding, which needs a restricted one. A restricted
    /// ticket does cover a public draft, since filing that would disclose its defect.
    fn may_cover(&self, draft: &Draft) -> bool {
        self.restricted || !draft.restricted
    }

    /// Orders tickets by how much they say about `draft`. Among equals, the newest says most.
    fn relevance(&self, draft: &Draft) -> impl Ord + use<> {
        let is_open = self.status.is_some_and(Status::is_open);
        // A ticket that was closed as a duplicate does not say whether the defect was fixed.
        let is_original = self.status != Some(Status::Duplicate);
        (is_open, is_original, self.may_cover(draft), self.created_at, self.key.number())
    }
}

impl From<Ticket> for Earlier {
    fn from(ticket: Ticket) -> Self {
        let Ticket { key, status, envelope_id, restricted, created_at, .. } = ticket;
        Self { key, status: Some(status), envelope_id, is_deleted: false, restricted, created_at }
    }
}
