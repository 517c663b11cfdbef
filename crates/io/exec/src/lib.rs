//! Subprocesses, HTTP requests, file writes and heavy computations that cannot hang, flood or half-finish.
//!
//! Everything here has a deadline and a bound on its output, and ends when its future is dropped.
//! Nothing here knows qarail's domain.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use std::time::Duration;
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! let output = qarail_exec::Command::new("git")
//!     .arg("--version")
//!     .deadline(Duration::from_secs(5))
//!     .output()
//!     .await?;
//! assert!(output.stdout.text().starts_with("git version"));
//! # Ok::<(), qarail_exec::CommandError>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod captured;
mod command;
mod file;
mod heavy;
mod http;

pub use captured::Captured;
pub use command::{Command, CommandError, Output};
pub use file::{FileLock, read_at_most, write_atomically};
pub use heavy::{heavy, off_workers, on_own_thread};
pub use http::{HttpClient, HttpError, Limits};
