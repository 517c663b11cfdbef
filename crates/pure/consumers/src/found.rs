//! The results of a search.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a search found in one file.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Found {
    /// The callers, by line.
    pub callers: Vec<Caller>,
    /// The lines near them that read the field.
    pub field_reads: Vec<FieldRead>,
}

/// A line that seems to call the endpoint.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Caller {
    /// Its number, from 1.
    pub line: usize,
    /// Its text, or the start of that.
    pub text: String,
    /// How it names the endpoint.
    pub kind: Kind,
    /// The method that it sends, where the code says.
    pub method: Option<String>,
    /// How sure the match is. It is low for another method than the one asked for.
    pub confidence: Confidence,
}

/// A line near a caller that reads the field.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FieldRead {
    /// Its number, from 1.
    pub line: usize,
    /// Its text, or the start of that.
    pub text: String,
}

/// How a line names an endpoint.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// It spells the URL.
    Url,
    /// It calls a function that is named after the operation.
    Client,
    /// It declares the server's own route.
    Route,
}

/// How sure a match is.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    /// It might be.
    Low,
    /// It is, if a guess about a base address or a value holds.
    Medium,
    /// Every segment is accounted for.
    High,
}

impl fmt::Display for Confidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
