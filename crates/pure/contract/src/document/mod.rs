//! A JSON or YAML file as a compact tree that remembers lines.

mod builder;
mod json;
mod yaml;

use std::ops::Range;

use qarail_fault::StopFlag;
use serde_json::{Number, Value};

use crate::error::{Problem, SpecError};
use crate::model::Origin;

/// One parsed file: three flat buffers, so that parsing allocates almost nothing.
#[derive(Debug, Default)]
pub(crate) struct Document {
    pub(crate) name: String,
    /// Its position among the files of the description.
    file: u32,
    /// The children of a container lie side by side, a map's as key, value, key, value.
    /// The root comes last.
    slots: Vec<Slot>,
    text: String,
    /// Each number, with its text where that is known.
    numbers: Vec<(Number, Option<Span>)>,
    /// Keys that a map holds twice, with the line of the second.
    pub(crate) repeated_keys: Vec<(String, u32)>,
    /// The keys of the root under which YAML anchors are defined.
    pub(crate) keys_with_anchors: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
struct Slot {
    data: Data,
    line: u32,
}

#[derive(Debug, Clone, Copy)]
enum Data {
    Null,
    Bool(bool, Letters),
    Number(u32),
    Text(Span),
    List(Span),
    Map(Span),
}

/// How YAML has written a boolean.
#[derive(Debug, Clone, Copy)]
enum Letters {
    Lower,
    Capitalised,
    Upper,
}

#[derive(Debug, Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
}

impl Span {
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Document {
    pub(crate) fn parse(
        name: &str,
        file: u32,
        bytes: &[u8],
        stop: &StopFlag,
    ) -> Result<Self, SpecError> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let mut flaw = memchr::memchr(0, text.as_bytes());
        if flaw.is_none() && malformed {
            flaw = text.find(char::REPLACEMENT_CHARACTER);
        }
        if let Some(at) = flaw {
            return Err(Problem::NotText.at(name, text[..at].split('\n').count() as u32));
        }
        let opening = text.trim_start();
        let parsed = match opening.as_bytes().first() {
            // `<<` is YAML's merge key.
            Some(b'<') if !opening.starts_with("<<") => Err((Problem::WebPage, 1)),
            Some(b'/') if opening.starts_with("//") || opening.starts_with("/*") => {
                let cause = "the file starts with a comment, and JSON has none".into();
                Err((Problem::Syntax { format: "JSON", cause }, 1))
            }
            // YAML's flow style opens with a brace too, but is rare enough that JSON's error is shown.
            Some(b'{') => {
                json::parse(&text, stop).or_else(|error| yaml::parse(&text, stop).or(Err(error)))
            }
            _ => yaml::parse(&text, stop),
        };
        let document = parsed.map_err(|(problem, line)| problem.at(name, line))?;
        Ok(Self { name: name.into(), file, ..document })
    }

    pub(crate) fn root(&self) -> Node<'_> {
        Node { document: self, index: self.slots.len() - 1 }
    }

    /// Every map in the file, in no particular order.
    pub(crate) fn maps(&self) -> impl Iterator<Item = Node<'_>> {
        let nodes = (0..self.slots.len()).map(|index| Node { document: self, index });
        nodes.filter(|node| node.is_map())
    }

    fn text_of(&self, slot: Slot) -> Option<&str> {
        match slot.data {
            Data::Text(span) => Some(&self.text[span.range()]),
            _ => None,
        }
    }
}

/// Identifies a [`Node`] among all the files of a description.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct NodeId {
    file: u32,
    slot: u32,
}

/// A value in a [`Document`]. An accessor for the wrong type returns `None` or an empty iterator.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub(crate) document: &'a Document,
    index: usize,
}

impl<'a> Node<'a> {
    fn slot(self) -> Slot {
        self.document.slots[self.index]
    }

    pub(crate) fn origin(self) -> Origin {
        Origin { file: self.document.file, line: self.slot().line, node: self.index as u32 }
    }

    /// The same for a map and for every YAML alias of it.
    pub(crate) fn identity(self) -> NodeId {
        let slot = match self.slot().data {
            Data::Map(Span { start, end }) if start < end => start,
            _ => self.index as u32,
        };
        NodeId { file: self.document.file, slot }
    }

    /// The containers around this value, innermost first.
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        // A container is laid out after its children, so one pass forward meets each in turn.
        let mut inner = self.index;
        (self.index..self.document.slots.len()).filter_map(move |index| {
            let (Data::List(span) | Data::Map(span)) = self.document.slots[index].data else {
                return None;
            };
            if !span.range().contains(&inner) {
                return None;
            }
            inner = index;
            Some(Self { index, ..self })
        })
    }

    pub(crate) fn error(self, problem: Problem) -> SpecError {
        problem.at(&self.document.name, self.slot().line)
    }

    pub(crate) fn is_null(self) -> bool {
        matches!(self.slot().data, Data::Null)
    }

    pub(crate) fn is_map(self) -> bool {
        matches!(self.slot().data, Data::Map(_))
    }

    pub(crate) fn is_list(self) -> bool {
        matches!(self.slot().data, Data::List(_))
    }

    pub(crate) fn as_str(self) -> Option<&'a str> {
        self.document.text_of(self.slot())
    }

    /// A boolean, also where a generator has quoted it or it is spelt as in YAML 1.1.
    pub(crate) fn as_bool(self) -> Option<bool> {
        match self.slot().data {
            Data::Bool(value, _) => Some(value),
            _ => match self.as_str()?.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" => Some(true),
                "false" | "no" | "off" => Some(false),
                _ => None,
            },
        }
    }

    /// A number, also where a generator has quoted it.
    pub(crate) fn as_number(self) -> Option<Number> {
        match self.slot().data {
            Data::Number(index) => Some(self.document.numbers[index as usize].0.clone()),
            _ => self.as_str()?.parse().ok(),
        }
    }

    /// The significant digits of a number that is too large to be kept exactly.
    pub(crate) fn digits_past_64_bits(self) -> Option<String> {
        let Data::Number(index) = self.slot().data else { return None };
        if !may_be_rounded(&self.document.numbers[index as usize].0) {
            return None;
        }
        let text = self.to_text()?;
        let digits = text.split(['e', 'E']).next()?.replace(['+', '-', '.'], "");
        Some(digits.trim_matches('0').to_owned())
    }

    /// Any scalar as it is written, for text that YAML turns into something else when left unquoted.
    pub(crate) fn to_text(self) -> Option<String> {
        match self.slot().data {
            Data::List(_) | Data::Map(_) => None,
            Data::Text(_) => self.as_str().map(String::from),
            Data::Bool(value, Letters::Capitalised) => {
                Some(if value { "True" } else { "False" }.into())
            }
            Data::Bool(value, Letters::Upper) => Some(value.to_string().to_ascii_uppercase()),
            Data::Number(index) if let (_, Some(span)) = self.document.numbers[index as usize] => {
                Some(self.document.text[span.range()].into())
            }
            _ => Some(self.to_value().to_string()),
        }
    }

    pub(crate) fn items(self) -> impl ExactSizeIterator<Item = Self> {
        let range = if let Data::List(span) = self.slot().data { span.range() } else { 0..0 };
        range.map(move |index| Self { index, ..self })
    }

    pub(crate) fn entries(self) -> impl ExactSizeIterator<Item = (&'a str, Self)> {
        let range = if let Data::Map(span) = self.slot().data { span.range() } else { 0..0 };
        range.step_by(2).map(move |index| {
            let key = Self { index, ..self }.as_str().unwrap_or_default();
            (key, Self { index: index + 1, ..self })
        })
    }

    pub(crate) fn get(self, key: &str) -> Option<Self> {
        let Data::Map(span) = self.slot().data else { return None };
        // Reading a document is mostly this, so keys are compared as bytes, and by their length first.
        let text = self.document.text.as_bytes();
        let is_key = |entry: &[Slot]| match entry[0].data {
            Data::Text(name) => {
                name.range().len() == key.len() && text[name.range()] == *key.as_bytes()
            }
            _ => false,
        };
        let position = self.document.slots[span.range()].chunks_exact(2).position(is_key)?;
        Some(Self { index: span.range().start + 2 * position + 1, ..self })
    }

    pub(crate) fn str(self, key: &str) -> Option<&'a str> {
        self.get(key)?.as_str()
    }

    pub(crate) fn flag(self, key: &str) -> bool {
        self.get(key).and_then(Self::as_bool).unwrap_or(false)
    }

    /// The items of the list under `key`.
    pub(crate) fn list(self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.get(key).into_iter().flat_map(Self::items)
    }

    /// The entries of the map under `key`.
    pub(crate) fn map(self, key: &str) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        self.get(key).into_iter().flat_map(Self::entries)
    }

    pub(crate) fn to_value(self) -> Value {
        match self.slot().data {
            Data::Null => Value::Null,
            Data::Bool(value, _) => value.into(),
            Data::Number(_) => self.as_number().into(),
            Data::Text(_) => self.as_str().into(),
            Data::List(_) => self.items().map(Self::to_value).collect(),
            Data::Map(_) => self.entries().map(|(key, value)| (key, value.to_value())).collect(),
        }
    }
}

/// Whether a number is past the integers of 64 bits, or is the least of them, which its neighbours
/// below are rounded to.
fn may_be_rounded(number: &Number) -> bool {
    let is_least = number.as_i64() == Some(i64::MIN);
    is_least || (number.is_f64() && number.as_f64().is_some_and(|it| it.abs() >= i64::MAX as f64))
}

/// A finite float as a JSON number. Whole ones become integers, so that `1.0` equals `1`.
pub(crate) fn number(value: f64) -> Option<Number> {
    if value.fract() == 0.0 && value.abs() < i64::MAX as f64 {
        Some((value as i64).into())
    } else {
        Number::from_f64(value)
    }
}
