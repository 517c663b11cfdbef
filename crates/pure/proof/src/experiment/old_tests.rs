//! What became of the tests that passed before the change.

use std::collections::HashSet;

use qarail_runners::{Ending, Report, Status, Test};

use super::record::bare_name;
use super::{Experiment, Findings, Purpose, Side};
use crate::{Mention, Reason, ReasonKind};

impl Experiment {
    /// Whether the base's passing `test` has stopped running. A row that is only renumbered has not.
    pub(super) fn is_lost(&self, test: &Test) -> bool {
        if let Some(now) = self.green.get(&test.id) {
            return now.status == Status::Skipped && self.has_fewer_rows(test);
        }
        self.green.load_error(&test.unit).is_none() && self.has_fewer_rows(test)
    }

    fn has_fewer_rows(&self, test: &Test) -> bool {
        self.green.rows_that_ran(&test.function) < self.base.rows_that_ran(&test.function)
    }

    /// The base's tests that fail on the new code, although the head's own tests do not show it.
    pub(super) fn old_failures(&self) -> Vec<&Test> {
        let is_hidden = |test: &&Test| {
            let fails_at_head = self.green.get(&test.id).is_some_and(|now| now.status.is_failure());
            let cross = self.first_result(test, Side::Cross);
            !fails_at_head && cross.is_some_and(|cross| cross.status.is_failure())
        };
        self.passed_at_base().filter(is_hidden).collect()
    }

    fn passed_at_base(&self) -> impl Iterator<Item = &Test> {
        self.base.tests().filter(|test| test.status == Status::Passed)
    }

    pub(super) fn judge_old_tests(&self, findings: &mut Findings) {
        if let Some(cross) = self.runs_of(Side::Cross, Purpose::First).next() {
            self.judge_cross(&cross.report, findings);
        }
        // After a crash, the tests that were not reached are not lost.
        if self.green.ending() == Ending::Complete {
            self.judge_lost_tests(findings);
        }
    }

    fn judge_cross(&self, cross: &Report, findings: &mut Findings) {
        let mut add = |test: &str, detail, message: &str| {
            findings.reasons.push(Reason::new(ReasonKind::OldTestFails, test, detail, message));
        };
        let mut flaky = Vec::new();
        for test in self.old_failures() {
            let message = self.first_result(test, Side::Cross).map_or("", |cross| &cross.message);
            if self.count(test, Side::Cross, Purpose::Together).passed == 0 {
                add(&test.id, self.how_hidden(test), message);
            } else {
                flaky.push(Mention::new(&test.id, message));
            }
        }
        if self.base.ending() != Ending::Complete {
            // Nothing is known of the tests that the base never reached, so they may have passed.
            for test in cross.tests().filter(|test| test.status.is_failure()) {
                let passes_now =
                    self.green.get(&test.id).is_none_or(|now| !now.status.is_failure());
                if self.base.get(&test.id).is_none() && passes_now {
                    add(&test.id, self.how_hidden(test), &test.message);
                }
            }
        }
        for error in &cross.load_errors {
            if self.base.load_error(&error.unit).is_none()
                && self.green.load_error(&error.unit).is_none()
            {
                add(&error.unit, "the old tests cannot be loaded on the new code", &error.message);
            }
        }
        let has_blamed_a_test =
            cross.ending() == Ending::Crashed && !self.old_failures().is_empty();
        if cross.ending() != Ending::Complete && !has_blamed_a_test {
            add("", "the old tests do not run to their end on the new code", &cross.output);
        }
        findings.flaky.append(&mut flaky);
    }

    /// Why the head's own run does not show that the old `test` fails.
    fn how_hidden(&self, test: &Test) -> &'static str {
        match self.green.get(&test.id).map(|now| now.status) {
            Some(Status::Skipped) => "the change skips this test, which fails on the new code",
            Some(_) => "the change alters this test, whose old version fails on the new code",
            None => "the change removes or renames this test, which fails on the new code",
        }
    }

    /// What the change did to the lost `test`, which would still pass.
    fn removal(&self, test: &Test) -> Fate {
        let is_skipped = self.green.get(&test.id).is_some();
        let is_left_in_place =
            self.green.row_count(&test.function) == 0 && !self.change.units.contains(&*test.unit);
        if is_skipped || is_left_in_place { Fate::SwitchedOff } else { Fate::Removed }
    }

    fn judge_lost_tests(&self, findings: &mut Findings) {
        let new_tests =
            self.green.tests().filter(|test| test.status == Status::Passed && self.is_new(test));
        let new_names: HashSet<&str> = new_tests.map(bare_name).collect();
        // One row stands for all those of its function that share its fate.
        let mut told = HashSet::new();
        for test in self.passed_at_base() {
            let Some(fate) = self.fate(test) else { continue };
            let has_moved = fate != Fate::Skipped && new_names.contains(bare_name(test));
            if has_moved || !told.insert((&test.function, fate)) {
                continue;
            }
            let (kind, detail) = match fate {
                Fate::Removed => {
                    findings.removed.push(Mention::new(&test.id, ""));
                    continue;
                }
                Fate::SwitchedOff => (
                    ReasonKind::SettingsChanged,
                    "the change switches off this test, which would still pass",
                ),
                Fate::Skipped => {
                    (ReasonKind::Regression, "it passed before, and the new code makes it skip")
                }
                Fate::Gone => {
                    (ReasonKind::OldTestFails, "it passed before, and does not run on the new code")
                }
            };
            findings.reasons.push(Reason::new(kind, &test.id, detail, ""));
        }
    }

    /// What became of the base's passing `test`, unless it still runs, or is known to fail.
    fn fate(&self, test: &Test) -> Option<Fate> {
        let is_lost = self.is_lost(test);
        if !self.change.has_code {
            return is_lost.then(|| self.removal(test));
        }
        // With no change to the tests, the head's run is the old tests on the new code.
        let cross = self.runs_of(Side::Cross, Purpose::First).next();
        let (report, result) = match cross {
            Some(cross) if cross.selection.includes(test) => {
                (&cross.report, self.first_result(test, Side::Cross))
            }
            _ if is_lost => (&self.green, self.green.get(&test.id)),
            _ => return None,
        };
        let has_fewer_rows =
            report.rows_that_ran(&test.function) < self.base.rows_that_ran(&test.function);
        let is_explained =
            report.ending() != Ending::Complete || report.load_error(&test.unit).is_some();
        match result.map(|result| result.status) {
            Some(Status::Passed) if is_lost => Some(self.removal(test)),
            Some(Status::Skipped) if is_lost => Some(Fate::Skipped),
            Some(Status::Skipped) | None if has_fewer_rows && !is_explained => Some(Fate::Gone),
            _ => None,
        }
    }
}

/// How a test that passed has stopped running.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fate {
    /// The change removed it, but it would still pass.
    Removed,
    /// It is still there and would still pass, but the change keeps it from running.
    SwitchedOff,
    /// The new code makes it skip.
    Skipped,
    /// Even as it was, it does not run on the new code.
    Gone,
}
