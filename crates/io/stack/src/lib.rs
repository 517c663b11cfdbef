//! A running application and its data: starting it, putting it into a named state, and removing it.
//!
//! Three types say what may be done with a stack:
//!
//! - A [`Stack`] can be looked at, by any number of callers at once.
//! - A [`LockedStack`] can be changed. It takes a permit, and only one exists at a time.
//! - A [`RunningStack`] is a locked stack that is up, so that commands can run in its services.
//!
//! Those are for a Compose project. A [`ProcessStack`] and a [`LockedProcess`] are the same for an
//! application that runs as a confined process.
//!
//! A run's flags and clock are its [`Switches`], which can be set with no stack at all.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use std::path::Path;
//!
//! use qarail_config::Environment;
//! use qarail_stack::{Fixture, Settings};
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! # let folder = tempfile::tempdir()?;
//! # let root = folder.path();
//! std::fs::create_dir_all(root.join("api/seed"))?;
//! std::fs::write(root.join("api/seed/sale.sql"), "UPDATE prices SET cents = cents / 2;")?;
//! let settings = Settings {
//!     root,
//!     code: root,
//!     run: "nightly",
//!     environment: &Environment::default(),
//! };
//!
//! let sale = Fixture::find(&settings, "sale").await?;
//! assert!(sale.path().is_some_and(|path| path.ends_with(Path::new("seed/sale.sql"))));
//!
//! let error = Fixture::find(&settings, "sael").await.unwrap_err();
//! assert_eq!(error.to_string(), "there is no fixture `sael`; there are `sale`");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compose;
mod database;
mod error;
mod fixture;
mod folder;
mod job;
mod locked;
mod process;
mod record;
mod running;
mod settings;
mod source;
mod stack;
mod switches;
mod text;

pub use compose::{
    ClockReading, Leftover, RunningServices, ServiceContainer, ServiceState, StartAttempt, Started,
    TestOutput, TestProcess, leftovers,
};
pub use database::{ResetOutcome, Rows, SeedOutcome};
pub use error::{ServiceProblem, StackError};
pub use fixture::Fixture;
pub use job::{Activity, Job};
pub use locked::LockedStack;
pub use process::{LockedProcess, ProcessCommands, ProcessStack, ProcessStatus};
pub use qarail_compose::written::is_compose_file;
pub use running::RunningStack;
pub use settings::{Host, Redact, Settings};
pub use source::{Files, Source};
pub use stack::{Outline, Stack, Status};
pub use switches::{Change, FlagChange, PendingChange, Switches};
use text::tail;

type Result<T, E = StackError> = std::result::Result<T, E>;
