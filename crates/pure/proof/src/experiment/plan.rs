//! Decides which runs come next. Each stage asks for no more than the verdict still needs.

use std::collections::BTreeSet;

use qarail_runners::{Ending, Selection, Status, Test};

use super::results::Run;
use super::{Experiment, Purpose, RunRequest, Side};

/// Where one broken file stops a whole run, this many are tried one by one.
const MAX_SINGLE_UNITS: usize = 8;
/// A canary is put into this many files.
const MAX_CANARIES: usize = 3;
/// A test that is flaky on the new code gets this many more chances to be flaky on the old.
const FLAKY_REPEATS: u32 = 10;

#[derive(Debug, Clone, Copy)]
pub(super) enum Stage {
    /// Lay each side's tests over the other's code.
    Compare,
    /// If that found no red, look further.
    Widen,
    /// Repeat the tests that decide.
    Repeat,
    /// Look into those whose repeats disagreed with their first run.
    Recheck,
    Done,
}

impl Stage {
    fn next(self) -> Self {
        match self {
            Self::Compare => Self::Widen,
            Self::Widen => Self::Repeat,
            Self::Repeat => Self::Recheck,
            Self::Recheck | Self::Done => Self::Done,
        }
    }
}

impl Experiment {
    /// The runs to make next, in any order or side by side. With none, the experiment is over.
    pub fn next_runs(&mut self) -> Vec<RunRequest> {
        // Code that does not build needs no further look.
        if self.green.suite_load_error().is_some() {
            return Vec::new();
        }
        loop {
            let mut requests = match self.stage {
                Stage::Compare => self.compare(),
                Stage::Widen => self.widen(),
                Stage::Repeat => self.repeat(),
                Stage::Recheck => self.recheck(),
                Stage::Done => return Vec::new(),
            };
            self.stage = self.stage.next();
            requests.retain(|request| {
                // With no change to the code, a red would be the green again.
                let is_pointless = request.side == Side::Red && !self.change.has_code;
                !request.selection.is_empty() && !is_pointless
            });
            if !requests.is_empty() {
                return requests;
            }
        }
    }

    fn compare(&self) -> Vec<RunRequest> {
        let mut requests = Vec::new();
        if self.needs_cross() {
            requests.push(RunRequest::once(Side::Cross, self.cross_selection(), Purpose::First));
        }
        let tests = self.green.tests().filter(|test| self.needs_result_on_old_code(test));
        requests.push(first_red(Selection::units_of(tests)));
        requests
    }

    /// Whether the verdict may depend on how the head's `test` ends on the old code.
    fn needs_result_on_old_code(&self, test: &Test) -> bool {
        match test.status {
            Status::Skipped => self.is_new(test),
            Status::Passed => {
                let is_changed = self.change.units.contains(&*test.unit);
                let has_passed_before = self.status_before(test) == Some(Status::Passed);
                self.rules.needs_red && (is_changed || !has_passed_before)
            }
            Status::Retried | Status::Broken | Status::Failed => true,
        }
    }

    fn needs_cross(&self) -> bool {
        self.change.has_code && self.change.has_tests && self.green.ending() == Ending::Complete
    }

    fn cross_selection(&self) -> Selection {
        if self.change.has_support || self.base.ending() != Ending::Complete {
            return Selection::All;
        }
        let is_in_question =
            |test: &&Test| self.change.units.contains(&*test.unit) || self.is_lost(test);
        Selection::units_of(self.base.passes().filter(is_in_question))
    }

    fn widen(&self) -> Vec<RunRequest> {
        let mut requests = Vec::new();
        let Some(red) = self.first_run(Side::Red) else {
            if self.change.has_support && self.rules.needs_red {
                requests.push(first_red(Selection::All));
            }
            return requests;
        };
        if red.report.ending() != Ending::Complete {
            requests.push(first_red(self.hidden_by_crash(red)));
        }
        let has_red = self.candidates().iter().any(|candidate| !self.lacks_new_name(candidate.red));
        if has_red || !self.rules.needs_red {
            return requests;
        }

        let unreached = self.unreached_in_red();
        let has_several_units = red.selection.units().is_none_or(|units| units.len() > 1);
        if red.report.suite_load_error().is_some() && has_several_units {
            let units: BTreeSet<&str> = unreached.iter().map(|test| &*test.unit).collect();
            for unit in units.into_iter().take(MAX_SINGLE_UNITS) {
                requests.push(first_red(Selection::Units([unit.to_owned()].into())));
            }
        }
        // A runner may also have missed a test because of the way that it was asked for it.
        let is_missed = |test: &&Test| {
            red.report.ending() == Ending::Complete && red.report.load_error(&test.unit).is_none()
        };
        if self.change.has_support || unreached.iter().any(is_missed) {
            requests.push(first_red(Selection::All));
        }
        requests
    }

    /// The tests that `red` ended before it reached, and that may be a red or a regression.
    fn hidden_by_crash(&self, red: &Run) -> Selection {
        let mut hidden = Vec::new();
        for test in self.green.tests() {
            if !red.selection.includes(test) || self.first_result(test, Side::Red).is_some() {
                continue;
            }
            if test.status != Status::Passed || self.status_before(test) != Some(Status::Passed) {
                hidden.push(test);
            }
        }
        Selection::functions_of(hidden)
    }

    fn repeat(&self) -> Vec<RunRequest> {
        let fixed: Vec<&Test> = self.candidates().iter().map(|candidate| candidate.green).collect();
        let mut only_green = Vec::new();
        if fixed.is_empty() {
            only_green = self.unreached_in_red();
            only_green.retain(|test| self.is_new(test));
        }
        let canary = self.canary_selection(&[&fixed[..], &only_green].concat());
        let deciding = [fixed, self.new_failures()].concat();

        // Red, cross and then green is the order that costs the fewest builds in a shared tree.
        let mut requests = self.red_repeats(&deciding);
        if !self.old_failures().is_empty() {
            // The second is for an old test that passes only after those of other files.
            for selection in [self.cross_selection(), Selection::All] {
                requests.push(RunRequest::once(Side::Cross, selection, Purpose::Together));
            }
        }
        let green = Selection::functions_of(deciding.into_iter().chain(only_green));
        requests.push(RunRequest::once(Side::Green, green, Purpose::Alone).times(self.repeats()));
        requests.push(RunRequest::once(Side::Green, canary, Purpose::Canary));
        requests
    }

    /// Tests that first ran apart are repeated apart, since one may crash or break the build.
    fn red_repeats(&self, tests: &[&Test]) -> Vec<RunRequest> {
        let mut requests = Vec::new();
        let mut pending = tests.to_vec();
        for run in self.runs_of(Side::Red, Purpose::First) {
            let has_result = |test: &mut &Test| {
                run.selection.includes(test) && run.report.counterpart(test, &self.green).is_some()
            };
            let together = Selection::functions_of(pending.extract_if(.., has_result));
            requests
                .push(RunRequest::once(Side::Red, together, Purpose::Alone).times(self.repeats()));
        }
        let never_reached = Selection::functions_of(pending);
        requests.push(RunRequest::once(Side::Red, never_reached, Purpose::Alone));
        requests
    }

    /// The tests to run a canary after: those whose passing would decide the verdict.
    fn canary_selection(&self, fixed: &[&Test]) -> Selection {
        let mut tests = fixed.to_vec();
        if !self.rules.needs_red {
            tests
                .extend(self.green.passes().filter(|test| self.change.units.contains(&*test.unit)));
            if let Some(last) = self.green.passes().last() {
                tests.push(last);
            }
        }

        let mut units = BTreeSet::new();
        for test in &tests {
            if units.len() < MAX_CANARIES {
                units.insert(&*test.unit);
            }
        }
        Selection::functions_of(tests.into_iter().filter(|test| units.contains(&*test.unit)))
    }

    fn recheck(&self) -> Vec<RunRequest> {
        let mut requests = self.recheck_candidates();
        requests.extend(self.recheck_failures());
        requests
    }

    /// If no fix was confirmed alone, a test may need the others of its unit to run with it.
    fn recheck_candidates(&self) -> Vec<RunRequest> {
        let candidates = self.candidates();
        if candidates.iter().any(|candidate| self.is_confirmed(candidate.green)) {
            return Vec::new();
        }
        let depends_on_others = |test: &&Test| {
            self.count(test, Side::Red, Purpose::Alone).failed == 0
                || self.count(test, Side::Green, Purpose::Alone).passed == 0
        };
        let tests = candidates.iter().map(|candidate| candidate.green);
        let units = Selection::units_of(tests.filter(depends_on_others));
        vec![
            RunRequest::once(Side::Red, units.clone(), Purpose::Together).times(self.repeats()),
            RunRequest::once(Side::Green, units, Purpose::Together).times(self.repeats()),
        ]
    }

    /// A failure that did not always repeat may be flaky on the old code too, or may be caused by
    /// another test.
    fn recheck_failures(&self) -> Vec<RunRequest> {
        let mut fails_only_among_others = false;
        let mut flaky = Vec::new();
        for test in self.new_failures() {
            let green = self.count(test, Side::Green, Purpose::Alone);
            if green.failed == 0 {
                fails_only_among_others = true;
            } else if green.passed > 0 && !self.has_failed_on_old_code(test) {
                flaky.push(test);
            }
        }

        let flaky = Selection::functions_of(flaky);
        let mut requests =
            vec![RunRequest::once(Side::Red, flaky, Purpose::Alone).times(FLAKY_REPEATS)];
        if fails_only_among_others {
            requests.push(RunRequest::once(Side::Green, Selection::All, Purpose::Together));
        }
        requests
    }

    /// How often a deciding test has to run again after its first run.
    pub(super) fn repeats(&self) -> u32 {
        self.rules.runs - 1
    }
}

fn first_red(selection: Selection) -> RunRequest {
    RunRequest::once(Side::Red, selection, Purpose::First)
}
