//! What a step expects of its response: statuses, headers and content.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::media_type::normalised;

/// One response that would satisfy a step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Expected {
    /// The statuses that this applies to.
    pub status: Statuses,
    /// What its headers must be. Others are allowed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<Header>,
    /// The forms that its body may take. With none, any will do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub content: Vec<Content>,
    /// The values that its JSON body must have, by JSON pointer.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, Value>,
    /// Texts that must be nowhere in its body.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<String>,
}

impl Expected {
    /// Any response with one of these statuses.
    pub fn new(status: Statuses) -> Self {
        Self {
            status,
            headers: Vec::new(),
            content: Vec::new(),
            values: BTreeMap::new(),
            lacks: Vec::new(),
        }
    }
}

/// A range of statuses that includes both of its ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are the two ends")]
pub struct Statuses {
    pub min: u16,
    pub max: u16,
}

impl Statuses {
    /// Every success.
    pub const SUCCESS: Self = Self { min: 200, max: 299 };
    /// Every status that is not a server's error.
    pub const NO_SERVER_ERROR: Self = Self { min: 200, max: 499 };

    /// The range that holds `status` and no other.
    pub fn only(status: u16) -> Self {
        Self { min: status, max: status }
    }

    /// Whether `status` is one of them.
    pub fn contains(self, status: u16) -> bool {
        (self.min..=self.max).contains(&status)
    }
}

impl fmt::Display for Statuses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { min, max } = self;
        if min == max { write!(f, "{min}") } else { write!(f, "{min} to {max}") }
    }
}

/// A rule for one header of a response.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Header {
    /// The header's name, which is matched in any case.
    pub name: String,
    /// Whether a response without the header is a violation.
    pub required: bool,
    /// A JSON Schema that its text must satisfy, read as a string, a number or a list.
    pub schema: Value,
}

impl Header {
    /// A rule for the header `name`.
    pub fn new(name: impl Into<String>, required: bool, schema: Value) -> Self {
        Self { name: name.into(), required, schema }
    }
}

/// A body in one media type.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Content {
    /// In lower case and without `charset`. It may be a range, such as `image/*`.
    pub media_type: String,
    /// A JSON Schema 2020-12 that refers to nothing outside itself.
    pub schema: Value,
    /// Where the body is a list, or a page of one: the JSON pointer of that list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub collection: Option<String>,
}

impl Content {
    /// A body of `media_type` that satisfies `schema`.
    pub fn new(media_type: &str, schema: Value) -> Self {
        Self { media_type: normalised(media_type), schema, collection: None }
    }
}
