use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_context::{Call, Context, Effect, Tool, ToolError};
use qarail_policy::git::{self, CommitId};
use qarail_policy::{Agent, Denial};
use qarail_repo::{Occasion, Survey, Trunk};
use qarail_store::Kind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::checkout::{Checkout, PATIENCE};
use crate::text::{given, write_skipped};
use crate::tickets::{is_restricted, names_restricted};

/// Publish a branch under the same name. Each of its commits must be within your policy. There is no force-push.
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
        git::Push::ever(agent)
    }

    fn deadline(&self) -> Duration {
        PATIENCE
    }

    async fn run(self, call: &Call) -> Result<Pushed, ToolError> {
        let mut checkout = Checkout::open(call.context())?;
        let branch = checkout.branch_to_publish(given(self.branch.as_ref()))?;
        let (survey, trunk) = checkout.consult_remote(&branch).await?;
        let permit = call.permit(checkout.publication(&branch, &trunk).await?)?;

        let (sha, commits) = (permit.action().head.clone(), permit.action().history.commits.len());
        let (remote, dry_run) = (call.config().vcs.remote.clone(), is_dry_run(call.context()));
        if !dry_run {
            call.progress(&format!("pushing `{branch}` to `{remote}`"));
            checkout.repo.push(permit, &survey).await?;
        }
        let detail = json!({"action": "push", "branch": branch, "sha": sha, "remote": remote});
        call.record(if dry_run { Kind::DryRun } else { Kind::Vcs }, detail).await?;
        let hooks_skipped = checkout.repo.skipped_hooks(Occasion::Push);
        Ok(Pushed { branch, sha, remote, commits, dry_run, hooks_skipped })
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
            None => self.repo.head()?.attached()?.0,
        };
        for name in [&branch, &self.repo.real_branch(&branch)] {
            self.landmarks.may_work_on(self.context.agent(), name)?;
        }
        Ok(branch)
    }

    /// Asks the remote which branch is its default, how far that has come, and what `branch` is there.
    pub(crate) async fn consult_remote(
        &mut self,
        branch: &str,
    ) -> Result<(Survey, Trunk), ToolError> {
        let survey = self.repo.survey(&[branch]).await?;
        self.landmarks.default_branches.extend(survey.default_branch().map(str::to_owned));
        self.landmarks.may_work_on(self.context.agent(), survey.real_branch(branch))?;
        let trunk = self.repo.remote_trunk(&survey).await?;
        Ok((survey, trunk))
    }

    /// Every fact that publishing `branch` is judged on, for a push and a pull request alike.
    pub(crate) async fn publication<'p>(
        &'p self,
        branch: &'p str,
        trunk: &Trunk,
    ) -> Result<git::Push<'p>, ToolError> {
        let head = self.repo.tip(branch)?;
        let (history, was_restricted) = self.history(&head, trunk).await?;
        let messages: Vec<_> = history.commits.iter().map(|at| at.message.as_str()).collect();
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
        write_skipped(f, &self.hooks_skipped)
    }
}
