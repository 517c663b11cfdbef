//! The entries about the environment and the application.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A change to the environment, or a call of the application.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum EnvEvent {
    /// The stack was started. If that failed, `problem` is the first line of the error.
    SpinUp { services: Vec<String>, problem: Option<String> },
    /// A fixture was loaded, with so many `rows` for each table.
    Seed { fixture: String, rows: BTreeMap<String, u64> },
    /// The data was put back, and these are the flags and the clock afterwards.
    Reset { fixture: Option<String>, flags: BTreeMap<String, Value>, clock: Option<String> },
    /// A feature flag was set.
    SetFlag { key: String, value: Value },
    /// The application's clock was set.
    SetClock { clock: String },
    /// A role logged in.
    Impersonate { role: String, email: Option<String> },
    /// One request was answered.
    HttpRequest { method: String, path: String, role: Option<String>, status: u16 },
    /// The stack was removed.
    TearDown { removed: Vec<String> },
}
