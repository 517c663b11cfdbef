//! Which agent made each commit.

use qarail_policy::AgentName;
use qarail_policy::git::RepoPath;
use qarail_store::Record;
use serde::{Deserialize, Serialize};

/// The record of a commit that qarail made, stored under the commit's id. The commit's author is
/// not used, since anyone with a shell can set that.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub(crate) agent: AgentName,
    /// It was made for a restricted ticket, whichever branch it is on now.
    pub(crate) restricted: bool,
    /// The files that qarail itself put into it, or took out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) generated: Vec<RepoPath>,
}

impl Record for Provenance {
    const KIND: &'static str = "vcs_commit";
}

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn what_the_first_release_stored_is_read_whole() {
        let mut frozen = qarail_testkit::FrozenStore::open().await.unwrap();
        frozen.check_records::<super::Provenance>().await.unwrap();
    }
}
