//! The tools that record and read envelopes, and who may see which.

mod emit;
mod fingerprint;
mod get;
mod list;

use qarail_context::{Call, Code, ToolError};
use qarail_envelope::{Envelope, Lack};
use qarail_policy::Denial;
use qarail_policy::ticket::SeeRestricted;
use qarail_store::{Artifact, ArtifactUri, Source};

pub use self::emit::{EmitEnvelope, EmittedEnvelope, Steps};
pub use self::get::{FoundEnvelope, GetEnvelope, PastReplay};
pub use self::list::{EnvelopeList, EnvelopeSummary, ListEnvelopes};

/// A restricted finding may be seen by the agent that found it, and by agents that may reproduce it
/// or handle its ticket.
fn may_see(call: &Call, envelope: &Envelope) -> Result<(), Denial> {
    let is_own = envelope.discovered_by == call.agent().name().as_str();
    if !envelope.is_restricted() || is_own { Ok(()) } else { call.permit(SeeRestricted).map(drop) }
}

/// Evidence is as restricted as any finding that cites it. A public one that cites it too does not
/// open it, since every agent can record such a finding. What a server saw after a login, or where it
/// should have been refused, is kept in the same way.
pub(crate) async fn may_see_evidence(
    call: &Call,
    uri: &ArtifactUri,
    artifact: &Artifact,
) -> Result<(), ToolError> {
    let Err(denial) = call.permit(SeeRestricted) else { return Ok(()) };
    let usual_role = call.config().target.auth.default_role();
    // A check is stored as a plain artifact if it brought a credential of its own.
    let is_private = artifact.check().is_some_and(|check| {
        artifact.source != Source::Check || check.has_role() || check.shows_wrong_access(usual_role)
    });
    let mut store = call.context().store().read().await?;
    let marks = store.marks().await?.of_others_than(call.agent().name().as_str());
    if is_private || store.is_marked(&marks, uri).await? { Err(denial.into()) } else { Ok(()) }
}

/// Restricts each of `envelopes` whose check saw a caller get in who should not have, or that cites or
/// names anything of a restricted finding. What the agent calls it does not matter.
async fn pass_marks_on(call: &Call, envelopes: &mut [Envelope]) -> Result<(), ToolError> {
    let usual_role = call.config().target.auth.default_role();
    Ok(call.context().store().read().await?.pass_marks_on(envelopes, usual_role).await?)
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
    let found = call.context().store().read().await?.envelope(id.trim()).await?;
    let mut envelope = found.ok_or_else(missing)?;
    pass_marks_on(call, std::slice::from_mut(&mut envelope)).await?;
    Ok(envelope)
}
