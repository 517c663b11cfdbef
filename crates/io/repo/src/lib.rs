//! The git checkout.
//!
//! gix reads it. The git program commits, switches and pushes, so that signing, filters and
//! credential helpers work as they do for a person. Each method that changes something takes the
//! [`Permit`](qarail_policy::Permit) for that change, and reads what to do from the permit.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_repo::{Repo, Settings};
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! let folder = tempfile::tempdir()?;
//! qarail_exec::Command::new("git").arg("init").arg(folder.path()).output().await?;
//! std::fs::write(folder.path().join("notes.txt"), "first\n")?;
//!
//! let repo = Repo::open(folder.path(), Settings::default())?;
//! let status = repo.status().await?;
//! assert_eq!(status[0].path.to_string(), "notes.txt");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod ancestry;
mod branch;
mod commit;
mod content;
mod diff;
mod enclosing;
mod error;
mod files;
mod history;
mod hooks;
mod listings;
mod lock;
mod memory;
mod merge;
mod patch;
mod program;
mod remote;
mod repo;
mod revision;
pub mod scratch;
mod staged;
mod status;
mod sweep;
mod tree;
mod worktrees;

pub use branch::{DefaultBranch, Head};
pub use commit::{GeneratedFile, NewCommit, Snapshot, Staged};
pub use diff::{Comparison, Delta};
pub use enclosing::{Enclosing, is_ignored};
pub use error::RepoError;
pub use history::LogEntry;
pub use hooks::HookTrigger;
pub use lock::CheckoutLock;
pub use memory::Memory;
pub use program::require_git;
pub use remote::RemoteRefs;
pub use repo::{Repo, Settings};
pub use revision::{Revision, current_branch};
pub use status::{FileState, FileStatus};
pub use worktrees::{Worktree, is_qarails, main_checkout};

type Result<T, E = RepoError> = std::result::Result<T, E>;
