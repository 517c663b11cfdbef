//! A finding's replays, and what they prove.

use qarail_checks::Outcome;
use qarail_proof::{Claim, Proof, Replay};
use qarail_tracker::{Event, Ticket};

use super::page::{Block, Line, Step, Tone};
use super::words::{moment, outcome_tone, short};

/// In a word or two.
type Verdict = (Tone, &'static str);

pub(super) const PROVEN: Verdict = (Tone::Good, "fix proven");
pub(super) const EXTERNAL: Verdict = (Tone::Good, "proven, deployment not verified");
pub(super) const UNPROVEN: Verdict = (Tone::Warning, "not verified");

/// `None` for a finding that nobody has replayed or called fixed.
pub(super) fn of(
    replays: &[Replay],
    ticket: Option<&Ticket>,
    flake_runs: u32,
) -> Option<(Verdict, Vec<Block>)> {
    let is_fixing = |event: &&Event| event.status.is_some_and(|status| status.is_fixed());
    let fixing = ticket.and_then(|ticket| ticket.history.iter().rfind(is_fixing));
    let ticket = ticket.filter(|ticket| ticket.status.is_fixed());
    if replays.is_empty() {
        return ticket.map(|_| (UNPROVEN, Vec::new()));
    }
    // The rule that guards a pull request, asked of the last commit at which the checks passed.
    let green = replays.iter().rfind(|replay| replay.outcome() == Outcome::Passes);
    let proof = green.and_then(|green| {
        let head = green.revision.as_ref().filter(|_| !green.is_external).map(|it| &it.commit);
        Claim::builder().maybe_head(head).flake_runs(flake_runs).build().prove(replays).ok()
    });
    let is_back = (replays.last().zip(fixing))
        .is_some_and(|(last, it)| last.outcome() != Outcome::Passes && last.at > it.at);
    let verdict = match proof {
        _ if is_back => (Tone::Bad, "fails again"),
        Some(proof) if proof.green.is_external => EXTERNAL,
        Some(_) => PROVEN,
        None if green.is_none() && ticket.is_none() => (Tone::Bad, "reproduced"),
        None => UNPROVEN,
    };
    let steps = replays.iter().map(|replay| step(replay, proof));
    Some((verdict, vec![Block::Label("Proof".to_owned()), Block::Steps(steps.collect())]))
}

fn step(replay: &Replay, proof: Option<Proof<'_>>) -> Step {
    let (outcome, runs) = (replay.outcome(), replay.runs());
    let tone = outcome_tone(outcome);
    let part = proof.map_or("", |Proof { red, green, .. }| match replay {
        _ if std::ptr::eq(replay, red) => "red",
        _ if std::ptr::eq(replay, green) => "green",
        _ => "",
    });
    let failed = replay.checks.iter().max_by_key(|check| check.failures);
    let count = match failed.filter(|check| check.failures > 0) {
        Some(check) => format!("Failed {} of {}", check.failures, check.runs),
        None => format!("Passed {runs} of {runs}"),
    };
    let mut what = Line::default().badge(tone, part).text(format_args!("{count} runs"));
    what = match replay.revision.as_ref().filter(|_| !replay.is_external) {
        Some(revision) => {
            let what = what.text("at").code(short(&revision.commit.to_string()));
            revision.branch.iter().fold(what, |what, branch| what.text("on").code(branch))
        }
        None => what.text("on the target"),
    };
    if !replay.altered.is_empty() {
        what = replay.altered.iter().fold(what.text("with changes to"), Line::code);
    }
    let reason = failed.and_then(|check| check.reasons.first());
    let what = what.saying(reason.map_or("", String::as_str));
    Step { when: moment(&replay.at.to_string()), tone, what }
}
