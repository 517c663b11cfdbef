//! Running the `docker` and Compose programs.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use qarail_compose::plan::{self, Kind, KnownFailure, Plan, Program};
use qarail_compose::{Container, Project, mask_settings};
use qarail_config::Variables;
use qarail_exec::{Captured, Command, CommandError, Output};

use crate::{Host, Redact, Result, StackError, tail};

/// How long a command that only looks may take.
pub(crate) const QUERY_TIMEOUT: Duration = Duration::from_secs(15);
const REMOVAL_TIMEOUT: Duration = Duration::from_secs(60);

/// The Docker engine, as its programs reach it.
#[derive(Debug, Clone)]
pub(crate) struct Engine<'a> {
    programs: Programs<'a>,
    compose: ComposeProgram,
    redactor: Arc<dyn Redact>,
}

impl<'a> Engine<'a> {
    /// Finds the programs, which are to run in `folder`.
    pub(crate) async fn find(host: &Host<'a>, folder: &'a Path) -> Result<Self> {
        let programs = Programs { folder, variables: host.variables };
        let compose = programs.find_compose().await?;
        Ok(Self { programs, compose, redactor: Arc::clone(&host.redactor) })
    }

    /// Runs `plan`, which only looks, and must succeed.
    pub(crate) async fn query(&self, plan: Plan) -> Result<Output> {
        self.run(plan, QUERY_TIMEOUT).await
    }

    /// Runs `plan`, which must succeed.
    pub(crate) async fn run(&self, plan: Plan, timeout: Duration) -> Result<Output> {
        let output = self.attempt(plan, timeout).await?;
        if !output.status.success() {
            return Err(StackError::Docker(self.output_tail(&output)));
        }
        Ok(output)
    }

    /// Runs `plan`. A failing exit status is an error only if the engine could not be reached.
    pub(crate) async fn attempt(&self, plan: Plan, timeout: Duration) -> Result<Output> {
        let output = match self.command(plan, timeout).output().await {
            Err(CommandError::Timeout { after, stdout, stderr, .. }) => {
                let output = self.message_tails([&stdout, &stderr]);
                return Err(StackError::SlowDocker { after, output });
            }
            output => output?,
        };
        if known_failure(&output) == Some(KnownFailure::NoEngine) {
            return Err(StackError::NoEngine(self.output_tail(&output)));
        }
        Ok(output)
    }

    /// Starts `plan`, and neither waits for it nor minds how it ends.
    pub(crate) fn run_in_background(&self, plan: Plan) {
        tokio::spawn(self.command(plan, QUERY_TIMEOUT).output());
    }

    fn command(&self, plan: Plan, timeout: Duration) -> Command {
        let program = match (plan.program, self.compose) {
            (Program::Docker, _) => self.programs.docker(),
            (Program::Compose, ComposeProgram::Plugin) => self.programs.docker().arg("compose"),
            (Program::Compose, ComposeProgram::Standalone) => self.programs.docker_compose(),
        };
        let command = program
            .args(plan.args)
            .envs(plan.variables)
            .deadline(timeout)
            .max_output(plan.max_output);
        match plan.input {
            Some(input) => command.input(input),
            None => command,
        }
    }

    pub(crate) async fn containers(&self, project: &Project) -> Result<Vec<Container>> {
        let output = match self.query(plan::ps(project)).await {
            // Compose lists the containers and then inspects each, so it fails if one ends in between.
            Err(StackError::Docker(_)) => self.query(plan::ps(project)).await?,
            output => output?,
        };
        Ok(Container::parse_all(&output.stdout.bytes)?)
    }

    /// Runs `plan`, which prints one name a line.
    pub(crate) async fn names(&self, plan: Plan) -> Result<Vec<String>> {
        let output = self.query(plan).await?;
        Ok(output.stdout.text().lines().map(str::to_owned).collect())
    }

    /// Removes all that `project` owns, checks that it is gone, and returns each kind and name.
    pub(crate) async fn remove(&self, project: &Project) -> Result<Vec<String>> {
        let mut removed = Vec::new();
        for kind in Kind::ALL {
            let names = self.names(plan::list(project, kind)).await?;
            if names.is_empty() {
                continue;
            }
            let output = self.attempt(plan::remove(kind, &names), REMOVAL_TIMEOUT).await?;
            let left = self.names(plan::list(project, kind)).await?;
            if !left.is_empty() {
                return Err(StackError::NotRemoved {
                    names: left,
                    output: self.output_tail(&output),
                });
            }
            removed.extend(names.iter().map(|name| format!("{} {name}", kind.as_str())));
        }
        Ok(removed)
    }

    pub(crate) fn learn_secrets(&self, secrets: impl IntoIterator<Item = String>) {
        for secret in secrets {
            self.redactor.learn(&secret);
        }
    }

    /// `text` without credentials. Redact before cutting, as half of one would not be recognised.
    pub(crate) fn redact(&self, text: &str) -> String {
        self.redactor.redact(&mask_settings(text))
    }

    /// All that a command printed, redacted.
    pub(crate) fn printed(&self, output: &Output) -> String {
        self.redact(&(output.stdout.text() + output.stderr.text()))
    }

    /// The end of both of a command's streams. A build fails on one, and says why on the other.
    pub(crate) fn output_tail(&self, output: &Output) -> String {
        self.message_tails([&output.stdout, &output.stderr])
    }

    fn message_tails(&self, streams: [&Captured; 2]) -> String {
        const MAX_BYTES: usize = 1500;
        match self.tails(streams, MAX_BYTES).trim() {
            "" => "(no output)".to_owned(),
            text => text.to_owned(),
        }
    }

    /// The last `bytes` of each of a command's `streams`, redacted.
    pub(crate) fn tails(&self, streams: [&Captured; 2], bytes: usize) -> String {
        streams.map(|stream| self.stream_tail(stream, bytes)).join("\n")
    }

    fn stream_tail(&self, stream: &Captured, bytes: usize) -> String {
        // Redacting copies the text, so only enough is taken to keep any credential whole.
        const MAX_REDACTED_BYTES: usize = 1 << 20;
        let start = stream.bytes.len().saturating_sub(MAX_REDACTED_BYTES);
        let end = String::from_utf8_lossy(&stream.bytes[start..]);
        tail(&self.redact(end.trim()), bytes).to_owned()
    }
}

/// Why a command failed, if it did and the cause is a known one.
pub(super) fn known_failure(output: &Output) -> Option<KnownFailure> {
    if output.status.success() {
        return None;
    }
    KnownFailure::find(&output.stderr.text())
}

/// How Compose is installed.
#[derive(Debug, Clone, Copy)]
enum ComposeProgram {
    /// As `docker compose`.
    Plugin,
    /// As `docker-compose`.
    Standalone,
}

/// The variables that decide which programs are found.
const SEARCH_VARIABLES: [&str; 4] = ["QARAIL_DOCKER_BIN", "PATH", "HOME", "DOCKER_CONFIG"];

type SearchValues = [Option<String>; SEARCH_VARIABLES.len()];

/// How Compose was found to be installed, for each set of values of the [`SEARCH_VARIABLES`].
///
/// It is a fact about the machine that takes a subprocess to learn, so the whole process shares it.
/// A failed search is not kept, so that Docker can be installed while a server is up.
static INSTALLED: Mutex<BTreeMap<SearchValues, ComposeProgram>> = Mutex::new(BTreeMap::new());

/// Where the programs run, and with which variables.
#[derive(Debug, Clone, Copy)]
struct Programs<'a> {
    folder: &'a Path,
    variables: &'a Variables,
}

impl Programs<'_> {
    fn docker(&self) -> Command {
        self.command(self.variables.get("QARAIL_DOCKER_BIN").unwrap_or("docker"))
    }

    fn docker_compose(&self) -> Command {
        self.command("docker-compose")
    }

    fn command(&self, program: &str) -> Command {
        Command::new(program).current_dir(self.folder).envs(self.variables.iter())
    }

    async fn find_compose(&self) -> Result<ComposeProgram> {
        let installed = || INSTALLED.lock().unwrap_or_else(PoisonError::into_inner);
        let values = SEARCH_VARIABLES.map(|name| self.variables.get(name).map(str::to_owned));
        if let Some(compose) = installed().get(&values) {
            return Ok(*compose);
        }
        let compose = match self.plugin_version().await? {
            Some(version) => {
                require_recent("docker compose", &version)?;
                ComposeProgram::Plugin
            }
            None => {
                require_recent("docker-compose", &self.standalone_version().await?)?;
                ComposeProgram::Standalone
            }
        };
        installed().insert(values, compose);
        Ok(compose)
    }

    async fn plugin_version(&self) -> Result<Option<String>> {
        match self.docker().args(["compose", "version", "--short"]).output().await {
            Ok(output) => Ok(printed_version(&output)),
            Err(CommandError::NotFound { program }) => Err(StackError::NoDocker(program)),
            Err(error) => Err(error.into()),
        }
    }

    async fn standalone_version(&self) -> Result<String> {
        match self.docker_compose().args(["version", "--short"]).output().await {
            Ok(output) => printed_version(&output).ok_or(StackError::NoCompose),
            Err(CommandError::NotFound { .. }) => Err(StackError::NoCompose),
            Err(error) => Err(error.into()),
        }
    }
}

fn printed_version(output: &Output) -> Option<String> {
    if output.status.success() { Some(output.stdout.text().trim().to_owned()) } else { None }
}

/// Refuses a Compose that is known to be too old. Some builds print no number at all, and pass.
fn require_recent(program: &'static str, version: &str) -> Result<()> {
    const OLDEST: (u32, u32) = (2, 13);
    let mut numbers = version.trim_start_matches('v').split('.').map(str::parse::<u32>);
    if let (Some(Ok(major)), Some(Ok(minor))) = (numbers.next(), numbers.next())
        && (major, minor) < OLDEST
    {
        return Err(StackError::OldCompose { program, version: version.to_owned() });
    }
    Ok(())
}
