//! From whatever an orchestrator answers to an envelope.

use http::{Response, StatusCode};
use qarail_context::page::head;
use qarail_context::{Code, ToolError};
use qarail_exec::{Captured, HttpError};
use qarail_flow::Verb;
use serde_json::{Map, Value};

use crate::Reply;

/// A request that has been sent.
pub(super) struct Exchange<'a> {
    pub(super) verb: Verb,
    /// The verb with which this agent can see where things stand.
    pub(super) lookup: Verb,
    pub(super) path: &'a str,
    pub(super) correlation_id: &'a str,
}

impl Exchange<'_> {
    pub(super) fn read(&self, response: &Response<Captured>) -> Result<Reply, ToolError> {
        let status = response.status();
        let Ok(Value::Object(body)) = serde_json::from_slice(&response.body().bytes) else {
            let what = match response.body().truncated {
                true => "a reply that is too long to read",
                false if status.is_redirection() => "a redirect, which is not followed",
                false => "no JSON object",
            };
            return Err(self.in_doubt(self.answered(status, what)));
        };
        let has = |key: &str| body.contains_key(key);
        let code = body.get("error").and_then(Value::as_str).filter(|code| !code.is_empty());
        if code.is_some() && (status.is_success() || has("remediate")) {
            return Err(self.refusal(body));
        }
        if status.is_success()
            && ["status", "task_id", "next"].into_iter().any(has)
            && let Ok(mut reply) = serde_json::from_value::<Reply>(body.clone().into())
        {
            reply.error = None;
            reply.correlation_id.get_or_insert_with(|| self.correlation_id.to_owned());
            return Ok(reply);
        }
        Err(self.other_shape(status, &body.into()))
    }

    pub(super) fn unanswered(&self, error: &HttpError) -> ToolError {
        let message = format!("the orchestrator did not answer `{}`: {error}", self.path);
        if error.may_have_arrived() {
            return self.in_doubt(message);
        }
        let remedy = format!("nothing was sent: wait a little, and call `{}` again", self.verb);
        ToolError::new(Code::TransportError, message, remedy).with("outcome_unknown", false)
    }

    /// The orchestrator's own refusal, whole. Only what it left empty is filled in.
    fn refusal(&self, body: Map<String, Value>) -> ToolError {
        let text = |key| body.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
        let name = text("error").unwrap_or_default();
        let known = [Code::TracingGap, Code::NotAuthorized, Code::NotFound, Code::CircuitOpen];
        let code = known.into_iter().find(|code| code.as_str() == name);
        let missing = body.get("missing").and_then(Value::as_array).into_iter().flatten();
        let missing: Vec<_> = missing.filter_map(Value::as_str).collect();
        let message = match text("message") {
            Some(message) => message.to_owned(),
            None if missing.is_empty() => format!("the orchestrator refused `{}`", self.verb),
            None => format!("`{}` needs `{}`", self.verb, missing.join("`, `")),
        };
        let remedy =
            text("remediate").map_or_else(|| format!("call `{}`", self.lookup), str::to_owned);
        let error =
            ToolError::new(code.unwrap_or(Code::InvalidState), message, remedy).lacking(missing);
        body.into_iter().fold(error, |error, (key, value)| match key.as_str() {
            "message" | "remediate" => error,
            "missing" | "correlation_id" if value.is_null() => error,
            _ => error.with(&key, value),
        })
    }

    /// What the orchestrator's web framework says when a request never reaches the rules.
    fn other_shape(&self, status: StatusCode, body: &Value) -> ToolError {
        let said = [&body["error"]["message"], &body["message"], &body["detail"]];
        let said = said.into_iter().find_map(Value::as_str).unwrap_or("no envelope");
        let message = self.answered(status, head(said, 500));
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
                let faults = body["detail"].as_array().into_iter().flatten();
                let fields = faults.filter_map(|fault| fault["loc"].as_array()?.get(1)?.as_str());
                let remedy = format!("mend what `reply` names, and call `{}` again", self.verb);
                let message = self.answered(status, "a refusal of the arguments");
                ToolError::new(Code::InvalidState, message, remedy).lacking(fields)
            }
            _ => self.in_doubt(message),
        };
        error.with("reply", body.clone())
    }

    fn answered(&self, status: StatusCode, what: &str) -> String {
        format!("the orchestrator answered `{}` with HTTP {}: {what}", self.path, status.as_u16())
    }

    fn in_doubt(&self, message: String) -> ToolError {
        let (verb, lookup) = (self.verb, self.lookup);
        let remedy = match verb.is_lookup() {
            true => format!("wait a little, and call `{verb}` again"),
            false => format!(
                "`{verb}` may have taken effect: call `{lookup}` to see, before you repeat it"
            ),
        };
        ToolError::new(Code::TransportError, message, remedy)
            .with("outcome_unknown", !verb.is_lookup())
    }
}
