//! The embedded engine: it gathers the facts, lets the table decide, and stores the result.
//!
//! A decision and its write share one transaction. Git and the tracker are called before or after
//! it, never inside.

mod books;
mod branch;
mod checkout;
mod desk;
mod lookup;
mod operator;
mod ticket;
mod view;

pub use operator::{NewTask, Operator, Ordered};
use qarail_context::page::head;
use qarail_context::{Call, Code, ToolError};
use qarail_flow::{Proposal, Refusal, Request, Task, TaskId, Verb};
use qarail_policy::Denial;
use serde::Deserialize;
use serde_json::{Map, Value};

use self::desk::Desk;
use crate::{Assignment, Reply, backend};

pub(crate) async fn answer(
    call: &Call,
    verb: Verb,
    body: Map<String, Value>,
) -> Result<Reply, ToolError> {
    let mut reply = match verb {
        Verb::IAmIdle => Desk::open(call).await?.leave().await?,
        _ if verb.is_lookup() => Desk::open(call).await?.look_up(verb).await?,
        _ => {
            let (id, request) = parse(call, verb, body)?;
            act(call, verb, id, request).await?
        }
    };
    reply.correlation_id = Some(call.correlation_id().to_owned());
    Ok(reply)
}

async fn act(
    call: &Call,
    verb: Verb,
    id: TaskId,
    mut request: Request,
) -> Result<Reply, ToolError> {
    let context = call.context();
    match verb {
        Verb::OpenPr => {
            let task = Desk::open(call).await?.allow(id, verb).await?;
            match propose(call, &task).await {
                Ok(proposal) => request.proposal = Some(proposal),
                Err(error) => return Err(Desk::open(call).await?.refuse(id, verb, error).await?),
            }
        }
        Verb::IAmDone | Verb::IAmBlocked => {
            let task = context.store().read().await?.task(id).await?;
            request.work = task.and_then(|task| checkout::work(context, &task));
        }
        _ => {}
    }
    let Acted { task, mut reply, moves_ticket } =
        Desk::open(call).await?.apply(id, verb, request).await?;

    if moves_ticket
        && let Some(warning) = ticket::follow(context, call.origin().await?, &task).await
    {
        reply.warn(warning);
    }
    if matches!(verb, Verb::ClaimReview | Verb::ClaimDocTask) {
        reply.evidence.extend(checkout::changes(call, &task).await);
    }
    Ok(reply)
}

/// The branch need not be bound to the task's ticket, so a push alone would not be stopped.
async fn propose(call: &Call, task: &Task) -> Result<Proposal, ToolError> {
    if task.is_restricted() {
        let reason = format!("publishing the fix for `{}` would disclose its ticket", task.id);
        let remedy = "do not push it: commit it, and call `i_am_done`";
        return Err(Denial::new("restricted_ticket", reason, remedy).into());
    }
    checkout::propose(call, task).await
}

/// A verb that has been applied and stored.
struct Acted {
    task: Task,
    reply: Reply,
    moves_ticket: bool,
}

fn parse(
    call: &Call,
    verb: Verb,
    mut body: Map<String, Value>,
) -> Result<(TaskId, Request), ToolError> {
    let id = body.shift_remove(if verb == Verb::Delegate { "parent_task_id" } else { "task_id" });
    let id = id.as_ref().and_then(Value::as_str).unwrap_or_default().parse();
    let lookup = Verb::lookup(backend::member(call.context())?.role);
    let id = id.map_err(|refusal: Refusal| desk::no_such_task(refusal.message, lookup))?;

    let mut body = Value::Object(body);
    if verb == Verb::Delegate {
        refuse_unknown_keys(&body)?;
    }
    call.context().redactor().value(&mut body);
    Ok((id, serde_json::from_value(body).map_err(ToolError::internal)?))
}

/// What only an orchestrator knows would be dropped here without a word.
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
