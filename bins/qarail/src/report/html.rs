//! One page with its style inside. It has no script, and its policy lets it load nothing.

use std::fmt::{self, Display, Formatter, Result, Write};

use super::page::{Block, Line, Page, Span, Style, Tone, printable};

const STYLE: &str = include_str!("style.css");

pub(super) struct Html<'a>(pub(super) &'a Page);

impl Display for Html<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Page { title, subtitle, notice, sections } = self.0;
        let (title, subtitle) = (escaped(title), escaped(subtitle));
        writeln!(
            f,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{STYLE}</style>
<header><h1>{title}</h1><p>{subtitle}</p><p>{notice}</p></header>
<nav>"#
        )?;
        for section in sections {
            let tone = class(if section.count == 0 { Tone::Plain } else { section.tone });
            let (anchor, count, title) = (section.anchor(), section.count, section.title);
            writeln!(f, r##"<a class="{tone}" href="#{anchor}"><b>{count}</b> {title}</a>"##)?;
        }
        writeln!(f, "</nav>\n<main>")?;
        for section in sections {
            writeln!(f, r#"<section id="{}"><h2>{}</h2>"#, section.anchor(), section.title)?;
            match section.blocks.as_slice() {
                [] => writeln!(f, r#"<p class="none">None.</p>"#)?,
                blocks => write_blocks(f, blocks)?,
            }
            writeln!(f, "</section>")?;
        }
        write!(f, "</main>\n</html>")
    }
}

fn write_blocks(f: &mut Formatter<'_>, blocks: &[Block]) -> Result {
    blocks.iter().try_for_each(|block| match block {
        Block::Card { anchor, tone, title, tags, blocks } => {
            let (anchor, tone) = (escaped(anchor), class(*tone));
            writeln!(f, r#"<article id="{anchor}" class="{tone}">"#)?;
            writeln!(f, "<header><h3>{}</h3><p>{}</p></header>", line(title), line(tags))?;
            write_blocks(f, blocks)?;
            writeln!(f, "</article>")
        }
        Block::Label(text) => writeln!(f, "<h4>{}</h4>", escaped(text)),
        Block::Paragraph(text) => writeln!(f, "<p>{}</p>", line(text)),
        Block::Facts(facts) => write_each(f, "dl", facts, |f, (name, value)| {
            write!(f, "<dt>{name}</dt><dd>{}</dd>", line(value))
        }),
        Block::List(items) => {
            write_each(f, "ul", items, |f, item| write!(f, "<li>{}</li>", line(item)))
        }
        Block::Steps(steps) => write_each(f, "ol", steps, |f, step| {
            let (tone, when, what) = (class(step.tone), escaped(&step.when), line(&step.what));
            write!(f, r#"<li class="{tone}"><span>{when}</span><p>{what}</p></li>"#)
        }),
        // A parser drops the line break that follows the tag, and would otherwise drop the text's own.
        Block::Verbatim(text) => writeln!(f, "<pre>\n{}</pre>", escaped(text)),
        Block::Fold(summary, blocks) => {
            writeln!(f, "<details><summary>{}</summary>", line(summary))?;
            write_blocks(f, blocks)?;
            writeln!(f, "</details>")
        }
    })
}

fn write_each<T>(
    f: &mut Formatter<'_>,
    tag: &str,
    items: &[T],
    write: impl Fn(&mut Formatter<'_>, &T) -> Result,
) -> Result {
    if items.is_empty() {
        return Ok(());
    }
    writeln!(f, "<{tag}>")?;
    items.iter().try_for_each(|item| write(f, item).and_then(|()| writeln!(f)))?;
    writeln!(f, "</{tag}>")
}

fn line(line: &Line) -> impl Display {
    fmt::from_fn(|f| {
        line.0.iter().try_for_each(|Span { style, text }| {
            let text = escaped(text);
            match style {
                Style::Text => write!(f, "{text}"),
                Style::Code => write!(f, "<code>{text}</code>"),
                Style::Badge(tone) => write!(f, r#"<mark class="{}">{text}</mark>"#, class(*tone)),
                Style::Jump(anchor) => write!(f, r##"<a href="#{}">{text}</a>"##, escaped(anchor)),
                Style::Link(url) => {
                    write!(
                        f,
                        r#"<a href="{}" rel="noreferrer">{text}</a>"#,
                        escaped(url.as_url().as_str())
                    )
                }
            }
        })
    })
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

fn escaped(text: &str) -> impl Display {
    fmt::from_fn(|f| {
        printable(text).chars().try_for_each(|c| match c {
            '&' | '<' | '>' | '"' => write!(f, "&#{};", u32::from(c)),
            _ => f.write_char(c),
        })
    })
}
