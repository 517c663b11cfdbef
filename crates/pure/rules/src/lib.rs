//! The kinds of API change and their verdicts under each ruleset.
//!
//! This is the one table that the diff, `classify_breaking` and the rule reference all read. It is
//! apart from the engine so that the configuration can name rulesets and waivers without linking it.
//!
//! ```
//! use qarail_rules::{Kind, Ruleset};
//!
//! let kind: Kind = "response_enum_widened".parse()?;
//! assert!(kind.breaks(Ruleset::Wire));
//! assert!(!kind.breaks(Ruleset::Declared));
//! # Ok::<(), qarail_rules::UnknownKind>(())
//! ```

mod kind;
mod ruleset;
mod waiver;

pub use kind::{Kind, UnknownKind};
pub use ruleset::{Ruleset, UnknownRuleset};
pub use waiver::Waiver;
