//! Decides which runs come next. Each stage asks for no more than the verdict still needs.

use std::collections::BTreeSet;

use qarail_runners::{Ending, Selection, Status, Test};

use super::{Experiment, Purpose, Side, Trial};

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
    Settle,
    Done,
}

impl Experiment {
    /// The runs to make next, in any order or side by side. With none, the experiment is over.
    pub fn next_trials(&mut self) -> Vec<Trial> {
        // Code that does not build needs no further look.
        if self.green.load_error("").is_some() {
            return Vec::new();
        }
        loop {
            let (mut trials, next) = match self.stage {
                Stage::Compare => (self.compare(), Stage::Widen),
                Stage::Widen => (self.widen(), Stage::Repeat),
                Stage::Repeat => (self.repeat(), Stage::Settle),
                Stage::Settle => (self.settle(), Stage::Done),
                Stage::Done => return Vec::new(),
            };
            self.stage = next;
            trials.retain(|trial| {
                // With no change to the code, a red would be the green again.
                let is_pointless = trial.side == Side::Red && !self.change.has_code;
                !trial.selection.is_empty() && !is_pointless
            });
            if !trials.is_empty() {
                return trials;
            }
        }
    }

    fn compare(&self) -> Vec<Trial> {
        let may_be_red = |test: &&Test| match test.status {
            Status::Skipped => self.is_new(test),
            Status::Passed => {
                let is_changed = self.change.units.contains(&*test.unit);
                self.rules.needs_red
                    && (is_changed || self.status_before(test) != Some(Status::Passed))
            }
            _ => true,
        };
        let red = Selection::units_of(self.green.tests().filter(may_be_red));
        let mut trials = Vec::new();
        if self.needs_cross() {
            trials.push(trial(Side::Cross, self.cross_selection(), Purpose::First, 1));
        }
        trials.push(trial(Side::Red, red, Purpose::First, 1));
        trials
    }

    fn needs_cross(&self) -> bool {
        self.change.has_code && self.change.has_tests && self.green.ending() == Ending::Complete
    }

    fn cross_selection(&self) -> Selection {
        if self.change.has_support || self.base.ending() != Ending::Complete {
            return Selection::All;
        }
        let is_in_question = |test: &&Test| {
            test.status == Status::Passed
                && (self.change.units.contains(&*test.unit) || self.is_lost(test))
        };
        Selection::units_of(self.base.tests().filter(is_in_question))
    }

    fn widen(&self) -> Vec<Trial> {
        let mut trials = Vec::new();
        let whole_red = trial(Side::Red, Selection::All, Purpose::First, 1);
        let Some(red) = self.runs_of(Side::Red, Purpose::First).next() else {
            if self.change.has_support && self.rules.needs_red {
                trials.push(whole_red);
            }
            return trials;
        };
        if red.report.ending() != Ending::Complete {
            // A crash hides the tests after it, and any of them may be a red or a regression.
            let is_hidden = |test: &&Test| {
                red.selection.includes(test) && self.first_result(test, Side::Red).is_none()
            };
            let hidden: Vec<&Test> = self.green.tests().filter(is_hidden).collect();
            let is_in_question = |test: &&Test| {
                test.status != Status::Passed || self.status_before(test) != Some(Status::Passed)
            };
            let rest = Selection::functions_of(hidden.into_iter().filter(is_in_question));
            trials.push(trial(Side::Red, rest, Purpose::First, 1));
        }
        let has_red = self.candidates().iter().any(|(_, red)| !self.lacks_new_name(red));
        if has_red || !self.rules.needs_red {
            return trials;
        }

        let unreached = self.unreached_in_red();
        let has_several_units = red.selection.units().is_none_or(|units| units.len() > 1);
        if red.report.load_error("").is_some() && has_several_units {
            let units: BTreeSet<&str> = unreached.iter().map(|test| &*test.unit).collect();
            for unit in units.into_iter().take(MAX_SINGLE_UNITS) {
                let selection = Selection::Units([unit.to_owned()].into());
                trials.push(trial(Side::Red, selection, Purpose::First, 1));
            }
        }
        // A runner may also have missed a test for the way that it was asked for it.
        let is_missed = |test: &&Test| {
            red.report.ending() == Ending::Complete && red.report.load_error(&test.unit).is_none()
        };
        if self.change.has_support || unreached.iter().any(is_missed) {
            trials.push(whole_red);
        }
        trials
    }

    fn repeat(&self) -> Vec<Trial> {
        let mut deciding: Vec<&Test> =
            self.candidates().into_iter().map(|(test, _)| test).collect();
        let mut only_green = Vec::new();
        if deciding.is_empty() {
            only_green = self.unreached_in_red();
            only_green.retain(|test| self.is_new(test));
        }
        let canary = self.canary_selection(&[&deciding[..], &only_green].concat());
        deciding.extend(self.new_failures());

        let repeats = self.rules.runs - 1;
        // The order spares a compiler, whose runs share one tree, the most builds.
        let mut trials = Vec::new();
        // Tests that first ran apart are repeated apart, since one may crash or break the build.
        let mut pending = deciding.clone();
        for run in self.runs_of(Side::Red, Purpose::First) {
            let has_result = |test: &&Test| {
                run.selection.includes(test) && run.report.twin(test, &self.green).is_some()
            };
            let (together, rest): (Vec<&Test>, _) = pending.into_iter().partition(has_result);
            trials.push(trial(
                Side::Red,
                Selection::functions_of(together),
                Purpose::Alone,
                repeats,
            ));
            pending = rest;
        }
        trials.push(trial(Side::Red, Selection::functions_of(pending), Purpose::Alone, 1));
        let green = Selection::functions_of(deciding.into_iter().chain(only_green));
        if !self.old_failures().is_empty() {
            // The second is for an old test that passes only after those of other files.
            for selection in [self.cross_selection(), Selection::All] {
                trials.push(trial(Side::Cross, selection, Purpose::Together, 1));
            }
        }
        trials.push(trial(Side::Green, green, Purpose::Alone, repeats));
        trials.push(trial(Side::Green, canary, Purpose::Canary, 1));
        trials
    }

    /// The tests to run a canary after: those whose passing would decide the verdict.
    fn canary_selection(&self, fixed: &[&Test]) -> Selection {
        let mut tests = fixed.to_vec();
        if !self.rules.needs_red {
            let passed = || self.green.tests().filter(|test| test.status == Status::Passed);
            tests.extend(passed().filter(|test| self.change.units.contains(&*test.unit)));
            tests.extend(passed().last());
        }
        let mut units = BTreeSet::new();
        tests.retain(|test| {
            if units.len() < MAX_CANARIES {
                units.insert(&*test.unit);
            }
            units.contains(&*test.unit)
        });
        Selection::functions_of(tests)
    }

    fn settle(&self) -> Vec<Trial> {
        let mut trials = Vec::new();
        let candidates = self.candidates();
        let depends_on_others = |test: &Test| {
            self.count(test, Side::Red, Purpose::Alone).failed == 0
                || self.count(test, Side::Green, Purpose::Alone).passed == 0
        };
        if !candidates.iter().any(|(test, _)| self.is_confirmed(test)) {
            let tests = candidates.iter().map(|(test, _)| *test);
            let units = Selection::units_of(tests.filter(|test| depends_on_others(test)));
            for side in [Side::Red, Side::Green] {
                trials.push(trial(side, units.clone(), Purpose::Together, self.rules.runs - 1));
            }
        }

        let mut fails_only_among_others = false;
        let mut unsteady = Vec::new();
        for test in self.new_failures() {
            let green = self.count(test, Side::Green, Purpose::Alone);
            if green.failed == 0 {
                fails_only_among_others = true;
            } else if green.passed > 0 && !self.has_failed_on_old_code(test) {
                unsteady.push(test);
            }
        }
        trials.push(trial(
            Side::Red,
            Selection::functions_of(unsteady),
            Purpose::Alone,
            FLAKY_REPEATS,
        ));
        if fails_only_among_others {
            trials.push(trial(Side::Green, Selection::All, Purpose::Together, 1));
        }
        trials
    }

    pub(super) fn has_failed_on_old_code(&self, test: &Test) -> bool {
        self.status_before(test).is_some_and(Status::is_failure)
            || [Purpose::First, Purpose::Alone]
                .into_iter()
                .any(|purpose| self.count(test, Side::Red, purpose).failed > 0)
    }
}

fn trial(side: Side, selection: Selection, purpose: Purpose, times: u32) -> Trial {
    Trial { side, selection, purpose, times }
}
