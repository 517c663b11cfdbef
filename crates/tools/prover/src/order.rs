//! What the prover is asked to judge.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::PathBuf;
use std::str::FromStr;

use qarail_config::{Config, TestCommand};

/// One request for a proof. All that it says about the tests comes from the operator.
#[derive(Debug, Clone, Default)]
pub struct Order {
    /// A folder of the repository.
    pub folder: PathBuf,
    /// The change.
    pub subject: Subject,
    /// Whether the change only has to break nothing, as a refactoring does.
    pub needs_no_red: bool,
    /// Replaces the configuration of the base.
    pub config: Option<Config>,
    /// Each part of this that is set replaces that of the configured commands. Its `command` runs
    /// in [`folder`](Self::folder).
    pub tests: TestCommand,
    /// The operator's variables. The tests get only a few of them.
    pub variables: BTreeMap<String, String>,
}

/// Which change to judge.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Subject {
    /// The working tree, against its merge base with the default branch.
    #[default]
    WorkingTree,
    /// A commit, against its first parent.
    Commit(String),
    /// `head`, against the merge base of the two.
    Range {
        /// Where the change is to go.
        base: String,
        /// Its last commit.
        head: String,
    },
}

impl FromStr for Subject {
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
