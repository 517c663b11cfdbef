//! A finding's replays, and what they prove.

use std::ptr;

use qarail_checks::Outcome;
use qarail_proof::{Claim, Fix, Proof, Replay, Revision};
use qarail_tracker::Ticket;

use crate::line::{Line, Tone};
use crate::page::Step;
use crate::words::{day_and_minute, outcome_tone, short_commit};

/// How far a fix is proven, as the badge on a finding or a pull request.
#[derive(Clone, Copy)]
pub(crate) enum Mark {
    Reproduced,
    Proven,
    ProvenOnExternalTarget,
    NotVerified,
    FailsAgain,
}

impl Mark {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Reproduced => "reproduced",
            Self::Proven => "fix proven",
            Self::ProvenOnExternalTarget => "proven, deployment not verified",
            Self::NotVerified => "not verified",
            Self::FailsAgain => "fails again",
        }
    }

    pub(crate) fn tone(self) -> Tone {
        match self {
            Self::Proven | Self::ProvenOnExternalTarget => Tone::Good,
            Self::NotVerified => Tone::Warning,
            Self::Reproduced | Self::FailsAgain => Tone::Bad,
        }
    }
}

/// Asks the rule that guards a pull request about the last commit at which the checks passed.
pub(crate) fn find(replays: &[Replay], flake_runs: u32) -> Option<Proof<'_>> {
    let last_pass = replays.iter().rfind(|replay| passes(replay))?;
    let fix = match tested_revision(last_pass) {
        Some(revision) => Fix::InCommit(&revision.commit),
        None => Fix::OnTarget { checked_out: None },
    };
    Claim { fix, flake_runs }.prove(replays).ok()
}

/// `None` for a finding that nobody has replayed or called fixed.
pub(crate) fn mark(
    replays: &[Replay],
    proof: Option<Proof<'_>>,
    ticket: Option<&Ticket>,
) -> Option<Mark> {
    if let Some(ticket) = ticket
        && let Some(latest) = replays.last()
        && fails_after_resolution(latest, ticket)
    {
        return Some(Mark::FailsAgain);
    }
    if let Some(proof) = proof {
        let is_external = proof.green.is_external;
        return Some(if is_external { Mark::ProvenOnExternalTarget } else { Mark::Proven });
    }

    let is_called_fixed = ticket.is_some_and(|ticket| ticket.status.is_fixed());
    if is_called_fixed || replays.iter().any(passes) {
        Some(Mark::NotVerified)
    } else if replays.is_empty() {
        None
    } else {
        Some(Mark::Reproduced)
    }
}

fn fails_after_resolution(replay: &Replay, ticket: &Ticket) -> bool {
    let resolution =
        ticket.history.iter().rfind(|event| event.status.is_some_and(|status| status.is_fixed()));
    let Some(resolution) = resolution else { return false };
    !passes(replay) && replay.at > resolution.at
}

fn passes(replay: &Replay) -> bool {
    replay.outcome() == Outcome::Passes
}

/// The code that `replay` ran against. On an external target that is not known.
fn tested_revision(replay: &Replay) -> Option<&Revision> {
    if replay.is_external { None } else { replay.revision.as_ref() }
}

/// A step for each replay. The two that make the `proof` are marked as its red and its green.
pub(crate) fn steps(replays: &[Replay], proof: Option<Proof<'_>>) -> Vec<Step> {
    replays.iter().map(|replay| step(replay, proof)).collect()
}

fn step(replay: &Replay, proof: Option<Proof<'_>>) -> Step {
    let tone = outcome_tone(replay.outcome());
    let mut what = Line::new();
    if let Some(proof) = proof {
        if ptr::eq(replay, proof.red) {
            what = what.badge(tone, "red");
        } else if ptr::eq(replay, proof.green) {
            what = what.badge(tone, "green");
        }
    }

    let failed_checks = replay.checks.iter().filter(|check| check.failures > 0);
    let worst_check = failed_checks.max_by_key(|check| check.failures);
    what = match worst_check {
        Some(check) => what.text(format_args!("Failed {} of {} runs", check.failures, check.runs)),
        None => what.text(format_args!("Passed {0} of {0} runs", replay.runs())),
    };

    match tested_revision(replay) {
        Some(revision) => {
            what = what.text("at").code(short_commit(&revision.commit.to_string()));
            if let Some(branch) = &revision.branch {
                what = what.text("on").code(branch);
            }
        }
        None => what = what.text("on the target"),
    }
    if !replay.altered.is_empty() {
        what = what.text("with changes to").codes(&replay.altered);
    }
    if let Some(reason) = worst_check.and_then(|check| check.reasons.first()) {
        what = what.saying(reason);
    }

    Step { when: day_and_minute(replay.at), tone, what }
}
