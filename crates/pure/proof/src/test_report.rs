//! A runner's report as the outcome of a check.

use std::collections::{BTreeMap, BTreeSet};

use qarail_fault::{Code, Fault};
use qarail_runners::{Ending, Report, Status};
use serde::{Deserialize, Serialize};

/// What pytest and unittest exit with when they find no test.
const EXIT_NO_TESTS: i32 = 5;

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
    /// The results of a run, or the reason why it shows neither a pass nor a failure. The run
    /// failed if `failed` is not empty.
    pub fn judged(report: &Report) -> Result<Self, UnjudgedTests> {
        let results = Self::by_status(report);
        if !results.failed.is_empty() && report.ending() != Ending::CutShort {
            return Ok(results);
        }
        if let Some((test, message)) = results.errors.first_key_value() {
            return Err(UnjudgedTests::TestError { test: test.clone(), message: message.clone() });
        }
        let code = report.exit_code.unwrap_or(-1);
        if report.ending() != Ending::Complete || !matches!(code, 0 | EXIT_NO_TESTS) {
            return Err(UnjudgedTests::Crashed { code });
        }
        if results.passed.is_empty() && results.skipped.is_empty() {
            return Err(UnjudgedTests::NoTests);
        }
        if results.passed.is_empty() {
            return Err(UnjudgedTests::AllSkipped);
        }
        if code != 0 {
            return Err(UnjudgedTests::Crashed { code });
        }
        Ok(results)
    }

    fn by_status(report: &Report) -> Self {
        let mut results = Self::default();
        for test in report.tests() {
            let id = test.id.to_string();
            match test.status {
                Status::Passed => {
                    results.passed.insert(id);
                }
                Status::Skipped => {
                    results.skipped.insert(id);
                }
                Status::Failed | Status::Retried => {
                    results.failed.insert(id, test.message.to_string());
                }
                Status::Broken => {
                    results.errors.insert(id, test.message.to_string());
                }
            }
        }
        for error in &report.load_errors {
            let unit = error.unit.as_deref().unwrap_or("the tests");
            results.errors.insert(unit.to_owned(), error.message.clone());
        }
        results
    }
}

/// A run that shows neither that its tests pass nor that they fail.
#[derive(Debug, Clone, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each field is")]
pub enum UnjudgedTests {
    #[error("unable to judge: no test was collected")]
    NoTests,
    #[error("unable to judge: every test was skipped")]
    AllSkipped,
    #[error("unable to judge: `{test}` broke down before an assertion could fail: {message}")]
    TestError { test: String, message: String },
    #[error("unable to judge: the runner ended with status {code}, and no test failed")]
    Crashed { code: i32 },
    #[error("unable to judge: the JUnit report cannot be read: {cause}")]
    Report { cause: String },
    #[error("unable to judge: the reports are larger than {mebibytes} MiB in all")]
    LargeReports { mebibytes: usize },
}

impl Fault for UnjudgedTests {
    fn code(&self) -> Code {
        match self {
            Self::NoTests => Code::NotFound,
            Self::LargeReports { .. } => Code::Limit,
            _ => Code::Unavailable,
        }
    }

    fn remedy(&self) -> String {
        match self {
            Self::NoTests => "name a file or a test that exists, as the runner would be given it",
            Self::AllSkipped => "see to whatever the tests need in order to run",
            Self::TestError { .. } | Self::Crashed { .. } => {
                "mend the cause, which the runner's output shows; only a failed assertion counts"
            }
            Self::LargeReports { .. } => {
                "select fewer tests, or keep their output out of the reports"
            }
            Self::Report { .. } => "ask the operator to check `junit` under `target.tests`",
        }
        .to_owned()
    }
}
