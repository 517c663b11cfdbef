//! Running tests in a service's container, and reading and writing its files.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use qarail_compose::Container;
use qarail_compose::plan::{self, Kind};
use qarail_config::Variables;
use qarail_exec::{Captured, Output};

use super::project::running_container;
use super::start::restart;
use crate::{Result, RunningStack, tail};

const MAX_TAIL_BYTES: usize = 6_000;

/// A running container of one service. [Close](Self::close) it, as it may be a temporary one.
#[derive(Debug)]
pub struct ServiceContainer<'a> {
    running: &'a RunningStack<'a>,
    origin: Origin<'a>,
}

#[derive(Debug)]
enum Origin<'a> {
    /// It is the container that the service runs in.
    Service(&'a Container),
    /// It was started only to take commands, under this name.
    Temporary(String),
}

/// A test command, with all that it needs to run.
pub struct TestProcess {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Its variables, beside the container's own.
    pub variables: BTreeMap<String, String>,
    /// A role's token, which it gets as `QARAIL_TARGET_TOKEN`.
    pub token: Option<String>,
    /// How long to wait for it.
    pub timeout: Duration,
}

// The token and the variables are left out, as they hold credentials.
impl fmt::Debug for TestProcess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TestProcess").field("command", &self.command).finish_non_exhaustive()
    }
}

/// How a [`TestProcess`] ended.
#[derive(Debug)]
pub struct TestOutput {
    /// With none, a signal ended it.
    pub exit_code: Option<i32>,
    /// Its standard output as it is, for a runner that reports there.
    pub stdout: Captured,
    /// The end of what it printed, redacted.
    pub tail: String,
}

impl<'a> ServiceContainer<'a> {
    pub(crate) async fn open(running: &'a RunningStack<'a>, service: &str) -> Result<Self> {
        if let Some(container) = running_container(&running.containers, service) {
            return Ok(Self { running, origin: Origin::Service(container) });
        }
        let compose = running.locked.compose();
        let name = format!("{}-idle-{}", compose.project.name(), uuid::Uuid::new_v4().simple());
        let isolated = compose.isolate_service(service).await?;
        let plan = plan::idle(&compose.project, &compose.folder(), &isolated, service, &name);
        running.locked.run(plan).await?;
        Ok(Self { running, origin: Origin::Temporary(name) })
    }

    /// Removes the container if it is a temporary one.
    pub async fn close(self) -> Result<()> {
        if let Origin::Temporary(name) = &self.origin {
            let engine = &self.running.locked.compose().engine;
            engine.query(plan::remove(Kind::Container, [name])).await?;
        }
        Ok(())
    }

    /// As [`close`](Self::close), and ends every command that still runs in it. A command that has
    /// timed out does, since ending `docker exec` does not end what it started.
    pub async fn close_and_end_commands(self) -> Result<()> {
        match self.origin {
            Origin::Service(container) => restart(self.running, &[container]).await,
            Origin::Temporary(_) => self.close().await,
        }
    }

    /// Runs tests, whatever their exit status.
    pub async fn run_tests(&self, process: TestProcess) -> Result<TestOutput> {
        let engine = &self.running.locked.compose().engine;
        let mut credentials = Vec::new();
        if let Some(token) = process.token {
            for name in Variables::names("QARAIL_TARGET_TOKEN") {
                credentials.push((name, token.clone()));
            }
        }
        let plan = plan::test(self.id(), &process.variables, credentials, process.command);
        let output = engine.attempt(plan, process.timeout).await?;
        let printed = engine.tails([&output.stdout, &output.stderr], MAX_TAIL_BYTES);
        Ok(TestOutput {
            exit_code: output.status.code(),
            tail: tail(printed.trim(), MAX_TAIL_BYTES).to_owned(),
            stdout: output.stdout,
        })
    }

    /// The folder that commands start in.
    pub async fn working_folder(&self) -> Result<String> {
        let output = self.run(&["pwd"]).await?;
        Ok(output.stdout.text().trim_end().to_owned())
    }

    /// Makes the folder `path`, whose parent must exist.
    pub async fn make_folder(&self, path: &str) -> Result<()> {
        self.run(&["mkdir", path]).await?;
        Ok(())
    }

    /// The path of each file under `folder`, which need not exist.
    pub async fn find_files(&self, folder: &str) -> Result<Vec<String>> {
        let plan = plan::exec(self.id(), ["find", folder, "-type", "f"]);
        let output = self.running.locked.attempt(plan).await?;
        Ok(output.stdout.text().lines().map(str::to_owned).collect())
    }

    /// The content of the file at `path`, if it can be read.
    pub async fn read_file(&self, path: &str) -> Result<Option<Captured>> {
        let output = self.running.locked.attempt(plan::read(self.id(), path)).await?;
        Ok(output.status.success().then_some(output.stdout))
    }

    /// Makes or replaces the file at `path`.
    pub async fn write_file(&self, path: &str, content: &str) -> Result<()> {
        self.running.locked.run(plan::write(self.id(), path, content.as_bytes())).await?;
        Ok(())
    }

    /// Removes those of the files at `paths` that exist.
    pub async fn remove_files(&self, paths: &[String]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let mut command = vec!["rm", "-f", "--"];
        command.extend(paths.iter().map(String::as_str));
        self.run(&command).await?;
        Ok(())
    }

    async fn run(&self, command: &[&str]) -> Result<Output> {
        self.running.locked.run(plan::exec(self.id(), command)).await
    }

    fn id(&self) -> &str {
        match &self.origin {
            Origin::Service(container) => &container.id,
            Origin::Temporary(name) => name,
        }
    }
}
