//! Filings whose outcome is unknown: waiting for them, looking for their tickets, and an operator's
//! word on them.

use std::time::Duration;

use qarail_store::{Origin, now};
use qarail_tracker::{Filing, FilingState, TicketError, TicketKey};

use crate::conclude::Unfinished;
use crate::error::Result;
use crate::{Tickets, TrackerError};

/// How long a filing is left to the server that is sending it, before others look for its ticket.
const SENDER_GRACE: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// A call to `create_issue` is ended at its deadline, so no server sends a filing for longer.
const MAX_SENDING_S: i64 = 60;

/// What an operator says of a pending filing.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Settlement {
    /// Nothing: only look for its marker again.
    Look,
    /// It made this ticket.
    Filed(TicketKey),
    /// It made none, so the defect may be filed again.
    NotFiled,
}

/// What came of settling a filing.
#[derive(Debug)]
pub enum Settled {
    /// It made a ticket.
    Filed {
        /// The key that the ticket has now.
        key: TicketKey,
        /// What the ticket lacks, and why.
        warnings: Vec<String>,
    },
    /// It made none, and its place under the cap is free again.
    Void,
    /// No ticket shows its marker, so it stays pending.
    InDoubt,
}

impl Tickets<'_> {
    /// The filings whose outcome is unknown, oldest first, and then those whose tickets still lack their
    /// evidence.
    pub async fn pending(&self) -> Result<Vec<Filing>> {
        let mut reader = self.store.read().await?;
        let mut pending = reader.pending_filings(&self.name).await?;
        for (id, unfinished) in reader.records::<Unfinished>().await? {
            if unfinished.tracker == self.name {
                pending.extend(reader.filing(&id).await?);
            }
        }
        Ok(pending)
    }

    /// Adds what the ticket of `filing` still lacks, if its filer died first. Returns warnings.
    async fn resume(&self, filing: &Filing) -> Result<Vec<String>> {
        let unfinished = self.store.read().await?.record(&filing.id).await?;
        match (&self.hosted, &filing.key, unfinished) {
            (Some(hosted), Some(key), Some(unfinished)) => {
                Ok(self.finish(hosted.as_ref(), filing, key, unfinished).await)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Finishes each of `filings` whose filer cannot be at work any more.
    pub(crate) async fn resume_abandoned(&self, filings: &[Filing]) -> Result<()> {
        for filing in filings {
            if !self.is_dry_run
                && now().duration_since(filing.started_at).as_secs() >= MAX_SENDING_S
            {
                self.resume(filing).await?;
            }
        }
        Ok(())
    }

    /// Ends the pending filing `id` as `settlement` says, or if its ticket is found.
    ///
    /// [`Settlement::NotFiled`] is refused while the request may still be on its way, and if a
    /// ticket carries the filing's marker. Either would let the defect be filed twice.
    pub async fn settle(
        &self,
        origin: &Origin,
        id: &str,
        settlement: Settlement,
    ) -> Result<Settled> {
        let filing = self.pending().await?.into_iter().find(|filing| filing.id == id);
        let (Some(filing), Some(hosted)) = (filing, &self.hosted) else {
            return Err(TrackerError::NotPending(id.to_owned()));
        };
        let is_to_be_voided = matches!(settlement, Settlement::NotFiled);
        if let Some(key) = filing.key.clone() {
            if is_to_be_voided {
                return Err(TrackerError::WasFiled(key));
            }
            return Ok(Settled::Filed { key, warnings: self.resume(&filing).await? });
        }
        if is_to_be_voided && may_be_in_flight(&filing) {
            return Err(TrackerError::StillSending);
        }

        let ticket = match &settlement {
            Settlement::Filed(key) => Some(self.load(key).await?),
            Settlement::Look | Settlement::NotFiled => hosted.find_by_marker(&filing).await?,
        };
        let ticket = match ticket {
            Some(ticket) => self.projects.confine(ticket)?,
            None if is_to_be_voided => {
                self.mark(origin, id, FilingState::Void).await?;
                return Ok(Settled::Void);
            }
            None => return Ok(Settled::InDoubt),
        };

        if filing.draft.restricted && !self.keeps_secrets(&ticket) {
            let asked = ticket.key.project().clone();
            let restricted = filing.draft.project;
            return Err(TicketError::WouldDisclose { asked, restricted }.into());
        }
        let warnings = self.conclude(origin, id, &ticket.key).await?;
        if is_to_be_voided {
            return Err(TrackerError::WasFiled(ticket.key));
        }
        Ok(Settled::Filed { key: ticket.key, warnings })
    }

    /// Returns once the pending `filing` has changed, or its ticket has been found. A search that
    /// finds nothing leaves it in doubt, since searches lag.
    pub(crate) async fn await_outcome(&self, origin: &Origin, filing: &Filing) -> Result<()> {
        let age = || now().duration_since(filing.started_at).unsigned_abs();
        while filing.state == FilingState::Sending && age() < SENDER_GRACE {
            tokio::time::sleep(POLL_INTERVAL).await;
            let stored = self.store.read().await?.filing(&filing.id).await?;
            if stored.as_ref() != Some(filing) {
                return Ok(());
            }
        }

        let Some(hosted) = &self.hosted else { return Err(not_seen(filing)) };
        if self.is_dry_run || self.projects.admit(&filing.draft.project).is_err() {
            return Err(not_seen(filing));
        }
        match hosted.find_by_marker(filing).await {
            Ok(Some(ticket)) => {
                self.conclude(origin, &filing.id, &ticket.key).await?;
                Ok(())
            }
            Ok(None) => Err(not_seen(filing)),
            Err(error) => {
                Err(TrackerError::InDoubt { filing: filing.id.clone(), cause: error.to_string() })
            }
        }
    }
}

fn may_be_in_flight(filing: &Filing) -> bool {
    let age = now().duration_since(filing.started_at);
    filing.state == FilingState::Sending && age.as_secs() < MAX_SENDING_S
}

fn not_seen(filing: &Filing) -> TrackerError {
    let cause = format!(
        "a request for it began at {:.0}, and its ticket has not been seen",
        filing.started_at
    );
    TrackerError::InDoubt { filing: filing.id.clone(), cause }
}
