//! The tracker, and reading from it.

use std::cmp::Reverse;

use qarail_config::{Tracker, Variables};
use qarail_exec::HttpClient;
use qarail_policy::Agent;
use qarail_policy::ticket::HandleTickets;
use qarail_store::Store;
use qarail_tracker::hosted::HostedError;
use qarail_tracker::{
    Draft, Filing, FilingState, Found, ProjectKey, Projects, Query, Ticket, TicketError, TicketKey,
    most_similar,
};

use crate::client::Client;
use crate::error::Result;
use crate::{TrackerError, settings};

const MAX_NEEDLE: usize = 1000;

/// The tracker that the configuration names.
#[derive(Debug)]
pub struct Tickets<'a> {
    pub(crate) projects: Projects,
    pub(crate) store: &'a Store,
    /// `None` for the local tracker.
    pub(crate) client: Option<Client<'a>>,
    /// What the store knows this tracker by.
    pub(crate) name: String,
    pub(crate) is_dry_run: bool,
}

impl<'a> Tickets<'a> {
    /// Checks the settings. Nothing is sent.
    pub fn new(
        settings: &Tracker,
        variables: &Variables,
        store: &'a Store,
        http: &'a HttpClient,
    ) -> Result<Self> {
        let hosted = settings::hosted(settings, variables)?;
        Ok(Self {
            projects: settings::projects(settings)?,
            store,
            name: hosted.as_ref().map_or_else(|| "local".to_owned(), |(hosted, _)| hosted.name()),
            client: hosted.map(|(hosted, login)| Client::new(hosted, login, http)),
            is_dry_run: settings::is_dry_run(variables)?,
        })
    }

    /// The projects that tickets are routed to.
    pub fn projects(&self) -> &Projects {
        &self.projects
    }

    /// Whether writes are only rehearsed.
    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    /// The ticket `key`, restricted or not.
    pub async fn get(&self, key: &TicketKey) -> Result<Ticket> {
        self.shown(self.load(key).await?)
    }

    /// The ticket `key`, if `agent` may see it.
    pub async fn get_for(&self, agent: &Agent, key: &TicketKey) -> Result<Ticket> {
        // Asked before looking, so that the answer does not tell which restricted tickets exist.
        let may_see = |is_restricted| match is_restricted {
            true => agent.permit(HandleTickets).map(drop),
            false => Ok(()),
        };
        may_see(self.projects.is_restricted(key.project()))?;
        let ticket = self.get(key).await?;
        may_see(ticket.restricted)?;
        Ok(ticket)
    }

    /// The tickets that match `query` and that `agent` may see.
    pub async fn search(&self, agent: &Agent, query: &Query) -> Result<Found> {
        self.search_in(agent.permit(HandleTickets).is_ok(), query).await
    }

    /// The tickets that match `query`, restricted or not.
    pub async fn search_all(&self, query: &Query) -> Result<Found> {
        self.search_in(true, query).await
    }

    async fn search_in(&self, restricted_too: bool, query: &Query) -> Result<Found> {
        query.project.iter().try_for_each(|project| self.projects.admit(project))?;
        if let Some(found) = query.text.as_ref().map(String::len).filter(|it| *it > MAX_NEEDLE) {
            let (field, unit) = ("text", "bytes");
            return Err(TicketError::TooMuch { field, unit, found, most: MAX_NEEDLE }.into());
        }
        let projects: Vec<_> = self
            .projects
            .iter()
            .filter(|project| query.project.as_ref().is_none_or(|asked| asked == *project))
            .filter(|project| restricted_too || !self.projects.is_restricted(project))
            .cloned()
            .collect();
        let mut found = self.list(&projects, query, restricted_too).await?;
        if self.client.is_some() {
            let unlisted = self.unlisted(&projects, query, &found.tickets).await?;
            found.tickets.extend(unlisted);
            found.tickets.sort_by_key(|ticket| Reverse((ticket.created_at, ticket.key.number())));
            found.tickets.truncate(query.limit as usize);
        }
        found.tickets =
            found.tickets.into_iter().map(|it| self.shown(it)).collect::<Result<_>>()?;
        Ok(found)
    }

    /// What the tracker's own search finds, which may lag behind.
    pub(crate) async fn list(
        &self,
        projects: &[ProjectKey],
        query: &Query,
        restricted_too: bool,
    ) -> Result<Found> {
        let mut all = Found::default();
        let Some(client) = &self.client else {
            let mut reader = self.store.read().await?;
            all.tickets = reader.search_tickets(projects, query, restricted_too).await?;
            return Ok(all);
        };
        for project in projects {
            let found = client.hosted.search(client, project, query).await?;
            all.tickets.extend(found.tickets.into_iter().filter(|it| it.key.project() == project));
            all.partial |= found.partial;
        }
        Ok(all)
    }

    /// The tickets for a finding that this store filed, and that a search has not `listed`.
    async fn unlisted(
        &self,
        projects: &[ProjectKey],
        query: &Query,
        listed: &[Ticket],
    ) -> Result<Vec<Ticket>> {
        let (envelope, fingerprint) = (query.envelope_id.as_deref(), query.fingerprint.as_deref());
        let filings =
            self.store.read().await?.filings_about(&self.name, envelope, fingerprint).await?;
        let mut unlisted = Vec::new();
        for Filing { state, key, draft, .. } in filings {
            let is_listed = |key: &TicketKey| listed.iter().any(|ticket| ticket.key == *key);
            if let Some(key) = key.filter(|key| state == FilingState::Filed && !is_listed(key))
                && let Some(mut ticket) = self.peek(&key).await?
            {
                (ticket.envelope_id, ticket.fingerprint) = (draft.envelope_id, draft.fingerprint);
                unlisted.push(ticket);
            }
        }
        unlisted.retain(|ticket| projects.contains(ticket.key.project()) && query.matches(ticket));
        Ok(unlisted)
    }

    /// The open tickets in the draft's project whose titles are like its own.
    pub(crate) async fn similar(&self, draft: &Draft) -> Result<Vec<Ticket>> {
        let mut candidates = match &self.client {
            Some(client) => client.hosted.newest_open(client, &draft.project).await?,
            None => self.store.read().await?.tickets_titled_like(&draft.title).await?,
        };
        candidates.retain(|ticket| *ticket.key.project() == draft.project);
        most_similar(&draft.title, candidates).into_iter().map(|it| self.shown(it)).collect()
    }

    /// The ticket `key` with its text as it was written.
    pub(crate) async fn load(&self, key: &TicketKey) -> Result<Ticket> {
        self.projects.admit(key.project())?;
        let ticket = match &self.client {
            Some(client) => found(client.hosted.get(client, key).await)?,
            None => self.store.read().await?.ticket(key).await?,
        };
        Ok(self.projects.confine(ticket.ok_or_else(|| TrackerError::NotFound(key.clone()))?)?)
    }

    /// The ticket `key`, perhaps without its history, if it is still in the configured projects.
    pub(crate) async fn peek(&self, key: &TicketKey) -> Result<Option<Ticket>> {
        let ticket = match &self.client {
            _ if self.projects.admit(key.project()).is_err() => None,
            Some(client) => found(client.hosted.peek(client, key).await)?,
            None => self.store.read().await?.ticket(key).await?,
        };
        Ok(ticket.and_then(|ticket| self.projects.confine(ticket).ok()))
    }

    /// `ticket` as it may leave this crate.
    pub(crate) fn shown(&self, ticket: Ticket) -> Result<Ticket> {
        Ok(self.projects.confine(ticket)?.visible())
    }
}

fn found(answer: Result<Ticket, HostedError>) -> Result<Option<Ticket>> {
    match answer {
        Err(HostedError::NotFound(_) | HostedError::Moved) => Ok(None),
        answer => Ok(Some(answer?)),
    }
}
