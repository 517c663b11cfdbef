//! The vcs server's binary, through an MCP client, on real repositories with a bare remote.

mod branches;
mod budgets;
mod commits;
mod flow;
mod formats;
mod gitea;
mod github;
mod gitlab;
mod persons_work;
mod proof;
mod pull_requests;
mod pushes;
mod random;
mod reading;
mod shop;
mod status;
mod stopping;
mod syncing;
mod worktrees;
mod writing;
