use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_checks::{Outcome, generated_role};
use qarail_config::Mode;
use qarail_context::{Call, Context, Effect, Tool, ToolError, page};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_proof::{Conditions, RecordedTests, StoredCheck, Tests};
use qarail_prover::checks;
use qarail_repo::CheckoutLock;
use qarail_stack::LockedStack;
use qarail_store::ArtifactUri;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::CheckError;
use super::generated::GeneratedTest;
use super::pins::pin_tests;
use super::runner::{self, TestRun};
use crate::jobs::{Jobs, MAX_JOB_TIME, REPORT_GRACE, Work, startup_timeout};
use crate::stack;
use crate::worktree::{self, Worktree};

const MAX_FAILURES: usize = 30;
const MAX_MESSAGE_LENGTH: usize = 500;

/// Run the project's tests in their container, rebuilt from the working tree. It is a check, with a
/// `uri` to cite as `test_output` evidence. Tests that cannot judge give an error.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct RunTest {
    /// A command under `target.tests` in qarail.yaml. The error for a wrong name lists them.
    pub name: String,
    /// A test file or id from the runner's folder, such as `tests/test_a.py::test_b`, or a generated
    /// test's `path`. Default: all.
    pub selector: Option<String>,
    /// Give the tests this role's token, as QAAS_TARGET_TOKEN.
    pub role: Option<String>,
}

/// The result of [`RunTest`].
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TestsRun {
    /// Whether they pass or fail.
    pub outcome: Outcome,
    /// The address of the stored check.
    pub uri: ArtifactUri,
    /// How many passed.
    pub passed: usize,
    /// How many failed.
    pub failed: usize,
    /// How many broke down before they could judge.
    pub errors: usize,
    /// How many were skipped.
    pub skipped: usize,
    /// The first 30 that failed.
    pub failures: Vec<TestFailure>,
    /// The end of what the runner printed.
    pub output: String,
    /// What to know before citing it.
    pub warnings: Vec<String>,
}

/// A test that failed.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TestFailure {
    /// Its name in the runner's report.
    pub test: String,
    /// The start of the runner's message.
    pub message: String,
}

static JOBS: Jobs<RunTest> = Jobs::new();

impl Tool for RunTest {
    const NAME: &str = "run_test";
    const EFFECT: Effect = Effect::Overwrites;
    const OPEN_WORLD: bool = true;
    type Output = TestsRun;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        MAX_JOB_TIME + REPORT_GRACE
    }

    async fn run(self, call: &Call) -> Result<TestsRun, ToolError> {
        // The arguments are validated first, so that a mistake does not wait for the stack.
        self.tests(call.context()).await?;
        let command = runner::command(call.context(), &self.name)?;
        if call.context().mode() == Mode::None {
            return Err(CheckError::NoStack.into());
        }
        let timeout = (startup_timeout(call) + runner::timeout(command)).min(MAX_JOB_TIME);
        Ok(JOBS.run(call, self, timeout).await?.output)
    }
}

impl Work for RunTest {
    async fn perform(self, call: &Call, locked: &LockedStack<'_>) -> Result<TestsRun, ToolError> {
        let context = call.context();
        let mut tests = self.tests(context).await?;
        // The checkout is locked so that the files which are pinned are those that run.
        let _lock = CheckoutLock::acquire(context.state_dir()).await?;
        let worktree = Worktree::find(context).await?;
        let pinned = pin_tests(context, worktree.as_ref(), &tests).await?;
        if tests.role.is_none() {
            // A generated test cannot log in by itself, as no password goes into the container.
            tests.role = generated_role(&pinned.text);
        }

        let source = worktree::source(context, worktree.as_ref()).await;
        let mut attempts = Vec::new();
        let running = locked.refresh(&source, &mut attempts).await;
        stack::record_starts(call, attempts).await?;
        let running = running?;

        let mut conditions = checks::conditions(call).await?;
        conditions.pins.extend(pinned.pins);
        let run = runner::run(call, &running, &tests).await?;
        store(call, tests, conditions, run).await
    }
}

impl RunTest {
    /// The tests that the arguments ask for.
    async fn tests(&self, context: &Context) -> Result<Tests, ToolError> {
        let mut tests = Tests::new(&self.name, None);
        tests.role = self.role.clone();
        let Some(selector) = self.selector.as_ref().filter(|text| !text.trim().is_empty()) else {
            return Ok(tests);
        };
        match GeneratedTest::find(context, selector.trim()).await? {
            Some(test) => {
                tests.selector = Some(test.file_name.try_into()?);
                tests.source = Some(test.source);
            }
            None => tests.selector = Some(selector.clone().try_into()?),
        }
        Ok(tests)
    }
}

/// Stores `run` as a check, and describes it.
async fn store(
    call: &Call,
    tests: Tests,
    conditions: Conditions,
    run: TestRun,
) -> Result<TestsRun, ToolError> {
    let TestRun { report, output } = run;
    // The messages are redacted before they are cut, as half a credential would not be recognised.
    let mut failed: BTreeMap<String, String> = call.redacted(&report.failed)?;
    for message in failed.values_mut() {
        *message = page::head(message, MAX_MESSAGE_LENGTH).to_owned();
    }
    let record = RecordedTests::new(tests, conditions, failed.clone(), output.clone());
    let outcome = record.outcome;
    let check = StoredCheck::Tests(record);

    let redacted = call.redacted(&check)?;
    let is_replayable =
        redacted.conditions() == check.conditions() && redacted.title() == check.title();
    let mut warnings = Vec::new();
    if !is_replayable {
        warnings
            .push("a flag or the selector holds a credential, so it cannot be replayed".to_owned());
    }
    let failures = failed.into_iter().map(|(test, message)| TestFailure { test, message });
    Ok(TestsRun {
        outcome,
        uri: checks::store(call, &redacted, is_replayable).await?,
        passed: report.passed.len(),
        failed: report.failed.len(),
        errors: report.errors.len(),
        skipped: report.skipped.len(),
        failures: failures.take(MAX_FAILURES).collect(),
        output,
        warnings,
    })
}

impl fmt::Display for TestsRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { outcome, uri, passed, failed, errors, skipped, .. } = self;
        writeln!(
            f,
            "The check {outcome}: {failed} failed, {passed} passed, {skipped} skipped, {errors} broke \
             down. Stored as {uri}"
        )?;
        for failure in &self.failures {
            writeln!(f, "- {}", failure.test)?;
        }
        for warning in &self.warnings {
            writeln!(f, "Warning: {warning}.")?;
        }
        write!(f, "\n{}", self.output)
    }
}
