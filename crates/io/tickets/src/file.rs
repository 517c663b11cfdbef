//! Filing exactly once.
//!
//! No tracker has an idempotency key, and no transaction may be held across a request. So the facts
//! are gathered first; one transaction then checks that they still hold, takes a place under the cap
//! and records the intent; and only then is the ticket sent, once.

use qarail_hosts::{Creation, HostError, Tracker};
use qarail_policy::Agent;
use qarail_policy::ticket::FileTicket;
use qarail_store::event::{DryRun, Event, FilingEvent, NewTicket};
use qarail_store::{Origin, Transaction, now};
use qarail_tracker::{
    Decision, Draft, Filing, FilingState, Link, LinkType, Ticket, TicketKey, most_similar,
};

use crate::conclude::record_filed;
use crate::error::Result;
use crate::{Tickets, TrackerError, Written};

/// The tickets of a dry run are numbered upwards from this.
const PLACEHOLDER_BASE: u64 = 9000;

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
        FileTicket::check_all_but_cap(agent, draft.envelope_id.is_some())?;
        if !draft.restricted && self.gives_away(&draft).await? {
            draft.restrict(&self.projects)?;
        }
        self.fit_draft(origin, &mut draft).await?;
        // The loop starts over when another filing of this defect has moved on meanwhile, and once
        // if the draft turns out to be restricted.
        loop {
            let related =
                self.related_filings(&mut self.store.read().await?, origin, &draft).await?;
            if let Some(pending) = related.iter().find(|filing| filing.state.is_pending()) {
                self.await_outcome(origin, pending).await?;
                continue;
            }
            let candidates = self.candidates(&draft).await?;
            let earlier = self.earlier_tickets(&draft, &related, &candidates).await?;
            let regression_of = match draft.decide(earlier) {
                Decision::New { regression_of } => regression_of,
                Decision::Restrict => {
                    draft.restrict(&self.projects)?;
                    continue;
                }
                Decision::Duplicate(ticket) => {
                    self.resume_abandoned(&related).await?;
                    return Err(self.count_duplicate(origin, &draft, ticket).await?);
                }
            };
            let filing = Filing::builder()
                .id(uuid::Uuid::new_v4().simple().to_string())
                .run(origin.run.as_str())
                .agent(origin.agent.as_str())
                .started_at(now())
                .cap(agent.policy().max_tickets_per_run)
                .draft(draft.clone())
                .maybe_regression_of(regression_of)
                .build();
            if let Some(mut filed) = self.try_to_file(origin, agent, filing, &related).await? {
                filed.similar = self.sanitize_all(most_similar(&draft.title, candidates))?;
                return Ok(filed);
            }
        }
    }

    /// Whether `draft` cites or names anything of a restricted finding.
    async fn gives_away(&self, draft: &Draft) -> Result<bool> {
        let mut reader = self.store.read().await?;
        let marks = reader.marks().await?;
        for uri in draft.evidence.iter().filter_map(|evidence| evidence.uri.as_str().parse().ok()) {
            if reader.is_marked(&marks, &uri).await? {
                return Ok(true);
            }
        }
        let mut texts = [&draft.title, &draft.body].into_iter().chain(&draft.labels);
        Ok(texts.any(|text| marks.named_in(text).is_some()))
    }

    /// Records `filing` and makes its ticket. Returns `None`, and does nothing, if the `related`
    /// filings on which it was decided have changed since.
    async fn try_to_file(
        &self,
        origin: &Origin,
        agent: &Agent,
        mut filing: Filing,
        related: &[Filing],
    ) -> Result<Option<Filed>> {
        let creation = self.prepare(&filing).await?;

        let mut transaction = self.store.write().await?;
        if self.related_filings(&mut transaction, origin, &filing.draft).await? != related {
            return Ok(None);
        }
        let taken = transaction.count_filings(&origin.run, &origin.agent, self.is_dry_run).await?;
        let permit = agent.permit(FileTicket::new(taken, filing.draft.envelope_id.is_some()))?;
        filing.count = taken + 1;
        filing.started_at = now();
        transaction.add_filing(permit, &self.name, &filing).await?;

        let Written { ticket, mut warnings } = if self.is_dry_run {
            file_in_dry_run(transaction, origin, &filing).await?
        } else if let (Some(hosted), Some(creation)) = (&self.hosted, creation) {
            self.file_hosted(hosted.as_ref(), transaction, origin, &filing, creation).await?
        } else {
            file_locally(transaction, origin, &filing).await?
        };
        if let Some(uri) = &filing.draft.whole_text {
            warnings.push(format!("its text was cut to fit, and the whole is {uri}"));
        }
        let ticket = ticket.visible();
        Ok(Some(Filed { ticket, count: filing.count, similar: Vec::new(), warnings }))
    }

    /// The request for a hosted tracker. A dry run builds it too, and so meets the same refusals.
    async fn prepare(&self, filing: &Filing) -> Result<Option<Creation>> {
        let Some(hosted) = &self.hosted else { return Ok(None) };
        self.check_private(&filing.draft.project).await?;
        let evidence = self.attachments(&filing.draft).await?;
        Ok(Some(hosted.prepare(filing, &evidence).await?))
    }

    /// Commits the intent, and only then sends the request.
    async fn file_hosted(
        &self,
        hosted: &dyn Tracker,
        mut transaction: Transaction,
        origin: &Origin,
        filing: &Filing,
        creation: Creation,
    ) -> Result<Written> {
        let intent = FilingEvent::Sending {
            filing: filing.id.clone(),
            project: filing.draft.project.to_string(),
        };
        transaction.append(origin, &Event::Filing(intent)).await?;
        transaction.commit().await?;

        let mut written = match hosted.create(creation).await {
            Ok(created) => {
                let ticket = new_ticket(filing, created.key, Some(created.url));
                Written { ticket, warnings: created.warnings }
            }
            Err(HostError::OutcomeUnknown(cause)) => {
                self.mark(origin, &filing.id, FilingState::InDoubt).await?;
                let Ok(Some(found)) = hosted.find_by_marker(filing).await else {
                    let cause = cause.to_string();
                    return Err(TrackerError::InDoubt { filing: filing.id.clone(), cause });
                };
                Written { ticket: new_ticket(filing, found.key, found.url), warnings: Vec::new() }
            }
            Err(refusal) => {
                self.mark(origin, &filing.id, FilingState::Void).await?;
                return Err(refusal.into());
            }
        };
        written.warnings.extend(self.conclude(origin, &filing.id, &written.ticket.key).await?);
        Ok(written)
    }
}

/// The local tracker is in the store, so the intent and the ticket commit together.
async fn file_locally(
    mut transaction: Transaction,
    origin: &Origin,
    filing: &Filing,
) -> Result<Written> {
    let key = transaction.next_ticket_key(&filing.draft.project).await?;
    let ticket = new_ticket(filing, key, None);
    transaction.add_ticket(&ticket).await?;
    record_filed(&mut transaction, origin, filing.clone(), &ticket.key).await?;
    transaction.commit().await?;
    Ok(Written { ticket, warnings: Vec::new() })
}

async fn file_in_dry_run(
    mut transaction: Transaction,
    origin: &Origin,
    filing: &Filing,
) -> Result<Written> {
    let key = filing.draft.project.ticket(PLACEHOLDER_BASE + u64::from(filing.count));
    let mut filing = filing.clone();
    filing.state = FilingState::Rehearsed;
    filing.key = Some(key.clone());
    transaction.update_filing(&filing).await?;

    let ticket = new_ticket(&filing, key, None);
    let event = DryRun::CreateIssue {
        ticket: NewTicket::new(&filing, &ticket.key),
        title: ticket.title.clone(),
        labels: ticket.labels.clone(),
    };
    transaction.append(origin, &Event::DryRun(event)).await?;
    transaction.commit().await?;
    Ok(Written { ticket, warnings: Vec::new() })
}

fn new_ticket(filing: &Filing, key: TicketKey, url: Option<String>) -> Ticket {
    let mut ticket = Ticket::open(filing.draft.clone(), key, &filing.agent, filing.started_at);
    ticket.url = url;
    if let Some(fixed) = &filing.regression_of {
        ticket.links.push(Link::new(LinkType::RegressionOf, fixed.clone()));
    }
    ticket
}
