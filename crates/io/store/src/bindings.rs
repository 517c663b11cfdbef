//! What each branch is for. A binding belongs to no run, so a new run resets nothing.

use qarail_policy::git::CommitId;
use qarail_tracker::TicketKey;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::{Record, Store, Transaction};

/// Ties a branch to the ticket that it fixes.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Binding {
    /// The branch's name.
    pub branch: String,
    /// The ticket that it was made or proposed for.
    pub ticket: Option<TicketKey>,
    /// Whether no agent may push it. This stays set even if the branch is deleted and made again.
    pub restricted: bool,
    /// Its latest `open_pr`.
    pub proposal: Option<Proposed>,
    /// The commit that it had before any work of its own, if qarail made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<CommitId>,
    /// The commits that it started with, and that a person had made and not pushed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inherited: Vec<CommitId>,
    /// The commit that `sync_branch` last began to merge into it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merging: Option<CommitId>,
}

/// A branch as `open_pr` proposed it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Proposed {
    /// Its commit then.
    pub head: CommitId,
    /// The branch that it is meant for.
    pub base: String,
    /// The pull request's number, on a forge.
    pub number: Option<u64>,
    /// A digest of the agent's title and text, which tells a repeat from a correction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text_digest: Option<String>,
    /// A digest of the description below the verdict, which shows whether people have edited it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body_digest: Option<String>,
}

impl Record for Binding {
    const KIND: &'static str = "vcs_branch";
}

/// On some file systems, names that differ only in case are one branch.
fn key(branch: &str) -> String {
    branch.to_lowercase()
}

impl Store {
    /// What `branch` is for. A branch that qarail has not seen is for nothing.
    pub async fn binding(&self, branch: &str) -> Result<Binding> {
        let stored = self.read().await?.record(&key(branch)).await?;
        Ok(Binding { branch: branch.to_owned(), ..stored.unwrap_or_default() })
    }
}

impl Transaction {
    /// Stores `binding` in place of the branch's earlier one.
    pub async fn put_binding(&mut self, binding: &Binding) -> Result<()> {
        self.put_record(&key(&binding.branch), binding).await
    }
}
