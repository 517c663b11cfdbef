//! Reading and searching tickets.

use std::cmp::Reverse;

use qarail_hosts::HostError;
use qarail_policy::Agent;
use qarail_policy::ticket::HandleTickets;
use qarail_tracker::{
    Draft, FilingState, Found, ProjectKey, Query, Ticket, TicketError, TicketKey,
};

use crate::duplicates::Occurrences;
use crate::error::Result;
use crate::{Tickets, TrackerError};

const MAX_SEARCH_BYTES: usize = 1000;

/// Whether a search returns restricted tickets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    PublicOnly,
    All,
}

/// What has become of a ticket.
pub(crate) enum Sought {
    /// It is in the configured projects. Its history may be left out.
    Found(Box<Ticket>),
    Deleted,
    /// It was moved elsewhere, or hidden, or the tracker does not say.
    OutOfReach,
}

impl Tickets<'_> {
    /// The ticket `key`, restricted or not.
    pub async fn get(&self, key: &TicketKey) -> Result<Ticket> {
        self.sanitize(self.load(key).await?)
    }

    /// The ticket `key`, if `agent` may see it.
    pub async fn get_for(&self, agent: &Agent, key: &TicketKey) -> Result<Ticket> {
        self.may_ask_for(agent, key)?;
        self.shown_to(agent, self.load(key).await?)
    }

    /// As [`get_for`](Self::get_for), with how often agents have reported the ticket's defect.
    pub async fn get_with_occurrences(
        &self,
        agent: &Agent,
        key: &TicketKey,
    ) -> Result<(Ticket, u32)> {
        if self.hosted.is_some() {
            let ticket = self.get_for(agent, key).await?;
            let occurrences = self.occurrences(&ticket.key).await?;
            return Ok((ticket, occurrences));
        }
        self.may_ask_for(agent, key)?;
        self.projects.admit(key.project())?;
        let found = self.store.read().await?.ticket_with_record(key, &self.record_key(key)).await?;
        let (ticket, counted) = found.ok_or_else(|| TrackerError::NotFound(key.clone()))?;
        Ok((self.shown_to(agent, ticket)?, Occurrences::count(counted).get()))
    }

    /// This is asked before looking, so that the answer does not tell which restricted tickets exist.
    fn may_ask_for(&self, agent: &Agent, key: &TicketKey) -> Result<()> {
        if self.projects.is_restricted(key.project()) {
            let _permit = agent.permit(HandleTickets)?;
        }
        Ok(())
    }

    fn shown_to(&self, agent: &Agent, ticket: Ticket) -> Result<Ticket> {
        let ticket = self.sanitize(ticket)?;
        // It may have been moved to the restricted project under a new key.
        if ticket.restricted {
            let _permit = agent.permit(HandleTickets)?;
        }
        Ok(ticket)
    }

    /// The tickets that match `query` and that `agent` may see.
    pub async fn search(&self, agent: &Agent, query: &Query) -> Result<Found> {
        let scope =
            if agent.permit(HandleTickets).is_ok() { Scope::All } else { Scope::PublicOnly };
        self.search_in(scope, query).await
    }

    /// The tickets that match `query`, restricted or not.
    pub async fn search_all(&self, query: &Query) -> Result<Found> {
        self.search_in(Scope::All, query).await
    }

    async fn search_in(&self, scope: Scope, query: &Query) -> Result<Found> {
        let mut projects: Vec<_> = self.projects.iter().cloned().collect();
        if let Some(project) = &query.project {
            self.projects.admit(project)?;
            projects = vec![project.clone()];
        }
        if scope == Scope::PublicOnly {
            projects.retain(|project| !self.projects.is_restricted(project));
        }
        if let Some(text) = &query.text
            && text.len() > MAX_SEARCH_BYTES
        {
            let found = text.len();
            let error = TicketError::TooMuch {
                field: "text",
                unit: "bytes",
                found,
                most: MAX_SEARCH_BYTES,
            };
            return Err(error.into());
        }

        let mut found = self.list(&projects, query, scope).await?;
        if self.hosted.is_some() {
            let unlisted = self.not_yet_listed(&projects, query, &found.tickets).await?;
            found.tickets.extend(unlisted);
            // A person may have made a ticket confidential in the public project.
            found.tickets.retain(|ticket| scope == Scope::All || !ticket.restricted);
            found.tickets.sort_by_key(|ticket| Reverse((ticket.created_at, ticket.key.number())));
            found.tickets.truncate(query.limit as usize);
        }
        found.tickets = self.sanitize_all(found.tickets)?;
        Ok(found)
    }

    /// What the tracker's own search finds, which may lag behind.
    pub(crate) async fn list(
        &self,
        projects: &[ProjectKey],
        query: &Query,
        scope: Scope,
    ) -> Result<Found> {
        let Some(hosted) = &self.hosted else {
            let mut reader = self.store.read().await?;
            return Ok(reader.search_tickets(projects, query, scope == Scope::All).await?);
        };
        let mut all = Found::default();
        for project in projects {
            let mut found = hosted.search(project, query).await?;
            found.tickets.retain(|ticket| ticket.key.project() == project);
            all.tickets.extend(found.tickets);
            all.partial |= found.partial;
        }
        Ok(all)
    }

    /// The tickets that this store filed for the query's finding, and that the tracker's search has
    /// not `listed` yet.
    async fn not_yet_listed(
        &self,
        projects: &[ProjectKey],
        query: &Query,
        listed: &[Ticket],
    ) -> Result<Vec<Ticket>> {
        let envelope_id = query.envelope_id.as_deref();
        let fingerprint = query.fingerprint.as_deref();
        let filings =
            self.store.read().await?.filings_about(&self.name, envelope_id, fingerprint).await?;
        let mut unlisted = Vec::new();
        for filing in filings {
            let Some(key) = filing.key else { continue };
            if filing.state != FilingState::Filed || listed.iter().any(|ticket| ticket.key == key) {
                continue;
            }
            let Sought::Found(ticket) = self.seek(&key).await? else { continue };
            let mut ticket = *ticket;
            // The tracker may have dropped the labels that carry these.
            ticket.envelope_id = filing.draft.envelope_id;
            ticket.fingerprint = filing.draft.fingerprint;
            if projects.contains(ticket.key.project()) && query.matches(&ticket) {
                unlisted.push(ticket);
            }
        }
        Ok(unlisted)
    }

    /// Tickets in the draft's project that may be like it. On a hosted tracker, they are the newest
    /// that are open.
    pub(crate) async fn candidates(&self, draft: &Draft) -> Result<Vec<Ticket>> {
        let mut candidates = match &self.hosted {
            Some(hosted) => hosted.newest_open(&draft.project).await?,
            None => self.store.read().await?.tickets_titled_like(&draft.title).await?,
        };
        candidates.retain(|ticket| *ticket.key.project() == draft.project);
        Ok(candidates)
    }

    /// The ticket `key` with its text as it was written.
    pub(crate) async fn load(&self, key: &TicketKey) -> Result<Ticket> {
        self.projects.admit(key.project())?;
        let ticket = match &self.hosted {
            Some(hosted) => none_if_gone(hosted.get(key).await)?,
            None => self.store.read().await?.ticket(key).await?,
        };
        let ticket = ticket.ok_or_else(|| TrackerError::NotFound(key.clone()))?;
        Ok(self.projects.confine(ticket)?)
    }

    /// What has become of the ticket `key`, which was filed once.
    pub(crate) async fn seek(&self, key: &TicketKey) -> Result<Sought> {
        if self.projects.admit(key.project()).is_err() {
            return Ok(Sought::OutOfReach);
        }
        let ticket = match &self.hosted {
            Some(hosted) => match hosted.ticket(key).await {
                Err(HostError::Gone(_)) => return Ok(Sought::Deleted),
                answer => none_if_gone(answer)?,
            },
            None => self.store.read().await?.ticket(key).await?,
        };
        match ticket.map(|ticket| self.projects.confine(ticket)) {
            Some(Ok(ticket)) => Ok(Sought::Found(Box::new(ticket))),
            _ => Ok(Sought::OutOfReach),
        }
    }

    /// `ticket` as it may leave this crate: without hidden text, or links that would disclose another.
    pub(crate) fn sanitize(&self, ticket: Ticket) -> Result<Ticket> {
        Ok(self.projects.confine(ticket)?.visible())
    }

    pub(crate) fn sanitize_all(&self, tickets: Vec<Ticket>) -> Result<Vec<Ticket>> {
        tickets.into_iter().map(|ticket| self.sanitize(ticket)).collect()
    }
}

fn none_if_gone(answer: Result<Ticket, HostError>) -> Result<Option<Ticket>> {
    match answer {
        Ok(ticket) => Ok(Some(ticket)),
        Err(HostError::NotFound(_) | HostError::Gone(_)) => Ok(None),
        Err(error) => Err(error.into()),
    }
}
