use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_prover::{Requester, process};
use qarail_stack::{LockedProcess, LockedStack, SeedOutcome};
use qarail_store::event::{EnvEvent, Event};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::jobs::{Jobs, MAX_JOB_TIME, REPORT_GRACE, startup_timeout};
use crate::stack::StackWork;
use crate::text;

/// Load a fixture on top of what the database holds. To start from empty, use `reset`.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema, bon::Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(_, into))]
#[non_exhaustive]
pub struct Seed {
    /// Its name, such as `default`.
    pub fixture: String,
}

/// A fixture that was loaded.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Seeded {
    /// Its name.
    pub fixture: String,
    /// The rows inserted, updated or deleted, by table. Empty where they cannot be known.
    pub rows_affected: BTreeMap<String, u64>,
    /// Its SQL file; null for a command.
    pub path: Option<String>,
    /// The services that were restarted, having lost their connections to the database.
    pub restarted: Vec<String>,
    /// What `reset` would not bring back.
    pub warnings: Vec<String>,
}

static JOBS: Jobs<Seed> = Jobs::new();

impl Tool for Seed {
    const NAME: &str = "seed";
    const EFFECT: Effect = Effect::Overwrites;
    const OPEN_WORLD: bool = true;
    type Output = Seeded;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        MAX_JOB_TIME + REPORT_GRACE
    }

    async fn run(self, call: &Call) -> Result<Seeded, ToolError> {
        Ok(JOBS.run(call, self, startup_timeout(call)).await?.output)
    }
}

impl StackWork for Seed {
    async fn on_compose(self, call: &Call, locked: &LockedStack<'_>) -> Result<Seeded, ToolError> {
        let fixture = locked.stack().fixture(&self.fixture).await?;
        let outcome = locked.running().await?.seed(&fixture).await?;
        let path = fixture.path().map(|path| path.display().to_string());
        Ok(Seeded { path, ..self.record(call, outcome).await? })
    }

    async fn on_process(
        self,
        call: &Call,
        locked: &LockedProcess<'_>,
    ) -> Result<Seeded, ToolError> {
        let earlier = process::seed(&Requester::of(call.context()), locked, &self.fixture).await?;
        let earlier_fixture = earlier.into_iter().rfind(|name| *name != self.fixture);
        self.record(
            call,
            SeedOutcome { rows: BTreeMap::new(), restarted: Vec::new(), earlier_fixture },
        )
        .await
    }
}

impl Seed {
    async fn record(self, call: &Call, outcome: SeedOutcome) -> Result<Seeded, ToolError> {
        let SeedOutcome { rows, restarted, earlier_fixture } = outcome;
        let event = EnvEvent::Seed { fixture: self.fixture.clone(), rows: rows.clone() };
        call.record(Event::Env(event)).await?;

        let mut warnings = Vec::new();
        if let Some(name) = earlier_fixture {
            warnings.push(format!(
                "`{name}` is loaded too, but `reset` restores only the last fixture"
            ));
        }
        Ok(Seeded { fixture: self.fixture, rows_affected: rows, path: None, restarted, warnings })
    }
}

impl fmt::Display for Seeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Loaded fixture `{}`.", self.fixture)?;
        text::write_loaded(f, &self.rows_affected, &self.restarted)?;
        text::write_warnings(f, &self.warnings)
    }
}
