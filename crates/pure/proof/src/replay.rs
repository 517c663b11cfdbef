//! The record of running a finding's checks again.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use qarail_checks::{Check, Observed, Outcome, Violation};
use qarail_policy::git::CommitId;
use serde::{Deserialize, Serialize};

use crate::{Reason, ReasonKind, RecordedTests, TestReport};

/// The most reasons for failure that are kept for one check.
const MAX_REASONS: usize = 5;

/// One replay of all the checks that an envelope cites.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, bon::Builder)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Replay {
    /// When it ended.
    pub at: Timestamp,
    /// Who asked for it.
    pub agent: String,
    /// The commit that it ran on. An external target need not have a checkout.
    pub revision: Option<Revision>,
    /// Whether the target is external, and so may run any commit.
    #[builder(default)]
    pub is_external: bool,
    /// A digest of the checks' files. Only release 1 wrote one.
    #[builder(default)]
    pub pinned: String,
    /// The checks' files that had been changed. Only release 1 wrote any.
    #[builder(default)]
    pub altered: BTreeSet<String>,
    /// The runs of each check, in the order that the envelope cites them.
    pub checks: Vec<Tally>,
}

impl Replay {
    /// The worst outcome among its checks. Failing every time is worse than being flaky.
    pub fn outcome(&self) -> Outcome {
        if self.checks.iter().any(|check| check.outcome() == Outcome::Fails) {
            Outcome::Fails
        } else if self.checks.iter().any(|check| check.outcome() == Outcome::Flaky) {
            Outcome::Flaky
        } else {
            Outcome::Passes
        }
    }

    /// Whether it shows the defect on code that was not broken on purpose.
    pub fn is_red(&self) -> bool {
        let is_baseline = self.revision.as_ref().is_some_and(|revision| revision.is_baseline);
        self.outcome() != Outcome::Passes
            && self.altered.is_empty()
            && (self.is_external || is_baseline)
    }

    /// How often each check ran.
    pub fn runs(&self) -> u32 {
        self.checks.iter().map(|check| check.runs).min().unwrap_or_default()
    }

    /// The share of runs that disagreed with the rest, for the check in which that is largest.
    pub fn flake_rate(&self) -> f64 {
        self.checks.iter().map(Tally::flake_rate).max_by(f64::total_cmp).unwrap_or(0.0)
    }
}

/// The commit that a replay ran on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, bon::Builder)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Revision {
    /// Its id.
    pub commit: CommitId,
    /// Its tree, which commits with the same files share.
    pub tree: String,
    /// The branch, unless HEAD was detached.
    pub branch: Option<String>,
    /// Whether it is code from the default branch's history, with at most test files changed.
    pub is_baseline: bool,
    /// The digests of the test files that differ from the default branch's. Only release 1 wrote any.
    #[builder(default)]
    pub tests: BTreeMap<String, String>,
}

/// The runs of one check in a replay.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tally {
    /// The check's address.
    pub uri: String,
    /// The check's title, such as `GET /orders/{id}`.
    pub title: String,
    /// How often it ran.
    pub runs: u32,
    /// How often it failed.
    pub failures: u32,
    /// Its tests or requests that failed in any run.
    pub failed: BTreeSet<String>,
    /// Those that passed in every run.
    pub passed: BTreeSet<String>,
    /// The messages of the first run that failed.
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

    /// Why it first failed, on one line for each cause.
    pub fn message(&self) -> String {
        self.reasons.join("\n")
    }

    /// What its failures on the new code mean for the change.
    pub(crate) fn refutation(&self) -> Reason {
        let reason = if self.outcome() == Outcome::Fails {
            Reason::new(ReasonKind::StillFails, "the check fails on the new code")
        } else {
            Reason::new(ReasonKind::Flaky, "the check passes only some of the time on the new code")
        };
        reason.with_message(&self.message())
    }

    /// Counts the runs of `later`, which are of the same check.
    pub(crate) fn extend(&mut self, later: &Self) {
        if self.runs == 0 {
            *self = later.clone();
            return;
        }
        self.runs += later.runs;
        self.failures += later.failures;
        self.failed.extend(later.failed.iter().cloned());
        self.passed.retain(|name| later.passed.contains(name));
        if self.reasons.is_empty() {
            self.reasons = later.reasons.clone();
        }
    }

    fn flake_rate(&self) -> f64 {
        let passes = self.runs.saturating_sub(self.failures);
        let minority = passes.min(self.failures);
        f64::from(minority) / f64::from(self.runs.max(1))
    }

    /// Counts one run of the tests of `record`, which ended as `report` says.
    pub fn add_tests(&mut self, record: &RecordedTests, report: TestReport) {
        let mut run = Run { passed: report.passed, ..Run::default() };
        for (test, message) in report.failed {
            run.reasons.push(format!("{test}: {message}"));
            run.failed.insert(test);
        }
        self.add(run);

        // The tests that failed when the check was cited count as failed here too, so the green has
        // to pass them. Otherwise one could be deleted, and another failing test take its place.
        if self.failures > 0 {
            for test in record.failed.keys() {
                if *test != self.title {
                    self.failed.insert(test.clone());
                }
            }
        }
    }

    /// Counts one run of `check`, from what was `observed` at each of its steps.
    pub fn add_requests(&mut self, check: &Check, observed: &[Observed]) {
        let mut run = Run::default();
        for (index, (step, observed)) in check.steps.iter().zip(observed).enumerate() {
            let request = &step.request;
            let name = format!("request {}, {} {}", index + 1, request.method(), request.path());

            // The items of a list count as a test of their own, which an empty list does not pass.
            // Otherwise returning no items would count as fixing them.
            let items = format!("the items of {name}");
            if observed.violations.iter().any(is_in_list_item) {
                run.failed.insert(items);
            } else if !observed.empty_collection {
                run.passed.insert(items);
            }

            if observed.violation_count == 0 {
                run.passed.insert(name);
            } else {
                run.failed.insert(name);
            }
            for violation in &observed.violations {
                run.reasons.push(violation.message.clone());
            }
        }
        self.add(run);
    }

    fn add(&mut self, mut run: Run) {
        run.reasons.truncate(MAX_REASONS);
        self.extend(&Self {
            runs: 1,
            failures: u32::from(!run.failed.is_empty()),
            failed: run.failed,
            passed: run.passed,
            reasons: run.reasons,
            ..Self::new(&self.uri, &self.title)
        });
    }
}

/// The results of one run of a check, by the names of its tests or requests.
#[derive(Default)]
struct Run {
    failed: BTreeSet<String>,
    passed: BTreeSet<String>,
    reasons: Vec<String>,
}

fn is_in_list_item(violation: &Violation) -> bool {
    violation.pointer.split('/').any(|segment| segment.parse::<usize>().is_ok())
}
