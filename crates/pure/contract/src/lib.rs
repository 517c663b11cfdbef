//! Compares OpenAPI documents and finds the changes that break clients.
//!
//! Swagger 2.0 and OpenAPI 3.0 to 3.2 are read into one [`Spec`], so documents that mean the same
//! show no change. [`diff`] compares the sets of values that their schemas allow, lists each cause
//! once, and backs a breaking change with a value that shows it.
//!
//! ```
//! use qarail_contract::{Kind, Options, Ruleset, Spec, diff};
//!
//! let old = "
//! openapi: 3.1.0
//! paths:
//!   /rooms:
//!     get:
//!       parameters: [{name: nights, in: query, schema: {type: integer, maximum: 30}}]";
//! let new = old.replace("30", "14");
//!
//! let old = Spec::parse("old.yaml", old.as_bytes())?;
//! let new = Spec::parse("new.yaml", new.as_bytes())?;
//! let report = diff(&old, &new, &Options::new(Ruleset::Wire))?;
//!
//! let change = &report.changes[0];
//! assert_eq!(change.kind, Kind::ParameterConstraintNarrowed);
//! assert_eq!(change.detail, "query parameter `nights` changed `maximum` from `30` to `14`");
//! assert_eq!(change.witness.as_ref().unwrap().value, 15);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The crate does no I/O. For a description in several files, see [`Sources`].

mod diff;
mod document;
mod error;
mod export;
mod graph;
mod limits;
mod read;
mod report;
mod sets;

pub use qarail_fault::{StopFlag, Stopped};
pub use qarail_rules::{Kind, Ruleset, Waiver};

pub use self::diff::{Options, UnknownEndpoint, diff, diff_until};
pub use self::error::{Location, Problem, SpecError};
pub use self::limits::MAX_BYTES;
#[doc(inline)]
pub use self::model::Spec;
pub use self::read::{Progress, Sources, Wanted};
pub use self::report::{Change, Format, Locations, Report, Witness};
pub use self::sets::Side;
pub mod evidence;
pub mod model;
pub mod outline;
