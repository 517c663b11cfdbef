//! The `sync_branch` tool.

use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_context::{Call, Code, Effect, Tool, ToolError};
use qarail_policy::git::{self, CommitId, MergeDefault, RepoPath};
use qarail_policy::{Agent, Denial};
use qarail_prover::merged::remove_merged_worktrees;
use qarail_repo::{Comparison, FileState, RepoError};
use qarail_store::event::{Event, VcsEvent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkout::{Checkout, GIT_TOOL_DEADLINE};
use crate::commit::Draft;
use crate::text::short_list;
use crate::writes::Authors;

/// Fetch the default branch and merge it into yours. If there are `conflicts`, edit those files until no
/// marker is left, and call `commit`. Afterwards call `prove` again.
#[derive(Debug, Default, Deserialize, JsonSchema, Builder)]
#[serde(default, deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct SyncBranch {
    /// By default the one that you last made or switched to.
    pub branch: Option<String>,
    /// Give up a merge that has conflicts, and put the files back.
    #[builder(default)]
    pub abort: bool,
}

/// The result of [`SyncBranch`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Synced {
    /// The branch.
    pub branch: String,
    /// Its commit now.
    pub sha: CommitId,
    /// The default branch.
    pub base: String,
    /// Whether the branch now has all of the default branch.
    pub merged: bool,
    /// The files that both changed. The merge waits for a `commit`.
    pub conflicts: Vec<RepoPath>,
    /// What limits the worth of the merge.
    pub warnings: Vec<String>,
}

/// The default branch at the latest commit that can be had.
pub(crate) struct LatestDefault {
    pub(crate) name: String,
    pub(crate) tip: CommitId,
    /// Why that commit may be old.
    pub(crate) warning: Option<String>,
}

impl Checkout {
    /// The remote's default branch. Work goes on offline, from what was last fetched.
    pub(crate) async fn fetch_default_branch(&self) -> Result<LatestDefault, ToolError> {
        let mut warning = None;
        let branch = match self.repo.fetch_default_branch().await {
            Ok(branch) => branch,
            Err(RepoError::NoRemote(_) | RepoError::DefaultBranchNotPushed(_)) => {
                self.default_branch()?
            }
            Err(error) => {
                warning = Some(format!("the default branch is as it was last fetched: {error}"));
                self.default_branch()?
            }
        };
        // The remote's commit comes before the local one.
        let tip = branch.tips.into_iter().next().ok_or(RepoError::NoDefaultBranch)?;
        Ok(LatestDefault { name: branch.name, tip, warning })
    }
}

impl Tool for SyncBranch {
    const NAME: &str = "sync_branch";
    const EFFECT: Effect = Effect::Overwrites;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    type Output = Synced;

    fn notices(synced: &Synced) -> Vec<String> {
        let mut notices = Vec::new();
        if !synced.conflicts.is_empty() {
            notices.push("Edit the files in `conflicts`, and call `commit`.".to_owned());
        }
        if synced.conflicts.is_empty() && !synced.merged {
            notices.push("The branch is as it was: the base has its work already, or the merge was given up.".to_owned());
        }
        notices
    }

    fn admit(agent: &Agent) -> Result<(), Denial> {
        git::WriteFile::admit(agent)
    }

    fn deadline(&self) -> Duration {
        GIT_TOOL_DEADLINE
    }

    async fn run(self, call: &Call) -> Result<Synced, ToolError> {
        let checkout = Checkout::locked_on_branch(call, self.branch.as_ref()).await?;
        let repo = &checkout.repo;
        let (branch, head) = checkout.writable_branch().await?;
        let latest = checkout.fetch_default_branch().await?;

        if checkout.is_syncing(&branch).await? {
            if self.abort {
                require_only_merge(&checkout, &head).await?;
                call.must_finish();
                repo.abort_merge().await?;
            }
        } else if !self.abort && !repo.has_reached(std::slice::from_ref(&head), &latest.tip).await {
            if repo.is_merged(std::slice::from_ref(&latest.tip), &head).await? {
                catch_up(call, &checkout, &branch, &head, &latest).await?;
            } else {
                merge(call, &checkout, &branch, &head, &latest).await?;
            }
        }

        let sha = repo.tip(&branch)?;
        let synced = Synced {
            merged: repo.has_reached(std::slice::from_ref(&sha), &latest.tip).await,
            conflicts: conflicts(&checkout).await?,
            branch,
            sha,
            base: latest.name,
            warnings: Vec::from_iter(latest.warning),
        };
        let event = VcsEvent::SyncBranch {
            branch: synced.branch.clone(),
            with: synced.base.clone(),
            conflicts: synced.conflicts.iter().map(ToString::to_string).collect(),
        };
        call.record_done(Event::Vcs(event)).await;
        drop(checkout);
        remove_merged_worktrees(call.context()).await;
        Ok(synced)
    }
}

/// For a branch whose every change the default branch has. If it has no work of its own yet, it moves
/// forward. Otherwise it has been merged, and its work is over.
async fn catch_up(
    call: &Call,
    checkout: &Checkout,
    branch: &str,
    head: &CommitId,
    latest: &LatestDefault,
) -> Result<(), ToolError> {
    let mut binding = checkout.context.store().binding(branch).await?;
    if binding.start.as_ref().is_some_and(|start| start != head) {
        return Ok(());
    }
    let permit = call.permit(MergeDefault::new(&checkout.landmarks, branch, latest.tip.clone()))?;
    call.must_finish();
    checkout.repo.fast_forward(permit).await?;
    if binding.start.is_some() {
        binding.start = Some(latest.tip.clone());
        let mut transaction = call.write().await?;
        transaction.put_binding(&binding).await?;
        transaction.commit().await?;
    }
    Ok(())
}

async fn merge(
    call: &Call,
    checkout: &Checkout,
    branch: &str,
    head: &CommitId,
    latest: &LatestDefault,
) -> Result<(), ToolError> {
    let Checkout { context, repo, landmarks, .. } = checkout;
    require_no_changes(checkout).await?;
    let permit = call.permit(MergeDefault::new(landmarks, branch, latest.tip.clone()))?;

    let mut binding = context.store().binding(branch).await?;
    binding.merging = Some(latest.tip.clone());
    let mut transaction = call.write().await?;
    transaction.put_binding(&binding).await?;
    transaction.commit().await?;

    call.must_finish();
    repo.begin_merge(permit).await?;
    let outcome = go_on_with_merge(call, checkout, branch, head, &latest.name).await;
    if outcome.is_err() {
        repo.abort_merge().await?;
    }
    outcome
}

/// Commits the merge that git has made, or hands its conflicts to the agent.
async fn go_on_with_merge(
    call: &Call,
    checkout: &Checkout,
    branch: &str,
    head: &CommitId,
    base: &str,
) -> Result<(), ToolError> {
    let conflicts = conflicts(checkout).await?;
    if conflicts.is_empty() {
        let message = format!("Merge {base} into {branch}");
        let draft = Draft { branch, head, message, files: &[], generated: Vec::new(), left: &[] };
        return draft.commit(call, checkout).await.map(drop);
    }

    let mut authors = Authors::read(checkout, branch).await?;
    for path in &conflicts {
        if let Err(denial) = checkout.landmarks.may_write(call.agent(), path) {
            let message = format!(
                "`{base}` conflicts in {}, and nothing was merged: {denial}",
                short_list(&conflicts)
            );
            return Err(ToolError::new(Code::Conflict, message, "ask a person to merge it"));
        }
        authors.adopt(path)?;
    }
    authors.save(call).await
}

/// Git cannot always put uncommitted changes back when a merge is given up.
async fn require_no_changes(checkout: &Checkout) -> Result<(), ToolError> {
    let mut changed = Vec::new();
    for file in checkout.repo.status().await? {
        if file.staged.is_some() || file.unstaged != Some(FileState::Untracked) {
            changed.push(file.path);
        }
    }
    if changed.is_empty() {
        return Ok(());
    }
    let message = format!("a merge could lose the uncommitted changes to {}", short_list(&changed));
    Err(ToolError::new(Code::Conflict, message, "call `commit` first, if they are yours"))
}

async fn conflicts(checkout: &Checkout) -> Result<Vec<RepoPath>, RepoError> {
    let mut files = checkout.repo.status().await?;
    files.retain(|file| file.unstaged == Some(FileState::Conflicted));
    Ok(files.into_iter().map(|file| file.path).collect())
}

/// Refuses if someone has staged a file of their own since the merge began. Ending the merge would
/// commit that file, and giving it up would delete it.
pub(crate) async fn require_only_merge(
    checkout: &Checkout,
    head: &CommitId,
) -> Result<(), ToolError> {
    let repo = &checkout.repo;
    let Some(merged) = repo.merge_head().filter(|_| !repo.is_qarails_worktree()) else {
        return Ok(());
    };
    let of_merge = repo.deltas(Comparison::Commits(head.clone(), merged)).await?;
    for file in repo.status().await? {
        if file.staged.is_some() && of_merge.iter().all(|delta| delta.path != file.path) {
            let reason = format!("`{}` was staged while the merge was under way", file.path);
            return Err(Denial::new("persons_work", reason, "ask a person to unstage it").into());
        }
    }
    Ok(())
}

/// Refuses to end a merge while a file that is in conflict is not among `files`, or still has a marker.
pub(crate) async fn require_resolved(
    call: &Call,
    checkout: &Checkout,
    files: &[RepoPath],
) -> Result<(), ToolError> {
    let mut unresolved = Vec::new();
    let mut left_out = Vec::new();
    for path in conflicts(checkout).await? {
        let permit = call.permit(git::ReadFile::new(&checkout.landmarks, path.clone()))?;
        // Deleting the file resolves its conflict.
        let content = checkout.repo.read_file(permit).unwrap_or_default();
        let mut lines = content.split(|&byte| byte == b'\n');
        if lines.any(|line| line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> ")) {
            unresolved.push(path);
        } else if !files.contains(&path) {
            left_out.push(path);
        }
    }
    if !unresolved.is_empty() {
        return Err(ToolError::new(
            Code::Conflict,
            format!("the merge still has conflicts in {}", short_list(&unresolved)),
            "edit each until no marker is left and commit them all, or call `sync_branch` with `abort`",
        ));
    }
    if !left_out.is_empty() {
        return Err(ToolError::new(
            Code::Conflict,
            format!(
                "this commit would leave out {}, where the merge has conflicts",
                short_list(&left_out)
            ),
            "see that each is as it should be and name it in `paths`, or call `sync_branch` with `abort`",
        ));
    }
    Ok(())
}

impl fmt::Display for Synced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { branch, base, conflicts, .. } = self;
        if !conflicts.is_empty() {
            let files = short_list(conflicts);
            write!(
                f,
                "`{branch}` and `{base}` conflict in {files}. Edit those, and call `commit`."
            )?;
        } else if self.merged {
            write!(f, "`{branch}` is at {}, and has all of `{base}`.", self.sha.short())?;
        } else {
            write!(
                f,
                "`{branch}` stays at {}. `{base}` has its work already, or the merge was given up.",
                self.sha.short()
            )?;
        }
        for warning in &self.warnings {
            write!(f, "\nWarning: {warning}")?;
        }
        Ok(())
    }
}
