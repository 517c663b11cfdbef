//! CommonMark, in which no agent's text becomes markup, a link or a mention.

use std::fmt::{Display, Formatter, Result};

use super::page::{Block, Line, Page, Span, Style, printable};

/// Invisible, and enough to keep a forge from seeing a mention, or two code spans from merging.
const JOINER: char = '\u{2060}';

pub(super) struct Markdown<'a>(pub(super) &'a Page);

impl Display for Markdown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Page { title, subtitle, notice, sections } = self.0;
        write!(f, "# {}\n\n{} {notice}\n", escaped(title), escaped(subtitle))?;
        for section in sections {
            write!(f, "\n- {}: {}", section.title, section.count)?;
        }
        for section in sections {
            write!(f, "\n\n## {}", section.title)?;
            match section.blocks.as_slice() {
                [] => write!(f, "\n\nNone.")?,
                blocks => write_blocks(f, blocks)?,
            }
        }
        Ok(())
    }
}

fn write_blocks(f: &mut Formatter<'_>, blocks: &[Block]) -> Result {
    blocks.iter().try_for_each(|block| match block {
        Block::Card { title, tags, blocks, .. } => {
            write!(f, "\n\n### {}", line(title))?;
            if !tags.is_empty() {
                write!(f, "\n\n{}", line(tags))?;
            }
            write_blocks(f, blocks)
        }
        Block::Label(text) => write!(f, "\n\n#### {}", escaped(text)),
        Block::Paragraph(text) => write!(f, "\n\n{}", line(text)),
        Block::Facts(facts) => {
            write_list(f, facts.iter().map(|(name, value)| format!("{name}: {}", line(value))))
        }
        Block::List(items) => write_list(f, items.iter().map(line)),
        Block::Steps(steps) => {
            write_list(f, steps.iter().map(|it| format!("{} {}", code(&it.when), line(&it.what))))
        }
        Block::Verbatim(text) => {
            let fence = fence(text, 3);
            write!(f, "\n\n{fence}text\n{}\n{fence}", printable(text).trim_end())
        }
        Block::Fold(summary, blocks) => {
            write!(f, "\n\n{}", line(summary))?;
            write_blocks(f, blocks)
        }
    })
}

fn write_list(f: &mut Formatter<'_>, items: impl Iterator<Item = String>) -> Result {
    items.enumerate().try_for_each(|(index, item)| {
        write!(f, "{}- {item}", if index == 0 { "\n\n" } else { "\n" })
    })
}

fn line(line: &Line) -> String {
    let mut written = String::new();
    for Span { style, text } in &line.0 {
        written += &match style {
            Style::Text | Style::Jump(_) => escaped(text),
            Style::Code if written.ends_with('`') => format!("{JOINER}{}", code(text)),
            Style::Code => code(text),
            Style::Badge(_) => format!("**\\[{}\\]**", escaped(text).trim()),
            Style::Link(url) => format!("[{}](<{url}>)", escaped(text)),
        };
    }
    // At the start of a line, these would begin a list, a rule or a block of code.
    let written = written.trim();
    let rest = written.trim_start_matches(|c: char| c.is_ascii_digit());
    match rest.starts_with(if rest == written { ['-', '+'] } else { ['.', ')'] }) {
        true => format!("{}\\{rest}", &written[..written.len() - rest.len()]),
        false => written.to_owned(),
    }
}

fn escaped(text: &str) -> String {
    let text = one_line(text);
    let mut written = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_active = match c {
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            ':' => after.starts_with("//"),
            '.' => before.ends_with("www"),
            _ => r"\`*[]<>&|~#$".contains(c),
        };
        written.extend(is_active.then_some('\\').into_iter().chain([c]));
        // A forge looks for these in the rendered text, where no backslash is left.
        let is_reference = c == '@' || (c == '#' && after.starts_with(char::is_numeric));
        written.extend(is_reference.then_some(JOINER));
    }
    written
}

fn code(text: &str) -> String {
    let (fence, pad) = (fence(text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", one_line(text))
}

/// At least `least` backticks, and more than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn one_line(text: &str) -> String {
    printable(text).replace(['\n', '\t'], " ")
}
