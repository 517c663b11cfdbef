//! Turns the runs of a finished experiment into findings about the head's tests. The base's tests
//! are judged in `old_tests.rs`.

use std::collections::HashSet;

use qarail_runners::{CANARY, Ending, Report, Status, Test};

use super::results::{Candidate, bare_name};
use super::{Experiment, Findings, NoVerdict, Purpose, Side};
use crate::{ListedTest, Reason, ReasonKind};

impl Experiment {
    /// What the runs show, once [`next_runs`](Self::next_runs) asks for no more.
    pub fn conclude(&self) -> Result<Findings, NoVerdict> {
        let mut findings = Findings {
            passed: self.green.count(Status::Passed),
            skipped: self.green.count(Status::Skipped),
            has_crashed: self.green.ending() != Ending::Complete,
            has_code: self.change.has_code,
            has_tests: self.change.has_tests,
            skipped_new_test: self.skipped_new_test(),
            unrun_files: Some(self.change.unrun_files.clone()),
            ..Findings::default()
        };
        self.check_canaries()?;
        self.judge_loading(&mut findings)?;
        self.judge_exit_status(&mut findings);
        self.judge_skips(&mut findings);
        self.judge_failures(&mut findings);
        // A run that ended early can refute a change, but it cannot prove one.
        if findings.has_crashed && findings.reasons.is_empty() {
            return Err(NoVerdict::incomplete(&self.green));
        }

        self.judge_reds(&mut findings);
        self.judge_unreached(&mut findings);
        self.judge_old_tests(&mut findings);
        findings.compared = self.count_compared(&findings);
        Ok(findings)
    }

    /// A test that the change brings, and that ran on neither side.
    fn skipped_new_test(&self) -> Option<NoVerdict> {
        for test in self.green.tests().filter(|test| test.status == Status::Skipped) {
            let is_added =
                self.green.row_count(&test.function) > self.base.row_count(&test.function);
            let is_changed_module =
                test.is_skipped_module() && self.change.units.contains(&*test.unit);
            let red = self.first_result(test, Side::Red);
            let has_run_on_old_code = red.is_some_and(|red| red.status != Status::Skipped);
            if (is_added || is_changed_module) && !has_run_on_old_code {
                let message = test.message.to_string();
                return Some(NoVerdict::Skipped { test: test.id.to_string(), message });
            }
        }
        None
    }

    fn check_canaries(&self) -> Result<(), NoVerdict> {
        for run in self.runs_of(Side::Green, Purpose::Canary) {
            if run.report.passes().any(|test| test.id.contains(CANARY)) {
                return Err(NoVerdict::CanaryPassed);
            }
        }
        Ok(())
    }

    fn judge_loading(&self, findings: &mut Findings) -> Result<(), NoVerdict> {
        let old_units: HashSet<&str> = self.base.tests().map(|test| &*test.unit).collect();
        for error in &self.green.load_errors {
            let reason = match error.unit.as_deref() {
                Some(unit) if self.base.load_error(unit).is_some() => {
                    if self.change.units.contains(unit) {
                        return Err(NoVerdict::Unloadable { message: error.message.clone() });
                    }
                    findings.failed_before.push(ListedTest::new(unit, &error.message));
                    continue;
                }
                Some(unit) if !old_units.contains(unit) => Reason::new(
                    ReasonKind::StillFails,
                    "these tests cannot be loaded on the new code",
                ),
                // `Experiment::new` has refused a suite that loads on neither side.
                Some(_) | None => Reason::new(
                    ReasonKind::Regression,
                    "the tests loaded before, and cannot be loaded now",
                ),
            };
            findings.reasons.push(reason.about_load_error(error));
        }
        Ok(())
    }

    fn judge_exit_status(&self, findings: &mut Findings) {
        if findings.passed > 0
            && fails_with_no_cause(&self.green)
            && !fails_with_no_cause(&self.base)
        {
            let detail = "no test fails, but the runner does, and it did not before";
            let reason = Reason::new(ReasonKind::Regression, detail);
            findings.reasons.push(reason.with_message(&self.green.output));
        }
    }

    fn judge_skips(&self, findings: &mut Findings) {
        for test in self.green.tests().filter(|test| test.status == Status::Skipped) {
            let red = self.first_result(test, Side::Red);
            if self.is_new(test) && red.is_some_and(|red| red.status.is_failure()) {
                let detail = "it fails on the old code, and the new code skips it";
                let reason = Reason::new(ReasonKind::StillFails, detail);
                findings.reasons.push(reason.about(&test.id).with_message(&test.message));
            }
        }
    }

    fn judge_failures(&self, findings: &mut Findings) {
        for test in self.green.failures() {
            if self.failed_before(test) {
                findings.failed_before.push(ListedTest::new(&test.id, &test.message));
            } else if let Some(reason) = self.reason_for_failure(test) {
                findings.reasons.push(reason.about(&test.id).with_message(&test.message));
            } else {
                findings.flaky.push(ListedTest::new(&test.id, &test.message));
            }
        }
    }

    /// Why the failure of `test` counts against the change. It does not if the test is flaky
    /// whatever the change.
    fn reason_for_failure(&self, test: &Test) -> Option<Reason> {
        let alone = self.count(test, Side::Green, Purpose::Alone);
        let together = self.count(test, Side::Green, Purpose::Together);
        let always_fails = alone.passed == 0 || (alone.failed == 0 && together.passed == 0);
        if !always_fails {
            let has_become_flaky = alone.failed > 0 && !self.has_failed_on_old_code(test);
            if self.is_new(test) || has_become_flaky {
                return Some(flaky_on_new_code());
            }
            return None;
        }

        let passes_on_old_code = self.count(test, Side::Red, Purpose::First).passed > 0
            || self.count(test, Side::Red, Purpose::Alone).passed > 0;
        let reason = if test.status == Status::Retried {
            flaky_on_new_code()
        } else if self.status_before(test) == Some(Status::Passed) {
            Reason::new(ReasonKind::Regression, "it passed before the change, and fails now")
        } else if passes_on_old_code {
            Reason::new(ReasonKind::Regression, "it passes on the old code, and fails on the new")
        } else {
            Reason::new(ReasonKind::StillFails, "it fails on the new code as it does on the old")
        };
        Some(reason)
    }

    fn judge_reds(&self, findings: &mut Findings) {
        for Candidate { green: test, red } in self.candidates() {
            let listed = ListedTest::new(&test.id, &red.message);
            let is_confirmed = self.is_confirmed(test);
            if is_confirmed && self.lacks_new_name(red) {
                let detail =
                    "on the old code it fails only for lack of a name that the change adds";
                let reason = Reason::new(ReasonKind::RedDidNotLoad, detail);
                findings.weak_reds.push(reason.about(&test.id).with_message(&red.message));
                findings.weakly_fixed.push(listed);
            } else if is_confirmed {
                findings.fixed.push(listed);
            } else if self.is_new_and_flaky(test) {
                findings.reasons.push(flaky_on_new_code().about(&test.id));
            } else {
                let detail = "it went from red to green, but not every time";
                let reason = Reason::new(ReasonKind::Flaky, detail);
                findings.flaky_reds.push(reason.about(&test.id).with_message(&red.message));
                findings.flaky.push(listed);
            }
        }
    }

    /// Whether `test` is new, and its repeats on the new code both passed and failed.
    fn is_new_and_flaky(&self, test: &Test) -> bool {
        let green = self.count(test, Side::Green, Purpose::Alone);
        self.is_new(test) && green.passed > 0 && green.failed > 0
    }

    /// Looks at the tests that pass on the new code and could not run on the old.
    fn judge_unreached(&self, findings: &mut Findings) {
        if !self.rules.needs_red {
            return;
        }
        let old_names: HashSet<&str> = self.base.tests().map(bare_name).collect();
        // A file that does not load is one reason, however many tests it holds.
        let mut reported = HashSet::new();
        for test in self.unreached_in_red() {
            let is_new = self.is_new(test) && !old_names.contains(bare_name(test));
            let Some(reason) = self.why_unreached(test, is_new) else { continue };
            if is_new && self.is_new_and_flaky(test) {
                findings.reasons.push(flaky_on_new_code().about(&test.id));
            } else if is_new {
                findings.weakly_fixed.push(ListedTest::new(&test.id, &reason.message));
            }
            if reported.insert(reason.test.clone()) {
                findings.weak_reds.push(reason);
            }
        }
    }

    /// Why the last red run that was asked for `test` has no result for it.
    fn why_unreached(&self, test: &Test, is_new: bool) -> Option<Reason> {
        let runs = self.runs_of(Side::Red, Purpose::First);
        let red = &runs.filter(|run| run.selection.includes(test)).last()?.report;
        let did_not_load = |detail| Reason::new(ReasonKind::RedDidNotLoad, detail);
        if let Some(error) = red.load_error(&test.unit) {
            let reason = did_not_load("the new tests cannot be loaded on the old code");
            return Some(reason.about_load_error(error));
        }
        if red.ending() == Ending::CutShort {
            let reason = did_not_load("on the old code the run ends early, in no certain test");
            return Some(reason.with_message(&red.output));
        }
        if is_new {
            return Some(did_not_load("it does not exist without the new code").about(&test.id));
        }
        None
    }

    /// How many tests pass on both sides, apart from those that `findings` name.
    fn count_compared(&self, findings: &Findings) -> usize {
        let mut listed: HashSet<&str> =
            findings.fixed.iter().map(|fixed| fixed.test.as_str()).collect();
        listed.extend(findings.reasons.iter().filter_map(|reason| reason.test.as_deref()));

        let mut compared = 0;
        for test in self.green.passes() {
            let mut before = self.base.get(&test.id);
            // It may be a row that was renumbered, or the base may have crashed before it.
            if before.is_none() && (!self.is_new(test) || self.base.ending() != Ending::Complete) {
                before = self.first_result(test, Side::Red);
            }
            let has_passed_before = before.is_some_and(|before| before.status == Status::Passed);
            if has_passed_before && !listed.contains(&*test.id) {
                compared += 1;
            }
        }
        compared
    }
}

fn flaky_on_new_code() -> Reason {
    Reason::new(ReasonKind::Flaky, "it passes only some of the time on the new code")
}

/// Whether the runner failed although nothing in its report did, as after an unhandled error.
fn fails_with_no_cause(report: &Report) -> bool {
    let has_failure = report.failures().next().is_some();
    report.exit_code != Some(0) && !has_failure && report.load_errors.is_empty()
}
