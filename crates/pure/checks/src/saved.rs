//! Passing a value from a response to a later request, where `{{name}}` stands for it.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{CannotJudge, InvalidRequest, Response, Step};

/// What stands for a word that is new in each run, so that a check can make things with unique
/// names again and again.
pub const FRESH: &str = "{{fresh}}";

/// The values that the steps of one run have saved so far.
#[derive(Debug, Clone, Default)]
pub struct Saved(BTreeMap<String, Value>);

impl Saved {
    /// The values that a run starts with: only [`FRESH`], as the last six hex digits of `number`.
    pub fn with_fresh(number: u32) -> Self {
        let word = format!("{:06x}", number & 0xff_ffff);
        Self(BTreeMap::from([("fresh".to_owned(), word.into())]))
    }

    /// Takes the values that `step` saves from its `response`.
    pub fn take(&mut self, step: &Step, response: &Response) -> Result<(), CannotJudge> {
        for (name, place) in &step.save {
            let Some(value) = response.value_at(place) else {
                return Err(CannotJudge::NothingToSave { place: place.escape_debug().to_string() });
            };
            self.0.insert(name.clone(), value);
        }
        Ok(())
    }

    /// A copy of `step` in which each `{{name}}` is replaced with its saved value.
    pub fn fill(&self, step: &Step) -> Result<Step, InvalidRequest> {
        let mut step = step.clone();
        if step.request.has_placeholder() {
            step.request.fill(self)?;
        }
        for expected in &mut step.expect {
            for value in expected.values.values_mut() {
                self.fill_json(value);
            }
            for text in &mut expected.lacks {
                *text = self.fill_text(text);
            }
        }
        Ok(step)
    }

    /// Replaces each `{{name}}` in `text` with its value.
    pub(crate) fn fill_text(&self, text: &str) -> String {
        self.fill_encoded(text, str::to_owned)
    }

    /// Replaces each `{{name}}` in `text` with its value, passed through `encode`. An unknown name
    /// stays as it is, and so does a `{{name}}` inside a value.
    pub(crate) fn fill_encoded(&self, text: &str, encode: impl Fn(&str) -> String) -> String {
        let mut pieces = text.split("{{");
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            if let Some((name, rest)) = piece.split_once("}}")
                && let Some(value) = self.0.get(name)
            {
                filled += &match value {
                    Value::String(text) => encode(text),
                    other => encode(&other.to_string()),
                };
                filled += rest;
            } else {
                filled += "{{";
                filled += piece;
            }
        }
        filled
    }

    /// Fills every string in `value`. One that is a single `{{name}}` becomes the saved value
    /// itself, so that a number stays a number.
    pub(crate) fn fill_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => match self.value_of(text) {
                Some(saved) => *value = saved.clone(),
                None => *text = self.fill_text(text),
            },
            Value::Array(items) => {
                for item in items {
                    self.fill_json(item);
                }
            }
            Value::Object(members) => {
                for member in members.values_mut() {
                    self.fill_json(member);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// The saved value, if `text` is a single `{{name}}` and nothing else.
    pub(crate) fn value_of(&self, text: &str) -> Option<&Value> {
        let name = text.strip_prefix("{{")?.strip_suffix("}}")?;
        self.0.get(name)
    }
}
