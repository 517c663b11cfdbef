//! The rules of proof: from the results of runs to a verdict.
//!
//! An [`Experiment`](experiment::Experiment) asks for test runs on the old and the new code. The
//! runs of HTTP checks are [compared](experiment::ComparedCheck) apart from it. A [`Judgement`]
//! weighs what all of them showed, and a ticket keeps its judgements as [`TicketProofs`]. This crate
//! runs nothing.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_proof::experiment::{CheckRole, ComparedCheck, Findings, Rules};
//! use qarail_proof::{ChangedManifests, Judgement, Provenance, Tally, Verdict};
//!
//! let tally = |failures| {
//!     let mut tally = Tally::new("", "GET /orders");
//!     tally.runs = 5;
//!     tally.failures = failures;
//!     tally
//! };
//! let check = ComparedCheck {
//!     name: "GET /orders".into(),
//!     role: CheckRole::Cited,
//!     requests: Vec::new(),
//!     old: tally(1),
//!     new: tally(0),
//! };
//! let rules = Rules { runs: 5, needs_red: true };
//! let findings = Findings::of_checks(&[check], rules);
//! let judgement = Judgement::new(Provenance::default(), findings, &ChangedManifests::default(), rules)?;
//! assert_eq!(judgement.verdict, Verdict::NotProven, "one failure in five may be chance");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check_file;
pub mod experiment;
mod external;
mod judgement;
mod replay;
mod selector;
pub mod show;
mod stored;
mod symptoms;
mod test_report;
mod ticket;
mod verdict;

pub use check_file::{CheckFile, CheckFileError};
pub use external::ExternalRuns;
pub use judgement::{ChangedManifests, Hosting, Judgement, ListedTest, Provenance};
pub use replay::{Replay, Revision, Tally};
pub use selector::{InvalidSelector, Selector};
pub use stored::{Conditions, RecordedCheck, RecordedTests, StoredCheck, Tests, digest};
pub use test_report::{TestReport, UnjudgedTests};
pub use ticket::{Proof, TicketProofs};
pub use verdict::{Reason, ReasonKind, Verdict};
