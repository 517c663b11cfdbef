//! The embedded engine: it gathers the facts, lets the table decide, and stores the result.
//!
//! A decision and its write share one transaction. Git and the tracker are called before or after
//! it, never inside.

mod branch;
mod changes;
mod checkout;
mod handler;
mod lookup;
mod operator;
mod ticket;
mod transaction;
mod view;

pub use operator::{NewTask, Operator, OrderOutcome};
use qarail_context::page::head;
use qarail_context::{Call, Code, Context, ToolError};
use qarail_flow::{Member, Proposal, Request, TaskId, Verb};
use qarail_policy::Denial;
use serde::Deserialize;
use serde_json::{Map, Value};

use self::handler::Handler;
use crate::{Assignment, Reply};

/// Answers `verb`, whose arguments are in `body`.
pub(crate) async fn answer(
    call: &Call,
    verb: Verb,
    mut body: Map<String, Value>,
) -> Result<Reply, ToolError> {
    let mut reply = if verb == Verb::IAmIdle {
        Handler::begin(call).await?.go_idle().await?
    } else if verb.is_lookup() {
        Handler::begin(call).await?.look_up(verb).await?
    } else {
        let id = take_task_id(call, verb, &mut body)?;
        let request = parse_request(call, verb, body)?;
        act_on_task(call, verb, id, request).await?
    };
    reply.correlation_id = Some(call.correlation_id().to_owned());
    Ok(reply)
}

/// Refuses a verb that the agent's role does not have.
pub(crate) fn admit(context: &Context, verb: Verb) -> Result<(), ToolError> {
    let role = member(context)?.role;
    if verb.is_for(role) {
        return Ok(());
    }
    let remedy = format!("leave it to a role that has it, and call `{}`", Verb::lookup(role));
    Err(ToolError::new(Code::NotAuthorized, format!("a `{role}` has no verb `{verb}`"), remedy))
}

/// The agent as a member of the team. One that has no `flow_role` is denied.
pub(crate) fn member(context: &Context) -> Result<Member, Denial> {
    Member::find(context.config(), context.agent()).ok_or_else(|| {
        let name = context.agent().name();
        let remedy = format!("ask the operator to set `agents.{name}.flow_role` in qarail.yaml");
        Denial::new("flow_role", format!("agent `{name}` has no part in the task flow"), remedy)
    })
}

async fn act_on_task(
    call: &Call,
    verb: Verb,
    id: TaskId,
    mut request: Request,
) -> Result<Reply, ToolError> {
    let context = call.context();
    match verb {
        Verb::OpenPr => request.proposal = Some(propose(call, id).await?),
        Verb::IAmDone | Verb::IAmBlocked => {
            let task = context.store().read().await?.task(id).await?;
            if let Some(task) = task {
                request.work = checkout::work(context, &task).await?;
            }
        }
        Verb::Complete => require_fix(call, id).await?,
        _ => {}
    }

    let applied = Handler::begin(call).await?.apply(id, verb, request).await?;

    let mut reply = applied.reply;
    if applied.has_new_status
        && let Some(warning) = ticket::follow(context, call.origin().await?, &applied.task).await
    {
        reply.warn(warning);
    }
    if matches!(verb, Verb::ClaimReview | Verb::ClaimDocTask) {
        reply.evidence.extend(changes::evidence(call, &applied.task).await);
    }
    Ok(reply)
}

/// Publishes the task's branch, if the table would allow `open_pr`. A failure to publish counts as
/// a refusal of the verb.
async fn propose(call: &Call, id: TaskId) -> Result<Proposal, ToolError> {
    let task = Handler::begin(call).await?.check(id, Verb::OpenPr).await?;
    match checkout::propose(call, &task).await {
        Ok(proposal) => Ok(proposal),
        Err(error) => Handler::begin(call).await?.refuse(id, Verb::OpenPr, error).await,
    }
}

/// Refuses to complete a task whose ticket is known not to be fixed.
async fn require_fix(call: &Call, id: TaskId) -> Result<(), ToolError> {
    let context = call.context();
    let task = context.store().read().await?.task(id).await?;
    let Some(task) = task.filter(|task| !task.status.is_terminal()) else { return Ok(()) };
    if let Err(error) = ticket::require_fix(context, &task).await {
        // A refusal by the table says more, so it comes first.
        Handler::begin(call).await?.check(id, Verb::Complete).await?;
        return Handler::begin(call).await?.refuse(id, Verb::Complete, error).await;
    }
    Ok(())
}

fn take_task_id(
    call: &Call,
    verb: Verb,
    body: &mut Map<String, Value>,
) -> Result<TaskId, ToolError> {
    let key = if verb == Verb::Delegate { "parent_task_id" } else { "task_id" };
    let id = body.shift_remove(key).unwrap_or_default();
    match id.as_str().unwrap_or_default().parse::<TaskId>() {
        Ok(id) => Ok(id),
        Err(refusal) => Err(handler::no_such_task(refusal.message, member(call.context())?.role)),
    }
}

fn parse_request(call: &Call, verb: Verb, body: Map<String, Value>) -> Result<Request, ToolError> {
    let mut body = Value::Object(body);
    if verb == Verb::Delegate {
        refuse_unknown_keys(&body)?;
    }
    call.context().redactor().value(&mut body);
    serde_json::from_value(body).map_err(ToolError::internal)
}

/// `delegate` accepts any key, for an orchestrator's sake. The engine refuses one that it does not
/// know, or it would be dropped silently.
fn refuse_unknown_keys(body: &Value) -> Result<(), ToolError> {
    let others = Assignment::deserialize(body).map_err(ToolError::internal)?.more;
    match others.keys().find(|key| !matches!(key.as_str(), "title" | "description")) {
        Some(key) => Err(ToolError::new(
            Code::InvalidArgument,
            format!("`body` cannot have the key `{}`", head(key, 64)),
            "call `delegate` again without it",
        )),
        None => Ok(()),
    }
}
