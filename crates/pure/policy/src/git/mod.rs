//! Rules for writing files, and for making, committing to and publishing branches.
//!
//! A write is judged so that an agent learns early what it cannot do. The rules are enforced at the
//! commit and the push, which judge what git holds, however it got there.
//!
//! ```
//! use qarail_policy::git::{Landmarks, RepoPath};
//! use qarail_policy::{Agent, Policy};
//!
//! let mut policy = Policy::default();
//! policy.write_paths = vec![".".into()];
//! let solo = Agent::new("SOLO".parse()?, policy);
//!
//! let landmarks = Landmarks::default();
//! assert!(landmarks.may_write(&solo, &"api/orders.py".parse::<RepoPath>()?).is_ok());
//! assert!(landmarks.may_write(&solo, &"api/.ENV".parse::<RepoPath>()?).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod branch;
mod budget;
mod change;
mod commit;
mod glob;
mod landmarks;
mod never;
mod ownership;
mod path;
mod publish;
mod write;

pub use branch::{CreateBranch, MergeDefault, SwitchBranch, is_branch_name};
pub use budget::Spending;
pub use change::{CommitId, EntryKind, FileChange, History, PastCommit};
pub use commit::Commit;
pub use landmarks::{Landmarks, Reserved};
pub use never::is_env_file;
pub use ownership::Author;
pub use path::{InvalidPath, RepoPath};
pub use publish::{OpenPullRequest, Push};
pub use write::{ReadFile, SpendingChange, WriteFile, is_scratch};
