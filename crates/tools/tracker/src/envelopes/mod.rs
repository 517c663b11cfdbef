//! The tools that record and read envelopes, and who may see which.

mod emit;
mod get;
mod list;

use qarail_context::{Call, Code, ToolError};
use qarail_envelope::{Envelope, Evidence, Lack};
use qarail_policy::Denial;
use qarail_policy::ticket::HandleTickets;
use qarail_store::ArtifactUri;

pub use self::emit::{EmitEnvelope, EmittedEnvelope, Steps};
pub use self::get::{FoundEnvelope, GetEnvelope, PastReplay};
pub use self::list::{EnvelopeList, EnvelopeSummary, ListEnvelopes};

/// A restricted finding may be seen by the agent that found it, and by agents that may reproduce it
/// or handle its ticket.
fn may_see(call: &Call, envelope: &Envelope) -> Result<(), Denial> {
    let is_own = envelope.discovered_by == call.agent().name().as_str();
    if !envelope.is_restricted() || is_own { Ok(()) } else { may_see_all(call) }
}

fn may_see_all(call: &Call) -> Result<(), Denial> {
    if call.agent().policy().may_control_env {
        Ok(())
    } else {
        call.permit(HandleTickets).map(drop)
    }
}

/// Evidence is as restricted as any finding that cites it. A public one that cites it too does not
/// open it, since every agent can record such a finding.
pub(crate) async fn may_see_evidence(call: &Call, uri: &ArtifactUri) -> Result<(), ToolError> {
    if may_see_all(call).is_ok() {
        return Ok(());
    }
    let is_this_artifact = |evidence: &Evidence| {
        evidence.uri.as_str().parse::<ArtifactUri>().is_ok_and(|cited| cited == *uri)
    };
    let mut store = call.context().store().read().await?;
    for run in store.runs().await? {
        for envelope in store.envelopes(&run.name).await? {
            if envelope.evidence.iter().any(is_this_artifact) {
                may_see(call, &envelope)?;
            }
        }
    }
    Ok(())
}

pub(crate) fn lacks(call: &Call, envelope: &Envelope) -> Vec<Lack> {
    envelope.lacks(call.config().thresholds.min_confidence_to_file)
}

pub(crate) async fn load(call: &Call, id: &str) -> Result<Envelope, ToolError> {
    let missing = || {
        let message = format!("there is no envelope `{}`", id.escape_debug());
        let remedy = "find its id with `list_envelopes`, or record it with `emit_envelope`";
        ToolError::new(Code::NotFound, message, remedy)
    };
    // No id holds a NUL, and PostgreSQL refuses to look for one.
    if id.contains('\0') {
        return Err(missing());
    }
    call.context().store().read().await?.envelope(id.trim()).await?.ok_or_else(missing)
}
