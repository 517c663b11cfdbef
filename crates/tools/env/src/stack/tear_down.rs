use std::fmt;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_store::{Kind, Stage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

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
        let request = request_file(&Site::open(call).await?);
        qarail_exec::write_atomically(&request, b"").map_err(StackError::file(&request))?;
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
        job.call.record(Kind::Env, json!({"action": Self::NAME, "removed": removed})).await?;
        Ok(TornDown { removed })
    }
}

/// Forgets all that went with a stack's containers. The flags and the clock are the run's, and stay.
pub(super) fn forget(stage: &mut Stage, memo: &mut Memo) {
    (stage.api_url, stage.branch, stage.fixture, memo.pristine) = (None, None, None, None);
}

/// Ends once `tear_down` is called for this stack, from now on.
pub(super) async fn is_asked_for(site: &Site) {
    let request = request_file(site);
    let _ = fs::remove_file(&request);
    while !request.exists() {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

fn request_file(site: &Site) -> PathBuf {
    site::folder(site.call.context(), &site.project).join("tear-down")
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
