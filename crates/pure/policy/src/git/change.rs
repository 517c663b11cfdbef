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
        if valid { Some(Self(hex.to_ascii_lowercase())) } else { None }
    }

    /// All 40 or 64 digits, in lower case.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first ten digits, for use in messages.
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
    /// Whether qarail itself made it, as it does the file of a ticket's check. It is then no part of
    /// any agent's paths or budgets.
    pub is_generated: bool,
}

impl FileChange {
    /// A change that touches no line.
    pub fn new(path: RepoPath, before: Option<EntryKind>, after: Option<EntryKind>) -> Self {
        Self {
            path,
            before,
            after,
            lines: 0,
            added: String::new(),
            holds_secret: false,
            is_generated: false,
        }
    }

    /// Applies the rules that hold for every change, whoever made it.
    pub(super) fn judge_content(&self) -> Result<(), Denial> {
        let path = &self.path;
        if self.before == Some(EntryKind::Submodule) || self.after == Some(EntryKind::Submodule) {
            let reason = format!("`{path}` is a submodule, which no agent may add, move or remove");
            return Err(Denial::new("submodules", reason, "leave that path out"));
        }
        if self.after == Some(EntryKind::Link) {
            let reason = format!("`{path}` is a symbolic link, which no agent may add or change");
            return Err(Denial::new("links", reason, "leave it out, or make it a regular file"));
        }
        check_no_credential(&self.added, self.holds_secret, &format!("a line added to `{path}`"))
    }
}

/// Refuses `text`, described as `place`, if it holds a credential. The refusal never quotes it.
pub(super) fn check_no_credential(
    text: &str,
    holds_secret: bool,
    place: &str,
) -> Result<(), Denial> {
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
pub struct PastCommit {
    /// The commit's hash, by which a denial points to it.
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
pub struct History {
    /// Its commits, newest first.
    pub commits: Vec<PastCommit>,
    /// Changes that merging it would make although no commit shows them. They arise when a merge
    /// keeps an older version of a file from one of its parents.
    pub unlisted: Vec<FileChange>,
}

impl History {
    /// The changes that count against the budgets of `agent`: all but those it only carries.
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
    /// Generated files, and another agent's tests and scratch files, are always carried. Any other file is not if `agent`
    /// could have written it, since two agents could then pool their budgets, or if it is in the
    /// `forbidden_paths` of `agent`.
    pub(super) fn is_carried(
        &self,
        agent: &Agent,
        commit: &PastCommit,
        change: &FileChange,
    ) -> bool {
        if change.is_generated {
            return true;
        }
        let path = &change.path;
        let is_by_another_agent =
            commit.made_by.as_ref().is_some_and(|author| author != agent.name());
        if !is_by_another_agent {
            return false;
        }
        let is_test = self.tests.iter().any(|folder| grants(folder, path));
        if is_test || super::is_scratch(agent.policy(), path) {
            return true;
        }
        self.may_write(agent, path).is_err() && self.forbidden_entry(agent.policy(), path).is_none()
    }
}
