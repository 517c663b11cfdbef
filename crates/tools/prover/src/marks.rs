//! The mark of a restricted finding, as it passes to the branches and commits that work on it.

use std::collections::{BTreeMap, HashSet};

use qarail_context::{Call, Context, ToolError};
use qarail_policy::Denial;
use qarail_policy::git::CommitId;
use qarail_policy::ticket::SeeRestricted;
use qarail_repo::Repo;
use qarail_store::{Binding, Provenance, Record};
use serde::{Deserialize, Serialize};

use crate::checks::Cited;

/// Stored under the id of a commit that works on a restricted ticket, and of each version of a file that
/// it brings.
#[derive(Debug, Serialize, Deserialize)]
struct RestrictedWork {}

impl Record for RestrictedWork {
    const KIND: &'static str = "restricted_work";
}

/// Marks `head`, and `branch` if that has work of its own, as work on a restricted ticket.
pub(crate) async fn mark_work(
    call: &Call,
    branch: Option<&str>,
    head: &CommitId,
) -> Result<(), ToolError> {
    let context = call.context();
    let repo = context.repo()?;
    let default_name = repo.known_default_branch().ok().map(|branch| branch.name);
    let mut before = published(&repo);
    let mut binding = None;
    if let Some(branch) = branch.filter(|branch| Some(*branch) != default_name.as_deref()) {
        let bound = binding.insert(context.store().binding(branch).await?);
        before.extend(bound.start.clone());
    }
    let commits = repo.commits_beyond(head, &before).await?;
    if commits.is_empty() {
        return Ok(());
    }

    mark_commits(call, &repo, &commits).await?;
    if let Some(binding) = binding {
        let mut transaction = call.write().await?;
        transaction.put_binding(&Binding { restricted: true, ..binding }).await?;
        transaction.commit().await?;
    }
    Ok(())
}

/// Marks `commits` as work on a restricted ticket, whichever branch they are taken to.
pub async fn mark_commits(call: &Call, repo: &Repo, commits: &[CommitId]) -> Result<(), ToolError> {
    let mut ids = Vec::new();
    for commit in commits {
        ids.push(commit.to_string());
        ids.extend(repo.new_versions(commit).await?);
    }
    let mut transaction = call.write().await?;
    for id in &ids {
        transaction.put_record(id, &RestrictedWork {}).await?;
    }
    Ok(transaction.commit().await?)
}

/// Whether `commit` is or descends from work on a restricted ticket that has not been published.
pub async fn holds_restricted_work(
    context: &Context,
    repo: &Repo,
    commit: &CommitId,
) -> Result<bool, ToolError> {
    let unpublished = repo.commits_beyond(commit, &published(repo)).await?;
    if unpublished.is_empty() {
        return Ok(false);
    }
    MarkedWork::read(context, repo).await?.includes_any(&unpublished).await
}

/// All the work on restricted tickets, read once for many commits.
#[derive(Debug)]
pub struct MarkedWork<'a> {
    context: &'a Context,
    repo: &'a Repo,
    published: Vec<CommitId>,
    marked: BTreeMap<String, RestrictedWork>,
    /// A commit that was made by hand has no record, and is known by the branch that it was made on.
    on_restricted_branches: HashSet<CommitId>,
}

impl<'a> MarkedWork<'a> {
    /// As the store and `repo` have it now.
    pub async fn read(context: &'a Context, repo: &'a Repo) -> Result<Self, ToolError> {
        let published = published(repo);
        let mut store = context.store().read().await?;
        let marked = store.records().await?;
        let mut on_restricted_branches = HashSet::new();
        for binding in store.records::<Binding>().await?.into_values() {
            if binding.restricted
                && let Ok(tip) = repo.tip(&binding.branch)
            {
                let before: Vec<_> = published.iter().cloned().chain(binding.start).collect();
                on_restricted_branches.extend(repo.commits_beyond(&tip, &before).await?);
            }
        }
        Ok(Self { context, repo, published, marked, on_restricted_branches })
    }

    /// What [`holds_restricted_work`] says of `commit`.
    pub async fn is_held_by(&self, commit: &CommitId) -> Result<bool, ToolError> {
        self.includes_any(&self.repo.commits_beyond(commit, &self.published).await?).await
    }

    async fn includes_any(&self, commits: &[CommitId]) -> Result<bool, ToolError> {
        let Self { context, repo, marked, on_restricted_branches, .. } = self;
        let mut store = context.store().read().await?;
        for commit in commits {
            // Release 1 marked a commit only in its provenance.
            let provenance: Option<Provenance> = store.record(commit.as_str()).await?;
            if provenance.is_some_and(|provenance| provenance.restricted)
                || marked.contains_key(commit.as_str())
                || on_restricted_branches.contains(commit)
            {
                return Ok(true);
            }
            if !marked.is_empty()
                && repo
                    .new_versions(commit)
                    .await?
                    .iter()
                    .any(|version| marked.contains_key(version))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Refuses to show `commit` to an agent that has no part in restricted findings, if it holds such work.
pub async fn require_visible(context: &Context, commit: &CommitId) -> Result<(), ToolError> {
    // A project that is only a folder of its repository has no branches of agents.
    if let Err(denial) = context.agent().permit(SeeRestricted)
        && let Ok(repo) = context.repo()
        && holds_restricted_work(context, &repo, commit).await?
    {
        return Err(denial.into());
    }
    Ok(())
}

/// Refuses such an agent the files of the context's checkout, if that is on restricted work.
pub async fn require_visible_checkout(context: &Context) -> Result<(), ToolError> {
    let Err(denial) = context.agent().permit(SeeRestricted) else { return Ok(()) };
    let Ok(repo) = context.repo() else { return Ok(()) };
    let head = repo.head()?;
    if let Some(branch) = &head.branch
        && context.store().binding(branch).await?.restricted
    {
        return Err(denial.into());
    }
    match &head.commit {
        Some(commit) => require_visible(context, commit).await,
        None => Ok(()),
    }
}

/// Refuses `checks` for a public ticket, which would put them in a pull request, if one is restricted.
pub(crate) async fn refuse_restricted_checks(
    context: &Context,
    checks: &[Cited],
) -> Result<(), ToolError> {
    let usual_role = context.config().target.auth.default_role();
    let mut store = context.store().read().await?;
    let marks = store.marks().await?;
    for (uri, check) in checks {
        if check.shows_wrong_access(usual_role) || store.is_marked(&marks, uri).await? {
            let reason = "one of these checks is evidence of a restricted finding";
            let remedy = "make a check of the ticket's own defect";
            return Err(Denial::new(Denial::RESTRICTED_FINDING, reason, remedy).into());
        }
    }
    Ok(())
}

/// The tips of what everyone can see already: the remote's default branch, or with no remote the local
/// one.
fn published(repo: &Repo) -> Vec<CommitId> {
    let Ok(default_branch) = repo.known_default_branch() else { return Vec::new() };
    match repo.tracked_tip(&default_branch.name) {
        Some(tip) => vec![tip],
        None => default_branch.tips,
    }
}
