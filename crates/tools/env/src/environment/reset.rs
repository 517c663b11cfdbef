use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_stack::{Change, FlagChange, LockedStack};
use qarail_store::event::{EnvEvent, Event};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::jobs::{Jobs, MAX_JOB_TIME, REPORT_GRACE, Work, startup_timeout};
use crate::text;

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

static JOBS: Jobs<Reset> = Jobs::new();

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
        Ok(JOBS.run(call, self, startup_timeout(call)).await?.output)
    }
}

impl Work for Reset {
    async fn perform(self, call: &Call, locked: &LockedStack<'_>) -> Result<WasReset, ToolError> {
        // The arguments are validated before anything is wiped.
        let stack = locked.stack();
        let clock = match &self.clock {
            Some(clock) => clock.parse()?,
            None => stack.switches().clock().await?,
        };
        let name = match self.fixture {
            Some(name) => Some(name),
            None => stack.fixture_to_restore().await?,
        };
        let fixture = match &name {
            Some(name) => Some(stack.fixture(name).await?),
            None => None,
        };
        let flags = self.flags.map_or(FlagChange::Keep, FlagChange::ReplaceAll);

        let change = Change { flags, clock: Some(clock) };
        let outcome = locked.running().await?.reset(fixture.as_ref(), change).await?;
        let event = EnvEvent::Reset {
            fixture: name.clone(),
            flags: outcome.flags.clone(),
            clock: outcome.clock.clone(),
        };
        call.record(Event::Env(event)).await?;
        Ok(WasReset {
            fixture: name,
            rows_affected: outcome.rows,
            restarted: outcome.restarted,
            cloned: outcome.cloned,
            flags: outcome.flags,
            clock: outcome.clock,
            warnings: outcome.warnings,
        })
    }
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
