use std::fmt;

use jiff::Timestamp;
use qarail_compose::{Clock, Container, plan};
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_store::event::EnvEvent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::engine::GLANCE;
use super::site::Site;
use super::switches::{self, Audience, Change};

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
        let entry = Some(EnvEvent::SetClock { clock: clock.to_string() });
        let change = Change { clock: Some(clock), entry, ..Change::default() };
        let stage = change.apply(call, call.permit(ControlEnvironment)?).await?;

        let audience = Audience::find(call).await;
        let (mut note, mut faked) = (audience.describe(), Vec::new());
        if let (Ok((site, containers)), Some(wanted)) = (&audience.stack, clock.fixed()) {
            let opted_in = &site.settings().faketime;
            for container in containers.iter().filter(|it| opted_in.contains(&it.service)) {
                let reading = read_back(site, container, wanted).await;
                note += &format!(" In `{}`, {reading}.", container.service);
                faked.extend(matches!(reading, Reading::Moved).then(|| container.service.clone()));
            }
            if opted_in.is_empty() {
                note += " No system clock moved, as no service is listed under `faketime`.";
            }
        }
        let path = switches::flags_path(call).await?;
        Ok(ClockSet { clock: stage.clock, path, reached: audience.services(), faked, note })
    }
}

impl fmt::Display for ClockSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "The clock is set to {}. {}",
            self.clock.as_deref().unwrap_or("real time"),
            self.note
        )
    }
}

enum Reading {
    Moved,
    Unmoved,
    Unknown,
}

/// A missing library is only a warning of the loader's, so the container is asked the time.
async fn read_back(site: &Site, container: &Container, wanted: Timestamp) -> Reading {
    const TOLERANCE_S: u64 = 30;
    let output = site.engine.run(plan::exec(&container.id, ["date", "+%s"]), GLANCE).await.ok();
    let read = output.and_then(|output| {
        let is_loaded = !output.stderr.text().contains("cannot be preloaded");
        Some((is_loaded, output.stdout.text().trim().parse::<i64>().ok()?))
    });
    match read {
        Some((true, second)) if second.abs_diff(wanted.as_second()) <= TOLERANCE_S => {
            Reading::Moved
        }
        Some(_) => Reading::Unmoved,
        None => Reading::Unknown,
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Moved => {
                "the system clock now runs on from that time, except for Go and static programs"
            }
            Self::Unmoved => {
                "the system clock did NOT move: install libfaketime in its image, then `spin_up`"
            }
            Self::Unknown => "the system clock could not be read back, so it may not have moved",
        })
    }
}
