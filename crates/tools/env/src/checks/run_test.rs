use std::fmt;
use std::path::Path;
use std::time::Duration;

use bon::Builder;
use qarail_checks::Outcome;
use qarail_config::Mode;
use qarail_context::{Call, Effect, Tool, ToolError, page};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_proof::{RecordedTests, StoredCheck, Tests};
use qarail_prover::checks;
use qarail_repo::CheckoutLock;
use qarail_store::{ArtifactUri, Source};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::CheckError;
use super::pins::pin_tests;
use super::runner::{self, Ran};
use crate::stack::{self, Job, Work, Worktree};

const MAX_LISTED: usize = 30;
const SHOWN_MESSAGE: usize = 500;

/// Run the project's tests in their container, rebuilt from the working tree. It is a check, with a
/// `uri` to cite as `test_output` evidence. Tests that cannot judge give an error.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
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

impl Tool for RunTest {
    const NAME: &str = "run_test";
    const EFFECT: Effect = Effect::Overwrites;
    const OPEN_WORLD: bool = true;
    type Output = TestsRun;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        stack::LONGEST + stack::AFTERMATH
    }

    async fn run(self, call: &Call) -> Result<TestsRun, ToolError> {
        // What is wrong with the call is said before the stack is waited for.
        self.tests(call).await?;
        let patience = runner::patience(runner::command(call.context(), &self.name)?);
        if call.context().mode() == Mode::None {
            return Err(CheckError::NoStack.into());
        }
        let time = (stack::usual_time(call) + patience).min(stack::LONGEST);
        Ok(stack::run(call, self, time).await?.output)
    }
}

impl Work for RunTest {
    async fn perform(self, job: &Job) -> Result<TestsRun, ToolError> {
        let (call, context) = (&job.call, job.call.context());
        let mut tests = self.tests(call).await?;
        // So that the files which are pinned are those that run.
        let _lock = CheckoutLock::acquire(context.state_dir()).await?;
        let worktree = Worktree::find(context).await?;
        let pinned = pin_tests(context, worktree.as_ref(), &tests).await?;
        tests.role = tests.role.or_else(|| generated_role(&pinned.text));

        let data = job.refresh(worktree.as_ref()).await?;
        let mut conditions = checks::conditions(call).await?;
        conditions.pins.extend(pinned.pins);
        let Ran { report, output } = runner::run(&data, &tests).await?;

        let mut failed = call.redacted(&report.failed)?;
        failed.values_mut().for_each(|it| *it = page::head(it, SHOWN_MESSAGE).to_owned());
        let record = RecordedTests::new(tests, conditions, failed.clone(), output.clone());
        let (outcome, check) = (record.outcome, StoredCheck::Tests(record));
        let stored = call.redacted(&check)?;
        let is_replayable =
            stored.conditions() == check.conditions() && stored.title() == check.title();
        let mut warnings = Vec::new();
        if !is_replayable {
            warnings.push(
                "a flag or the selector holds a credential, so it cannot be replayed".to_owned(),
            );
        }
        let failures = failed.into_iter().take(MAX_LISTED);
        Ok(TestsRun {
            outcome,
            uri: checks::store(call, &stored, is_replayable).await?,
            passed: report.passed.len(),
            failed: report.failed.len(),
            errors: report.errors.len(),
            skipped: report.skipped.len(),
            failures: failures.map(|(test, message)| TestFailure { test, message }).collect(),
            output,
            warnings,
        })
    }
}

impl RunTest {
    async fn tests(&self, call: &Call) -> Result<Tests, ToolError> {
        let mut selector = self.selector.clone().filter(|text| !text.trim().is_empty());
        let mut source = None;
        if let Some(text) = &mut selector
            && let Some((name, content)) = generated(call, text.trim()).await?
        {
            (*text, source) = (name, Some(String::from_utf8_lossy(&content).into_owned()));
        }
        let mut tests = Tests::new(&self.name, selector.map(TryInto::try_into).transpose()?);
        (tests.role, tests.source) = (self.role.clone(), source);
        Ok(tests)
    }
}

/// The name and the content of the generated test at `place`, if that is where it points.
async fn generated(call: &Call, place: &str) -> Result<Option<(String, Vec<u8>)>, ToolError> {
    let context = call.context();
    let (path, folder) = (context.root().join(place), context.state_dir().join("generated"));
    let content = if let Ok(uri) = place.parse::<ArtifactUri>() {
        let artifact = context.store().read().await?.artifact(&uri).await?;
        artifact.filter(|it| it.source == Source::Server).map(|it| it.content)
    } else if path.parent() == Some(&folder) {
        std::fs::read(&path).ok()
    } else {
        return Ok(None);
    };
    let name = Path::new(place).file_name().unwrap_or_default().display().to_string();
    let content = content.filter(|_| name.ends_with(".py"));
    let content =
        content.ok_or_else(|| CheckError::NotGenerated(place.escape_debug().to_string()))?;
    Ok(Some((name, content)))
}

/// The role that a generated test in `text` logs in as. Its password stays out of the container.
fn generated_role(text: &str) -> Option<String> {
    let (_, contract) = text.split_once("Generated by qarail")?;
    let (_, role) = contract.split_once(r#""role": ""#)?;
    Some(role.split_once('"')?.0.to_owned())
}

impl fmt::Display for TestsRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { outcome, uri, passed, failed, errors, skipped, .. } = self;
        writeln!(
            f,
            "The check {outcome}: {failed} failed, {passed} passed, {skipped} skipped, {errors} broke \
             down. Stored as {uri}"
        )?;
        self.failures.iter().try_for_each(|it| writeln!(f, "- {}", it.test))?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "Warning: {warning}."))?;
        write!(f, "\n{}", self.output)
    }
}
