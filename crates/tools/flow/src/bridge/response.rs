//! Turning whatever an orchestrator answers into a reply or a refusal.

use http::{Response, StatusCode};
use qarail_context::page::head;
use qarail_context::{Code, ToolError};
use qarail_exec::{Captured, HttpError};
use qarail_flow::Verb;
use serde_json::{Map, Value};

use crate::Reply;

type Object = Map<String, Value>;

/// A verb that has been sent to the orchestrator.
pub(super) struct SentVerb<'a> {
    pub(super) verb: Verb,
    /// The verb with which this agent can see where things stand.
    pub(super) lookup: Verb,
    pub(super) path: &'a str,
    pub(super) correlation_id: &'a str,
}

impl SentVerb<'_> {
    pub(super) fn read(&self, response: &Response<Captured>) -> Result<Reply, ToolError> {
        let status = response.status();
        let Ok(Value::Object(body)) = serde_json::from_slice(&response.body().bytes) else {
            return Err(self.unreadable(response));
        };
        // The orchestrator's web framework also sends an `error`, but never with a `remediate`.
        let has_error = text(&body, "error").is_some();
        if has_error && (status.is_success() || body.contains_key("remediate")) {
            return Err(self.refusal(body));
        }
        if status.is_success()
            && let Some(reply) = self.reply(&body)
        {
            return Ok(reply);
        }
        Err(self.framework_error(status, body.into()))
    }

    pub(super) fn unanswered(&self, error: &HttpError) -> ToolError {
        let message = format!("the orchestrator did not answer `{}`: {error}", self.path);
        if error.may_have_arrived() {
            return self.in_doubt(message);
        }
        let remedy = format!("nothing was sent: wait a little, and call `{}` again", self.verb);
        ToolError::new(Code::TransportError, message, remedy).with("outcome_unknown", false)
    }

    fn reply(&self, body: &Object) -> Option<Reply> {
        // Every field of a reply is optional, so any object at all would parse as one.
        if !["status", "task_id", "next"].iter().any(|key| body.contains_key(*key)) {
            return None;
        }
        let mut reply: Reply = serde_json::from_value(body.clone().into()).ok()?;
        reply.error = None;
        if reply.correlation_id.is_none() {
            reply.correlation_id = Some(self.correlation_id.to_owned());
        }
        Some(reply)
    }

    /// The orchestrator's own refusal, with all of its keys. Only what it left empty is filled in.
    fn refusal(&self, body: Object) -> ToolError {
        let missing: Vec<_> = match body.get("missing") {
            Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
            _ => Vec::new(),
        };
        let message = match text(&body, "message") {
            Some(message) => message.to_owned(),
            None if missing.is_empty() => format!("the orchestrator refused `{}`", self.verb),
            None => format!("`{}` needs `{}`", self.verb, missing.join("`, `")),
        };
        let remedy = match text(&body, "remediate") {
            Some(remedy) => remedy.to_owned(),
            None => format!("call `{}`", self.lookup),
        };
        let mut error = ToolError::new(refusal_code(&body), message, remedy).lacking(missing);
        for (key, value) in body {
            let is_filled_in = match key.as_str() {
                "message" | "remediate" => true,
                "missing" | "correlation_id" => value.is_null(),
                _ => false,
            };
            if !is_filled_in {
                error = error.with(&key, value);
            }
        }
        error
    }

    /// What the orchestrator's web framework says when a request never reaches the task rules.
    fn framework_error(&self, status: StatusCode, body: Value) -> ToolError {
        let causes = [&body["error"]["message"], &body["message"], &body["detail"]];
        let cause =
            causes.into_iter().find_map(Value::as_str).unwrap_or("an object that is not a reply");
        let message = self.describe(status, head(cause, 500));
        let error = match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND => {
                let remedy = format!(
                    "call `{}`; if that fails too, ask the operator to check this agent's role, \
                     its token, the address and `flow.prefix`",
                    self.lookup,
                );
                ToolError::new(Code::NotAuthorized, message, remedy)
            }
            StatusCode::UNPROCESSABLE_ENTITY => {
                let message = self.describe(status, "a refusal of the arguments");
                let remedy = format!("mend what `reply` names, and call `{}` again", self.verb);
                ToolError::new(Code::InvalidState, message, remedy).lacking(invalid_fields(&body))
            }
            _ => self.in_doubt(message),
        };
        error.with("reply", body)
    }

    fn unreadable(&self, response: &Response<Captured>) -> ToolError {
        let what = if response.body().truncated {
            "a reply that is too long to read"
        } else if response.status().is_redirection() {
            "a redirect, which is not followed"
        } else {
            "no JSON object"
        };
        self.in_doubt(self.describe(response.status(), what))
    }

    /// The error for a verb that may have reached the orchestrator.
    fn in_doubt(&self, message: String) -> ToolError {
        let Self { verb, lookup, .. } = self;
        let may_have_taken_effect = !verb.is_lookup();
        let remedy = if may_have_taken_effect {
            format!("`{verb}` may have taken effect: call `{lookup}` to see, before you repeat it")
        } else {
            format!("wait a little, and call `{verb}` again")
        };
        ToolError::new(Code::TransportError, message, remedy)
            .with("outcome_unknown", may_have_taken_effect)
    }

    fn describe(&self, status: StatusCode, what: &str) -> String {
        format!("the orchestrator answered `{}` with HTTP {}: {what}", self.path, status.as_u16())
    }
}

/// The string under `key`, unless it is absent or empty.
fn text<'a>(body: &'a Object, key: &str) -> Option<&'a str> {
    body.get(key)?.as_str().filter(|text| !text.is_empty())
}

/// The code that a Rust caller sees. The JSON keeps the orchestrator's own, known or not.
fn refusal_code(body: &Object) -> Code {
    let name = text(body, "error");
    let known = [Code::TracingGap, Code::NotAuthorized, Code::NotFound, Code::CircuitOpen];
    known.into_iter().find(|code| Some(code.as_str()) == name).unwrap_or(Code::InvalidState)
}

/// The arguments named in a body such as `{"detail": [{"loc": ["body", "task_id"]}]}`.
fn invalid_fields(body: &Value) -> Vec<&str> {
    let Some(faults) = body["detail"].as_array() else { return Vec::new() };
    faults.iter().filter_map(|fault| fault["loc"][1].as_str()).collect()
}
