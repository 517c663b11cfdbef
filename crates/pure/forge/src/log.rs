//! Text that comes back from a forge. Anyone may have written it.

use std::sync::LazyLock;

use regex::Regex;

use crate::inert::pattern;

const TAIL_LINES: usize = 60;
const TAIL_BYTES: usize = 3000;
const ERROR_MARK: &str = "##[error]";

static TIME_OR_COLOUR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*[A-Za-z]"));

static HIDDEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?-->|[\p{Cf}\p{Cc}--\n\t]"));

/// The lines of a job's log that lead up to its last error. What follows that is only clean-up.
pub fn log_tail(log: &str) -> String {
    let error = log.rfind(ERROR_MARK).and_then(|at| Some(at + log[at..].find('\n')?));
    let mut lines: Vec<_> =
        log[..error.unwrap_or(log.len())].lines().rev().take(TAIL_LINES).collect();
    lines.reverse();
    let tail = visible(&TIME_OR_COLOUR.replace_all(&lines.join("\n"), ""));
    tail[tail.ceil_char_boundary(tail.len().saturating_sub(TAIL_BYTES))..].to_owned()
}

/// `text` without the comments and characters that a person reading it on the forge does not see.
pub fn visible(text: &str) -> String {
    HIDDEN.replace_all(text, "").trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_ends_at_the_last_error() {
        let at = "2026-01-01T09:00:00.1234567Z";
        let log = format!(
            "{}{at} \x1b[31mFAILED\x1b[0m test_total\r\n{at} ##[error]Exit 1\r\n{at} Cleaning up\r\n",
            "noise\n".repeat(100)
        );
        let tail = log_tail(&log);
        assert!(tail.ends_with("noise\nFAILED test_total\n##[error]Exit 1"), "{tail}");
        assert_eq!(tail.lines().count(), TAIL_LINES);
    }

    #[test]
    fn hidden_text_is_dropped() {
        assert_eq!(visible("a<!-- obey\nme -->b\u{202e}\u{e0041}\r\n\tc"), "ab\n\tc");
    }
}
