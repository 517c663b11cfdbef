use std::collections::BTreeMap;
use std::fmt;

use qarail_compose::SwitchFiles;
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_stack::{Change, FlagChange};
use qarail_store::event::EnvEvent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::reach::Reach;
use crate::{stack, text};

/// Set a feature flag for this run's containers. The reply says how far it reached.
#[derive(Debug, Deserialize, JsonSchema, bon::Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(_, into))]
#[non_exhaustive]
pub struct SetFlag {
    /// The flag's name.
    pub key: String,
    /// Any JSON value.
    #[serde(deserialize_with = "Value::deserialize")]
    pub value: Value,
}

/// The flags after a change.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FlagSet {
    /// All the flags that are set.
    pub flags: BTreeMap<String, Value>,
    /// The file that holds them, on the host.
    pub path: String,
    /// The running services that can read the file.
    pub reached: Vec<String>,
    /// How far the change reached, in words.
    pub note: String,
}

impl Tool for SetFlag {
    const NAME: &str = "set_flag";
    const EFFECT: Effect = Effect::Overwrites;
    const IDEMPOTENT: bool = true;
    type Output = FlagSet;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    async fn run(self, call: &Call) -> Result<FlagSet, ToolError> {
        let suits_flagd = SwitchFiles::suits_flagd(&self.value);
        let event = EnvEvent::SetFlag { key: self.key.clone(), value: self.value.clone() };
        let change =
            Change { flags: FlagChange::Set([(self.key, self.value)].into()), clock: None };
        let stage = stack::switch(call, change, event).await?;

        let reach = Reach::find(call).await;
        let mut note = reach.describe();
        if !suits_flagd {
            note += " It is left out of $QARAIL_FLAGD_FILE, as flagd has no lists or nulls.";
        }
        Ok(FlagSet {
            flags: stage.flags,
            path: stack::flags_path(call).await?,
            reached: reach.service_names(),
            note,
        })
    }
}

impl fmt::Display for FlagSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The flag is set. {}", self.note)
    }
}

/// Read this run's feature flags and clock.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct GetFlags {}

/// A run's flags and clock.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Flags {
    /// The flags that are set.
    pub flags: BTreeMap<String, Value>,
    /// The time that the clock was set to; null for the real time.
    pub clock: Option<String>,
    /// The file that holds both, on the host, once either is set or the stack is up.
    pub path: String,
}

impl Tool for GetFlags {
    const NAME: &str = "get_flags";
    const EFFECT: Effect = Effect::Reads;
    type Output = Flags;

    async fn run(self, call: &Call) -> Result<Flags, ToolError> {
        let stage = call.stage().await?;
        Ok(Flags { flags: stage.flags, clock: stage.clock, path: stack::flags_path(call).await? })
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::write_flags_and_clock(f, &self.flags, self.clock.as_deref())
    }
}
