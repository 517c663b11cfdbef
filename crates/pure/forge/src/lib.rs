//! Pull requests: the text that they carry, and the requests and replies of the forges that host them.
//!
//! A [`Forge`] turns each question into an [`Exchange`], which builds a request and reads its reply.
//! Sending the request is the caller's work.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_forge::{Forge, GitHub};
//!
//! let github = GitHub::locate(None, None, &["git@git.example.com:shop/api.git".into()])?;
//! let request = github.pull_request(7).request(Some("token"))?;
//! assert_eq!(request.uri(), "https://git.example.com/api/v3/repos/shop/api/pulls/7");
//! # Ok::<(), qarail_forge::ForgeError>(())
//! ```

mod description;
mod error;
mod exchange;
mod forge;
mod github;
mod inert;
mod log;
mod model;

pub use description::Description;
pub use error::ForgeError;
pub use exchange::{Exchange, Step};
pub use forge::Forge;
pub use github::GitHub;
pub use inert::{inert, inert_title, without_closing_keywords};
pub use log::{log_tail, visible};
pub use model::{Check, CheckState, Comment, FilePatch, Proposal, PullRequest};
