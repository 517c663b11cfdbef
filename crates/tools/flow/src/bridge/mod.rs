//! Passing verbs to an orchestrator, which keeps the tasks and all the rules.

mod answer;
mod manifest;

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::{HeaderMap, HeaderValue, Request};
use qarail_config::{Variables, WebUrl};
use qarail_context::{Call, Code, Context, ToolError};
use qarail_exec::Limits;
use qarail_flow::{Role, Verb};
use qarail_policy::Denial;
use serde_json::{Map, Value};

use self::answer::Exchange;
use crate::Reply;

const MAX_REPLY: usize = 4 << 20;
const MAX_WAIT_S: f64 = u32::MAX as f64;

/// How much longer than the orchestrator's own limit to wait, so that its verdict arrives.
const MARGIN: Duration = Duration::from_secs(10);

/// One agent's connection to an orchestrator.
#[derive(Debug)]
pub(crate) struct Bridge {
    pub(crate) role: Role,
    verbs: Vec<Verb>,
    base: WebUrl,
    /// The path up to the verb.
    route: String,
    headers: HeaderMap,
    patience: Duration,
    /// For the verbs that make the orchestrator run git.
    long_patience: Duration,
}

#[derive(Default)]
struct Once(OnceLock<Result<Arc<Bridge>, ToolError>>);

impl Bridge {
    /// The variables and the manifest are read once.
    pub(crate) fn of(context: &Context) -> Result<Arc<Self>, ToolError> {
        context.shared::<Once>().0.get_or_init(|| Self::read(context).map(Arc::new)).clone()
    }

    fn read(context: &Context) -> Result<Self, ToolError> {
        let (settings, variables) = (&context.config().flow, context.variables());
        let role = Role::assigned(variables)?;
        let manifest =
            variables.get("ROBOCO_TOOL_MANIFEST_PATH").unwrap_or("/app/tool-manifest.json");
        let prefix = variables.get("QARAIL_FLOW_PREFIX").unwrap_or(&settings.prefix);
        let desk = match role {
            Role::ProductOwner | Role::HeadMarketing => "board".to_owned(),
            _ => role.to_string(),
        };
        let segments = prefix.trim().split('/').chain([&*desk]).filter(|part| !part.is_empty());
        let patience = |name, default: f64| {
            let theirs = variables.get(name).map_or(Some(default), |text| text.trim().parse().ok());
            let theirs = theirs.filter(|seconds| (0.0..=MAX_WAIT_S).contains(seconds));
            let theirs = theirs.ok_or_else(|| unusable(name, "is not a number of seconds"))?;
            let ours = settings.timeout_s.map(|seconds| Duration::from_secs(seconds.get().into()));
            Ok::<_, ToolError>(ours.unwrap_or(Duration::from_secs_f64(theirs) + MARGIN))
        };
        Ok(Self {
            role,
            base: settings.orchestrator(variables)?,
            route: segments.flat_map(|part| ["/", part]).collect(),
            headers: headers(variables, role)?,
            verbs: manifest::read(Path::new(manifest), role)?,
            patience: patience("ROBOCO_FLOW_VERB_TIMEOUT_SECONDS", 120.0)?,
            long_patience: patience("ROBOCO_FLOW_VERB_SLOW_TIMEOUT_SECONDS", 900.0)?,
        })
    }

    pub(crate) fn admit(&self, verb: Verb) -> Result<(), ToolError> {
        if self.verbs.contains(&verb) {
            return Ok(());
        }
        let reason = format!("`{verb}` is not among the verbs of this `{}`'s manifest", self.role);
        Err(Denial::new("flow_tools", reason, format!("call `{}`", self.lookup())).into())
    }

    /// Sends the verb once. A write that may have arrived is never sent again.
    pub(crate) async fn send(
        &self,
        call: &Call,
        verb: Verb,
        mut body: Map<String, Value>,
    ) -> Result<Reply, ToolError> {
        match verb {
            Verb::Fail => drop(body.shift_remove("needs_code")),
            Verb::Unblock => drop(body.shift_remove("notes")),
            Verb::Delegate => is_assigned(&body)?,
            _ => {}
        }
        let (path, correlation_id) = (format!("{}/{verb}", self.route), call.correlation_id());
        let mut request = Request::post(format!("{}{path}", self.base))
            .header("content-type", "application/json")
            .header("x-correlation-id", correlation_id)
            .body(Value::Object(body).to_string().into_bytes())
            .map_err(|_| unusable("QARAIL_FLOW_PREFIX", "or `flow.prefix` is not a path"))?;
        request.headers_mut().extend(self.headers.clone());

        let patience = match verb {
            Verb::IWillWorkOn | Verb::OpenPr | Verb::IAmDone | Verb::SubmitUp => self.long_patience,
            _ => self.patience,
        };
        let exchange = Exchange { verb, lookup: self.lookup(), path: &path, correlation_id };
        match call.context().http().send(request, Limits::new(patience, MAX_REPLY)).await {
            Ok(response) => exchange.read(&response),
            Err(error) => Err(exchange.unanswered(&error)),
        }
    }

    /// A verb of the manifest that shows where things stand.
    fn lookup(&self) -> Verb {
        let listed = self.verbs.iter().copied().filter(|verb| verb.is_lookup());
        listed.min().unwrap_or(Verb::lookup(self.role))
    }
}

fn headers(variables: &Variables, role: Role) -> Result<HeaderMap, ToolError> {
    const AGENT: &str = "ROBOCO_AGENT_ID";
    variables.get(AGENT).ok_or_else(|| unusable(AGENT, "is not set"))?;
    let mut headers = HeaderMap::new();
    headers.insert("x-agent-role", role.to_string().parse().map_err(ToolError::internal)?);
    for (header, name) in [
        ("x-agent-id", AGENT),
        ("x-agent-team", "ROBOCO_AGENT_TEAM"),
        ("x-agent-token", "ROBOCO_AGENT_TOKEN"),
    ] {
        if let Some(text) = variables.get(name).map(str::trim).filter(|text| *text != "UNSIGNED") {
            let mut value =
                HeaderValue::from_str(text).map_err(|_| unusable(name, "cannot go in a header"))?;
            value.set_sensitive(true);
            headers.insert(header, value);
        }
    }
    Ok(headers)
}

fn is_assigned(body: &Map<String, Value>) -> Result<(), ToolError> {
    let absent =
        ["assigned_to", "team", "task_type"].into_iter().filter(|key| !body.contains_key(*key));
    let missing: Vec<_> = absent.map(|key| format!("body.{key}")).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let message = format!("`delegate` needs `{}`", missing.join("`, `"));
    Err(ToolError::new(Code::InvalidArgument, message, "call `delegate` again, with those")
        .lacking(missing))
}

fn unusable(name: &str, problem: &str) -> ToolError {
    let remedy = format!("put `{name}` right, and start the server again");
    ToolError::new(Code::InvalidArgument, format!("the variable `{name}` {problem}"), remedy)
}
