//! A task as agents and the operator see it.

use qarail_flow::{Role, Status, Task, Team, Turn, Verb};
use serde_json::{Map, Value, json};

use crate::Reply;

pub(super) fn about(turn: &Turn<'_>, team: &Team, task: &Task, children: &[Task]) -> Reply {
    let status = Some(task.status.to_string());
    Reply {
        task_id: Some(task.id.into()),
        current_state: status.clone(),
        status,
        next: Some(turn.next(task).to_string()),
        valid_next_verbs: Some(turn.valid_verbs(task).iter().map(Verb::to_string).collect()),
        evidence: evidence(task),
        more: Map::from_iter([("task".to_owned(), summary(team, task, children))]),
        ..Reply::default()
    }
}

pub(super) fn idle(role: Role, next: String) -> Reply {
    let is_valid =
        |verb: &&Verb| verb.is_for(role) && (verb.is_lookup() || **verb == Verb::IAmIdle);
    let mut verbs: Vec<_> = Verb::ALL.iter().filter(is_valid).map(Verb::to_string).collect();
    verbs.sort();
    let status = Some("idle".to_owned());
    Reply { status, next: Some(next), valid_next_verbs: Some(verbs), ..Reply::default() }
}

/// Turns a reply about a parent into one that announces `child`. The advice stays the parent's.
pub(super) fn as_created(reply: &mut Reply, team: &Team, child: &Task) {
    reply.status = Some("created".to_owned());
    reply.task_id = Some(child.id.into());
    reply.next = reply.next.take().map(|next| format!("when every part is delegated, {next}"));
    reply.more.insert("task".to_owned(), summary(team, child, &[]));
}

pub(super) fn summary(team: &Team, task: &Task, children: &[Task]) -> Value {
    let (draft, ticket) = (&task.draft, task.draft.ticket.as_ref());
    let subtask = |child: &Task| json!({"id": child.id, "title": child.draft.title, "status": child.status, "holder": child.holder});
    json!({
        "id": task.id, "title": draft.title, "status": task.status, "holder": task.holder,
        "description": draft.description, "acceptance_criteria": draft.acceptance_criteria,
        "priority": draft.priority, "team": draft.team, "task_type": draft.task_type,
        "estimated_complexity": draft.estimated_complexity,
        "ticket": ticket.map(|ticket| &ticket.key),
        "restricted": task.is_restricted(),
        "envelope_id": ticket.map(|ticket| &ticket.envelope_id),
        "ticket_evidence": ticket.map(|ticket| &ticket.evidence),
        "parent_task_id": task.parent, "waits_for": task.waits_for,
        "subtasks": children.iter().map(subtask).collect::<Value>(),
        "plan": task.plan, "issues": task.issues,
        "branch": task.work.as_ref().map(|work| &work.branch),
        "blocked_because": task.block.as_ref().map(|block| &block.reason),
        "unblock_notes": task.notes.get(&Verb::Unblock).filter(|_| task.block.is_none()),
        "needs_operator": team.needs_operator(task),
        "created_at": task.created_at, "updated_at": task.updated_at,
    })
}

/// What is on record of the work. The diff comes from git, and only with a claim.
pub(super) fn evidence(task: &Task) -> Map<String, Value> {
    if task.proposal.is_none() && (task.submitter.is_none() || task.status == Status::InProgress) {
        return Map::new();
    }
    let proposed = task.proposal.as_ref().map_or(&Value::Null, |proposal| &proposal.result);
    let proof = proposed.get("proof").filter(|proof| !proof.is_null());
    let notes = |verb| task.notes.get(&verb);
    let entries = [
        ("pr_number", json!(proposed["number"])),
        ("pr_url", json!(proposed["url"])),
        ("branch", json!(task.work.as_ref().map(|work| &work.branch))),
        ("head", json!(task.work.as_ref().map(|work| &work.head))),
        ("proof", proof.cloned().unwrap_or_else(|| "not verified".into())),
        ("dev_summary", json!(notes(Verb::IAmDone).or(notes(Verb::SubmitUp)))),
        ("qa_notes", json!(notes(Verb::Pass))),
        ("documents", json!(task.documents)),
        ("pull_request", proposed.clone()),
    ];
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
