//! Passing a value from a response to a later request, where `{{name}}` stands for it.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{CannotJudge, InvalidRequest, Response, Step};

/// The values that the steps of one run have saved so far.
#[derive(Debug, Clone, Default)]
pub struct Saved(BTreeMap<String, Value>);

impl Saved {
    /// Takes the values that `step` saves from its `response`.
    pub fn take(&mut self, step: &Step, response: &Response) -> Result<(), CannotJudge> {
        if step.save.is_empty() {
            return Ok(());
        }
        let body = response.json().unwrap_or_default();
        for (name, place) in &step.save {
            let value = match place.is_empty() || place.starts_with('/') {
                true => body.pointer(place).filter(|value| !value.is_null()).cloned(),
                false => response.header(place).map(Value::from),
            };
            let absent = || CannotJudge::NothingToSave { place: place.escape_debug().to_string() };
            self.0.insert(name.clone(), value.ok_or_else(absent)?);
        }
        Ok(())
    }

    /// `step` with each saved value in the place of its name.
    pub fn fill(&self, step: &Step) -> Result<Step, InvalidRequest> {
        let mut step = step.clone();
        if !self.0.is_empty() {
            step.request.fill(self)?;
            let values = step.expect.iter_mut().flat_map(|expected| expected.values.values_mut());
            values.for_each(|value| self.in_json(value));
        }
        Ok(step)
    }

    /// `text` with each value as `encode` writes it. What a value holds is never read as a name.
    pub(crate) fn in_text(&self, text: &str, encode: impl Fn(&str) -> String) -> String {
        let mut pieces = text.split("{{");
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |filled, piece| {
            match piece.split_once("}}").and_then(|(name, rest)| Some((self.0.get(name)?, rest))) {
                Some((Value::String(value), rest)) => filled + &encode(value) + rest,
                Some((value, rest)) => filled + &encode(&value.to_string()) + rest,
                None => filled + "{{" + piece,
            }
        })
    }

    /// The value that the whole of `text` stands for.
    pub(crate) fn whole(&self, text: &str) -> Option<&Value> {
        self.0.get(text.strip_prefix("{{")?.strip_suffix("}}")?)
    }

    /// A string that is only a name becomes that value, whatever its type.
    pub(crate) fn in_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                *value = (self.whole(text).cloned())
                    .unwrap_or_else(|| self.in_text(text, str::to_owned).into());
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.in_json(item)),
            Value::Object(members) => members.values_mut().for_each(|item| self.in_json(item)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}
