//! The configured tracker, behind one set of calls.
//!
//! Each write is recorded in the ledger, and a dry run only records it. The caller must redact
//! credentials from any text first. Tickets come back without hidden comments and characters.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_config::{Config, Variables};
//! use qarail_exec::HttpClient;
//! use qarail_store::Store;
//! use qarail_tickets::{Tickets, TrackerError};
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! # let folder = tempfile::tempdir()?;
//! let store = Store::in_folder(folder.path());
//! let http = HttpClient::default();
//! let variables = Variables::default();
//! let config = Config::parse(b"", &variables)?;
//! let tickets = Tickets::new(&config, &variables, &store, &http, Vec::new)?;
//!
//! let answer = tickets.get(&"QA-1".parse()?).await;
//! assert!(matches!(answer, Err(TrackerError::NotFound(_))));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attachments;
mod change;
mod conclude;
mod duplicates;
mod edit;
mod error;
mod file;
mod read;
mod settings;
mod settle;
mod tickets;

pub use change::Written;
pub use error::TrackerError;
pub use file::Filed;
pub use settle::{Settled, Settlement};
pub use tickets::Tickets;
