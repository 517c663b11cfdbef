use serde::{Deserialize, Serialize};

/// A change to a file, a branch or a pull request. Each is named after the tool that makes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum VcsEvent {
    CreateBranch { branch: String, base: String, ticket: Option<String> },
    SwitchBranch { branch: String },
    WriteFile(FileChange),
    EditFile(FileChange),
    DeleteFile(FileChange),
    Commit { branch: String, sha: String, files: Vec<String> },
    Push(Push),
    OpenPr(PullRequest),
}

/// A file that was changed while `branch` was checked out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    pub branch: String,
}

/// The push of `branch`, which was at the commit `sha`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Push {
    pub branch: String,
    pub sha: String,
    pub remote: String,
}

/// A proposal to merge `branch` into `base`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PullRequest {
    pub branch: String,
    pub head: String,
    pub base: String,
    pub ticket: String,
    pub number: Option<u64>,
    pub url: Option<String>,
    /// Whether it is on a forge, and not only recorded here.
    pub opened: bool,
    /// Whether the forge had it before this call.
    pub existing: bool,
    /// Whether the fix was proven.
    pub verified: bool,
    /// What its description says of the proof.
    pub proof: String,
}
