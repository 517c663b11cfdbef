//! The `run_test` tool.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_checks::{Outcome, generated_role};
use qarail_config::TestCommand;
use qarail_context::{Call, Context, Effect, Tool, ToolError, page};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_proof::{Conditions, RecordedTests, StoredCheck, Tests};
use qarail_prover::{Reach, Requester, checks, container, run_tests_here};
use qarail_runners::Report;
use qarail_stack::{Job, LockedStack};
use qarail_store::ArtifactUri;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::CheckError;
use super::generated::GeneratedTest;
use crate::jobs::{
    Jobs, MAX_JOB_TIME, OnCode, REPORT_GRACE, Work, startup_timeout, until_deadline,
};
use crate::{stack, worktree};

const MAX_TEST_BYTES: usize = 8 << 20;
const MAX_FAILURES: usize = 30;
const MAX_MESSAGE_LENGTH: usize = 500;

/// Run the project's tests on the working tree, confined or in their container. It is a check, with a
/// `uri` to cite as `test_output` evidence. Tests that cannot judge give an error.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct RunTest {
    /// A command under `target.tests` in qarail.yaml. The error for a wrong name lists them. With none
    /// there, any name runs the project's own runner.
    pub name: String,
    /// A test file or id from the runner's folder, such as `tests/test_a.py::test_b`, or a generated
    /// test's `path`. Default: all.
    pub selector: Option<String>,
    /// Give the tests this role's token, as QARAIL_TARGET_TOKEN.
    pub role: Option<String>,
    /// The branch whose worktree to test; by default the checkout.
    pub branch: Option<String>,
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

static JOBS: Jobs<OnCode<RunTest>> = Jobs::new();

impl Tool for RunTest {
    const NAME: &str = "run_test";
    const EFFECT: Effect = Effect::Overwrites;
    const OPEN_WORLD: bool = true;
    const UNTRUSTED: &[&str] = &["failures", "output"];
    type Output = TestsRun;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        MAX_JOB_TIME + REPORT_GRACE
    }

    async fn run(self, call: &Call) -> Result<TestsRun, ToolError> {
        let call = &call.within(worktree::on_branch(call.context(), self.branch.as_deref()).await?);
        // The arguments are validated first, so that a mistake does not wait for the stack.
        self.tests(call.context()).await?;
        let command = checks::test_command(&call.config().target, &self.name)?;
        let timeout = match command.service {
            Some(_) => (startup_timeout(call) + container::timeout(&command)).min(MAX_JOB_TIME),
            None => MAX_JOB_TIME,
        };
        let work = OnCode { work: self, version: worktree::version(call.context()).await? };
        Ok(JOBS.run(call, work, timeout).await?.output)
    }
}

impl Work for RunTest {
    const TOOL: &str = Self::NAME;
    type Outcome = TestsRun;

    async fn perform(self, call: &Call, job: Job) -> Result<TestsRun, ToolError> {
        let command = checks::test_command(&call.config().target, &self.name)?;
        let mut tests = self.tests(call.context()).await?;
        if tests.role.is_none() {
            // A generated test cannot log in by itself, as tests are given no password.
            tests.role = generated_role(&selected_text(call.context(), &command, &tests));
        }
        if command.service.is_none() {
            job.report(format!("running `{}`", tests.title()));
            return until_deadline(&job, run_here(call, &command, tests)).await;
        }
        let locked = stack::lock(call, job).await?;
        let outcome = run_in_container(call, &locked, &command, tests).await;
        locked.release().await?;
        outcome
    }
}

async fn run_in_container(
    call: &Call,
    locked: &LockedStack<'_>,
    command: &TestCommand,
    tests: Tests,
) -> Result<TestsRun, ToolError> {
    let source = worktree::source(call.context()).await;
    let mut attempts = Vec::new();
    let running = locked.refresh(&source, &mut attempts).await;
    stack::record_starts(call, attempts).await?;
    let running = running?;

    let conditions = call.stage().await?.into_conditions();
    let token = token(call, &tests).await?;
    let report = container::run(&running, &call.config().target, command, &tests, token).await?;
    store(call, tests, conditions, &report).await
}

/// Only tests that are known to call the application may reach it.
async fn run_here(call: &Call, command: &TestCommand, tests: Tests) -> Result<TestsRun, ToolError> {
    let mut conditions = Conditions::default();
    let mut reach = None;
    if tests.role.is_some() || tests.source.is_some() {
        if call.context().is_external() {
            return Err(CheckError::CallsExternalTarget.into());
        }
        conditions = call.stage().await?.into_conditions();
        reach = Some(Reach { url: call.target_url().await?, token: token(call, &tests).await? });
    } else {
        let source = worktree::source(call.context()).await;
        conditions.commit = source.commit;
        conditions.branch = source.branch;
    }
    let report = run_tests_here(&Requester::of(call.context()), command, &tests, reach).await?;
    store(call, tests, conditions, &report).await
}

async fn token(call: &Call, tests: &Tests) -> Result<Option<String>, ToolError> {
    match &tests.role {
        Some(role) => Ok(call.target().await?.without_sessions().log_in(role).await?.token),
        None => Ok(None),
    }
}

/// The text of the one file that `tests` select, or nothing if that is not found.
fn selected_text(context: &Context, command: &TestCommand, tests: &Tests) -> String {
    if let Some(source) = &tests.source {
        return source.clone();
    }
    let Some(selector) = tests.selector.as_ref().map(ToString::to_string) else {
        return String::new();
    };
    let file = selector.split("::").next().unwrap_or_default();
    // A container's folder may be the root, or one of the backend's.
    let folders = command.folder.iter().chain(&context.config().target.layout.backend);
    for folder in folders.map(String::as_str).chain([""]) {
        let path = context.root().join(folder).join(file);
        if path.is_file() {
            let start = qarail_exec::read_at_most(&path, MAX_TEST_BYTES).unwrap_or_default();
            return String::from_utf8_lossy(&start).into_owned();
        }
    }
    String::new()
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

/// Stores `report` as a check, and describes it.
async fn store(
    call: &Call,
    tests: Tests,
    conditions: Conditions,
    report: &Report,
) -> Result<TestsRun, ToolError> {
    let output = call.redact(&report.output);
    let report = checks::judge_tests(report)?;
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
