use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use qarail_context::{Bounded, Call, Code, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_stack::LockedStack;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::status::{ServiceStatus, service_statuses, write_services};
use crate::jobs::{Jobs, MAX_JOB_TIME, REPORT_GRACE, Work, startup_timeout};
use crate::worktree::{self, Worktree};
use crate::{stack, text};

/// Build and start the app's Compose stack, isolated for this run, migrate it, and wait until it is
/// ready. Call it again after changing code, or to join a start that you stopped waiting for.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema, bon::Builder)]
#[serde(default, deny_unknown_fields)]
#[builder(on(_, into))]
#[non_exhaustive]
pub struct SpinUp {
    /// The branch that must be checked out already.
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
    /// Its Compose project.
    pub project: String,
    /// What could not be isolated, or was left undone.
    pub warnings: Vec<String>,
    /// Whether an earlier call began this start, so that later edits are not in it.
    pub joined: bool,
}

static JOBS: Jobs<SpinUp> = Jobs::new();

impl Tool for SpinUp {
    const NAME: &str = "spin_up";
    const EFFECT: Effect = Effect::Adds;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    type Output = SpunUp;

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
        let finished = JOBS.run(call, self, timeout).await?;
        Ok(SpunUp { joined: finished.was_joined, ..finished.output })
    }
}

impl Work for SpinUp {
    async fn perform(self, call: &Call, locked: &LockedStack<'_>) -> Result<SpunUp, ToolError> {
        // A checkout that git cannot read can still be built.
        let worktree = Worktree::find(call.context()).await.unwrap_or(None);
        let source = worktree::source(call.context(), worktree.as_ref()).await;
        if let Some(wanted) = &self.branch {
            require_branch(wanted, source.branch.as_deref())?;
        }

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

fn require_branch(wanted: &str, checked_out: Option<&str>) -> Result<(), ToolError> {
    let actual = match checked_out {
        Some(branch) if branch == wanted => return Ok(()),
        Some(branch) => format!("`{branch}`"),
        None => "no branch".to_owned(),
    };
    Err(ToolError::new(
        Code::Conflict,
        format!("the working tree is on {actual}, not on `{wanted}`"),
        "switch to that branch first, or leave `branch` out",
    ))
}

impl fmt::Display for SpunUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The stack is up, as Compose project {}.", self.project)?;
        if self.joined {
            f.write_str(" This call joined a start under way, which lacks any edit made since.")?;
        }
        write_services(f, &self.services)?;
        text::write_warnings(f, &self.warnings)
    }
}
