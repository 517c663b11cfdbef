//! The experiment on one suite: which runs a verdict needs, and what they show.
//!
//! It starts from whole runs of the base and of the head. The caller then makes the runs that
//! [`Experiment::next_runs`] asks for until it asks for none, and reads the [`Findings`].

mod checks;
mod conclude;
mod findings;
mod old_tests;
mod plan;
mod results;

use std::collections::{BTreeSet, HashSet};

pub use checks::{CheckRole, ComparedCheck};
pub use findings::Findings;
use qarail_fault::{Code, Fault};
use qarail_runners::{Ending, Report, Selection};

use self::plan::Stage;
use self::results::Run;

/// Which code meets which tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// Old code, old tests: what passed before.
    Base,
    /// Old code, new tests: whether the tests see the defect.
    Red,
    /// New code, new tests: whether it is mended, and nothing else broke.
    Green,
    /// New code, old tests: whether a test that was changed would now fail.
    Cross,
}

/// Why a run is made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To see a result for the first time.
    First,
    /// To see whether a result repeats, in a run of only the tests in question.
    Alone,
    /// The same, among the tests that ran with them at first, on which they may depend.
    Together,
    /// To see whether a test that has to fail is reported as failed.
    Canary,
}

/// A run that is wanted.
#[derive(Debug, Clone)]
pub struct RunRequest {
    /// The code and the tests.
    pub side: Side,
    /// The tests to run.
    pub selection: Selection,
    /// Why it is wanted.
    pub purpose: Purpose,
    /// How often to make it.
    pub times: u32,
}

impl RunRequest {
    /// Asks for a single run.
    pub fn once(side: Side, selection: Selection, purpose: Purpose) -> Self {
        Self { side, selection, purpose, times: 1 }
    }

    fn times(self, times: u32) -> Self {
        Self { times, ..self }
    }
}

/// What a verdict asks for.
#[derive(Debug, Clone, Copy)]
pub struct Rules {
    /// How often a test has to fail on the old code, and to pass on the new.
    pub runs: u32,
    /// Whether the change has to fix something, or only to break nothing.
    pub needs_red: bool,
}

/// What the files alone say about a change.
#[derive(Debug, Clone, Default)]
pub struct Change {
    /// Whether it changes any code.
    pub has_code: bool,
    /// Whether it changes any test, or anything that serves tests.
    pub has_tests: bool,
    /// The units whose tests it changes.
    pub units: BTreeSet<String>,
    /// Whether it changes something that any test may use, such as a fixture or a data file.
    pub has_support: bool,
    /// The files in which it adds or alters tests of which the head's run reported none.
    pub unrun_files: BTreeSet<String>,
    /// The identifiers that the changed code has, and that it did not have before.
    pub new_names: HashSet<String>,
}

/// The runs that have been made of one suite.
#[derive(Debug)]
pub struct Experiment {
    rules: Rules,
    change: Change,
    base: Report,
    green: Report,
    /// The signatures of the tests that failed at the base, and whose names the head lacks. They
    /// may have been moved.
    vanished_failures: HashSet<String>,
    runs: Vec<Run>,
    stage: Stage,
}

impl Experiment {
    /// Starts from a whole run of each of the two commits.
    pub fn new(
        rules: Rules,
        change: Change,
        base: Report,
        green: Report,
    ) -> Result<Self, NoVerdict> {
        if green.ending() == Ending::CutShort {
            return Err(NoVerdict::incomplete(&green));
        }
        if let Some(error) = green.suite_load_error() {
            let has_ever_run = base.tests().next().is_some() && base.suite_load_error().is_none();
            if !has_ever_run {
                return Err(NoVerdict::Unloadable { message: error.message.clone() });
            }
        }
        let vanished = base.failures().filter(|test| green.get(&test.id).is_none());
        let vanished_failures = vanished.map(results::signature).collect();
        Ok(Self {
            rules,
            change,
            base,
            green,
            vanished_failures,
            runs: Vec::new(),
            stage: Stage::Compare,
        })
    }

    /// The whole run of the head.
    pub fn green(&self) -> &Report {
        &self.green
    }

    /// Takes in the report of one run that `request` asked for.
    pub fn record(&mut self, request: &RunRequest, report: Report) {
        let RunRequest { side, selection, purpose, .. } = request.clone();
        self.runs.push(Run { side, selection, purpose, report });
    }
}

/// Runs that allow no verdict.
#[derive(Debug, Clone, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each variant and field is")]
pub enum NoVerdict {
    #[error("the run on the new code ended early, so its report is not complete")]
    Incomplete { output: String },
    #[error("the tests cannot be loaded, on the old code or on the new")]
    Unloadable { message: String },
    #[error("no test passed on the new code, so there is nothing to compare")]
    NothingPassed { message: String },
    #[error("the change's own test `{test}` was skipped, so it shows nothing")]
    Skipped { test: String, message: String },
    #[error("no new test of `{file}` ran, so the change's own tests show nothing")]
    NotRun { file: String },
    #[error(
        "the change alters the dependencies in `{file}`, and both sides ran with the installed ones"
    )]
    Dependencies { file: String },
    #[error("the runner reported a test that has to fail as passed, so no result can be trusted")]
    CanaryPassed,
}

impl NoVerdict {
    /// `green` ended early. Where it crashed, its last failure is the likely place.
    fn incomplete(green: &Report) -> Self {
        let output = match green.failures().last() {
            Some(test) => format!("{}\n{}\n{}", test.id, test.message, green.output),
            None => green.output.clone(),
        };
        Self::Incomplete { output }
    }

    /// What the runner said. It may be empty.
    pub fn runner_output(&self) -> &str {
        match self {
            Self::Incomplete { output } => output,
            Self::Unloadable { message }
            | Self::NothingPassed { message }
            | Self::Skipped { message, .. } => message,
            Self::NotRun { .. } | Self::Dependencies { .. } | Self::CanaryPassed => "",
        }
    }
}

impl Fault for NoVerdict {
    fn code(&self) -> Code {
        Code::Unavailable
    }

    fn remedy(&self) -> String {
        let remedy = match self {
            Self::Incomplete { .. } => {
                "find what ends the process before the tests are done, even if it did so before the change"
            }
            Self::Unloadable { .. } | Self::Skipped { .. } => {
                "install what the tests need; if they need a file that is generated or built, give \
                 the command for that with `--setup`, or as `setup` under `target.tests`"
            }
            Self::NothingPassed { .. } => {
                "check that the tests run in a fresh clone, or name their command after `--`"
            }
            Self::NotRun { .. } => {
                "if they need a tag, a feature or another command, give the whole command after `--`"
            }
            Self::Dependencies { .. } => {
                "have a person confirm the fix, or give a `--setup` that installs each side's \
                 dependencies in its tree"
            }
            Self::CanaryPassed => "remove the hook or the patch that changes the results of tests",
        };
        remedy.to_owned()
    }
}
