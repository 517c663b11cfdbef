//! Whose work the uncommitted content of a file is, and what an agent may therefore do with it.

use super::RepoPath;
use crate::{AgentName, Denial};

/// Where the uncommitted content of a file came from, as far as qarail knows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Author {
    /// The calling agent wrote it, or it lies in a worktree that was made for agents.
    Caller,
    /// This other agent wrote it.
    Agent(AgentName),
    /// It was written for this other branch, and came along when the branch changed.
    Branch(String),
    /// It was there before the agent began on its branch.
    Person,
    /// It came later, by other means than the tools: from a person, or from the agent's own editor.
    Unknown,
}

impl Author {
    /// Refuses to replace or delete `path` unless its content is the caller's, since no commit could
    /// bring that back.
    pub fn check_overwrite(&self, path: &RepoPath) -> Result<(), Denial> {
        match self {
            Self::Unknown => Err(Denial::new(
                "persons_work",
                format!(
                    "`{path}` holds content that no commit has, and that the tools did not write"
                ),
                "if you changed it with your own editor, `commit` it by name first; otherwise \
                 leave it, and call `create_branch` with `worktree: true`",
            )),
            _ => self.check_commit(path),
        }
    }

    /// Refuses to commit `path`, which the agent has named, if it is known to be someone else's.
    pub fn check_commit(&self, path: &RepoPath) -> Result<(), Denial> {
        let elsewhere =
            "leave it, and call `create_branch` with `worktree: true` for a copy of your own";
        match self {
            Self::Caller | Self::Unknown => Ok(()),
            Self::Agent(author) => Err(Denial::new(
                "another_agents_file",
                format!("`{path}` is the uncommitted work of agent `{author}`"),
                elsewhere,
            )),
            Self::Branch(branch) => Err(Denial::new(
                "another_agents_file",
                format!("`{path}` is uncommitted work for the branch `{branch}`"),
                format!(
                    "if that work is yours, call `switch_branch` for it; otherwise {elsewhere}"
                ),
            )),
            Self::Person => Err(Denial::new(
                "persons_work",
                format!("`{path}` had uncommitted changes before you began on this branch"),
                elsewhere,
            )),
        }
    }
}
