//! Starting, seeding and removing an application that is a process.

use std::fs::{self, File};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::time::Duration;

use qarail_compose::SwitchFiles;
use qarail_config::Variables;
use qarail_exec::FileLock;
use qarail_policy::{ControlEnvironment, Permit};
use qarail_sandbox::{self as sandbox, Lifetime, Mount, Port, Sandbox, ServiceState, remove_tree};
use qarail_store::Stage;
use url::Url;

use super::ProcessStack;
use crate::{Change, Job, Result, Source, StackError, record};

/// An application that nobody tears down ends after this long.
const MAX_LIFE: Duration = Duration::from_secs(24 * 60 * 60);
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// How much of a log an error quotes.
const QUOTED_LINES: usize = 20;

/// The sole right to change an application that is a process, until a deadline.
#[derive(Debug)]
pub struct LockedProcess<'a> {
    stack: ProcessStack<'a>,
    job: Job,
    permit: Permit<ControlEnvironment>,
    _lock: FileLock,
}

/// How to start the code that is in the work folder.
#[derive(Debug)]
pub struct ProcessCommands {
    /// It confines both jobs.
    pub sandbox: Sandbox,
    /// Runs first, to its end.
    pub migrate: Option<sandbox::Job>,
    /// The server. `{port}` in its command stands for the port to listen on.
    pub start: sandbox::Job,
    /// How long the server may live.
    pub lifetime: Lifetime,
    /// Text that differs whenever the code or these commands do.
    pub version: String,
}

impl<'a> LockedProcess<'a> {
    /// Waits until no other job has `stack`, in any process, and gives it to `job`.
    pub async fn acquire(
        stack: ProcessStack<'a>,
        permit: Permit<ControlEnvironment>,
        job: Job,
    ) -> Result<Self> {
        let lock = job.begin(&stack.folder, &stack.records).await?;
        Ok(Self { stack, job, permit, _lock: lock })
    }

    /// Ends the job. One that is dropped instead is reported as interrupted.
    pub async fn release(self) -> Result<()> {
        self.stack.records.update(|_, record| record.working = None).await
    }

    /// Moves the job's deadline to `time` from now, for a job that has several long steps.
    pub fn allow(&mut self, time: Duration) {
        self.job.deadline = tokio::time::Instant::now() + time;
    }

    /// The stack, for all that needs no lock.
    pub fn stack(&self) -> &ProcessStack<'a> {
        &self.stack
    }

    /// Changes the flags and the clock, and returns the stage that results.
    pub async fn switch(&self, change: Change) -> Result<Stage> {
        self.stack.switches().begin(change, &self.permit).await?.commit().await
    }

    /// Returns where the application answers, if it runs `version` already. It then counts as
    /// built from `source`, which may name another commit with the same files.
    pub async fn keep_if_running(&self, version: &str, source: &Source) -> Result<Option<String>> {
        let records = &self.stack.records;
        if records.record().await?.built.as_deref() != Some(version) {
            return Ok(None);
        }
        records.update(|stage, _| source.note_built(stage)).await?;
        Ok(self.stack.status().await?.api_url)
    }

    /// Stops the application, and keeps its data.
    pub async fn stop(&self) -> Result<()> {
        self.stack.service.stop().await.map_err(StackError::Supervisor)?;
        self.stack
            .records
            .update(|stage, record| {
                stage.api_url = None;
                record.built = None;
            })
            .await
    }

    /// Stops the application, and removes its code and its data. Returns whether there was any.
    pub async fn tear_down(&self) -> Result<bool> {
        self.stack.service.stop().await.map_err(StackError::Supervisor)?;
        let folder = self.stack.folder.process();
        let existed = folder.exists();
        remove_tree(&folder).map_err(StackError::file(folder))?;
        self.stack.records.update(record::note_removed).await?;
        Ok(existed)
    }

    /// Migrates, starts the application, and returns its address once it answers there.
    pub async fn start(&self, commands: ProcessCommands, source: &Source) -> Result<String> {
        let ProcessCommands { sandbox, migrate, mut start, lifetime, version } = commands;
        // This writes the files of the flags and the clock, which are about to be mounted.
        self.switch(Change::default()).await?;
        if let Some(migrate) = migrate {
            self.job.report("migrating");
            self.execute("`migrate`", &sandbox, migrate).await?;
        }

        self.job.report("starting the application");
        let port = free_port().map_err(StackError::Supervisor)?;
        for word in &mut start.command {
            *word = word.replace("{port}", &port.to_string());
        }
        start.variables.insert("PORT".to_owned(), port.to_string());
        start.port = Some(Port::Serves(port));
        let start = self.complete(start, &sandbox, self.stack.log(), MAX_LIFE)?;
        self.stack
            .service
            .start(&sandbox, start, lifetime)
            .await
            .map_err(StackError::Supervisor)?;

        let url = self.url_at(port);
        self.wait_until_ready(&url).await?;
        self.stack
            .records
            .update(|stage, record| {
                stage.api_url = Some(url.clone());
                source.note_built(stage);
                record.built = Some(version);
            })
            .await?;
        Ok(url)
    }

    /// Loads the fixture `name` by running `job`, which may call the application. Returns the
    /// fixtures that it was loaded on top of.
    pub async fn seed(
        &self,
        name: &str,
        sandbox: &Sandbox,
        mut job: sandbox::Job,
    ) -> Result<Vec<String>> {
        let url = self.stack.require_running().await?;
        job.port = Url::parse(&url).ok().and_then(|url| url.port()).map(Port::Reaches);
        for name in Variables::names("QARAIL_TARGET_BASE_URL") {
            job.variables.insert(name.to_owned(), url.clone());
        }

        let records = &self.stack.records;
        let earlier = records.loaded_fixtures().await?;
        // A command that fails may leave any part of its work behind.
        records.update(|stage, _| stage.fixture = None).await?;
        self.job.report(format!("loading `{name}`"));
        self.execute(&format!("fixture `{name}`"), sandbox, job).await?;
        records
            .update(|stage, record| record::note_seeded(stage, record, earlier.clone(), name))
            .await?;
        Ok(earlier)
    }

    /// Runs `job`, which must succeed. `what` names it in an error.
    async fn execute(&self, what: &str, sandbox: &Sandbox, job: sandbox::Job) -> Result<()> {
        let log = self.stack.folder.process().join("command.log");
        let job = self.complete(job, sandbox, log, self.job.time_left())?;
        let ending = match sandbox.apart_in(&self.stack.work_folder()).run(&job).await {
            Ok(Some(0)) => return Ok(()),
            Ok(code) => describe_exit(code),
            Err(error) => format!("did not end, as {error}"),
        };
        let log = self.stack.last_lines(&job.log, QUOTED_LINES)?;
        Err(StackError::ProcessFailed { what: what.to_owned(), ending, log })
    }

    /// Gives `job` the flags and the clock, an empty `log`, and `time` to run in.
    fn complete(
        &self,
        mut job: sandbox::Job,
        sandbox: &Sandbox,
        log: PathBuf,
        time: Duration,
    ) -> Result<sandbox::Job> {
        let real = self.stack.folder.switches();
        let at = if sandbox.can_mount() { "/qarail/switches".into() } else { real.clone() };
        for (variable, file) in [
            ("QARAIL_FLAGS_FILE", SwitchFiles::FLAGS_FILE),
            ("QARAIL_FLAGD_FILE", SwitchFiles::FLAGD_FILE),
        ] {
            job.variables.insert(variable.to_owned(), at.join(file).display().to_string());
        }
        job.mounts.push(Mount::ReadOnly { real, at });
        // Python would otherwise keep what it prints until it has a few kilobytes.
        job.variables.insert("PYTHONUNBUFFERED".to_owned(), "1".to_owned());

        let folder = self.stack.folder.process();
        fs::create_dir_all(&folder).map_err(StackError::file(folder))?;
        File::create(&log).map_err(StackError::file(&log))?;
        job.log = log;
        job.limits.time = time;
        job.limits.silence = MAX_LIFE;
        Ok(job)
    }

    /// The address at `port`, with the path of the configured one.
    fn url_at(&self, port: u16) -> String {
        let configured = self.stack.settings.environment.api_url.as_ref();
        let path = configured.map_or("", |url| url.as_url().path().trim_end_matches('/'));
        format!("http://{}:{port}{path}", Ipv4Addr::LOCALHOST)
    }

    async fn wait_until_ready(&self, url: &str) -> Result<()> {
        let ProcessStack { host, settings, service, .. } = &self.stack;
        let log = || self.stack.last_lines(&self.stack.log(), QUOTED_LINES);
        let ending = loop {
            let status = host.ask_health(url, settings.environment).await;
            match service.state() {
                // With this status, an application says that it is still starting.
                ServiceState::Running if status.is_some_and(|status| status != 503) => {
                    return Ok(());
                }
                ServiceState::Running if self.job.time_left().is_zero() => {
                    self.stop().await?;
                    return Err(StackError::SlowProcess { url: url.to_owned(), log: log()? });
                }
                ServiceState::Running => tokio::time::sleep(POLL_INTERVAL).await,
                ServiceState::Exited(code) => break describe_exit(code),
                ServiceState::Failed(cause) => break format!("did not run, as {cause}"),
                ServiceState::Down => break "was stopped".to_owned(),
            }
        };
        Err(StackError::ProcessFailed { what: "the application".to_owned(), ending, log: log()? })
    }
}

fn describe_exit(code: Option<i32>) -> String {
    match code {
        Some(code) => format!("exited with code {code}"),
        None => "was ended by a signal".to_owned(),
    }
}

fn free_port() -> io::Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}
