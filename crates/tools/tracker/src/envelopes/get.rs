//! The `get_envelope` tool.

use std::fmt;

use bon::Builder;
use qarail_checks::Outcome;
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_envelope::Envelope;
use qarail_proof::Replay;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{lacks, load, may_see};

const MAX_REPLAYS: usize = 20;

/// Read a whole envelope, from this run or an earlier one.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct GetEnvelope {
    /// Its id.
    pub envelope_id: String,
}

/// The result of [`GetEnvelope`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FoundEnvelope {
    /// The envelope, in format 1.0.
    pub envelope: Envelope,
    /// Whether it may become a ticket.
    pub fileable: bool,
    /// Whether it must not be made public.
    pub restricted: bool,
    /// Its last 20 replays, oldest first.
    pub replays: Vec<PastReplay>,
}

/// What came of one replay.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PastReplay {
    /// When it ended.
    pub at: String,
    /// Who asked for it.
    pub agent: String,
    /// What came of it.
    pub outcome: Outcome,
    /// The commit that was checked out.
    pub commit: Option<String>,
    /// How often each check ran.
    pub runs: u32,
    /// The share of runs that disagreed with the rest.
    pub flake_rate: f64,
}

impl PastReplay {
    fn new(replay: &Replay) -> Self {
        Self {
            at: replay.at.to_string(),
            agent: replay.agent.clone(),
            outcome: replay.outcome(),
            commit: replay.revision.as_ref().map(|revision| revision.commit.to_string()),
            runs: replay.runs(),
            flake_rate: replay.flake_rate(),
        }
    }
}

impl Tool for GetEnvelope {
    const NAME: &str = "get_envelope";
    const EFFECT: Effect = Effect::Reads;
    const MORE: &str = "read its evidence with `get_artifact`";
    const UNTRUSTED: &[&str] = &["envelope"];
    type Output = FoundEnvelope;

    async fn run(self, call: &Call) -> Result<FoundEnvelope, ToolError> {
        let envelope = load(call, &self.envelope_id).await?;
        may_see(call, &envelope)?;
        let fileable = lacks(call, &envelope).is_empty();
        let restricted = envelope.is_restricted();
        let replays = call.context().store().read().await?.replays(&envelope.id).await?;
        let latest = replays.iter().skip(replays.len().saturating_sub(MAX_REPLAYS));
        Ok(FoundEnvelope {
            replays: latest.map(PastReplay::new).collect(),
            envelope,
            fileable,
            restricted,
        })
    }
}

impl fmt::Display for FoundEnvelope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Envelope { id, severity, title, filing, .. } = &self.envelope;
        write!(f, "{id} [{severity}] {title}")?;
        if let Some(key) = &filing.key {
            write!(f, " (filed as {key})")?;
        }
        Ok(())
    }
}
