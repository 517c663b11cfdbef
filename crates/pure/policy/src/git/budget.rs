//! Counting a branch's changed files and lines against an agent's limits.

use std::collections::BTreeSet;

use super::{FileChange, History, Landmarks, RepoPath, is_scratch};
use crate::{Agent, Denial};

/// How much of an agent's budgets a branch uses. Scratch files use none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Spending {
    files: BTreeSet<RepoPath>,
    lines: u32,
}

impl Spending {
    /// Whether `agent` has a budget at all. If not, nothing has to be counted for it.
    pub fn is_limited(agent: &Agent) -> bool {
        agent.policy().max_diff_files.is_some() || agent.policy().max_diff_lines.is_some()
    }

    /// What every commit of `history` costs `agent`, added up.
    pub fn of(agent: &Agent, landmarks: &Landmarks, history: &History) -> Self {
        Self::default().plus(agent, history.charged_to(agent, landmarks))
    }

    /// This spending with `changes` on top.
    #[must_use]
    pub fn plus<'c>(
        &self,
        agent: &Agent,
        changes: impl IntoIterator<Item = &'c FileChange>,
    ) -> Self {
        let mut total = self.clone();
        for change in changes {
            if !change.is_generated && !is_scratch(agent.policy(), &change.path) {
                total.files.insert(change.path.clone());
                total.lines = total.lines.saturating_add(change.lines);
            }
        }
        total
    }

    /// How many files were changed.
    pub fn files(&self) -> u32 {
        self.files.len().try_into().unwrap_or(u32::MAX)
    }

    /// How many lines were added and removed.
    pub fn lines(&self) -> u32 {
        self.lines
    }

    pub(super) fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        self.judge_growth(agent, &Self::default())
    }

    /// Refuses a count that is over its limit and higher than it was `before`.
    pub(super) fn judge_growth(&self, agent: &Agent, before: &Self) -> Result<(), Denial> {
        let policy = agent.policy();
        let files = Budget {
            rule: "max_diff_files",
            unit: "files",
            limit: policy.max_diff_files,
            now: self.files(),
            before: before.files(),
        };
        let lines = Budget {
            rule: "max_diff_lines",
            unit: "lines",
            limit: policy.max_diff_lines,
            now: self.lines,
            before: before.lines,
        };
        for Budget { rule, unit, limit, now, before } in [files, lines] {
            let Some(limit) = limit else { continue };
            if now > limit && now > before {
                let name = agent.name();
                return Err(Denial::new(
                    rule,
                    format!(
                        "the branch would change {now} {unit}, over the budget of {limit} that \
                         agent `{name}` has"
                    ),
                    "make a smaller change, or stop and report that the fix needs a person; every \
                     commit since the default branch counts",
                ));
            }
        }
        Ok(())
    }
}

/// One limit of a policy, and how much of it is used with and without the change being judged.
struct Budget {
    rule: &'static str,
    unit: &'static str,
    limit: Option<u32>,
    now: u32,
    before: u32,
}
