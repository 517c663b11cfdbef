//! The configured tracker, behind one set of calls.
//!
//! Each write goes into the ledger with its effect, and honours the dry run. Text must be free of
//! credentials before it is handed over, and comes back without what a person would not see.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_config::{Tracker, Variables};
//! use qarail_exec::HttpClient;
//! use qarail_store::Store;
//! use qarail_tickets::{Tickets, TrackerError};
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! # let folder = tempfile::tempdir()?;
//! let (store, http) = (Store::in_folder(folder.path()), HttpClient::default());
//! let tickets = Tickets::new(&Tracker::default(), &Variables::default(), &store, &http)?;
//!
//! let answer = tickets.get(&"QA-1".parse()?).await;
//! assert!(matches!(answer, Err(TrackerError::NotFound(_))));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod change;
mod client;
mod duplicates;
mod edit;
mod error;
mod file;
mod settings;
mod settle;
mod tickets;
mod token;

pub use change::Written;
pub use error::TrackerError;
pub use file::Filed;
pub use settle::Settlement;
pub use tickets::Tickets;
pub use token::github_token;
