//! What git holds, in the terms that the rules need.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::write::grants;
use super::{Landmarks, RepoPath};
use crate::{Agent, AgentName, Denial, find_credentials};

/// A commit's full hexadecimal name.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct CommitId(String);

impl CommitId {
    /// Reads a full name, as git prints it.
    pub fn from_hex(hex: &str) -> Option<Self> {
        let valid = matches!(hex.len(), 40 | 64) && hex.chars().all(|c| c.is_ascii_hexdigit());
        valid.then(|| Self(hex.to_ascii_lowercase()))
    }

    /// The full name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first digits, for a reader.
    pub fn short(&self) -> &str {
        self.0.get(..10).unwrap_or(&self.0)
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What a path holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    /// A regular file, executable or not.
    File,
    /// A symbolic link.
    Link,
    /// Another repository's commit.
    Submodule,
}

/// A change to one path.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileChange {
    /// The path. A rename is two changes.
    pub path: RepoPath,
    /// What it held, if it existed.
    pub before: Option<EntryKind>,
    /// What it holds now, unless it was deleted.
    pub after: Option<EntryKind>,
    /// Lines added plus lines removed.
    pub lines: u32,
    /// The text of the added lines.
    pub added: String,
    /// Whether the added lines hold the value of one of the server's own credentials.
    pub holds_secret: bool,
}

impl FileChange {
    /// A change that touches no line.
    pub fn new(path: RepoPath, before: Option<EntryKind>, after: Option<EntryKind>) -> Self {
        Self { path, before, after, lines: 0, added: String::new(), holds_secret: false }
    }

    /// The rules that bind a change whoever made it.
    pub(super) fn judge_content(&self) -> Result<(), Denial> {
        let path = &self.path;
        if [self.before, self.after].contains(&Some(EntryKind::Submodule)) {
            let reason = format!("`{path}` is a submodule, which no agent may add, move or remove");
            return Err(Denial::new("submodules", reason, "leave that path out"));
        }
        if self.after == Some(EntryKind::Link) {
            let reason = format!("`{path}` is a symbolic link, which no agent may add or change");
            return Err(Denial::new("links", reason, "leave it out, or make it a regular file"));
        }
        has_no_credential(&self.added, self.holds_secret, &format!("a line added to `{path}`"))
    }
}

/// Refuses `text`, described as `place`, if it holds a credential. The refusal never quotes it.
pub(super) fn has_no_credential(text: &str, holds_secret: bool, place: &str) -> Result<(), Denial> {
    let kind = match find_credentials(text).next() {
        Some(credential) => credential.kind,
        None if holds_secret => "one of this server's own",
        None => return Ok(()),
    };
    Err(Denial::new(
        "credentials",
        format!("{place} holds a credential ({kind})"),
        "take it out, and have the code read it from the environment",
    ))
}

/// A commit that the default branch does not have.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PastCommit {
    /// Its name.
    pub id: CommitId,
    /// Its whole message.
    pub message: String,
    /// Whether the message holds the value of one of the server's own credentials.
    pub holds_secret: bool,
    /// What it changed. For a merge, what it holds that none of its parents does.
    pub changes: Vec<FileChange>,
    /// The agent under whose policy qarail made it, if qarail did.
    pub made_by: Option<AgentName>,
}

impl PastCommit {
    /// A commit that was made outside qarail.
    pub fn new(id: CommitId, message: String, changes: Vec<FileChange>) -> Self {
        Self { id, message, holds_secret: false, changes, made_by: None }
    }
}

/// What a branch has done since it left the default branch.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct History {
    /// Its commits, newest first.
    pub commits: Vec<PastCommit>,
    /// Changes that merging it would make although no commit shows them. They arise when a merge
    /// keeps an older version of a file from one of its parents.
    pub unlisted: Vec<FileChange>,
}

impl History {
    /// The changes that `agent` answers for.
    pub(super) fn charged_to<'h>(
        &'h self,
        agent: &'h Agent,
        landmarks: &'h Landmarks,
    ) -> impl Iterator<Item = &'h FileChange> {
        let listed = self.commits.iter().flat_map(move |commit| {
            commit.changes.iter().filter(move |change| !landmarks.is_carried(agent, commit, change))
        });
        listed.chain(&self.unlisted)
    }
}

impl Landmarks {
    /// Whether `agent` only carries `change` for another agent, as a fixer does a reproducer's test.
    ///
    /// Work that `agent` could have done itself is not carried, or two agents could pool their
    /// budgets. Nor is anything forbidden to it, tests aside.
    pub(super) fn is_carried(
        &self,
        agent: &Agent,
        commit: &PastCommit,
        change: &FileChange,
    ) -> bool {
        let path = &change.path;
        commit.made_by.as_ref().is_some_and(|author| author != agent.name())
            && (self.tests.iter().any(|folder| grants(folder, path))
                || super::is_scratch(agent.policy(), path)
                || (self.may_write(agent, path).is_err()
                    && self.forbidding(agent.policy(), path).is_none()))
    }
}
