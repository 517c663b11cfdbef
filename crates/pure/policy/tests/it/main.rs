//! The git rules, through the crate's public interface.
#![allow(clippy::unwrap_used, reason = "helpers of tests fail by panicking")]

mod branches;
mod history;
mod paths;

use qarail_fault::Fault;
use qarail_policy::git::RepoPath;
use qarail_policy::{Agent, Denial};

fn agent(policy: serde_json::Value) -> Agent {
    Agent::new("FIXER".parse().unwrap(), serde_json::from_value(policy).unwrap())
}

fn path(text: &str) -> RepoPath {
    text.parse().unwrap()
}

/// The rule that refused, or "allowed".
fn verdict<T>(result: Result<T, Denial>) -> &'static str {
    result.map_or_else(|denial| denial.rule().unwrap(), |_| "allowed")
}
