//! The configured tracker, behind one set of calls.
//!
//! Each write goes into the ledger together with its effect. Text must be free of credentials
//! before it is handed over.

mod error;
mod tickets;

pub use error::TrackerError;
pub use tickets::{Filed, Tickets};
