//! A request whose values say where they came from, so that it can be made again on other objects.
//!
//! Its texts hold two kinds of placeholder. `qa{{fresh}}001x` is a name that the explorer made up,
//! and `{{@12}}` is a value that an earlier reply gave.

use qarail_checks::FRESH;
use qarail_contract::evidence::Arguments;
use serde_json::{Map, Value};

use crate::endpoint::EndpointId;
use crate::history::EntryId;

/// How many characters tell one made-up name from another.
pub(crate) const SERIAL_LENGTH: usize = 4;

/// A caller's place in the list of them all.
pub(crate) type CallerId = usize;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Draft {
    pub(crate) endpoint: EndpointId,
    pub(crate) caller: CallerId,
    pub(crate) path: Vec<PathValue>,
    pub(crate) query: Map<String, Value>,
    pub(crate) headers: Map<String, Value>,
    pub(crate) body: Option<Value>,
    /// Requests that have to come first, beside those that its values came from.
    pub(crate) after: Vec<EntryId>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct PathValue {
    pub(crate) value: Value,
    pub(crate) owner: Owner,
}

/// Whose object a value names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    /// The explorer made it, or it does not exist.
    Explorer,
    /// It was shown as a part of something that the explorer made.
    Parent,
    /// It is the caller's own account.
    Caller,
    /// Whoever started the exploration has named it.
    Given,
    Others,
}

/// Where in a request a value is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Query,
    Header,
    Body,
}

impl Draft {
    /// The last value of its path that names something of the explorer's.
    pub(crate) fn last_own(&self) -> Option<usize> {
        self.path.iter().rposition(|value| value.owner == Owner::Explorer)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> {
        let path = self.path.iter().map(|value| &value.value);
        path.chain(self.query.values()).chain(self.headers.values()).chain(&self.body)
    }

    /// Every text in it, however deep.
    pub(crate) fn texts(&self) -> Vec<&str> {
        self.values().flat_map(texts_in).collect()
    }

    /// A copy in which `replace` has had the chance to change each text.
    pub(crate) fn with_texts(&self, replace: &impl Fn(&str) -> Value) -> Self {
        let mut copy = self.clone();
        let path = copy.path.iter_mut().map(|value| &mut value.value);
        let others = copy.query.values_mut().chain(copy.headers.values_mut()).chain(&mut copy.body);
        for value in path.chain(others) {
            replace_texts(value, replace);
        }
        copy
    }

    pub(crate) fn into_arguments(self) -> Arguments {
        let path = self.path.into_iter().map(|value| value.value).collect();
        Arguments { path, query: self.query, headers: self.headers, body: self.body }
    }

    /// Sets the value under `keys`, or with no value removes it.
    pub(crate) fn set(&mut self, part: Part, keys: &[String], value: Option<Value>) {
        let Some((last, parents)) = keys.split_last() else {
            self.body = value;
            return;
        };
        let mut members = match part {
            Part::Query => &mut self.query,
            Part::Header => &mut self.headers,
            Part::Body => members_of(self.body.get_or_insert_default()),
        };
        for key in parents {
            members = members_of(members.entry(key).or_insert(Value::Null));
        }
        match value {
            Some(value) => members.insert(last.clone(), value),
            None => members.shift_remove(last),
        };
    }
}

/// The members of `value` or of its first item. Anything else is replaced with an empty object.
fn members_of(value: &mut Value) -> &mut Map<String, Value> {
    if value.as_array().is_some_and(|items| !items.is_empty()) {
        return members_of(&mut value[0]);
    }
    match value {
        Value::Object(members) => members,
        other => {
            *other = Map::new().into();
            members_of(other)
        }
    }
}

pub(crate) fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(members) => members.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

pub(crate) fn replace_texts(value: &mut Value, replace: &impl Fn(&str) -> Value) {
    match value {
        Value::String(text) if text.contains("{{") => *value = replace(text),
        Value::Array(items) => {
            for item in items {
                replace_texts(item, replace);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                replace_texts(member, replace);
            }
        }
        _ => {}
    }
}

/// The serial of each made-up name in `text`, where `word` stands before it.
pub(crate) fn serials_after<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = &'a str> {
    let serials = text.split(word).skip(1).filter_map(|rest| rest.get(..SERIAL_LENGTH));
    serials.filter(|serial| serial.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// The serial of each made-up name in a text of a draft.
pub(crate) fn serials(text: &str) -> impl Iterator<Item = &str> {
    serials_after(text, FRESH)
}

/// The made-up name that has `serial`. Its twelve letters and digits are valid base64 too.
pub(crate) fn name_with(serial: &str) -> String {
    format!("qa{FRESH}{serial}")
}

/// Whether `value` is a made-up name, or an email address at one.
pub(crate) fn is_made_up(value: &Value) -> bool {
    let name = value.as_str().and_then(|text| text.split('@').next()).unwrap_or_default();
    serials(name).next().is_some_and(|serial| name == name_with(serial))
}
