use std::fmt;
use std::time::Duration;

use qarail_config::Mode;
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_stack::{LockedProcess, LockedStack, ProcessStack};
use qarail_store::event::{EnvEvent, Event};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::jobs::{Jobs, REPORT_GRACE};
use crate::stack::{self, StackWork};

/// Remove this run's app and its data: its process, or its containers, networks, volumes and images. Call it when you are done.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TearDown {}

/// A stack that is gone.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TornDown {
    /// What was removed, each as its kind and name.
    pub removed: Vec<String>,
}

const TIMEOUT: Duration = Duration::from_secs(120);

static JOBS: Jobs<TearDown> = Jobs::new();

impl Tool for TearDown {
    const NAME: &str = "tear_down";
    const EFFECT: Effect = Effect::Overwrites;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    type Output = TornDown;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        TIMEOUT + REPORT_GRACE
    }

    async fn run(self, call: &Call) -> Result<TornDown, ToolError> {
        let permit = stack::permit(call)?;
        // A start that hangs would otherwise hold the stack until its deadline.
        let _request = match call.context().mode() {
            Mode::Process => {
                stack::process(call).await?.interrupt(&permit).await?;
                None
            }
            _ => stack::open(call).await?.request_tear_down(&permit).await?,
        };
        Ok(JOBS.run(call, self, TIMEOUT).await?.output)
    }
}

impl StackWork for TearDown {
    async fn on_compose(
        self,
        call: &Call,
        locked: &LockedStack<'_>,
    ) -> Result<TornDown, ToolError> {
        record(call, locked.tear_down().await?).await
    }

    async fn on_process(
        self,
        call: &Call,
        locked: &LockedProcess<'_>,
    ) -> Result<TornDown, ToolError> {
        let mut removed = Vec::new();
        if locked.tear_down().await? {
            removed.push(format!("process {}", ProcessStack::SERVICE));
        }
        record(call, removed).await
    }
}

async fn record(call: &Call, removed: Vec<String>) -> Result<TornDown, ToolError> {
    call.record(Event::Env(EnvEvent::TearDown { removed: removed.clone() })).await?;
    Ok(TornDown { removed })
}

impl fmt::Display for TornDown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.removed.is_empty() {
            "There was nothing to tear down."
        } else {
            "The stack is gone, with its data."
        })
    }
}
