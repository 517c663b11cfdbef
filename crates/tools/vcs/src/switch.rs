//! The `create_branch` and `switch_branch` tools.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use bon::Builder;
use qarail_context::{Call, Code, Effect, Tool, ToolError};
use qarail_policy::git::{self, CommitId};
use qarail_policy::{Agent, Denial};
use qarail_prover::merged::remove_merged_worktrees;
use qarail_repo::{HookTrigger, RepoError, Worktree, main_checkout};
use qarail_store::Binding;
use qarail_store::event::{Event, VcsEvent};
use qarail_tracker::TicketKey;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkout::{Checkout, GIT_TOOL_DEADLINE};
use crate::text::{given, required, write_skipped_hooks};
use crate::tickets::is_restricted;
use crate::writes::{self, Authors};

const MAX_NAME: usize = 255;

/// Make a branch and work on it from now on. Do this before you write: the default branch is protected.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct CreateBranch {
    /// A name within your branch patterns, such as `fix/QA-12-total`.
    pub name: String,
    /// Where it starts. By default that is HEAD, or with `worktree` the remote's default branch.
    pub from_ref: Option<String>,
    /// The ticket that it is for, such as `QA-12`.
    pub ticket: Option<TicketKey>,
    /// Give it a folder of its own, at `path`, and leave the person's checkout alone. Prefer this.
    #[serde(default)]
    #[builder(default)]
    pub worktree: bool,
}

/// Go on with a branch that exists. Uncommitted changes come along, and are never discarded.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct SwitchBranch {
    /// The branch.
    pub name: String,
    /// Work in the worktree that holds it, or in a new one, and leave the person's checkout alone.
    #[serde(default)]
    #[builder(default)]
    pub worktree: bool,
}

/// The result of [`CreateBranch`] and [`SwitchBranch`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckedOut {
    /// The branch that is now checked out.
    pub branch: String,
    /// The top of the working tree that holds it.
    pub path: String,
    /// Its commit.
    pub sha: CommitId,
    /// What a new branch was started from.
    pub base: Option<String>,
    /// Whether this agent may write and commit on it.
    pub writable: bool,
    /// The ticket that it is bound to.
    pub ticket: Option<TicketKey>,
    /// Whether it is for a restricted ticket, and so cannot be published.
    pub restricted: bool,
    /// The hooks that git would have run.
    pub hooks_skipped: Vec<String>,
    /// What to know before working on it.
    pub warnings: Vec<String>,
}

impl Tool for CreateBranch {
    const NAME: &str = "create_branch";
    const EFFECT: Effect = Effect::Adds;
    const OPEN_WORLD: bool = true;
    type Output = CheckedOut;

    fn notices(checked_out: &CheckedOut) -> Vec<String> {
        checked_out.notices()
    }

    fn admit(agent: &Agent) -> Result<(), Denial> {
        git::CreateBranch::admit(agent)
    }

    fn deadline(&self) -> Duration {
        GIT_TOOL_DEADLINE
    }

    async fn run(self, call: &Call) -> Result<CheckedOut, ToolError> {
        let branch = required("name", &self.name, MAX_NAME)?;
        let checkout = open(call, self.worktree).await?;
        let Checkout { repo, landmarks, .. } = &checkout;
        landmarks.may_work_on(call.agent(), branch)?;
        landmarks.may_work_on(call.agent(), &repo.real_branch(branch))?;
        if repo.tip(branch).is_ok() {
            return Err(RepoError::BranchExists(branch.to_owned()).into());
        }

        let mut warnings = Vec::new();
        let (base, start) = self.starting_point(&checkout, &mut warnings).await?;
        let binding = self.binding(&checkout, branch, &base, &start).await?;
        if let Some(commit) = binding.inherited.first() {
            warnings.push(format!(
                "it starts with commit {}, which a person has not pushed, so it cannot be pushed \
                 either; `worktree: true` starts from the remote's default branch",
                commit.short()
            ));
        }
        let mut create = git::CreateBranch::new(landmarks, branch, start.clone());
        create.replaced_config = checkout.replaced_config(&start)?;
        if !binding.restricted && !self.worktree {
            create.restricted_work = checkout.restricted_work(branch).await?;
        }
        let permit = call.permit(create)?;

        // Saved before the branch exists, so that a crash cannot leave restricted work pushable.
        let mut transaction = call.write().await?;
        transaction.put_binding(&binding).await?;
        transaction.commit().await?;

        let path = if self.worktree {
            call.must_finish();
            repo.create_branch_in_worktree(permit).await?
        } else {
            switch_here(call, &checkout, branch, repo.create_branch(permit)).await?;
            repo.root().to_owned()
        };
        let event = VcsEvent::CreateBranch {
            branch: branch.to_owned(),
            base: base.clone(),
            ticket: binding.ticket.as_ref().map(ToString::to_string),
        };
        call.record_done(Event::Vcs(event)).await;
        Ok(CheckedOut { base: Some(base), warnings, ..arrive(call, &path).await? })
    }
}

impl CreateBranch {
    /// The name and the commit of what the branch starts from.
    async fn starting_point(
        &self,
        checkout: &Checkout,
        warnings: &mut Vec<String>,
    ) -> Result<(String, CommitId), ToolError> {
        match given(self.from_ref.as_ref()) {
            None if self.worktree => {
                let latest = checkout.fetch_default_branch().await?;
                warnings.extend(latest.warning);
                remove_merged_worktrees(&checkout.context).await;
                Ok((latest.name, latest.tip))
            }
            asked => {
                let base = asked.unwrap_or("HEAD");
                Ok((base.to_owned(), checkout.repo.revision(base)?))
            }
        }
    }

    async fn binding(
        &self,
        checkout: &Checkout,
        branch: &str,
        base: &str,
        start: &CommitId,
    ) -> Result<Binding, ToolError> {
        let Checkout { context, repo, .. } = checkout;
        let mut binding = context.store().binding(branch).await?;
        binding.restricted |= checkout.builds_on_restricted(base, start).await?;
        if let Some(key) = &self.ticket {
            binding.restricted |= context.tickets()?.get(key).await?.restricted;
        }
        // Making a published branch anew keeps its ticket, so its pull request still needs proof.
        if binding.proposal.is_none() || repo.tracked_tip(branch).is_none() {
            binding.ticket = self.ticket.clone();
            binding.proposal = None;
        }
        binding.inherited = checkout.inherited_commits(branch, start).await?;
        binding.start = Some(start.clone());
        Ok(binding)
    }
}

impl Tool for SwitchBranch {
    const NAME: &str = "switch_branch";
    const EFFECT: Effect = Effect::Adds;
    const IDEMPOTENT: bool = true;
    type Output = CheckedOut;

    fn notices(checked_out: &CheckedOut) -> Vec<String> {
        checked_out.notices()
    }

    fn admit(agent: &Agent) -> Result<(), Denial> {
        git::SwitchBranch::admit(agent)
    }

    fn deadline(&self) -> Duration {
        GIT_TOOL_DEADLINE
    }

    async fn run(self, call: &Call) -> Result<CheckedOut, ToolError> {
        let checkout = open(call, self.worktree).await?;
        let Checkout { repo, landmarks, .. } = &checkout;
        let branch = repo.real_branch(required("name", &self.name, MAX_NAME)?);
        let tip = repo.tip(&branch).or_else(|error| repo.tracked_tip(&branch).ok_or(error))?;
        let mut switch = git::SwitchBranch::new(landmarks, &branch);
        switch.replaced_config = checkout.replaced_config(&tip)?;

        let path = if !self.worktree {
            switch.restricted_work = checkout.restricted_work(&branch).await?;
            // Only what git's status lists counts, since an ignored file belongs to no branch.
            let written = writes::own(call.context()).await?.paths;
            if !written.is_empty() {
                let changed = repo.status().await?.into_iter().map(|file| file.path);
                switch.uncommitted = changed.filter(|path| written.contains(path)).collect();
            }
            switch_here(call, &checkout, &branch, repo.switch_branch(call.permit(switch)?)).await?;
            repo.root().to_owned()
        } else if let Some(holder) = repo.worktree_of(&branch)?.filter(Worktree::exists) {
            let is_made_by_qarail = call.context().store().binding(&branch).await?.start.is_some();
            if main_checkout(&holder.path).is_none() && !is_made_by_qarail {
                let message = format!("`{branch}` is checked out in the person's own checkout");
                let remedy = "call `create_branch` with it as `from_ref`, and `worktree: true`";
                return Err(ToolError::new(Code::Conflict, message, remedy));
            }
            holder.path
        } else {
            // Git lets only one worktree have a branch, so this would keep a person from theirs.
            landmarks.may_work_on(call.agent(), &branch)?;
            let permit = call.permit(switch)?;
            call.must_finish();
            repo.check_out_in_worktree(permit).await?
        };
        call.record_done(Event::Vcs(VcsEvent::SwitchBranch { branch: branch.clone() })).await;
        arrive(call, &path).await
    }
}

/// The server's own checkout. It is locked unless the call is for another worktree.
async fn open(call: &Call, is_for_worktree: bool) -> Result<Checkout, ToolError> {
    if is_for_worktree {
        Checkout::open_with_remote_default(call.context()).await
    } else {
        Checkout::locked(call.context()).await
    }
}

/// Runs `switch`, which checks `branch` out in `checkout`, and notes whose files came along.
async fn switch_here(
    call: &Call,
    checkout: &Checkout,
    branch: &str,
    switch: impl Future<Output = Result<(), RepoError>>,
) -> Result<(), ToolError> {
    let mut authors = Authors::read(checkout, branch).await?;
    authors.note_arrival(checkout.repo.head()?.branch.as_deref()).await?;
    // A git that is stopped here leaves some files of each branch.
    call.must_finish();
    switch.await?;
    authors.save(call).await
}

/// Makes the branch of the working tree at `path` the one that the agent's next calls mean.
async fn arrive(call: &Call, path: &Path) -> Result<CheckedOut, ToolError> {
    let Checkout { context, repo, landmarks, .. } =
        &Checkout::open(&call.context().in_worktree(path))?;
    let (branch, sha) = repo.head()?.attached()?;
    repo.memory().set_last_branch(context.agent().name(), &branch);
    let binding = context.store().binding(&branch).await?;
    Ok(CheckedOut {
        path: path.display().to_string(),
        sha,
        base: None,
        writable: landmarks.may_work_on(context.agent(), &branch).is_ok(),
        ticket: binding.ticket,
        // The branch is checked out even if the tracker is down. A push asks again.
        restricted: is_restricted(context, &branch).await.unwrap_or(binding.restricted),
        hooks_skipped: repo.skipped_hooks(HookTrigger::Checkout),
        warnings: Vec::new(),
        branch,
    })
}

impl CheckedOut {
    fn notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        if !self.writable {
            notices.push("You may not write here.".to_owned());
        }
        if self.restricted {
            notices
                .push("It holds work for a restricted ticket, so it cannot be pushed.".to_owned());
        }
        notices
    }
}

impl fmt::Display for CheckedOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Now on `{}` at {}", self.branch, self.sha.short())?;
        if let Some(ticket) = &self.ticket {
            write!(f, ", for {ticket}")?;
        }
        write!(f, ", in `{}`.", self.path)?;
        for notice in self.notices() {
            write!(f, " {notice}")?;
        }
        for warning in &self.warnings {
            write!(f, "\nWarning: {warning}")?;
        }
        write_skipped_hooks(f, &self.hooks_skipped)
    }
}
