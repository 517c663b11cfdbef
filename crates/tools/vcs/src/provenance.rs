use qarail_policy::AgentName;
use qarail_store::Record;
use serde::{Deserialize, Serialize};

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

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn what_the_first_release_stored_is_read_whole() {
        let mut frozen = qarail_testkit::FrozenStore::open().await.unwrap();
        frozen.check_records::<super::Provenance>().await.unwrap();
    }
}
