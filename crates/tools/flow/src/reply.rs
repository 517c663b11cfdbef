//! The envelope that every verb answers in.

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
    /// The task.
    pub task_id: Option<String>,
    /// The call to make next.
    pub next: Option<String>,
    /// What a reviewer needs.
    #[serde(deserialize_with = "object_or_null")]
    pub evidence: Map<String, Value>,
    /// An orchestrator's news for this agent.
    #[serde(deserialize_with = "object_or_null")]
    pub context_briefing: Map<String, Value>,
    /// Null.
    pub error: Option<String>,
    /// Finds the call in logs.
    pub correlation_id: Option<String>,
    /// The task's status.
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
        let earlier = self.more.get("warning").and_then(Value::as_str);
        let all = earlier.map_or_else(|| warning.to_string(), |one| format!("{one}; {warning}"));
        self.more.insert("warning".to_owned(), all.into());
    }
}

/// Gives a failure the keys of the envelope that it lacks.
pub(crate) fn as_envelope(error: ToolError) -> ToolError {
    let blank = json!({
        "status": null, "task_id": null, "next": null, "evidence": {}, "context_briefing": {},
        "current_state": null, "valid_next_verbs": null,
    });
    blank.as_object().into_iter().flatten().fold(error, |error, (key, value)| {
        if error.detail(key).is_some() { error } else { error.with(key, value.clone()) }
    })
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(id) = &self.task_id {
            write!(f, "{id}: ")?;
        }
        f.write_str(self.status.as_deref().unwrap_or("done"))?;
        let title = self.more.get("task").and_then(|task| task["title"].as_str());
        let warning = self.more.get("warning").and_then(Value::as_str);
        for (label, text) in [("Task", title), ("Warning", warning), ("Next", self.next.as_deref())]
        {
            text.map_or(Ok(()), |text| write!(f, "\n{label}: {text}"))?;
        }
        Ok(())
    }
}
