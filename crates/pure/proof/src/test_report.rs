//! A runner's report as the outcome of a check.

use std::collections::{BTreeMap, BTreeSet};

use qarail_runners::{Ending, Report, Status};
use serde::{Deserialize, Serialize};

use crate::{CannotJudge, Outcome};

/// How each test of one run ended. The values are the runner's messages.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TestReport {
    /// The tests that passed.
    pub passed: BTreeSet<String>,
    /// Those that failed, even if they passed when the runner tried them again.
    pub failed: BTreeMap<String, String>,
    /// Those that could not be loaded, or whose fixtures broke.
    pub errors: BTreeMap<String, String>,
    /// Those that were skipped, or were expected to fail.
    pub skipped: BTreeSet<String>,
}

impl TestReport {
    /// Sorts the tests of a run that can be judged. It fails if `failed` is not empty.
    pub fn judged(report: &Report) -> Result<Self, CannotJudge> {
        /// What pytest and unittest end with when they find no test.
        const NO_TESTS: i32 = 5;

        let sorted = Self::sorted(report);
        if !sorted.failed.is_empty() && report.ending() != Ending::CutShort {
            return Ok(sorted);
        }
        if let Some((test, message)) = sorted.errors.first_key_value() {
            return Err(CannotJudge::TestError { test: test.clone(), message: message.clone() });
        }
        let code = report.exit_code.unwrap_or(-1);
        if report.ending() != Ending::Complete || !matches!(code, 0 | NO_TESTS) {
            return Err(CannotJudge::Crashed { code });
        }
        match (sorted.passed.len(), sorted.skipped.len()) {
            (0, 0) => Err(CannotJudge::NoTests),
            (0, _) => Err(CannotJudge::AllSkipped),
            _ if code == 0 => Ok(sorted),
            _ => Err(CannotJudge::Crashed { code }),
        }
    }

    /// Whether the run passed or failed.
    pub fn outcome(&self) -> Outcome {
        if self.failed.is_empty() { Outcome::Passes } else { Outcome::Fails }
    }

    fn sorted(report: &Report) -> Self {
        let mut sorted = Self::default();
        for test in report.tests() {
            let id = test.id.to_string();
            match test.status {
                Status::Passed => {
                    sorted.passed.insert(id);
                }
                Status::Skipped => {
                    sorted.skipped.insert(id);
                }
                Status::Failed | Status::Retried => {
                    sorted.failed.insert(id, test.message.to_string());
                }
                Status::Broken => {
                    sorted.errors.insert(id, test.message.to_string());
                }
            }
        }
        for error in &report.load_errors {
            let unit = if error.unit.is_empty() { "the tests" } else { &error.unit };
            sorted.errors.insert(unit.to_owned(), error.message.clone());
        }
        sorted
    }
}
