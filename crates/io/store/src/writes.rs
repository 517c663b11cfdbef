//! Which agent wrote each uncommitted file. This belongs to no run, so a new run resets nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use qarail_policy::AgentName;
use qarail_policy::git::RepoPath;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::{Record, Store, Transaction};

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
    /// Forgets each file for which `keep` is false.
    pub fn retain(&mut self, keep: impl Fn(&RepoPath) -> bool) {
        self.paths.retain(&keep);
        self.marks.retain(|path, _| keep(path));
    }
}

impl Record for Writes {
    const KIND: &'static str = "vcs_writes";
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
        let stored = self.read().await?.record(&checkout.for_agent(agent)).await?;
        Ok(stored.unwrap_or_default())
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
        self.put_record(&checkout.for_agent(agent), writes).await
    }
}
