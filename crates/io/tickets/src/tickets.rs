use qarail_config::{Tracker, Variables};
use qarail_exec::HttpClient;
use qarail_policy::ticket::{FileTicket, HandleTickets, MoveTicket};
use qarail_policy::{Agent, Permit};
use qarail_store::{Kind, Origin, Reader, Store, now};
use qarail_tracker::{Draft, Link, Projects, Query, Ticket, TicketKey};
use serde_json::{Value, json};

use crate::TrackerError;

type Result<T> = std::result::Result<T, TrackerError>;

/// The tracker that the configuration names.
#[derive(Debug)]
pub struct Tickets<'a> {
    projects: Projects,
    store: &'a Store,
}

/// A ticket that has just been filed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Filed {
    /// The ticket.
    pub ticket: Ticket,
    /// How many this agent has now filed in this run.
    pub count: u32,
}

impl<'a> Tickets<'a> {
    /// Checks the settings. Nothing is sent.
    pub fn new(
        settings: &Tracker,
        _variables: &Variables,
        store: &'a Store,
        _http: &'a HttpClient,
    ) -> Result<Self> {
        let public = settings.project.as_deref().unwrap_or("QA").parse()?;
        let restricted = settings.security_project.as_deref().unwrap_or("SEC").parse()?;
        Ok(Self { projects: Projects::new(public, Some(restricted))?, store })
    }

    /// The projects that tickets are routed to.
    pub fn projects(&self) -> &Projects {
        &self.projects
    }

    /// The ticket `key`, restricted or not.
    pub async fn get(&self, key: &TicketKey) -> Result<Ticket> {
        self.load(&mut self.store.read().await?, key).await
    }

    /// The tickets that match `query` and that `agent` may see, newest first.
    pub async fn search(&self, agent: &Agent, query: &Query) -> Result<Vec<Ticket>> {
        if let Some(project) = &query.project {
            self.projects.admit(project)?;
        }
        let restricted_too = agent.permit(HandleTickets).is_ok();
        Ok(self.store.read().await?.search_tickets(query, restricted_too).await?)
    }

    /// Files `draft` if `agent` has room under its cap, and marks the draft's envelope as filed.
    pub async fn file(&self, origin: &Origin, agent: &Agent, draft: Draft) -> Result<Filed> {
        let mut transaction = self.store.write().await?;
        let filed = transaction.count_filings(&origin.run, &origin.agent).await?;
        let permit = agent.permit(FileTicket::new(filed, draft.envelope_id.is_some()))?;
        let ticket = transaction.add_ticket(permit, draft, origin).await?;

        if let Some(id) = &ticket.envelope_id
            && let Some(mut envelope) = transaction.envelope(id).await?
        {
            envelope.filing.key = Some(ticket.key.to_string());
            envelope.filing.project = Some(ticket.key.project().to_string());
            envelope.filing.status = Some(ticket.status.to_string());
            transaction.update_envelope(&envelope).await?;
        }
        let count = filed + 1;
        let detail = json!({
            "action": "created", "key": ticket.key, "project": ticket.key.project(),
            "severity": ticket.severity, "restricted": ticket.restricted,
            "envelope_id": ticket.envelope_id, "count": count,
            "cap": agent.policy().max_tickets_per_run,
        });
        transaction.append(origin, Kind::Ticket, &detail).await?;
        transaction.commit().await?;
        Ok(Filed { ticket, count })
    }

    /// Moves the ticket `key` to the permitted status.
    pub async fn transition(
        &self,
        origin: &Origin,
        permit: Permit<MoveTicket>,
        key: &TicketKey,
        comment: &str,
    ) -> Result<Ticket> {
        let status = permit.action().status();
        let detail =
            json!({"action": "transitioned", "key": key, "status": status, "comment": comment});
        let by = origin.agent.as_str();
        self.change(origin, key, detail, |ticket| {
            Ok(ticket.transition(permit, comment, by, now())?)
        })
        .await
    }

    /// Links the ticket `key` to another.
    pub async fn link(
        &self,
        origin: &Origin,
        _: Permit<HandleTickets>,
        key: &TicketKey,
        link: Link,
    ) -> Result<Ticket> {
        self.get(&link.to).await?;
        let detail = json!({"action": "linked", "key": key, "to": link.to, "type": link.kind});
        self.change(origin, key, detail, |ticket| Ok(ticket.link(link, now())?)).await
    }

    /// Leaves a server's own note on the ticket `key`, such as the address of its pull request.
    /// A note that the ticket has already is not repeated.
    pub async fn note(&self, origin: &Origin, key: &TicketKey, text: &str) -> Result<Ticket> {
        let detail = json!({"action": "noted", "key": key, "comment": text});
        self.change(origin, key, detail, |ticket| {
            if ticket.history.iter().all(|event| event.comment != text) {
                ticket.comment(text, origin.agent.as_str(), now());
            }
            Ok(())
        })
        .await
    }

    async fn load(&self, reader: &mut Reader, key: &TicketKey) -> Result<Ticket> {
        self.projects.admit(key.project())?;
        reader.ticket(key).await?.ok_or_else(|| TrackerError::NotFound(key.clone()))
    }

    async fn change(
        &self,
        origin: &Origin,
        key: &TicketKey,
        detail: Value,
        edit: impl FnOnce(&mut Ticket) -> Result<()>,
    ) -> Result<Ticket> {
        let mut transaction = self.store.write().await?;
        let mut ticket = self.load(&mut transaction, key).await?;
        edit(&mut ticket)?;
        transaction.update_ticket(&ticket).await?;
        transaction.append(origin, Kind::Ticket, &detail).await?;
        transaction.commit().await?;
        Ok(ticket)
    }
}
