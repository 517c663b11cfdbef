//! Storing a replay with its finding, and asking where the proof stands afterwards.

use qarail_checks::Outcome;
use qarail_context::{Call, Context, ToolError};
use qarail_envelope::{Envelope, ReproductionStatus};
use qarail_policy::ProofStatus;
use qarail_proof::Replay;
use qarail_prover::gate::{self, At};
use qarail_store::event::{self, Event};

use super::error::CheckError;

/// Where a finding stands once a replay of it is stored.
pub(super) struct Recorded {
    /// Its ticket's key, if it has been filed.
    pub(super) ticket: Option<String>,
    /// How far the replayed code is proven to fix that ticket. A red is not judged.
    pub(super) proof_status: Option<ProofStatus>,
}

/// Stores `replay` with its envelope and in the ledger, in one transaction.
pub(super) async fn record(
    call: &Call,
    envelope_id: &str,
    replay: &Replay,
) -> Result<Recorded, ToolError> {
    let mut transaction = call.write().await?;
    // The envelope is read again, since it may have been filed while the checks ran.
    let Some(mut envelope) = transaction.envelope(envelope_id).await? else {
        return Err(CheckError::NoEnvelope(envelope_id.to_owned()).into());
    };
    if replay.altered.is_empty() && !is_fix_before_filing(&envelope, replay) {
        update_reproduction(&mut envelope, replay);
    }
    transaction.update_envelope(&envelope).await?;
    transaction.add_replay(envelope_id, replay).await?;
    call.record_in(&mut transaction, ledger_event(&envelope, replay)).await?;
    let replays = transaction.replays(envelope_id).await?;
    transaction.commit().await?;

    let ticket = envelope.filing.key;
    let proof_status = match &ticket {
        Some(key) if !replay.is_red() => proof_status(call.context(), key, replay, &replays),
        _ => None,
    };
    Ok(Recorded { ticket, proof_status })
}

/// Whether `replay` may have passed only because a fix was tried before the finding was filed.
/// Marking the finding as not reproducible would then keep it from being filed at all.
fn is_fix_before_filing(envelope: &Envelope, replay: &Replay) -> bool {
    if replay.outcome() != Outcome::Passes || envelope.filing.key.is_some() {
        return false;
    }
    let was_tried_before = envelope.reproduction.status != ReproductionStatus::Unattempted;
    let ran_changed_code = !replay.is_external
        && replay.revision.as_ref().is_some_and(|revision| !revision.is_baseline);
    was_tried_before || ran_changed_code
}

fn update_reproduction(envelope: &mut Envelope, replay: &Replay) {
    let reproduction = &mut envelope.reproduction;
    reproduction.status = match replay.outcome() {
        Outcome::Fails => ReproductionStatus::Reproduced,
        Outcome::Flaky => ReproductionStatus::Flaky,
        Outcome::Passes => ReproductionStatus::NotReproducible,
    };
    reproduction.flake_rate = replay.flake_rate().try_into().unwrap_or_default();
    reproduction.verified_by = Some(replay.agent.clone());
    if let Some(revision) = &replay.revision {
        envelope.location.commit_sha = Some(revision.commit.to_string());
    }
}

fn ledger_event(envelope: &Envelope, replay: &Replay) -> Event {
    let revision = replay.revision.as_ref();
    Event::Replay(event::Replay {
        envelope_id: envelope.id.clone(),
        ticket: envelope.filing.key.clone(),
        outcome: replay.outcome(),
        runs: replay.runs(),
        flake_rate: replay.flake_rate(),
        commit: revision.map(|revision| revision.commit.to_string()),
        branch: revision.and_then(|revision| revision.branch.clone()),
        red: replay.is_red(),
        altered: replay.altered.iter().cloned().collect(),
    })
}

/// Judges what `latest` ran on by all of the ticket's `replays`. A stack that was built from no
/// commit cannot be judged.
fn proof_status(
    context: &Context,
    key: &str,
    latest: &Replay,
    replays: &[Replay],
) -> Option<ProofStatus> {
    let at = if latest.is_external {
        At::Target(None)
    } else {
        let revision = latest.revision.as_ref()?;
        At::Head(revision.branch.as_deref().unwrap_or("HEAD"), &revision.commit)
    };
    let default_branch = match context.repo().and_then(|repo| repo.known_default_branch()) {
        Ok(default_branch) => default_branch.name,
        Err(_) => "the default branch".to_owned(),
    };
    Some(gate::judge(context, key, replays, at, &default_branch))
}
