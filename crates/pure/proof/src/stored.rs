//! Checks as they are stored: what was run, under what, and what came of it.

use std::collections::BTreeMap;

use qarail_checks::{Check, Observed, Outcome, Version};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::Selector;

/// A check that an envelope can cite.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, try_from = "Value")]
pub enum StoredCheck {
    /// Requests to the application.
    Requests(RecordedCheck),
    /// A run of its tests.
    Tests(RecordedTests),
}

// Serde's own untagged reading hides the cause of an error, and refuses numbers as a map's keys.
impl TryFrom<Value> for StoredCheck {
    type Error = serde_json::Error;

    fn try_from(value: Value) -> serde_json::Result<Self> {
        if value.get("tests").is_some() {
            serde_json::from_value(value).map(Self::Tests)
        } else {
            serde_json::from_value(value).map(Self::Requests)
        }
    }
}

impl StoredCheck {
    /// The title of its requests, or the selector of its tests.
    pub fn title(&self) -> String {
        match self {
            Self::Requests(record) => record.check.title.clone(),
            Self::Tests(record) => record.tests.title(),
        }
    }

    /// The state of the application when it was made.
    pub fn conditions(&self) -> &Conditions {
        match self {
            Self::Requests(record) => &record.conditions,
            Self::Tests(record) => &record.conditions,
        }
    }

    /// Whether it passed when it was made.
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Requests(record) => record.outcome,
            Self::Tests(record) => record.outcome,
        }
    }
}

/// Requests that were sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RecordedCheck {
    /// The requests, and what was expected of their responses.
    pub check: Check,
    /// The state of the application at the time.
    pub conditions: Conditions,
    /// Whether that run passed.
    pub outcome: Outcome,
    /// How each step went, in order.
    pub observed: Vec<Observed>,
    /// Whether it got at what it should not have, such as a protected operation with no login.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub bypassed_login: bool,
}

impl RecordedCheck {
    /// Records one run of `check`. The outcome follows from what was `observed`.
    pub fn new(check: Check, conditions: Conditions, observed: Vec<Observed>) -> Self {
        Self { check, conditions, outcome: Outcome::of(&observed), observed, bypassed_login: false }
    }
}

/// Tests that can be run again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tests {
    version: Version,
    /// The name of their command in the configuration.
    pub name: String,
    /// Which of that command's tests; with none, all.
    pub selector: Option<Selector>,
    /// The role whose token they are given.
    pub role: Option<String>,
    /// The text of the selected file, for a generated test that the checkout does not hold.
    pub source: Option<String>,
}

impl Tests {
    /// The tests that `selector` picks from the command `name`.
    pub fn new(name: impl Into<String>, selector: Option<Selector>) -> Self {
        Self { version: Version, name: name.into(), selector, role: None, source: None }
    }

    /// The selector, or without one the name of the command.
    pub fn title(&self) -> String {
        match &self.selector {
            Some(selector) => selector.to_string(),
            None => format!("tests {}", self.name),
        }
    }
}

/// Tests that were run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RecordedTests {
    /// The command and the selector, which are enough to run them again.
    pub tests: Tests,
    /// The state of the application at the time.
    pub conditions: Conditions,
    /// Whether that run passed.
    pub outcome: Outcome,
    /// The tests that failed, each with the runner's message.
    pub failed: BTreeMap<String, String>,
    /// The end of what the runner printed.
    pub output: String,
}

impl RecordedTests {
    /// The record of a run that could be judged.
    pub fn new(
        tests: Tests,
        conditions: Conditions,
        failed: BTreeMap<String, String>,
        output: String,
    ) -> Self {
        let outcome = if failed.is_empty() { Outcome::Passes } else { Outcome::Fails };
        Self { tests, conditions, outcome, failed, output }
    }
}

/// The state of the application that a check ran against.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Conditions {
    /// The commit that the application was built from, or else the one that was checked out.
    pub commit: Option<String>,
    /// The branch that the application was built from.
    pub branch: Option<String>,
    /// The fixture that was last loaded.
    pub fixture: Option<String>,
    /// The fixtures that lay under that one, in the order that they were loaded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_fixtures: Vec<String>,
    /// The flags that were set.
    pub flags: BTreeMap<String, Value>,
    /// The time that the clock was set to.
    pub clock: Option<String>,
    /// The digests of the files of the fixture and of the tests. Only release 1 wrote them.
    pub pins: BTreeMap<String, String>,
}

impl Conditions {
    /// The names of the fixtures, in the order that they are loaded.
    pub fn fixtures(&self) -> impl Iterator<Item = &str> {
        self.earlier_fixtures.iter().chain(&self.fixture).map(String::as_str)
    }

    /// The part that can be restored on any code: the fixtures, the flags and the clock.
    #[must_use]
    pub fn state(&self) -> Self {
        Self { commit: None, branch: None, pins: BTreeMap::new(), ..self.clone() }
    }
}

/// The SHA-256 of `content`, in hexadecimal.
pub fn digest(content: &[u8]) -> String {
    hex::encode(Sha256::digest(content))
}
