//! The `current_branch`, `list_branches`, `create_branch` and `switch_branch` tools.

use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_context::{Call, Effect, Tool, ToolError, page};
use qarail_policy::git::{self, CommitId};
use qarail_policy::{Agent, Denial};
use qarail_repo::{HookTrigger, RepoError};
use qarail_store::Binding;
use qarail_store::event::{Event, VcsEvent};
use qarail_tracker::TicketKey;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkout::{Checkout, GIT_TOOL_DEADLINE};
use crate::text::{given, required, write_skipped_hooks};
use crate::tickets::is_restricted;
use crate::writes;

const MAX_NAME: usize = 255;

/// Name the checked-out branch, and say whether you may write on it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CurrentBranch {}

/// The result of [`CurrentBranch`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OnBranch {
    /// Its name, or `HEAD` when detached.
    pub branch: String,
    /// Whether this agent may write and commit on it.
    pub writable: bool,
    /// Whether HEAD is on no branch.
    pub detached: bool,
}

impl Tool for CurrentBranch {
    const NAME: &str = "current_branch";
    const EFFECT: Effect = Effect::Reads;
    type Output = OnBranch;

    async fn run(self, call: &Call) -> Result<OnBranch, ToolError> {
        let checkout = Checkout::open_with_remote_default(call.context()).await?;
        let branch = checkout.repo.head()?.branch;
        let may_work = |branch| checkout.landmarks.may_work_on(call.agent(), branch).is_ok();
        Ok(OnBranch {
            writable: branch.as_deref().is_some_and(may_work),
            detached: branch.is_none(),
            branch: branch.unwrap_or_else(|| "HEAD".to_owned()),
        })
    }
}

impl fmt::Display for OnBranch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { detached: true, .. } => f.write_str("HEAD is detached; writing needs a branch."),
            Self { branch, writable: true, .. } => write!(f, "On `{branch}`, where you may write."),
            Self { branch, .. } => write!(f, "On `{branch}`, where you may not write."),
        }
    }
}

/// List the local branches.
#[derive(Debug, Default, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ListBranches {
    /// How many to skip.
    pub offset: Option<usize>,
}

/// The result of [`ListBranches`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BranchList {
    /// Their names, in order.
    pub branches: Vec<String>,
    /// The `offset` of the next page, if there is one.
    pub next_offset: Option<usize>,
}

impl Tool for ListBranches {
    const NAME: &str = "list_branches";
    const EFFECT: Effect = Effect::Reads;
    type Output = BranchList;

    async fn run(self, call: &Call) -> Result<BranchList, ToolError> {
        let all = Checkout::open(call.context())?.repo.branches()?;
        let total = all.len();
        let offset = self.offset.unwrap_or(0);
        let branches = page::items(all.into_iter().skip(offset).take(500));
        Ok(BranchList { next_offset: page::next_offset(offset, branches.len(), total), branches })
    }
}

impl fmt::Display for BranchList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.branches.as_slice() {
            [] => f.write_str("No branches.")?,
            branches => f.write_str(&branches.join("\n"))?,
        }
        page::write_more(f, self.next_offset)
    }
}

/// Make a branch and check it out. Do this before you write: the default branch is protected.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct CreateBranch {
    /// A name within your branch patterns, such as `fix/QA-12-total`.
    pub name: String,
    /// Where it starts; HEAD by default.
    pub from_ref: Option<String>,
    /// The ticket that it is for, such as `QA-12`.
    pub ticket: Option<TicketKey>,
}

/// The result of [`CreateBranch`] and [`SwitchBranch`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckedOut {
    /// The branch that is now checked out.
    pub branch: String,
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
}

impl Tool for CreateBranch {
    const NAME: &str = "create_branch";
    const EFFECT: Effect = Effect::Adds;
    type Output = CheckedOut;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        git::CreateBranch::admit(agent)
    }

    fn deadline(&self) -> Duration {
        GIT_TOOL_DEADLINE
    }

    async fn run(self, call: &Call) -> Result<CheckedOut, ToolError> {
        let branch = required("name", &self.name, MAX_NAME)?;
        let checkout = Checkout::locked(call.context()).await?;
        let Checkout { repo, landmarks, .. } = &checkout;
        landmarks.may_work_on(call.agent(), branch)?;
        landmarks.may_work_on(call.agent(), &repo.real_branch(branch))?;
        if repo.tip(branch).is_ok() {
            return Err(RepoError::BranchExists(branch.to_owned()).into());
        }
        let base = given(self.from_ref.as_ref()).unwrap_or("HEAD");
        let start = repo.revision(base)?;
        let earlier = call.context().store().binding(branch).await?;
        let mut restricted =
            earlier.restricted || checkout.builds_on_restricted(base, &start).await?;
        if let Some(key) = &self.ticket {
            restricted |= call.context().tickets()?.get(key).await?.restricted;
        }
        let mut create = git::CreateBranch::new(landmarks, branch, start.clone());
        create.replaced_config = checkout.replaced_config(&start)?;
        if !restricted {
            create.restricted_work = checkout.restricted_work(branch).await?;
        }
        let permit = call.permit(create)?;

        // Making a published branch anew keeps its ticket, so its pull request still needs proof.
        let is_published = earlier.proposal.is_some() && repo.tracked_tip(branch).is_some();
        let binding = if is_published {
            Binding { restricted, ..earlier }
        } else {
            Binding { ticket: self.ticket, restricted, proposal: None, ..earlier }
        };
        // Saved before the branch exists, so that a crash cannot leave restricted work pushable.
        let mut transaction = call.write().await?;
        transaction.put_binding(&binding).await?;
        transaction.commit().await?;

        repo.create_branch(permit).await?;
        let event = VcsEvent::CreateBranch {
            branch: branch.to_owned(),
            base: base.to_owned(),
            ticket: binding.ticket.as_ref().map(ToString::to_string),
        };
        call.record(Event::Vcs(event)).await?;
        Ok(CheckedOut { base: Some(base.to_owned()), ..checked_out(&checkout).await? })
    }
}

/// Check out a branch that exists. Uncommitted changes come along, and are never discarded.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct SwitchBranch {
    /// The branch.
    pub name: String,
}

impl Tool for SwitchBranch {
    const NAME: &str = "switch_branch";
    const EFFECT: Effect = Effect::Adds;
    const IDEMPOTENT: bool = true;
    type Output = CheckedOut;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        git::SwitchBranch::admit(agent)
    }

    fn deadline(&self) -> Duration {
        GIT_TOOL_DEADLINE
    }

    async fn run(self, call: &Call) -> Result<CheckedOut, ToolError> {
        let checkout = Checkout::locked(call.context()).await?;
        let Checkout { repo, landmarks, .. } = &checkout;
        let branch = repo.real_branch(required("name", &self.name, MAX_NAME)?);
        let tip = repo.tip(&branch).or_else(|error| repo.tracked_tip(&branch).ok_or(error))?;

        let mut switch = git::SwitchBranch::new(landmarks, &branch);
        switch.replaced_config = checkout.replaced_config(&tip)?;
        switch.restricted_work = checkout.restricted_work(&branch).await?;
        // Only what git's status lists counts, since an ignored file belongs to no branch.
        let written = writes::own(call.context()).await?.paths;
        if !written.is_empty() {
            let changed = repo.status().await?.into_iter().map(|file| file.path);
            switch.uncommitted = changed.filter(|path| written.contains(path)).collect();
        }
        repo.switch_branch(call.permit(switch)?).await?;
        call.record(Event::Vcs(VcsEvent::SwitchBranch { branch: branch.clone() })).await?;
        checked_out(&checkout).await
    }
}

async fn checked_out(checkout: &Checkout<'_>) -> Result<CheckedOut, ToolError> {
    let Checkout { context, repo, landmarks, .. } = checkout;
    let (branch, sha) = repo.head()?.attached()?;
    let binding = context.store().binding(&branch).await?;
    Ok(CheckedOut {
        sha,
        base: None,
        writable: landmarks.may_work_on(context.agent(), &branch).is_ok(),
        ticket: binding.ticket,
        // The branch is checked out even if the tracker is down. A push asks again.
        restricted: is_restricted(context, &branch).await.unwrap_or(binding.restricted),
        hooks_skipped: repo.skipped_hooks(HookTrigger::Checkout),
        branch,
    })
}

impl fmt::Display for CheckedOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Now on `{}` at {}", self.branch, self.sha.short())?;
        if let Some(ticket) = &self.ticket {
            write!(f, ", for {ticket}")?;
        }
        f.write_str(if self.writable { "." } else { ". You may not write here." })?;
        if self.restricted {
            f.write_str(" It holds work for a restricted ticket, so it cannot be pushed.")?;
        }
        write_skipped_hooks(f, &self.hooks_skipped)
    }
}
