//! The tools that compare two descriptions.

mod classify_breaking;
mod diff_openapi;

use qarail_context::Call;
use qarail_rules::Ruleset;

pub use self::classify_breaking::{ChangeToClassify, Classification, ClassifyBreaking, Verdict};
pub use self::diff_openapi::{DiffOpenapi, Differences};

/// The tools' ruleset: the one asked for, else the project's, else `declared`.
fn ruleset(asked: Option<Ruleset>, call: &Call) -> Ruleset {
    asked.or(call.config().contract.ruleset).unwrap_or(Ruleset::Declared)
}
