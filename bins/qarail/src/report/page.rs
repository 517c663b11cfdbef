//! A report as plain blocks. No text in it is markup, whoever wrote it.

use std::borrow::Cow;
use std::fmt::Display;

pub(super) struct Page {
    pub(super) title: String,
    pub(super) subtitle: String,
    pub(super) notice: &'static str,
    pub(super) sections: Vec<Section>,
}

pub(super) struct Section {
    pub(super) title: &'static str,
    /// How many things it lists.
    pub(super) count: usize,
    pub(super) tone: Tone,
    pub(super) blocks: Vec<Block>,
}

pub(super) enum Block {
    /// One finding, ticket, pull request or agent. Links lead to its `anchor`.
    Card {
        anchor: String,
        tone: Tone,
        title: Line,
        tags: Line,
        blocks: Vec<Block>,
    },
    Label(String),
    Paragraph(Line),
    Facts(Vec<(&'static str, Line)>),
    List(Vec<Line>),
    Steps(Vec<Step>),
    /// Shown line for line.
    Verbatim(String),
    /// Closed until it is asked for, where the format can do that.
    Fold(Line, Vec<Block>),
}

/// Something that happened.
pub(super) struct Step {
    pub(super) when: String,
    pub(super) tone: Tone,
    pub(super) what: Line,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Busy,
    Good,
    Warning,
    Bad,
}

/// Spans that follow each other with nothing between them.
#[derive(Default)]
pub(super) struct Line(pub(super) Vec<Span>);

pub(super) struct Span {
    pub(super) style: Style,
    pub(super) text: String,
}

pub(super) enum Style {
    Text,
    Code,
    Badge(Tone),
    /// Leads to the card with this anchor.
    Jump(String),
    /// Leads to an address that a server recorded. No agent's address becomes a link.
    Link(qarail_config::WebUrl),
}

impl Line {
    pub(super) fn of(text: impl Display) -> Self {
        Self::default().text(text)
    }

    pub(super) fn codes(texts: impl IntoIterator<Item = impl Display>) -> Self {
        texts.into_iter().fold(Self::default(), Self::code)
    }

    /// A sentence whose parts in backticks are code.
    pub(super) fn prose(sentence: &str) -> Self {
        if sentence.matches('`').count() % 2 == 1 {
            return Self::of(sentence);
        }
        let parts = sentence.split('`').enumerate().filter(|(_, part)| !part.is_empty());
        let style = |index| if index % 2 == 1 { Style::Code } else { Style::Text };
        Self(parts.map(|(index, part)| Span { style: style(index), text: part.into() }).collect())
    }

    /// Adds a colon and `sentence`, unless that is empty.
    pub(super) fn saying(mut self, sentence: &str) -> Self {
        if !sentence.is_empty() {
            self.0.extend(Self::of(": ").0.into_iter().chain(Self::prose(sentence).0));
        }
        self
    }

    pub(super) fn text(self, text: impl Display) -> Self {
        self.then(Style::Text, text)
    }

    pub(super) fn code(self, text: impl Display) -> Self {
        self.then(Style::Code, text)
    }

    pub(super) fn badge(self, tone: Tone, text: impl Display) -> Self {
        self.then(Style::Badge(tone), text.to_string().replace('_', " "))
    }

    /// Adds a space and a span, unless that is empty.
    pub(super) fn then(mut self, style: Style, text: impl Display) -> Self {
        let text = text.to_string();
        if !text.is_empty() {
            let space = Span { style: Style::Text, text: " ".to_owned() };
            self.0.extend(self.0.last().map(|_| space).into_iter().chain([Span { style, text }]));
        }
        self
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().all(|span| span.text.trim().is_empty())
    }

    fn plain(&self) -> String {
        self.0.iter().map(|span| span.text.as_str()).collect()
    }
}

impl Block {
    /// The facts that have a value.
    pub(super) fn facts<const N: usize>(facts: [(&'static str, Line); N]) -> Self {
        Self::Facts(facts.into_iter().filter(|(_, value)| !value.is_empty()).collect())
    }
}

impl Section {
    pub(super) fn anchor(&self) -> String {
        self.title.to_lowercase().replace(' ', "-")
    }
}

impl Page {
    /// Removes every paragraph, fact, item, step and quotation that `is_secret`.
    pub(super) fn strike(&mut self, is_secret: &dyn Fn(&str) -> bool) {
        if is_secret(&self.subtitle) {
            self.subtitle.clear();
        }
        self.sections.iter_mut().for_each(|section| strike(&mut section.blocks, is_secret));
    }
}

fn strike(blocks: &mut Vec<Block>, is_secret: &dyn Fn(&str) -> bool) {
    let is_clean = |line: &Line| !is_secret(&line.plain());
    blocks.retain_mut(|block| {
        match block {
            Block::Card { title, tags, blocks, .. } => {
                if !is_clean(title) {
                    *title = Line::of("Untitled");
                }
                tags.0.retain(|tag| !is_secret(&tag.text));
                strike(blocks, is_secret);
            }
            Block::Facts(facts) => facts.retain(|(_, value)| is_clean(value)),
            Block::List(items) => items.retain(is_clean),
            Block::Steps(steps) => steps.retain(|step| is_clean(&step.what)),
            Block::Label(text) | Block::Verbatim(text) => return !is_secret(text),
            Block::Paragraph(line) => return is_clean(line),
            Block::Fold(summary, blocks) => {
                strike(blocks, is_secret);
                return is_clean(summary) && !blocks.is_empty();
            }
        }
        true
    });
}

/// `text` with the characters spelt out that would steer a terminal or reorder what follows.
pub(super) fn printable(text: &str) -> Cow<'_, str> {
    let is_odd = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_odd) {
        return text.into();
    }
    let mut shown = String::new();
    for c in text.replace("\r\n", "\n").chars() {
        if is_odd(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.into()
}
