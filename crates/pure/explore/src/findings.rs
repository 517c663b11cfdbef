//! What an exploration hands back.

use std::fmt;

use qarail_checks::{Check, Observed, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Stop;

/// The result of an exploration.
#[derive(Debug)]
pub struct Exploration {
    /// How many operations there are, without those that were excluded.
    pub operations: usize,
    /// The operations that never gave a success.
    pub unreached: Vec<Unreached>,
    /// How many of those answered 401 to every caller.
    pub locked_out: usize,
    /// How many requests were sent.
    pub requests: u32,
    /// One for each cause, the gravest first.
    pub findings: Vec<Finding>,
    /// What was seen, and is no finding.
    pub noise: Noise,
    /// Why it ended early, if it did.
    pub stop: Option<Stop>,
}

/// An operation that never gave a success.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Unreached {
    /// Such as `GET /orders/{id}`.
    pub endpoint: String,
    /// What stood in the way.
    pub why: String,
}

/// A defect, and the fewest requests that were found to show it.
#[derive(Debug)]
pub struct Finding {
    /// What sort of defect it is.
    pub kind: Kind,
    /// The operation that is at fault, such as `PATCH /orders/{id}`.
    pub endpoint: String,
    /// What is wrong, in one sentence.
    pub summary: String,
    /// Other operations and changes that seem to have the same cause.
    pub also: Vec<String>,
    /// Fails now, and passes once the defect is mended.
    pub check: Check,
    /// What the check met when it was replayed. It is empty if the application did not outlive it.
    pub observed: Vec<Observed>,
    /// The check's last step, with the values that it was sent with.
    pub last_sent: Step,
}

/// A sort of defect.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "docs on variants would turn a plain `enum` schema into a `oneOf`")]
#[non_exhaustive]
pub enum Kind {
    Access,
    ServerError,
    State,
    AcceptsInvalid,
    Contract,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Counts of what was seen, and is not worth a ticket or could not be judged.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Noise {
    /// Refusals with a status that the description does not list.
    pub undeclared_refusals: u32,
    /// Forbidden values that were taken, but not seen to be kept.
    pub lenient: u32,
    /// Protected operations that served a call with no login, and showed nothing private.
    pub public: u32,
    /// Failures that did not come again when they were replayed.
    pub not_repeated: u32,
    /// Requests that got no answer in time, and replies that could not be held to the description.
    pub unjudged: u32,
}

impl fmt::Display for Noise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.undeclared_refusals, "undeclared refusals"),
            (self.lenient, "forbidden values taken but not seen to be kept"),
            (self.public, "protected operations that seem public by design"),
            (self.not_repeated, "failures that did not repeat"),
            (self.unjudged, "replies that were late or could not be judged"),
        ];
        let counted = counts.iter().filter(|(count, _)| *count > 0);
        let parts: Vec<_> = counted.map(|(count, what)| format!("{what}: {count}")).collect();
        f.write_str(&parts.join("; "))
    }
}
