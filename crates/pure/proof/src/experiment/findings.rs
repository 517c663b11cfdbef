//! What the runs of an experiment show.

use std::collections::{BTreeSet, HashSet};

use qarail_runners::{CANARY, Ending, Report, Status, Test};

use super::record::bare_name;
use super::{Experiment, Purpose, Side, Unjudged};
use crate::{Mention, Reason, ReasonKind, Verdict};

/// What one suite shows, or several together.
#[derive(Debug, Clone, Default)]
pub struct Findings {
    pub(crate) fixed: Vec<Mention>,
    /// New tests that pass, and that are red only because they cannot run on the old code.
    pub(crate) weakly_fixed: Vec<Mention>,
    pub(crate) reasons: Vec<Reason>,
    pub(crate) failed_before: Vec<Mention>,
    pub(crate) flaky: Vec<Mention>,
    pub(crate) removed: Vec<Mention>,
    pub(crate) passed: usize,
    pub(crate) compared: usize,
    pub(crate) skipped: usize,
    /// The reasons that count only if no suite has a true red.
    weak_reds: Vec<Reason>,
    unsteady_reds: Vec<Reason>,
    /// The change's own tests that never ran, and so may be the red that is missing.
    unrun: Option<Unjudged>,
    /// The test files of the change that no suite ran. It is `None` until one suite has run.
    unrun_files: Option<BTreeSet<String>>,
    /// Whether the new code died in a test, so that later ones never ran.
    has_crashed: bool,
    has_code: bool,
    has_tests: bool,
}

impl Findings {
    /// Adds the findings of another suite.
    pub fn extend(&mut self, other: Self) {
        self.fixed.extend(other.fixed);
        self.weakly_fixed.extend(other.weakly_fixed);
        self.reasons.extend(other.reasons);
        self.failed_before.extend(other.failed_before);
        self.flaky.extend(other.flaky);
        self.removed.extend(other.removed);
        self.passed += other.passed;
        self.compared += other.compared;
        self.skipped += other.skipped;
        self.weak_reds.extend(other.weak_reds);
        self.unsteady_reds.extend(other.unsteady_reds);
        self.unrun = self.unrun.take().or(other.unrun);
        self.unrun_files = match (self.unrun_files.take(), other.unrun_files) {
            (Some(ours), Some(theirs)) => Some(&ours & &theirs),
            (ours, theirs) => ours.or(theirs),
        };
        self.has_crashed |= other.has_crashed;
        self.has_code |= other.has_code;
        self.has_tests |= other.has_tests;
    }

    /// The files in which the change adds or alters tests that did not run.
    pub fn unrun_files(&self) -> impl Iterator<Item = &String> {
        self.unrun_files.iter().flatten()
    }

    /// What the runner said of each test that fails on the new code.
    pub fn failure_messages(&self) -> impl Iterator<Item = &str> {
        let reasons = self.reasons.iter().map(|reason| reason.message.as_str());
        reasons.chain(self.failed_before.iter().map(|failure| failure.message.as_str()))
    }

    pub(crate) fn nothing_passed(&self) -> Unjudged {
        let message = self.failed_before.first().map(|failure| failure.message.clone());
        Unjudged::NothingPassed { message: message.unwrap_or_default() }
    }

    /// The reasons to add to `known` ones where no test is truly fixed.
    pub(crate) fn without_a_red(
        &mut self,
        known: &[Reason],
        changed_dependencies: &[String],
    ) -> Result<Vec<Reason>, Unjudged> {
        if !self.weak_reds.is_empty() {
            return Ok(std::mem::take(&mut self.weak_reds));
        }
        if !self.unsteady_reds.is_empty() {
            let told: HashSet<&String> =
                self.unsteady_reds.iter().filter_map(|reason| reason.test.as_ref()).collect();
            self.flaky.retain(|flaky| !told.contains(&flaky.test));
            return Ok(std::mem::take(&mut self.unsteady_reds));
        }
        let is_explained = self.passed == 0
            || self.has_crashed
            || known
                .iter()
                .any(|reason| matches!(reason.kind, ReasonKind::StillFails | ReasonKind::Flaky));
        let is_refuted = known.iter().any(|reason| reason.kind.verdict() == Verdict::NotProven);
        if is_explained && is_refuted {
            return Ok(Vec::new());
        }
        if !is_refuted && self.has_code {
            if let Some(unrun) = self.unrun.take() {
                return Err(unrun);
            }
            if let Some(file) = self.unrun_files().next() {
                return Err(Unjudged::NotRun { file: file.clone() });
            }
            if let Some(file) = changed_dependencies.first()
                && self.has_tests
            {
                return Err(Unjudged::Dependencies { file: file.clone() });
            }
            if self.passed == 0 && known.is_empty() {
                return Err(self.nothing_passed());
            }
        }
        let (detail, next) = match (self.has_code, self.has_tests) {
            (true, true) => {
                ("the tests that the change adds or alters pass on the old code too", None)
            }
            (true, false) => {
                ("the change adds no test, and no test that failed before passes now", None)
            }
            (false, true) => (
                "the change alters only tests, so it fixes no code",
                Some("if that is all it is meant to do, use `--no-regression`"),
            ),
            (false, false) => (
                "the two versions have the same files",
                Some("make a change first, or name one, as in `qarail prove HEAD`"),
            ),
        };
        let mut reason = Reason::new(ReasonKind::NoRed, "", detail, "");
        reason.next = next.unwrap_or(reason.next);
        Ok(vec![reason])
    }
}

impl Experiment {
    /// What the runs show, once [`next_trials`](Self::next_trials) asks for no more.
    pub fn conclude(&self) -> Result<Findings, Unjudged> {
        let mut findings = Findings {
            passed: self.green.count(Status::Passed),
            skipped: self.green.count(Status::Skipped),
            has_crashed: self.green.ending() != Ending::Complete,
            has_code: self.change.has_code,
            has_tests: self.change.has_tests,
            unrun: self.skipped_new_test(),
            unrun_files: Some(self.change.unrun_files.clone()),
            ..Findings::default()
        };
        self.check_canaries()?;
        self.judge_loading(&mut findings)?;
        self.judge_failures(&mut findings);
        let is_refuted = !findings.reasons.is_empty();
        if self.green.ending() != Ending::Complete && !is_refuted {
            return Err(Unjudged::incomplete(&self.green));
        }
        self.judge_reds(&mut findings);
        self.judge_unreached(&mut findings);
        self.judge_old_tests(&mut findings);

        let mut listed: HashSet<&str> =
            findings.fixed.iter().map(|fixed| fixed.test.as_str()).collect();
        listed.extend(findings.reasons.iter().filter_map(|reason| reason.test.as_deref()));
        let is_compared = |test: &&Test| {
            // It may be a row that was renumbered, or the base may have crashed before it.
            let before = match self.base.get(&test.id) {
                None if !self.is_new(test) || self.base.ending() != Ending::Complete => {
                    self.first_result(test, Side::Red)
                }
                before => before,
            };
            test.status == Status::Passed
                && before.is_some_and(|before| before.status == Status::Passed)
                && !listed.contains(&*test.id)
        };
        findings.compared = self.green.tests().filter(is_compared).count();
        Ok(findings)
    }

    fn check_canaries(&self) -> Result<(), Unjudged> {
        for run in self.runs_of(Side::Green, Purpose::Canary) {
            let mut canaries = run.report.tests().filter(|test| test.id.contains(CANARY));
            if canaries.any(|canary| canary.status == Status::Passed) {
                return Err(Unjudged::CanaryPassed);
            }
        }
        Ok(())
    }

    /// A test that the change brings, and that ran on neither side.
    fn skipped_new_test(&self) -> Option<Unjudged> {
        let is_unrun = |test: &&Test| {
            let is_added =
                self.green.row_count(&test.function) > self.base.row_count(&test.function);
            let is_changed_module =
                test.function_name() == "(module)" && self.change.units.contains(&*test.unit);
            test.status == Status::Skipped
                && (is_added || is_changed_module)
                && self
                    .first_result(test, Side::Red)
                    .is_none_or(|red| red.status == Status::Skipped)
        };
        let test = self.green.tests().find(is_unrun)?;
        Some(Unjudged::Skipped { test: test.id.to_string(), message: test.message.to_string() })
    }

    fn judge_loading(&self, findings: &mut Findings) -> Result<(), Unjudged> {
        let old_units: HashSet<&str> = self.base.tests().map(|test| &*test.unit).collect();
        for error in &self.green.load_errors {
            let (kind, detail) = if self.base.load_error(&error.unit).is_some() {
                if self.change.units.contains(&error.unit) {
                    return Err(Unjudged::Unloadable { message: error.message.clone() });
                }
                findings.failed_before.push(Mention::new(&error.unit, &error.message));
                continue;
            } else if error.unit.is_empty() || old_units.contains(error.unit.as_str()) {
                (ReasonKind::Regression, "the tests loaded before, and cannot be loaded now")
            } else {
                (ReasonKind::StillFails, "these tests cannot be loaded on the new code")
            };
            findings.reasons.push(Reason::new(kind, &error.unit, detail, &error.message));
        }
        if findings.passed > 0
            && fails_with_no_cause(&self.green)
            && !fails_with_no_cause(&self.base)
        {
            let detail = "no test fails, but the runner does, and it did not before";
            findings.reasons.push(Reason::new(
                ReasonKind::Regression,
                "",
                detail,
                &self.green.output,
            ));
        }
        Ok(())
    }

    fn judge_failures(&self, findings: &mut Findings) {
        for test in self.green.tests().filter(|test| test.status == Status::Skipped) {
            let red = self.first_result(test, Side::Red);
            if self.is_new(test) && red.is_some_and(|red| red.status.is_failure()) {
                let detail = "it fails on the old code, and the new code skips it";
                findings.reasons.push(Reason::new(
                    ReasonKind::StillFails,
                    &test.id,
                    detail,
                    &test.message,
                ));
            }
        }
        for test in self.green.tests().filter(|test| test.status.is_failure()) {
            let mention = Mention::new(&test.id, &test.message);
            if self.failed_before(test) {
                findings.failed_before.push(mention);
                continue;
            }
            match self.blame(test) {
                Some((kind, detail)) => {
                    findings.reasons.push(Reason::new(kind, &test.id, detail, &test.message));
                }
                None => findings.flaky.push(mention),
            }
        }
    }

    /// What the change has to answer for in the failure of `test`, if anything.
    fn blame(&self, test: &Test) -> Option<(ReasonKind, &'static str)> {
        let unsteady = (ReasonKind::Flaky, "it passes only some of the time on the new code");
        let alone = self.count(test, Side::Green, Purpose::Alone);
        let together = self.count(test, Side::Green, Purpose::Together);
        let always_fails = alone.passed == 0 || (alone.failed == 0 && together.passed == 0);
        if !always_fails {
            let is_the_changes =
                self.is_new(test) || (alone.failed > 0 && !self.has_failed_on_old_code(test));
            return is_the_changes.then_some(unsteady);
        }
        let passes_on_old_code = [Purpose::First, Purpose::Alone]
            .into_iter()
            .any(|purpose| self.count(test, Side::Red, purpose).passed > 0);
        Some(if test.status == Status::Retried {
            unsteady
        } else if self.status_before(test) == Some(Status::Passed) {
            (ReasonKind::Regression, "it passed before the change, and fails now")
        } else if passes_on_old_code {
            (ReasonKind::Regression, "it passes on the old code, and fails on the new")
        } else {
            (ReasonKind::StillFails, "it fails on the new code as it does on the old")
        })
    }

    fn judge_reds(&self, findings: &mut Findings) {
        for (test, red) in self.candidates() {
            let mention = Mention::new(&test.id, &red.message);
            if self.is_confirmed(test) && self.lacks_new_name(red) {
                let detail =
                    "on the old code it fails only for lack of a name that the change adds";
                findings.weak_reds.push(Reason::new(
                    ReasonKind::RedDidNotLoad,
                    &test.id,
                    detail,
                    &red.message,
                ));
                findings.weakly_fixed.push(mention);
            } else if self.is_confirmed(test) {
                findings.fixed.push(mention);
            } else if !self.judge_green_repeats(test, findings) {
                let detail = "it went from red to green, but not every time";
                findings.unsteady_reds.push(Reason::new(
                    ReasonKind::Flaky,
                    &test.id,
                    detail,
                    &red.message,
                ));
                findings.flaky.push(mention);
            }
        }
    }

    /// Says whether `test` is a new one that passed at first and then only some of the time.
    fn judge_green_repeats(&self, test: &Test, findings: &mut Findings) -> bool {
        let green = self.count(test, Side::Green, Purpose::Alone);
        let is_flaky = self.is_new(test) && green.passed > 0 && green.failed > 0;
        if is_flaky {
            let detail = "it passes only some of the time on the new code";
            findings.reasons.push(Reason::new(ReasonKind::Flaky, &test.id, detail, ""));
        }
        is_flaky
    }

    /// Looks at the tests that pass on the new code and could not run on the old.
    fn judge_unreached(&self, findings: &mut Findings) {
        if !self.rules.needs_red {
            return;
        }
        let old_names: HashSet<&str> = self.base.tests().map(bare_name).collect();
        let mut told = HashSet::new();
        for test in self.unreached_in_red() {
            let is_new = self.is_new(test) && !old_names.contains(bare_name(test));
            let runs = self.runs_of(Side::Red, Purpose::First);
            let Some(run) = runs.filter(|run| run.selection.includes(test)).last() else {
                continue;
            };
            let (about, detail, message) = match run.report.load_error(&test.unit) {
                Some(error) => (
                    &*error.unit,
                    "the new tests cannot be loaded on the old code",
                    &*error.message,
                ),
                None if run.report.ending() == Ending::CutShort => (
                    "",
                    "on the old code the run ends early, in no certain test",
                    &*run.report.output,
                ),
                None if is_new => (&*test.id, "it does not exist without the new code", ""),
                None => continue,
            };
            if is_new && !self.judge_green_repeats(test, findings) {
                findings.weakly_fixed.push(Mention::new(&test.id, message));
            }
            if told.insert(about) {
                findings.weak_reds.push(Reason::new(
                    ReasonKind::RedDidNotLoad,
                    about,
                    detail,
                    message,
                ));
            }
        }
    }
}

/// Whether the runner failed although nothing in its report did, as after an unhandled error.
fn fails_with_no_cause(report: &Report) -> bool {
    let has_failure = report.tests().any(|test| test.status.is_failure());
    report.exit_code != Some(0) && !has_failure && report.load_errors.is_empty()
}
