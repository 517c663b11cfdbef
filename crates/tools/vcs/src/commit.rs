//! The `commit` tool.

use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_context::{Call, Code, Effect, Tool, ToolError};
use qarail_forge::without_closing_keywords;
use qarail_policy::git::{self, CommitId, RepoPath};
use qarail_policy::{Agent, Denial};
use qarail_repo::{GeneratedFile, HookTrigger, Staged};
use qarail_store::Provenance;
use qarail_store::event::{Event, VcsEvent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkout::{Checkout, GIT_TOOL_DEADLINE};
use crate::path_set::PathSet;
use crate::selection::Selection;
use crate::sync::{require_only_merge, require_resolved};
use crate::text::{required, short_list, write_skipped_hooks};
use crate::tickets::is_restricted;
use crate::writes::Authors;

const MAX_MESSAGE: usize = 20_000;

/// Commit your changes, with the ticket's HTTP checks as files. In your own worktree that is every change.
/// In a shared checkout it is what you wrote with these tools, and any other file needs `paths`.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Commit {
    /// A short first line, then why.
    pub message: String,
    /// Commit these files or folders instead, however they were changed. Never someone else's work.
    #[serde(default)]
    #[builder(default)]
    pub paths: Vec<String>,
    /// The branch whose worktree is meant; by default the one that you last made or switched to.
    pub branch: Option<String>,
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
    const OWN_THREAD: bool = true;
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
        let checkout = Checkout::locked_on_branch(call, self.branch.as_ref()).await?;
        let repo = &checkout.repo;
        let (branch, head) = checkout.writable_branch().await?;
        let is_merge = checkout.is_syncing(&branch).await?;

        let mut changed = repo.status().await?;
        if is_merge {
            // What git has merged by itself is staged already.
            changed.retain(|file| file.unstaged.is_some());
        }
        let is_changed =
            |path: &RepoPath| changed.binary_search_by(|file| file.path.cmp(path)).is_ok();
        // Git's status leaves out the files that it ignores.
        let unlisted = checkout.uncommitted(&head, |path| !is_changed(path)).await?;
        let unlisted = PathSet::of(unlisted.iter().map(|change| &change.path));
        let mut authors = Authors::read(&checkout, &branch).await?;
        authors.own.retain(|path| is_changed(path) || unlisted.contains(path));
        authors.own.found.retain(is_changed);
        let Selection { asked, files, left } =
            Selection::new(&checkout, &authors, &changed, &self.paths)?;

        let mut generated = Vec::new();
        if is_merge {
            require_only_merge(&checkout, &head).await?;
            require_resolved(call, &checkout, &files).await?;
        } else if !files.is_empty() || asked.is_empty() {
            generated = checkout.check_files(&branch, &head).await?;
        }
        let draft =
            Draft { branch: &branch, head: &head, message, files: &files, generated, left: &left };
        let Made { sha, files: committed } = draft.commit(call, &checkout).await?;

        // The commit is made, and a record that is out of date is mended by the next call.
        let files = PathSet::of(&files);
        authors.own.retain(|path| !files.contains(path));
        let _ = authors.save(call).await;

        let worktree =
            if repo.is_linked_worktree() { Some(repo.root().display().to_string()) } else { None };
        Ok(Committed {
            sha,
            branch,
            paths: asked,
            files: committed,
            left,
            worktree,
            hooks_skipped: repo.skipped_hooks(HookTrigger::Commit),
        })
    }
}

/// A commit that has not been judged yet.
pub(crate) struct Draft<'a> {
    pub(crate) branch: &'a str,
    pub(crate) head: &'a CommitId,
    pub(crate) message: String,
    /// The files to take from the working tree.
    pub(crate) files: &'a [RepoPath],
    pub(crate) generated: Vec<GeneratedFile>,
    /// The files that were left out, which explain a commit that would be empty.
    pub(crate) left: &'a [LeftFile],
}

/// A commit that its branch now has.
pub(crate) struct Made {
    sha: CommitId,
    files: Vec<RepoPath>,
}

impl Draft<'_> {
    /// Stages it, judges what was staged, and moves the branch.
    pub(crate) async fn commit(self, call: &Call, checkout: &Checkout) -> Result<Made, ToolError> {
        let Checkout { context, repo, landmarks, .. } = checkout;
        let Self { branch, head, message, files, generated, left } = self;
        let generated_paths: Vec<_> = generated.iter().map(|file| file.path.clone()).collect();
        let spent = checkout.spent(head).await?;
        let judge = |staged: Staged, message: String| {
            let Staged { snapshot, mut changes } = staged;
            if changes.is_empty() && repo.merge_head().is_none() {
                return Err(nothing_to_commit(left));
            }
            checkout.mark_secrets(&mut changes);
            for change in &mut changes {
                change.is_generated = generated_paths.contains(&change.path);
            }
            let mut commit =
                git::Commit::new(landmarks, branch, snapshot, message, changes, spent.clone());
            // The agent's own text is masked already, but a hook may have added to it.
            commit.message_holds_secret = context.redactor().finds_known(&commit.message);
            Ok(call.permit(commit)?)
        };
        let mut permit = judge(repo.stage(head, files, generated).await?, message)?;
        if repo.has_commit_hooks() {
            call.progress("running the commit hooks");
            let (staged, message) = repo.run_commit_hooks(permit).await?;
            permit = judge(staged, message)?;
        }
        let files: Vec<_> =
            permit.action().changes.iter().map(|change| change.path.clone()).collect();
        let restricted = is_restricted(context, branch).await?;
        let agent = call.agent().name();
        let commit = repo.commit(permit, agent).await?;

        // Recorded before the branch moves, so that a crash cannot leave restricted work pushable.
        if restricted {
            qarail_prover::marks::mark_commits(call, repo, std::slice::from_ref(commit.id()))
                .await?;
        }
        let provenance =
            Provenance { agent: agent.clone(), restricted, generated: generated_paths };
        let mut transaction = call.write().await?;
        transaction.put_record(commit.id().as_str(), &provenance).await?;
        transaction.commit().await?;

        call.must_finish();
        let sha = repo.advance(commit).await?;
        let event = VcsEvent::Commit {
            branch: branch.to_owned(),
            sha: sha.to_string(),
            files: files.iter().map(ToString::to_string).collect(),
        };
        call.record_done(Event::Vcs(event)).await;
        Ok(Made { sha, files })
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
