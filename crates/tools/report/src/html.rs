//! A page as one HTML file with its style inside. It has no script, and may load nothing.

use std::fmt::{Display, Formatter, Result};

use crate::line::{Line, Style, Tone};
use crate::page::{Block, Card, Page, Section, Step};
use crate::words::printable;

const STYLE: &str = include_str!("style.css");

pub(crate) struct Html<'a>(pub(crate) &'a Page);

impl Display for Html<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let page = self.0;
        write_header(f, page)?;

        writeln!(f, "<nav>")?;
        for section in &page.sections {
            write_section_link(f, section)?;
        }
        writeln!(f, "</nav>")?;

        writeln!(f, "<main>")?;
        for section in &page.sections {
            write_section(f, section)?;
        }
        write!(f, "</main>\n</html>")
    }
}

fn write_header(f: &mut Formatter<'_>, page: &Page) -> Result {
    let title = escape(&page.title);
    let subtitle = escape(&page.subtitle);
    let notice = page.notice;
    writeln!(
        f,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{STYLE}</style>
<header><h1>{title}</h1><p>{subtitle}</p><p>{notice}</p></header>"#
    )
}

fn write_section_link(f: &mut Formatter<'_>, section: &Section) -> Result {
    let Section { title, count, .. } = section;
    let tone = if section.count == 0 { Tone::Plain } else { section.tone };
    let anchor = section_anchor(section);
    writeln!(f, r##"<a class="{}" href="#{anchor}"><b>{count}</b> {title}</a>"##, class(tone))
}

fn write_section(f: &mut Formatter<'_>, section: &Section) -> Result {
    writeln!(f, r#"<section id="{}"><h2>{}</h2>"#, section_anchor(section), section.title)?;
    if section.blocks.is_empty() {
        writeln!(f, r#"<p class="none">None.</p>"#)?;
    }
    write_blocks(f, &section.blocks)?;
    writeln!(f, "</section>")
}

fn section_anchor(section: &Section) -> String {
    section.title.to_lowercase().replace(' ', "-")
}

fn write_blocks(f: &mut Formatter<'_>, blocks: &[Block]) -> Result {
    for block in blocks {
        write_block(f, block)?;
    }
    Ok(())
}

fn write_block(f: &mut Formatter<'_>, block: &Block) -> Result {
    match block {
        Block::Card(card) => write_card(f, card),
        Block::Label(text) => writeln!(f, "<h4>{}</h4>", escape(text)),
        Block::Paragraph(line) => writeln!(f, "<p>{}</p>", styled(line)),
        Block::Facts(facts) => {
            let items = facts
                .iter()
                .map(|(name, value)| format!("<dt>{name}</dt><dd>{}</dd>", styled(value)));
            write_list(f, "dl", items)
        }
        Block::List(lines) => {
            write_list(f, "ul", lines.iter().map(|line| format!("<li>{}</li>", styled(line))))
        }
        Block::Steps(steps) => write_list(f, "ol", steps.iter().map(step_item)),
        // A parser drops the first line break after the tag, so this one protects the text's own.
        Block::Verbatim(text) => writeln!(f, "<pre>\n{}</pre>", escape(text)),
        Block::Fold { summary, blocks } => {
            writeln!(f, "<details><summary>{}</summary>", styled(summary))?;
            write_blocks(f, blocks)?;
            writeln!(f, "</details>")
        }
    }
}

fn write_card(f: &mut Formatter<'_>, card: &Card) -> Result {
    writeln!(f, r#"<article id="{}" class="{}">"#, escape(&card.anchor), class(card.tone))?;
    writeln!(f, "<header><h3>{}</h3><p>{}</p></header>", styled(&card.title), styled(&card.tags))?;
    write_blocks(f, &card.blocks)?;
    writeln!(f, "</article>")
}

fn write_list(
    f: &mut Formatter<'_>,
    tag: &str,
    items: impl ExactSizeIterator<Item = String>,
) -> Result {
    if items.len() == 0 {
        return Ok(());
    }
    writeln!(f, "<{tag}>")?;
    for item in items {
        writeln!(f, "{item}")?;
    }
    writeln!(f, "</{tag}>")
}

fn step_item(step: &Step) -> String {
    let when = escape(&step.when);
    let what = styled(&step.what);
    format!(r#"<li class="{}"><span>{when}</span><p>{what}</p></li>"#, class(step.tone))
}

fn styled(line: &Line) -> String {
    let mut html = String::new();
    for span in &line.spans {
        let text = escape(&span.text);
        html += &match &span.style {
            Style::Text => text,
            Style::Code => format!("<code>{text}</code>"),
            Style::Badge(tone) => format!(r#"<mark class="{}">{text}</mark>"#, class(*tone)),
            Style::Jump(anchor) => format!(r##"<a href="#{}">{text}</a>"##, escape(anchor)),
            Style::Link(url) => {
                let url = escape(url.as_url().as_str());
                format!(r#"<a href="{url}" rel="noreferrer">{text}</a>"#)
            }
        };
    }
    html
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "plain",
        Tone::Busy => "busy",
        Tone::Good => "good",
        Tone::Warning => "warning",
        Tone::Bad => "bad",
    }
}

/// `text` for the content of an element, or for an attribute in double quotes.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        match c {
            '&' => escaped += "&#38;",
            '<' => escaped += "&#60;",
            '>' => escaped += "&#62;",
            '"' => escaped += "&#34;",
            _ => escaped.push(c),
        }
    }
    escaped
}
