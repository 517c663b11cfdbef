//! The `push` tool, and the facts that it and `open_pr` are judged on.

use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::git::{self, CommitId};
use qarail_policy::{Agent, Denial, ProofStatus};
use qarail_prover::gate;
use qarail_prover::marks::holds_restricted_work;
use qarail_prover::merged::remove_merged_worktrees;
use qarail_repo::{DefaultBranch, HookTrigger, RemoteRefs};
use qarail_store::Binding;
use qarail_store::event::{self, DryRun, Event, VcsEvent};
use qarail_tracker::TicketKey;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkout::{BranchHistory, Checkout, GIT_TOOL_DEADLINE};
use crate::forge::Client;
use crate::open_pr::opening;
use crate::text::{given, write_skipped_hooks};
use crate::tickets::{is_restricted, names_restricted};

/// Publish a branch under the same name. Each of its commits must be within your policy. Once it has a
/// pull request, each push needs a `prove` of its head. There is no force-push.
#[derive(Debug, Default, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Push {
    /// By default the one that you last made or switched to.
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
    const OWN_THREAD: bool = true;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    type Output = Pushed;

    fn notices(pushed: &Pushed) -> Vec<String> {
        if pushed.dry_run {
            vec!["Dry run: nothing was sent. Do not report this as done.".to_owned()]
        } else {
            Vec::new()
        }
    }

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
        let mut planned = checkout.plan_push(&branch, &default_branch).await?;
        planned.push.skips_hook = checkout.skips_push_guard();
        let PlannedPush { push, binding, proof } = planned;
        let permit = call.permit(push)?;
        let pushed = Pushed::new(&checkout, permit.action(), proof);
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
            && let Some(key) = &binding.ticket
            && let Some(proof) = &pushed.proof
        {
            if binding.proposal.is_some_and(|proposal| proposal.number.is_some()) {
                update_pull_request(&checkout, &branch, key, proof).await?;
            }
            let note = format!("Pushed `{branch}` at {sha}.\n\n{proof}");
            call.context().tickets()?.note(call.origin().await?, key, &note).await?;
        }
        remove_merged_worktrees(call.context()).await;
        Ok(pushed)
    }
}

/// Makes the pull request of `branch`, if it is still open, show the verdict on what was pushed.
async fn update_pull_request(
    checkout: &Checkout,
    branch: &str,
    key: &TicketKey,
    proof: &str,
) -> Result<(), ToolError> {
    let update = async {
        let client = Client::connect(checkout).await?;
        match client.forge.find(branch).await? {
            Some(pull) => client.update_verdict(&pull, &opening(checkout, key, proof)).await,
            None => Ok(()),
        }
    };
    update.await.map_err(|error| {
        let message = format!(
            "`{branch}` was pushed, but its pull request still shows the old verdict: {error}"
        );
        ToolError::new(error.code(), message, "call `push` again; a repeat is harmless")
    })
}

impl Push {
    /// Applies every rule of this push and sends nothing, for a task's verb where there is no forge.
    pub async fn judge_only(self, call: &Call) -> Result<Pushed, ToolError> {
        let checkout = Checkout::open_with_remote_default(call.context()).await?;
        let branch = checkout.branch_to_publish(given(self.branch.as_ref()))?;
        let PlannedPush { push, proof, .. } =
            checkout.plan_push(&branch, &checkout.default_branch()?).await?;
        Ok(Pushed::new(&checkout, call.permit(push)?.action(), proof))
    }
}

impl Pushed {
    fn new(checkout: &Checkout, push: &git::Push<'_>, proof: Option<String>) -> Self {
        Self {
            branch: push.branch.to_owned(),
            sha: push.head.clone(),
            remote: checkout.context.config().vcs.remote.clone(),
            commits: push.history.commits.len(),
            proof,
            dry_run: checkout.context.is_dry_run(),
            hooks_skipped: checkout.repo.skipped_hooks(HookTrigger::Push),
        }
    }
}

/// A push that is yet to be judged.
pub(crate) struct PlannedPush<'p> {
    pub(crate) push: git::Push<'p>,
    binding: Binding,
    /// What is known of its head, in Markdown, where the branch has a pull request.
    proof: Option<String>,
}

impl Checkout {
    /// The branch that a call means, which need not be checked out.
    pub(crate) fn branch_or_current(&self, asked: Option<&str>) -> Result<String, ToolError> {
        match self.context.meant_branch(asked) {
            Some(branch) => Ok(branch),
            None => Ok(self.repo.head()?.attached()?.0),
        }
    }

    /// The branch that was `asked` for, or the current one. It is judged by name at once, so that
    /// a refused name never reaches git or the network.
    pub(crate) fn branch_to_publish(&self, asked: Option<&str>) -> Result<String, ToolError> {
        let branch = self.branch_or_current(asked)?;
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

    /// Whether a push would pass over a hook without the operator's leave.
    pub(crate) fn skips_push_guard(&self) -> bool {
        !self.context.config().vcs.skip_pre_push_hook && self.repo.skips_push_guard()
    }

    pub(crate) async fn plan_push<'p>(
        &'p self,
        branch: &'p str,
        default_branch: &DefaultBranch,
    ) -> Result<PlannedPush<'p>, ToolError> {
        let mut push = self.push_action(branch, default_branch).await?;
        let binding = self.context.store().binding(branch).await?;
        push.is_proposed = binding.proposal.is_some();
        let mut proof = None;
        push.proof_status = match &binding.ticket {
            Some(key) if push.is_proposed => {
                let ticket = self.context.tickets()?.get(key).await?;
                let standing =
                    gate::standing_at(&self.context, &ticket, branch, &push.head).await?;
                let verdict = standing.markdown(key);
                push.restricted |= names_restricted(&self.context, &verdict).await?;
                proof = Some(verdict);
                standing.status(key)
            }
            Some(_) => ProofStatus::Unknown,
            None => ProofStatus::NoTicket,
        };
        Ok(PlannedPush { push, binding, proof })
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
        let mut texts = vec![branch];
        texts.extend(history.commits.iter().map(|commit| commit.message.as_str()));
        let restricted = was_restricted
            || holds_restricted_work(&self.context, &self.repo, &head).await?
            || is_restricted(&self.context, branch).await?
            || is_restricted(&self.context, &self.repo.real_branch(branch)).await?
            || names_restricted(&self.context, &texts.join("\n")).await?;
        let persons_commit = self.persons_commits(branch, &head, &history).await?.pop();
        let mut push = git::Push::new(&self.landmarks, branch, head, history, restricted);
        push.persons_commit = persons_commit;
        Ok(push)
    }
}

impl fmt::Display for Pushed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let did = if self.dry_run { "Dry run: nothing was sent. Would push" } else { "Pushed" };
        write!(f, "{did} `{}` at {} to `{}`.", self.branch, self.sha.short(), self.remote)?;
        write_skipped_hooks(f, &self.hooks_skipped)
    }
}
