//! A finding's replays, and what they prove.

use qarail_checks::Outcome;
use qarail_proof::{Replay, Revision, Verdict};
use qarail_prover::gate::Standing;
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
    PassesOnDefaultBranch,
    Review,
    NotProven,
    NotVerified,
    FailsAgain,
}

impl Mark {
    pub(crate) fn of(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Proven => Self::Proven,
            Verdict::Review => Self::Review,
            Verdict::NotProven => Self::NotProven,
        }
    }

    pub(crate) fn of_standing(standing: &Standing) -> Self {
        match standing {
            Standing::Judged(proof) => Self::of(proof.judgement.verdict),
            Standing::NotJudged { .. } => Self::NotVerified,
            Standing::PassesOnDefaultBranch(_) => Self::PassesOnDefaultBranch,
            Standing::FailsOnDefaultBranch(_) => Self::FailsAgain,
        }
    }

    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Reproduced => "reproduced",
            Self::Proven => "fix proven",
            Self::ProvenOnExternalTarget => "proven, deployment not verified",
            Self::PassesOnDefaultBranch => "passes on the default branch",
            Self::Review => "review",
            Self::NotProven => "not proven",
            Self::NotVerified => "not verified",
            Self::FailsAgain => "fails again",
        }
    }

    pub(crate) fn tone(self) -> Tone {
        match self {
            Self::Proven | Self::ProvenOnExternalTarget | Self::PassesOnDefaultBranch => Tone::Good,
            Self::Review | Self::NotVerified => Tone::Warning,
            Self::Reproduced | Self::NotProven | Self::FailsAgain => Tone::Bad,
        }
    }
}

/// `None` for a finding that nobody has replayed or called fixed. `standing` is that of its ticket.
pub(crate) fn mark(
    replays: &[Replay],
    standing: Option<&Standing>,
    ticket: Option<&Ticket>,
) -> Option<Mark> {
    if let Some(ticket) = ticket
        && let Some(latest) = replays.last()
        && fails_after_resolution(latest, ticket)
    {
        return Some(Mark::FailsAgain);
    }
    if let Some(standing) = standing {
        return Some(Mark::of_standing(standing));
    }
    if let Some(green) = green_of_release_1(replays) {
        return Some(if green.is_external { Mark::ProvenOnExternalTarget } else { Mark::Proven });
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

/// Release 1 stored no verdict. Its proof was a red and a green replay with the same pinned files.
fn green_of_release_1(replays: &[Replay]) -> Option<&Replay> {
    let last = replays.iter().rfind(|replay| !replay.pinned.is_empty())?;
    let has_red = replays.iter().any(|red| red.is_red() && red.pinned == last.pinned);
    if has_red && passes(last) && last.altered.is_empty() { Some(last) } else { None }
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

/// A step for each replay.
pub(crate) fn steps(replays: &[Replay]) -> Vec<Step> {
    let green = green_of_release_1(replays);
    replays.iter().map(|replay| step(replay, green == Some(replay))).collect()
}

fn step(replay: &Replay, is_green: bool) -> Step {
    let tone = outcome_tone(replay.outcome());
    let mut what = Line::new();
    if replay.is_red() {
        what = what.badge(Tone::Bad, "red");
    } else if is_green {
        what = what.badge(Tone::Good, "green");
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
