//! Rewords what would close a ticket when a change is merged, on any forge.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::inert::pattern;

/// A word such as "fixes", perhaps "issue", and then a reference to an issue in any of its spellings.
static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)
          (?<verb> (?: \b | _ )
            (?: (?: clos | resolv ) (?: e[sd]? | ing ) | fix (?: e[sd] | ing )?
              | (?: implement | reopen ) (?: s | ed | ing )? )
            [\s:*_~]* )
          (?: issue (?<plural> s? ) \ + )?
          (?: (?<reference> [\[<\\]?
                (?: (?: \b \w [\w./-]* )? (?: [\#!] | &\#\w+; | &num; ) \d | g[hl]-\d | issue:\S*\d
                  | https?://\S+/ (?: issues | pulls? | work_items | incident ) /\d ) )
            | (?<key> (?-i) \b [A-Z][A-Z0-9_]+ - \d+ ) )",
    )
});

/// Rewrites "fixes #1" as "fixes ticket #1", which closes nothing.
///
/// GitLab also closes Jira's keys. `UTF-8` looks like one, so those are put in quotes, which reads
/// well either way. Code is rewritten too, since a description may become a commit's message, where
/// Markdown means nothing.
pub fn without_closing_keywords(text: &str) -> String {
    let reword = |found: &Captures| {
        let verb = &found["verb"];
        let gap = if verb.ends_with(char::is_whitespace) { "" } else { " " };
        let plural = found.name("plural").map(|plural| plural.as_str());
        match (found.name("key"), plural) {
            (Some(key), None) => format!("{verb}{gap}\"{}\"", key.as_str()),
            (key, _) => {
                let reference = key.or(found.name("reference")).map_or("", |it| it.as_str());
                format!("{verb}{gap}ticket{} {reference}", plural.unwrap_or_default())
            }
        }
    };
    CLOSING.replace_all(text, reword).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_closed() {
        for (text, expected) in [
            ("Fixes #1", "Fixes ticket #1"),
            ("CLOSED: shop/api#2", "CLOSED: ticket shop/api#2"),
            ("**resolves** GH-3", "**resolves** ticket GH-3"),
            ("fix#4", "fix ticket #4"),
            ("fixed\nhttps://a.test/a/b/issues/5", "fixed\nticket https://a.test/a/b/issues/5"),
            ("Fixes issue #1", "Fixes ticket #1"),
            ("Closing issues #1, #2", "Closing tickets #1, #2"),
            ("implements shop/web/api#2", "implements ticket shop/web/api#2"),
            ("Resolving api#2 and reopens !3", "Resolving ticket api#2 and reopens ticket !3"),
            ("closes SHOP-12", "closes \"SHOP-12\""),
            ("closes issue SHOP-12", "closes ticket SHOP-12"),
            ("Fix UTF-8 names", "Fix \"UTF-8\" names"),
        ] {
            assert_eq!(without_closing_keywords(text), expected);
            assert_eq!(without_closing_keywords(expected), expected);
        }
    }

    #[test]
    fn other_text_stays() {
        for text in ["prefix #6", "fix utf-8", "fixtures.py#3", "fix/a#1", "close the issue #1"] {
            assert_eq!(without_closing_keywords(text), text);
        }
    }
}
