//! What qarail asks of a host that keeps tickets, and the steps that are the same on all.

mod footer;
pub(crate) mod issue;
mod search;

use std::fmt::Debug;

use async_trait::async_trait;
use qarail_forge::inert;
use qarail_tracker::{Event, Filing, Link, LinkType, ProjectKey, Status, Ticket, TicketKey};
use serde_json::Value;

pub(crate) use self::footer::footer;
pub use self::search::Selection;
pub(crate) use self::search::whole;
use crate::error::Result;
use crate::{Attachment, HostError, Pages};

/// Of GitHub's 65,536 characters, the rest is for the evidence and the footer.
const MAX_BODY_CHARS: usize = 36_000;

/// A tracker that someone else runs. The methods with a body suit one whose text is Markdown.
#[async_trait]
pub trait Tracker: Debug + Send + Sync {
    /// Tells this tracker from any other that a store has been used with.
    fn name(&self) -> String;

    /// Whether the tracker takes `markdown` as a body or a comment, with room for what qarail adds.
    fn fits(&self, markdown: &str) -> bool {
        inert(markdown).chars().count() <= MAX_BODY_CHARS
    }

    /// What a comment of `markdown` reads as when it comes back.
    fn as_read_back(&self, markdown: &str) -> String {
        inert(markdown)
    }

    /// The ticket `key` without its comments, or the one that it has moved to. One that is known
    /// to have been deleted is [`HostError::Gone`].
    async fn ticket(&self, key: &TicketKey) -> Result<Ticket>;

    /// The comments on `key`, oldest first.
    async fn comments(&self, key: &TicketKey) -> Result<Vec<Event>>;

    /// The tickets of `project` that `selection` describes, newest first.
    fn list(&self, project: &ProjectKey, selection: &Selection) -> Pages<'_, Ticket>;

    /// The tickets of `projects` that the tracker's index finds for one of qarail's tags.
    async fn tagged(&self, projects: &[ProjectKey], tag: &str) -> Result<Vec<Ticket>> {
        let selection = Selection { words: Some(issue::search_word(tag)), ..Selection::default() };
        let mut tickets = Vec::new();
        for project in projects {
            tickets.extend(whole(self.list(project, &selection)).await?);
        }
        Ok(tickets)
    }

    /// Whether a new ticket shows in a list long before a search finds it.
    fn has_slow_index(&self) -> bool {
        false
    }

    /// The lists in which the ticket of `filing` would be. Unlike a search, a plain list does not lag.
    fn marker_searches(&self, filing: &Filing) -> Vec<Pages<'_, Ticket>> {
        vec![self.list(&filing.draft.project, &Selection::since(filing))]
    }

    /// Refuses a restricted `project` that the tracker says is open to others than its members.
    async fn check_private(&self, project: &ProjectKey) -> Result<()>;

    /// Fails if no ticket could be filed in `project`, and otherwise says what one would lack.
    /// Nothing is changed.
    async fn check_filing(&self, project: &ProjectKey) -> Result<Vec<String>>;

    /// Fails if the token is bad, for a tracker that would otherwise just find nothing.
    async fn check_login(&self) -> Result<()> {
        Ok(())
    }

    /// Works out what to send for `filing`. It only reads.
    async fn prepare(&self, filing: &Filing, evidence: &[Attachment]) -> Result<Creation>;

    /// Sends that, once.
    async fn create(&self, creation: Creation) -> Result<Created>;

    /// Uploads `file`, where the tracker takes files.
    async fn attach(&self, key: &TicketKey, file: Attachment) -> Result<()>;

    /// Adds a comment, without looking whether the ticket has it already.
    async fn comment(&self, key: &TicketKey, markdown: &str) -> Result<()>;

    /// Sends what moves `ticket` to `status`.
    async fn send_move(&self, ticket: &Ticket, status: Status) -> Result<()>;

    /// Whether a move that the tracker accepted may rightly end at another status.
    fn has_workflows(&self) -> bool {
        false
    }

    /// Makes the tracker's own link that is closest to `link`. Returns whether that reads back as
    /// `link`, so that no comment has to say it.
    async fn send_link(&self, key: &TicketKey, link: &Link) -> Result<bool>;
}

/// What is sent to file a ticket, once every check that can come before has passed.
#[derive(Debug)]
pub struct Creation {
    pub(crate) project: ProjectKey,
    pub(crate) body: Value,
    /// The labels that have to be made first.
    pub(crate) new_labels: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl Creation {
    pub(crate) fn new(filing: &Filing, body: Value) -> Self {
        let project = filing.draft.project.clone();
        Self { project, body, new_labels: Vec::new(), warnings: Vec::new() }
    }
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

impl dyn Tracker + '_ {
    /// The ticket `key` with its comments, or the one that it has moved to.
    pub async fn get(&self, key: &TicketKey) -> Result<Ticket> {
        let mut ticket = self.ticket(key).await?;
        ticket.history = self.comments(&ticket.key).await?;
        for link in ticket.history.iter().filter_map(|event| Link::from_comment(&event.comment)) {
            // Jira shows a link of a type that it lacks as `relates`, and the comment corrects that.
            let stand_in = Link::new(LinkType::Relates, link.to.clone());
            ticket.links.retain(|other| *other != link && *other != stand_in);
            ticket.links.push(link);
        }
        Ok(ticket)
    }

    /// Moves `ticket` to `status`, and returns it as the tracker then has it.
    pub async fn transition(&self, ticket: &Ticket, status: Status) -> Result<Ticket> {
        let lost_reply = match self.send_move(ticket, status).await {
            Ok(()) => None,
            Err(error @ HostError::OutcomeUnknown(_)) => Some(error),
            Err(refusal) => return Err(refusal),
        };

        let after = self.get(&ticket.key).await;
        let after = after.map_err(|cause| HostError::OutcomeUnknown(Box::new(cause)))?;
        // Many workflows have one status for both `resolved` and `closed`.
        let became_fixed = after.status.is_fixed() && !ticket.status.is_fixed();
        if after.status == status || (became_fixed && status.is_fixed()) {
            return Ok(after);
        }
        if let Some(error) = lost_reply {
            return Err(error);
        }
        if self.has_workflows() {
            return Ok(after);
        }
        Err(HostError::Forbidden("the tracker took the request and dropped the change".to_owned()))
    }

    /// Links `ticket` to `other`. Where the tracker has no such link, a comment says it.
    pub async fn link(&self, ticket: &Ticket, kind: LinkType, other: &Ticket) -> Result<()> {
        let key = &ticket.key;
        let link = Link::new(kind, other.key.clone());
        // A tracker's own links show at both ends, which would reveal the restricted ticket.
        if ticket.restricted != other.restricted || key.project() != other.key.project() {
            return self.comment(key, &link.one_sided_comment()).await;
        }
        if !self.send_link(key, &link).await? {
            self.comment(key, &link.comment()).await?;
        }
        Ok(())
    }
}
