use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Check;

/// A check as it is stored: what was run, under what, and what came of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RecordedCheck {
    /// What was run.
    pub check: Check,
    /// The state of the application at the time.
    pub conditions: Conditions,
    /// What came of it.
    pub outcome: Outcome,
    /// What each step met, in order.
    pub observed: Vec<Observed>,
}

impl RecordedCheck {
    /// The record of a run in which the steps of `check` met `observed`.
    pub fn new(check: Check, conditions: Conditions, observed: Vec<Observed>) -> Self {
        Self { check, conditions, outcome: Outcome::of(&observed), observed }
    }
}

/// The state of the application that a check ran against.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Conditions {
    /// The commit that was checked out, if the root is a repository that has one.
    pub commit: Option<String>,
    /// The fixture that was last loaded.
    pub fixture: Option<String>,
    /// The flags that were set.
    pub flags: BTreeMap<String, Value>,
    /// The time that the clock was set to.
    pub clock: Option<String>,
}

/// What came of one run of a check. A check that could not run has no outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Every response was as expected.
    Passes,
    /// One was not.
    Fails,
}

impl Outcome {
    /// The outcome of a check whose steps met `observed`.
    pub fn of(observed: &[Observed]) -> Self {
        let is_clean = observed.iter().all(|step| step.violation_count == 0);
        if is_clean { Self::Passes } else { Self::Fails }
    }
}

/// What one step met.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Observed {
    /// The status of the response.
    pub status: u16,
    /// How the response differs from what was expected. Of very many, those that differ most.
    pub violations: Vec<Violation>,
    /// How many there were in all.
    pub violation_count: usize,
    /// Whether the response was an empty collection, and so put no item to the test.
    pub empty_collection: bool,
}

/// One way in which a response is not what was expected.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Violation {
    /// `status`, `auth`, `header`, `content_type`, `json`, `value`, or a JSON Schema keyword.
    pub kind: String,
    /// The JSON pointer of the value in the body. It is empty for what concerns the whole response.
    pub pointer: String,
    /// What should have been there.
    pub expected: String,
    /// What was there: null if nothing, and a description if it is long.
    pub actual: Value,
    /// All of that, in one line.
    pub message: String,
}

impl Violation {
    /// A violation in the body, at `pointer`.
    pub(crate) fn at(pointer: &str, kind: &str, expected: String, actual: Option<&Value>) -> Self {
        let subject = match pointer {
            "" => "the body".to_owned(),
            _ => format!("`{}`", pointer.escape_debug()),
        };
        Self { pointer: pointer.to_owned(), ..Self::of(&subject, kind, expected, actual) }
    }

    /// A violation in `subject`, a part of the response that no pointer names.
    pub(crate) fn of(subject: &str, kind: &str, expected: String, actual: Option<&Value>) -> Self {
        let (actual, shown) = match actual.map(|value| (value, description_if_long(value))) {
            Some((_, Some(description))) => (description.clone().into(), description),
            Some((value, None)) => (value.clone(), value.to_string()),
            None => (Value::Null, "nothing".to_owned()),
        };
        let message = format!("{subject}: expected {expected}, got {shown}");
        Self { kind: kind.to_owned(), pointer: String::new(), expected, actual, message }
    }
}

/// `value` as JSON, or a description of it if that is long.
pub(crate) fn brief(value: &Value) -> String {
    description_if_long(value).unwrap_or_else(|| value.to_string())
}

/// A value is shown whole or not at all, since half a credential would slip past redaction.
fn description_if_long(value: &Value) -> Option<String> {
    const LONG: usize = 200;
    let description = match value {
        Value::String(text) => format!("a string of {} characters", text.chars().count()),
        Value::Array(items) => format!("an array of {} items", items.len()),
        Value::Object(members) => format!("an object with {} properties", members.len()),
        Value::Null | Value::Bool(_) | Value::Number(_) => return None,
    };
    (value.to_string().len() > LONG).then_some(description)
}
