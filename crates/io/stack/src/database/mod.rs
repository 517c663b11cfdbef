//! Loading and wiping the database of a running stack.
//!
//! Any database can be wiped by making its container anew, which is slow. On PostgreSQL, copies of
//! the database are kept as templates, and a reset clones one.

mod load;
mod postgres;
mod reconnect;
mod recreate;
mod reset;
mod seed;
mod template;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use load::load;
pub use reset::ResetOutcome;
pub(crate) use reset::reset;
pub use seed::SeedOutcome;
pub(crate) use seed::seed;

/// How many rows a fixture inserted, updated or deleted, by table.
pub type Rows = BTreeMap<String, u64>;

/// What work on the database has done, or left undone, around it.
#[derive(Debug, Default)]
pub(crate) struct SideEffects {
    /// The IP addresses whose connections to the database were cut.
    disconnected: BTreeSet<String>,
    /// The services that were restarted together with the database.
    restarted: BTreeSet<String>,
    /// The server's other databases, which a clone does not put back.
    other_databases: BTreeSet<String>,
}
