//! What one process remembers of a repository from one piece of work to the next.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use qarail_policy::AgentName;
use tokio::sync::OnceCell;

use crate::Repo;
use crate::listings::Listings;

const REMOTE_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ALTERED_LINES: usize = 10_000;

/// Share it between every [`Repo`] of one repository.
#[derive(Debug, Default)]
pub struct Memory {
    listings: Mutex<HashMap<PathBuf, Arc<Listings>>>,
    remote_default: OnceCell<Option<String>>,
    last_branches: Mutex<HashMap<AgentName, String>>,
    altered_lines: Mutex<HashSet<String>>,
}

impl Memory {
    /// The branch that `agent` last made or switched to in this process.
    pub fn last_branch(&self, agent: &AgentName) -> Option<String> {
        lock(&self.last_branches).get(agent).cloned()
    }

    /// Notes that `agent` works on `branch` from now on.
    pub fn set_last_branch(&self, agent: &AgentName, branch: &str) {
        lock(&self.last_branches).insert(agent.clone(), branch.to_owned());
    }

    /// Notes that an agent was shown `line` in place of what a file really has.
    pub fn note_altered_line(&self, line: &str) {
        let mut lines = lock(&self.altered_lines);
        if lines.len() < MAX_ALTERED_LINES {
            lines.insert(line.trim().to_owned());
        }
    }

    /// Whether `line` was [noted](Self::note_altered_line), whatever its indentation.
    pub fn is_altered_line(&self, line: &str) -> bool {
        lock(&self.altered_lines).contains(line.trim())
    }

    /// The listings of the working tree at `root`.
    pub(crate) fn listings(&self, root: &Path) -> Arc<Listings> {
        let mut listings = lock(&self.listings);
        if !listings.contains_key(root) {
            listings.retain(|other, _| other.exists());
        }
        Arc::clone(listings.entry(root.to_owned()).or_default())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Repo {
    /// What this process remembers of the repository.
    pub fn memory(&self) -> &Memory {
        &self.settings.memory
    }

    /// Asks the remote for its default branch, unless it has been asked before.
    pub async fn ask_remote_default(&self) {
        // A failure is ignored so that work can go on offline. A push asks again, and needs an
        // answer.
        let ask = || async {
            let refs = tokio::time::timeout(REMOTE_TIMEOUT, self.remote_refs(&[])).await;
            refs.ok()?.ok()?.default_branch().map(str::to_owned)
        };
        self.settings.memory.remote_default.get_or_init(ask).await;
    }

    /// What the remote answered to [`ask_remote_default`](Self::ask_remote_default).
    pub fn remembered_remote_default(&self) -> Option<String> {
        self.settings.memory.remote_default.get()?.clone()
    }
}
