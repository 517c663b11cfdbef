//! One line of a report, as spans of styled text. No text in it is markup, whoever wrote it.

use std::fmt::Display;

use qarail_config::WebUrl;

/// How good a piece of news is. In HTML it chooses a colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Busy,
    Good,
    Warning,
    Bad,
}

/// Spans that follow each other with nothing between them.
#[derive(Debug)]
pub(crate) struct Line {
    pub(crate) spans: Vec<Span>,
}

#[derive(Debug)]
pub(crate) struct Span {
    pub(crate) style: Style,
    pub(crate) text: String,
}

#[derive(Debug)]
pub(crate) enum Style {
    Text,
    Code,
    Badge(Tone),
    /// Leads to the card with this anchor.
    Jump(String),
    /// Leads to an address that a server recorded. No agent's address becomes a link.
    Link(WebUrl),
}

impl Line {
    pub(crate) fn new() -> Self {
        Self { spans: Vec::new() }
    }

    pub(crate) fn of(text: impl Display) -> Self {
        Self::new().text(text)
    }

    /// A sentence whose parts in backticks are code.
    pub(crate) fn prose(sentence: &str) -> Self {
        let has_unpaired_backtick = sentence.matches('`').count() % 2 == 1;
        if has_unpaired_backtick {
            return Self::of(sentence);
        }

        let mut line = Self::new();
        for (index, part) in sentence.split('`').enumerate() {
            let style = if index % 2 == 1 { Style::Code } else { Style::Text };
            if !part.is_empty() {
                line.spans.push(Span { style, text: part.to_owned() });
            }
        }
        line
    }

    /// Adds a colon and `sentence`, unless that is empty.
    pub(crate) fn saying(mut self, sentence: &str) -> Self {
        if !sentence.is_empty() {
            self.spans.push(Span { style: Style::Text, text: ": ".to_owned() });
            self.spans.extend(Self::prose(sentence).spans);
        }
        self
    }

    pub(crate) fn text(self, text: impl Display) -> Self {
        self.followed_by(Style::Text, text)
    }

    pub(crate) fn code(self, text: impl Display) -> Self {
        self.followed_by(Style::Code, text)
    }

    /// Adds each of `texts` as code of its own.
    pub(crate) fn codes(mut self, texts: impl IntoIterator<Item = impl Display>) -> Self {
        for text in texts {
            self = self.code(text);
        }
        self
    }

    pub(crate) fn badge(self, tone: Tone, text: impl Display) -> Self {
        self.followed_by(Style::Badge(tone), text.to_string().replace('_', " "))
    }

    pub(crate) fn jump(self, anchor: impl Display, text: impl Display) -> Self {
        self.followed_by(Style::Jump(anchor.to_string()), text)
    }

    pub(crate) fn link(self, url: WebUrl, text: impl Display) -> Self {
        self.followed_by(Style::Link(url), text)
    }

    /// Adds a space and a span, unless `text` is empty.
    fn followed_by(mut self, style: Style, text: impl Display) -> Self {
        let text = text.to_string();
        if text.is_empty() {
            return self;
        }
        if !self.spans.is_empty() {
            self.spans.push(Span { style: Style::Text, text: " ".to_owned() });
        }
        self.spans.push(Span { style, text });
        self
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.spans.iter().all(|span| span.text.trim().is_empty())
    }

    pub(crate) fn without_style(&self) -> String {
        self.spans.iter().map(|span| span.text.as_str()).collect()
    }
}
