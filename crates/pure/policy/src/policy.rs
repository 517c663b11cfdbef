//! The settings under an agent's `policy` in the configuration.

use qarail_fault::quoted_list;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ticket::Status;

/// What one agent may do. The default grants nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Policy {
    /// Folders, files or globs that it may write; `.` is the whole repository.
    pub write_paths: Vec<String>,
    /// Paths that define what a fix must achieve, and so may not be edited. An entry also covers what
    /// lies below it, and any path that ends with it.
    pub protected_paths: Vec<String>,
    /// Paths that are left to people. An entry matches from the root, or a file or folder of that
    /// name at any depth, in any case.
    pub forbidden_paths: Vec<String>,
    /// Folders whose files do not count against the budgets. They grant no access.
    pub scratch_paths: Vec<String>,
    /// Globs for the branches that it may create and work on.
    pub branch_patterns: Vec<String>,
    /// The most files that one branch may change; unset is unlimited.
    pub max_diff_files: Option<u32>,
    /// The most lines that one branch may add and remove; unset is unlimited.
    pub max_diff_lines: Option<u32>,
    /// It may push branches and open draft pull requests.
    pub may_open_pr: bool,
    /// It may open pull requests that are not drafts.
    pub may_open_ready_pr: bool,
    /// It may change the environment, log in, and send methods other than GET, HEAD and OPTIONS.
    pub may_control_env: bool,
    /// It may file tickets, up to `max_tickets_per_run`.
    pub may_create_tickets: bool,
    /// The most tickets that it may file in one run; 0 files nothing.
    pub max_tickets_per_run: u32,
    /// It may move tickets to another status.
    pub may_transition_tickets: bool,
    /// Where set, the only statuses that it may move a ticket to.
    pub transition_statuses: Option<Vec<Status>>,
    /// It may file no ticket without an envelope.
    pub require_envelope: bool,
    /// It needs a verdict to open a pull request or resolve a ticket, even one that cites no check.
    /// It may push only branches that have a ticket.
    pub require_proof: bool,
}

impl Policy {
    /// Replaces each write, protected or forbidden path that is exactly `token`, such as
    /// `$backend`, with `folders`.
    pub fn expand(&mut self, token: &str, folders: &[String]) {
        for paths in [&mut self.write_paths, &mut self.protected_paths, &mut self.forbidden_paths] {
            let mut expanded = Vec::new();
            for path in paths.iter() {
                let replacements = if path == token { folders } else { std::slice::from_ref(path) };
                for replacement in replacements {
                    if !expanded.contains(replacement) {
                        expanded.push(replacement.clone());
                    }
                }
            }
            *paths = expanded;
        }
    }

    /// What this policy grants, as phrases that follow "may".
    pub fn grants(&self) -> Vec<String> {
        let mut grants = Vec::new();
        if !self.write_paths.is_empty() {
            grants.push(format!("write in {}", quoted_list(&self.write_paths)));
        }
        if !self.branch_patterns.is_empty() {
            grants.push(format!("work on the branches {}", quoted_list(&self.branch_patterns)));
        }
        if self.may_open_pr {
            let draft = if self.may_open_ready_pr { "" } else { "draft " };
            grants.push(format!("push and open {draft}pull requests"));
        }
        if self.may_control_env {
            grants.push("control the environment".to_owned());
        }
        if self.may_create_tickets {
            grants.push(format!("file {} tickets a run", self.max_tickets_per_run));
        }
        if self.may_transition_tickets {
            grants.push(match &self.transition_statuses {
                Some(statuses) => format!("move tickets to {}", quoted_list(statuses)),
                None => "move tickets".to_owned(),
            });
        }
        grants
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_exact_tokens_expand_and_never_in_scratch_paths() {
        let paths = ["api", "$backend", "$backend/x", "$tests"].map(String::from).to_vec();
        let mut policy = Policy {
            write_paths: paths.clone(),
            scratch_paths: paths.clone(),
            ..Policy::default()
        };
        policy.expand("$backend", &["api".into(), "lib".into()]);
        policy.expand("$tests", &[]);
        assert_eq!(policy.write_paths, ["api", "lib", "$backend/x"]);
        assert_eq!(policy.scratch_paths, paths);
    }
}
