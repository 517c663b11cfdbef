//! Links between tickets.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::TicketKey;

const PREFIX: &str = "Link: ";

/// A link from one ticket to another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Link {
    /// Reads as "this ticket TYPE the other".
    #[serde(rename = "type")]
    pub kind: LinkType,
    /// The other ticket.
    pub to: TicketKey,
}

impl Link {
    /// A link of `kind` to the ticket `to`.
    pub fn new(kind: LinkType, to: TicketKey) -> Self {
        Self { kind, to }
    }

    /// The comment that stands for this link where a tracker has no such link of its own.
    pub fn comment(&self) -> String {
        format!("{PREFIX}{} {}", self.kind, self.to)
    }

    /// The same comment with the key as code, so that the tracker does not show a back-reference on
    /// the other ticket.
    pub fn one_sided_comment(&self) -> String {
        format!("{PREFIX}{} `{}`", self.kind, self.to)
    }

    /// Reads either of those comments.
    pub fn from_comment(comment: &str) -> Option<Self> {
        let (kind, to) = comment.trim().strip_prefix(PREFIX)?.split_once(' ')?;
        let kind = serde_json::from_value(kind.into()).ok()?;
        let to = to.trim_matches('`').parse().ok()?;
        Some(Self { kind, to })
    }
}

/// How one ticket stands to another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "the names say it all")]
#[non_exhaustive]
pub enum LinkType {
    Duplicates,
    #[default]
    Relates,
    Blocks,
    BlockedBy,
    RegressionOf,
    CausedBy,
}

impl fmt::Display for LinkType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
