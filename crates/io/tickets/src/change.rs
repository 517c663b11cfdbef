//! Moving, linking and commenting on tickets that exist.

use qarail_policy::Permit;
use qarail_policy::ticket::{HandleTickets, MoveTicket};
use qarail_store::event::{DryRun, Event, TicketComment, TicketEvent, TicketLink, TicketMove};
use qarail_store::{Origin, now};
use qarail_tracker::hosted::Attachment;
use qarail_tracker::{Link, Status, Ticket, TicketError, TicketKey, check_length};

use crate::edit::{Edit, signed};
use crate::error::Result;
use crate::{Tickets, TrackerError};

/// A ticket after a change.
#[derive(Debug)]
#[non_exhaustive]
pub struct Written {
    /// The ticket.
    pub ticket: Ticket,
    /// What was left undone, and why.
    pub warnings: Vec<String>,
}

/// One change, as every tracker gets it.
pub(crate) enum Change<'a> {
    Move(Status),
    Link(&'a Link),
    /// An agent's comment, which is left out if it is the latest already.
    Comment,
    /// A server's note, which is left out if the ticket has it anywhere.
    Note,
}

impl Tickets<'_> {
    /// Moves the ticket `key` to the permitted status. `None` in a dry run.
    pub async fn transition(
        &self,
        origin: &Origin,
        permit: Permit<MoveTicket>,
        key: &TicketKey,
        comment: &str,
    ) -> Result<Option<Written>> {
        check_length("comment", comment)?;
        self.change(origin, key, Change::Move(permit.redeem().status()), comment).await
    }

    /// Links the ticket `key` to another, unless it is so linked. `None` in a dry run.
    pub async fn link(
        &self,
        origin: &Origin,
        _: Permit<HandleTickets>,
        key: &TicketKey,
        link: &Link,
    ) -> Result<Option<Written>> {
        self.projects.admit(link.to.project())?;
        if link.to == *key {
            return Err(TicketError::SelfLink(key.clone()).into());
        }
        self.change(origin, key, Change::Link(link), "").await
    }

    /// Comments on the ticket `key`, unless that is its latest comment. `None` in a dry run.
    pub async fn comment(
        &self,
        origin: &Origin,
        _: Permit<HandleTickets>,
        key: &TicketKey,
        body: &str,
    ) -> Result<Option<Written>> {
        check_length("body", body)?;
        if body.trim().is_empty() {
            return Err(TicketError::Blank("body").into());
        }
        self.change(origin, key, Change::Comment, body).await
    }

    /// Leaves a server's own note on the ticket `key`, such as the address of its pull request.
    /// A note that the ticket has already is not repeated, and a dry run leaves none.
    pub async fn note(&self, origin: &Origin, key: &TicketKey, text: &str) -> Result<Ticket> {
        match self.change(origin, key, Change::Note, text).await? {
            Some(written) => Ok(written.ticket),
            None => self.get(key).await,
        }
    }

    async fn change(
        &self,
        origin: &Origin,
        key: &TicketKey,
        change: Change<'_>,
        text: &str,
    ) -> Result<Option<Written>> {
        self.projects.admit(key.project())?;
        // A rehearsal looks nothing up, since its key may be a placeholder.
        let ticket = if self.is_dry_run { None } else { Some(self.load(key).await?) };
        let is_restricted =
            ticket.as_ref().map_or(self.projects.is_restricted(key.project()), |it| it.restricted);
        let other = match (&change, &ticket) {
            (Change::Link(link), Some(_)) => Some(self.load(&link.to).await?),
            _ => None,
        };
        if !is_restricted {
            self.projects.check_public(text)?;
            if let Change::Link(link) = change
                && other
                    .as_ref()
                    .map_or(self.projects.is_restricted(link.to.project()), |it| it.restricted)
            {
                return Err(TicketError::NamesRestricted(link.to.to_string()).into());
            }
        }

        let (mut text, mut whole) = (text.to_owned(), None);
        if let Some(overflow) = self.overflow("", &text) {
            whole = Some(Attachment::new(&overflow.file_name(), overflow.whole().into()));
            let kept = self.keep(origin, &overflow).await?;
            (_, text) = overflow.cut(&kept);
        }
        let Some(ticket) = ticket else {
            self.record(origin, &Event::DryRun(change.rehearsed(key, &text))).await?;
            return Ok(None);
        };
        let event = Event::Ticket(change.made(key, &text));
        let mut written = match &self.client {
            Some(client) => {
                let edit = Edit { change, text: signed(origin, &text), whole, other };
                let written = edit.send(client, ticket).await?;
                self.record(origin, &event).await?;
                written
            }
            None => self.change_locally(origin, key, change, &text, &event).await?,
        };
        written.ticket = self.shown(written.ticket)?;
        Ok(Some(written))
    }

    async fn change_locally(
        &self,
        origin: &Origin,
        key: &TicketKey,
        change: Change<'_>,
        text: &str,
        event: &Event,
    ) -> Result<Written> {
        let mut transaction = self.store.write().await?;
        let ticket = transaction.ticket(key).await?;
        let mut ticket = ticket.ok_or_else(|| TrackerError::NotFound(key.clone()))?;
        let by = origin.agent.as_str();
        if change.is_needed(&ticket, text, Some(by))? {
            match change {
                Change::Move(status) => ticket.record(Some(status), text, by, now()),
                Change::Comment | Change::Note => ticket.record(None, text, by, now()),
                Change::Link(link) => {
                    ticket.links.push(link.clone());
                    ticket.updated_at = now();
                }
            }
            transaction.update_ticket(&ticket).await?;
        }
        transaction.append(origin, event).await?;
        transaction.commit().await?;
        Ok(Written { ticket, warnings: Vec::new() })
    }

    async fn record(&self, origin: &Origin, event: &Event) -> Result<()> {
        let mut transaction = self.store.write().await?;
        transaction.append(origin, event).await?;
        Ok(transaction.commit().await?)
    }
}

impl Change<'_> {
    /// Whether `ticket` still lacks this change, whose text would read there as `text`.
    /// `by` is its author, unless the text is signed.
    pub(crate) fn is_needed(
        &self,
        ticket: &Ticket,
        text: &str,
        by: Option<&str>,
    ) -> Result<bool, TicketError> {
        let says_it = |event: &qarail_tracker::Event| event.comment.trim() == text.trim();
        let is_repeat = |event: &qarail_tracker::Event| {
            says_it(event) && (by.is_none() || event.by.as_deref() == by)
        };
        match *self {
            Self::Move(status) if status == ticket.status => {
                Err(TicketError::SameStatus { key: ticket.key.clone(), status })
            }
            Self::Move(_) => Ok(true),
            Self::Link(link) => Ok(!ticket.links.contains(link)),
            Self::Comment => Ok(!ticket.history.last().is_some_and(is_repeat)),
            Self::Note => Ok(!ticket.history.iter().any(says_it)),
        }
    }

    fn made(&self, key: &TicketKey, text: &str) -> TicketEvent {
        let key = key.to_string();
        let comment = text.to_owned();
        match *self {
            Self::Move(status) => TicketEvent::Transitioned(TicketMove { key, status, comment }),
            Self::Link(link) => {
                TicketEvent::Linked(TicketLink { key, to: link.to.to_string(), kind: link.kind })
            }
            Self::Comment => TicketEvent::Commented(TicketComment { key, comment }),
            Self::Note => TicketEvent::Noted(TicketComment { key, comment }),
        }
    }

    fn rehearsed(&self, key: &TicketKey, text: &str) -> DryRun {
        let key = key.to_string();
        let comment = text.to_owned();
        match *self {
            Self::Move(status) => DryRun::Transition(TicketMove { key, status, comment }),
            Self::Link(link) => {
                DryRun::Link(TicketLink { key, to: link.to.to_string(), kind: link.kind })
            }
            Self::Comment => DryRun::Comment(TicketComment { key, comment }),
            Self::Note => DryRun::Note(TicketComment { key, comment }),
        }
    }
}
