//! Puts other people's text into Markdown, so that it never becomes markup, a link, a mention or
//! a command to GitHub, GitLab or Gitea.
//!
//! Control characters are left to the caller, who knows where the Markdown will be shown.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_markdown::{code_span, escape};
//!
//! assert_eq!(escape("*not* bold"), r"\*not\* bold");
//! assert_eq!(code_span("a ` inside"), "`` a ` inside ``");
//! ```

mod triggers;

pub use triggers::{inert, without_closing_keywords};

/// Invisible, and enough to keep a forge from seeing a mention, or two code spans from merging.
pub const WORD_JOINER: char = '\u{2060}';

/// `text` as plain words within a line.
pub fn escape(text: &str) -> String {
    let text = inert(&one_line(text));
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let before = &text[..at];
        let after = &text[at + c.len_utf8()..];
        if is_markup(before, c, after) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

fn is_markup(before: &str, c: char, after: &str) -> bool {
    match c {
        '_' => {
            let is_inside_a_word =
                before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
            !is_inside_a_word
        }
        // These two would make a link of a bare address.
        ':' => after.starts_with("//"),
        '.' => before.ends_with("www"),
        _ => r"\`*[]<>&|~#$".contains(c),
    }
}

/// `markdown` for the start of a line, where it would otherwise begin a list, a rule, a block of
/// code, or a command such as GitLab's `/close`.
pub fn paragraph(markdown: &str) -> String {
    let line = markdown.trim();
    let digit_count = line.bytes().take_while(u8::is_ascii_digit).count();
    let (number, rest) = line.split_at(digit_count);
    let markers: &[char] = if number.is_empty() { &['-', '+', '/'] } else { &['.', ')'] };
    if rest.starts_with(markers) { format!("{number}\\{rest}") } else { line.to_owned() }
}

/// `text` as code within a line. No backtick in it can end the span, and it closes no issue.
pub fn code_span(text: &str) -> String {
    let fence = fence(text, 1);
    let needs_padding = text.contains('`') || text.trim().is_empty();
    let padding = if needs_padding { " " } else { "" };
    let code = without_closing_keywords(&one_line(text));
    format!("{fence}{padding}{code}{padding}{fence}")
}

/// `text` as a block of code in `language`, with every character kept. No line in it can end the
/// block.
pub fn code_block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// At least `min_length` backticks, and more than `text` has in a row.
fn fence(text: &str, min_length: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(min_length.max(longest_run + 1))
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\r', '\t'], " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_would_be_markup_is_escaped() {
        assert_eq!(escape("due_date: _now_."), r"due_date: \_now\_.");
        assert_eq!(escape("http://www.a.test"), r"http\://www\.a.test");
        assert_eq!(escape("@pat\n#12"), "@\u{2060}pat \\#\u{2060}12");
    }

    #[test]
    fn a_paragraph_begins_nothing_else() {
        assert_eq!(paragraph("  /close"), r"\/close");
        assert_eq!(paragraph("12. x"), r"12\. x");
        assert_eq!(paragraph("GET /a - b"), "GET /a - b");
    }

    #[test]
    fn code_cannot_close_its_own_fence() {
        assert_eq!(code_span("a``b\n\nc"), "``` a``b  c ```");
        assert_eq!(code_span(""), "`  `");
        assert_eq!(code_block("text", "```"), "````text\n```\n````");
    }
}
