use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_prover::{Requester, process};
use qarail_stack::{
    Change, FlagChange, LockedProcess, LockedStack, ProcessStack, ResetOutcome, Switches,
};
use qarail_store::event::{EnvEvent, Event};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::jobs::{Jobs, MAX_JOB_TIME, OnCode, REPORT_GRACE, startup_timeout};
use crate::stack::StackWork;
use crate::{text, worktree};

/// Wipe the database and put the app into a named state: migrated, with a fixture, flags and clock.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema, bon::Builder)]
#[serde(default, deny_unknown_fields)]
#[builder(on(_, into))]
#[non_exhaustive]
pub struct Reset {
    /// By default the one last loaded, else `default`.
    pub fixture: Option<String>,
    /// Replaces all the flags; by default they stay.
    pub flags: Option<BTreeMap<String, Value>>,
    /// As for `set_clock`; by default the time last set.
    pub clock: Option<String>,
}

/// The state that the application was put into.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WasReset {
    /// The fixture; null where the target has none.
    pub fixture: Option<String>,
    /// The rows that the fixture inserted, updated or deleted, by table, where they are known.
    pub rows_affected: BTreeMap<String, u64>,
    /// The services that were restarted, beside the database.
    pub restarted: Vec<String>,
    /// Whether a template was cloned, rather than the database's container made anew.
    pub cloned: bool,
    /// The flags that are set.
    pub flags: BTreeMap<String, Value>,
    /// The time that the clock was set to; null for the real time.
    pub clock: Option<String>,
    /// What was not wiped.
    pub warnings: Vec<String>,
}

static JOBS: Jobs<OnCode<Reset>> = Jobs::new();

impl Tool for Reset {
    const NAME: &str = "reset";
    const EFFECT: Effect = Effect::Overwrites;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    type Output = WasReset;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        MAX_JOB_TIME + REPORT_GRACE
    }

    async fn run(self, call: &Call) -> Result<WasReset, ToolError> {
        let work = OnCode { work: self, version: worktree::version(call.context()).await? };
        Ok(JOBS.run(call, work, startup_timeout(call)).await?.output)
    }
}

impl StackWork for Reset {
    async fn on_compose(
        self,
        call: &Call,
        locked: &LockedStack<'_>,
    ) -> Result<WasReset, ToolError> {
        // The arguments are validated before anything is wiped.
        let stack = locked.stack();
        let change = self.change(&stack.switches()).await?;
        let name = match self.fixture {
            Some(name) => Some(name),
            None => stack.fixture_to_restore().await?,
        };
        let fixture = match &name {
            Some(name) => Some(stack.fixture(name).await?),
            None => None,
        };
        let outcome = locked.running().await?.reset(fixture.as_ref(), change).await?;
        record(call, name, outcome).await
    }

    async fn on_process(
        self,
        call: &Call,
        locked: &LockedProcess<'_>,
    ) -> Result<WasReset, ToolError> {
        let stack = locked.stack();
        let change = self.change(&stack.switches()).await?;
        let name = match self.fixture {
            Some(name) => Some(name),
            None => stack.fixture_to_restore().await?,
        };
        let source = worktree::source(call.context()).await;
        process::reset(&Requester::of(call.context()), locked, &source, name.as_deref(), change)
            .await?;

        let stage = call.stage().await?;
        let outcome = ResetOutcome {
            rows: BTreeMap::new(),
            restarted: vec![ProcessStack::SERVICE.to_owned()],
            cloned: false,
            flags: stage.flags,
            clock: stage.clock,
            warnings: Vec::new(),
        };
        record(call, name, outcome).await
    }
}

impl Reset {
    async fn change(&self, switches: &Switches<'_>) -> Result<Change, ToolError> {
        let clock = match &self.clock {
            Some(clock) => clock.parse()?,
            None => switches.clock().await?,
        };
        let flags = self.flags.clone().map_or(FlagChange::Keep, FlagChange::ReplaceAll);
        Ok(Change { flags, clock: Some(clock) })
    }
}

async fn record(
    call: &Call,
    fixture: Option<String>,
    outcome: ResetOutcome,
) -> Result<WasReset, ToolError> {
    let ResetOutcome { rows, restarted, cloned, flags, clock, warnings } = outcome;
    let event =
        EnvEvent::Reset { fixture: fixture.clone(), flags: flags.clone(), clock: clock.clone() };
    call.record(Event::Env(event)).await?;
    Ok(WasReset { fixture, rows_affected: rows, restarted, cloned, flags, clock, warnings })
}

impl fmt::Display for WasReset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fixture {
            Some(fixture) => write!(f, "The database was wiped, and holds fixture `{fixture}`.")?,
            None => f.write_str("The database was wiped. The target has no fixture to load.")?,
        }
        text::write_loaded(f, &self.rows_affected, &self.restarted)?;
        f.write_str(" ")?;
        text::write_flags_and_clock(f, &self.flags, self.clock.as_deref())?;
        text::write_warnings(f, &self.warnings)
    }
}
