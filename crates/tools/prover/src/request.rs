//! What a proof is asked to judge.

use std::convert::Infallible;
use std::str::FromStr;

use qarail_config::TestCommand;

use crate::Requester;

/// One request for a proof.
#[derive(Debug, Clone, Default)]
pub struct ProofRequest {
    /// Who asks, and in which repository.
    pub requester: Requester,
    /// The old and the new version to compare.
    pub revisions: Revisions,
    /// Whether the change only has to break nothing, as a refactoring does.
    pub no_regression: bool,
    /// Each field that is set here replaces that of the configured commands. Its `command` runs in
    /// the requester's folder, and is then all that judges the change.
    pub tests: TestCommand,
}

/// Which change to judge.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Revisions {
    /// The working tree, against its merge base with the default branch.
    #[default]
    WorkingTree,
    /// The working tree, against the commit that is checked out.
    Uncommitted,
    /// A commit, against its first parent.
    Commit(String),
    /// `head`, against the merge base of the two.
    Range {
        /// The branch or commit that the change is to be merged into.
        base: String,
        /// The change's last commit.
        head: String,
    },
}

impl FromStr for Revisions {
    type Err = Infallible;

    /// Reads `COMMIT` or `BASE..HEAD`. As in git, a side that is left out is `HEAD`.
    fn from_str(text: &str) -> Result<Self, Infallible> {
        let Some((base, head)) = text.split_once("...").or_else(|| text.split_once("..")) else {
            return Ok(Self::Commit(text.to_owned()));
        };
        let or_head = |side: &str| if side.is_empty() { "HEAD" } else { side }.to_owned();
        Ok(Self::Range { base: or_head(base), head: or_head(head) })
    }
}
