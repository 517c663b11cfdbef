//! What came of running a check, and each way in which a response fell short.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What came of a check. One that could not run has no outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// All was as expected.
    Passes,
    /// Something was not.
    Fails,
    /// Of several runs, some passed and some failed.
    Flaky,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Outcome {
    /// The outcome of one run of a check, from what was `observed` at each step.
    pub fn of(observed: &[Observed]) -> Self {
        let all_passed = observed.iter().all(|step| step.violation_count == 0);
        if all_passed { Self::Passes } else { Self::Fails }
    }
}

/// How the response to one step compared with what was expected.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Observed {
    /// The status of the response.
    pub status: u16,
    /// How the response differs from what was expected. If there are very many, a varied sample.
    pub violations: Vec<Violation>,
    /// How many violations were found, including those that were not kept. The search of a body ends at 2,000.
    pub violation_count: usize,
    /// Whether the response was an empty collection, so that no item was checked.
    pub empty_collection: bool,
}

/// One way in which a response is not what was expected.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Violation {
    /// `status`, `auth`, `header`, `content_type`, `json`, `value`, `lacks`, or a JSON Schema keyword.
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
        let shown = actual.map_or_else(|| "nothing".to_owned(), brief);
        let actual = match actual {
            Some(value) => description_if_long(value).map_or_else(|| value.clone(), Value::from),
            None => Value::Null,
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
    const MAX_BYTES: usize = 200;
    // Writing fails once the buffer is full, so a large value is not gone through.
    if serde_json::to_writer(&mut [0; MAX_BYTES][..], value).is_ok() {
        return None;
    }
    let description = match value {
        Value::String(text) => format!("a string of {} characters", text.chars().count()),
        Value::Array(items) => format!("an array of {} items", items.len()),
        Value::Object(members) => format!("an object with {} properties", members.len()),
        Value::Null | Value::Bool(_) | Value::Number(_) => return None,
    };
    Some(description)
}
