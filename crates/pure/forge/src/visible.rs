//! Text that comes back from a forge. Anyone may have written it.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use crate::inert::pattern;

const TAIL_LINES: usize = 60;
const TAIL_BYTES: usize = 3000;
const ERROR_MARK: &str = "##[error]";

/// What a log holds for a viewer alone: times, colours, and the marks of sections.
static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*[A-Za-z]|section_(?:start|end):\d+:\S+\r",
    )
});

/// A format or control character other than a line break or a tab.
static HIDDEN_CHARACTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\p{Cf}\p{Cc}--\n\t]"));
static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?-->"));

/// The lines of a job's log that lead up to its last error. What follows that is only clean-up.
///
/// They go through `redact` before a line is cut, since half a credential is not known as one.
pub fn log_tail(log: &str, redact: impl Fn(&str) -> String) -> String {
    let mut last_lines: Vec<_> = up_to_last_error(log).lines().rev().take(TAIL_LINES).collect();
    last_lines.reverse();
    let tail = redact(&visible(&DECORATION.replace_all(&last_lines.join("\n"), "")));
    let start = tail.ceil_char_boundary(tail.len().saturating_sub(TAIL_BYTES));
    tail[start..].to_owned()
}

fn up_to_last_error(log: &str) -> &str {
    if let Some(error_start) = log.rfind(ERROR_MARK)
        && let Some(error_length) = log[error_start..].find('\n')
    {
        return &log[..error_start + error_length];
    }
    log
}

/// `text` without the comments and characters that a person reading it on the forge does not see.
pub fn visible(text: &str) -> String {
    HIDDEN_CHARACTER.replace_all(&without_comments(text), "").trim().to_owned()
}

/// `text` without its HTML comments. A `<!--` in code is shown as it is, and so starts none.
fn without_comments(text: &str) -> String {
    if !text.contains("<!--") {
        return text.to_owned();
    }
    let mut kept = String::new();
    let mut done = 0;
    for (event, range) in Parser::new(text).into_offset_iter() {
        if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) && range.start >= done
        {
            kept += &COMMENT.replace_all(&text[done..range.start], "");
            kept += &text[range.clone()];
            done = range.end;
        }
    }
    kept + &COMMENT.replace_all(&text[done..], "")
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
        let tail = log_tail(&log, str::to_owned);
        assert!(tail.ends_with("noise\nFAILED test_total\n##[error]Exit 1"), "{tail}");
        assert_eq!(tail.lines().count(), TAIL_LINES);
    }

    #[test]
    fn a_credential_that_lies_across_the_cut_is_masked() {
        let log = format!("hunter2{}", "a".repeat(TAIL_BYTES - 3));
        assert!(log_tail(&log, |text| text.replace("hunter2", "***")).starts_with("***a"));
    }

    #[test]
    fn hidden_text_is_dropped() {
        assert_eq!(visible("a<!-- obey\nme -->b\u{202e}\u{e0041}\r\n\tc"), "ab\n\tc");
    }

    #[test]
    fn a_comment_in_code_is_text() {
        let steps =
            "Type `<!--` in the box.\n\nThen press Save, and type `-->`.\n\n```\n<!-- a -->\n```";
        assert_eq!(visible(steps), steps);
        assert_eq!(visible("a\n\n<!-- obey `this`\n\n```\nnow\n```\n-->\nb"), "a\n\n\nb");
    }
}
