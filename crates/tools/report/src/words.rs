//! How times, commits, statuses, outcomes and odd characters are shown, wherever they stand.

use std::borrow::Cow;
use std::fmt::Display;

use qarail_checks::Outcome;
use qarail_tracker::Status;

use crate::line::Tone;

/// `2026-12-25 15:52`, from a time in RFC 3339.
pub(crate) fn day_and_minute(time: impl Display) -> String {
    let time = time.to_string();
    time.get(..16).unwrap_or(&time).replace('T', " ")
}

/// `2026-12-25`, from a time in RFC 3339.
pub(crate) fn day(time: &str) -> &str {
    time.get(..10).unwrap_or_default()
}

/// `15:52:17`, from a time in RFC 3339.
pub(crate) fn time_of_day(time: &str) -> &str {
    time.get(11..19).unwrap_or_default()
}

/// A commit's id as people write it.
pub(crate) fn short_commit(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

pub(crate) fn status_tone(status: Status) -> Tone {
    if status.is_open() {
        Tone::Busy
    } else if status.is_fixed() {
        Tone::Good
    } else {
        Tone::Plain
    }
}

pub(crate) fn outcome_tone(outcome: Outcome) -> Tone {
    match outcome {
        Outcome::Passes => Tone::Good,
        Outcome::Fails => Tone::Bad,
        Outcome::Flaky => Tone::Warning,
    }
}

/// `text` with the characters spelt out that would steer a terminal or reorder what follows.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut shown = String::new();
    for c in text.replace("\r\n", "\n").chars() {
        if is_unprintable(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

fn is_unprintable(c: char) -> bool {
    match c {
        '\n' | '\t' => false,
        // These change the direction of the text.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => c.is_control(),
    }
}
