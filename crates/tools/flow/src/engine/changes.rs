//! The commits and the diff that a reviewer or a documenter gets with a claim.

use std::collections::BTreeSet;
use std::time::Duration;

use qarail_context::{Call, ToolError};
use qarail_flow::{Task, Work};
use qarail_vcs_tools::Diff;
use serde_json::{Map, Value, json};

/// The most commits, and the most files, that are listed.
const MAX_LISTED: usize = 100;
const GIT_TIMEOUT: Duration = Duration::from_secs(20);

/// The changes that were handed in, as keys of a reply's `evidence`.
///
/// The claim has been stored by now, so this never fails. If there is no diff, the summary says why.
pub(super) async fn evidence(call: &Call, task: &Task) -> Map<String, Value> {
    let Some(work) = &task.work else { return with_summary("no branch was handed in".to_owned()) };
    let cause = match tokio::time::timeout(GIT_TIMEOUT, read(call, work)).await {
        Ok(Ok(changes)) => return changes,
        Ok(Err(error)) => error.to_string(),
        Err(_) => "git took too long".to_owned(),
    };
    let branch = &work.branch;
    with_summary(format!("no diff, because {cause}; try the vcs server's `diff` on `{branch}`"))
}

async fn read(call: &Call, work: &Work) -> Result<Map<String, Value>, ToolError> {
    let repo = call.context().repo()?;
    let default_branch = repo.known_default_branch()?;
    let history = repo.history(&repo.revision(&work.head)?, &default_branch).await?;
    // The default branch is named by its commit, since the checkout may have no local branch for it.
    let base = match default_branch.tips.first() {
        Some(tip) if default_branch.name == work.base => tip.to_string(),
        _ => work.base.clone(),
    };
    let diff = call.run_tool(Diff::builder().revision(base).head(&work.head).build()).await?;

    let mut summary = format!("commits: {}, files: {}", history.commits.len(), diff.total);
    if diff.truncated {
        summary += "; the diff was cut, and the vcs server's `diff` pages all of it";
    }
    let mut commits = Vec::new();
    for commit in history.commits.iter().take(MAX_LISTED) {
        commits.push(json!({"sha": commit.id, "message": call.masked_head(&commit.message, 200)}));
    }
    let changes = history.commits.iter().flat_map(|commit| &commit.changes);
    let paths: BTreeSet<_> = changes.map(|change| &change.path).collect();
    let paths: Vec<_> = paths.into_iter().take(MAX_LISTED).collect();

    let mut evidence = with_summary(summary);
    evidence.insert("commits".to_owned(), commits.into());
    evidence.insert("files_changed".to_owned(), json!(paths));
    evidence.insert("diff".to_owned(), diff.patch.into());
    Ok(evidence)
}

fn with_summary(summary: String) -> Map<String, Value> {
    Map::from_iter([("pr_diff_summary".to_owned(), summary.into())])
}
