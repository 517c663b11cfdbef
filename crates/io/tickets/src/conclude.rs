//! Recording how a filing ended: with a ticket, with none, or in doubt.

use qarail_store::event::{Event, FilingEvent, NewTicket, TicketEvent};
use qarail_store::{Origin, Transaction};
use qarail_tracker::{Draft, Filing, FilingState, LinkType, Status, TicketError, TicketKey};

use crate::Tickets;
use crate::client::Client;
use crate::error::Result;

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
        let Some(client) = &self.client else { return Ok(Vec::new()) };
        let mut transaction = self.store.write().await?;
        let filing = match transaction.filing(id).await? {
            Some(filing) if filing.state != FilingState::Filed => filing,
            _ => return Ok(Vec::new()),
        };
        record_filed(&mut transaction, origin, filing.clone(), key).await?;
        transaction.commit().await?;

        // The ticket exists, so from here on nothing may look like a failure to file it.
        let mut warnings = Vec::new();
        if let Some(fixed) = &filing.regression_of
            && let Err(error) = self.link_regression(client, key, fixed).await
        {
            warnings
                .push(format!("it is a regression of `{fixed}`, and linking them failed: {error}"));
        }
        warnings.extend(self.attach_evidence(client, key, &filing.draft).await);
        Ok(warnings)
    }

    async fn link_regression(
        &self,
        client: &Client<'_>,
        key: &TicketKey,
        fixed: &TicketKey,
    ) -> Result<()> {
        let ticket = self.load(key).await?;
        let fixed = self.load(fixed).await?;
        // A filing may be concluded long after it began, and either ticket may have moved since.
        if ticket.restricted {
            client.hosted.check_private(client, ticket.key.project()).await?;
        } else if fixed.restricted {
            return Err(TicketError::NamesRestricted(fixed.key.to_string()).into());
        }
        Ok(client.hosted.link(client, &ticket, LinkType::RegressionOf, &fixed).await?)
    }

    /// Returns a warning for whatever could not be attached.
    async fn attach_evidence(
        &self,
        client: &Client<'_>,
        key: &TicketKey,
        draft: &Draft,
    ) -> Vec<String> {
        let files = match self.attachments(draft).await {
            Ok(files) => files,
            Err(error) => return vec![format!("no evidence was attached: {error}")],
        };
        let mut warnings = Vec::new();
        for file in files {
            let name = file.name().to_owned();
            if let Err(error) = client.hosted.attach(client, key, file).await {
                warnings.push(format!("attaching `{name}` failed: {error}"));
            }
        }
        warnings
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
