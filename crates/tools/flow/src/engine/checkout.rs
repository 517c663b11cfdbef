//! What the engine asks of git. Whatever is published goes through the vcs tools' own code.

use std::collections::BTreeSet;
use std::time::Duration;

use qarail_config::VcsBackend;
use qarail_context::page::head;
use qarail_context::{Call, Code, Context, Tool, ToolError};
use qarail_flow::{Proposal, Task, Work};
use qarail_vcs_tools::{Diff, OpenPr, Push};
use serde_json::{Map, Value, json};

/// Leaves room in a reply for the task and the proof.
const MAX_DIFF: usize = 24_000;
const MAX_LISTED: usize = 100;
const DIFF_PATIENCE: Duration = Duration::from_secs(20);

/// Where the task's branch stands: the one that was proposed, else the one that is checked out.
/// A task need not have one.
pub(super) fn work(context: &Context, task: &Task) -> Option<Work> {
    let repo = context.repo().ok()?;
    let (branch, base) = match &task.proposal {
        Some(proposal) => (proposal.work.branch.clone(), proposal.work.base.clone()),
        None => {
            let base = repo.known_default_branch().ok()?.name;
            let current = repo.head().ok()?.branch.filter(|branch| *branch != base);
            (current.or_else(|| Some(task.work.as_ref()?.branch.clone()))?, base)
        }
    };
    let head = repo.tip(&branch).ok()?.to_string();
    Some(Work::new(branch, head, base))
}

/// Runs a vcs tool as part of this call, under the same agent's policy.
async fn run<T: Tool>(call: &Call, tool: T) -> Result<T::Output, ToolError> {
    T::admit_in(call.context())?;
    Box::pin(tool.run(call)).await
}

pub(super) async fn propose(call: &Call, task: &Task) -> Result<Proposal, ToolError> {
    let branch = task.proposal.as_ref().map(|proposal| proposal.work.branch.clone());
    let push = || Push::builder().maybe_branch(branch.clone()).build();
    let Some(ticket) = &task.draft.ticket else {
        let pushed = match call.config().vcs.backend {
            VcsBackend::Local => push().judge_only(call).await?,
            _ => run(call, push()).await?,
        };
        let base = call.context().repo()?.known_default_branch()?.name;
        let result = json!({
            "opened": false, "branch": pushed.branch, "head": pushed.sha, "dry_run": pushed.dry_run,
            "note": "no pull request was opened, since one answers a ticket and this task has none",
        });
        return Ok(Proposal::new(Work::new(pushed.branch, pushed.sha.to_string(), base), result));
    };
    let open = || {
        let request = OpenPr::builder().title(&task.draft.title).body(description(task));
        run(call, request.ticket(ticket.key.clone()).maybe_branch(branch.clone()).build())
    };
    // Tried first, so that nothing is pushed for a pull request that policy or the proof refuses.
    let opened = match open().await {
        Err(error) if error.missing() == [Push::NAME] => {
            run(call, push()).await?;
            open().await?
        }
        opened => opened?,
    };
    let result = json!(opened);
    Ok(Proposal::new(Work::new(opened.branch, opened.head.to_string(), opened.base), result))
}

fn description(task: &Task) -> String {
    let criteria: String =
        task.draft.acceptance_criteria.iter().map(|one| format!("- {one}\n")).collect();
    let parts = [&task.draft.description, task.plan.as_deref().unwrap_or_default(), &criteria];
    let parts: Vec<_> = parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).collect();
    parts.join("\n\n")
}

/// The commits and the diff that were handed in. Where they cannot be had, a note says why.
pub(super) async fn changes(call: &Call, task: &Task) -> Map<String, Value> {
    let note = |note: String| Map::from_iter([("pr_diff_summary".to_owned(), note.into())]);
    let Some(work) = &task.work else { return note("no branch was handed in".to_owned()) };
    let changes = tokio::time::timeout(DIFF_PATIENCE, read_changes(call, work)).await;
    let late = |_| Err(ToolError::new(Code::Timeout, "git took too long", ""));
    changes.unwrap_or_else(late).unwrap_or_else(|error| {
        note(format!("no diff, because {error}; try the vcs server's `diff` on `{}`", work.branch))
    })
}

async fn read_changes(call: &Call, work: &Work) -> Result<Map<String, Value>, ToolError> {
    let repo = call.context().repo()?;
    let default_branch = repo.known_default_branch()?;
    let history = repo.history(&repo.revision(&work.head)?, &default_branch).await?;
    let base = default_branch.tips.first().filter(|_| default_branch.name == work.base);
    let base = base.map_or_else(|| work.base.clone(), ToString::to_string);
    let diff = run(call, Diff::builder().revision(base).head(&work.head).build()).await?;

    let commits = history.commits.iter().take(MAX_LISTED);
    let commits =
        commits.map(|commit| json!({"sha": commit.id, "message": head(&commit.message, 200)}));
    let changes = history.commits.iter().flat_map(|commit| &commit.changes);
    let files: BTreeSet<_> = changes.map(|change| &change.path).collect();
    let patch = head(&diff.patch, MAX_DIFF);
    let mut summary = format!("commits: {}, files: {}", history.commits.len(), diff.total);
    if diff.truncated || patch.len() < diff.patch.len() {
        summary += "; the diff was cut, and the vcs server's `diff` pages all of it";
    }
    let entries = [
        ("pr_diff_summary", summary.into()),
        ("commits", commits.collect()),
        ("files_changed", files.into_iter().take(MAX_LISTED).map(|path| json!(path)).collect()),
        ("diff", Value::from(patch)),
    ];
    Ok(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}
