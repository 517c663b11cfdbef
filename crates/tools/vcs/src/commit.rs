//! The `commit` tool, and how it chooses its files.

use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_context::{Call, Code, Effect, Tool, ToolError};
use qarail_forge::without_closing_keywords;
use qarail_policy::git::{self, CommitId, RepoPath};
use qarail_policy::{Agent, Denial};
use qarail_repo::{HookTrigger, Staged};
use qarail_store::Writes;
use qarail_store::event::{Event, VcsEvent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkout::{Checkout, GIT_TOOL_DEADLINE};
use crate::provenance::Provenance;
use crate::text::{required, short_list, write_skipped_hooks};
use crate::tickets::is_restricted;
use crate::writes;

const MAX_MESSAGE: usize = 20_000;
const MAX_LEFT: usize = 20;

/// Commit what you changed with `write_file`, `edit_file` and `delete_file`. A file that you changed
/// in any other way needs `paths`. Other people's staged and unstaged work stays as it is.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Commit {
    /// A short first line, then why.
    pub message: String,
    /// Commit these files or folders instead, however they were changed. Never another agent's.
    #[serde(default)]
    #[builder(default)]
    pub paths: Vec<String>,
}

/// The result of [`Commit`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Committed {
    /// The new commit.
    pub sha: CommitId,
    /// The branch that it is on.
    pub branch: String,
    /// The files and folders that were asked for.
    pub paths: Vec<RepoPath>,
    /// The files that it changes.
    pub files: Vec<RepoPath>,
    /// The first of the changed files that were asked for and left out.
    pub left: Vec<LeftFile>,
    /// The checkout, if it is a linked worktree.
    pub worktree: Option<String>,
    /// The hooks that git would have run.
    pub hooks_skipped: Vec<String>,
}

/// A file that a commit left out.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LeftFile {
    /// Its path.
    pub path: RepoPath,
    /// Why.
    pub reason: String,
}

impl Tool for Commit {
    const NAME: &str = "commit";
    const EFFECT: Effect = Effect::Adds;
    type Output = Committed;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        git::WriteFile::admit(agent)
    }

    fn deadline(&self) -> Duration {
        GIT_TOOL_DEADLINE
    }

    async fn run(self, call: &Call) -> Result<Committed, ToolError> {
        let message = required("message", &self.message, MAX_MESSAGE)?;
        let message = without_closing_keywords(&call.redact(message));
        let checkout = Checkout::locked(call.context()).await?;
        let Checkout { context, repo, landmarks, .. } = &checkout;
        let (branch, head) = checkout.writable_branch()?;
        let written = checkout.uncommitted(&head).await?.into_iter().map(|change| change.path);
        let mut writes = Writes { paths: written.collect() };
        let Selection { asked, files, left } = select(&checkout, &self.paths, &writes).await?;

        let spent = checkout.spent(&head).await?;
        let judge = |staged: Staged, message: String| {
            let Staged { snapshot, mut changes } = staged;
            if changes.is_empty() {
                return Err(nothing_to_commit(&left));
            }
            checkout.mark_secrets(&mut changes);
            let spent = spent.clone();
            let mut commit =
                git::Commit::new(landmarks, &branch, snapshot, message, changes, spent);
            // The agent's own text is masked already, but a hook may have added to it.
            commit.message_holds_secret = context.redactor().finds_known(&commit.message);
            Ok(call.permit(commit)?)
        };
        let mut permit = judge(repo.stage(&head, &files).await?, message)?;
        if repo.has_commit_hooks() {
            call.progress("running the commit hooks");
            let (staged, message) = repo.run_commit_hooks(permit).await?;
            permit = judge(staged, message)?;
        }
        let files: Vec<_> =
            permit.action().changes.iter().map(|change| change.path.clone()).collect();
        let restricted = is_restricted(context, &branch).await?;
        let agent = call.agent().name();
        let commit = repo.commit(permit, agent).await?;

        // Recorded before the branch moves, so that a crash cannot leave restricted work pushable.
        let provenance = Provenance { agent: agent.clone(), restricted };
        let mut transaction = call.write().await?;
        transaction.put_record(commit.id().as_str(), &provenance).await?;
        transaction.commit().await?;
        let sha = repo.advance(commit).await?;

        let mut transaction = call.write().await?;
        writes.paths.retain(|path| files.binary_search(path).is_err());
        writes::save(context, &mut transaction, &writes).await?;
        let event = VcsEvent::Commit {
            branch: branch.clone(),
            sha: sha.to_string(),
            files: files.iter().map(ToString::to_string).collect(),
        };
        call.record_in(&mut transaction, Event::Vcs(event)).await?;
        transaction.commit().await?;

        let worktree =
            if repo.is_linked_worktree() { Some(repo.root().display().to_string()) } else { None };
        Ok(Committed {
            sha,
            branch,
            paths: asked,
            files,
            left,
            worktree,
            hooks_skipped: repo.skipped_hooks(HookTrigger::Commit),
        })
    }
}

/// Which files go into a commit.
#[derive(Default)]
struct Selection {
    /// The files and folders that the agent named, or else those that it wrote.
    asked: Vec<RepoPath>,
    /// The changed files among them that may be committed.
    files: Vec<RepoPath>,
    /// The first of those that were left out.
    left: Vec<LeftFile>,
}

impl Selection {
    fn leave(&mut self, path: &RepoPath, reason: impl ToString) {
        if self.left.len() < MAX_LEFT {
            self.left.push(LeftFile { path: path.clone(), reason: reason.to_string() });
        }
    }
}

/// The changed files that `paths` stand for. A file that is named and refused fails the commit;
/// one that only lies in a named folder is left, unless no file remains.
async fn select(
    checkout: &Checkout<'_>,
    paths: &[String],
    writes: &Writes,
) -> Result<Selection, ToolError> {
    let Checkout { context, repo, landmarks, .. } = checkout;
    let agent = context.agent();
    let mut selection = Selection::default();
    for path in paths {
        let path = repo.resolve_entry(path)?;
        if repo.is_file(&path) {
            landmarks.may_write(agent, &path)?;
        }
        selection.asked.push(path);
    }
    let changed: Vec<_> = repo.status().await?.into_iter().map(|file| file.path).collect();
    if paths.is_empty() {
        // Scratch files are not part of a fix, so they are committed only if nothing else changed.
        let (scratch, work): (Vec<_>, Vec<_>) =
            writes.paths.iter().cloned().partition(|path| git::is_scratch(agent.policy(), path));
        let has_work = work.iter().any(|path| changed.binary_search(path).is_ok());
        if has_work {
            for path in &scratch {
                selection.leave(path, "it is a scratch file; name it in `paths` to commit it");
            }
            selection.asked = work;
        } else {
            selection.asked = [scratch, work].concat();
        }
    }

    let asked = selection.asked.clone();
    let is_asked = |path: &RepoPath| asked.iter().any(|folder| path.is_within(folder));
    let others = writes::of_others(context).await?;
    let check_author = |path: &RepoPath| match others.get(path) {
        Some(author) if !writes.paths.contains(path) => Err(Denial::new(
            "another_agents_file",
            format!("`{path}` is the uncommitted work of agent `{author}`"),
            "leave it for that agent to commit",
        )),
        _ => Ok(()),
    };
    let mut refusal = None;
    for path in changed.iter().filter(|path| is_asked(path)) {
        match landmarks.may_write(agent, path).and_then(|()| check_author(path)) {
            Ok(()) => selection.files.push(path.clone()),
            Err(denial) if asked.contains(path) => return Err(denial.into()),
            Err(denial) => {
                selection.leave(path, &denial);
                refusal.get_or_insert(denial);
            }
        }
    }
    for path in &asked {
        if changed.iter().any(|file| file.is_within(path)) {
            continue;
        }
        let is_written = writes.paths.contains(path);
        let reason = if is_written { "git ignores it" } else { "git sees no change in it" };
        selection.leave(path, reason);
    }
    match refusal {
        Some(denial) if selection.files.is_empty() => Err(denial.into()),
        _ => Ok(selection),
    }
}

fn nothing_to_commit(left: &[LeftFile]) -> ToolError {
    let reasons: String = left.iter().map(|file| format!("; {file}")).collect();
    let remedy =
        "write a file first; to commit one that was changed another way, name it in `paths`";
    ToolError::new(Code::Conflict, format!("there is nothing to commit{reasons}"), remedy)
}

impl fmt::Display for LeftFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` was left out: {}", self.path, self.reason)
    }
}

impl fmt::Display for Committed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Committed {} on `{}`", self.sha.short(), self.branch)?;
        if let Some(worktree) = &self.worktree {
            write!(f, " in the linked worktree `{worktree}`")?;
        }
        write!(f, ": {}.", short_list(&self.files))?;
        for file in &self.left {
            write!(f, "\n{file}.")?;
        }
        write_skipped_hooks(f, &self.hooks_skipped)
    }
}
