//! A task as agents and the operator see it.

use qarail_flow::{Role, Status, Task, Team, Turn, Verb};
use serde_json::{Map, Value, json};

use crate::Reply;

/// A reply that shows `task`, and what the agent whose `turn` it is can do with it.
pub(super) fn about(turn: &Turn<'_>, team: &Team, task: &Task, subtasks: &[Task]) -> Reply {
    let mut reply = Reply {
        task_id: Some(task.id.into()),
        status: Some(task.status.to_string()),
        current_state: Some(task.status.to_string()),
        next: Some(turn.next(task).to_string()),
        valid_next_verbs: Some(turn.valid_verbs(task).iter().map(Verb::to_string).collect()),
        evidence: evidence(task),
        ..Reply::default()
    };
    reply.set("task", summary(team, task, subtasks));
    reply
}

/// A reply with no task in it.
pub(super) fn idle(role: Role, next: String) -> Reply {
    let mut verbs = Vec::new();
    for verb in Verb::ALL {
        let needs_no_task = verb.is_lookup() || *verb == Verb::IAmIdle;
        if needs_no_task && verb.is_for(role) {
            verbs.push(verb.to_string());
        }
    }
    verbs.sort();
    Reply {
        status: Some("idle".to_owned()),
        next: Some(next),
        valid_next_verbs: Some(verbs),
        ..Reply::default()
    }
}

/// Turns a reply about a task into one about its new `subtask`. `next` is still about the parent.
pub(super) fn announce_subtask(reply: &mut Reply, team: &Team, subtask: &Task) {
    reply.status = Some("created".to_owned());
    reply.task_id = Some(subtask.id.into());
    if let Some(next) = &mut reply.next {
        *next = format!("when every part is delegated, {next}");
    }
    reply.set("task", summary(team, subtask, &[]));
}

/// The `task` of a reply.
pub(super) fn summary(team: &Team, task: &Task, subtasks: &[Task]) -> Value {
    let draft = &task.draft;
    let ticket = draft.ticket.as_ref();
    // While the task is blocked again, the answer to its earlier block would mislead.
    let unblock_notes = if task.block.is_none() { task.notes.get(&Verb::Unblock) } else { None };
    json!({
        "id": task.id,
        "title": draft.title,
        "status": task.status,
        "holder": task.holder,
        "description": draft.description,
        "acceptance_criteria": draft.acceptance_criteria,
        "priority": draft.priority,
        "team": draft.team,
        "task_type": draft.task_type,
        "estimated_complexity": draft.estimated_complexity,
        "ticket": ticket.map(|ticket| &ticket.key),
        "restricted": task.is_restricted(),
        "envelope_id": ticket.map(|ticket| &ticket.envelope_id),
        "ticket_evidence": ticket.map(|ticket| &ticket.evidence),
        "parent_task_id": task.parent,
        "waits_for": task.waits_for,
        "subtasks": subtasks.iter().map(subtask_summary).collect::<Value>(),
        "plan": task.plan,
        "issues": task.issues,
        "branch": task.work.as_ref().map(|work| &work.branch),
        "blocked_because": task.block.as_ref().map(|block| &block.reason),
        "unblock_notes": unblock_notes,
        "needs_operator": team.needs_operator(task),
        "created_at": task.created_at,
        "updated_at": task.updated_at,
    })
}

fn subtask_summary(subtask: &Task) -> Value {
    json!({
        "id": subtask.id,
        "title": subtask.draft.title,
        "status": subtask.status,
        "holder": subtask.holder,
    })
}

/// What the store has of the work that was proposed or handed in. The diff is not among it: that is
/// read from git, and only for a claim.
pub(super) fn evidence(task: &Task) -> Map<String, Value> {
    let is_handed_in = task.submitter.is_some() && task.status != Status::InProgress;
    let pull_request = match &task.proposal {
        Some(proposal) => &proposal.result,
        None if is_handed_in => &Value::Null,
        None => return Map::new(),
    };
    let proof = match &pull_request["proof"] {
        Value::Null => json!("not verified"),
        proof => proof.clone(),
    };
    let author_notes = task.notes.get(&Verb::IAmDone).or(task.notes.get(&Verb::SubmitUp));
    let entries = [
        ("pr_number", pull_request["number"].clone()),
        ("pr_url", pull_request["url"].clone()),
        ("branch", json!(task.work.as_ref().map(|work| &work.branch))),
        ("head", json!(task.work.as_ref().map(|work| &work.head))),
        ("proof", proof),
        ("dev_summary", json!(author_notes)),
        ("qa_notes", json!(task.notes.get(&Verb::Pass))),
        ("documents", json!(task.documents)),
        ("pull_request", pull_request.clone()),
    ];
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
