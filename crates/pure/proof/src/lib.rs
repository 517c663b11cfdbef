//! Checks as self-contained data, their outcomes, and the rule of red, then green.
//!
//! A [`Check`] is a list of requests, each with the role that sends it and the responses that would
//! satisfy it. It carries its own schemas and names no host, so it can be run again long after the
//! document that it came from has changed. [`Tests`] are the other kind of check. A
//! [`Claim`] that a commit fixes a finding is judged by the [`Replay`]s of its checks. This crate
//! only judges: it sends and runs nothing.
//!
//! ```
//! use qarail_proof::{Expected, Method, Request, Response, Statuses, Step};
//!
//! let mut expected = Expected::new(Statuses::only(200));
//! expected.values.insert("/total".into(), 4100.into());
//! let step = Step::new(Request::new(Method::Get, "/orders/2")?, vec![expected]);
//!
//! let observed = step.judge(&Response::new(200, br#"{"total": 5100}"#.to_vec()))?;
//! assert_eq!(observed.violations[0].message, "`/total`: expected 4100, got 5100");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod curl;
mod error;
mod expected;
mod judge;
mod junit;
mod outcome;
mod passing;
mod pins;
mod replay;
mod request;
mod response;
mod rule;
mod schema;
mod selector;
mod stored;
mod wording;

pub use check::{ANONYMOUS, Check, Step, TokenPlace};
pub use error::{CannotJudge, InvalidRequest};
pub use expected::{Content, Expected, Header, Statuses};
pub use junit::TestReport;
pub use outcome::{Observed, Outcome, Violation};
pub use passing::Saved;
pub use pins::{Pins, TestFiles, digest, pin};
pub use replay::{Replay, Revision, Tally};
pub use request::{Method, Request, names_credential, scalar_text};
pub use response::{Response, is_json};
pub use rule::{Claim, Gap, Proof};
pub use selector::{InvalidSelector, Selector};
pub use stored::{Conditions, RecordedCheck, RecordedTests, StoredCheck, Tests};
pub use wording::{NOT_VERIFIED, Subject};
