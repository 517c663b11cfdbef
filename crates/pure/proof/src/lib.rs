//! The rules of proof: from the results of runs to a verdict.
//!
//! An [`Experiment`](experiment::Experiment) asks for test runs on the old and the new code, and a
//! [`Judgement`] weighs what they showed. A ticket is judged by a [`Claim`], which pairs a
//! [`Replay`] of its checks that failed with one that passed. This crate runs nothing.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_proof::{Claim, Fix, Gap};
//!
//! let claim = Claim { fix: Fix::OnTarget { checked_out: None }, flake_runs: 3 };
//! let gaps: Vec<Gap> = claim.prove(&[]).unwrap_err();
//! assert!(!gaps.is_empty(), "nothing is proven without a replay");
//! ```

pub mod experiment;
mod pins;
mod replay;
mod rule;
mod selector;
pub mod show;
mod stored;
mod test_report;
mod verdict;
mod wording;

pub use pins::{Pins, TestFiles, digest, pin};
pub use replay::{Replay, Revision, Tally};
pub use rule::{Claim, Fix, Gap, Proof};
pub use selector::{InvalidSelector, Selector};
pub use stored::{Conditions, RecordedCheck, RecordedTests, StoredCheck, Tests};
pub use test_report::{TestReport, UnjudgedTests};
pub use verdict::{
    ChangedManifests, Judgement, ListedTest, Provenance, Reason, ReasonKind, Verdict,
};
pub use wording::{NOT_VERIFIED, Subject};
