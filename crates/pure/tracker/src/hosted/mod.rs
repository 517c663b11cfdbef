//! Jira Cloud and GitHub Issues.
//!
//! An adapter builds requests and reads replies. Where one step needs several, it awaits each from
//! a [`Runner`], which is the caller's: nothing here opens a socket or needs a runtime.

mod error;
mod github;
mod jira;
mod pages;
mod reply;
mod request;

use jiff::Timestamp;

pub use self::error::HostedError;
use self::error::Result;
pub use self::github::GitHub;
pub use self::jira::Jira;
use self::pages::Pages;
pub use self::reply::Reply;
pub use self::request::{Attachment, Request, Runner};
use crate::text::{head, joined};
use crate::{Filing, Found, Link, LinkType, ProjectKey, Query, Status, Ticket, TicketKey, tags};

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

/// Which of a project's tickets to list, newest first. The tracker may return more than these.
#[derive(Debug, Default)]
struct Selection {
    labels: Vec<String>,
    is_open: Option<bool>,
    /// Whole words, for the tracker's index.
    words: Option<String>,
}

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
    /// Its key.
    pub key: TicketKey,
    /// Where a person can read it.
    pub url: String,
    /// What it lacks, and why.
    pub warnings: Vec<String>,
}

impl Hosted {
    /// Tells this tracker from any other that a store has been used with.
    pub fn name(&self) -> String {
        either!(self, it => it.name())
    }

    /// A request that fails unless the token is good, where others might not.
    pub fn login_check(&self) -> Option<Request> {
        match self {
            Self::Jira(jira) => Some(jira.api(&["myself"])),
            Self::GitHub(_) => None,
        }
    }

    /// Reads what came back for a [`Request`].
    pub fn read(&self, response: &http::Response<Vec<u8>>, now: Timestamp) -> Result<Reply> {
        let login = match self {
            Self::Jira(_) => jira::LOGIN,
            Self::GitHub(_) => github::LOGIN,
        };
        Reply::read(response, now, login)
    }

    /// Whether the tracker takes `markdown` as a body or a comment, with room for what qarail adds.
    pub fn fits(&self, markdown: &str) -> bool {
        either!(self, it => it.fits(markdown))
    }

    /// The ticket `key` with its comments, or the one that it has moved to.
    pub async fn get(&self, runner: &impl Runner, key: &TicketKey) -> Result<Ticket> {
        let mut ticket = self.peek(runner, key).await?;
        ticket.history = either!(self, it => it.comments(runner, &ticket.key).await?);
        for link in ticket.history.iter().filter_map(|event| Link::from_comment(&event.comment)) {
            let stand_in = Link::new(LinkType::Relates, link.to.clone());
            ticket.links.retain(|other| *other != link && *other != stand_in);
            ticket.links.push(link);
        }
        Ok(ticket)
    }

    /// The same without the comments, or the links that comments stand for.
    pub async fn peek(&self, runner: &impl Runner, key: &TicketKey) -> Result<Ticket> {
        let reply = runner.send(either!(self, it => it.issue(key))).await?;
        let ticket = either!(self, it => it.ticket(key.project(), &reply.json)?);
        ticket.ok_or_else(|| HostedError::NotFound(format!("`{key}` is a pull request")))
    }

    /// The tickets of `project` that match `query`.
    ///
    /// No tracker finds a part of a word, so the newest tickets are read and matched here. Only
    /// beyond those is the tracker's index of whole words asked.
    pub async fn search(
        &self,
        runner: &impl Runner,
        project: &ProjectKey,
        query: &Query,
    ) -> Result<Found> {
        let is_open = query.status.map(Status::is_open);
        let mut selection = Selection { labels: tags::wanted(query), is_open, words: None };
        let mut found = self.sift(runner, project, &selection, query).await?;
        let words = query.needle().map(|text| text.replace(|c: char| !c.is_alphanumeric(), " "));
        selection.words = words.map(|words| joined(head(&words, 150), " "));
        if found.partial && selection.words.as_ref().is_some_and(|words| !words.is_empty()) {
            let mut older = self.sift(runner, project, &selection, query).await?.tickets;
            older.retain(|ticket| found.tickets.iter().all(|newer| newer.key != ticket.key));
            found.tickets.extend(older);
        }
        Ok(found)
    }

    async fn sift(
        &self,
        runner: &impl Runner,
        project: &ProjectKey,
        selection: &Selection,
        query: &Query,
    ) -> Result<Found> {
        let mut pages = self.list(project, selection);
        let mut tickets = Vec::new();
        while let Some(page) = pages.next(runner).await? {
            tickets
                .extend(self.tickets(project, &page)?.into_iter().filter(|it| query.matches(it)));
            if tickets.len() >= query.limit as usize {
                return Ok(Found { tickets, partial: false });
            }
        }
        Ok(Found { tickets, partial: !pages.is_complete() })
    }

    /// One page of the newest open tickets of `project`.
    pub async fn newest_open(
        &self,
        runner: &impl Runner,
        project: &ProjectKey,
    ) -> Result<Vec<Ticket>> {
        let selection = Selection { is_open: Some(true), ..Selection::default() };
        let page = self.list(project, &selection).next(runner).await?;
        self.tickets(project, &page.unwrap_or_default())
    }

    /// The ticket that carries the marker of `filing`. Finding none does not prove that there is none.
    pub async fn find(&self, runner: &impl Runner, filing: &Filing) -> Result<Option<Ticket>> {
        let (project, marker) = (&filing.draft.project, tags::marker(filing));
        for mut pages in either!(self, it => it.places_to_look(filing)) {
            while let Some(page) = pages.next(runner).await? {
                let is_marked =
                    |it: &Ticket| it.labels.contains(&marker) || it.body.contains(&marker);
                // The oldest, since a later one can only be a copy.
                if let Some(ticket) = self.tickets(project, &page)?.into_iter().rfind(is_marked) {
                    return Ok(Some(ticket));
                }
            }
        }
        Ok(None)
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
        let created = either!(self, it => it.created(&project, &reply.json));
        let mut created =
            created.ok_or(HostedError::Unreadable("it names no ticket").after_write())?;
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
        match self {
            Self::Jira(jira) => runner.send(jira.attach(key, file)).await.map(drop),
            Self::GitHub(_) => Ok(()),
        }
    }

    /// Adds a comment.
    pub async fn comment(
        &self,
        runner: &impl Runner,
        key: &TicketKey,
        markdown: &str,
    ) -> Result<()> {
        runner.send(either!(self, it => it.comment(key, markdown))).await.map(drop)
    }

    /// What a comment of `markdown` reads as when it comes back.
    pub fn echo(&self, markdown: &str) -> String {
        either!(self, it => it.echo(markdown))
    }

    /// Moves `ticket` to `status`, and returns it as the tracker then has it.
    pub async fn transition(
        &self,
        runner: &impl Runner,
        ticket: &Ticket,
        status: Status,
    ) -> Result<Ticket> {
        let sent = either!(self, it => it.transition(runner, ticket, status).await);
        if matches!(sent, Ok(()) | Err(HostedError::OutcomeUnknown(_))) {
            let now = self.get(runner, &ticket.key).await;
            let now = now.map_err(|cause| HostedError::OutcomeUnknown(Box::new(cause)))?;
            // Many workflows have one status for both `resolved` and `closed`.
            let is_now_fixed = now.status.is_fixed() && !ticket.status.is_fixed();
            let has_arrived = now.status == status || (is_now_fixed && status.is_fixed());
            let is_workflows_choice = sent.is_ok() && matches!(self, Self::Jira(_));
            if has_arrived || is_workflows_choice {
                return Ok(now);
            }
        }
        sent?;
        Err(HostedError::Forbidden(
            "the tracker took the request and dropped the change".to_owned(),
        ))
    }

    /// Links `ticket` to `other`. Where the tracker has no such link, a comment says it.
    pub async fn link(
        &self,
        runner: &impl Runner,
        ticket: &Ticket,
        kind: LinkType,
        other: &Ticket,
    ) -> Result<()> {
        // A tracker's own links show at both ends.
        let is_one_sided = ticket.restricted != other.restricted;
        let (key, link) = (&ticket.key, Link::new(kind, other.key.clone()));
        if !is_one_sided && either!(self, it => it.link(runner, key, &link).await?) {
            return Ok(());
        }
        self.comment(runner, key, &link.comment(is_one_sided)).await
    }

    fn list(&self, project: &ProjectKey, selection: &Selection) -> Pages {
        either!(self, it => it.list(project, selection))
    }

    fn tickets(&self, project: &ProjectKey, page: &[serde_json::Value]) -> Result<Vec<Ticket>> {
        let read = |issue| either!(self, it => it.ticket(project, issue)).transpose();
        page.iter().filter_map(read).collect()
    }
}

/// The lines below a ticket's body: its evidence, where `fits` allows, and who filed it.
fn footer(filing: &Filing, body: &str, fits: impl Fn(&str) -> bool) -> String {
    let line = |evidence: &qarail_envelope::Evidence| {
        let address = evidence.uri.as_str().replace('`', "");
        joined(&format!("- {} `{address}` {}", evidence.kind, evidence.note), " ")
    };
    let lines: Vec<_> = filing.draft.evidence.iter().map(line).collect();
    let evidence = format!("### Evidence\n\n{}\n\n", lines.join("\n"));
    let is_listed = !lines.is_empty() && fits(&format!("{body}\n\n{evidence}"));
    let evidence = if is_listed { evidence.as_str() } else { "" };
    format!(
        "{evidence}---\n\nFiled by agent {} through qarail: `{}`",
        filing.agent,
        tags::marker(filing)
    )
}
