//! Runs, the ledger, envelopes, artifacts, tickets and tasks: the only SQL in qarail.
//!
//! Any number of processes may share a `Store`. A `Transaction` excludes every other from its start,
//! so a cap that is read in one still holds when it commits. Ledger entries and artifacts can also be
//! added without one. Either way, a write is on disk before it returns.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_store::{RunName, Source, Store};
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! # let folder = tempfile::tempdir()?;
//! let store = Store::in_folder(folder.path());
//! let run: RunName = "nightly".parse()?;
//!
//! let mut transaction = store.write().await?;
//! let uri = transaction.put_artifact(&run, "api.log", b"500", Source::Agent).await?;
//! transaction.commit().await?;
//!
//! assert_eq!(uri.to_string(), "artifact://nightly/api.log");
//! assert!(store.read().await?.artifact(&uri).await?.is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod additions;
mod artifacts;
mod bindings;
mod chain;
mod connection;
mod copy;
mod dialect;
mod envelopes;
mod error;
pub mod event;
mod filings;
mod folder;
mod ledger;
mod location;
mod marks;
mod pool;
mod postgres_url;
mod proofs;
mod provenance;
mod records;
mod replays;
mod runs;
mod schema;
mod search;
mod sql;
mod stage;
mod store;
mod tasks;
mod tickets;
mod time;
pub mod token;
mod transaction;
mod writes;

pub use artifacts::{ArtifactUri, Source};
pub use error::InvalidName;
pub use location::Location;
pub use runs::RunName;

pub use artifacts::Artifact;
pub use bindings::{Binding, Proposed};
pub use chain::{Audit, Flaw};
pub use copy::copy;
pub use error::StoreError;
pub use event::Event;
pub use ledger::{Entry, Origin};
pub use marks::Marks;
pub use provenance::Provenance;
pub use records::Record;
pub use runs::Run;
pub use stage::Stage;
pub use store::Store;
pub use time::now;
pub use transaction::{Reader, Transaction};
pub use writes::{CheckoutKey, WriteMark, Writes};
