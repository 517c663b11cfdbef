//! Markdown to the Atlassian Document Format. What ADF cannot hold stays as text.

use std::iter::Peekable;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, OffsetIter, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

/// Lists below this depth are kept as they were typed. It also bounds the recursion.
const MAX_DEPTH: usize = 6;

/// One document of `parts`. Each is parsed alone, so that an open fence cannot swallow the next.
pub(super) fn document(parts: &[&str]) -> Value {
    let blocks = |source| {
        let parser =
            Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
        Converter { source, events: parser.into_offset_iter().peekable() }.blocks(0)
    };
    let content: Vec<_> = parts.iter().copied().flat_map(blocks).collect();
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
                Some((Event::Rule, range)) => blocks.push(code("", &self.source[range])),
                _ => break,
            }
        }
        if blocks.is_empty() && depth > 0 {
            blocks.push(node("paragraph", Vec::new()));
        }
        blocks
    }

    fn block(&mut self, tag: Tag<'_>, range: Range<usize>, depth: usize) -> Value {
        match tag {
            Tag::Heading { level, .. } if depth == 0 => {
                json!({"type": "heading", "attrs": {"level": level as u8}, "content": self.leaf()})
            }
            Tag::Paragraph | Tag::Heading { .. } => node("paragraph", self.leaf()),
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
                code(info.split_whitespace().next().unwrap_or_default(), &self.skip())
            }
            Tag::CodeBlock(CodeBlockKind::Indented) => code("", &self.skip()),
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
                cells.iter_mut().for_each(|cell| cell["type"] = "tableHeader".into());
                node("tableRow", cells)
            }
            Tag::TableRow => node("tableRow", self.blocks(1)),
            Tag::TableCell => node("tableCell", self.blocks(1)),
            _ => {
                self.skip();
                code("", &self.source[range])
            }
        }
    }

    /// Passes to the end of the present block, and returns the text in it.
    fn skip(&mut self) -> String {
        let (mut text, mut open) = (String::new(), 1);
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

    fn leaf(&mut self) -> Vec<Value> {
        let content = self.inline();
        self.skip();
        content
    }

    fn inline(&mut self) -> Vec<Value> {
        let mut line = Line::default();
        // For each open span: whether it added a mark, and the text that closes it.
        let mut open = Vec::new();
        while let Some((event, range)) = self.events.next_if(|(event, _)| is_inline(event)) {
            match event {
                Event::Text(text) | Event::InlineHtml(text) => line.push(&text, false),
                Event::Code(text) => line.push(&text, true),
                Event::Start(tag) => open.push(self.open(&tag, range, &mut line)),
                Event::End(_) => {
                    let (has_mark, closing) = open.pop().unwrap_or_default();
                    line.marks.truncate(line.marks.len() - usize::from(has_mark));
                    line.push(&closing, false);
                }
                _ => line.nodes.push(json!({"type": "hardBreak"})),
            }
        }
        line.nodes
    }

    fn open(&self, tag: &Tag<'_>, range: Range<usize>, line: &mut Line) -> (bool, String) {
        let (kind, width) = match tag {
            Tag::Link { dest_url: address, .. } | Tag::Image { dest_url: address, .. } => {
                let is_web = ["https://", "http://"].iter().any(|it| address.starts_with(it));
                let has_text =
                    !self.source[range.clone()].trim_start_matches('!').starts_with("[]");
                if is_web && has_text {
                    return (
                        line.mark(json!({"type": "link", "attrs": {"href": **address}})),
                        String::new(),
                    );
                }
                let is_shown = self.source[range].starts_with('<');
                return (false, if is_shown { String::new() } else { format!(" ({address})") });
            }
            Tag::Strong => ("strong", 2),
            Tag::Strikethrough => ("strike", 2),
            _ => ("em", 1),
        };
        // In a defect report, `__init__`, `2*3*4` and `~5~` are far likelier to be code than style.
        let (before, span) = (&self.source[..range.start], &self.source[range]);
        let delimiter = if kind == "strike" && !span.starts_with("~~") {
            "~"
        } else {
            span.get(..width).unwrap_or_default()
        };
        if span.starts_with('_') || delimiter == "~" || before.ends_with(char::is_alphanumeric) {
            line.push(delimiter, false);
            return (false, delimiter.to_owned());
        }
        (line.mark(json!({"type": kind})), String::new())
    }
}

/// The inline content of one block, and the marks now in force.
#[derive(Default)]
struct Line {
    nodes: Vec<Value>,
    marks: Vec<Value>,
}

impl Line {
    /// Returns whether `mark` was added: no type may be there twice.
    fn mark(&mut self, mark: Value) -> bool {
        let is_new = self.marks.iter().all(|other| other["type"] != mark["type"]);
        self.marks.extend(is_new.then_some(mark));
        is_new
    }

    fn push(&mut self, text: &str, is_code: bool) {
        if text.is_empty() {
            return;
        }
        // Code goes with no mark but a link.
        let kept = self.marks.iter().filter(|mark| !is_code || mark["type"] == "link").cloned();
        let marks: Vec<_> = kept.chain(is_code.then(|| json!({"type": "code"}))).collect();
        let marks = if marks.is_empty() { Value::Null } else { marks.into() };
        if let Some(last) = self.nodes.last_mut().filter(|last| last["marks"] == marks)
            && let Some(Value::String(earlier)) = last.get_mut("text")
        {
            earlier.push_str(text);
        } else if marks.is_null() {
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

fn code(language: &str, text: &str) -> Value {
    let mut line = Line::default();
    line.push(text.strip_suffix('\n').unwrap_or(text), false);
    let mut block = node("codeBlock", line.nodes);
    if !language.is_empty() {
        block["attrs"] = json!({"language": language});
    }
    block
}
