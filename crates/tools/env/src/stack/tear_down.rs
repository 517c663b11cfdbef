use std::fmt;
use std::time::Duration;

use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_exec::FileLock;
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_store::Stage;
use qarail_store::event::{EnvEvent, Event};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::StackError;
use super::job::{self, Job, Work};
use super::site::{self, Memo, Site};

/// Remove this run's containers, networks, volumes and images. Call it when you are done.
#[derive(Debug, Default, Deserialize, JsonSchema)]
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

const TIME: Duration = Duration::from_secs(120);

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
        TIME + job::AFTERMATH
    }

    async fn run(self, call: &Call) -> Result<TornDown, ToolError> {
        let _permit = job::permit(call)?;
        // A start that hangs would hold the stack until its deadline, perhaps in another process.
        let _request = request(&Site::open(call).await?, Duration::from_millis(100)).await?;
        Ok(job::run(call, self, TIME).await?.output)
    }
}

impl Work for TearDown {
    async fn perform(self, job: &Job) -> Result<TornDown, ToolError> {
        job.step("removing the stack".to_owned());
        let removed = job.engine.remove(&job.project).await;
        // Unless the engine was never reached, what is left of the stack is of no use.
        if job.containers().await.is_ok_and(|containers| containers.is_empty()) {
            job.update(forget).await?;
        }
        let removed = removed?;
        job.call.record(Event::Env(EnvEvent::TearDown { removed: removed.clone() })).await?;
        Ok(TornDown { removed })
    }
}

/// Forgets all that went with a stack's containers. The flags and the clock are the run's, and stay.
pub(super) fn forget(stage: &mut Stage, memo: &mut Memo) {
    (stage.api_url, stage.branch, stage.fixture) = (None, None, None);
    (memo.last_fixture, memo.pristine, memo.built) = (None, None, None);
}

/// Ends once a `tear_down` is waiting for this stack.
pub(super) async fn is_asked_for(site: &Site) {
    loop {
        tokio::time::sleep(Duration::from_millis(250)).await;
        if matches!(request(site, Duration::ZERO).await, Ok(None)) {
            return;
        }
    }
}

/// The request is a lock that is held, so it cannot outlive whoever made it.
async fn request(site: &Site, patience: Duration) -> Result<Option<FileLock>, StackError> {
    job::lock(&site::folder(site.call.context(), &site.project), "tear-down.lock", patience).await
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
