//! A page as CommonMark, in which no agent's text becomes markup, a link or a mention.

use std::fmt::{Display, Formatter, Result};

use qarail_markdown::{
    WORD_JOINER, code_block, code_span, escape, paragraph, without_closing_keywords,
};

use crate::line::{Line, Style};
use crate::page::{Block, Page};
use crate::words::printable;

pub(crate) struct Markdown<'a>(pub(crate) &'a Page);

impl Display for Markdown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Page { title, subtitle, notice, sections } = self.0;
        write!(f, "# {}\n\n{} {notice}\n", plain(title), plain(subtitle))?;
        for section in sections {
            write!(f, "\n- {}: {}", section.title, section.count)?;
        }

        for section in sections {
            write!(f, "\n\n## {}", section.title)?;
            if section.blocks.is_empty() {
                write!(f, "\n\nNone.")?;
            }
            write_blocks(f, &section.blocks)?;
        }
        Ok(())
    }
}

fn write_blocks(f: &mut Formatter<'_>, blocks: &[Block]) -> Result {
    for block in blocks {
        write_block(f, block)?;
    }
    Ok(())
}

fn write_block(f: &mut Formatter<'_>, block: &Block) -> Result {
    match block {
        Block::Card(card) => {
            write!(f, "\n\n### {}", styled(&card.title))?;
            if !card.tags.is_blank() {
                write!(f, "\n\n{}", styled(&card.tags))?;
            }
            write_blocks(f, &card.blocks)
        }
        Block::Label(text) => write!(f, "\n\n#### {}", plain(text)),
        Block::Paragraph(line) => write!(f, "\n\n{}", styled(line)),
        Block::Facts(facts) => {
            write_list(f, facts.iter().map(|(name, value)| format!("{name}: {}", styled(value))))
        }
        Block::List(items) => write_list(f, items.iter().map(styled)),
        Block::Steps(steps) => {
            let items = steps
                .iter()
                .map(|step| format!("{} {}", code_span(&step.when), styled(&step.what)));
            write_list(f, items)
        }
        Block::Verbatim(text) => {
            let text = without_closing_keywords(&printable(text));
            write!(f, "\n\n{}", code_block("text", text.trim_end()))
        }
        Block::Fold { summary, blocks } => {
            write!(f, "\n\n{}", styled(summary))?;
            write_blocks(f, blocks)
        }
    }
}

fn write_list(f: &mut Formatter<'_>, items: impl Iterator<Item = String>) -> Result {
    for (index, item) in items.enumerate() {
        if index == 0 {
            writeln!(f)?;
        }
        write!(f, "\n- {item}")?;
    }
    Ok(())
}

fn plain(text: &str) -> String {
    escape(&printable(text))
}

fn styled(line: &Line) -> String {
    let mut markdown = String::new();
    for span in &line.spans {
        let text = printable(&span.text);
        match &span.style {
            Style::Text | Style::Jump(_) => markdown += &escape(&text),
            Style::Code => {
                // Two code spans that touched would run their fences together.
                if markdown.ends_with('`') {
                    markdown.push(WORD_JOINER);
                }
                markdown += &code_span(&text);
            }
            Style::Badge(_) => markdown += &format!("**\\[{}\\]**", escape(&text).trim()),
            Style::Link(url) => markdown += &format!("[{}](<{url}>)", escape(&text)),
        }
    }
    paragraph(&markdown)
}
