//! A job that goes on in the background, such as an application's server.
//!
//! A supervisor process runs it. That process and any caller meet only in the service's folder, so
//! a caller needs no process id, which might be another process's by the time that it is used.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use rustix::process::{Pid, getppid};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::time::{sleep, timeout};

use crate::helper::{self, HELPER_COMMAND, SUPERVISE};
use crate::{Job, Sandbox};

/// The supervisor goes on for as long as this file exists.
const WANTED: &str = "wanted";
/// The supervisor holds a lock on this file for as long as it lives.
const ALIVE: &str = "alive.lock";
/// This file says how a job ended that was not told to.
const ENDING: &str = "ending.json";

const POLL_INTERVAL: Duration = Duration::from_millis(25);
const STOP_TIMEOUT: Duration = Duration::from_secs(20);

/// The place of one background job. Removing its folder ends the job.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Service {
    folder: PathBuf,
}

/// How long a service may live, within the limits of its job.
#[derive(Debug, Clone, Copy)]
pub enum Lifetime {
    /// It ends with the process that started it.
    ThisProcess,
    /// It goes on until it is stopped, by any process.
    UntilStopped,
}

/// Whether a service runs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ServiceState {
    /// It was never started, or it was stopped.
    Down,
    /// Its job is under way.
    Running,
    /// Its job ended by itself, with this status unless a signal ended it.
    Exited(Option<i32>),
    /// Its job could not start, or passed a limit. This is the cause.
    Failed(String),
}

/// All that the supervisor is told.
#[derive(Serialize, Deserialize)]
struct Order {
    service: Service,
    sandbox: Sandbox,
    job: Job,
    /// The process that the service ends with.
    owner: Option<u32>,
}

impl Service {
    /// The service whose files are in `folder`.
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Starts `job` in place of any earlier one.
    pub async fn start(&self, sandbox: &Sandbox, job: Job, lifetime: Lifetime) -> io::Result<()> {
        self.stop().await?;
        fs::create_dir_all(&self.folder)?;
        File::create(self.folder.join(WANTED))?;
        let owner = match lifetime {
            Lifetime::ThisProcess => Some(std::process::id()),
            Lifetime::UntilStopped => None,
        };
        let order =
            Order { service: self.clone(), sandbox: sandbox.apart_in(&self.folder), job, owner };

        let mut command = Command::new(helper::program()?);
        command.args([HELPER_COMMAND, SUPERVISE]).env_clear().current_dir("/").process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut supervisor = command.spawn()?;
        // The order holds variables, which must show neither in a file nor in the list of processes.
        if let Some(mut input) = supervisor.stdin.take() {
            input.write_all(&serde_json::to_vec(&order)?).await?;
        }
        // It answers once it holds its lock, so that `state` is right from now on.
        if let Some(mut output) = supervisor.stdout.take() {
            output.read_u8().await?;
        }
        Ok(())
    }

    /// Whether it runs now.
    pub fn state(&self) -> ServiceState {
        if self.is_alive() {
            return ServiceState::Running;
        }
        let ending = fs::read(self.folder.join(ENDING)).unwrap_or_default();
        serde_json::from_slice(&ending).unwrap_or(ServiceState::Down)
    }

    /// Ends the job and all that it started, and waits until they are gone.
    pub async fn stop(&self) -> io::Result<()> {
        crate::remove_tree(&self.folder.join(WANTED))?;
        let ended = async {
            while self.is_alive() {
                sleep(POLL_INTERVAL / 5).await;
            }
        };
        timeout(STOP_TIMEOUT, ended).await?;
        crate::remove_tree(&self.folder.join(ENDING))
    }

    fn is_alive(&self) -> bool {
        File::open(self.folder.join(ALIVE)).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }
}

/// The whole life of the supervisor.
pub(crate) async fn supervise() -> io::Result<ExitCode> {
    let Order { service, sandbox, job, owner } = serde_json::from_reader(io::stdin().lock())?;
    let alive = File::create(service.folder.join(ALIVE))?;
    alive.lock()?;
    tokio::io::stdout().write_all(b"\n").await?;

    let wanted = service.folder.join(WANTED);
    let has_owner = || owner.is_none_or(|owner| Pid::as_raw(getppid()).unsigned_abs() == owner);
    let unwanted = async {
        while wanted.exists() && has_owner() {
            sleep(POLL_INTERVAL).await;
        }
    };
    let ending = tokio::select! {
        () = unwanted => return Ok(ExitCode::SUCCESS),
        outcome = sandbox.run(&job) => match outcome {
            Ok(code) => ServiceState::Exited(code),
            Err(error) => ServiceState::Failed(error.to_string()),
        },
    };
    fs::write(service.folder.join(ENDING), serde_json::to_vec(&ending)?)?;
    Ok(ExitCode::SUCCESS)
}
