//! A verdict with its evidence, weighed from the findings of an experiment.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::experiment::{Findings, NoVerdict, Rules};
use crate::{Reason, ReasonKind, Tally, Verdict};

// The bounds of a judgement on a ticket.
const MAX_DECIDING: usize = 20;
const MAX_UNDECIDING: usize = 5;
const MAX_MESSAGE_BYTES: usize = 400;

/// A test, and what the runner said of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ListedTest {
    /// Its name.
    pub test: String,
    /// Why it failed or was skipped.
    pub message: String,
    /// For an HTTP check, a `curl` command for each of its requests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<String>,
}

impl ListedTest {
    pub(crate) fn new(test: &str, message: &str) -> Self {
        Self { test: test.to_owned(), message: message.to_owned(), requests: Vec::new() }
    }
}

/// Where the application of a proof ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Hosting {
    /// In a Compose project that qarail built.
    Compose,
    /// In a process that qarail started.
    Process,
    /// On a target that someone else runs.
    External,
}

/// What was judged, and how.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    pub confinement: Option<String>,
    /// Where the application ran. With none, it took no part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub application: Option<Hosting>,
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
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    /// The tests that could not run on the old code and pass on the new, where `fixed` has others.
    #[serde(skip)]
    also_passing: Vec<ListedTest>,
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

        let verdict = weigh(&mut reasons);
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
            also_passing: findings.weakly_fixed,
        })
    }

    /// The judgement on a change whose `failing` checks were seen on the new code. No other run is
    /// needed for that.
    pub fn refuted(provenance: Provenance, failing: &[&Tally], runs: u32) -> Self {
        let mut reasons = Vec::new();
        for tally in failing {
            reasons.push(tally.refutation().about(&tally.title));
        }
        Self {
            verdict: Verdict::NotProven,
            provenance,
            fixed: Vec::new(),
            reasons,
            compared: 0,
            skipped: 0,
            failed_before: Vec::new(),
            flaky: Vec::new(),
            removed: Vec::new(),
            runs,
            needs_red: true,
            review_accepted: false,
            also_passing: Vec::new(),
        }
    }

    /// Adds a reason that no run shows, which may make the verdict worse.
    pub fn add_reason(&mut self, reason: Reason) {
        self.reasons.push(reason);
        self.verdict = weigh(&mut self.reasons);
    }

    /// For the default branch, which has other people's changes too: whether each of one fix's own
    /// `tests` went from red to green. It adds a reason for each that did not, or else a note.
    pub fn confirm_after_merge(&mut self, tests: &[String]) -> bool {
        let mut is_confirmed = !tests.is_empty();
        for test in tests {
            if self.fixed.iter().chain(&self.also_passing).any(|fixed| fixed.test == *test) {
                continue;
            }
            is_confirmed = false;
            if self.reasons.iter().all(|reason| reason.test.as_ref() != Some(test)) {
                let detail = "it shows the fix, and is not seen to pass on the default branch";
                self.add_reason(Reason::new(ReasonKind::StillFails, detail).about(test));
            }
        }
        if is_confirmed {
            let note = "the ticket's own tests pass on the default branch, so it may be resolved";
            self.provenance.notes.push(note.to_owned());
        }
        is_confirmed
    }

    /// Makes it the judgement on a ticket: short enough for a reply, and with next steps for an agent.
    pub fn fit_to_ticket(&mut self) {
        for reason in &mut self.reasons {
            if let Some(next) = reason.kind.next_step_for_ticket() {
                reason.next = next.to_owned();
            }
            shorten(&mut reason.message, MAX_MESSAGE_BYTES);
        }
        let mut left_out = cut_short(&mut self.reasons, MAX_DECIDING);
        left_out += cut_short(&mut self.fixed, MAX_DECIDING);
        for list in [&mut self.failed_before, &mut self.flaky, &mut self.removed] {
            left_out += cut_short(list, MAX_UNDECIDING);
        }
        for list in [&mut self.fixed, &mut self.failed_before, &mut self.flaky, &mut self.removed] {
            for listed in list {
                shorten(&mut listed.message, MAX_MESSAGE_BYTES);
            }
        }
        if left_out > 0 {
            let note =
                format!("{left_out} more entries are left out here; `qarail prove` lists all");
            self.provenance.notes.push(note);
        }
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

/// Sorts `reasons`, the worst first, and returns the verdict that they allow.
fn weigh(reasons: &mut [Reason]) -> Verdict {
    reasons.sort_by(|one, other| (one.kind, &one.detail).cmp(&(other.kind, &other.detail)));
    reasons.iter().map(|reason| reason.kind.verdict()).max().unwrap_or(Verdict::Proven)
}

/// Returns how many entries were taken off.
fn cut_short<T>(list: &mut Vec<T>, max: usize) -> usize {
    let excess = list.len().saturating_sub(max);
    list.truncate(max);
    excess
}

fn shorten(text: &mut String, max_bytes: usize) {
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes));
        text.push('…');
    }
}
