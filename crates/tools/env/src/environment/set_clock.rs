use std::fmt;

use qarail_compose::Clock;
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_stack::{Change, ClockReading, FlagChange};
use qarail_store::event::EnvEvent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reach::Reach;
use crate::stack;

/// Set the time that this run's containers are told it is. The reply says how far it reached.
#[derive(Debug, Deserialize, JsonSchema, bon::Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(_, into))]
#[non_exhaustive]
pub struct SetClock {
    /// Such as `2030-06-01T09:00:00Z`; or `real`.
    pub iso_timestamp: String,
}

/// The clock after a change.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ClockSet {
    /// The time, in UTC; null for the real time.
    pub clock: Option<String>,
    /// The file that holds it, on the host.
    pub path: String,
    /// The running services that can read the file.
    pub reached: Vec<String>,
    /// The services whose system clock was read back, and showed the new time.
    pub faked: Vec<String>,
    /// How far the change reached, in words.
    pub note: String,
}

impl Tool for SetClock {
    const NAME: &str = "set_clock";
    const EFFECT: Effect = Effect::Overwrites;
    const IDEMPOTENT: bool = true;
    type Output = ClockSet;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    async fn run(self, call: &Call) -> Result<ClockSet, ToolError> {
        let clock: Clock = self.iso_timestamp.parse()?;
        let event = EnvEvent::SetClock { clock: clock.to_string() };
        let change = Change { flags: FlagChange::Keep, clock: Some(clock) };
        let stage = stack::switch(call, change, event).await?;

        let reach = Reach::find(call).await;
        let mut note = reach.describe();
        let mut faked = Vec::new();
        if let Reach::Services(services) = &reach
            && let Some(wanted) = clock.fixed()
        {
            for (service, reading) in services.read_clocks(wanted).await {
                note += &format!(" In `{service}`, {}.", describe(reading));
                if reading == ClockReading::Moved {
                    faked.push(service);
                }
            }
            if call.config().target.environment.faketime.is_empty() {
                note += " No system clock moved, as no service is listed under `faketime`.";
            }
        }
        let path = stack::flags_path(call).await?;
        Ok(ClockSet { clock: stage.clock, path, reached: reach.service_names(), faked, note })
    }
}

fn describe(reading: ClockReading) -> &'static str {
    match reading {
        ClockReading::Moved => {
            "the system clock now runs on from that time, except for Go and static programs"
        }
        ClockReading::Unmoved => {
            "the system clock did NOT move: install libfaketime in its image, then `spin_up`"
        }
        ClockReading::Unknown => {
            "the system clock could not be read back, so it may not have moved"
        }
    }
}

impl fmt::Display for ClockSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clock = self.clock.as_deref().unwrap_or("real time");
        write!(f, "The clock is set to {clock}. {}", self.note)
    }
}
