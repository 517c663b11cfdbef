//! Running a configured test command in its service's container.

use std::path::Path;
use std::time::Duration;

use qarail_compose::plan::{self, Kind};
use qarail_config::TestCommand;
use qarail_context::{Code, Context, ToolError};
use qarail_exec::Captured;
use qarail_proof::{TestReport, Tests};
use qarail_runners::{Exit, Folders, Reports};

use super::error::CheckError;
use super::reporting::Reporting;
use crate::stack::{Data, GLANCE, running, tail};

const PLACEHOLDER: &str = "{selector}";
const SHOWN_OUTPUT: usize = 6_000;

/// A run of tests that could be judged.
#[derive(Debug)]
pub(super) struct Ran {
    pub(super) report: TestReport,
    /// The end of what the runner printed.
    pub(super) output: String,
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
    let service =
        command.service.as_deref().ok_or_else(|| CheckError::NoService(tests.name.clone()))?;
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
        let job = self.data.job;
        let mut selector = tests.selector.as_ref().map(ToString::to_string);
        if let (Some(source), Some(name)) = (&tests.source, &mut selector) {
            *name = format!("/tmp/{name}");
            job.run(plan::write(self.id, name, source.as_bytes())).await?;
        }
        let words = with_selector(&self.command.command, selector.as_deref())
            .ok_or_else(|| CheckError::NoSelector(tests.name.clone()))?;
        let reporting = Reporting::of(words, self.command.junit.as_deref(), &self.folders().await?)
            .ok_or_else(|| CheckError::NoReport(tests.name.clone()))?;
        self.prepare(&reporting).await?;

        let mut variables = reporting.plan.variables.clone();
        variables.extend(job.call.config().target.test_env.clone());
        if let Some(url) = job.inner_api_url(&self.data.model) {
            variables.entry("QAAS_TARGET_BASE_URL".to_owned()).or_insert(url);
        }
        let token = match &tests.role {
            Some(role) => job.call.target().await?.without_sessions().log_in(role).await?.token,
            None => None,
        };
        let words = reporting.plan.commands.concat();
        let time = patience(self.command).min(job.time_left());
        let output =
            match job.engine.attempt(plan::test(self.id, &variables, token, words), time).await {
                Err(error) if error.code() == Code::Timeout => {
                    return Err(CheckError::Slow { seconds: time.as_secs() }.into());
                }
                output => output?,
            };

        let printed = job.engine.mask(&(output.stdout.text() + output.stderr.text()));
        let shown = tail(printed.trim(), SHOWN_OUTPUT).to_owned();
        let sources = match &reporting.plan.reports {
            Reports::Output => vec![output.stdout],
            _ => self.fetch_reports(&reporting).await?,
        };
        let exit = Exit { code: output.status.code(), output: &shown };
        match reporting.read(&sources, &exit).and_then(|report| TestReport::judged(&report)) {
            Ok(report) => Ok(Ran { report, output: shown }),
            Err(cause) => Err(CheckError::Unjudged { cause, output: shown }.into()),
        }
    }

    /// The folders of a run in the container. Its working folder stands for the tree.
    async fn folders(&self) -> Result<Folders, ToolError> {
        let working = self.data.job.run(plan::exec(self.id, ["pwd"])).await?;
        Ok(Folders {
            tree: working.stdout.text().trim_end().to_owned(),
            exchange: format!("/tmp/qarail-{}", uuid::Uuid::new_v4()),
            ..Folders::default()
        })
    }

    /// Removes old reports, which a run that ran nothing would leave in place, and adds the helpers.
    async fn prepare(&self, reporting: &Reporting) -> Result<(), ToolError> {
        let job = self.data.job;
        let stale = self.list_reports(reporting).await?;
        if !stale.is_empty() {
            let remove = ["rm", "-f", "--"].into_iter().chain(stale.iter().map(String::as_str));
            job.run(plan::exec(self.id, remove)).await?;
        }
        if matches!(reporting.plan.reports, Reports::Exchange(_))
            || !reporting.plan.files.is_empty()
        {
            job.run(plan::exec(self.id, ["mkdir", &reporting.folders.exchange])).await?;
        }
        for (name, content) in &reporting.plan.files {
            let path = format!("{}/{name}", reporting.folders.exchange);
            job.run(plan::write(self.id, &path, content.as_bytes())).await?;
        }
        Ok(())
    }

    /// The reports that the container holds in places of the project's choosing.
    async fn list_reports(&self, reporting: &Reporting) -> Result<Vec<String>, ToolError> {
        let Reports::Tree(files) = &reporting.plan.reports else { return Ok(Vec::new()) };
        if files.start().ends_with(".xml") {
            return Ok(vec![files.start().to_owned()]);
        }
        let start = Path::new(".").join(files.start()).display().to_string();
        let found =
            self.data.job.attempt(plan::exec(self.id, ["find", &start, "-type", "f"])).await?;
        let found = found.stdout.text();
        let found = files.among(found.lines().map(|path| path.trim_start_matches("./")));
        Ok(found.into_iter().map(str::to_owned).collect())
    }

    async fn fetch_reports(&self, reporting: &Reporting) -> Result<Vec<Captured>, ToolError> {
        let mut paths = self.list_reports(reporting).await?;
        if let Reports::Exchange(name) = reporting.plan.reports {
            paths.push(format!("{}/{name}", reporting.folders.exchange));
        }
        let mut reports = Vec::new();
        for path in paths {
            let cat = self.data.job.attempt(plan::read(self.id, &path)).await?;
            if cat.status.success() {
                reports.push(cat.stdout);
            }
        }
        Ok(reports)
    }
}

/// `command` with `selector` in its place, or `None` if it needs one and there is none.
fn with_selector(command: &[String], selector: Option<&str>) -> Option<Vec<String>> {
    if command.iter().any(|word| word.contains(PLACEHOLDER)) {
        let selector = selector?;
        return Some(command.iter().map(|word| word.replace(PLACEHOLDER, selector)).collect());
    }
    Some(command.iter().cloned().chain(selector.map(str::to_owned)).collect())
}
