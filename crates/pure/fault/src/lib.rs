//! The error codes that every part of qarail reports with, and helpers for the wording of errors.
//!
//! Each crate keeps its own error enum and implements [`Fault`] beside it. The tool layer turns any
//! `Fault` into the error that an agent sees, so a cause and its next step are written in one place.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_fault::{Code, Fault};
//!
//! #[derive(Debug)]
//! struct NoFixture;
//!
//! impl std::fmt::Display for NoFixture {
//!     fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
//!         f.write_str("there is no fixture `demo`")
//!     }
//! }
//!
//! impl std::error::Error for NoFixture {}
//!
//! impl Fault for NoFixture {
//!     fn code(&self) -> Code {
//!         Code::NotFound
//!     }
//!
//!     fn remedy(&self) -> String {
//!         "use the fixture `default`".into()
//!     }
//! }
//!
//! assert_eq!(NoFixture.code().as_str(), "not_found");
//! ```

mod stop;
mod wording;

use std::fmt;

use serde::{Serialize, Serializer};

pub use stop::{StopFlag, Stopped};
pub use wording::{first_chars, is_unprintable, nearest, nearest_expected, quoted_list};

/// What kind of failure an error is. Programs branch on this, never on the message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Code {
    /// Policy forbids it.
    Denied,
    /// An argument, or a file that it names, is malformed.
    InvalidArgument,
    /// The named thing does not exist.
    NotFound,
    /// The present state does not allow it.
    Conflict,
    /// It has been done before.
    Duplicate,
    /// A stated limit of size, count or rate was passed.
    Limit,
    /// A program, service or setting that it needs is missing or down.
    Unavailable,
    /// The deadline passed.
    Timeout,
    /// A write was sent and no answer came, so it may have happened.
    OutcomeUnknown,
    /// A fault in qarail itself.
    Internal,
    /// A task verb lacks something that `missing` lists.
    TracingGap,
    /// The task's status, its holder or a limit does not allow the verb.
    InvalidState,
    /// The verb is not this role's, or the task is not this agent's.
    NotAuthorized,
    /// The same task verb has been refused too often.
    CircuitOpen,
    /// The orchestrator gave no answer that could be used.
    TransportError,
}

impl Code {
    /// The name that appears as `error` in a failed result.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Denied => "denied",
            Self::InvalidArgument => "invalid_argument",
            Self::NotFound => "not_found",
            Self::Conflict => "conflict",
            Self::Duplicate => "duplicate",
            Self::Limit => "limit",
            Self::Unavailable => "unavailable",
            Self::Timeout => "timeout",
            Self::OutcomeUnknown => "outcome_unknown",
            Self::Internal => "internal",
            Self::TracingGap => "tracing_gap",
            Self::InvalidState => "invalid_state",
            Self::NotAuthorized => "not_authorized",
            Self::CircuitOpen => "circuit_open",
            Self::TransportError => "transport_error",
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// An error that has a code and a remedy.
///
/// `Display` gives the whole cause: one lower-case line in the user's words, input in backticks.
pub trait Fault: std::error::Error {
    /// What kind of failure this is.
    fn code(&self) -> Code;

    /// The next step, for the agent or person who met the error.
    fn remedy(&self) -> String;

    /// What has to be supplied or done before a repeat can succeed.
    fn missing(&self) -> Vec<String> {
        Vec::new()
    }

    /// The policy rule that refused, where one did.
    fn rule(&self) -> Option<&'static str> {
        None
    }

    /// Further keys for the error's JSON, so that a program need not read the message.
    fn details(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }
}
