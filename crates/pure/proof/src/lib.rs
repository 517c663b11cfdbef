//! Checks as self-contained data, their outcomes, and the rule of red, then green.
//!
//! A `Check` is a list of requests, each with the role that sends it and the responses that would
//! satisfy it. It carries its own schemas and names no host, so it can be run again long after the
//! document that it came from has changed. `Tests` are the other kind of check. A `Claim` that a
//! commit fixes a finding is judged by the `Replay`s of its checks. This crate only judges: it
//! sends and runs nothing.
//!
//! The items shown here are the ones that tools take or return. The rest, which the example uses,
//! serve qarail's own crates: they are hidden, and may change in any release.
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
pub mod experiment;
mod judge;
mod outcome;
mod passing;
mod pins;
mod replay;
mod request;
mod response;
mod rule;
mod schema;
mod selector;
pub mod show;
mod stored;
mod test_report;
mod verdict;
mod wording;

pub use error::InvalidRequest;
pub use outcome::{Outcome, Violation};
pub use request::Method;
pub use verdict::{ChangedManifests, Judgement, Mention, Reason, ReasonKind, Setting, Verdict};

#[doc(hidden)]
pub use self::{
    check::{ANONYMOUS, Check, Step, TokenPlace},
    error::CannotJudge,
    expected::{Content, Expected, Header, Statuses},
    outcome::Observed,
    passing::Saved,
    pins::{Pins, TestFiles, digest, pin},
    replay::{Replay, Revision, Tally},
    request::{Request, names_credential, scalar_text},
    response::{Response, is_json},
    rule::{Claim, Gap, Proof},
    selector::{InvalidSelector, Selector},
    stored::{Conditions, RecordedCheck, RecordedTests, StoredCheck, Tests},
    test_report::TestReport,
    wording::{NOT_VERIFIED, Subject},
};
