//! The `classify_breaking` tool.

use std::fmt;

use bon::Builder;
use qarail_context::{Call, Code, Effect, Tool, ToolError};
use qarail_rules::{Kind, Ruleset};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Explain why a kind of API change does or does not break clients. It reads no spec.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ClassifyBreaking {
    /// A change from diff_openapi.
    #[builder(into)]
    pub change: ChangeToClassify,
    /// As in diff_openapi.
    pub ruleset: Option<Ruleset>,
}

/// The part of a change that decides its verdict. Its other keys are allowed, and ignored.
#[derive(Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangeToClassify {
    /// Such as endpoint_removed.
    pub kind: String,
}

impl From<Kind> for ChangeToClassify {
    fn from(kind: Kind) -> Self {
        Self { kind: kind.to_string() }
    }
}

/// The result of [`ClassifyBreaking`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Classification {
    /// `unknown` is for a kind that is not in the rule table.
    pub verdict: Verdict,
    /// What the change means for a client.
    pub reason: String,
    /// The kind that was judged.
    pub kind: String,
    /// Whether the verdict is `breaking`.
    pub breaking: bool,
    /// The ruleset that judged it.
    pub ruleset: Ruleset,
}

/// What the rule table says of a kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It breaks clients.
    Breaking,
    /// It does not.
    NonBreaking,
    /// The table does not have it.
    Unknown,
}

impl Tool for ClassifyBreaking {
    const NAME: &str = "classify_breaking";
    const EFFECT: Effect = Effect::Reads;
    type Output = Classification;

    async fn run(self, call: &Call) -> Result<Classification, ToolError> {
        let name = self.change.kind.trim();
        // What was compared is not known here, so a kind that either ruleset calls breaking is.
        let only_wire_breaks =
            |kind: Kind| kind.breaks(Ruleset::Wire) && !kind.breaks(Ruleset::Declared);
        let usual = if name.parse().is_ok_and(only_wire_breaks) {
            Ruleset::Wire
        } else {
            Ruleset::Declared
        };
        let ruleset = self.ruleset.or(call.config().contract.ruleset).unwrap_or(usual);
        if name.is_empty() {
            let remedy = "pass a change as `diff_openapi` returned it";
            return Err(ToolError::new(Code::InvalidArgument, "`change.kind` is blank", remedy));
        }
        let (kind, verdict, reason) = match name.parse::<Kind>() {
            Ok(kind) if kind.breaks(ruleset) => {
                (kind.as_str(), Verdict::Breaking, kind.reason().into())
            }
            Ok(kind) => (kind.as_str(), Verdict::NonBreaking, kind.reason().into()),
            Err(unknown) => (name, Verdict::Unknown, format!("No rule applies: {unknown}")),
        };
        let breaking = verdict == Verdict::Breaking;
        Ok(Classification { verdict, reason, kind: kind.into(), breaking, ruleset })
    }
}

impl fmt::Display for Classification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, ruleset, reason, .. } = self;
        match self.verdict {
            Verdict::Breaking => {
                write!(f, "{kind} is breaking under the {ruleset} ruleset. {reason}")
            }
            Verdict::NonBreaking => {
                write!(f, "{kind} is not breaking under the {ruleset} ruleset. {reason}")
            }
            Verdict::Unknown => f.write_str(reason),
        }
    }
}
