//! The `status` tool.

use std::fmt;

use bon::Builder;
use qarail_context::{Call, Effect, Tool, ToolError, page};
use qarail_policy::Agent;
use qarail_policy::git::{CommitId, RepoPath, Spending};
use qarail_prover::marks::require_visible_checkout;
use qarail_repo::FileState;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::writes;

/// Show the branch, its changed and untracked files, and what is used of your budgets.
#[derive(Debug, Default, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Status {
    /// How many files to skip.
    pub offset: Option<usize>,
    /// The branch whose worktree is meant; by default the one that you last made or switched to.
    pub branch: Option<String>,
}

/// The result of [`Status`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StatusReport {
    /// The top of the checkout.
    pub checkout: String,
    /// The branch, or `HEAD` when detached.
    pub branch: String,
    /// Its commit; null while it is unborn.
    pub sha: Option<CommitId>,
    /// The merge, rebase or the like that is in progress.
    pub operation: Option<String>,
    /// Whether no file is changed or untracked.
    pub clean: bool,
    /// The changed and untracked files, in order.
    pub files: Vec<ChangedFile>,
    /// How many there are in all.
    pub total: usize,
    /// The `offset` of the next page, if there is one.
    pub next_offset: Option<usize>,
    /// What the branch uses of this agent's budgets, if it has any and may work here.
    pub budget: Option<Budget>,
}

/// A file that differs from HEAD.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangedFile {
    /// Its path.
    pub path: RepoPath,
    /// How the index differs from HEAD.
    pub staged: Option<FileState>,
    /// How the working tree differs from the index.
    pub unstaged: Option<FileState>,
    /// Whether this agent wrote it.
    pub yours: bool,
}

/// What a branch's commits and an agent's uncommitted writes use of that agent's budgets.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Budget {
    /// Files changed.
    pub files: u32,
    /// The most that may be.
    pub max_files: Option<u32>,
    /// Lines added and removed.
    pub lines: u32,
    /// The most that may be.
    pub max_lines: Option<u32>,
}

impl Budget {
    pub(crate) fn of(agent: &Agent, spending: &Spending) -> Option<Self> {
        if !Spending::is_limited(agent) {
            return None;
        }
        Some(Self {
            files: spending.files(),
            max_files: agent.policy().max_diff_files,
            lines: spending.lines(),
            max_lines: agent.policy().max_diff_lines,
        })
    }
}

impl Tool for Status {
    const NAME: &str = "status";
    const EFFECT: Effect = Effect::Reads;
    type Output = StatusReport;

    async fn run(self, call: &Call) -> Result<StatusReport, ToolError> {
        let checkout = Checkout::near_branch(call, self.branch.as_ref())?;
        require_visible_checkout(&checkout.context).await?;
        let repo = &checkout.repo;
        let offset = self.offset.unwrap_or(0);
        let head = repo.head()?;
        let all = repo.status().await?;
        let total = all.len();
        let yours = writes::own(&checkout.context).await?.paths;
        let files = page::items(all.into_iter().skip(offset).map(|file| ChangedFile {
            yours: yours.contains(&file.path),
            path: file.path,
            staged: file.staged,
            unstaged: file.unstaged,
        }));
        Ok(StatusReport {
            checkout: repo.root().display().to_string(),
            branch: head.branch.unwrap_or_else(|| "HEAD".to_owned()),
            sha: head.commit,
            operation: repo.operation().map(str::to_owned),
            clean: total == 0,
            next_offset: page::next_offset(offset, files.len(), total),
            files,
            total,
            budget: budget(&checkout).await,
        })
    }
}

/// Errors are dropped here, since the same error refuses a write and is explained there.
async fn budget(checkout: &Checkout) -> Option<Budget> {
    let agent = checkout.context.agent();
    if !Spending::is_limited(agent) {
        return None;
    }
    let (_, head) = checkout.writable_branch().await.ok()?;
    let uncommitted = checkout.charged(&head).await.ok()?;
    Budget::of(agent, &checkout.spent(&head).await.ok()?.plus(agent, &uncommitted))
}

impl fmt::Display for StatusReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.branch.as_str(), &self.sha) {
            ("HEAD", Some(sha)) => write!(f, "HEAD is detached at {}", sha.short())?,
            (branch, Some(sha)) => write!(f, "On `{branch}` at {}", sha.short())?,
            (branch, None) => write!(f, "On `{branch}`, which has no commits yet,")?,
        }
        write!(f, " in `{}`. Changed files: {}.", self.checkout, self.total)?;
        if let Some(operation) = &self.operation {
            write!(f, " A {operation} is in progress.")?;
        }
        if let Some(budget) = &self.budget {
            write!(f, "\n{budget}")?;
        }
        for file in &self.files {
            let mut states = Vec::new();
            if let Some(state) = file.staged {
                states.push(format!("{state} (staged)"));
            }
            if let Some(state) = file.unstaged {
                states.push(state.to_string());
            }
            write!(f, "\n{}: {}", states.join(", "), file.path)?;
        }
        page::write_more(f, self.next_offset)
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        if let Some(max) = self.max_files {
            parts.push(format!("{} of {max} files", self.files));
        }
        if let Some(max) = self.max_lines {
            parts.push(format!("{} of {max} lines", self.lines));
        }
        write!(f, "Budget used: {}.", parts.join(", "))
    }
}
