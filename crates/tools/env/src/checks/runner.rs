//! Running a configured test command in its service's container.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use qarail_config::TestCommand;
use qarail_context::{Call, Code, Context, ToolError};
use qarail_exec::Captured;
use qarail_proof::{TestReport, Tests};
use qarail_runners::{Exit, Folders, Reports};
use qarail_stack::{RunningStack, ServiceContainer, TestOutput, TestProcess, tail};

use super::error::CheckError;
use super::reporting::Reporting;

const PLACEHOLDER: &str = "{selector}";
const DEFAULT_TIMEOUT_S: u32 = 300;
const MAX_OUTPUT_BYTES: usize = 6_000;

/// A run of tests that could be judged.
#[derive(Debug)]
pub(super) struct TestRun {
    pub(super) report: TestReport,
    /// The end of what the runner printed.
    pub(super) output: String,
}

/// Runs `tests`, in a temporary container if their service has none running.
pub(super) async fn run(
    call: &Call,
    running: &RunningStack<'_>,
    tests: &Tests,
) -> Result<TestRun, ToolError> {
    let command = command(call.context(), &tests.name)?;
    let Some(service) = &command.service else {
        return Err(CheckError::NoService(tests.name.clone()).into());
    };
    running.locked().report(format!("running `{}`", tests.title()));
    let container = running.container(service).await?;
    let outcome = Runner { call, running, container: &container, command, tests }.run().await;
    match &outcome {
        Err(error) if error.code() == Code::Timeout => container.close_and_end_commands().await?,
        _ => container.close().await?,
    }
    outcome
}

/// The test command `name` of the configuration.
pub(super) fn command<'a>(context: &'a Context, name: &str) -> Result<&'a TestCommand, CheckError> {
    let commands = &context.config().target.tests;
    if commands.is_empty() {
        return Err(CheckError::NoCommands);
    }
    commands.get(name).ok_or_else(|| CheckError::NoCommand {
        name: name.to_owned(),
        known: commands.keys().cloned().collect(),
    })
}

/// How long one run of `command` may take.
pub(super) fn timeout(command: &TestCommand) -> Duration {
    let seconds = command.timeout_s.map_or(DEFAULT_TIMEOUT_S, |seconds| seconds.get());
    Duration::from_secs(seconds.into())
}

struct Runner<'a> {
    call: &'a Call,
    running: &'a RunningStack<'a>,
    container: &'a ServiceContainer<'a>,
    command: &'a TestCommand,
    tests: &'a Tests,
}

impl Runner<'_> {
    async fn run(&self) -> Result<TestRun, ToolError> {
        let name = &self.tests.name;
        let selector = self.place_selected_tests().await?;
        let words = with_selector(&self.command.command, selector.as_deref())
            .ok_or_else(|| CheckError::NoSelector(name.clone()))?;
        let reporting =
            Reporting::new(words, self.command.junit.as_deref(), &self.folders().await?)
                .ok_or_else(|| CheckError::NoReport(name.clone()))?;
        self.prepare(&reporting).await?;

        let TestOutput { exit_code, stdout, printed } = self.execute(&reporting).await?;
        let output = tail(printed.trim(), MAX_OUTPUT_BYTES).to_owned();
        let sources = match &reporting.plan.reports {
            Reports::Output => vec![stdout],
            _ => self.fetch_reports(&reporting).await?,
        };
        let exit = Exit { code: exit_code, output: &output };
        match reporting.read(&sources, &exit).and_then(|report| TestReport::judged(&report)) {
            Ok(report) => Ok(TestRun { report, output }),
            Err(cause) => Err(CheckError::Unjudged { cause, output }.into()),
        }
    }

    /// Copies a generated test into the container, and returns the selector as the runner needs it.
    async fn place_selected_tests(&self) -> Result<Option<String>, ToolError> {
        let Some(selector) = &self.tests.selector else { return Ok(None) };
        let Some(source) = &self.tests.source else { return Ok(Some(selector.to_string())) };
        let path = format!("/tmp/{selector}");
        self.container.write_file(&path, source).await?;
        Ok(Some(path))
    }

    /// The folders of a run in the container. Its working folder stands for the tree.
    async fn folders(&self) -> Result<Folders, ToolError> {
        Ok(Folders {
            tree: self.container.working_folder().await?,
            exchange: format!("/tmp/qarail-{}", uuid::Uuid::new_v4()),
            ..Folders::default()
        })
    }

    /// Removes old reports, which a run that ran nothing would leave in place, and adds the helpers.
    async fn prepare(&self, reporting: &Reporting) -> Result<(), ToolError> {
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

    async fn execute(&self, reporting: &Reporting) -> Result<TestOutput, ToolError> {
        let token = match &self.tests.role {
            Some(role) => self.call.target().await?.without_sessions().log_in(role).await?.token,
            None => None,
        };
        let timeout = timeout(self.command).min(self.running.locked().time_left());
        let process = TestProcess {
            command: reporting.plan.commands.concat(),
            variables: self.variables(reporting),
            token,
            timeout,
        };
        match self.container.run_tests(process).await {
            Ok(output) => Ok(output),
            Err(error) if error.is_timeout() => {
                Err(CheckError::Slow { seconds: timeout.as_secs() }.into())
            }
            Err(error) => Err(error.into()),
        }
    }

    fn variables(&self, reporting: &Reporting) -> BTreeMap<String, String> {
        let mut variables = reporting.plan.variables.clone();
        variables.extend(self.call.config().target.test_env.clone());
        if let Some(url) = self.running.inner_api_url() {
            variables.entry("QAAS_TARGET_BASE_URL".to_owned()).or_insert(url);
        }
        variables
    }

    /// The reports that the container holds in places of the project's choosing.
    async fn reports_in_tree(&self, reporting: &Reporting) -> Result<Vec<String>, ToolError> {
        let Reports::Tree(files) = &reporting.plan.reports else { return Ok(Vec::new()) };
        if files.start().ends_with(".xml") {
            return Ok(vec![files.start().to_owned()]);
        }
        let folder = Path::new(".").join(files.start()).display().to_string();
        let found = self.container.find_files(&folder).await?;
        let reports = files.among(found.iter().map(|path| path.trim_start_matches("./")));
        Ok(reports.into_iter().map(str::to_owned).collect())
    }

    async fn fetch_reports(&self, reporting: &Reporting) -> Result<Vec<Captured>, ToolError> {
        let mut paths = self.reports_in_tree(reporting).await?;
        if let Reports::Exchange(name) = reporting.plan.reports {
            paths.push(format!("{}/{name}", reporting.folders.exchange));
        }
        let mut reports = Vec::new();
        for path in paths {
            if let Some(report) = self.container.read_file(&path).await? {
                reports.push(report);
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
    let mut words = command.to_vec();
    if let Some(selector) = selector {
        words.push(selector.to_owned());
    }
    Some(words)
}
