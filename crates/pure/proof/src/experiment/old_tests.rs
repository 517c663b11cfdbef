//! What became of the tests that passed before the change.

use std::collections::HashSet;

use qarail_runners::{Ending, Report, Status, Test};

use super::results::bare_name;
use super::{Experiment, Findings, Purpose, Side};
use crate::{ListedTest, Reason, ReasonKind};

impl Experiment {
    /// Whether the base's passing `test` has stopped running. A row that is only renumbered has not.
    pub(super) fn is_lost(&self, test: &Test) -> bool {
        if let Some(now) = self.green.get(&test.id) {
            return now.status == Status::Skipped && self.has_fewer_rows(&self.green, test);
        }
        self.green.load_error(&test.unit).is_none() && self.has_fewer_rows(&self.green, test)
    }

    /// Whether `report` ran fewer rows of the function of `test` than the base did.
    fn has_fewer_rows(&self, report: &Report, test: &Test) -> bool {
        report.rows_that_ran(&test.function) < self.base.rows_that_ran(&test.function)
    }

    /// The base's tests that fail on the new code, although the head's own tests do not show it.
    pub(super) fn old_failures(&self) -> Vec<&Test> {
        let is_hidden = |test: &&Test| {
            let cross = self.first_result(test, Side::Cross);
            !self.fails_at_head(test) && cross.is_some_and(|cross| cross.status.is_failure())
        };
        self.base.passes().filter(is_hidden).collect()
    }

    fn fails_at_head(&self, test: &Test) -> bool {
        self.green.get(&test.id).is_some_and(|now| now.status.is_failure())
    }

    pub(super) fn judge_old_tests(&self, findings: &mut Findings) {
        if let Some(cross) = self.first_run(Side::Cross) {
            self.judge_cross(&cross.report, findings);
        }
        // After a crash, the tests that were not reached are not lost.
        if self.green.ending() == Ending::Complete {
            self.judge_lost_tests(findings);
        }
    }

    fn judge_cross(&self, cross: &Report, findings: &mut Findings) {
        let old_failures = self.old_failures();
        for test in &old_failures {
            let Some(failure) = self.first_result(test, Side::Cross) else { continue };
            if self.count(test, Side::Cross, Purpose::Together).passed == 0 {
                findings.reasons.push(self.hidden_failure(test).with_message(&failure.message));
            } else {
                findings.flaky.push(ListedTest::new(&test.id, &failure.message));
            }
        }
        if self.base.ending() != Ending::Complete {
            // Nothing is known of the tests that the base never reached, so they may have passed.
            for test in cross.failures() {
                if self.base.get(&test.id).is_none() && !self.fails_at_head(test) {
                    findings.reasons.push(self.hidden_failure(test).with_message(&test.message));
                }
            }
        }

        for error in &cross.load_errors {
            if !self.base.shares_load_error(error) && !self.green.shares_load_error(error) {
                let detail = "the old tests cannot be loaded on the new code";
                let reason = Reason::new(ReasonKind::OldTestFails, detail);
                findings.reasons.push(reason.about_load_error(error));
            }
        }
        let has_crashed_in_a_test = cross.ending() == Ending::Crashed && !old_failures.is_empty();
        if cross.ending() != Ending::Complete && !has_crashed_in_a_test {
            let detail = "the old tests do not run to their end on the new code";
            let reason = Reason::new(ReasonKind::OldTestFails, detail);
            findings.reasons.push(reason.with_message(&cross.output));
        }
    }

    /// The reason for the old `test`, which fails although the head's own run does not show it.
    fn hidden_failure(&self, test: &Test) -> Reason {
        let detail = match self.green.get(&test.id).map(|now| now.status) {
            Some(Status::Skipped) => "the change skips this test, which fails on the new code",
            Some(_) => "the change alters this test, whose old version fails on the new code",
            None => "the change removes or renames this test, which fails on the new code",
        };
        Reason::new(ReasonKind::OldTestFails, detail).about(&test.id)
    }

    /// What the change did to the lost `test`, which would still pass.
    fn removed_or_switched_off(&self, test: &Test) -> Loss {
        let is_skipped = self.green.get(&test.id).is_some();
        let is_left_in_place =
            self.green.row_count(&test.function) == 0 && !self.change.units.contains(&*test.unit);
        if is_skipped || is_left_in_place { Loss::SwitchedOff } else { Loss::Removed }
    }

    fn judge_lost_tests(&self, findings: &mut Findings) {
        let new_tests = self.green.passes().filter(|test| self.is_new(test));
        let new_names: HashSet<&str> = new_tests.map(bare_name).collect();
        // One row stands for all those of its function that were lost in the same way.
        let mut reported = HashSet::new();
        for test in self.base.passes() {
            let Some(loss) = self.loss(test) else { continue };
            let has_moved = loss != Loss::Skipped && new_names.contains(bare_name(test));
            if has_moved || !reported.insert((&test.function, loss)) {
                continue;
            }
            let reason = match loss {
                Loss::Removed => {
                    findings.removed.push(ListedTest::new(&test.id, ""));
                    continue;
                }
                Loss::SwitchedOff => Reason::new(
                    ReasonKind::SettingsChanged,
                    "the change switches off this test, which would still pass",
                ),
                Loss::Skipped => Reason::new(
                    ReasonKind::Regression,
                    "it passed before, and the new code makes it skip",
                ),
                Loss::NotRun => Reason::new(
                    ReasonKind::OldTestFails,
                    "it passed before, and does not run on the new code",
                ),
            };
            findings.reasons.push(reason.about(&test.id));
        }
    }

    /// What became of the base's passing `test`, unless it still runs, or is known to fail.
    fn loss(&self, test: &Test) -> Option<Loss> {
        let is_lost = self.is_lost(test);
        if !self.change.has_code {
            return if is_lost { Some(self.removed_or_switched_off(test)) } else { None };
        }
        let (report, result) = match self.first_run(Side::Cross) {
            Some(cross) if cross.selection.includes(test) => {
                (&cross.report, self.first_result(test, Side::Cross))
            }
            // With no change to the tests, the head's run is the old tests on the new code.
            _ if is_lost => (&self.green, self.green.get(&test.id)),
            _ => return None,
        };
        let has_fewer_rows = self.has_fewer_rows(report, test);
        let is_explained =
            report.ending() != Ending::Complete || report.load_error(&test.unit).is_some();
        match result.map(|result| result.status) {
            Some(Status::Passed) if is_lost => Some(self.removed_or_switched_off(test)),
            Some(Status::Skipped) if is_lost => Some(Loss::Skipped),
            Some(Status::Skipped) | None if has_fewer_rows && !is_explained => Some(Loss::NotRun),
            _ => None,
        }
    }
}

/// How a test that passed has stopped running.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Loss {
    /// The change removed it, but it would still pass.
    Removed,
    /// It is still there and would still pass, but the change keeps it from running.
    SwitchedOff,
    /// The new code makes it skip.
    Skipped,
    /// Even as it was, it does not run on the new code.
    NotRun,
}
