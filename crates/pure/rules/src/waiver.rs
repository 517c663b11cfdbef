//! Breaking changes that the configuration accepts.

use std::fmt;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Kind;

/// A breaking change that has been accepted: it is still shown, but no longer fails a diff.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "Entry")]
#[schemars(with = "Entry")]
pub struct Waiver {
    target: Target,
    reason: String,
    expires: Option<Date>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Target {
    Id(String),
    Place { kind: Kind, path: String, method: Option<String> },
}

impl Waiver {
    /// Whether this waives the change with `id` and `kind`, as it affects the operation at `method`
    /// and `path`. The expiry date is not checked.
    pub fn covers(&self, id: &str, kind: Kind, method: &str, path: &str) -> bool {
        match &self.target {
            Target::Id(waived_id) => waived_id.eq_ignore_ascii_case(id),
            Target::Place { kind: waived_kind, path: waived_path, method: waived_method } => {
                *waived_kind == kind
                    && waived_path == path
                    && waived_method.as_ref().is_none_or(|waived| waived == method)
            }
        }
    }

    /// Why the change was accepted.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// The last day on which the waiver holds.
    pub fn expires(&self) -> Option<Date> {
        self.expires
    }
}

/// Names what is waived, as the configuration does.
impl fmt::Display for Waiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.target {
            Target::Id(id) => f.write_str(id),
            Target::Place { kind, path, method: None } => write!(f, "{kind} on {path}"),
            Target::Place { kind, path, method: Some(method) } => {
                write!(f, "{kind} on {method} {path}")
            }
        }
    }
}

/// An accepted breaking change, named by `id`, or by `kind` and `path`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// The `id` of one change.
    id: Option<String>,
    /// A kind of change; needs `path`.
    kind: Option<Kind>,
    /// A path as the report prints it: `/orders/{id}`, or `GET /orders/{id}` for one method.
    path: Option<String>,
    /// Why the change is accepted.
    reason: String,
    /// The last day on which the waiver holds, as YYYY-MM-DD.
    expires: Option<String>,
}

impl TryFrom<Entry> for Waiver {
    type Error = &'static str;

    fn try_from(entry: Entry) -> Result<Self, Self::Error> {
        let target = match (entry.id, entry.kind, entry.path) {
            (Some(id), None, None) => Target::Id(id.trim().into()),
            (None, Some(kind), Some(path)) => match path.trim().split_once(' ') {
                Some((method, path)) if !method.starts_with('/') => Target::Place {
                    kind,
                    path: path.trim().into(),
                    method: Some(method.to_ascii_uppercase()),
                },
                _ => Target::Place { kind, path: path.trim().into(), method: None },
            },
            _ => return Err("a waiver needs either `id`, or both `kind` and `path`"),
        };
        if entry.reason.trim().is_empty() {
            return Err("a waiver needs a `reason` that is not blank");
        }
        let expires = entry.expires.map(|date| date.trim().parse()).transpose();
        let expires = expires.map_err(|_| "a waiver's `expires` must be a day, as YYYY-MM-DD")?;
        Ok(Self { target, reason: entry.reason, expires })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    #[test]
    fn covers_only_what_it_names() {
        let entry = json!({"kind": "endpoint_removed", "path": "get /a", "reason": "unused"});
        let waiver: Waiver = from_value(entry).unwrap();
        assert!(waiver.covers("x", Kind::EndpointRemoved, "GET", "/a"));
        assert!(!waiver.covers("x", Kind::EndpointRemoved, "PUT", "/a"));
        assert!(!waiver.covers("x", Kind::EndpointRemoved, "GET", "/a/b"));
        assert!(!waiver.covers("x", Kind::SecurityAdded, "GET", "/a"));
    }

    #[test]
    fn refuses_entries_that_are_unclear() {
        let refusal = |entry: Value| from_value::<Waiver>(entry).unwrap_err().to_string();
        assert!(refusal(json!({"kind": "undecided", "reason": "r"})).contains("both `kind` and"));
        assert!(refusal(json!({"id": "x", "reason": " "})).contains("not blank"));
        assert!(refusal(json!({"id": "x", "reason": "r", "expires": "1/2/27"})).contains("YYYY"));
        assert!(refusal(json!({"id": "x"})).contains("missing field `reason`"));
        assert!(refusal(json!({"id": "x", "reason": "r", "til": 1})).contains("unknown field"));
    }
}
