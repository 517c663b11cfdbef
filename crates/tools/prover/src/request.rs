//! What `qarail prove` hands to the prover: the change, and the options of its command line.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::PathBuf;
use std::str::FromStr;

use qarail_config::{Config, TestCommand};

/// One request for a proof. It comes from the operator, so it overrides the repository's settings.
#[derive(Debug, Clone, Default)]
pub struct ProofRequest {
    /// A folder of the repository.
    pub folder: PathBuf,
    /// The old and the new version to compare.
    pub revisions: Revisions,
    /// Whether the change only has to break nothing, as a refactoring does.
    pub no_regression: bool,
    /// Replaces the configuration of the base.
    pub config: Option<Config>,
    /// Each field that is set here replaces that of the configured commands. Its `command` runs
    /// in [`folder`](Self::folder).
    pub tests: TestCommand,
    /// The operator's variables. The tests get only a few of them.
    pub variables: BTreeMap<String, String>,
}

/// Which change to judge.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Revisions {
    /// The working tree, against its merge base with the default branch.
    #[default]
    WorkingTree,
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
