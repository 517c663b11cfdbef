//! What an agent passes with a verb, and the limits on it.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Draft, Proposal, Refusal, TaskId, Verb};

const MAX_TEXT: usize = 8_000;
const MAX_ITEMS: usize = 50;

/// The arguments of a verb. It deserialises from the body that would be sent to an orchestrator,
/// and each verb uses only a few of the fields.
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
pub struct Work {
    /// The name of the branch that holds the work.
    pub branch: String,
    /// The id of the commit at the branch's head.
    pub head: String,
    /// The branch that it is to be merged into.
    pub base: String,
}

impl Work {
    /// `head` on `branch`, meant for `base`.
    pub fn new(branch: String, head: String, base: String) -> Self {
        Self { branch, head, base }
    }
}

impl Request {
    pub(crate) fn check_limits(&self) -> Result<(), Refusal> {
        check_limits("plan", &self.plan)?;
        check_limits("notes", [&self.notes])?;
        check_limits("reason", [&self.reason])?;
        check_limits("issues", &self.issues)?;
        check_limits("files", &self.files)?;
        check_limits("dependency_ids", &self.dependency_ids)
    }

    pub(crate) fn plan(&self) -> Option<&str> {
        self.plan.as_deref().map(str::trim).filter(|plan| !plan.is_empty())
    }

    /// The words that came with the verb, for the task's history.
    pub(crate) fn text(&self) -> String {
        let parts = self.plan.iter().chain([&self.notes, &self.reason]).chain(&self.issues);
        non_blank(parts).join("\n")
    }

    /// A digest that is equal for a call and its retry. A second `complete` or `unclaim` counts as
    /// a retry whatever its arguments.
    pub(crate) fn receipt(&self, verb: Verb) -> String {
        if matches!(verb, Verb::Complete | Verb::Unclaim) {
            return verb.to_string();
        }
        let digest = Sha256::digest(serde_json::to_vec(self).unwrap_or_default());
        format!("{verb} {}", hex::encode(&digest[..8]))
    }
}

/// `texts` trimmed, without the blank ones.
pub(crate) fn non_blank<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let texts = texts.into_iter().map(|text| text.trim());
    texts.filter(|text| !text.is_empty()).map(str::to_owned).collect()
}

pub(crate) fn check_limits<'a>(
    name: &str,
    texts: impl IntoIterator<Item = &'a String>,
) -> Result<(), Refusal> {
    let lengths: Vec<_> = texts.into_iter().map(|text| text.chars().count()).collect();
    if lengths.len() > MAX_ITEMS {
        return Err(Refusal::invalid_state(format!("`{name}` has more than {MAX_ITEMS} items")));
    }
    if lengths.iter().sum::<usize>() > MAX_TEXT {
        return Err(Refusal::invalid_state(format!(
            "`{name}` is longer than {MAX_TEXT} characters"
        )));
    }
    Ok(())
}
