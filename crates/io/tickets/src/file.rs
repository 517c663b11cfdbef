//! Filing exactly once.
//!
//! No tracker has an idempotency key, and no transaction may be held across a request. So the facts
//! are gathered first; one transaction then checks that they still hold, takes a place under the cap
//! and records the intent; and only then is the ticket sent, once.

use std::collections::HashSet;

use qarail_policy::Agent;
use qarail_policy::ticket::FileTicket;
use qarail_store::event::{ArtifactEvent, DryRun, Event, FilingEvent, NewTicket};
use qarail_store::{ArtifactUri, Origin, Source, Transaction, now};
use qarail_tracker::hosted::{Attachment, Creation, HostedError};
use qarail_tracker::{
    Draft, Filing, FilingState, Link, LinkType, Overflow, Ticket, TicketKey, Verdict,
};

use crate::client::Client;
use crate::error::Result;
use crate::settle::stamp;
use crate::{Tickets, TrackerError};

/// Rehearsed tickets are numbered from here.
const PLACEHOLDERS: u64 = 9000;
const MAX_ATTACHMENTS: usize = 10;

/// A ticket that has just been filed, or in a dry run would have been.
#[derive(Debug)]
#[non_exhaustive]
pub struct Filed {
    /// The ticket, as it was sent.
    pub ticket: Ticket,
    /// How many this agent has now filed in this run.
    pub count: u32,
    /// Open tickets with much the same title.
    pub similar: Vec<Ticket>,
    /// What the ticket lacks, and why.
    pub warnings: Vec<String>,
}

impl Tickets<'_> {
    /// Files `draft`, unless a ticket covers it or `agent` has no room under its cap.
    pub async fn file(&self, origin: &Origin, agent: &Agent, mut draft: Draft) -> Result<Filed> {
        let has_envelope = draft.envelope_id.is_some();
        FileTicket::check_all_but_cap(agent, has_envelope)?;
        let mut notice = None;
        if let Some(overflow) = self.overflow(&draft.title, &draft.body) {
            let kept = self.keep(origin, &overflow).await?;
            notice = Some(format!("its text was cut to fit, and the whole is {kept}"));
            draft.cut(overflow, kept);
        }
        // A round ends early when another filing of this defect has moved on meanwhile, and once
        // if the draft turns out to be restricted.
        loop {
            let seen = self.filings_like(&mut self.store.read().await?, origin, &draft).await?;
            if let Some(pending) = seen.iter().find(|filing| filing.state.is_pending()) {
                self.await_outcome(origin, pending).await?;
                continue;
            }
            let regression_of = match draft.verdict(self.earlier(&draft, &seen).await?) {
                Verdict::New { regression_of } => regression_of,
                Verdict::Restrict => {
                    draft.restrict(&self.projects)?;
                    continue;
                }
                Verdict::Duplicate(ticket) => {
                    return Err(self.count_duplicate(origin, &draft, ticket).await?);
                }
            };
            let mut filing = Filing::builder()
                .id(uuid::Uuid::new_v4().simple().to_string())
                .run(origin.run.as_str())
                .agent(origin.agent.as_str())
                .started_at(now())
                .cap(agent.policy().max_tickets_per_run)
                .draft(draft.clone())
                .maybe_regression_of(regression_of)
                .build();
            let (similar, creation) = (self.similar(&draft).await?, self.prepare(&filing).await?);

            let mut transaction = self.store.write().await?;
            if self.filings_like(&mut transaction, origin, &draft).await? != seen {
                continue;
            }
            let taken =
                transaction.count_filings(&origin.run, &origin.agent, self.is_dry_run).await?;
            let permit = agent.permit(FileTicket::new(taken, has_envelope))?;
            (filing.count, filing.started_at) = (taken + 1, now());
            transaction.add_filing(permit, &self.name, &filing).await?;

            let (ticket, mut warnings) = match self.client.as_ref().zip(creation) {
                _ if self.is_dry_run => (rehearse(transaction, origin, filing).await?, Vec::new()),
                Some((client, creation)) => {
                    self.send(client, transaction, origin, filing, creation).await?
                }
                None => (file_locally(transaction, origin, filing).await?, Vec::new()),
            };
            warnings.extend(notice);
            return Ok(Filed { ticket: ticket.visible(), count: taken + 1, similar, warnings });
        }
    }

    /// The request for a hosted tracker. A dry run makes it too, and so meets the same refusals.
    async fn prepare(&self, filing: &Filing) -> Result<Option<Creation>> {
        let Some(client) = &self.client else { return Ok(None) };
        if filing.draft.restricted {
            client.hosted.check_private(client, &filing.draft.project).await?;
        }
        let evidence = self.attachments(&filing.draft).await?;
        Ok(Some(client.hosted.prepare(client, filing, &evidence).await?))
    }

    async fn send(
        &self,
        client: &Client<'_>,
        mut transaction: Transaction,
        origin: &Origin,
        filing: Filing,
        creation: Creation,
    ) -> Result<(Ticket, Vec<String>)> {
        let intent = FilingEvent::Sending {
            filing: filing.id.clone(),
            project: filing.draft.project.to_string(),
        };
        transaction.append(origin, &Event::Filing(intent)).await?;
        transaction.commit().await?;

        let (key, url, mut warnings) = match client.hosted.create(client, creation).await {
            Ok(created) => (created.key, Some(created.url), created.warnings),
            Err(HostedError::OutcomeUnknown(cause)) => {
                self.mark(origin, &filing.id, FilingState::InDoubt).await?;
                let Ok(Some(ticket)) = client.hosted.find(client, &filing).await else {
                    return Err(TrackerError::InDoubt {
                        filing: filing.id,
                        cause: cause.to_string(),
                    });
                };
                (ticket.key, ticket.url, Vec::new())
            }
            Err(refusal) => {
                self.mark(origin, &filing.id, FilingState::Void).await?;
                return Err(refusal.into());
            }
        };
        warnings.extend(self.conclude(origin, &filing.id, &key).await?);
        let mut ticket = opened(&filing, key);
        ticket.url = url;
        Ok((ticket, warnings))
    }

    /// The artifacts that go with a ticket. No other address is followed: an agent wrote it.
    pub(crate) async fn attachments(&self, draft: &Draft) -> Result<Vec<Attachment>> {
        let cited = draft.evidence.iter().map(|evidence| evidence.uri.as_str());
        let addresses = draft.whole_text.as_deref().into_iter().chain(cited);
        let mut uris: Vec<ArtifactUri> = addresses.filter_map(|it| it.parse().ok()).collect();
        let mut seen = HashSet::new();
        uris.retain(|uri| seen.insert(uri.to_string()));
        let mut attachments = Vec::new();
        for uri in uris.into_iter().take(MAX_ATTACHMENTS) {
            let Some(artifact) = self.store.read().await?.artifact(&uri).await? else { continue };
            if !draft.restricted {
                self.projects.check_public(&String::from_utf8_lossy(&artifact.content))?;
            }
            attachments.push(Attachment::new(uri.name(), artifact.content));
        }
        Ok(attachments)
    }

    pub(crate) fn overflow(&self, title: &str, body: &str) -> Option<Overflow> {
        Overflow::of(title, body, |text| self.client.as_ref().is_none_or(|it| it.hosted.fits(text)))
    }

    /// Stores the whole of a text that has to be cut, and returns its address. A dry run stores nothing.
    pub(crate) async fn keep(&self, origin: &Origin, overflow: &Overflow) -> Result<String> {
        let (name, content) = (overflow.file_name(), overflow.whole().as_bytes());
        let mut transaction = self.store.write().await?;
        let uri = transaction.put_artifact(&origin.run, &name, content, Source::Agent).await?;
        if !self.is_dry_run {
            let event = ArtifactEvent::Text { uri: uri.to_string(), bytes: content.len() };
            transaction.append(origin, &Event::Artifact(event)).await?;
            transaction.commit().await?;
        }
        Ok(uri.to_string())
    }
}

fn opened(filing: &Filing, key: TicketKey) -> Ticket {
    let mut ticket = Ticket::open(filing.draft.clone(), key, &filing.agent, filing.started_at);
    ticket
        .links
        .extend(filing.regression_of.clone().map(|to| Link::new(LinkType::RegressionOf, to)));
    ticket
}

/// The local tracker is in the store, so intent and ticket commit together.
async fn file_locally(
    mut transaction: Transaction,
    origin: &Origin,
    filing: Filing,
) -> Result<Ticket> {
    let ticket = opened(&filing, transaction.next_ticket_key(&filing.draft.project).await?);
    transaction.add_ticket(&ticket).await?;
    stamp(&mut transaction, origin, filing, &ticket.key).await?;
    transaction.commit().await?;
    Ok(ticket)
}

async fn rehearse(
    mut transaction: Transaction,
    origin: &Origin,
    mut filing: Filing,
) -> Result<Ticket> {
    let ticket =
        opened(&filing, filing.draft.project.ticket(PLACEHOLDERS + u64::from(filing.count)));
    (filing.state, filing.key) = (FilingState::Rehearsed, Some(ticket.key.clone()));
    transaction.update_filing(&filing).await?;
    let event = DryRun::CreateIssue {
        ticket: NewTicket::new(&filing, &ticket.key),
        title: ticket.title.clone(),
        labels: ticket.labels.clone(),
    };
    transaction.append(origin, &Event::DryRun(event)).await?;
    transaction.commit().await?;
    Ok(ticket)
}
