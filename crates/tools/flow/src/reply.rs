//! The reply that every verb gives, from the engine and from an orchestrator alike.

use std::fmt;

use qarail_context::ToolError;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

/// The result of every verb.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Reply {
    /// The task's status, or `idle` or `created`.
    pub status: Option<String>,
    /// The task that the reply is about, if any.
    pub task_id: Option<String>,
    /// The call to make next.
    pub next: Option<String>,
    /// What a reviewer needs.
    #[serde(deserialize_with = "object_or_null")]
    pub evidence: Map<String, Value>,
    /// An orchestrator's news for this agent.
    #[serde(deserialize_with = "object_or_null")]
    pub context_briefing: Map<String, Value>,
    /// Always null. A refusal has its code here.
    pub error: Option<String>,
    /// Finds the call in logs.
    pub correlation_id: Option<String>,
    /// The task's status. After `delegate`, that of the parent.
    pub current_state: Option<String>,
    /// The verbs that this agent can apply to the task now.
    pub valid_next_verbs: Option<Vec<String>>,
    /// Any other keys, such as `task` and `warning`.
    #[serde(flatten)]
    pub more: Map<String, Value>,
}

fn object_or_null<'de, D: Deserializer<'de>>(value: D) -> Result<Map<String, Value>, D::Error> {
    Ok(Option::deserialize(value)?.unwrap_or_default())
}

impl Reply {
    /// Tells the agent of something that did not stop the verb.
    pub(crate) fn warn(&mut self, warning: impl fmt::Display) {
        let warnings = match self.warning() {
            Some(earlier) => format!("{earlier}; {warning}"),
            None => warning.to_string(),
        };
        self.set("warning", warnings);
    }

    /// Sets a key that has no field of its own.
    pub(crate) fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.more.insert(key.to_owned(), value.into());
    }

    fn warning(&self) -> Option<&str> {
        self.more.get("warning")?.as_str()
    }

    fn task_title(&self) -> Option<&str> {
        self.more.get("task")?["title"].as_str()
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(id) = &self.task_id {
            write!(f, "{id}: ")?;
        }
        f.write_str(self.status.as_deref().unwrap_or("done"))?;
        if let Some(title) = self.task_title() {
            write!(f, "\nTask: {title}")?;
        }
        if let Some(warning) = self.warning() {
            write!(f, "\nWarning: {warning}")?;
        }
        if let Some(next) = &self.next {
            write!(f, "\nNext: {next}")?;
        }
        Ok(())
    }
}

/// Adds the keys of a [`Reply`] that `error` lacks, so that a client can read both in one way.
pub(crate) fn add_reply_keys(mut error: ToolError) -> ToolError {
    let blanks = [
        ("status", Value::Null),
        ("task_id", Value::Null),
        ("next", Value::Null),
        ("evidence", json!({})),
        ("context_briefing", json!({})),
        ("current_state", Value::Null),
        ("valid_next_verbs", Value::Null),
    ];
    for (key, blank) in blanks {
        if error.detail(key).is_none() {
            error = error.with(key, blank);
        }
    }
    error
}
