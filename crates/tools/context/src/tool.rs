//! The trait with which a tool is declared.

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
    /// The most that it can change. A call that can change anything is written to the ledger first.
    const EFFECT: Effect;
    /// Whether a repeat with the same arguments changes nothing more.
    const IDEMPOTENT: bool = matches!(Self::EFFECT, Effect::Reads);
    /// Whether it reaches beyond the checkout and the store.
    const OPEN_WORLD: bool = false;
    /// Whether its purpose is to hand the agent a credential. If so, its result is not redacted.
    const REVEALS_CREDENTIAL: bool = false;
    /// Whether it computes or blocks between its waits. If so it runs on a thread of its own, and
    /// holds up no other call.
    const OWN_THREAD: bool = false;
    /// How to get the rest of a reply that had to be cut. It follows the words "For the rest,".
    const MORE: &str = "ask for less at a time";
    /// The keys of its result that hold other people's text. A notice names them as untrusted.
    const UNTRUSTED: &[&str] = &[];

    /// The result. Its fields are the structured content, and `Display` is the text for a reader.
    type Output: Serialize + DeserializeOwned + JsonSchema + Display + Send;

    /// Refuses an agent that no arguments would allow. Such an agent does not see the tool.
    fn admit(_agent: &Agent) -> Result<(), Denial> {
        Ok(())
    }

    /// Refuses an agent as [`admit`](Self::admit) does, with the whole context to judge by.
    ///
    /// Override this in place of `admit` if the configuration or the variables, and not the policy
    /// alone, decide who may use the tool. It also runs whenever tools are listed, so keep it quick.
    fn admit_in(context: &Context) -> Result<(), ToolError> {
        Ok(Self::admit(context.agent())?)
    }

    /// What a model must know of `output` and cannot tell from its keys, such as the next step.
    ///
    /// Common clients do not show the text of `Display`, so these sentences go into the JSON, under
    /// `notices`. Those of a result with `truncated` or a `next_offset` are added without this.
    fn notices(_output: &Self::Output) -> Vec<String> {
        Vec::new()
    }

    /// How long the call may take. The default ends just before common clients give up.
    fn deadline(&self) -> Duration {
        Duration::from_secs(55)
    }

    /// Gathers facts, asks for a permit, acts and records.
    ///
    /// Do not call this yourself: use [`Context::call`], or [`Call::run_tool`] from another tool.
    /// The future is dropped at the deadline, and when the caller cancels.
    fn run(self, call: &Call) -> impl Future<Output = Result<Self::Output, ToolError>> + Send;
}

/// The most that a tool can change.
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
