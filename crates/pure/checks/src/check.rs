use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Expected, Request};

/// What a tool's `role` is set to for a call that sends no credential.
pub const ANONYMOUS: &str = "anonymous";

/// Requests that can be sent again, and what their responses must be.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    version: Version,
    /// What it is about, such as `GET /orders/{id}`.
    pub title: String,
    /// The requests, in the order that they are sent.
    pub steps: Vec<Step>,
}

impl Check {
    /// A check in the present format.
    pub fn new(title: impl Into<String>, steps: Vec<Step>) -> Self {
        Self { version: Version, title: title.into(), steps }
    }
}

/// The format of a stored check. An unknown one is refused, since a reader that skipped what it did
/// not understand would run a weaker check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Version;

impl From<Version> for u32 {
    fn from(Version: Version) -> Self {
        1
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        if number == u32::from(Self) {
            return Ok(Self);
        }
        Err(format!("the check is in format {number}, which this release cannot read"))
    }
}

/// One request of a check.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// The role that sends it. With none it is anonymous.
    pub role: Option<String>,
    /// Where the role's token goes, unless the configuration says otherwise.
    pub token_place: TokenPlace,
    /// What is sent.
    pub request: Request,
    /// The responses that would do. The first that allows the status is the one that applies.
    pub expect: Vec<Expected>,
    /// Unexpected statuses that say nothing about the application, each with the reason. A 404 is
    /// one when the id in the path was a guess.
    pub inconclusive: BTreeMap<u16, String>,
    /// Whether it only prepares later steps, so that a refusal of it leaves them untried.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sets_up: bool,
    /// The values that later steps use, by name: each a JSON pointer, or the name of a header.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub save: BTreeMap<String, String>,
}

impl Step {
    /// An anonymous step.
    pub fn new(request: Request, expect: Vec<Expected>) -> Self {
        let (token_place, inconclusive, save) = Default::default();
        Self { role: None, token_place, request, expect, inconclusive, sets_up: false, save }
    }
}

/// Where a token travels in a request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "in", rename_all = "snake_case")]
pub enum TokenPlace {
    /// In a header.
    Header {
        /// The header's name.
        name: String,
        /// What stands before the token, such as `Bearer` and a space.
        prefix: String,
    },
    /// In the query.
    Query {
        /// The parameter's name.
        name: String,
    },
    /// In a cookie.
    Cookie {
        /// The cookie's name.
        name: String,
    },
}

impl TokenPlace {
    /// The header that `text` describes: `X-Api-Key`, or `Authorization: Token`.
    pub fn header(text: &str) -> Self {
        let (name, scheme) = text.split_once(':').unwrap_or((text, ""));
        let prefix = scheme.split_whitespace().map(|word| format!("{word} ")).collect();
        Self::Header { name: name.trim().to_owned(), prefix }
    }

    /// The name of the header, parameter or cookie.
    pub(crate) fn name(&self) -> &str {
        let (Self::Header { name, .. } | Self::Query { name } | Self::Cookie { name }) = self;
        name
    }
}

impl Default for TokenPlace {
    fn default() -> Self {
        Self::header("Authorization: Bearer")
    }
}
