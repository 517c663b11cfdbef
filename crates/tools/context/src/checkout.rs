//! The checkout, and what the rails remember of it. None of that belongs to a run, so a new run
//! resets nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::time::{Duration, SystemTime};

use qarail_exec::FileLock;
use qarail_fault::Code;
use qarail_policy::AgentName;
use qarail_policy::git::{CommitId, RepoPath};
use qarail_repo::{Repo, RepoError, Settings};
use qarail_store::{Record, Transaction};
use qarail_tracker::TicketKey;
use serde::{Deserialize, Serialize};

use crate::{Context, ToolError};

const LOCK: &str = "checkout.lock";

/// The target's repository, under the configuration's settings.
pub fn repo(context: &Context) -> Result<Repo, RepoError> {
    let config = context.config();
    let mut settings = Settings::default();
    settings.remote = config.vcs.remote.clone();
    settings.default_branch = config.target.default_branch.clone();
    settings.run_hooks = config.vcs.run_hooks;
    settings.deadline = Duration::from_secs(config.vcs.timeout_s.get().into());
    settings.listings = context.shared();
    Repo::open(context.root(), settings)
}

/// Keeps every other call, in any process, from changing the checkout.
pub async fn lock(context: &Context) -> Result<FileLock, ToolError> {
    const PATIENCE: Duration = Duration::from_secs(30);
    let path = context.state_dir().join(LOCK);
    let unusable = |cause| {
        let message = format!("could not lock `{}`: {cause}", path.display());
        ToolError::new(Code::Unavailable, message, "check that the state folder is writable")
    };
    let lock = FileLock::acquire(&path, PATIENCE).await.map_err(unusable)?.ok_or_else(|| {
        let message = "another call is still changing or testing the checkout";
        ToolError::new(Code::Conflict, message, "try again once it has ended")
    })?;
    File::open(&path).and_then(|file| file.set_modified(SystemTime::now())).map_err(unusable)?;
    Ok(lock)
}

/// Stays the same for as long as no call takes the [`lock`].
pub fn turn(context: &Context) -> Option<SystemTime> {
    context.state_dir().join(LOCK).metadata().ok()?.modified().ok()
}

/// The files that one agent has written in one checkout, and has not committed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Writes {
    /// Their paths.
    pub paths: BTreeSet<RepoPath>,
}

impl Record for Writes {
    const KIND: &'static str = "vcs_writes";
}

impl Writes {
    /// The key of those of the context's agent.
    pub fn key(context: &Context) -> Result<String, ToolError> {
        Ok(format!("{}\n{}", context.agent().name(), context.checkout_key()?))
    }

    /// Those of the context's agent.
    pub async fn load(context: &Context) -> Result<Self, ToolError> {
        let key = Self::key(context)?;
        Ok(context.store().read().await?.record(&key).await?.unwrap_or_default())
    }

    /// Who wrote each uncommitted file that the other agents have written in this checkout.
    pub async fn of_others(context: &Context) -> Result<BTreeMap<RepoPath, AgentName>, ToolError> {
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
pub struct Binding {
    /// Its name.
    pub branch: String,
    /// Its ticket.
    pub ticket: Option<TicketKey>,
    /// Once set it stays, even if the branch is deleted and made again.
    pub restricted: bool,
    /// Its latest `open_pr`.
    pub proposal: Option<Proposed>,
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
}

impl Record for Binding {
    const KIND: &'static str = "vcs_branch";
}

impl Binding {
    /// What `branch` is for. On some file systems, names that differ only in case are one branch.
    pub async fn load(context: &Context, branch: &str) -> Result<Self, ToolError> {
        let stored = context.store().read().await?.record(&branch.to_lowercase()).await?;
        Ok(Self { branch: branch.to_owned(), ..stored.unwrap_or_default() })
    }

    /// Stores it.
    pub async fn save(&self, transaction: &mut Transaction) -> Result<(), ToolError> {
        Ok(transaction.put_record(&self.branch.to_lowercase(), self).await?)
    }
}
