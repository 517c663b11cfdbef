//! Watches a process until it ends or passes a limit.

use std::fs::File;
use std::io::{self, Write};
use std::process::Stdio;
use std::time::Duration;

use qarail_fault::{Code, Fault};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::leftovers::Marker;
use crate::{Job, usage};

/// When a job is stopped.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    /// How long it may run.
    pub time: Duration,
    /// How long it may print nothing.
    pub silence: Duration,
    /// How many bytes it may print.
    pub output: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(1800),
            silence: Duration::from_secs(300),
            output: 256 << 20,
        }
    }
}

/// `words` as a command with the folder and the variables of `job`.
pub(crate) fn command(words: &[String], job: &Job) -> io::Result<Command> {
    let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(program);
    command.args(arguments).current_dir(&job.folder).env_clear().envs(&job.variables);
    Ok(command)
}

/// Has `start` start `command`, and copies its output to the log of `job` until it ends.
pub(crate) async fn run(
    mut command: Command,
    start: impl FnOnce(Command) -> io::Result<Child>,
    marker: Option<Marker>,
    job: &Job,
) -> Result<Option<i32>, RunError> {
    // One pipe for both streams keeps their lines in order.
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).process_group(0);
    if let Some(marker) = &marker {
        marker.apply_to(&mut command);
    }
    let mut log = Log {
        pipe: pipe::Receiver::from_owned_fd(reader.into())?,
        file: File::options().create(true).append(true).open(&job.log)?,
        limits: job.limits,
        written: 0,
    };
    let mut leader = start(command)?;
    let group_id = leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    let group = Group { id: group_id, marker };

    let exceeded = usage::until_exceeded(leader.id(), job.limits);
    let watched = async {
        let status = tokio::select! {
            status = leader.wait() => status?,
            error = exceeded => return Err(error),
            copied = log.copy_to_end() => {
                copied?;
                leader.wait().await?
            }
        };
        // What it left running may hold the pipe open.
        drop(group);
        if let Ok(copied) = timeout(Duration::from_secs(1), log.copy_to_end()).await {
            copied?;
        }
        Ok(status.code())
    };
    match timeout(job.limits.time, watched).await {
        Ok(ended) => ended,
        Err(_) => Err(RunError::TimedOut(job.limits.time)),
    }
}

struct Log {
    pipe: pipe::Receiver,
    file: File,
    limits: Limits,
    written: u64,
}

impl Log {
    async fn copy_to_end(&mut self) -> Result<(), RunError> {
        let mut buffer = vec![0; 64 << 10];
        loop {
            let Ok(read) = timeout(self.limits.silence, self.pipe.read(&mut buffer)).await else {
                return Err(RunError::Silent(self.limits.silence));
            };
            let length = read?;
            if length == 0 {
                return Ok(());
            }
            self.written += length as u64;
            if self.written > self.limits.output {
                return Err(RunError::TooMuchOutput(self.limits.output));
            }
            self.file.write_all(&buffer[..length])?;
        }
    }
}

/// All that a job has started, which ends when this is dropped.
struct Group {
    id: Option<Pid>,
    marker: Option<Marker>,
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            let _ = kill_process_group(id, Signal::KILL);
        }
        if let Some(marker) = &self.marker {
            marker.kill_marked();
        }
    }
}

/// A job that did not run to its end.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each variant is")]
pub enum RunError {
    #[error("it was stopped after {0:.0?}")]
    TimedOut(Duration),
    #[error("it was stopped after printing nothing for {0:.0?}")]
    Silent(Duration),
    #[error("it was stopped after printing more than {} MiB of output", .0 >> 20)]
    TooMuchOutput(u64),
    #[error("it was stopped when one process took three quarters of this machine's memory")]
    TooMuchMemory,
    #[error("it could not be started: {0}")]
    Io(#[from] io::Error),
}

impl Fault for RunError {
    fn code(&self) -> Code {
        match self {
            Self::TimedOut(_) | Self::Silent(_) => Code::Timeout,
            Self::TooMuchOutput(_) | Self::TooMuchMemory => Code::Limit,
            Self::Io(_) => Code::Unavailable,
        }
    }

    fn remedy(&self) -> String {
        let remedy = match self {
            Self::TimedOut(_) | Self::Silent(_) => {
                "mend the test that hangs; if the build or the tests are only slow, allow more with `--timeout \
                 SECONDS`, or `timeout_s` under `target.tests`"
            }
            Self::TooMuchOutput(_) => "mend the test that floods its output",
            Self::TooMuchMemory => "mend the test that floods its output or allocates without end",
            Self::Io(_) => {
                "check that the program can be run, and that the temporary folder has room"
            }
        };
        remedy.to_owned()
    }
}
