//! Which agent wrote each uncommitted file. This belongs to no run, so a new run resets nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use qarail_policy::AgentName;
use qarail_policy::git::RepoPath;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::{Record, Store, Transaction};

/// This many writes are gathered apart, before the whole list is stored again.
const MAX_RECENT: usize = 64;

/// The files that one agent has written in one checkout, and has not committed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Writes {
    /// Their paths.
    pub paths: BTreeSet<RepoPath>,
    /// How it left each. Release 1 did not record that.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub marks: BTreeMap<RepoPath, WriteMark>,
    /// The files that had someone else's changes when the agent began on its branch.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub found: BTreeSet<RepoPath>,
}

/// What tells whether a file is still as an agent left it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WriteMark {
    /// The branch that it was written for.
    pub branch: String,
    /// The process that wrote it, which tells apart two servers that run as the same agent.
    pub process: u32,
    /// The digest of what was written, or `None` if the file was deleted.
    pub digest: Option<String>,
    /// The digest before that. The mark is stored first, so the write may have failed.
    pub earlier_digest: Option<String>,
}

impl Writes {
    /// Notes that the agent has left `path` as `mark` says.
    pub fn insert(&mut self, path: RepoPath, mark: WriteMark) {
        self.found.remove(&path);
        self.paths.insert(path.clone());
        self.marks.insert(path, mark);
    }

    /// Forgets each file for which `keep` is false.
    pub fn retain(&mut self, keep: impl Fn(&RepoPath) -> bool) {
        self.paths.retain(&keep);
        self.marks.retain(|path, _| keep(path));
    }
}

impl Record for Writes {
    const KIND: &'static str = "vcs_writes";
}

/// The writes since an agent's [`Writes`] were last stored.
#[derive(Default, Serialize, Deserialize)]
struct RecentWrites {
    marks: BTreeMap<RepoPath, WriteMark>,
}

impl RecentWrites {
    fn on_top_of(self, earlier: Option<Writes>) -> Writes {
        let mut writes = earlier.unwrap_or_default();
        for (path, mark) in self.marks {
            writes.insert(path, mark);
        }
        writes
    }
}

impl Record for RecentWrites {
    const KIND: &'static str = "vcs_recent_writes";
}

/// Names a checkout among those of every machine that shares the store.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CheckoutKey(String);

impl CheckoutKey {
    /// The key as it is stored.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn for_agent(&self, agent: &AgentName) -> String {
        format!("{agent}\n{}", self.0)
    }
}

impl Store {
    /// The key of the checkout at `root` on this machine.
    pub fn checkout_key(&self, root: &Path) -> Result<CheckoutKey> {
        Ok(CheckoutKey(format!("{}{}", self.machine()?, root.display())))
    }

    /// The key of the [`Stage`](crate::Stage) of `run` in the checkout at `root`.
    pub fn stage_key(&self, run: &str, root: &Path) -> Result<String> {
        Ok(format!("{run}\n{}", self.checkout_key(root)?.as_str()))
    }

    /// What `agent` has written in `checkout`.
    pub async fn writes(&self, checkout: &CheckoutKey, agent: &AgentName) -> Result<Writes> {
        let key = checkout.for_agent(agent);
        let mut reader = self.read().await?;
        // In this order, a write that moves from one record to the other is seen in at least one.
        let recent: RecentWrites = reader.record(&key).await?.unwrap_or_default();
        Ok(recent.on_top_of(reader.record(&key).await?))
    }

    /// Each file that one of `agents` has written in `checkout`, with that agent.
    pub async fn authors(
        &self,
        checkout: &CheckoutKey,
        agents: &[&AgentName],
    ) -> Result<BTreeMap<RepoPath, AgentName>> {
        let mut authors = BTreeMap::new();
        for &agent in agents {
            for path in self.writes(checkout, agent).await?.paths {
                authors.insert(path, agent.clone());
            }
        }
        Ok(authors)
    }
}

impl Transaction {
    /// Replaces the list of what `agent` has written in `checkout`.
    pub async fn put_writes(
        &mut self,
        checkout: &CheckoutKey,
        agent: &AgentName,
        writes: &Writes,
    ) -> Result<()> {
        let key = checkout.for_agent(agent);
        self.remove_record::<RecentWrites>(&key).await?;
        self.put_record(&key, writes).await
    }

    /// Adds one file to that list.
    pub async fn add_write(
        &mut self,
        checkout: &CheckoutKey,
        agent: &AgentName,
        path: RepoPath,
        mark: WriteMark,
    ) -> Result<()> {
        let key = checkout.for_agent(agent);
        let mut recent: RecentWrites = self.record(&key).await?.unwrap_or_default();
        recent.marks.insert(path, mark);
        if recent.marks.len() < MAX_RECENT {
            return self.put_record(&key, &recent).await;
        }
        let writes = recent.on_top_of(self.record(&key).await?);
        self.put_writes(checkout, agent, &writes).await
    }
}
