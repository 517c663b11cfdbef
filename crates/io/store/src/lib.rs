//! Runs, the ledger, envelopes, artifacts, tickets and tasks: the only SQL in qarail.
//!
//! Any number of processes may share a `Store`. A `Transaction` excludes every other writer from
//! its start, so a cap that is read in one still holds when it commits, and a commit is on disk
//! before it returns. Queries use only SQL that SQLite and PostgreSQL share, but for the index that
//! speeds up a search for text.
//!
//! The items shown here are the ones that tools take or return. The rest, which the example uses,
//! serve qarail's own crates: they are hidden, and may change in any release.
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

mod artifacts;
mod chain;
mod copy;
mod dialect;
mod envelopes;
mod error;
mod filings;
mod ledger;
mod location;
mod records;
mod replays;
mod runs;
mod schema;
mod stage;
mod store;
mod tasks;
mod tickets;
mod time;
mod transaction;

pub use artifacts::{ArtifactUri, Source};
pub use error::InvalidName;
pub use location::Location;
pub use runs::RunName;

#[doc(hidden)]
pub use self::{
    artifacts::Artifact,
    chain::{Audit, Flaw},
    copy::copy,
    error::StoreError,
    ledger::{Entry, Kind, Origin},
    records::Record,
    runs::Run,
    stage::Stage,
    store::Store,
    time::now,
    transaction::{Reader, Transaction},
};
