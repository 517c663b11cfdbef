//! What a test runner reported.

use std::collections::{BTreeMap, BTreeSet};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use serde::{Deserialize, Serialize};

use crate::{CannotJudge, Outcome};

/// How each test of one run ended. The values are the runner's messages.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TestReport {
    /// The tests that passed.
    pub passed: BTreeSet<String>,
    /// Those in which an assertion failed.
    pub failed: BTreeMap<String, String>,
    /// Those that broke down before they could judge.
    pub errors: BTreeMap<String, String>,
    /// Those that were skipped, or were expected to fail.
    pub skipped: BTreeSet<String>,
}

impl TestReport {
    /// Reads JUnit XML.
    pub fn from_junit(xml: &str) -> Result<Self, CannotJudge> {
        let unreadable = |cause: quick_xml::Error| CannotJudge::Report { cause: cause.to_string() };
        let (mut report, mut reader) = (Self::default(), Reader::from_str(xml));
        reader.config_mut().expand_empty_elements = true;
        let (mut test, mut depth) = (String::new(), 0_usize);
        loop {
            let element = match reader.read_event().map_err(unreadable)? {
                Event::Start(element) => element,
                Event::End(_) => {
                    depth = depth.saturating_sub(1);
                    continue;
                }
                Event::Eof if depth == 0 => break,
                Event::Eof => return Err(CannotJudge::Report { cause: "it is cut off".into() }),
                _ => continue,
            };
            depth += 1;
            let message = || attribute(&element, "message").unwrap_or_default();
            match element.local_name().as_ref() {
                "testcase" => {
                    let parts = ["classname", "name"].map(|name| attribute(&element, name));
                    test = parts.into_iter().flatten().collect::<Vec<_>>().join("::");
                    report.passed.insert(test.clone());
                }
                // A test that passed only when the runner retried it has failed too.
                "failure" | "flakyFailure" => _ = report.failed.insert(test.clone(), message()),
                "error" | "flakyError" => _ = report.errors.insert(test.clone(), message()),
                "skipped" => _ = report.skipped.insert(test.clone()),
                _ => {}
            }
        }
        for test in report.failed.keys().chain(report.errors.keys()).chain(&report.skipped) {
            report.passed.remove(test);
        }
        Ok(report)
    }

    /// The report of a runner that writes none, as if it had run the one test `name`.
    pub fn from_exit_code(name: &str, code: Option<i32>) -> Self {
        let mut report = Self::default();
        match code {
            Some(0) => _ = report.passed.insert(name.to_owned()),
            Some(1) => _ = report.failed.insert(name.to_owned(), "exit status 1".to_owned()),
            _ => {}
        }
        report
    }

    /// What came of a run that ended with `code`.
    pub fn judge(&self, code: Option<i32>) -> Result<Outcome, CannotJudge> {
        if !self.failed.is_empty() {
            return Ok(Outcome::Fails);
        }
        if let Some((test, message)) = self.errors.first_key_value() {
            return Err(CannotJudge::TestError { test: test.clone(), message: message.clone() });
        }
        /// What pytest and unittest end with when they find no test.
        const NO_TESTS: i32 = 5;
        match (code, self.passed.len(), self.skipped.len()) {
            (Some(0), 1.., _) => Ok(Outcome::Passes),
            (Some(0 | NO_TESTS), 0, 0) => Err(CannotJudge::NoTests),
            (Some(0 | NO_TESTS), 0, _) => Err(CannotJudge::AllSkipped),
            (code, ..) => Err(CannotJudge::Crashed { code: code.unwrap_or(-1) }),
        }
    }
}

fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    let attribute = element.try_get_attribute(name).ok()??;
    let text = quick_xml::escape::unescape(&attribute.value).ok()?;
    (!text.is_empty()).then(|| text.into_owned())
}
