//! Tools that branch, write, commit, push and open pull requests within policy.

use qarail_context::Toolset;

/// The vcs server's tools.
pub fn toolset() -> Toolset {
    Toolset::new("vcs", "Branches, edits, commits, pushes and opens pull requests, within policy.")
}
