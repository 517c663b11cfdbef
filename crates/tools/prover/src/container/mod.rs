//! Runs a configured test command in its service's container.

mod reporting;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use qarail_config::{Target, TestCommand, Variables};
use qarail_exec::Captured;
use qarail_fault::{Code, Fault};
use qarail_proof::{Tests, UnjudgedTests};
use qarail_runners::{Exit, Folders, Report, Reports};
use qarail_stack::{RunningStack, ServiceContainer, StackError, TestOutput, TestProcess};

use self::reporting::Reporting;
use crate::Result;
use crate::error::Problem;
use crate::local_tests::with_selector;

const DEFAULT_TIMEOUT_S: u32 = 300;
const MAX_REPORT_MEBIBYTES: usize = 256;

/// Runs `tests` by `command`, in a temporary container if its service has none running. They get
/// `token` as `QARAIL_TARGET_TOKEN`.
pub async fn run(
    running: &RunningStack<'_>,
    target: &Target,
    command: &TestCommand,
    tests: &Tests,
    token: Option<String>,
) -> Result<Report> {
    let service = command.service.as_deref().ok_or(Problem::NoStack)?;
    running.locked().report(format!("running `{}`", tests.title()));
    let container = running.container(service).await?;
    let runner = Runner { running, container: &container, target, command, tests, token };
    let outcome = runner.run().await;
    match &outcome {
        Err(error) if error.code() == Code::Timeout => container.close_and_end_commands().await?,
        _ => container.close().await?,
    }
    outcome
}

/// How long one run of `command` may take in a container.
pub fn timeout(command: &TestCommand) -> Duration {
    let seconds = command.timeout_s.map_or(DEFAULT_TIMEOUT_S, |seconds| seconds.get());
    Duration::from_secs(seconds.into())
}

struct Runner<'a> {
    running: &'a RunningStack<'a>,
    container: &'a ServiceContainer<'a>,
    target: &'a Target,
    command: &'a TestCommand,
    tests: &'a Tests,
    token: Option<String>,
}

impl Runner<'_> {
    async fn run(&self) -> Result<Report> {
        let name = &self.tests.name;
        let selector = self.place_selected_tests().await?;
        let words = with_selector(&self.command.command, selector.as_deref())
            .ok_or_else(|| Problem::NoSelector(name.clone()))?;
        let reporting =
            Reporting::new(words, self.command.junit.as_deref(), &self.folders().await?)
                .ok_or_else(|| Problem::NoReport(name.clone()))?;
        self.prepare(&reporting).await?;

        let TestOutput { exit_code, stdout, tail: output } = self.execute(&reporting).await?;
        let sources = match &reporting.plan.reports {
            Reports::Output => vec![stdout],
            _ => self.fetch_reports(&reporting).await?,
        };
        if are_too_large(&sources) {
            let cause = UnjudgedTests::LargeReports { mebibytes: MAX_REPORT_MEBIBYTES };
            return Err(Problem::Unjudged(cause).with_output(&output));
        }
        match reporting.read(&sources, &Exit { code: exit_code, output: &output }) {
            Ok(mut report) => {
                report.output = output;
                Ok(report)
            }
            Err(cause) => Err(Problem::Unjudged(cause).with_output(&output)),
        }
    }

    /// Copies a generated test into the container, and returns the selector as the runner needs it.
    async fn place_selected_tests(&self) -> Result<Option<String>> {
        let Some(selector) = &self.tests.selector else { return Ok(None) };
        let Some(source) = &self.tests.source else { return Ok(Some(selector.to_string())) };
        let path = format!("/tmp/{selector}");
        self.container.write_file(&path, source).await?;
        Ok(Some(path))
    }

    /// The folders of a run in the container. Its working folder stands for the tree.
    async fn folders(&self) -> Result<Folders> {
        Ok(Folders {
            tree: self.container.working_folder().await?,
            exchange: format!("/tmp/qarail-{}", uuid::Uuid::new_v4()),
            ..Folders::default()
        })
    }

    /// Removes old reports, which a run that ran nothing would leave in place, and adds the helpers.
    async fn prepare(&self, reporting: &Reporting) -> Result<()> {
        let Reporting { plan, folders, .. } = reporting;
        self.container.remove_files(&self.reports_in_tree(reporting).await?).await?;
        if matches!(plan.reports, Reports::Exchange(_)) || !plan.files.is_empty() {
            self.container.make_folder(&folders.exchange).await?;
        }
        for (name, content) in &plan.files {
            self.container.write_file(&format!("{}/{name}", folders.exchange), content).await?;
        }
        Ok(())
    }

    async fn execute(&self, reporting: &Reporting) -> Result<TestOutput> {
        let timeout = timeout(self.command).min(self.running.locked().time_left());
        let process = TestProcess {
            command: reporting.plan.commands.concat(),
            variables: self.variables(reporting),
            token: self.token.clone(),
            timeout,
        };
        match self.container.run_tests(process).await {
            Ok(output) => Ok(output),
            Err(StackError::SlowDocker { output, .. }) => {
                let problem = Problem::SlowInContainer { seconds: timeout.as_secs() };
                Err(problem.with_output(&output))
            }
            Err(error) => Err(error.into()),
        }
    }

    fn variables(&self, reporting: &Reporting) -> BTreeMap<String, String> {
        let mut variables = reporting.plan.variables.clone();
        variables.extend(self.target.test_env.clone());
        let names = Variables::names("QARAIL_TARGET_BASE_URL");
        let configured = names.iter().find_map(|name| variables.get(*name)).cloned();
        if let Some(url) = configured.or_else(|| self.running.inner_api_url()) {
            variables.extend(names.into_iter().map(|name| (name.to_owned(), url.clone())));
        }
        variables
    }

    /// The reports that the container holds in places of the project's choosing.
    async fn reports_in_tree(&self, reporting: &Reporting) -> Result<Vec<String>> {
        let Reports::Tree(files) = &reporting.plan.reports else { return Ok(Vec::new()) };
        if files.start().ends_with(".xml") {
            return Ok(vec![files.start().to_owned()]);
        }
        let folder = Path::new(".").join(files.start()).display().to_string();
        let found = self.container.find_files(&folder).await?;
        let reports = files.among(found.iter().map(|path| path.trim_start_matches("./")));
        Ok(reports.into_iter().map(str::to_owned).collect())
    }

    /// It stops as soon as they are too large.
    async fn fetch_reports(&self, reporting: &Reporting) -> Result<Vec<Captured>> {
        let mut paths = self.reports_in_tree(reporting).await?;
        if let Reports::Exchange(name) = reporting.plan.reports {
            paths.push(format!("{}/{name}", reporting.folders.exchange));
        }
        let mut reports = Vec::new();
        for path in paths {
            reports.extend(self.container.read_file(&path).await?);
            if are_too_large(&reports) {
                break;
            }
        }
        Ok(reports)
    }
}

fn are_too_large(reports: &[Captured]) -> bool {
    let bytes: usize = reports.iter().map(|report| report.bytes.len()).sum();
    bytes > MAX_REPORT_MEBIBYTES << 20 || reports.iter().any(|report| report.truncated)
}
