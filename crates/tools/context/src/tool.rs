use std::fmt::Display;
use std::time::Duration;

use qarail_policy::{Agent, Denial};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Call, Context, ToolError};

/// A tool, declared once.
///
/// The implementing struct is the tool's arguments. Its doc comment is the tool's description and
/// its fields' comments are the arguments', so write them for the calling agent. Give it
/// `#[serde(deny_unknown_fields)]`.
pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    /// The name that agents call it by.
    const NAME: &str;
    /// The most that it can do.
    const EFFECT: Effect;
    /// Whether a repeat with the same arguments changes nothing more.
    const IDEMPOTENT: bool = matches!(Self::EFFECT, Effect::Reads);
    /// Whether it reaches beyond the checkout and the store.
    const OPEN_WORLD: bool = false;
    /// Whether handing the agent a credential is its purpose, so that its result is not redacted.
    const REVEALS_CREDENTIAL: bool = false;
    /// How to get the rest of a reply that had to be cut.
    const MORE: &str = "ask for less at a time";

    /// The result. Its fields are the structured content, and `Display` is the text for a reader.
    type Output: Serialize + DeserializeOwned + JsonSchema + Display + Send;

    /// Refuses an agent that no arguments would allow. Such an agent does not see the tool.
    fn admit(_agent: &Agent) -> Result<(), Denial> {
        Ok(())
    }

    /// Does what [`admit`](Self::admit) does, for a tool whose users depend on more than policy.
    fn admit_in(context: &Context) -> Result<(), ToolError> {
        Ok(Self::admit(context.agent())?)
    }

    /// Whether its calls go in the ledger. One that another system records can do without a store.
    fn is_recorded(_context: &Context) -> bool {
        true
    }

    /// Adds what every failure of this tool has, wherever on the path it arose.
    fn complete_error(error: ToolError) -> ToolError {
        error
    }

    /// How long the call may take. The default is just inside what common clients wait.
    fn deadline(&self) -> Duration {
        Duration::from_secs(55)
    }

    /// Gathers facts, asks for a permit, acts and records. Call it through [`Context::call`].
    ///
    /// The future is dropped at the deadline, and when the caller cancels.
    ///
    /// [`Context::call`]: crate::Context::call
    fn run(self, call: &Call) -> impl Future<Output = Result<Self::Output, ToolError>> + Send;
}

/// The most that a tool can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// It changes nothing.
    Reads,
    /// It adds, and loses nothing.
    Adds,
    /// It may replace or remove what was there.
    Overwrites,
}
