//! Helpers for the text of messages and remedies.

use std::fmt::Display;

/// The least Jaro-Winkler similarity at which a name is suggested.
const MIN_SIMILARITY: f64 = 0.75;

/// Formats `items` for a message: each in backticks, with commas between them.
pub fn quoted_list(items: impl IntoIterator<Item = impl Display>) -> String {
    let quoted: Vec<_> = items.into_iter().map(|item| format!("`{item}`")).collect();
    quoted.join(", ")
}

/// The first `limit` characters of `text`, or all of it if it is shorter.
pub fn first_chars(text: &str, limit: usize) -> &str {
    match text.char_indices().nth(limit) {
        Some((end, _)) => &text[..end],
        None => text,
    }
}

/// Whether a terminal would obey `c`, or show the text around it as other than it is.
pub fn is_unprintable(c: char) -> bool {
    // These reorder or hide the text around them, or are not allowed in XML.
    let is_deceptive = matches!(
        c,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}'
    );
    c.is_control() || is_deceptive
}

/// The candidate that `word` most likely misspells, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let mut best = None;
    let mut best_similarity = MIN_SIMILARITY;
    for candidate in candidates {
        let similarity = strsim::jaro_winkler(&word, &candidate.to_lowercase());
        if similarity >= best_similarity {
            best = Some(candidate);
            best_similarity = similarity;
        }
    }
    best
}

/// The valid name nearest to the one that serde's "unknown field" or "unknown variant" message
/// refuses. Serde hands over these facts as text only.
pub fn nearest_expected(message: &str) -> Option<&str> {
    let (_, rest) = message
        .split_once("unknown field `")
        .or_else(|| message.split_once("unknown variant `"))?;
    let (unknown, expected) = rest.rsplit_once("`, expected")?;
    let names_in_backticks = expected.split('`').skip(1).step_by(2);
    nearest(unknown, names_in_backticks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_has_each_item_in_backticks() {
        assert_eq!(quoted_list(["a", "b"]), "`a`, `b`");
    }

    #[test]
    fn text_is_cut_between_characters() {
        assert_eq!(first_chars("éèe", 2), "éè");
        assert_eq!(first_chars("é", 2), "é");
    }

    #[test]
    fn suggests_only_close_names() {
        assert_eq!(nearest("Write-Paths", ["write_paths", "scratch_paths"]), Some("write_paths"));
        assert_eq!(nearest("zebra", ["write_paths", "scratch_paths"]), None);
    }

    #[test]
    fn reads_serde_messages() {
        let message = "vcs: unknown field `remot`, expected one of `backend`, `remote` at line 2";
        assert_eq!(nearest_expected(message), Some("remote"));
        assert_eq!(
            nearest_expected("unknown variant `Jira`, expected `local` or `jira`"),
            Some("jira")
        );
        assert_eq!(nearest_expected("missing field `title`"), None);
    }
}
