//! What every forge has in common.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A pull request that is yet to be opened.
#[derive(Debug, Clone)]
pub struct Proposal {
    /// Its title, made safe with [`qarail_forge::inert_title`].
    pub title: String,
    /// Its description, in Markdown.
    pub body: String,
    /// The branch with the changes.
    pub branch: String,
    /// The branch that they are meant for.
    pub base: String,
    /// Whether to open it as a draft, which cannot be merged yet.
    pub draft: bool,
}

/// A pull request that exists.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PullRequest {
    /// Its number.
    pub number: u64,
    /// Its page.
    pub url: String,
    /// Its title.
    pub title: String,
    /// Its description, as it is stored.
    #[serde(skip)]
    pub body: String,
    /// `open`, `closed` or `merged`.
    pub state: String,
    /// Whether it is a draft.
    pub draft: bool,
    /// The branch with the changes.
    pub branch: String,
    /// The branch that they are meant for.
    pub base: String,
    /// The commit at the head of its branch.
    pub head: String,
    /// Whether it merges without conflict, once the forge has worked that out.
    pub mergeable: Option<bool>,
    /// How many files it changes, where the forge says.
    pub changed_files: Option<u64>,
    /// The pipeline that ran for its head, on a forge that has such.
    #[serde(skip)]
    pub(crate) pipeline: Option<Pipeline>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Pipeline {
    pub(crate) id: u64,
    /// Whether it ran on a trial merge, which does not show which head it was made from.
    pub(crate) is_on_merge: bool,
}

impl PullRequest {
    /// Whether it was neither closed nor merged.
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }
}

/// One check on a commit.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    /// Its name.
    pub name: String,
    /// How it stands.
    pub state: CheckState,
    /// What it says of itself.
    pub summary: Option<String>,
    /// Its page.
    pub url: Option<String>,
    /// The end of its log, where it failed and the forge keeps one.
    pub log_tail: Option<String>,
    /// The job whose log the forge keeps.
    #[serde(skip)]
    pub job: Option<u64>,
}

/// How a check stands, worst first.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CheckState {
    /// It failed, timed out, was cancelled or waits for a person.
    Failed,
    /// It has not ended.
    #[default]
    Pending,
    /// It passed.
    Passed,
    /// It gave no verdict.
    Skipped,
}

impl fmt::Display for CheckState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A review, or a comment on a line or on the whole pull request.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Comment {
    /// Who wrote it.
    pub author: String,
    /// Their standing in the repository, such as `member` or `none`.
    pub standing: Option<String>,
    /// When, in ISO 8601.
    pub at: Option<String>,
    /// A review's verdict, such as `approved` or `changes_requested`.
    pub verdict: Option<String>,
    /// The file that it is about.
    pub path: Option<String>,
    /// The line that it is about, unless that has changed since.
    pub line: Option<u64>,
    /// Its text.
    pub body: String,
}

impl Comment {
    pub(crate) fn says_something(&self) -> bool {
        self.verdict.is_some() || !self.body.is_empty()
    }
}
