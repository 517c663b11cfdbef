//! Which agent made each commit.

use qarail_policy::AgentName;
use qarail_policy::git::RepoPath;
use serde::{Deserialize, Serialize};

use crate::Record;

/// The record of a commit that qarail made, stored under the commit's id. The commit's author is
/// not used, since anyone with a shell can set that.
#[derive(Debug, Serialize, Deserialize)]
pub struct Provenance {
    /// Who made it.
    pub agent: AgentName,
    /// It was made for a restricted ticket, whichever branch it is on now.
    pub restricted: bool,
    /// The files that qarail itself put into it, or took out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub generated: Vec<RepoPath>,
}

impl Record for Provenance {
    const KIND: &'static str = "vcs_commit";
}
