//! Takes the side effects out of an agent's text, and leaves it readable.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::{Captures, Regex};

/// Invisible, and enough to break up a mention or a command.
const JOINER: char = '\u{2060}';

static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ( (?: \b | _ ) (?: close[sd]? | fix(?:e[sd])? | resolve[sd]? ) [\s:*_~]* )
          ( [\[<\\]? (?: (?:[\w.-]+/[\w.-]+)? (?: \# | &\#\w+; | &num; ) \d | gh-\d
                     | https?://\S+/(?:issues|pull)/\d ) )",
    )
});

/// An `@` that opens a word, however it is spelt, or a `/` that opens a line, as bots' commands do.
static TRIGGER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?imx) (?: ^ | [^a-z0-9] ) (?: @ | &\#0*64;? | &\#x0*40;? | &commat; )+ | ^[\ \t]*/")
});

#[expect(clippy::expect_used, reason = "the patterns are constant, and tests compile them")]
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Rewrites "fixes #1" as "fixes issue #1", which closes nothing.
///
/// Code is no exception, since a description may become a commit message, where none is recognised.
pub fn without_closing_keywords(text: &str) -> String {
    let apart = |found: &Captures| {
        let gap = if found[1].ends_with(char::is_whitespace) { "" } else { " " };
        format!("{}{gap}issue {}", &found[1], &found[2])
    };
    CLOSING.replace_all(text, apart).into_owned()
}

/// `markdown` with no mention, closing keyword or bot command, and unable to hide what follows it.
/// Code keeps its `@`, which notifies nobody there and may be copied.
pub fn inert(markdown: &str) -> String {
    let text = without_closing_keywords(&markdown.replace("\r\n", "\n"));
    let text = outside_code(&text, |prose| prose.replace("<!--", "&lt;!--"));
    close_fence(outside_code(&text, without_triggers))
}

/// `title` with no mention or closing keyword.
pub fn inert_title(title: &str) -> String {
    without_triggers(&without_closing_keywords(title))
}

fn without_triggers(text: &str) -> String {
    TRIGGER.replace_all(text, format!("${{0}}{JOINER}")).into_owned()
}

pub(crate) fn parse(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES).into_offset_iter()
}

fn outside_code(text: &str, rewrite: impl Fn(&str) -> String) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (event, code) in parse(text) {
        if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) && code.start >= done {
            result += &rewrite(&text[done..code.start]);
            result += &text[code.clone()];
            done = code.end;
        }
    }
    result + &rewrite(&text[done..])
}

fn close_fence(text: String) -> String {
    let probe = format!("{text}\n\n.");
    let is_open = |(event, block): &(Event, Range<usize>)| {
        matches!(event, Event::Start(Tag::CodeBlock(_))) && block.end == probe.len()
    };
    let Some((_, block)) = parse(&probe).find(is_open) else { return text };
    let opening = probe[block].trim_start();
    let fence = opening.split(|c| !opening.starts_with(c)).next().unwrap_or_default();
    format!("{text}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        inert(text).replace(JOINER, "|")
    }

    #[test]
    fn mentions_and_commands_are_broken_up() {
        assert_eq!(shown("@ada, cc (@org/team) _@bob_"), "@|ada, cc (@|org/team) _@|bob_");
        assert_eq!(shown("&#64;ada &commat;bob\n/approve"), "&#64;|ada &commat;|bob\n/|approve");
        assert_eq!(shown("&#64;@ada @&#64;bob"), "&#64;@|ada @&#64;|bob");
        assert_eq!(shown("`a`@ada"), "`a`@|ada");
        assert_eq!(shown("<div>\n`@ada`\n</div>"), "<div>\n`@|ada`\n</div>");
        assert_eq!(shown("a | b\n-|-\n`x | @ada`"), "a | b\n-|-\n`x | @|ada`");
    }

    #[test]
    fn code_and_addresses_stay_as_they_are() {
        let text = "a@shop.test and `@cache` in GET /orders\n\n```py\n@pytest.fixture\n<!--\n```";
        assert_eq!(inert(text), text);
    }

    #[test]
    fn nothing_is_closed() {
        for (text, expected) in [
            ("Fixes #1", "Fixes issue #1"),
            ("CLOSED: shop/api#2", "CLOSED: issue shop/api#2"),
            ("**resolves** GH-3", "**resolves** issue GH-3"),
            ("fix#4", "fix issue #4"),
            (
                "fixed\nhttps://github.com/a/b/issues/5",
                "fixed\nissue https://github.com/a/b/issues/5",
            ),
            ("prefix #6 fixes QA-7", "prefix #6 fixes QA-7"),
        ] {
            assert_eq!(inert(text), expected);
        }
    }

    #[test]
    fn what_follows_cannot_be_hidden() {
        assert_eq!(inert("done <!--"), "done &lt;!--");
        assert_eq!(inert("~~~~sh\nls"), "~~~~sh\nls\n~~~~");
    }
}
