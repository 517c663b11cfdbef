//! The one answer to "does this change fix something?", and the reasons for it.

use std::fmt;

use qarail_runners::LoadError;
use serde::Serialize;

use crate::experiment::{Findings, NoVerdict, Rules};

/// What an experiment showed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// A test fails on the old code and passes on the new, repeatably, and all that passed still does.
    Proven,
    /// That holds, but a person has to look.
    Review,
    /// It does not hold.
    NotProven,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why a change is not simply proven. The worst come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ReasonKind {
    /// Something that passed no longer does.
    Regression,
    /// A test of the change fails on the new code too.
    StillFails,
    /// A test that decides the verdict gives different results on the same code.
    Flaky,
    /// No test fails on the old code and passes on the new.
    NoRed,
    /// A test that the change rewrote, skipped or removed would now fail.
    OldTestFails,
    /// The tests are red only because the old code lacks a name that they use.
    RedDidNotLoad,
    /// The change alters how tests are run.
    SettingsChanged,
}

impl ReasonKind {
    /// The best verdict that a change with this reason can get.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Regression | Self::StillFails | Self::Flaky | Self::NoRed => Verdict::NotProven,
            Self::OldTestFails | Self::RedDidNotLoad | Self::SettingsChanged => Verdict::Review,
        }
    }

    fn next_step(self) -> &'static str {
        match self {
            Self::Regression => "mend the code so that this passes again",
            Self::StillFails => "finish the fix, or correct the test if it expects the wrong thing",
            Self::Flaky => "make the test independent of time, order and chance, then prove again",
            Self::NoRed => {
                "add a test that fails without the fix; for a change that fixes nothing, such as a \
                 refactoring or documents, use `--no-regression`"
            }
            Self::OldTestFails => {
                "have a person decide whether the old behaviour was meant to change; if so, use \
                 `--accept-review`"
            }
            Self::RedDidNotLoad => {
                "for a fix, add a test that fails on the old code by an assertion; for a new \
                 feature, have a person look, and use `--accept-review`"
            }
            Self::SettingsChanged => {
                "undo that; or have a person check that no test is wrongly switched off or \
                 loosened, and use `--accept-review`"
            }
        }
    }
}

impl fmt::Display for ReasonKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One thing that stands between a change and `proven`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Reason {
    /// What kind of thing it is.
    pub kind: ReasonKind,
    /// The test or the file that it is about, if it is about one.
    pub test: Option<String>,
    /// What was seen, in qarail's words.
    pub detail: &'static str,
    /// What the runner said. It may be empty.
    pub message: String,
    /// What to do about it.
    pub next: &'static str,
}

impl Reason {
    /// A reason about the change as a whole.
    pub(crate) fn new(kind: ReasonKind, detail: &'static str) -> Self {
        Self { kind, test: None, detail, message: String::new(), next: kind.next_step() }
    }

    /// Names the test or the file that it is about.
    pub(crate) fn about(self, test: &str) -> Self {
        Self { test: Some(test.to_owned()), ..self }
    }

    /// Makes it about the tests that `error` kept from loading.
    pub(crate) fn about_load_error(self, error: &LoadError) -> Self {
        Self { test: error.unit.clone(), message: error.message.clone(), ..self }
    }

    pub(crate) fn with_message(self, message: &str) -> Self {
        Self { message: message.to_owned(), ..self }
    }
}

/// A test, and what the runner said of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ListedTest {
    /// Its name.
    pub test: String,
    /// Why it failed or was skipped.
    pub message: String,
}

impl ListedTest {
    pub(crate) fn new(test: &str, message: &str) -> Self {
        Self { test: test.to_owned(), message: message.to_owned() }
    }
}

/// What was judged, and how.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Provenance {
    /// The commit of the old code.
    pub base: String,
    /// The commit of the new code.
    pub head: String,
    /// Whether the new code is that commit with changes that are not committed.
    pub uncommitted: bool,
    /// The suites that ran, such as `pytest in backend`.
    pub suites: Vec<String>,
    /// What confined the tests: `bubblewrap`, `Landlock` or `Seatbelt`. With none they were unconfined.
    pub confinement: Option<&'static str>,
    /// What else the reader should know, such as a setting that would let a test pass.
    pub notes: Vec<String>,
}

/// The files in which a change alters what the tests run with.
#[derive(Debug, Clone, Default)]
pub struct ChangedManifests {
    /// Those that say how tests are run.
    pub settings: Vec<String>,
    /// Those that say which dependencies to install.
    pub dependencies: Vec<String>,
}

/// A verdict with its evidence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Judgement {
    /// The answer.
    pub verdict: Verdict,
    /// What was judged.
    #[serde(flatten)]
    pub provenance: Provenance,
    /// The tests that fail on the old code and pass on the new, each with how it failed.
    pub fixed: Vec<ListedTest>,
    /// Why the verdict is not `proven`.
    pub reasons: Vec<Reason>,
    /// How many other tests pass both before and after.
    pub compared: usize,
    /// How many tests the new code skips.
    pub skipped: usize,
    /// The tests that fail both before and after.
    pub failed_before: Vec<ListedTest>,
    /// The tests that gave different results on the same code, and decided nothing.
    pub flaky: Vec<ListedTest>,
    /// The tests that the change removed or skipped, and that would still pass.
    pub removed: Vec<ListedTest>,
    /// How often each deciding test ran on each side.
    pub runs: u32,
    /// Whether a red was asked for.
    pub needs_red: bool,
    /// Whether the operator has accepted a verdict of `review`.
    pub review_accepted: bool,
}

impl Judgement {
    /// Weighs the findings of every suite together.
    pub fn new(
        mut provenance: Provenance,
        mut findings: Findings,
        manifests: &ChangedManifests,
        rules: Rules,
    ) -> Result<Self, NoVerdict> {
        let mut reasons = std::mem::take(&mut findings.reasons);
        let mut fixed = std::mem::take(&mut findings.fixed);
        if rules.needs_red && fixed.is_empty() {
            fixed = std::mem::take(&mut findings.weakly_fixed);
            reasons.extend(findings.explain_missing_red(&reasons, &manifests.dependencies)?);
        }

        for file in findings.unrun_files() {
            provenance.notes.push(format!("no new test of `{file}` ran"));
        }
        for file in &manifests.dependencies {
            let note = format!(
                "`{file}` asks for other dependencies now; both sides ran with the installed ones"
            );
            provenance.notes.push(note);
        }
        for file in &manifests.settings {
            let detail = "the change alters how tests are run";
            reasons.push(Reason::new(ReasonKind::SettingsChanged, detail).about(file));
        }

        reasons.sort_by_key(|reason| (reason.kind, reason.detail));
        let worst = reasons.iter().map(|reason| reason.kind.verdict()).max();
        let verdict = worst.unwrap_or(Verdict::Proven);
        if verdict != Verdict::NotProven && findings.passed == 0 {
            return Err(findings.nothing_passed());
        }
        Ok(Self {
            verdict,
            provenance,
            fixed,
            reasons,
            compared: findings.compared,
            skipped: findings.skipped,
            failed_before: findings.failed_before,
            flaky: findings.flaky,
            removed: findings.removed,
            runs: rules.runs,
            needs_red: rules.needs_red,
            review_accepted: false,
        })
    }

    /// Records that a person has looked, if the verdict asks for that.
    pub fn accept_review(&mut self) {
        self.review_accepted = self.verdict == Verdict::Review;
    }

    /// Whether a gate should let the change through.
    pub fn passes(&self) -> bool {
        self.verdict == Verdict::Proven || self.review_accepted
    }
}
