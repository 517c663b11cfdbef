//! Tools that branch, write, commit, push and open pull requests within an agent's policy.
//!
//! ```
//! use qarail_context::{Context, Options};
//! use qarail_vcs_tools::{Commit, CreateBranch, WriteFile};
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! # let root = tempfile::tempdir()?;
//! # for args in [
//! #     "init --initial-branch=main", "config commit.gpgSign false",
//! #     "-c user.name=A -c user.email=a@shop.test commit --allow-empty --no-verify -m Start",
//! # ] {
//! #     qarail_exec::Command::new("git").current_dir(&root).args(args.split(' ')).output().await?;
//! # }
//! let context = Context::open(Options::builder().root(root.path()).agent("SOLO").build())?;
//! let write = || WriteFile::builder().path("total.py").content("TAX = 0.2\n").build();
//! assert_eq!(context.call(write()).await.unwrap_err().rule(), Some("protected_branch"));
//!
//! context.call(CreateBranch::builder().name("fix/tax").build()).await?;
//! context.call(write()).await?;
//! let committed = context.call(Commit::builder().message("Charge tax").build()).await?;
//! assert_eq!(committed.files, ["total.py".parse()?]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod altered_text;
mod branches;
mod check_files;
mod checkout;
mod commit;
mod diff;
mod explain;
mod forge;
mod log;
mod open_pr;
mod path_set;
mod persons_commits;
mod push;
mod read;
mod read_pr;
mod selection;
mod status;
mod switch;
mod sync;
mod text;
mod tickets;
mod write;
mod writes;

pub use branches::{BranchList, CurrentBranch, ListBranches, OnBranch};
pub use commit::{Commit, Committed, LeftFile};
pub use diff::{ChangedFiles, Diff, ListChangedFiles, Patch};
pub use explain::{Question, explain};
pub use forge::check_forge;
pub use log::{Log, LogEntry, LogPage};
pub use open_pr::{OpenPr, OpenedPr};
pub use push::{Push, Pushed};
use qarail_context::Toolset;
pub use read::{FilePage, ReadFile};
pub use read_pr::{PrDiff, PrStatus, Review};
pub use status::{Budget, ChangedFile, Status, StatusReport};
pub use switch::{CheckedOut, CreateBranch, SwitchBranch};
pub use sync::{SyncBranch, Synced};
pub use write::{DeleteFile, EditFile, WriteFile, Written};

/// The vcs server's tools.
pub fn toolset() -> Toolset {
    let purpose = "Reads the git checkout, and takes a change from a new branch to a pull request.";
    Toolset::new("vcs", purpose)
        .with::<Status>()
        .with::<CurrentBranch>()
        .with::<ListBranches>()
        .with::<Log>()
        .with::<ReadFile>()
        .with::<Diff>()
        .with::<CreateBranch>()
        .with::<SwitchBranch>()
        .with::<WriteFile>()
        .with::<EditFile>()
        .with::<DeleteFile>()
        .with::<Commit>()
        .with::<SyncBranch>()
        .with::<Push>()
        .with::<ListChangedFiles>()
        .with::<OpenPr>()
        .with::<PrStatus>()
        .with::<PrDiff>()
}
