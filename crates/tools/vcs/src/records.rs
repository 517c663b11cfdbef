//! What the rails remember. None of it belongs to a run, so a new run resets nothing.

use std::collections::{BTreeMap, BTreeSet};

use qarail_context::{Context, ToolError};
use qarail_policy::AgentName;
use qarail_policy::git::{CommitId, RepoPath};
use qarail_store::Record;
use qarail_tracker::TicketKey;
use serde::{Deserialize, Serialize};

/// The files that one agent has written in one checkout, and has not committed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Writes {
    pub(crate) paths: BTreeSet<RepoPath>,
}

impl Record for Writes {
    const KIND: &'static str = "vcs_writes";
}

impl Writes {
    pub(crate) fn key(context: &Context) -> Result<String, ToolError> {
        Ok(format!("{}\n{}", context.agent().name(), context.checkout_key()?))
    }

    pub(crate) async fn load(context: &Context) -> Result<Self, ToolError> {
        let key = Self::key(context)?;
        Ok(context.store().read().await?.record(&key).await?.unwrap_or_default())
    }

    /// Who wrote each uncommitted file that the other agents have written in this checkout.
    pub(crate) async fn of_others(
        context: &Context,
    ) -> Result<BTreeMap<RepoPath, AgentName>, ToolError> {
        let mut authors = BTreeMap::new();
        for name in context.config().agents.keys().filter(|name| *name != context.agent().name()) {
            let writes = Self::load(&context.for_agent(name.as_str())?).await?;
            authors.extend(writes.paths.into_iter().map(|path| (path, name.clone())));
        }
        Ok(authors)
    }
}

/// What a branch is for.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Binding {
    pub(crate) ticket: Option<TicketKey>,
    /// Once set it stays, even if the branch is deleted and made again.
    pub(crate) restricted: bool,
    pub(crate) proposal: Option<Proposed>,
}

/// The latest `open_pr` of a branch.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Proposed {
    pub(crate) head: CommitId,
    pub(crate) base: String,
    pub(crate) number: Option<u64>,
}

impl Record for Binding {
    const KIND: &'static str = "vcs_branch";
}

impl Binding {
    /// On some file systems, names that differ only in case are one branch.
    pub(crate) fn key(branch: &str) -> String {
        branch.to_lowercase()
    }

    pub(crate) async fn load(context: &Context, branch: &str) -> Result<Self, ToolError> {
        Ok(context.store().read().await?.record(&Self::key(branch)).await?.unwrap_or_default())
    }
}

/// A commit that qarail made, under its id. Unlike an author's name, a shell cannot set this.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub(crate) agent: AgentName,
    /// It was made for a restricted ticket, whichever branch it is on now.
    pub(crate) restricted: bool,
}

impl Record for Provenance {
    const KIND: &'static str = "vcs_commit";
}
