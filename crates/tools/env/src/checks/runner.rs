//! Running a configured test command in its service's container.

use std::time::Duration;

use qarail_compose::plan::{self, Kind};
use qarail_config::TestCommand;
use qarail_context::{Code, Context, ToolError};
use qarail_exec::Output;
use qarail_proof::{CannotJudge, TestReport, Tests};

use super::error::CheckError;
use crate::stack::{Data, GLANCE, running, tail};

const PLACEHOLDER: &str = "{selector}";
const SHOWN_OUTPUT: usize = 6_000;

/// A run of tests that could be judged.
#[derive(Debug)]
pub(super) struct Ran {
    pub(super) report: TestReport,
    /// The end of what the runner printed.
    pub(super) output: String,
    /// Whether the runner reported each test, and not only an exit status.
    pub(super) is_itemised: bool,
}

pub(super) fn command<'a>(context: &'a Context, name: &str) -> Result<&'a TestCommand, CheckError> {
    let all = &context.config().target.tests;
    all.get(name).ok_or_else(|| match all.is_empty() {
        true => CheckError::NoCommands,
        false => {
            CheckError::NoCommand { name: name.to_owned(), known: all.keys().cloned().collect() }
        }
    })
}

/// How long one run of `command` may take.
pub(super) fn patience(command: &TestCommand) -> Duration {
    Duration::from_secs(command.timeout_s.map_or(300, |seconds| seconds.get().into()))
}

/// Runs `tests`, in a container of their own if their service has none running.
pub(super) async fn run(data: &Data<'_>, tests: &Tests) -> Result<Ran, ToolError> {
    let (job, command) = (data.job, command(data.job.call.context(), &tests.name)?);
    let service = command.service.as_str();
    job.step(format!("running `{}`", tests.title()));
    let Some(container) = running(&data.containers, service) else {
        let id = job.start_idle(service).await?;
        let ran = Runner { data, command, id: &id }.run(tests).await;
        job.engine.run(plan::remove(Kind::Container, [&id]), GLANCE).await?;
        return ran;
    };
    let ran = Runner { data, command, id: &container.id }.run(tests).await;
    if ran.as_ref().is_err_and(|error| error.code() == Code::Timeout) {
        // Ending `docker exec` does not end what it started.
        data.restart(vec![container]).await?;
    }
    ran
}

struct Runner<'a> {
    data: &'a Data<'a>,
    command: &'a TestCommand,
    id: &'a str,
}

impl Runner<'_> {
    async fn run(&self, tests: &Tests) -> Result<Ran, ToolError> {
        let (job, mut selector) = (self.data.job, tests.selector.as_ref().map(ToString::to_string));
        if let Some((source, name)) = tests.source.as_ref().zip(selector.as_mut()) {
            *name = format!("/tmp/{name}");
            job.run(plan::write(self.id, name, source.as_bytes())).await?;
        }
        if let Some(stale) = &self.command.junit {
            job.run(plan::exec(self.id, ["rm", "-f", "--", stale])).await?;
        }
        let (words, junit) = command_line(self.command, selector.as_deref())
            .ok_or_else(|| CheckError::NoSelector(tests.name.clone()))?;
        let mut variables = job.call.config().target.test_env.clone();
        if let Some(url) = job.inner_api_url(&self.data.model) {
            variables.entry("QAAS_TARGET_BASE_URL".to_owned()).or_insert(url);
        }
        let token = match &tests.role {
            Some(role) => job.call.target().await?.afresh().log_in(role).await?.token,
            None => None,
        };

        let time = patience(self.command).min(job.time_left());
        let output =
            match job.engine.attempt(plan::test(self.id, &variables, token, words), time).await {
                Err(error) if error.code() == Code::Timeout => {
                    return Err(CheckError::Slow { seconds: time.as_secs() }.into());
                }
                output => output?,
            };
        // Docker's own failure has the exit status of a failed test.
        let code = output
            .status
            .code()
            .filter(|_| !output.stderr.bytes.starts_with(b"Error response from daemon"));
        let report = match &junit {
            Some(path) => {
                read_report(&job.attempt(plan::exec(self.id, ["cat", "--", path])).await?, code)
            }
            None => Ok(TestReport::from_exit_code(&tests.title(), code)),
        };
        let printed = job.engine.mask(&(output.stdout.text() + output.stderr.text()));
        let output = tail(printed.trim(), SHOWN_OUTPUT).to_owned();
        match report.and_then(|report| report.judge(code).map(|_| report)) {
            Ok(report) => Ok(Ran { report, output, is_itemised: junit.is_some() }),
            Err(cause) => Err(CheckError::Unjudged { cause, output }.into()),
        }
    }
}

/// The report that `cat` printed, of a runner that ended with `code`.
fn read_report(cat: &Output, code: Option<i32>) -> Result<TestReport, CannotJudge> {
    match code {
        _ if cat.status.success() => TestReport::from_junit(&cat.stdout.text()),
        Some(0) => Err(CannotJudge::Report { cause: "the runner wrote none".to_owned() }),
        code => Err(CannotJudge::Crashed { code: code.unwrap_or(-1) }),
    }
}

/// The words to run, and where they leave a JUnit report. `None` if they lack a selector.
fn command_line(
    command: &TestCommand,
    selector: Option<&str>,
) -> Option<(Vec<String>, Option<String>)> {
    let (mut words, mut junit) = (command.command.clone(), command.junit.clone());
    let pytest = words.iter().position(|word| word.rsplit('/').next() == Some("pytest"));
    if let (None, Some(at)) = (&junit, pytest) {
        let path = junit.insert(format!("/tmp/qarail-{}.xml", uuid::Uuid::new_v4()));
        words.insert(at + 1, format!("--junitxml={path}"));
    }
    if words.iter().any(|word| word.contains(PLACEHOLDER)) {
        let selector = selector?;
        words.iter_mut().for_each(|word| *word = word.replace(PLACEHOLDER, selector));
    } else {
        words.extend(selector.map(str::to_owned));
    }
    Some((words, junit))
}
