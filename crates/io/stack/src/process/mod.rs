//! An application that runs as a confined process on this machine.
//!
//! The caller puts a copy of the code in the stack's work folder, and says how commands run there.
//! All of the application's data is in that folder too, so wiping it is removing the folder.

mod locked;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

pub use locked::{LockedProcess, ProcessCommands};
use qarail_config::ServiceCommand;
use qarail_policy::{ControlEnvironment, Permit};
use qarail_sandbox::{Service, ServiceState};

use crate::folder::StackFolder;
use crate::record::Records;
use crate::{Activity, Host, Result, Settings, StackError, Switches, fixture};

/// Only this much of the end of a log is ever read.
const MAX_LOG_BYTES: u64 = 8 << 20;

/// The application of one folder and run, which may be up or not. Changing it takes a
/// [`LockedProcess`].
#[derive(Debug)]
pub struct ProcessStack<'a> {
    settings: Settings<'a>,
    host: Host<'a>,
    records: Records<'a>,
    folder: StackFolder,
    service: Service,
}

/// The application at one moment.
#[derive(Debug)]
pub struct ProcessStatus {
    /// Whether it runs.
    pub state: ServiceState,
    /// Where it answers, if it runs.
    pub api_url: Option<String>,
    /// Whether a job has it.
    pub activity: Activity,
}

impl<'a> ProcessStack<'a> {
    /// What the application is called where a Compose project would name a service.
    pub const SERVICE: &'static str = "app";

    /// Nothing is read or started yet.
    pub fn open(host: Host<'a>, settings: Settings<'a>) -> Self {
        let folder = StackFolder::new(host.store, &settings.project());
        Self {
            records: Records::new(host.store, &settings),
            service: Service::in_folder(folder.process().join("service")),
            folder,
            settings,
            host,
        }
    }

    /// The folder for the copy of the code, and for all that the application writes.
    pub fn work_folder(&self) -> PathBuf {
        self.folder.process().join("work")
    }

    /// The flags and the clock of its run.
    pub fn switches(&self) -> Switches<'a> {
        Switches::new(self.host.store, &self.settings)
    }

    /// The command that loads the fixture `name`. A process has no SQL fixtures, since qarail does
    /// not know its database.
    pub fn fixture(&self, name: &str) -> Result<&'a ServiceCommand> {
        let fixtures = &self.settings.environment.fixtures;
        fixtures.get(name).ok_or_else(|| StackError::NoFixture {
            name: name.escape_debug().to_string(),
            known: fixtures.keys().cloned().collect(),
        })
    }

    /// The name of the fixture that was last loaded, or else of the default one.
    pub async fn fixture_to_restore(&self) -> Result<Option<String>> {
        if let Some(last) = self.records.record().await?.last_fixture {
            return Ok(Some(last));
        }
        match self.fixture(fixture::DEFAULT) {
            Ok(_) => Ok(Some(fixture::DEFAULT.to_owned())),
            Err(_) => Ok(None),
        }
    }

    /// Describes the application.
    pub async fn status(&self) -> Result<ProcessStatus> {
        let state = self.service.state();
        let mut api_url = None;
        if state == ServiceState::Running {
            api_url = self.records.stage().await?.api_url;
        }
        let activity = Activity::of(&self.folder, &self.records).await?;
        Ok(ProcessStatus { state, api_url, activity })
    }

    /// Ends the application's process, so that a start which waits for it gives up.
    pub async fn interrupt(&self, _permit: &Permit<ControlEnvironment>) -> Result<()> {
        self.service.stop().await.map_err(StackError::Supervisor)
    }

    /// Where the application answers. It is an error if it does not run.
    pub async fn require_running(&self) -> Result<String> {
        self.status().await?.api_url.ok_or(StackError::Down)
    }

    /// The last `lines` that the application printed since its start, redacted.
    pub fn logs(&self, service: Option<&str>, lines: usize) -> Result<String> {
        if let Some(name) = service
            && name != Self::SERVICE
        {
            let known = vec![Self::SERVICE.to_owned()];
            return Err(StackError::NoService { name: name.to_owned(), known });
        }
        if !self.log().exists() {
            return Err(StackError::Down);
        }
        self.last_lines(&self.log(), lines)
    }

    fn log(&self) -> PathBuf {
        self.folder.process().join("application.log")
    }

    fn last_lines(&self, log: &Path, count: usize) -> Result<String> {
        let read_end = || {
            let mut file = File::open(log)?;
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_LOG_BYTES)))?;
            let mut bytes = Vec::new();
            file.take(MAX_LOG_BYTES).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        let bytes = read_end().map_err(StackError::file(log))?;
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<&str> = text.lines().collect();
        Ok(self.host.redactor.redact(&lines[lines.len().saturating_sub(count)..].join("\n")))
    }
}
