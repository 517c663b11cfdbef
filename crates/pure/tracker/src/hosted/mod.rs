//! Jira Cloud and GitHub Issues.
//!
//! An adapter builds requests and reads replies. Where one step needs several, it awaits each from
//! a [`Runner`], which is the caller's: nothing here opens a socket or needs a runtime.

mod error;
mod footer;
mod github;
mod jira;
mod pages;
mod reply;
mod request;
mod search;

use jiff::Timestamp;

pub use self::error::HostedError;
use self::error::Result;
pub use self::github::GitHub;
pub use self::jira::Jira;
pub use self::reply::Reply;
pub use self::request::{Attachment, Request, Runner};
use crate::{Filing, Link, LinkType, ProjectKey, Status, Ticket, TicketKey};

/// A tracker that someone else runs.
#[derive(Debug)]
#[non_exhaustive]
pub enum Hosted {
    /// Jira Cloud.
    Jira(Box<Jira>),
    /// GitHub Issues.
    GitHub(GitHub),
}

/// Calls the method of whichever adapter this is. They all have the same ones.
macro_rules! either {
    ($hosted:expr, $adapter:ident => $call:expr) => {
        match $hosted {
            Hosted::Jira($adapter) => $call,
            Hosted::GitHub($adapter) => $call,
        }
    };
}
use either;

/// The request that files a ticket, once every check that can come before it has passed.
#[derive(Debug)]
pub struct Creation {
    request: Request,
    project: ProjectKey,
    warnings: Vec<String>,
}

/// A ticket that the tracker has just made.
#[derive(Debug)]
#[non_exhaustive]
pub struct Created {
    /// The key that the tracker gave it.
    pub key: TicketKey,
    /// Where a person can read it.
    pub url: String,
    /// What it lacks, and why.
    pub warnings: Vec<String>,
}

impl Hosted {
    /// Tells this tracker from any other that a store has been used with.
    pub fn name(&self) -> String {
        either!(self, adapter => adapter.name())
    }

    /// A request that fails if the token is bad. Jira answers many others as for an anonymous user.
    pub fn login_check(&self) -> Option<Request> {
        match self {
            Self::Jira(jira) => Some(jira.api(&["myself"])),
            Self::GitHub(_) => None,
        }
    }

    /// Reads what came back for a [`Request`].
    pub fn read(&self, response: &http::Response<Vec<u8>>, now: Timestamp) -> Result<Reply> {
        let login_remedy = match self {
            Self::Jira(_) => jira::LOGIN_REMEDY,
            Self::GitHub(_) => github::LOGIN_REMEDY,
        };
        Reply::read(response, now, login_remedy)
    }

    /// Whether the tracker takes `markdown` as a body or a comment, with room for what qarail adds.
    pub fn fits(&self, markdown: &str) -> bool {
        either!(self, adapter => adapter.fits(markdown))
    }

    /// The ticket `key` with its comments, or the one that it has moved to.
    pub async fn get(&self, runner: &impl Runner, key: &TicketKey) -> Result<Ticket> {
        let mut ticket = self.get_without_comments(runner, key).await?;
        ticket.history = either!(self, adapter => adapter.comments(runner, &ticket.key).await?);
        for link in ticket.history.iter().filter_map(|event| Link::from_comment(&event.comment)) {
            // Jira shows a link of a type that it lacks as `relates`, and the comment corrects that.
            let stand_in = Link::new(LinkType::Relates, link.to.clone());
            ticket.links.retain(|other| *other != link && *other != stand_in);
            ticket.links.push(link);
        }
        Ok(ticket)
    }

    /// Like [`get`](Self::get), without the comments or the links that comments stand for.
    pub async fn get_without_comments(
        &self,
        runner: &impl Runner,
        key: &TicketKey,
    ) -> Result<Ticket> {
        let reply = runner.send(either!(self, adapter => adapter.issue(key))).await?;
        let ticket = either!(self, adapter => adapter.ticket(key.project(), &reply.json)?);
        ticket.ok_or_else(|| HostedError::NotFound(format!("`{key}` is a pull request")))
    }

    /// Refuses a restricted `project` that the tracker says is open to the public. Jira does not say.
    pub async fn check_private(&self, runner: &impl Runner, project: &ProjectKey) -> Result<()> {
        match self {
            Self::Jira(_) => Ok(()),
            Self::GitHub(github) => github.check_private(runner, project).await,
        }
    }

    /// Builds the request for `filing`. It only reads.
    pub async fn prepare(
        &self,
        runner: &impl Runner,
        filing: &Filing,
        evidence: &[Attachment],
    ) -> Result<Creation> {
        match self {
            Self::Jira(jira) => jira.prepare(runner, filing).await,
            Self::GitHub(github) => Ok(github.prepare(filing, evidence)),
        }
    }

    /// Sends that request, once.
    pub async fn create(&self, runner: &impl Runner, creation: Creation) -> Result<Created> {
        let Creation { request, project, warnings } = creation;
        let reply = runner.send(request).await?;
        let created = either!(self, adapter => adapter.created(&project, &reply.json));
        let Some(mut created) = created else {
            return Err(HostedError::Unreadable("it names no ticket").after_write());
        };
        created.warnings.extend(warnings);
        Ok(created)
    }

    /// Uploads `file`, where the tracker takes files.
    pub async fn attach(
        &self,
        runner: &impl Runner,
        key: &TicketKey,
        file: Attachment,
    ) -> Result<()> {
        if let Self::Jira(jira) = self {
            runner.send(jira.attach(key, file)).await?;
        }
        Ok(())
    }

    /// Adds a comment, without looking whether the ticket has it already.
    pub async fn comment(
        &self,
        runner: &impl Runner,
        key: &TicketKey,
        markdown: &str,
    ) -> Result<()> {
        let request = either!(self, adapter => adapter.comment(key, markdown));
        runner.send(request).await?;
        Ok(())
    }

    /// What a comment of `markdown` reads as when it comes back.
    pub fn as_read_back(&self, markdown: &str) -> String {
        either!(self, adapter => adapter.as_read_back(markdown))
    }

    /// Moves `ticket` to `status`, and returns it as the tracker then has it.
    pub async fn transition(
        &self,
        runner: &impl Runner,
        ticket: &Ticket,
        status: Status,
    ) -> Result<Ticket> {
        let sent = either!(self, adapter => adapter.transition(runner, ticket, status).await);
        let lost_reply = match sent {
            Ok(()) => None,
            Err(error @ HostedError::OutcomeUnknown(_)) => Some(error),
            Err(refusal) => return Err(refusal),
        };

        let after = self.get(runner, &ticket.key).await;
        let after = after.map_err(|cause| HostedError::OutcomeUnknown(Box::new(cause)))?;
        // Many workflows have one status for both `resolved` and `closed`.
        let became_fixed = after.status.is_fixed() && !ticket.status.is_fixed();
        if after.status == status || (became_fixed && status.is_fixed()) {
            return Ok(after);
        }
        if let Some(error) = lost_reply {
            return Err(error);
        }
        match self {
            // Jira made the transition, and its workflow led somewhere else.
            Self::Jira(_) => Ok(after),
            Self::GitHub(_) => Err(HostedError::Forbidden(
                "the tracker took the request and dropped the change".to_owned(),
            )),
        }
    }

    /// Links `ticket` to `other`. Where the tracker has no such link, a comment says it.
    pub async fn link(
        &self,
        runner: &impl Runner,
        ticket: &Ticket,
        kind: LinkType,
        other: &Ticket,
    ) -> Result<()> {
        let key = &ticket.key;
        let link = Link::new(kind, other.key.clone());
        // A tracker's own links show at both ends, which would reveal the restricted ticket.
        if ticket.restricted != other.restricted {
            return self.comment(runner, key, &link.one_sided_comment()).await;
        }
        let is_exact = either!(self, adapter => adapter.link(runner, key, &link).await?);
        if !is_exact {
            self.comment(runner, key, &link.comment()).await?;
        }
        Ok(())
    }
}
