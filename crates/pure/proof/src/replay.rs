//! The record of running a finding's checks again.

use std::collections::BTreeSet;

use jiff::Timestamp;
use qarail_policy::git::CommitId;
use serde::{Deserialize, Serialize};

use crate::{Pins, RecordedTests, TestReport};
use qarail_checks::{Check, Observed, Outcome};

/// One replay of all the checks that an envelope cites.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, bon::Builder)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Replay {
    /// When it ended.
    pub at: Timestamp,
    /// Who asked for it.
    pub agent: String,
    /// What was checked out. An external target need not have a checkout.
    pub revision: Option<Revision>,
    /// Whether the target is external, and so may run any commit.
    #[builder(default)]
    pub is_external: bool,
    /// A digest of all the pins that it ran with. Equal ones ran the same checks.
    #[builder(default)]
    pub pinned: String,
    /// The pinned files that were neither as the checks had them nor as the default branch has.
    #[builder(default)]
    pub altered: BTreeSet<String>,
    /// What came of each check.
    pub checks: Vec<Tally>,
}

impl Replay {
    /// What came of it. A check that fails every time outweighs one that fails now and then.
    pub fn outcome(&self) -> Outcome {
        let any = |outcome| self.checks.iter().any(|check| check.outcome() == outcome);
        [Outcome::Fails, Outcome::Flaky].into_iter().find(|it| any(*it)).unwrap_or(Outcome::Passes)
    }

    /// Whether it shows the cited checks failing on code that nobody broke for the purpose.
    pub fn is_red(&self) -> bool {
        self.outcome() != Outcome::Passes
            && self.altered.is_empty()
            && (self.is_external || self.revision.as_ref().is_some_and(|it| it.is_baseline))
    }

    /// How often each check ran.
    pub fn runs(&self) -> u32 {
        self.checks.iter().map(|check| check.runs).min().unwrap_or_default()
    }

    /// The share of runs that disagreed with the rest, for the check in which that is largest.
    pub fn flake_rate(&self) -> f64 {
        let rate = |Tally { runs, failures, .. }: &Tally| {
            f64::from(runs.saturating_sub(*failures).min(*failures)) / f64::from(*runs.max(&1))
        };
        self.checks.iter().map(rate).fold(0.0, f64::max)
    }
}

/// A commit that was checked out with nothing uncommitted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, bon::Builder)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Revision {
    /// The commit.
    pub commit: CommitId,
    /// Its tree, which commits with the same files share.
    pub tree: String,
    /// The branch, unless HEAD was detached.
    pub branch: Option<String>,
    /// Whether it is code from the default branch's history, with at most test files changed.
    pub is_baseline: bool,
    /// The test files that it has changed since that history, other than the pinned ones.
    #[builder(default)]
    pub tests: Pins,
}

/// The runs of one check in a replay.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tally {
    /// The check's address.
    pub uri: String,
    /// What it is about.
    pub title: String,
    /// How often it ran.
    pub runs: u32,
    /// How often it failed.
    pub failures: u32,
    /// Its tests or requests that failed in any run.
    pub failed: BTreeSet<String>,
    /// Those that passed in every run.
    pub passed: BTreeSet<String>,
    /// Why it first failed.
    pub reasons: Vec<String>,
}

impl Tally {
    /// The check at `uri`, before its first run.
    pub fn new(uri: impl Into<String>, title: impl Into<String>) -> Self {
        Self { uri: uri.into(), title: title.into(), ..Self::default() }
    }

    /// Whether all its runs passed, all failed, or neither.
    pub fn outcome(&self) -> Outcome {
        match self.failures {
            0 => Outcome::Passes,
            failures if failures == self.runs => Outcome::Fails,
            _ => Outcome::Flaky,
        }
    }

    /// Counts a run of the tests of `record` that could be judged.
    pub fn add_tests(&mut self, record: &RecordedTests, report: TestReport) {
        let reasons = report.failed.iter().map(|(test, message)| format!("{test}: {message}"));
        self.add(report.failed.keys().cloned().collect(), report.passed, reasons);
        // So that leaving out the test that was cited does not let another stand in for it.
        let cited = record.failed.keys().filter(|name| **name != self.title && self.failures > 0);
        self.failed.extend(cited.cloned());
    }

    /// Counts a run in which the steps of `check` met `observed`.
    pub fn add_requests(&mut self, check: &Check, observed: &[Observed]) {
        let (mut failed, mut passed) = (BTreeSet::new(), BTreeSet::new());
        for (number, (step, observed)) in (1..).zip(check.steps.iter().zip(observed)) {
            let request =
                format!("request {number}, {} {}", step.request.method(), step.request.path());
            // Items count apart, so that emptying a list does not pass for mending what it held.
            let items = format!("the items of {request}");
            let is_index = |segment: &str| segment.parse::<usize>().is_ok();
            if observed.violations.iter().any(|it| it.pointer.split('/').any(is_index)) {
                failed.insert(items);
            } else if !observed.empty_collection {
                passed.insert(items);
            }
            if observed.violation_count == 0 { &mut passed } else { &mut failed }.insert(request);
        }
        let violations = observed.iter().flat_map(|step| &step.violations);
        self.add(failed, passed, violations.map(|violation| violation.message.clone()));
    }

    fn add(
        &mut self,
        failed: BTreeSet<String>,
        mut passed: BTreeSet<String>,
        reasons: impl Iterator<Item = String>,
    ) {
        const MAX_REASONS: usize = 5;
        if self.runs > 0 {
            passed.retain(|name| self.passed.contains(name));
        }
        if self.reasons.is_empty() {
            self.reasons.extend(reasons.take(MAX_REASONS));
        }
        self.runs += 1;
        self.failures += u32::from(!failed.is_empty());
        self.failed.extend(failed);
        self.passed = passed;
    }
}
