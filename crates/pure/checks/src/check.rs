//! A check as it is stored: a title and its steps.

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
    /// The artifact that holds its [`Definitions`](crate::Definitions), while it shares them with other
    /// checks. It cannot be judged until they are given back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub definitions_at: Option<String>,
}

impl Check {
    /// A check in the present format.
    pub fn new(title: impl Into<String>, steps: Vec<Step>) -> Self {
        Self { version: Version, title: title.into(), steps, definitions_at: None }
    }
}

/// The format of a stored check. An unknown one is refused, since a reader that skipped what it did
/// not understand would run a weaker check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Version;

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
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
    /// What is sent, without the role's token.
    pub request: Request,
    /// The responses that would do. The first that allows the status is the one that applies.
    pub expect: Vec<Expected>,
    /// Unexpected statuses that say nothing about the application, each with the reason. A 404 is
    /// one when the id in the path was a guess.
    pub inconclusive: BTreeMap<u16, String>,
    /// Whether it only prepares later steps, so that the check cannot be judged if it is refused.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sets_up: bool,
    /// The values that later steps use, by name: each a JSON pointer, or the name of a header.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub save: BTreeMap<String, String>,
}

impl Step {
    /// An anonymous step.
    pub fn new(request: Request, expect: Vec<Expected>) -> Self {
        Self {
            role: None,
            token_place: TokenPlace::default(),
            request,
            expect,
            inconclusive: BTreeMap::new(),
            sets_up: false,
            save: BTreeMap::new(),
        }
    }

    /// Whether it has neither a role nor a credential of its own.
    pub fn is_anonymous(&self) -> bool {
        let mut bare = self.request.clone();
        bare.withhold_credentials(&self.token_place);
        self.role.is_none() && bare == self.request
    }
}

/// Where a token travels in a request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "in", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each has the name of its header, parameter or cookie")]
pub enum TokenPlace {
    Header {
        name: String,
        /// What stands before the token, such as `Bearer` and a space.
        prefix: String,
    },
    Query {
        name: String,
    },
    Cookie {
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
        match self {
            Self::Header { name, .. } | Self::Query { name } | Self::Cookie { name } => name,
        }
    }
}

impl Default for TokenPlace {
    fn default() -> Self {
        Self::header("Authorization: Bearer")
    }
}
