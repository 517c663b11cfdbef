//! YAML 1.2 with merge keys, read from a parser's events into a [`Document`].

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError};
use qarail_fault::StopFlag;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Number;

use super::builder::Builder;
use super::{Data, Document, Letters, Slot, number};
use crate::error::Problem;
use crate::limits::{MAX_ALIASED_VALUES, MAX_DEPTH};

const TOO_DEEP: Problem = Problem::Limit { limit: MAX_DEPTH, what: "levels of nesting" };
/// The parser's anchor id for a value that has no anchor.
const NO_ANCHOR: usize = 0;

pub(super) fn parse(source: &str, stop: &StopFlag) -> Result<Document, (Problem, u32)> {
    let mut reader = Reader::default();
    let options = granit_parser::options! { emit_comments: false };
    for event in Parser::new_from_str_with_options(source, options) {
        let (event, span) =
            event.map_err(|error| (problem(&error), error.marker().line() as u32))?;
        let line = span.start.line() as u32;
        if stop.is_raised() {
            return Err((Problem::Stopped, line));
        }
        reader.read(event, line).map_err(|problem| (problem, line))?;
    }
    match reader.builder.pending[..] {
        [] | [Slot { data: Data::Null, .. }] => Err((Problem::Empty, 1)),
        _ => Ok(reader.builder.finish()),
    }
}

fn problem(error: &ScanError) -> Problem {
    match error.kind() {
        ErrorKind::RecursionLimitExceeded => TOO_DEEP,
        _ => syntax(&error.info()),
    }
}

fn syntax(cause: &str) -> Problem {
    Problem::Syntax { format: "YAML", cause: cause.into() }
}

#[derive(Default)]
struct Reader {
    builder: Builder,
    open: Vec<Container>,
    anchors: FxHashMap<usize, (Slot, Extent)>,
    aliased_values: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum ContainerKind {
    List,
    Map,
}

/// A list or map whose end has not been read yet.
struct Container {
    kind: ContainerKind,
    /// Where its children begin among the builder's pending values.
    start: usize,
    line: u32,
    anchor: usize,
    has_merge_key: bool,
    extent: Extent,
}

/// How large a value would be with its aliases written out. They are shared here, but whatever
/// walks the tree pays for each use.
#[derive(Clone, Copy)]
struct Extent {
    values: usize,
    depth: usize,
}

impl Reader {
    fn read(&mut self, event: Event<'_>, line: u32) -> Result<(), Problem> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_text = !matches!(style, ScalarStyle::Plain { .. })
                    || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                self.scalar(&value, is_text, line);
                self.finished(anchor_id, Extent { values: 1, depth: 0 })
            }
            Event::SequenceStart { anchor_id, .. } => {
                self.open(ContainerKind::List, anchor_id, line)
            }
            Event::MappingStart { anchor_id, .. } => self.open(ContainerKind::Map, anchor_id, line),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, line),
            _ => Ok(()),
        }
    }

    fn scalar(&mut self, text: &str, is_text: bool, line: u32) {
        let builder = &mut self.builder;
        let position = builder.pending.len();
        // Keys are always text, so an unquoted status code is the same as a quoted one.
        if let Some(map) = self.open.last_mut()
            && map.kind == ContainerKind::Map
            && (position - map.start).is_multiple_of(2)
        {
            map.has_merge_key |= !is_text && text == "<<";
            builder.text(text, line);
            return;
        }
        match text {
            _ if is_text => builder.text(text, line),
            "" | "~" | "null" | "Null" | "NULL" => builder.push(Data::Null, line),
            "true" | "false" => builder.push(Data::Bool(text == "true", Letters::Lower), line),
            "True" | "False" => {
                builder.push(Data::Bool(text == "True", Letters::Capitalised), line)
            }
            "TRUE" | "FALSE" => builder.push(Data::Bool(text == "TRUE", Letters::Upper), line),
            _ => match plain_number(text) {
                Some(number) => builder.number(number, Some(text), line),
                None => builder.text(text, line),
            },
        }
    }

    fn open(&mut self, kind: ContainerKind, anchor: usize, line: u32) -> Result<(), Problem> {
        let start = self.builder.pending.len();
        let extent = Extent { values: 1, depth: 1 };
        self.open.push(Container { kind, start, line, anchor, has_merge_key: false, extent });
        if self.open.len() > MAX_DEPTH {
            return Err(TOO_DEEP);
        }
        Ok(())
    }

    fn close(&mut self) -> Result<(), Problem> {
        let Some(container) = self.open.pop() else { return Ok(()) };
        if container.has_merge_key {
            self.merge(container.start);
        }
        match container.kind {
            ContainerKind::Map => self.builder.close_map(container.start, container.line),
            ContainerKind::List => self.builder.close_list(container.start, container.line),
        }
        self.finished(container.anchor, container.extent)
    }

    fn alias(&mut self, anchor: usize, line: u32) -> Result<(), Problem> {
        let &(slot, extent) =
            self.anchors.get(&anchor).ok_or_else(|| syntax("an alias is inside its own anchor"))?;
        self.aliased_values += extent.values;
        if self.aliased_values > MAX_ALIASED_VALUES {
            return Err(Problem::Limit { limit: MAX_ALIASED_VALUES, what: "values from aliases" });
        }
        if self.open.len() + extent.depth > MAX_DEPTH {
            return Err(TOO_DEEP);
        }
        self.builder.push(slot.data, line);
        self.finished(NO_ANCHOR, extent)
    }

    /// Records the anchor of the value that was pushed last, and adds its extent to its parent's.
    fn finished(&mut self, anchor: usize, extent: Extent) -> Result<(), Problem> {
        let pending = &mut self.builder.pending;
        if anchor != NO_ANCHOR
            && let Some(&slot) = pending.last()
        {
            self.anchors.insert(anchor, (slot, extent));
            // The root's key comes just before its value, whether or not that is finished.
            let value_at = self.open.get(1).map_or(pending.len() - 1, |value| value.start);
            let document = &mut self.builder.document;
            if let Some(key) = pending[..value_at].last().and_then(|key| document.text_of(*key))
                && document.keys_with_anchors.last().is_none_or(|last| last != key)
            {
                document.keys_with_anchors.push(key.to_owned());
            }
        }
        match (self.open.last_mut(), &pending[..]) {
            (Some(parent), _) => {
                parent.extent.values += extent.values;
                parent.extent.depth = parent.extent.depth.max(extent.depth + 1);
            }
            // A stray `---` at either end makes an empty document.
            (None, [_, Slot { data: Data::Null, .. }]) => pending.truncate(1),
            (None, [Slot { data: Data::Null, .. }, _]) => {
                pending.remove(0);
            }
            (None, [_, _]) => return Err(syntax("the file holds more than one document")),
            (None, _) => {}
        }
        Ok(())
    }

    /// Replaces `<<` by the entries that it brings in. The map's own keys win, then earlier sources.
    fn merge(&mut self, start: usize) {
        let Builder { document, pending } = &mut self.builder;
        let entries = pending.split_off(start);
        let (merges, own): (Vec<_>, Vec<_>) =
            entries.chunks_exact(2).partition(|entry| document.text_of(entry[0]) == Some("<<"));
        let sources = merges.iter().flat_map(|entry| match entry[1].data {
            Data::List(span) => &document.slots[span.range()],
            _ => &entry[1..],
        });
        let merged = sources.flat_map(|source| match source.data {
            Data::Map(span) => document.slots[span.range()].chunks_exact(2),
            _ => [].chunks_exact(2),
        });
        let mut keys: FxHashSet<_> = own.iter().map(|entry| document.text_of(entry[0])).collect();
        pending.extend(own.iter().copied().flatten());
        for entry in merged {
            if keys.insert(document.text_of(entry[0])) {
                pending.extend(entry);
            }
        }
    }
}

fn plain_number(text: &str) -> Option<Number> {
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        return None;
    }
    let radix = |prefix, radix| u64::from_str_radix(text.strip_prefix(prefix)?, radix).ok();
    let unsigned = text.parse().ok().or_else(|| radix("0x", 16)).or_else(|| radix("0o", 8));
    if let Some(unsigned) = unsigned {
        return Some(Number::from(unsigned));
    }
    if let Ok(signed) = text.parse::<i64>() {
        return Some(Number::from(signed));
    }
    number(text.parse().ok()?)
}
