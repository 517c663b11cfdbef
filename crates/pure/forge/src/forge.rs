//! What qarail asks of a service that hosts pull requests.

use crate::{Check, Comment, Exchange, FilePatch, Proposal, PullRequest};

/// One repository on a service that hosts pull requests. There is deliberately no way to merge.
pub trait Forge: std::fmt::Debug + Send + Sync {
    /// The host that people log in to.
    fn host(&self) -> &str;

    /// Opens a pull request. A repeat is refused with [`ForgeError::AlreadyOpen`](crate::ForgeError::AlreadyOpen).
    fn open(&self, proposal: &Proposal) -> Exchange<PullRequest>;

    /// Replaces the description of the pull request `number`, and its title if one is given.
    fn edit(&self, number: u64, title: Option<&str>, body: &str) -> Exchange<PullRequest>;

    /// The open pull requests from `branch`.
    fn find(&self, branch: &str) -> Exchange<Vec<PullRequest>>;

    /// The pull request `number`, whether it is open, closed or merged.
    fn pull_request(&self, number: u64) -> Exchange<PullRequest>;

    /// Its whole diff, or [`ForgeError::TooLarge`](crate::ForgeError::TooLarge).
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
