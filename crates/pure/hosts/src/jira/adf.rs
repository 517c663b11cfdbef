//! Markdown to the Atlassian Document Format. What ADF cannot hold stays as text.

use std::iter::Peekable;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, OffsetIter, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::wire::items;

/// Lists below this depth are kept as they were typed. It also bounds the recursion.
const MAX_DEPTH: usize = 6;

/// One document of `parts`. Each is parsed alone, so that an open fence cannot swallow the next.
pub(super) fn document(parts: &[&str]) -> Value {
    let mut content = Vec::new();
    for source in parts {
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
        let events = Parser::new_ext(source, options).into_offset_iter().peekable();
        content.extend(Converter { source, events }.blocks(0));
    }
    json!({"type": "doc", "version": 1, "content": content})
}

struct Converter<'a> {
    source: &'a str,
    events: Peekable<OffsetIter<'a>>,
}

impl Converter<'_> {
    /// The blocks up to the end of the enclosing one.
    fn blocks(&mut self, depth: usize) -> Vec<Value> {
        let mut blocks = Vec::new();
        loop {
            // The items of a tight list, and cells, hold text with no paragraph round it.
            if self.events.peek().is_some_and(|(event, _)| is_inline(event)) {
                blocks.push(node("paragraph", self.inline()));
            }
            match self.events.next() {
                Some((Event::Start(tag), range)) => blocks.push(self.block(tag, range, depth)),
                Some((Event::Rule, _)) if depth == 0 => blocks.push(json!({"type": "rule"})),
                Some((Event::Rule, range)) => blocks.push(code_block("", &self.source[range])),
                _ => break,
            }
        }
        if blocks.is_empty() && depth > 0 {
            blocks.push(node("paragraph", Vec::new()));
        }
        blocks
    }

    /// Converts the block that `tag` starts. ADF allows headings, quotes and tables only at the top.
    fn block(&mut self, tag: Tag<'_>, range: Range<usize>, depth: usize) -> Value {
        match tag {
            Tag::Heading { level, .. } if depth == 0 => {
                json!({"type": "heading", "attrs": {"level": level as u8}, "content": self.inline_block()})
            }
            Tag::Paragraph | Tag::Heading { .. } => node("paragraph", self.inline_block()),
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
                code_block(info.split_whitespace().next().unwrap_or_default(), &self.finish_block())
            }
            Tag::CodeBlock(CodeBlockKind::Indented) => code_block("", &self.finish_block()),
            Tag::BlockQuote(_) if depth == 0 => node("blockquote", self.blocks(1)),
            Tag::List(None) if depth < MAX_DEPTH => node("bulletList", self.blocks(depth + 1)),
            Tag::List(Some(first)) if depth < MAX_DEPTH => {
                let items = self.blocks(depth + 1);
                json!({"type": "orderedList", "attrs": {"order": first}, "content": items})
            }
            Tag::Item => node("listItem", self.blocks(depth)),
            Tag::Table(_) if depth == 0 => node("table", self.blocks(1)),
            Tag::TableHead => {
                let mut cells = self.blocks(1);
                for cell in &mut cells {
                    cell["type"] = "tableHeader".into();
                }
                node("tableRow", cells)
            }
            Tag::TableRow => node("tableRow", self.blocks(1)),
            Tag::TableCell => node("tableCell", self.blocks(1)),
            _ => {
                self.finish_block();
                code_block("", &self.source[range])
            }
        }
    }

    /// Passes to the end of the present block, and returns the text in it.
    fn finish_block(&mut self) -> String {
        let mut text = String::new();
        let mut open = 1;
        while open > 0 {
            match self.events.next() {
                Some((Event::Start(_), _)) => open += 1,
                Some((Event::End(_), _)) | None => open -= 1,
                Some((Event::Text(part), _)) => text += &part,
                Some(_) => {}
            }
        }
        text
    }

    /// The content of a paragraph or a heading, up to its end.
    fn inline_block(&mut self) -> Vec<Value> {
        let content = self.inline();
        self.finish_block();
        content
    }

    /// The text and spans up to the next event of a block.
    fn inline(&mut self) -> Vec<Value> {
        let mut line = Line::default();
        let mut open_spans = Vec::new();
        while let Some((event, range)) = self.events.next_if(|(event, _)| is_inline(event)) {
            match event {
                Event::Text(text) | Event::InlineHtml(text) => line.push_text(&text),
                Event::Code(text) => line.push_code(&text),
                Event::Start(tag) => open_spans.push(self.open_span(&tag, range, &mut line)),
                Event::End(_) => {
                    if let Some(end) = open_spans.pop() {
                        line.close_span(end);
                    }
                }
                _ => line.nodes.push(json!({"type": "hardBreak"})),
            }
        }
        line.nodes
    }

    fn open_span(&self, tag: &Tag<'_>, range: Range<usize>, line: &mut Line) -> SpanEnd {
        let before = &self.source[..range.start];
        let span = &self.source[range];
        let (mark, delimiter_length) = match tag {
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                return open_link(dest_url, span, line);
            }
            Tag::Strong => ("strong", 2),
            Tag::Strikethrough if span.starts_with("~~") => ("strike", 2),
            Tag::Strikethrough => ("strike", 1),
            _ => ("em", 1),
        };
        // In a defect report, `__init__`, `2*3*4` and `~5~` are far likelier to be code than style.
        let delimiter = span.get(..delimiter_length).unwrap_or_default();
        if span.starts_with('_') || delimiter == "~" || before.ends_with(char::is_alphanumeric) {
            line.push_text(delimiter);
            return SpanEnd::Text(delimiter.to_owned());
        }
        line.open_mark(json!({"type": mark}))
    }
}

/// Only a web address with some text becomes a link. Any other address is written after its text.
fn open_link(address: &str, span: &str, line: &mut Line) -> SpanEnd {
    let is_web = address.starts_with("https://") || address.starts_with("http://");
    let has_text = !span.trim_start_matches('!').starts_with("[]");
    if is_web && has_text {
        line.open_mark(json!({"type": "link", "attrs": {"href": address}}))
    } else if span.starts_with('<') {
        // The text of `<address>` is the address already.
        SpanEnd::Nothing
    } else {
        SpanEnd::Text(format!(" ({address})"))
    }
}

/// What has to be done where a span, such as a link or an emphasis, ends.
enum SpanEnd {
    /// Remove the mark that it added.
    Mark,
    /// Write this text.
    Text(String),
    Nothing,
}

/// The inline content of one block, and the marks now in force.
#[derive(Default)]
struct Line {
    nodes: Vec<Value>,
    marks: Vec<Value>,
}

impl Line {
    fn open_mark(&mut self, mark: Value) -> SpanEnd {
        // ADF allows each type of mark only once.
        if self.marks.iter().any(|other| other["type"] == mark["type"]) {
            return SpanEnd::Nothing;
        }
        self.marks.push(mark);
        SpanEnd::Mark
    }

    fn close_span(&mut self, end: SpanEnd) {
        match end {
            SpanEnd::Mark => {
                self.marks.pop();
            }
            SpanEnd::Text(text) => self.push_text(&text),
            SpanEnd::Nothing => {}
        }
    }

    fn push_text(&mut self, text: &str) {
        self.push(text, self.marks.clone());
    }

    fn push_code(&mut self, text: &str) {
        // ADF allows no mark on code but a link.
        let mut marks = self.marks.clone();
        marks.retain(|mark| mark["type"] == "link");
        marks.push(json!({"type": "code"}));
        self.push(text, marks);
    }

    /// Adds `text` to the last node if that has the same marks, or else as a node of its own.
    fn push(&mut self, text: &str, marks: Vec<Value>) {
        if text.is_empty() {
            return;
        }
        if let Some(last) = self.nodes.last_mut()
            && items(&last["marks"]) == marks
            && let Some(Value::String(earlier)) = last.get_mut("text")
        {
            earlier.push_str(text);
        } else if marks.is_empty() {
            self.nodes.push(json!({"type": "text", "text": text}));
        } else {
            self.nodes.push(json!({"type": "text", "text": text, "marks": marks}));
        }
    }
}

fn is_inline(event: &Event<'_>) -> bool {
    use TagEnd::{Emphasis, Image, Link, Strikethrough, Strong};
    let is_span = |end| matches!(end, Emphasis | Strong | Strikethrough | Link | Image);
    match event {
        Event::Start(tag) => is_span(tag.to_end()),
        Event::End(end) => is_span(*end),
        event => *event != Event::Rule,
    }
}

fn node(kind: &str, content: Vec<Value>) -> Value {
    json!({"type": kind, "content": content})
}

fn code_block(language: &str, text: &str) -> Value {
    let mut line = Line::default();
    line.push_text(text.strip_suffix('\n').unwrap_or(text));
    let mut block = node("codeBlock", line.nodes);
    if !language.is_empty() {
        block["attrs"] = json!({"language": language});
    }
    block
}
