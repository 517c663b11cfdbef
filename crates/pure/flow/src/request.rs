use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::refusal::ensure;
use crate::{Draft, Proposal, Refusal, TaskId, Verb};

const MAX_TEXT: usize = 8_000;
const MAX_ITEMS: usize = 50;

/// What comes with a verb. It reads from the body that an orchestrator would be sent, and each
/// verb uses its own few fields.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Request {
    /// For a claim.
    pub plan: Option<String>,
    /// For handing in, for approvals and for `unblock`.
    pub notes: String,
    /// For a block or an escalation.
    pub reason: String,
    /// For `fail`.
    pub issues: Vec<String>,
    /// For `fail`: false lets the same commit come back once.
    pub needs_code: Option<bool>,
    /// For `i_documented`.
    pub files: Vec<String>,
    /// For `unblock`: false sends the task back to work.
    pub restore: Option<bool>,
    /// For `delegate`: the subtask.
    #[serde(flatten)]
    pub draft: Draft,
    /// For `delegate`: whose it is.
    pub assigned_to: Option<String>,
    /// For `delegate`: the sibling tasks that must end first.
    pub dependency_ids: Vec<String>,
    /// For `delegate`: an id that no task has.
    #[serde(skip)]
    pub new_id: TaskId,
    /// For `i_am_done` and `i_am_blocked`: where the task's branch stands.
    #[serde(skip)]
    pub work: Option<Work>,
    /// For `open_pr`.
    #[serde(skip)]
    pub proposal: Option<Proposal>,
}

/// A commit at the head of a branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Work {
    /// The branch.
    pub branch: String,
    /// The commit.
    pub head: String,
    /// The branch that it is meant for.
    pub base: String,
}

impl Work {
    /// `head` on `branch`, meant for `base`.
    pub fn new(branch: String, head: String, base: String) -> Self {
        Self { branch, head, base }
    }
}

impl Request {
    pub(crate) fn within_limits(&self) -> Result<(), Refusal> {
        within_limits("plan", &self.plan)?;
        within_limits("notes", [&self.notes])?;
        within_limits("reason", [&self.reason])?;
        within_limits("issues", &self.issues)?;
        within_limits("files", &self.files)?;
        within_limits("dependency_ids", &self.dependency_ids)
    }

    pub(crate) fn plan(&self) -> Option<&str> {
        self.plan.as_deref().map(str::trim).filter(|plan| !plan.is_empty())
    }

    /// The words that came with the verb, for the task's history.
    pub(crate) fn text(&self) -> String {
        let parts = self.plan.iter().chain([&self.notes, &self.reason]).chain(&self.issues);
        written(parts).join("\n")
    }

    /// Equal for a call and its repeat. Approving or letting go twice is a repeat whatever the words.
    pub(crate) fn receipt(&self, verb: Verb) -> String {
        if matches!(verb, Verb::Complete | Verb::Unclaim) {
            return verb.to_string();
        }
        let digest = Sha256::digest(serde_json::to_vec(self).unwrap_or_default());
        format!("{verb} {}", hex::encode(&digest[..8]))
    }
}

/// `texts` trimmed, without the blank ones.
pub(crate) fn written<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let texts = texts.into_iter().map(|text| text.trim());
    texts.filter(|text| !text.is_empty()).map(str::to_owned).collect()
}

pub(crate) fn within_limits<'a>(
    name: &str,
    texts: impl IntoIterator<Item = &'a String>,
) -> Result<(), Refusal> {
    let lengths: Vec<_> = texts.into_iter().map(|text| text.chars().count()).collect();
    ensure(lengths.len() <= MAX_ITEMS, || {
        Refusal::state(format!("`{name}` has more than {MAX_ITEMS} items"))
    })?;
    ensure(lengths.iter().sum::<usize>() <= MAX_TEXT, || {
        Refusal::state(format!("`{name}` is longer than {MAX_TEXT} characters"))
    })
}
