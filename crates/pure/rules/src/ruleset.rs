//! The two definitions of a breaking change.

use std::fmt;
use std::str::FromStr;

use qarail_fault::{Code, Fault};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The question that decides whether a change is breaking.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline, extend("type" = "string"))]
#[expect(missing_docs, reason = "docs on variants would turn a plain `enum` schema into a `oneOf`")]
#[non_exhaustive]
pub enum Ruleset {
    Wire,
    Declared,
}

impl Ruleset {
    /// Every ruleset.
    pub const ALL: &[Self] = &[Self::Wire, Self::Declared];

    /// The name used in arguments, results and the configuration.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Wire => "wire",
            Self::Declared => "declared",
        }
    }

    /// The question that this ruleset asks.
    pub fn question(self) -> &'static str {
        match self {
            Self::Wire => "Does a client written against the old document still work with the new?",
            Self::Declared => "Does the new document keep all that the old one documents?",
        }
    }
}

impl fmt::Display for Ruleset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Ruleset {
    type Err = UnknownRuleset;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .iter()
            .copied()
            .find(|ruleset| ruleset.as_str().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| UnknownRuleset(name.into()))
    }
}

/// A name that is not a [`Ruleset`].
#[derive(Debug, Clone, thiserror::Error)]
#[error("unknown ruleset `{0}`, expected `wire` or `declared`")]
pub struct UnknownRuleset(String);

impl Fault for UnknownRuleset {
    fn code(&self) -> Code {
        Code::InvalidArgument
    }

    fn remedy(&self) -> String {
        "use `wire` or `declared`".into()
    }
}
