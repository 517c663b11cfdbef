//! The vcs server's binary, through an MCP client, on real repositories with a bare remote.
#![cfg(test)]

mod branches;
mod budgets;
mod commits;
mod pushes;
mod reading;
mod shop;
mod writing;
