//! Ending a filing: with its ticket, with none, or by an operator's word where that is in doubt.

use std::time::Duration;

use qarail_store::event::{Event, FilingEvent, NewTicket, TicketEvent};
use qarail_store::{Origin, Transaction, now};
use qarail_tracker::{Filing, FilingState, LinkType, Status, TicketError, TicketKey};

use crate::client::Client;
use crate::error::Result;
use crate::{Tickets, TrackerError};

/// How long a filing is left to the server that is sending it, before others look for its ticket.
const GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(25);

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

impl Tickets<'_> {
    /// The filings whose outcome is unknown, oldest first.
    pub async fn pending(&self) -> Result<Vec<Filing>> {
        Ok(self.store.read().await?.pending_filings(&self.name).await?)
    }

    /// Ends the pending filing `id`, and returns its ticket, if it has one, and any warnings.
    ///
    /// A ticket that carries its marker outweighs [`Settlement::NotFiled`].
    pub async fn settle(
        &self,
        origin: &Origin,
        id: &str,
        settlement: Settlement,
    ) -> Result<(Option<TicketKey>, Vec<String>)> {
        let filing = self.pending().await?.into_iter().find(|filing| filing.id == id);
        let (Some(filing), Some(client)) = (filing, &self.client) else {
            return Err(TrackerError::NotPending(id.to_owned()));
        };
        let ticket = match &settlement {
            Settlement::Filed(key) => Some(self.load(key).await?),
            _ => client.hosted.find(client, &filing).await?,
        };
        let Some(ticket) = ticket.map(|it| self.projects.confine(it)).transpose()? else {
            if let Settlement::Look = settlement {
                return Err(not_seen(&filing));
            }
            self.mark(origin, id, FilingState::Void).await?;
            return Ok((None, Vec::new()));
        };
        if filing.draft.restricted && !ticket.restricted {
            let (asked, restricted) = (ticket.key.project().clone(), filing.draft.project);
            return Err(TicketError::WouldDisclose { asked, restricted }.into());
        }
        let warnings = self.conclude(origin, id, &ticket.key).await?;
        match settlement {
            Settlement::NotFiled => Err(TrackerError::WasFiled(ticket.key)),
            _ => Ok((Some(ticket.key), warnings)),
        }
    }

    /// Returns once `filing` has moved on. An empty search never moves it: searches lag.
    pub(crate) async fn await_outcome(&self, origin: &Origin, filing: &Filing) -> Result<()> {
        let age = || now().duration_since(filing.started_at).unsigned_abs();
        while filing.state == FilingState::Sending && age() < GRACE {
            tokio::time::sleep(POLL).await;
            if self.store.read().await?.filing(&filing.id).await?.as_ref() != Some(filing) {
                return Ok(());
            }
        }
        let may_look = !self.is_dry_run && self.projects.admit(&filing.draft.project).is_ok();
        let Some(client) = self.client.as_ref().filter(|_| may_look) else {
            return Err(not_seen(filing));
        };
        match client.hosted.find(client, filing).await {
            Ok(Some(ticket)) => self.conclude(origin, &filing.id, &ticket.key).await.map(drop),
            Ok(None) => Err(not_seen(filing)),
            Err(error) => {
                Err(TrackerError::InDoubt { filing: filing.id.clone(), cause: error.to_string() })
            }
        }
    }

    /// Moves the filing `id` to `state`, which is in doubt or void, unless someone has ended it meanwhile.
    pub(crate) async fn mark(&self, origin: &Origin, id: &str, state: FilingState) -> Result<()> {
        let mut transaction = self.store.write().await?;
        if let Some(mut filing) = transaction.filing(id).await?.filter(|it| it.state.is_pending()) {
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

    /// Ends the filing `id` with the hosted ticket `key`, and returns warnings. Of all who learn the
    /// key, only the first goes on to add the link and the evidence.
    pub(crate) async fn conclude(
        &self,
        origin: &Origin,
        id: &str,
        key: &TicketKey,
    ) -> Result<Vec<String>> {
        let mut transaction = self.store.write().await?;
        let filing = transaction.filing(id).await?.filter(|it| it.state != FilingState::Filed);
        let (Some(filing), Some(client)) = (filing, &self.client) else { return Ok(Vec::new()) };
        stamp(&mut transaction, origin, filing.clone(), key).await?;
        transaction.commit().await?;

        // The ticket exists, so from here on nothing may look like a failure to file it.
        let mut warnings = Vec::new();
        if let Some(fixed) = &filing.regression_of
            && let Err(error) = self.link_regression(client, key, fixed).await
        {
            warnings
                .push(format!("it is a regression of `{fixed}`, and linking them failed: {error}"));
        }
        match self.attachments(&filing.draft).await {
            Ok(files) => {
                for file in files {
                    let name = file.name().to_owned();
                    let failure = client.hosted.attach(client, key, file).await.err();
                    warnings
                        .extend(failure.map(|error| format!("attaching `{name}` failed: {error}")));
                }
            }
            Err(error) => warnings.push(format!("no evidence was attached: {error}")),
        }
        Ok(warnings)
    }

    async fn link_regression(
        &self,
        client: &Client<'_>,
        key: &TicketKey,
        fixed: &TicketKey,
    ) -> Result<()> {
        let (ticket, fixed) = (self.load(key).await?, self.load(fixed).await?);
        // A filing may be concluded long after its verdict, and either may have changed since.
        if ticket.restricted {
            client.hosted.check_private(client, ticket.key.project()).await?;
        } else if fixed.restricted {
            return Err(TicketError::NamesRestricted(fixed.key.to_string()).into());
        }
        Ok(client.hosted.link(client, &ticket, LinkType::RegressionOf, &fixed).await?)
    }
}

fn not_seen(filing: &Filing) -> TrackerError {
    let cause = format!(
        "a request for it began at {:.0}, and its ticket has not been seen",
        filing.started_at
    );
    TrackerError::InDoubt { filing: filing.id.clone(), cause }
}

/// Records that `filing` made the ticket `key`: on itself, on its envelope and in the ledger.
pub(crate) async fn stamp(
    transaction: &mut Transaction,
    origin: &Origin,
    mut filing: Filing,
    key: &TicketKey,
) -> Result<()> {
    (filing.state, filing.key) = (FilingState::Filed, Some(key.clone()));
    transaction.update_filing(&filing).await?;
    if let Some(id) = &filing.draft.envelope_id
        && let Some(mut envelope) = transaction.envelope(id).await?
    {
        // Only the filing may have said so, and whoever reads the envelope must know.
        envelope.impact.security_relevant |= filing.draft.restricted && !envelope.is_restricted();
        envelope.filing.key = Some(key.to_string());
        envelope.filing.project = Some(key.project().to_string());
        envelope.filing.status = Some(Status::Open.to_string());
        transaction.update_envelope(&envelope).await?;
    }
    // The ticket is that of whoever began the filing, though another may have found it.
    let mut origin = origin.clone();
    origin.run = filing.run.parse().unwrap_or(origin.run);
    origin.agent = filing.agent.parse().unwrap_or(origin.agent);
    let event = TicketEvent::Created(NewTicket::new(&filing, key));
    Ok(transaction.append(&origin, &Event::Ticket(event)).await?)
}
