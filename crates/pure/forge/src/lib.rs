//! Pull requests: the text that they carry, and the requests and replies of the forges that host them.
//!
//! A [`Forge`] turns each question into an [`Exchange`], which builds a request and reads its reply.
//! Sending is the caller's work, so another forge joins by implementing that one trait here.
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
mod github;
mod inert;
mod log;
mod model;

pub use error::ForgeError;
pub use exchange::{Exchange, Step};
pub use github::GitHub;
pub use model::{Check, CheckState, Comment, FilePatch, PullRequest};

// Hidden: only qarail's own crates need these, so they may change in any release.
#[doc(hidden)]
pub use description::Description;
#[doc(hidden)]
pub use inert::{inert, inert_title, without_closing_keywords};
#[doc(hidden)]
pub use log::{log_tail, visible};
#[doc(hidden)]
pub use model::Proposal;

/// One repository on a service that hosts pull requests. There is deliberately no way to merge.
///
/// It is sealed, so that it can gain methods.
pub trait Forge: sealed::Sealed + std::fmt::Debug + Send + Sync {
    /// The host that people log in to.
    fn host(&self) -> &str;

    /// Opens a pull request. A repeat is refused with [`ForgeError::AlreadyOpen`].
    #[doc(hidden)] // `open_pr` is the way to open one: it applies the policy.
    fn open(&self, proposal: &Proposal) -> Exchange<PullRequest>;

    /// The open pull requests from `branch`.
    fn find(&self, branch: &str) -> Exchange<Vec<PullRequest>>;

    /// One pull request.
    fn pull_request(&self, number: u64) -> Exchange<PullRequest>;

    /// Its whole diff, or [`ForgeError::TooLarge`].
    fn diff(&self, number: u64) -> Exchange<Vec<FilePatch>>;

    /// Its diff file by file, which works where the whole is too large.
    fn files(&self, number: u64) -> Exchange<Vec<FilePatch>>;

    /// The checks on `commit`, from each place where the forge keeps some.
    fn checks(&self, commit: &str) -> Vec<Exchange<Vec<Check>>>;

    /// The log of a check's [`job`](Check::job).
    fn log(&self, job: u64) -> Exchange<String>;

    /// The reviews of a pull request and the comments on it, from each place that keeps some.
    fn comments(&self, number: u64) -> Vec<Exchange<Vec<Comment>>>;
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for crate::GitHub {}
}
