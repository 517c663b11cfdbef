//! What one process remembers of a repository from one piece of work to the next.

use std::time::Duration;

use tokio::sync::OnceCell;

use crate::Repo;
use crate::listings::Listings;

const REMOTE_TIMEOUT: Duration = Duration::from_secs(5);

/// Answers that are slow to get again. Share it between every [`Repo`] on one checkout.
#[derive(Debug, Default)]
pub struct Memory {
    pub(crate) listings: Listings,
    remote_default: OnceCell<Option<String>>,
}

impl Repo {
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
