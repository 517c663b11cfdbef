//! The requests and replies of GitHub, GitLab, Gitea and Jira, for tickets and pull requests alike.
//!
//! Each host has a folder. It describes its [`Vendor`], and implements [`Tracker`], [`Forge`] or both.
//! An adapter builds each [`Request`] and awaits its [`Reply`] from a [`Runner`], which is the
//! caller's: nothing here opens a socket or needs a runtime.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_hosts::{GITLAB, Remote, Site};
//!
//! let remote = Remote::first_of(&["git@git.example.com:shop/web/api.git".into()]).unwrap();
//! let site = Site::of_remote(&GITLAB, &remote)?;
//! assert_eq!(site.to_string(), "https://git.example.com/api/v4");
//! assert_eq!(site.repository_of(&remote)?.as_str(), "shop/web/api");
//! # Ok::<(), qarail_hosts::HostError>(())
//! ```

mod error;
mod forge;
mod gitea;
mod github;
mod gitlab;
mod jira;
mod remote;
mod site;
mod tracker;
mod vendor;
mod wire;

pub use error::HostError;
pub use forge::{
    Check, CheckState, Comment, Diff, FilePatch, Forge, Listed, Opened, Proposal, PullRequest,
};
pub use gitea::GITEA;
pub use github::GITHUB;
pub use gitlab::GITLAB;
pub use jira::{JIRA, Jira};
pub use remote::Remote;
pub use site::Site;
pub use tracker::{Created, Creation, Selection, Tracker};
pub use vendor::{CodeHost, Vendor};
pub use wire::{Api, Attachment, Pages, Reply, Request, Runner, Step};

/// Every vendor that hosts repositories.
pub static CODE_HOSTS: [&CodeHost; 3] = [&GITHUB, &GITLAB, &GITEA];
