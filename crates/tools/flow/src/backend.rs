//! The choice between the bridge and the engine, for each thing that depends on it.

use qarail_context::{Call, Context, ToolError};
use qarail_flow::{Role, Verb};
use serde_json::{Map, Value};

use crate::bridge::Bridge;
use crate::{Reply, engine};

/// Whether an orchestrator keeps the tasks.
pub(crate) fn is_remote(context: &Context) -> bool {
    context.config().flow.is_remote(context.variables())
}

/// The agent's part in the task flow, if it has one.
pub(crate) fn role(context: &Context) -> Option<Role> {
    if is_remote(context) {
        Some(Bridge::new(context).ok()?.role())
    } else {
        Some(engine::member(context).ok()?.role)
    }
}

/// Refuses a verb that the agent's manifest or role does not have.
pub(crate) fn admit(context: &Context, verb: Verb) -> Result<(), ToolError> {
    if is_remote(context) {
        Bridge::new(context)?.admit(verb)
    } else {
        engine::admit(context, verb)
    }
}

/// Answers `verb`. `body` is the request as an orchestrator takes it.
pub(crate) async fn answer(
    call: &Call,
    verb: Verb,
    body: Map<String, Value>,
) -> Result<Reply, ToolError> {
    if is_remote(call.context()) {
        Bridge::new(call.context())?.send(call, verb, body).await
    } else {
        engine::answer(call, verb, body).await
    }
}
