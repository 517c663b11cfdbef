//! What the runs of checks on the old and on the new code show.
//!
//! A check needs no plan of runs, as a suite does: it is run alone, on an application that was put
//! into its state.

use qarail_checks::Outcome;

use super::{Findings, Rules};
use crate::{ListedTest, Reason, ReasonKind, Tally};

/// What a check is to a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CheckRole {
    /// It shows the ticket's defect, so it has to go from red to green.
    Cited,
    /// The change adds it, or alters it. It has to pass.
    New,
    /// Both versions have it.
    Unchanged,
    /// It is the old version of one that the change alters or removes.
    Former,
}

/// The runs of one check on both sides.
#[derive(Debug, Clone)]
pub struct ComparedCheck {
    /// Its file, or else its title.
    pub name: String,
    /// What is expected of it.
    pub role: CheckRole,
    /// A `curl` command for each of its requests.
    pub requests: Vec<String>,
    /// Its runs on the old code.
    pub old: Tally,
    /// Its runs on the new code.
    pub new: Tally,
}

impl Findings {
    /// What `checks` show.
    pub fn of_checks(checks: &[ComparedCheck], rules: Rules) -> Self {
        let mut findings = Self::default();
        for check in checks {
            findings.has_tests |= check.role != CheckRole::Unchanged;
            if check.role == CheckRole::Former {
                findings.judge_former(check);
            } else if check.new.outcome() == Outcome::Passes {
                findings.passed += 1;
                findings.judge_passing(check, rules);
            } else {
                findings.judge_failing(check);
            }
        }
        findings
    }

    fn judge_former(&mut self, check: &ComparedCheck) {
        if check.old.outcome() == Outcome::Passes && check.new.outcome() != Outcome::Passes {
            let detail = "the change alters or removes this check, which would now fail";
            let reason = Reason::new(ReasonKind::OldTestFails, detail);
            self.reasons.push(reason.about(&check.name).with_message(&check.new.message()));
        }
    }

    fn judge_failing(&mut self, check: &ComparedCheck) {
        let message = check.new.message();
        let passed_before = check.old.outcome() == Outcome::Passes;
        if passed_before && check.new.outcome() == Outcome::Fails {
            let detail = "it passes on the old code, and fails on the new";
            let reason = Reason::new(ReasonKind::Regression, detail);
            self.reasons.push(reason.about(&check.name).with_message(&message));
        } else if passed_before || check.role != CheckRole::Unchanged {
            self.reasons.push(check.new.refutation().about(&check.name));
        } else if check.new.outcome() == Outcome::Fails {
            self.failed_before.push(ListedTest::new(&check.name, &message));
        } else {
            self.flaky.push(ListedTest::new(&check.name, &message));
        }
    }

    fn judge_passing(&mut self, check: &ComparedCheck, rules: Rules) {
        let ComparedCheck { name, role, old, new, .. } = check;
        if old.failures == 0 {
            if *role == CheckRole::Cited {
                let detail = "the ticket's check was not seen to fail on the old code";
                self.reasons.push(Reason::new(ReasonKind::NoRed, detail).about(name));
            } else {
                self.compared += 1;
            }
            return;
        }

        // A test that is skipped now has not passed, nor have the items of a list that is empty now.
        let unmet: Vec<&str> = old.failed.difference(&new.passed).map(String::as_str).collect();
        let is_repeatable =
            old.outcome() == Outcome::Fails && old.runs >= rules.runs && new.runs >= rules.runs;
        if !unmet.is_empty() {
            let detail = "it passes only because what failed is no longer put to the test";
            let reason = Reason::new(ReasonKind::StillFails, detail);
            self.reasons.push(reason.about(name).with_message(&unmet.join("\n")));
        } else if is_repeatable {
            let fixed = ListedTest::new(name, &old.message());
            self.fixed.push(ListedTest { requests: check.requests.clone(), ..fixed });
        } else {
            let detail = "it went from red to green, but not often enough to rule out chance";
            let message = format!(
                "failed {} of {} runs before, and passed {} runs after",
                old.failures, old.runs, new.runs
            );
            let reason = Reason::new(ReasonKind::Flaky, detail).about(name).with_message(&message);
            if *role == CheckRole::Cited {
                self.reasons.push(reason);
            } else {
                self.flaky.push(ListedTest::new(name, &message));
                self.flaky_reds.push(reason);
            }
        }
    }
}
