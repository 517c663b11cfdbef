//! Finding the tickets that a draft may repeat, and counting the repeats.

use std::num::NonZeroU32;

use qarail_store::event::{DryRun, Duplicate, Event, FilingEvent};
use qarail_store::{Origin, Reader, Record};
use qarail_tracker::{Draft, Earlier, Filing, FilingState, Query, Status, Ticket, TicketKey, tags};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::read::{Scope, Sought};
use crate::{Tickets, TrackerError};

/// The most tickets with one fingerprint that a search has to find.
const MAX_EARLIER: u32 = 50;

/// How often a ticket's defect has been reported, the first time included.
#[derive(Serialize, Deserialize)]
pub(crate) struct Occurrences(NonZeroU32);

impl Occurrences {
    /// Nothing is stored for a defect that was reported only once.
    pub(crate) fn count(stored: Option<Self>) -> NonZeroU32 {
        stored.map_or(NonZeroU32::MIN, |Self(count)| count)
    }
}

impl Record for Occurrences {
    const KIND: &'static str = "occurrences";
}

/// Stored under the key of a ticket that an operator says was deleted.
#[derive(Serialize, Deserialize)]
struct Forgotten {}

impl Record for Forgotten {
    const KIND: &'static str = "forgotten_ticket";
}

impl Tickets<'_> {
    /// Takes the operator's word that `key` was deleted, so that its defect may be filed again.
    pub async fn forget(&self, key: &TicketKey) -> Result<()> {
        if let Sought::Found(ticket) = self.seek(key).await? {
            return Err(TrackerError::StillThere(ticket.key));
        }
        let mut transaction = self.store.write().await?;
        transaction.put_record(&self.record_key(key), &Forgotten {}).await?;
        Ok(transaction.commit().await?)
    }

    /// How often agents that share this store have reported the defect of `key`.
    pub async fn occurrences(&self, key: &TicketKey) -> Result<u32> {
        Ok(self.occurrences_in(&mut self.store.read().await?, key).await?.get())
    }

    async fn occurrences_in(&self, reader: &mut Reader, key: &TicketKey) -> Result<NonZeroU32> {
        Ok(Occurrences::count(reader.record(&self.record_key(key)).await?))
    }

    pub(crate) fn record_key(&self, key: &TicketKey) -> String {
        format!("{} {key}", self.name)
    }

    /// The filings that could make `draft` a duplicate or a regression.
    pub(crate) async fn related_filings(
        &self,
        reader: &mut Reader,
        origin: &Origin,
        draft: &Draft,
    ) -> Result<Vec<Filing>> {
        let identity = Some(draft.identity.as_str());
        let fingerprint = draft.fingerprint.as_deref();
        let mut filings = reader.filings_about(&self.name, identity, fingerprint).await?;
        filings.retain(|filing| self.is_related(filing, origin, draft));
        Ok(filings)
    }

    fn is_related(&self, filing: &Filing, origin: &Origin, draft: &Draft) -> bool {
        if !draft.depends_on(filing) {
            return false;
        }
        // What a dry run filed counts only for dry runs within the same run.
        let is_same_dry_run = self.is_dry_run && filing.run == origin.run.as_str();
        if filing.state == FilingState::Rehearsed && !is_same_dry_run {
            return false;
        }
        // The store may serve other projects too, or have done so. A filing there counts only if it
        // was restricted and the draft would make its defect public.
        let would_disclose = filing.draft.restricted && !draft.restricted;
        self.projects.admit(&filing.draft.project).is_ok() || would_disclose
    }

    /// The tickets of `filings`, and any others with the draft's fingerprint.
    ///
    /// The first are read by key, since a search lags. The search is for what other stores filed, and
    /// the `candidates` show the newest of those before it does.
    pub(crate) async fn earlier_tickets(
        &self,
        draft: &Draft,
        filings: &[Filing],
        candidates: &[Ticket],
    ) -> Result<Vec<Earlier>> {
        let mut earlier = Vec::new();
        for filing in filings {
            if let Some(key) = &filing.key {
                earlier.push(self.ticket_of(filing, key).await?);
            }
        }
        let Some(fingerprint) = &draft.fingerprint else { return Ok(earlier) };
        let found = self.with_fingerprint(draft, fingerprint).await?;
        for ticket in found.iter().chain(candidates) {
            let is_new = earlier.iter().all(|known| known.key != ticket.key);
            let is_genuine = self.hosted.is_none() || tags::are_vouched_for(ticket);
            if is_new && is_genuine && ticket.fingerprint == draft.fingerprint {
                earlier.push(self.projects.confine(ticket.clone())?.into());
            }
        }
        Ok(earlier)
    }

    async fn ticket_of(&self, filing: &Filing, key: &TicketKey) -> Result<Earlier> {
        let mut ticket = Earlier::from_filing(filing, key.clone());
        if filing.state == FilingState::Rehearsed {
            ticket.status = Some(Status::Open);
            return Ok(ticket);
        }
        match self.seek(key).await? {
            Sought::Found(current) => ticket.update(&current),
            Sought::Deleted => ticket.is_deleted = true,
            Sought::OutOfReach => {
                let forgotten = self.store.read().await?.record(&self.record_key(key)).await?;
                ticket.is_deleted = matches!(forgotten, Some(Forgotten {}));
            }
        }
        Ok(ticket)
    }

    /// What the tracker's search finds for `fingerprint`.
    async fn with_fingerprint(&self, draft: &Draft, fingerprint: &str) -> Result<Vec<Ticket>> {
        let mut projects: Vec<_> = self.projects.iter().cloned().collect();
        if let Some(hosted) = &self.hosted {
            // No public ticket can cover a restricted draft, so that request is spared.
            if draft.restricted {
                projects = vec![draft.project.clone()];
            }
            let mut found = hosted.tagged(&projects, &tags::fingerprint(fingerprint)).await?;
            // A public draft must not give away what another store has only just restricted.
            if hosted.has_slow_index() {
                for other in projects.iter().filter(|project| **project != draft.project) {
                    found.extend(hosted.newest_open(other).await?);
                }
            }
            return Ok(found);
        }
        let query = Query::builder().fingerprint(fingerprint.to_owned()).limit(MAX_EARLIER).build();
        let mut found = self.list(&projects, &query, Scope::All).await?;
        // A ticket that cannot be read may be the duplicate, so its error stops the filing.
        for key in &found.unreadable {
            found.tickets.push(self.load(key).await?);
        }
        Ok(found.tickets)
    }

    /// Counts `draft` as one more occurrence of `ticket`, and returns the error to give its agent.
    pub(crate) async fn count_duplicate(
        &self,
        origin: &Origin,
        draft: &Draft,
        ticket: Earlier,
    ) -> Result<TrackerError> {
        let Earlier { key, status, envelope_id, .. } = ticket;
        let mut transaction = self.store.write().await?;
        let count = self.occurrences_in(&mut transaction, &key).await?.saturating_add(1);
        if !self.is_dry_run {
            transaction.put_record(&self.record_key(&key), &Occurrences(count)).await?;
            if let Some(id) = envelope_id
                && let Some(mut envelope) = transaction.envelope(&id).await?
            {
                envelope.dedupe.occurrence_count = count;
                transaction.update_envelope(&envelope).await?;
            }
        }
        let duplicate = Duplicate {
            key: key.to_string(),
            envelope_id: draft.envelope_id.clone(),
            occurrences: count.get(),
        };
        let event = if self.is_dry_run {
            Event::DryRun(DryRun::Duplicate(duplicate))
        } else {
            Event::Filing(FilingEvent::Duplicate(duplicate))
        };
        transaction.append(origin, &event).await?;
        transaction.commit().await?;
        Ok(TrackerError::Duplicate { key, status, occurrences: count.get() })
    }
}
