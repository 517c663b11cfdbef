//! Finding the tickets that a draft may repeat, and counting the repeats.

use std::num::NonZeroU32;

use qarail_store::event::{DryRun, Duplicate, Event, FilingEvent};
use qarail_store::{Origin, Reader, Record};
use qarail_tracker::{Draft, Earlier, Filing, FilingState, Query, Status, TicketKey};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::read::Scope;
use crate::{Tickets, TrackerError};

/// The most tickets with one fingerprint that a search has to find.
const MAX_EARLIER: u32 = 50;

/// How often a ticket's defect has been reported, the first time included.
#[derive(Serialize, Deserialize)]
struct Occurrences(NonZeroU32);

impl Record for Occurrences {
    const KIND: &'static str = "occurrences";
}

impl Tickets<'_> {
    /// How often agents that share this store have reported the defect of `key`.
    pub async fn occurrences(&self, key: &TicketKey) -> Result<u32> {
        Ok(self.occurrences_in(&mut self.store.read().await?, key).await?.get())
    }

    async fn occurrences_in(&self, reader: &mut Reader, key: &TicketKey) -> Result<NonZeroU32> {
        let counted = reader.record(&self.record_key(key)).await?;
        Ok(counted.map_or(NonZeroU32::MIN, |Occurrences(count)| count))
    }

    fn record_key(&self, key: &TicketKey) -> String {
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
    /// The first are read by key, since a search lags. The search is for what other stores filed.
    pub(crate) async fn earlier_tickets(
        &self,
        draft: &Draft,
        filings: &[Filing],
    ) -> Result<Vec<Earlier>> {
        let mut earlier = Vec::new();
        for filing in filings {
            let Some(key) = &filing.key else { continue };
            let mut ticket = Earlier::from_filing(filing, key.clone());
            if filing.state == FilingState::Rehearsed {
                ticket.status = Some(Status::Open);
            } else if let Some(current) = self.load_if_reachable(key).await? {
                ticket.update(&current);
            }
            earlier.push(ticket);
        }
        if let Some(fingerprint) = &draft.fingerprint {
            let query =
                Query::builder().fingerprint(fingerprint.clone()).limit(MAX_EARLIER).build();
            let projects: Vec<_> = self.projects.iter().cloned().collect();
            let mut found = self.list(&projects, &query, Scope::All).await?;
            // A ticket that cannot be read may be the duplicate, so its error stops the filing.
            for key in &found.unreadable {
                found.tickets.push(self.load(key).await?);
            }
            for ticket in found.tickets {
                if earlier.iter().all(|known| known.key != ticket.key) {
                    earlier.push(self.projects.confine(ticket)?.into());
                }
            }
        }
        Ok(earlier)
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
