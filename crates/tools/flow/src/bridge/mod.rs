//! Passing verbs to an orchestrator, which keeps the tasks and all the rules.

mod manifest;
mod response;
mod settings;

use std::time::Duration;

use http::{HeaderMap, Request};
use qarail_config::WebUrl;
use qarail_context::{Call, Code, Context, ToolError};
use qarail_exec::Limits;
use qarail_flow::{Role, Verb};
use qarail_policy::Denial;
use serde_json::{Map, Value};

use self::response::SentVerb;
use self::settings::unusable_variable;
use crate::Reply;

const MAX_RESPONSE_BYTES: usize = 4 << 20;

/// All that is needed to send one agent's verbs to an orchestrator.
#[derive(Debug)]
pub(crate) struct Bridge {
    role: Role,
    /// The verbs of the agent's manifest.
    verbs: Vec<Verb>,
    url: WebUrl,
    /// The path up to the verb, such as `/api/v2/flow/qa`.
    route: String,
    headers: HeaderMap,
    timeout: Duration,
    /// For the verbs that make the orchestrator run git.
    slow_timeout: Duration,
}

impl Bridge {
    /// Fails if a variable or the manifest cannot be used. It sends nothing.
    pub(crate) fn new(context: &Context) -> Result<Self, ToolError> {
        let flow = &context.config().flow;
        let variables = context.variables();
        let role = Role::assigned(variables)?;
        Ok(Self {
            role,
            url: flow.orchestrator(variables)?,
            route: settings::route(flow, variables, role),
            headers: settings::headers(variables, role)?,
            verbs: manifest::verbs(variables, role)?,
            timeout: settings::timeout(flow, variables)?,
            slow_timeout: settings::slow_timeout(flow, variables)?,
        })
    }

    pub(crate) fn role(&self) -> Role {
        self.role
    }

    pub(crate) fn admit(&self, verb: Verb) -> Result<(), ToolError> {
        if self.verbs.contains(&verb) {
            return Ok(());
        }
        let reason = format!("`{verb}` is not among the verbs of this `{}`'s manifest", self.role);
        Err(Denial::new("flow_tools", reason, format!("call `{}`", self.lookup())).into())
    }

    /// Sends the verb once. There is no retry, since a request that failed may still have arrived.
    pub(crate) async fn send(
        &self,
        call: &Call,
        verb: Verb,
        mut body: Map<String, Value>,
    ) -> Result<Reply, ToolError> {
        if call.context().is_dry_run() && !verb.is_lookup() {
            let reason = format!("this is a dry run, so `{verb}` is not sent to the orchestrator");
            let remedy = "ask the operator to unset QARAIL_DRY_RUN";
            return Err(Denial::new("dry_run", reason, remedy).into());
        }
        if verb == Verb::Delegate {
            require_assignment(&body)?;
        }
        if let Some(argument) = engine_only_argument(verb) {
            body.shift_remove(argument);
        }
        let path = format!("{}/{verb}", self.route);
        let correlation_id = call.correlation_id();
        let mut request = Request::post(format!("{}{path}", self.url))
            .header("content-type", "application/json")
            .header("x-correlation-id", correlation_id)
            .body(Value::Object(body).to_string().into_bytes())
            .map_err(|_| {
                unusable_variable("QARAIL_FLOW_PREFIX", "or `flow.prefix` is not a path")
            })?;
        request.headers_mut().extend(self.headers.clone());

        let limits = Limits::new(self.timeout_for(verb), MAX_RESPONSE_BYTES);
        let sent = SentVerb { verb, lookup: self.lookup(), path: &path, correlation_id };
        match call.context().http().send(request, limits).await {
            Ok(response) => sent.read(&response),
            Err(error) => Err(sent.unanswered(&error)),
        }
    }

    fn timeout_for(&self, verb: Verb) -> Duration {
        match verb {
            Verb::IWillWorkOn | Verb::OpenPr | Verb::IAmDone | Verb::SubmitUp => self.slow_timeout,
            _ => self.timeout,
        }
    }

    /// The verb with which the agent can see where things stand: one of its manifest, if possible.
    fn lookup(&self) -> Verb {
        let listed = self.verbs.iter().copied().filter(|verb| verb.is_lookup());
        listed.min().unwrap_or(Verb::lookup(self.role))
    }
}

/// The argument of `verb` that an orchestrator does not know, if there is one.
fn engine_only_argument(verb: Verb) -> Option<&'static str> {
    match verb {
        Verb::Fail => Some("needs_code"),
        Verb::Unblock => Some("notes"),
        _ => None,
    }
}

/// An orchestrator needs three keys of `delegate` that the engine can do without.
fn require_assignment(body: &Map<String, Value>) -> Result<(), ToolError> {
    let mut missing = Vec::new();
    for key in ["assigned_to", "team", "task_type"] {
        if !body.contains_key(key) {
            missing.push(format!("body.{key}"));
        }
    }
    if missing.is_empty() {
        return Ok(());
    }
    let message = format!("`delegate` needs `{}`", missing.join("`, `"));
    let remedy = "call `delegate` again, with those";
    Err(ToolError::new(Code::InvalidArgument, message, remedy).lacking(missing))
}
