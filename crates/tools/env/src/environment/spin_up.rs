use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use qarail_context::{Bounded, Call, Context, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_prover::{Requester, process};
use qarail_stack::{LockedProcess, LockedStack, ProcessStack, StartAttempt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::status::{ServiceStatus, process_statuses, service_statuses, write_services};
use crate::jobs::{Jobs, MAX_JOB_TIME, OnCode, REPORT_GRACE, startup_timeout};
use crate::stack::{self, StackWork};
use crate::{text, worktree};

const JOINED: &str =
    "This call joined a start under way, which lacks any later change to files that git ignores.";

/// Build and start the app, isolated for this run, migrate it, and wait until it is ready. Call it
/// again after changing code, or to join a start that you stopped waiting for.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema, bon::Builder)]
#[serde(default, deny_unknown_fields)]
#[builder(on(_, into))]
#[non_exhaustive]
pub struct SpinUp {
    /// The branch whose worktree to build; by default the checkout.
    pub branch: Option<String>,
    /// The services to start; by default all outside profiles.
    #[builder(default)]
    pub services: Vec<String>,
    /// Seconds to wait; by default 600.
    pub timeout_s: Option<Bounded<10, 900>>,
}

/// A stack that is up.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SpunUp {
    /// Its services, by name.
    pub services: BTreeMap<String, ServiceStatus>,
    /// The branch that it was built from.
    pub branch: Option<String>,
    /// Where its API answers.
    pub api_url: Option<String>,
    /// Its Compose project. It is empty for an application that is a process.
    pub project: String,
    /// What could not be isolated, or was left undone.
    pub warnings: Vec<String>,
    /// Whether an earlier call began this start, so that later changes to ignored files are not in it.
    pub joined: bool,
}

static JOBS: Jobs<OnCode<SpinUp>> = Jobs::new();

impl Tool for SpinUp {
    const NAME: &str = "spin_up";
    const EFFECT: Effect = Effect::Adds;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    type Output = SpunUp;

    fn notices(spun_up: &SpunUp) -> Vec<String> {
        if spun_up.joined { vec![JOINED.to_owned()] } else { Vec::new() }
    }

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        MAX_JOB_TIME + REPORT_GRACE
    }

    async fn run(mut self, call: &Call) -> Result<SpunUp, ToolError> {
        // The timeout is taken out of the arguments, so that a repeat with a longer one still joins.
        let timeout = match self.timeout_s.take() {
            Some(seconds) => Duration::from_secs(seconds.get().into()),
            None => startup_timeout(call),
        };
        let version = worktree::version(&self.worktree(call).await?).await?;
        let finished = JOBS.run(call, OnCode { work: self, version }, timeout).await?;
        Ok(SpunUp { joined: finished.was_joined, ..finished.output })
    }
}

impl StackWork for SpinUp {
    async fn worktree(&self, call: &Call) -> Result<Context, ToolError> {
        worktree::on_branch(call.context(), self.branch.as_deref()).await
    }

    async fn on_process(
        self,
        call: &Call,
        locked: &LockedProcess<'_>,
    ) -> Result<SpunUp, ToolError> {
        let source = worktree::source(call.context()).await;
        let started = process::spin_up(&Requester::of(call.context()), locked, &source).await;
        let problem = started
            .as_ref()
            .err()
            .and_then(|error| error.to_string().lines().next().map(str::to_owned));
        let services = vec![ProcessStack::SERVICE.to_owned()];
        stack::record_starts(call, vec![StartAttempt { services, problem }]).await?;
        let api_url = started?;
        Ok(SpunUp {
            services: process_statuses(&locked.stack().status().await?),
            branch: source.branch,
            api_url: Some(api_url),
            project: String::new(),
            warnings: Vec::new(),
            joined: false,
        })
    }

    async fn on_compose(self, call: &Call, locked: &LockedStack<'_>) -> Result<SpunUp, ToolError> {
        let source = worktree::source(call.context()).await;
        let mut attempts = Vec::new();
        let started = locked.spin_up(&self.services, &source, &mut attempts).await;
        stack::record_starts(call, attempts).await?;
        let started = started?;
        Ok(SpunUp {
            services: service_statuses(started.services),
            branch: source.branch,
            api_url: started.api_url,
            project: locked.stack().name().to_owned(),
            warnings: started.warnings,
            joined: false,
        })
    }
}

impl fmt::Display for SpunUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.project.as_str() {
            "" => f.write_str("The application is up.")?,
            project => write!(f, "The stack is up, as Compose project {project}.")?,
        }
        if self.joined {
            write!(f, " {JOINED}")?;
        }
        write_services(f, &self.services)?;
        text::write_warnings(f, &self.warnings)
    }
}
