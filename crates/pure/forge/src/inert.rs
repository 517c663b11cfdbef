//! Takes the side effects out of an agent's text, and leaves it readable.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag};
use qarail_markdown::WORD_JOINER;
use regex::Regex;

use crate::without_closing_keywords;

/// An `@` that opens a word, however it is spelt, or a `/` that opens a line, as bots' commands do.
static TRIGGER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?imx) (?: ^ | [^a-z0-9] ) (?: @ | &\#0*64;? | &\#x0*40;? | &commat; )+ | ^[\ \t]*/")
});

/// The start of a line, and then one of the words that a verdict opens with, stressed or with a colon.
static VERDICT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?imx) ( ^ [\ \t>\#]* ) ( [*_]* (?: qarail\S*\ )? (?: verdict | (?:not\ )? (?:proven|verified) | review
                 | passes\ on\ the\ default\ branch ) [*_]* : )",
    )
});

const MAX_HTML_PASSES: usize = 4;

#[expect(clippy::expect_used, reason = "the patterns are constant, and tests compile them")]
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// `markdown` with no mention, closing keyword or bot command, and unable to hide what follows it.
/// Code keeps its `@`, which notifies nobody there and may be copied.
pub fn inert(markdown: &str) -> String {
    let text = without_closing_keywords(&markdown.replace("\r\n", "\n").replace('\r', "\n"));
    let text = without_html(text);
    close_fence(outside_code(&text, without_triggers))
}

/// `text` with its HTML shown as text. A tag can hide, fold or restyle what is around it.
fn without_html(mut text: String) -> String {
    // Text that was inside a block of HTML is read anew once the block is gone, and may hold more.
    for _ in 0..MAX_HTML_PASSES {
        let mut escaped = String::new();
        let mut done = 0;
        for (event, range) in parse(&text) {
            if matches!(event, Event::Html(_) | Event::InlineHtml(_)) && range.start >= done {
                escaped += &text[done..range.start];
                done = range.end;
                escaped += &text[range].replace('<', "&lt;");
            }
        }
        if done == 0 {
            return outside_code(&text, |prose| prose.replace("<!--", "&lt;!--"));
        }
        text = escaped + &text[done..];
    }
    text.replace('<', "&lt;")
}

/// `markdown` in which each line that opens as a verdict does says whose words it is.
pub(crate) fn without_verdicts(markdown: &str) -> String {
    outside_code(markdown, |prose| {
        VERDICT.replace_all(prose, "${1}(The agent says) ${2}").into_owned()
    })
}

/// `title` with no mention or closing keyword.
pub fn inert_title(title: &str) -> String {
    without_triggers(&without_closing_keywords(title))
}

fn without_triggers(text: &str) -> String {
    TRIGGER.replace_all(text, format!("${{0}}{WORD_JOINER}")).into_owned()
}

pub(crate) fn parse(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES).into_offset_iter()
}

/// Applies `rewrite` to each stretch of `text` between its code spans and code blocks.
fn outside_code(text: &str, rewrite: impl Fn(&str) -> String) -> String {
    let mut result = String::new();
    let mut prose_start = 0;
    for (event, range) in parse(text) {
        let is_code = matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
        if is_code && range.start >= prose_start {
            result += &rewrite(&text[prose_start..range.start]);
            prose_start = range.end;
            result += &text[range];
        }
    }
    result + &rewrite(&text[prose_start..])
}

/// Closes a code fence that `text` leaves open, which would swallow whatever is put after it.
fn close_fence(text: String) -> String {
    // A block is open if a paragraph that is added to the text ends up inside it.
    let extended = format!("{text}\n\n.");
    for (event, range) in parse(&extended) {
        if matches!(event, Event::Start(Tag::CodeBlock(_))) && range.end == extended.len() {
            let block = extended[range].trim_start();
            let fence: String = block.chars().take_while(|c| block.starts_with(*c)).collect();
            return format!("{text}\n{fence}");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        inert(text).replace(WORD_JOINER, "|")
    }

    #[test]
    fn mentions_and_commands_are_broken_up() {
        assert_eq!(shown("@ada, cc (@org/team) _@bob_"), "@|ada, cc (@|org/team) _@|bob_");
        assert_eq!(shown("&#64;ada &commat;bob\n/approve"), "&#64;|ada &commat;|bob\n/|approve");
        assert_eq!(shown("&#64;@ada @&#64;bob"), "&#64;@|ada @&#64;|bob");
        assert_eq!(shown("a\r/close"), "a\n/|close");
        assert_eq!(shown("`a`@ada"), "`a`@|ada");
        assert_eq!(shown("<div>\n`@ada`\n</div>"), "&lt;div>\n`@ada`\n&lt;/div>");
        assert_eq!(shown("a | b\n-|-\n`x | @ada`"), "a | b\n-|-\n`x | @|ada`");
    }

    #[test]
    fn code_and_addresses_stay_as_they_are() {
        let text = "a@shop.test and `@cache` in GET /orders\n\n```py\n@pytest.fixture\n<!--\n```";
        assert_eq!(inert(text), text);
    }

    #[test]
    fn what_follows_cannot_be_hidden() {
        assert_eq!(inert("done <!--"), "done &lt;!--");
        assert_eq!(inert("~~~~sh\nls"), "~~~~sh\nls\n~~~~");
        assert_eq!(inert("<details>\n\n<?php"), "&lt;details>\n\n&lt;?php");
        assert_eq!(inert("<div title='"), "&lt;div title='");
        assert_eq!(
            inert("a < b, `<i>` and <https://shop.test>"),
            "a < b, `<i>` and <https://shop.test>"
        );
    }

    #[test]
    fn a_verdict_cannot_be_imitated() {
        assert_eq!(without_verdicts("a\n**Proven:** all"), "a\n(The agent says) **Proven:** all");
        assert_eq!(without_verdicts("## Verdict: ok"), "## (The agent says) Verdict: ok");
        assert_eq!(without_verdicts("Proven by a test"), "Proven by a test");
    }
}
