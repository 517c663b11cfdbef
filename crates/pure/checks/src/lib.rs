//! The language of HTTP checks.
//!
//! A [`Check`] is a list of requests, each with the role that sends it and the responses that would
//! satisfy it. It carries its own schemas and names no host, so it can be run again long after the
//! document that it came from has changed. This crate only judges: it sends nothing.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_checks::{Expected, Method, Request, Response, Statuses, Step};
//!
//! let mut expected = Expected::new(Statuses::only(200));
//! expected.values.insert("/total".into(), 4100.into());
//! let step = Step::new(Request::new(Method::Get, "/orders/2")?, vec![expected]);
//!
//! let observed = step.judge(&Response::new(200, br#"{"total": 5100}"#.to_vec()))?;
//! assert_eq!(observed.violations[0].message, "`/total`: expected 4100, got 5100");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod check;
mod credentials;
mod curl;
mod definitions;
mod error;
mod expected;
mod generated;
mod judge;
mod media_type;
mod method;
mod outcome;
mod path;
mod request;
mod response;
mod saved;
mod schema;

pub use body::upload;
pub use check::{ANONYMOUS, Check, Step, TokenPlace, Version};
pub use credentials::names_credential;
pub use definitions::Definitions;
pub use error::{CannotJudge, InvalidRequest};
pub use expected::{Content, Expected, Header, Statuses};
pub use generated::{GENERATED_ASSIGNMENT, generated_role};
pub use media_type::is_json;
pub use method::Method;
pub use outcome::{Observed, Outcome, Violation};
pub use request::{Request, encodings, scalar_text};
pub use response::{LOCATION_ID, Response};
pub use saved::{FRESH, Saved};
pub use schema::{Mismatch, Schema};
