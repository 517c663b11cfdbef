//! Looks up what the runs so far say about one test.

use qarail_runners::{Report, Selection, Status, Test, missing_name};

use super::{Experiment, Purpose, Side};

#[derive(Debug)]
pub(super) struct Run {
    pub(super) side: Side,
    pub(super) selection: Selection,
    pub(super) purpose: Purpose,
    pub(super) report: Report,
}

/// How often a test passed and failed in some runs. A run that skipped it counts as neither.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Count {
    pub(super) passed: u32,
    pub(super) failed: u32,
}

/// A test that passes on the new code, and failed in its first run on the old.
#[derive(Debug, Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub(super) green: &'a Test,
    pub(super) red: &'a Test,
}

impl Experiment {
    pub(super) fn first_run(&self, side: Side) -> Option<&Run> {
        self.runs_of(side, Purpose::First).next()
    }

    pub(super) fn runs_of(&self, side: Side, purpose: Purpose) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(move |run| run.side == side && run.purpose == purpose)
    }

    /// The results of `test` in the runs that asked for it. It is a test of the base where `side`
    /// has the old tests, and of the head otherwise.
    fn results<'a, 't>(
        &'a self,
        test: &'t Test,
        side: Side,
        purpose: Purpose,
    ) -> impl Iterator<Item = &'a Test> + use<'a, 't> {
        let origin = if side == Side::Cross { &self.base } else { &self.green };
        let runs = self.runs_of(side, purpose).filter(|run| run.selection.includes(test));
        runs.filter_map(|run| run.report.counterpart(test, origin))
    }

    pub(super) fn first_result(&self, test: &Test, side: Side) -> Option<&Test> {
        self.results(test, side, Purpose::First).next()
    }

    pub(super) fn count(&self, test: &Test, side: Side, purpose: Purpose) -> Count {
        let mut count = Count::default();
        for result in self.results(test, side, purpose) {
            if result.status == Status::Passed {
                count.passed += 1;
            } else if result.status.is_failure() {
                count.failed += 1;
            }
        }
        count
    }

    /// How the head's `test` ended at the base.
    pub(super) fn status_before(&self, test: &Test) -> Option<Status> {
        Some(self.base.counterpart(test, &self.green)?.status)
    }

    /// Whether the head's `test` belongs to a function that the base lacks.
    pub(super) fn is_new(&self, test: &Test) -> bool {
        self.base.row_count(&test.function) == 0
    }

    /// The tests that may show a fix, if their results repeat.
    pub(super) fn candidates(&self) -> Vec<Candidate<'_>> {
        let mut candidates = Vec::new();
        if !self.rules.needs_red {
            return candidates;
        }
        for test in self.green.passes() {
            if let Some(red) = self.first_result(test, Side::Red)
                && matches!(red.status, Status::Failed | Status::Broken)
            {
                candidates.push(Candidate { green: test, red });
            }
        }
        candidates
    }

    /// Whether `red` failed only because the old code lacks a name that the change brings.
    pub(super) fn lacks_new_name(&self, red: &Test) -> bool {
        missing_name(&red.message).is_some_and(|name| self.change.new_names.contains(name))
    }

    /// The tests that pass on the new code, and that the old code was asked for and never reached.
    pub(super) fn unreached_in_red(&self) -> Vec<&Test> {
        let was_asked_for = |test: &Test| {
            self.runs_of(Side::Red, Purpose::First).any(|run| run.selection.includes(test))
        };
        let is_unreached =
            |test: &&Test| was_asked_for(test) && self.first_result(test, Side::Red).is_none();
        self.green.passes().filter(is_unreached).collect()
    }

    /// Whether the head's failing `test` failed in the same way before the change.
    pub(super) fn failed_before(&self, test: &Test) -> bool {
        if self.first_result(test, Side::Red).is_some_and(|red| red.status == Status::Passed) {
            return false;
        }
        // A row that was renumbered, or a test that was moved, is known by its message.
        let has_moved = self.is_new(test) && self.vanished_failures.contains(&signature(test));
        has_moved
            || self.status_before(test).is_some_and(Status::is_failure)
            || self.base.has_failure(&test.function, &test.message)
    }

    /// The failures on the new code that the change may have caused.
    pub(super) fn new_failures(&self) -> Vec<&Test> {
        self.green.failures().filter(|test| !self.failed_before(test)).collect()
    }

    /// Whether `test` failed in any run on the old code.
    pub(super) fn has_failed_on_old_code(&self, test: &Test) -> bool {
        self.status_before(test).is_some_and(Status::is_failure)
            || self.count(test, Side::Red, Purpose::First).failed > 0
            || self.count(test, Side::Red, Purpose::Alone).failed > 0
    }

    /// Whether every repeat of `test` failed on the old code and passed on the new.
    pub(super) fn is_confirmed(&self, test: &Test) -> bool {
        let repeats = self.repeats();
        [Purpose::Alone, Purpose::Together].into_iter().any(|purpose| {
            let red = self.count(test, Side::Red, purpose);
            let green = self.count(test, Side::Green, purpose);
            red.failed >= repeats && red.passed == 0 && green.passed >= repeats && green.failed == 0
        })
    }
}

/// A test's name without its module or class, which stays the same when the test is moved.
pub(super) fn bare_name(test: &Test) -> &str {
    test.function_name().rsplit("::").next().unwrap_or_default()
}

/// What a failing test is known by when it is moved.
pub(super) fn signature(test: &Test) -> String {
    format!("{}\n{}", bare_name(test), test.message)
}
