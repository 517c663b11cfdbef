//! Recording how a filing ended: with a ticket, with none, or in doubt.

use qarail_hosts::Tracker;
use qarail_store::event::{Event, FilingEvent, NewTicket, TicketEvent};
use qarail_store::{Origin, Record, Transaction};
use qarail_tracker::{Filing, FilingState, LinkType, Status, TicketError, TicketKey};
use serde::{Deserialize, Serialize};

use crate::Tickets;
use crate::error::Result;

/// Stored under the id of a filing whose ticket exists, until that has its link and its evidence.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Unfinished {
    pub(crate) tracker: String,
    /// How many of its files have been dealt with.
    attached: usize,
}

impl Record for Unfinished {
    const KIND: &'static str = "unfinished_filing";
}

impl Tickets<'_> {
    /// Marks the filing `id` as in doubt or as void, unless someone has ended it meanwhile.
    pub(crate) async fn mark(&self, origin: &Origin, id: &str, state: FilingState) -> Result<()> {
        let mut transaction = self.store.write().await?;
        if let Some(mut filing) = transaction.filing(id).await?
            && filing.state.is_pending()
        {
            filing.state = state;
            transaction.update_filing(&filing).await?;
            let event = if state == FilingState::Void {
                FilingEvent::Void { filing: filing.id }
            } else {
                FilingEvent::InDoubt { filing: filing.id }
            };
            transaction.append(origin, &Event::Filing(event)).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Ends the filing `id` with the hosted ticket `key`, and returns warnings. Several servers may
    /// learn the key, and only the first goes on to add the link and the evidence.
    pub(crate) async fn conclude(
        &self,
        origin: &Origin,
        id: &str,
        key: &TicketKey,
    ) -> Result<Vec<String>> {
        let Some(hosted) = &self.hosted else { return Ok(Vec::new()) };
        let mut transaction = self.store.write().await?;
        let filing = match transaction.filing(id).await? {
            Some(filing) if filing.state != FilingState::Filed => filing,
            _ => return Ok(Vec::new()),
        };
        record_filed(&mut transaction, origin, filing.clone(), key).await?;
        let draft = &filing.draft;
        if filing.regression_of.is_none() && draft.evidence.is_empty() && draft.whole_text.is_none()
        {
            transaction.commit().await?;
            return Ok(Vec::new());
        }
        let unfinished = Unfinished { tracker: self.name.clone(), attached: 0 };
        transaction.put_record(id, &unfinished).await?;
        transaction.commit().await?;
        Ok(self.finish(hosted.as_ref(), &filing, key, unfinished).await)
    }

    /// Gives the ticket `key` its link and the rest of its evidence, and returns warnings. The ticket
    /// exists, so nothing here may look like a failure to file it.
    pub(crate) async fn finish(
        &self,
        hosted: &dyn Tracker,
        filing: &Filing,
        key: &TicketKey,
        mut unfinished: Unfinished,
    ) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(fixed) = &filing.regression_of
            && let Err(error) = self.link_regression(hosted, key, fixed).await
        {
            warnings
                .push(format!("it is a regression of `{fixed}`, and linking them failed: {error}"));
        }
        let files = self.attachments(&filing.draft).await.unwrap_or_else(|error| {
            warnings.push(format!("no evidence was attached: {error}"));
            Vec::new()
        });
        for file in files.into_iter().skip(unfinished.attached) {
            let name = file.name().to_owned();
            if let Err(error) = hosted.attach(key, file).await {
                warnings.push(format!("attaching `{name}` failed: {error}"));
            }
            unfinished.attached += 1;
            // Without this note, a later attempt only attaches the file once more.
            let _ = self.note_progress(&filing.id, Some(&unfinished)).await;
        }
        if let Err(error) = self.note_progress(&filing.id, None).await {
            warnings.push(format!("it is still listed as pending: {error}"));
        }
        warnings
    }

    async fn note_progress(&self, id: &str, unfinished: Option<&Unfinished>) -> Result<()> {
        let mut transaction = self.store.write().await?;
        match unfinished {
            Some(unfinished) => transaction.put_record(id, unfinished).await?,
            None => transaction.remove_record::<Unfinished>(id).await?,
        }
        Ok(transaction.commit().await?)
    }

    async fn link_regression(
        &self,
        hosted: &dyn Tracker,
        key: &TicketKey,
        fixed: &TicketKey,
    ) -> Result<()> {
        let ticket = self.load(key).await?;
        let fixed = self.load(fixed).await?;
        // A filing may be concluded long after it began, and either ticket may have moved since.
        if self.keeps_secrets(&ticket) {
            self.check_private(ticket.key.project()).await?;
        } else if fixed.restricted {
            return Err(TicketError::NamesRestricted(fixed.key.to_string()).into());
        }
        if ticket.links.iter().any(|link| link.to == fixed.key) {
            return Ok(());
        }
        Ok(hosted.link(&ticket, LinkType::RegressionOf, &fixed).await?)
    }
}

/// Records that `filing` made the ticket `key`: on itself, on its envelope and in the ledger.
pub(crate) async fn record_filed(
    transaction: &mut Transaction,
    origin: &Origin,
    mut filing: Filing,
    key: &TicketKey,
) -> Result<()> {
    filing.state = FilingState::Filed;
    filing.key = Some(key.clone());
    transaction.update_filing(&filing).await?;

    if let Some(id) = &filing.draft.envelope_id
        && let Some(mut envelope) = transaction.envelope(id).await?
    {
        // The finding may have been restricted only when it was filed. Whoever reads the envelope
        // must know that too.
        if filing.draft.restricted && !envelope.is_restricted() {
            envelope.impact.security_relevant = true;
        }
        envelope.filing.key = Some(key.to_string());
        envelope.filing.project = Some(key.project().to_string());
        envelope.filing.status = Some(Status::Open.to_string());
        transaction.update_envelope(&envelope).await?;
    }

    // The ledger credits whoever began the filing, though another may have found its ticket.
    let mut origin = origin.clone();
    origin.run = filing.run.parse().unwrap_or(origin.run);
    origin.agent = filing.agent.parse().unwrap_or(origin.agent);
    let event = TicketEvent::Created(NewTicket::new(&filing, key));
    Ok(transaction.append(&origin, &Event::Ticket(event)).await?)
}
