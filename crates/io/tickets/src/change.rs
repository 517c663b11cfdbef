//! Moving, linking and commenting on tickets that exist.

use qarail_policy::Permit;
use qarail_policy::ticket::{HandleTickets, MoveTicket};
use qarail_store::event::{DryRun, Event, TicketComment, TicketEvent, TicketLink, TicketMove};
use qarail_store::{Origin, now};
use qarail_tracker::{Link, Status, Ticket, TicketError, TicketKey, check_length};

use crate::edit::{Edit, signed};
use crate::error::Result;
use crate::{Tickets, TrackerError};

/// A ticket after a change.
#[derive(Debug)]
#[non_exhaustive]
pub struct Written {
    /// The ticket, with the change made.
    pub ticket: Ticket,
    /// What was left undone, and why.
    pub warnings: Vec<String>,
}

/// One change to a ticket, on any tracker.
#[derive(Clone, Copy)]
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

    /// Refuses text for a public ticket that names a restricted ticket, its finding or its evidence.
    async fn check_public(&self, text: &str) -> Result<()> {
        self.projects.check_public(text)?;
        match self.store.read().await?.marks().await?.named_in(text) {
            Some(name) => Err(TicketError::NamesRestricted(name).into()),
            None => Ok(()),
        }
    }

    /// Makes `change` on whichever tracker is configured, with `text` as its comment. `None` in a
    /// dry run.
    async fn change(
        &self,
        origin: &Origin,
        key: &TicketKey,
        change: Change<'_>,
        text: &str,
    ) -> Result<Option<Written>> {
        self.projects.admit(key.project())?;
        if self.is_dry_run {
            self.change_in_dry_run(origin, key, change, text).await?;
            return Ok(None);
        }

        let ticket = self.load(key).await?;
        let link_target = match change {
            Change::Link(link) => Some(self.load(&link.to).await?),
            _ => None,
        };
        // A public ticket must not give away a restricted one, either in its text or by a link.
        if !self.keeps_secrets(&ticket) {
            self.check_public(text).await?;
            if let Change::Link(link) = change
                && link_target.as_ref().is_some_and(|target| target.restricted)
            {
                return Err(TicketError::NamesRestricted(link.to.to_string()).into());
            }
        }

        let comment = self.fit_comment(origin, text).await?;
        let event = Event::Ticket(change.event(key, &comment.text));
        let mut written = match &self.hosted {
            Some(hosted) => {
                self.check_private(ticket.key.project()).await?;
                let may_attach = !ticket.restricted || self.keeps_secrets(&ticket);
                let whole_text = if may_attach { comment.whole_text } else { None };
                let edit =
                    Edit { change, text: signed(origin, &comment.text), whole_text, link_target };
                let written = edit.send(hosted.as_ref(), ticket).await?;
                self.record(origin, &event).await?;
                written
            }
            None => self.change_locally(origin, key, change, &comment.text, &event).await?,
        };
        written.ticket = self.sanitize(written.ticket)?;
        Ok(Some(written))
    }

    /// A dry run looks no ticket up, since its keys may be placeholders. So the project in a key
    /// says whether that ticket is restricted.
    async fn change_in_dry_run(
        &self,
        origin: &Origin,
        key: &TicketKey,
        change: Change<'_>,
        text: &str,
    ) -> Result<()> {
        if !self.projects.is_restricted(key.project()) {
            self.check_public(text).await?;
            if let Change::Link(link) = change
                && self.projects.is_restricted(link.to.project())
            {
                return Err(TicketError::NamesRestricted(link.to.to_string()).into());
            }
        }
        let comment = self.fit_comment(origin, text).await?;
        self.record(origin, &Event::DryRun(change.dry_run_event(key, &comment.text))).await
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
        // Read it again inside the transaction, so that another agent's change is not overwritten.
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
    /// Whether `ticket` still lacks this change. A move to the status that it has is an error.
    ///
    /// `text` is the comment as the tracker would give it back. `by` is its author, or `None` on a
    /// hosted tracker, where all agents share one account and the text itself names the author.
    pub(crate) fn is_needed(
        &self,
        ticket: &Ticket,
        text: &str,
        by: Option<&str>,
    ) -> Result<bool, TicketError> {
        let text = text.trim();
        match *self {
            Self::Move(status) if status == ticket.status => {
                Err(TicketError::SameStatus { key: ticket.key.clone(), status })
            }
            Self::Move(_) => Ok(true),
            Self::Link(link) => Ok(!ticket.links.contains(link)),
            Self::Comment => {
                let Some(latest) = ticket.history.last() else { return Ok(true) };
                let is_same_author = by.is_none() || latest.by.as_deref() == by;
                Ok(!is_same_author || latest.comment.trim() != text)
            }
            Self::Note => Ok(ticket.history.iter().all(|event| event.comment.trim() != text)),
        }
    }

    fn event(&self, key: &TicketKey, text: &str) -> TicketEvent {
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

    fn dry_run_event(&self, key: &TicketKey, text: &str) -> DryRun {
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
