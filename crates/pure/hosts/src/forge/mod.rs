//! What qarail asks of a host of pull requests, and the steps that are the same on all.

mod diff;
mod model;

use std::fmt::Debug;

use async_trait::async_trait;
use qarail_fault::{Code, Fault};

pub(crate) use self::diff::ChangedFile;
pub use self::diff::{Diff, FilePatch};
pub(crate) use self::model::Pipeline;
pub use self::model::{Check, CheckState, Comment, Proposal, PullRequest};
use crate::error::Result;
use crate::{HostError, Pages};

/// A commit seldom starts more workflows, and each costs a request.
pub(crate) const MAX_WORKFLOWS: usize = 20;

/// One repository on a host of pull requests. There is deliberately no way to merge.
#[async_trait]
pub trait Forge: Debug + Send + Sync {
    /// Fails if no pull request could be opened. Nothing is changed.
    async fn check_opening(&self) -> Result<()>;

    /// Sends the request that opens a pull request, once.
    async fn create(&self, proposal: &Proposal) -> Result<PullRequest>;

    /// Replaces the description of `pull`, and its title if one is given. A draft stays a draft.
    async fn edit(&self, pull: &PullRequest, title: Option<&str>, body: &str) -> Result<()>;

    /// Closes the pull request `number`.
    async fn close(&self, number: u64) -> Result<()>;

    /// The pull requests from this repository's own `branch`: the open ones, and recent others.
    async fn pulls_from(&self, branch: &str) -> Result<Vec<PullRequest>>;

    /// The pull request `number`, whether it is open, closed or merged.
    async fn pull_request(&self, number: u64) -> Result<PullRequest>;

    /// Its changes.
    async fn diff(&self, number: u64) -> Result<Diff>;

    /// The checks on its head.
    async fn checks(&self, pull: &PullRequest) -> Result<Listed<Check>>;

    /// The log of a check's [`job`](Check::job).
    async fn log(&self, job: u64) -> Result<String>;

    /// Its reviews and the comments on it.
    async fn comments(&self, number: u64) -> Result<Listed<Comment>>;
}

/// A pull request that is open on the forge.
#[derive(Debug)]
pub struct Opened {
    /// As the forge has it.
    pub pull_request: PullRequest,
    /// Whether it was open before.
    pub existing: bool,
}

impl dyn Forge {
    /// The open pull request from `branch`.
    pub async fn find(&self, branch: &str) -> Result<Option<PullRequest>> {
        Ok(self.pulls_from(branch).await?.into_iter().find(PullRequest::is_open))
    }

    /// Opens a pull request, or finds the one that is open.
    ///
    /// People have decided on one that was closed or merged, so no second is opened for the same work.
    /// That is the `recorded` one, and any whose head `is_on_branch`. Others only had the same name.
    pub async fn open(
        &self,
        proposal: &Proposal,
        recorded: Option<u64>,
        is_on_branch: impl Fn(&str) -> bool,
    ) -> Result<Opened> {
        let mut earlier = self.pulls_from(&proposal.branch).await?;
        if let Some(number) = recorded
            && earlier.iter().all(|pull| pull.number != number)
        {
            match self.pull_request(number).await {
                Ok(pull) if pull.branch == proposal.branch => earlier.push(pull),
                // The settings may have named another repository then.
                Ok(_) | Err(HostError::NotFound(_) | HostError::Gone(_)) => {}
                Err(error) => return Err(error),
            }
        }
        if let Some(open) = earlier.iter().find(|pull| pull.is_open()) {
            return Ok(Opened { pull_request: open.clone(), existing: true });
        }
        for pull in earlier {
            if recorded == Some(pull.number) || is_on_branch(&pull.head) {
                return Err(HostError::Ended { state: pull.state, url: pull.url });
            }
        }

        let opened = self.create_or_find(proposal).await?;
        let pull = &opened.pull_request;
        if proposal.draft && !pull.draft && !opened.existing {
            let is_closed = self.close(pull.number).await.is_ok();
            return Err(HostError::NotADraft { url: pull.url.clone(), is_closed });
        }
        Ok(opened)
    }

    async fn create_or_find(&self, proposal: &Proposal) -> Result<Opened> {
        let error = match self.create(proposal).await {
            Ok(pull_request) => return Ok(Opened { pull_request, existing: false }),
            Err(error) => error,
        };
        let existing = match error {
            // This call may have opened it without hearing so.
            HostError::OutcomeUnknown(_) => false,
            // Another call may have opened it meanwhile.
            HostError::Conflict(_) | HostError::Refused(_) => true,
            _ => return Err(error),
        };
        match self.find(&proposal.branch).await {
            Ok(Some(pull_request)) => Ok(Opened { pull_request, existing }),
            _ => Err(error),
        }
    }
}

/// What could be read of several lists. A token often may read one and not another.
#[derive(Debug)]
pub struct Listed<T> {
    /// The items of all the lists.
    pub items: Vec<T>,
    /// What could not be read.
    pub notes: Vec<String>,
    what: &'static str,
}

impl<T> Listed<T> {
    /// `what` names the items in notes.
    pub(crate) fn new(what: &'static str) -> Self {
        Self { items: Vec::new(), notes: Vec::new(), what }
    }

    pub(crate) async fn add(&mut self, pages: Pages<'_, T>) -> Result<()> {
        let items = self.read(pages).await?;
        self.items.extend(items);
        Ok(())
    }

    /// The items of `pages`, or none and a note.
    pub(crate) async fn read<Item>(&mut self, mut pages: Pages<'_, Item>) -> Result<Vec<Item>> {
        match pages.all().await {
            Ok(items) => {
                if !pages.is_complete() {
                    let note = format!("There are more {} than were read.", self.what);
                    self.notes.push(note);
                }
                Ok(items)
            }
            Err(error) => self.note(error).map(|()| Vec::new()),
        }
    }

    /// A spent rate limit is still an error.
    pub(crate) fn note(&mut self, error: HostError) -> Result<()> {
        if error.code() == Code::Limit {
            return Err(error);
        }
        self.notes.push(format!("Some {} could not be read: {error}.", self.what));
        Ok(())
    }
}

/// `title` for a forge on which a draft is known by how its title starts.
pub(crate) fn marked_title(mark: &str, is_draft: bool, title: &str) -> String {
    if is_draft { format!("{mark} {title}") } else { title.to_owned() }
}
