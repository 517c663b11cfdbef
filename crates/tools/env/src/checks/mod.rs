//! Running the application's tests, and running any check again.

mod error;
mod generated;
mod pins;
mod recording;
mod replay;
mod reporting;
mod rerun;
mod run_test;
mod runner;

pub use replay::{Replay, Replayed, ReplayedCheck};
pub use run_test::{RunTest, TestFailure, TestsRun};
