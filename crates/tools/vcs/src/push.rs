//! The `push` tool, and the facts that it and `open_pr` are judged on.

use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_context::{Call, Context, Effect, Tool, ToolError};
use qarail_policy::git::{self, CommitId};
use qarail_policy::{Agent, Denial, Permit, ProofStatus};
use qarail_prover::gate;
use qarail_repo::{DefaultBranch, HookTrigger, RemoteRefs};
use qarail_store::Binding;
use qarail_store::event::{self, DryRun, Event, VcsEvent};
use qarail_tracker::TicketKey;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkout::{BranchHistory, Checkout, GIT_TOOL_DEADLINE};
use crate::text::{given, write_skipped_hooks};
use crate::tickets::{is_restricted, names_restricted};

/// Publish a branch under the same name. Each of its commits must be within your policy. Once it has a pull request, each push needs a passing `replay`. There is no force-push.
#[derive(Debug, Default, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Push {
    /// The current branch by default.
    pub branch: Option<String>,
}

/// The result of [`Push`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Pushed {
    /// The branch.
    pub branch: String,
    /// The commit that the remote's branch is at.
    pub sha: CommitId,
    /// The remote.
    pub remote: String,
    /// How many commits the branch has that the default branch lacks.
    pub commits: usize,
    /// The proof of that commit, where the branch has a pull request.
    pub proof: Option<String>,
    /// Whether this was only a rehearsal.
    pub dry_run: bool,
    /// The hooks that git would have run.
    pub hooks_skipped: Vec<String>,
}

impl Tool for Push {
    const NAME: &str = "push";
    const EFFECT: Effect = Effect::Adds;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    type Output = Pushed;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        git::Push::admit(agent)
    }

    fn deadline(&self) -> Duration {
        GIT_TOOL_DEADLINE
    }

    async fn run(self, call: &Call) -> Result<Pushed, ToolError> {
        let mut checkout = Checkout::open(call.context())?;
        let branch = checkout.branch_to_publish(given(self.branch.as_ref()))?;
        let (refs, default_branch) = checkout.consult_remote(&branch).await?;
        let (permit, ticket) = checkout.permit_push(&branch, &default_branch).await?;
        let pushed = Pushed::new(&checkout, permit.action());
        let Pushed { sha, remote, dry_run, .. } = &pushed;
        if !dry_run {
            call.progress(&format!("pushing `{branch}` to `{remote}`"));
            checkout.repo.push(permit, &refs).await?;
        }
        let push =
            event::Push { branch: branch.clone(), sha: sha.to_string(), remote: remote.clone() };
        let event = if *dry_run {
            Event::DryRun(DryRun::Push(push))
        } else {
            Event::Vcs(VcsEvent::Push(push))
        };
        call.record(event).await?;
        if !dry_run
            && let Some(key) = ticket
            && let Some(proof) = &pushed.proof
        {
            let note = format!("Pushed `{branch}` at {sha}.\n\n{proof}");
            call.context().tickets()?.note(call.origin().await?, &key, &note).await?;
        }
        Ok(pushed)
    }
}

impl Push {
    /// Applies every rule of this push and sends nothing, for a task's verb where there is no forge.
    pub async fn judge_only(self, call: &Call) -> Result<Pushed, ToolError> {
        let checkout = Checkout::open_with_remote_default(call.context()).await?;
        let branch = checkout.branch_to_publish(given(self.branch.as_ref()))?;
        let (permit, _) = checkout.permit_push(&branch, &checkout.default_branch()?).await?;
        Ok(Pushed::new(&checkout, permit.action()))
    }
}

impl Pushed {
    fn new(checkout: &Checkout<'_>, push: &git::Push<'_>) -> Self {
        Self {
            branch: push.branch.to_owned(),
            sha: push.head.clone(),
            remote: checkout.context.config().vcs.remote.clone(),
            commits: push.history.commits.len(),
            proof: match &push.proof_status {
                ProofStatus::Proven(proof) => Some(proof.clone()),
                _ => None,
            },
            dry_run: is_dry_run(checkout.context),
            hooks_skipped: checkout.repo.skipped_hooks(HookTrigger::Push),
        }
    }
}

/// A mistyped value counts as on: whoever set it wanted nothing published.
pub(crate) fn is_dry_run(context: &Context) -> bool {
    context.variables().switch("QARAIL_DRY_RUN").unwrap_or(true)
}

impl Checkout<'_> {
    /// The branch that was `asked` for, or the current one. It is judged by name at once, so that
    /// a refused name never reaches git or the network.
    pub(crate) fn branch_to_publish(&self, asked: Option<&str>) -> Result<String, ToolError> {
        let branch = match asked {
            Some(branch) => branch.to_owned(),
            None => {
                let (current, _) = self.repo.head()?.attached()?;
                current
            }
        };
        for name in [&branch, &self.repo.real_branch(&branch)] {
            self.landmarks.may_work_on(self.context.agent(), name)?;
        }
        Ok(branch)
    }

    /// Asks the remote for its default branch and that branch's tip, and judges what `branch` leads
    /// to there.
    pub(crate) async fn consult_remote(
        &mut self,
        branch: &str,
    ) -> Result<(RemoteRefs, DefaultBranch), ToolError> {
        let refs = self.repo.remote_refs(&[branch]).await?;
        self.landmarks.default_branches.extend(refs.default_branch().map(str::to_owned));
        self.landmarks.may_work_on(self.context.agent(), refs.real_branch(branch))?;
        let default_branch = self.repo.remote_default_branch(&refs).await?;
        Ok((refs, default_branch))
    }

    /// Judges a push of `branch`, and returns the permit with the branch's ticket.
    pub(crate) async fn permit_push<'p>(
        &'p self,
        branch: &'p str,
        default_branch: &DefaultBranch,
    ) -> Result<(Permit<git::Push<'p>>, Option<TicketKey>), ToolError> {
        let mut push = self.push_action(branch, default_branch).await?;
        let Binding { ticket, proposal, .. } = self.context.store().binding(branch).await?;
        push.is_proposed = proposal.is_some();
        push.proof_status = match &ticket {
            Some(key) if push.is_proposed => {
                let ticket = self.context.tickets()?.get(key).await?;
                let at = gate::BranchHead { branch, head: &push.head };
                gate::status_at(self.context, &ticket, at, &default_branch.name).await?
            }
            Some(_) => ProofStatus::Unknown,
            None => ProofStatus::NoTicket,
        };
        Ok((self.context.agent().permit(push)?, ticket))
    }

    /// Every fact that publishing `branch` is judged on, for a push and a pull request alike.
    pub(crate) async fn push_action<'p>(
        &'p self,
        branch: &'p str,
        default_branch: &DefaultBranch,
    ) -> Result<git::Push<'p>, ToolError> {
        let head = self.repo.tip(branch)?;
        let BranchHistory { history, restricted: was_restricted } =
            self.history(&head, default_branch).await?;
        let messages: Vec<_> =
            history.commits.iter().map(|commit| commit.message.as_str()).collect();
        let restricted = was_restricted
            || is_restricted(self.context, branch).await?
            || is_restricted(self.context, &self.repo.real_branch(branch)).await?
            || names_restricted(self.context, &messages.join("\n")).await?;
        Ok(git::Push::new(&self.landmarks, branch, head, history, restricted))
    }
}

impl fmt::Display for Pushed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let did = if self.dry_run { "Dry run: nothing was sent. Would push" } else { "Pushed" };
        write!(f, "{did} `{}` at {} to `{}`.", self.branch, self.sha.short(), self.remote)?;
        write_skipped_hooks(f, &self.hooks_skipped)
    }
}
