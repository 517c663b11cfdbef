//! The choice between the bridge and the engine, for each thing that depends on it.

use qarail_context::{Call, Clients, Code, Context, ToolError};
use qarail_flow::{Member, Role, Verb};
use qarail_policy::Denial;
use serde_json::{Map, Value};

use crate::bridge::Bridge;
use crate::{Reply, engine};

pub(crate) fn is_remote(context: &Context) -> bool {
    context.config().flow.is_remote(context.variables())
}

/// A bridge in an agent's container has no project of qarail's, and so no use for other tools.
pub(crate) fn has_project(context: &Context) -> bool {
    let is_named = context.agent().name().as_str() != "READER";
    let is_set_up = || context.root().join(".git").exists() || context.state_dir().exists();
    !is_remote(context) || context.config_file().exists() || (is_named && is_set_up())
}

pub(crate) fn may_start(context: &Context, clients: Clients) -> Result<(), ToolError> {
    match (is_remote(context), clients) {
        (false, _) => Ok(()),
        (true, Clients::One) => Bridge::of(context).map(drop),
        (true, _) => Err(ToolError::new(
            Code::InvalidArgument,
            "the bridge to an orchestrator speaks for one agent, and `--http` serves many",
            "run one bridge for each agent, or set `flow.backend: embedded`",
        )),
    }
}

pub(crate) fn instructions(context: &Context) -> Option<String> {
    let role = if is_remote(context) {
        Bridge::of(context).ok()?.role
    } else {
        member(context).ok()?.role
    };
    Some(format!(
        "You share tasks with a team, in the role `{role}`. Begin with `{}`, and follow each \
         reply's `next`, or a refusal's `remediate`.",
        Verb::lookup(role),
    ))
}

pub(crate) fn member(context: &Context) -> Result<Member, Denial> {
    Member::find(context.config(), context.agent()).ok_or_else(|| {
        let name = context.agent().name();
        let remedy = format!("ask the operator to set `agents.{name}.flow_role` in qarail.yaml");
        Denial::new("flow_role", format!("agent `{name}` has no part in the task flow"), remedy)
    })
}

pub(crate) fn admit(context: &Context, verb: Verb) -> Result<(), ToolError> {
    if is_remote(context) {
        return Bridge::of(context)?.admit(verb);
    }
    let role = member(context)?.role;
    if verb.is_for(role) { Ok(()) } else { Err(not_for(role, verb)) }
}

fn not_for(role: Role, verb: Verb) -> ToolError {
    let remedy = format!("leave it to a role that has it, and call `{}`", Verb::lookup(role));
    ToolError::new(Code::NotAuthorized, format!("a `{role}` has no verb `{verb}`"), remedy)
}

/// `body` is the request as an orchestrator takes it.
pub(crate) async fn speak(
    call: &Call,
    verb: Verb,
    body: Map<String, Value>,
) -> Result<Reply, ToolError> {
    if is_remote(call.context()) {
        Bridge::of(call.context())?.send(call, verb, body).await
    } else {
        engine::answer(call, verb, body).await
    }
}
