//! Running a program, with a deadline and a bound on its output.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use qarail_fault::{Code, Fault};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;

use crate::Captured;

/// A program to run, without a shell.
///
/// It never inherits this process's input or output, which carry the protocol. It runs in a process
/// group of its own, and the whole group ends at the deadline or when the future is dropped.
#[derive(Debug)]
#[must_use]
pub struct Command {
    inner: tokio::process::Command,
    input: Option<Vec<u8>>,
    deadline: Duration,
    max_output: usize,
}

impl Command {
    /// Runs `program` with a deadline of 30 seconds, and keeps 16 MiB of each output stream.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            inner: tokio::process::Command::new(program),
            input: None,
            deadline: Duration::from_secs(30),
            max_output: 16 << 20,
        }
    }

    /// Adds an argument.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.inner.arg(arg);
        self
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.inner.args(args);
        self
    }

    /// Sets the working directory.
    pub fn current_dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.inner.current_dir(dir);
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.inner.env(name, value);
        self
    }

    /// Sets variables.
    pub fn envs(
        mut self,
        variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Self {
        self.inner.envs(variables);
        self
    }

    /// Keeps a variable from the program.
    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.inner.env_remove(name);
        self
    }

    /// Gives the program this input, where it would otherwise get none.
    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    /// Sets how long the program may run.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = deadline;
        self
    }

    /// Sets how many bytes of each output stream are kept.
    pub fn max_output(mut self, bytes: usize) -> Self {
        self.max_output = bytes;
        self
    }

    /// Runs the program to its end. A non-zero exit is an [`Output`], not an error.
    pub async fn output(mut self) -> Result<Output, CommandError> {
        let program = self.inner.as_std().get_program().to_string_lossy().into_owned();
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        self.inner.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut group = match self.inner.spawn() {
            Ok(child) => Group::led_by(child),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                return Err(CommandError::NotFound { program });
            }
            Err(cause) => return Err(CommandError::Io { program, cause }),
        };

        let mut stdout = Captured::default();
        let mut stderr = Captured::default();
        let ended = group.drive(self.input, &mut stdout, &mut stderr, self.max_output);
        match tokio::time::timeout(self.deadline, ended).await {
            Ok(Ok(status)) => Ok(Output { status, stdout, stderr }),
            Ok(Err(cause)) => Err(CommandError::Io { program, cause }),
            Err(_) => Err(CommandError::Timeout { program, after: self.deadline, stdout, stderr }),
        }
    }
}

/// A running program and its descendants, which end when this is dropped.
struct Group {
    leader: Child,
    id: Option<Pid>,
}

impl Group {
    /// How long descendants may hold the pipes after the program itself has exited.
    const PIPE_TIMEOUT: Duration = Duration::from_secs(1);
    /// How long a program gets to remove its lock files before it is killed.
    const TERM_TIMEOUT: Duration = Duration::from_millis(200);

    fn led_by(leader: Child) -> Self {
        let id = leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Self { leader, id }
    }

    async fn drive(
        &mut self,
        input: Option<Vec<u8>>,
        stdout: &mut Captured,
        stderr: &mut Captured,
        limit: usize,
    ) -> io::Result<ExitStatus> {
        let stdin = self.leader.stdin.take().zip(input);
        let feed = async {
            if let Some((mut stdin, input)) = stdin {
                // A program that stops reading says why through its exit status.
                let _ = stdin.write_all(&input).await;
            }
            Ok(())
        };
        let read_stdout = capture(self.leader.stdout.take(), stdout, limit);
        let read_stderr = capture(self.leader.stderr.take(), stderr, limit);
        let lingered = async {
            self.leader.wait().await?;
            tokio::time::sleep(Self::PIPE_TIMEOUT).await;
            io::Result::Ok(())
        };
        tokio::select! {
            biased;
            piped = async { tokio::try_join!(feed, read_stdout, read_stderr) } => piped.map(drop)?,
            waited = lingered => waited?,
        }
        self.leader.wait().await
    }
}

impl Drop for Group {
    // This blocks briefly, because a background task would be dropped if the server is exiting.
    fn drop(&mut self) {
        let Some(id) = self.id else { return };
        if kill_process_group(id, Signal::TERM).is_err() {
            return;
        }
        let asked = Instant::now();
        while matches!(self.leader.try_wait(), Ok(None)) && asked.elapsed() < Self::TERM_TIMEOUT {
            std::thread::sleep(Duration::from_millis(2));
        }
        let _ = kill_process_group(id, Signal::KILL);
    }
}

/// Reads to the end even past the limit, so that the program never blocks on a full pipe.
async fn capture(
    pipe: Option<impl AsyncRead + Unpin>,
    into: &mut Captured,
    limit: usize,
) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let mut buffer = vec![0; 64 << 10];
    loop {
        match pipe.read(&mut buffer).await? {
            0 => return Ok(()),
            read => into.push(&buffer[..read], limit),
        }
    }
}

/// How a program ended and what it printed.
#[derive(Debug)]
pub struct Output {
    /// The exit status of the program itself, whatever became of its descendants.
    pub status: ExitStatus,
    /// The start of its standard output, up to [`Command::max_output`].
    pub stdout: Captured,
    /// The start of its standard error, up to the same limit.
    pub stderr: Captured,
}

impl Output {
    /// The end of its standard error, or else of its standard output, for an error message.
    pub fn output_tail(&self) -> String {
        output_tail(&self.stdout, &self.stderr)
    }
}

fn output_tail(stdout: &Captured, stderr: &Captured) -> String {
    const MAX_BYTES: usize = 2000;
    let text = if stderr.bytes.trim_ascii().is_empty() { stdout.text() } else { stderr.text() };
    let text = text.trim();
    if text.is_empty() {
        return "(no output)".to_owned();
    }
    let start = text.ceil_char_boundary(text.len().saturating_sub(MAX_BYTES));
    if start == 0 {
        return text.to_owned();
    }
    // A line that is cut may hold half of a credential, which would not be recognised.
    let end = &text[start..];
    let whole = end.split_once('\n').or_else(|| end.split_once(' '));
    whole.map_or("(one very long word)", |(_, rest)| rest).to_owned()
}

/// A program that did not run to its end.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each field is")]
pub enum CommandError {
    #[error("the program `{program}` was not found")]
    NotFound { program: String },
    #[error("could not run `{program}`: {cause}")]
    Io { program: String, cause: io::Error },
    #[error(
        "`{program}` was stopped after {after:.0?}; it last printed: {}",
        output_tail(stdout, stderr)
    )]
    Timeout { program: String, after: Duration, stdout: Captured, stderr: Captured },
}

impl Fault for CommandError {
    fn code(&self) -> Code {
        match self {
            Self::NotFound { .. } | Self::Io { .. } => Code::Unavailable,
            Self::Timeout { .. } => Code::Timeout,
        }
    }

    fn remedy(&self) -> String {
        match self {
            Self::NotFound { program } => {
                format!("install `{program}` and put it on the server's PATH")
            }
            Self::Io { program, .. } => format!("check that the server's user can run `{program}`"),
            Self::Timeout { .. } => "check what it was waiting for, then try again".to_owned(),
        }
    }
}
