//! What the suites of a proof have shown, gathered for the verdict.

use std::collections::{BTreeSet, HashSet};

use super::NoVerdict;
use crate::{ListedTest, Reason, ReasonKind, Verdict};

/// What one suite shows, or several together.
#[derive(Debug, Clone, Default)]
pub struct Findings {
    pub(crate) fixed: Vec<ListedTest>,
    /// New tests that pass, and that are red only because they cannot run on the old code.
    pub(crate) weakly_fixed: Vec<ListedTest>,
    pub(crate) reasons: Vec<Reason>,
    pub(crate) failed_before: Vec<ListedTest>,
    pub(crate) flaky: Vec<ListedTest>,
    pub(crate) removed: Vec<ListedTest>,
    pub(crate) passed: usize,
    pub(crate) compared: usize,
    pub(crate) skipped: usize,
    /// Why each of `weakly_fixed` is no true red. These count only if no suite has one.
    pub(super) weak_reds: Vec<Reason>,
    /// Reds that did not repeat. These too count only if no suite has a true red.
    pub(super) flaky_reds: Vec<Reason>,
    /// A test of the change that was skipped on both sides, and so may be the missing red.
    pub(super) skipped_new_test: Option<NoVerdict>,
    /// The test files of the change that no suite ran. It is `None` until one suite has run.
    pub(super) unrun_files: Option<BTreeSet<String>>,
    /// Whether the new code died in a test, so that later ones never ran.
    pub(super) has_crashed: bool,
    pub(super) has_code: bool,
    pub(super) has_tests: bool,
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
        self.flaky_reds.extend(other.flaky_reds);
        self.skipped_new_test = self.skipped_new_test.take().or(other.skipped_new_test);
        self.unrun_files = match (self.unrun_files.take(), other.unrun_files) {
            (Some(ours), Some(theirs)) => Some(ours.intersection(&theirs).cloned().collect()),
            (ours, theirs) => ours.or(theirs),
        };
        self.has_crashed |= other.has_crashed;
        self.has_code |= other.has_code;
        self.has_tests |= other.has_tests;
    }

    /// Adds a reason that was found outside the runs of tests and checks.
    pub fn add_reason(&mut self, reason: Reason) {
        self.reasons.push(reason);
    }

    /// Notes that the change alters code, where no suite of tests has run to find that.
    pub fn note_changed_code(&mut self) {
        self.has_code = true;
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

    pub(crate) fn nothing_passed(&self) -> NoVerdict {
        let message = self.failed_before.first().map(|failure| failure.message.clone());
        NoVerdict::NothingPassed { message: message.unwrap_or_default() }
    }

    /// The reasons to add to `known` ones where no test is truly fixed.
    pub(crate) fn explain_missing_red(
        &mut self,
        known: &[Reason],
        changed_dependencies: &[String],
    ) -> Result<Vec<Reason>, NoVerdict> {
        if !self.weak_reds.is_empty() {
            return Ok(std::mem::take(&mut self.weak_reds));
        }
        if !self.flaky_reds.is_empty() {
            let reported: HashSet<&String> =
                self.flaky_reds.iter().filter_map(|reason| reason.test.as_ref()).collect();
            self.flaky.retain(|flaky| !reported.contains(&flaky.test));
            return Ok(std::mem::take(&mut self.flaky_reds));
        }

        let has_said_why = known.iter().any(|reason| {
            matches!(reason.kind, ReasonKind::StillFails | ReasonKind::Flaky | ReasonKind::NoRed)
        });
        let is_explained = self.passed == 0 || self.has_crashed || has_said_why;
        let is_refuted = known.iter().any(|reason| reason.kind.verdict() == Verdict::NotProven);
        if is_explained && is_refuted {
            return Ok(Vec::new());
        }
        if !is_refuted && self.has_code {
            self.check_red_could_show(known, changed_dependencies)?;
        }
        Ok(vec![self.no_red()])
    }

    /// Fails if the change may have a red that these runs could not see.
    fn check_red_could_show(
        &self,
        known: &[Reason],
        changed_dependencies: &[String],
    ) -> Result<(), NoVerdict> {
        if let Some(skipped) = &self.skipped_new_test {
            return Err(skipped.clone());
        }
        if let Some(file) = self.unrun_files().next() {
            return Err(NoVerdict::NotRun { file: file.clone() });
        }
        if let Some(file) = changed_dependencies.first()
            && self.has_tests
        {
            return Err(NoVerdict::Dependencies { file: file.clone() });
        }
        if self.passed == 0 && known.is_empty() {
            return Err(self.nothing_passed());
        }
        Ok(())
    }

    fn no_red(&self) -> Reason {
        let no_red = |detail| Reason::new(ReasonKind::NoRed, detail);
        match (self.has_code, self.has_tests) {
            (true, true) => {
                no_red("the tests that the change adds or alters pass on the old code too")
            }
            (true, false) => {
                no_red("the change adds no test, and no test that failed before passes now")
            }
            (false, true) => no_red("the change alters only tests, so it fixes no code")
                .with_next("if that is all it is meant to do, use `--no-regression`"),
            (false, false) => no_red("the two versions have the same files")
                .with_next("make a change first, or name one, as in `qarail prove HEAD`"),
        }
    }
}
