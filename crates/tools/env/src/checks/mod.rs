//! Running the application's tests, running any check again, and proving a fix.

mod error;
mod generated;
mod prove;
mod replay;
mod run_test;

pub use prove::{Prove, Proved};
pub use replay::{Replay, Replayed, ReplayedCheck};
pub use run_test::{RunTest, TestFailure, TestsRun};
