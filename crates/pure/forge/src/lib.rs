//! Pull requests: the text that they carry, and the requests and replies of the forges that host them.
//!
//! A `Forge` turns each question into an `Exchange`, which builds a request and reads its reply.
//! Sending is the caller's work, so another forge joins by implementing that one trait here.
//!
//! The items shown here are the ones that tools take or return. The rest, which the example uses,
//! serve qarail's own crates: they are hidden, and may change in any release.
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

pub use model::{Check, CheckState, Comment, PullRequest};

#[doc(hidden)]
pub use self::{
    description::Description,
    error::ForgeError,
    exchange::{Exchange, Step},
    forge::Forge,
    github::GitHub,
    inert::{inert, inert_title, without_closing_keywords},
    log::{log_tail, visible},
    model::{FilePatch, Proposal},
};
