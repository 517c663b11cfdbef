//! Breaks up what a forge acts on: mentions, references and closing keywords.
//!
//! A backslash will not do, since forges look for most of these in the rendered text.

use crate::WORD_JOINER;

/// The words with which GitHub, GitLab or Gitea close or reopen an issue.
const KEYWORDS: &str = "close closes closed closing fix fixes fixed fixing \
    resolve resolves resolved resolving implement implements implemented implementing \
    reopen reopens reopened";

/// No reference is longer, and a limit keeps the search short in a text with no spaces.
const MAX_REFERENCE: usize = 500;

/// `text`, looking the same, with no mention, no reference such as `#1`, and no closing keyword.
pub fn inert(text: &str) -> String {
    let text = without_closing_keywords(text);
    let mut inert = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        inert.push(c);
        let is_before_number = text[at + c.len_utf8()..].starts_with(char::is_numeric);
        // On GitLab `!1` is a merge request and `&1` an epic. On GitHub `GH-1` is an issue.
        let is_sign = matches!(c, '#' | '!' | '&') || ends_with_gh(&inert);
        if c == '@' || (is_sign && is_before_number) {
            inert.push(WORD_JOINER);
        }
    }
    inert
}

fn ends_with_gh(text: &str) -> bool {
    text.get(text.len().saturating_sub(3)..).is_some_and(|end| end.eq_ignore_ascii_case("gh-"))
}

/// `text` in which a word such as "fixes" is broken up wherever a reference follows it.
///
/// Code needs this too: GitLab looks for such words in the source of a description, and every forge
/// does in a commit message.
pub fn without_closing_keywords(text: &str) -> String {
    let mut changed = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c.is_ascii_alphabetic()) {
        let (gap, from_word) = rest.split_at(start);
        let after = from_word.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let word = &from_word[..from_word.len() - after.len()];
        changed += gap;
        if is_keyword(word) && starts_with_reference(after) {
            let (first_letter, others) = word.split_at(1);
            changed += &format!("{first_letter}{WORD_JOINER}{others}");
        } else {
            changed += word;
        }
        rest = after;
    }
    changed + rest
}

fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(word))
}

/// Whether the next word, not counting "issue", is a reference.
///
/// Code gets copied, so a branch such as `fix/QA-1` or a path must not be taken for one.
fn starts_with_reference(text: &str) -> bool {
    let is_gap = |c: char| c == ':' || c.is_whitespace();
    if !text.starts_with(is_gap) && !text.starts_with('#') {
        return false;
    }
    let text = text.trim_start_matches(is_gap);
    let near = &text[..text.floor_char_boundary(MAX_REFERENCE)];
    let is_filler = |word: &&str| ["issue", "issues"].contains(&word.to_lowercase().as_str());
    near.split_whitespace().find(|word| !is_filler(word)).is_some_and(is_reference)
}

/// Whether `word` is like `#1`, `a/b!1`, `SHOP-1`, `gh-1` or the address of an issue.
fn is_reference(word: &str) -> bool {
    let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    for sign in ["#", "!", "/issues/", "/work_items/", "/pull/", "/pulls/", "/merge_requests/"] {
        if word.split(sign).skip(1).any(starts_with_digit) {
            return true;
        }
    }
    let Some((project, number)) = word.split_once('-') else { return false };
    let is_key = project.starts_with(|c: char| c.is_ascii_alphabetic())
        && project.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_key && starts_with_digit(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_trigger_is_broken_up() {
        for (text, expected) in [
            ("@ada #1 !2 &3 gh-4 a/b#5", "@|ada #|1 !|2 &|3 gh-|4 a/b#|5"),
            ("Fixes #1, closes: issues a/b!2", "F|ixes #|1, c|loses: issues a/b!|2"),
            ("_implementing SHOP-12", "_i|mplementing SHOP-12"),
            ("resolved https://h.test/a/b/issues/3", "r|esolved https://h.test/a/b/issues/3"),
        ] {
            assert_eq!(inert(text).replace(WORD_JOINER, "|"), expected);
        }
    }

    #[test]
    fn other_text_stays_as_it_is() {
        let text = "é! It fixed 3 tests, a prefix SHOP-1 and #/components. Closed";
        assert_eq!(inert(text), text);
        let code = "git switch fix/QA-1; curl /resolve/1 -d 'closed: 2026-01-02' fix-2";
        assert_eq!(without_closing_keywords(code), code);
    }
}
