//! How times, commits, statuses and outcomes are shown, wherever they stand.

use qarail_checks::Outcome;
use qarail_tracker::Status;

use super::page::Tone;

/// A time in RFC 3339, to the minute.
pub(super) fn moment(time: &str) -> String {
    time.get(..16).unwrap_or(time).replace('T', " ")
}

/// A commit's id as people write it.
pub(super) fn short(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

pub(super) fn status_tone(status: Status) -> Tone {
    match status {
        _ if status.is_open() => Tone::Busy,
        _ if status.is_fixed() => Tone::Good,
        _ => Tone::Plain,
    }
}

pub(super) fn outcome_tone(outcome: Outcome) -> Tone {
    match outcome {
        Outcome::Passes => Tone::Good,
        Outcome::Fails => Tone::Bad,
        _ => Tone::Warning,
    }
}
