//! Running the application's tests, and running any check again.

mod error;
mod pins;
mod replay;
mod reporting;
mod rerun;
mod run_test;
mod runner;

pub use replay::{Replay, Replayed, ReplayedCheck};
pub use run_test::{RunTest, TestFailure, TestsRun};
