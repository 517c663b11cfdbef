//! The prover's errors: why there is no verdict, and what to do about it.

use std::path::PathBuf;
use std::{fmt, io};

use qarail_config::ConfigError;
use qarail_fault::{Code, Fault};
use qarail_proof::experiment::NoVerdict;
use qarail_proof::show::{printable, quoted};
use qarail_repo::RepoError;
use qarail_runners::{ReportError, SuiteError};
use qarail_sandbox::RunError;

/// How many lines of the runner's output an error shows.
const SHOWN_LINES: usize = 15;

/// Something that kept the prover from judging. It is never a verdict.
#[derive(Debug)]
pub struct ProveError {
    problem: Box<Problem>,
    /// What the runner printed about it.
    pub(crate) output: String,
    /// The setting that would lift a confinement which seems to be the cause.
    pub(crate) hint: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error(transparent)]
    Repo(#[from] RepoError),
    #[error("the base's qarail.yaml cannot be used: {0}")]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Command(#[from] SuiteError),
    #[error(transparent)]
    NoVerdict(#[from] NoVerdict),
    #[error("no test runner was recognised in this repository")]
    NoRunner,
    #[error("the `test` script of `{0}` starts no runner that qarail knows")]
    UnknownScript(String),
    #[error("the tests need the program `{program}`, which is not installed")]
    NoProgram { program: String },
    #[error("the tests of {suite} need a dependency that is not installed")]
    NoDependency { suite: String },
    #[error("the tests may need the submodule `{0}`, whose commit this checkout lacks")]
    NoSubmodule(String),
    #[error("the tests may need `{0}`, a file of Git LFS that has not been fetched")]
    NoLargeFile(String),
    #[error(
        "the tests imported `{file}` in place of the changed `{changed}`, so the wrong code ran"
    )]
    WrongCode { changed: String, file: String },
    #[error("{run} did not end: {cause}")]
    Run { run: String, cause: RunError },
    #[error("the report of {run} cannot be read: {cause}")]
    Report { run: String, cause: ReportError },
    #[error("`target.confinement.{setting}` names `{path}`, which {fault}")]
    ConfinementPath { setting: &'static str, path: String, fault: &'static str },
    #[error("the temporary folder `{}` lies in the checkout", .0.display())]
    ScratchInCheckout(PathBuf),
    #[error("could not use `{}`: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl Problem {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }

    /// The error, with what the runner printed about it.
    pub(crate) fn with_output(self, output: &str) -> ProveError {
        ProveError { problem: Box::new(self), output: output.trim().to_owned(), hint: None }
    }
}

impl ProveError {
    /// Whether this machine is not set up to run the suite, whatever the change.
    pub(crate) fn is_missing_setup(&self) -> bool {
        matches!(
            *self.problem,
            Problem::NoProgram { .. }
                | Problem::NoDependency { .. }
                | Problem::NoVerdict(NoVerdict::Unloadable { .. })
        )
    }

    /// The cause alone, without the runner's output.
    pub(crate) fn cause(&self) -> String {
        self.problem.to_string()
    }
}

impl From<Problem> for ProveError {
    fn from(problem: Problem) -> Self {
        problem.with_output("")
    }
}

impl From<RepoError> for ProveError {
    fn from(error: RepoError) -> Self {
        Problem::Repo(error).into()
    }
}

impl From<NoVerdict> for ProveError {
    fn from(cause: NoVerdict) -> Self {
        let output = cause.runner_output().to_owned();
        Problem::NoVerdict(cause).with_output(&output)
    }
}

impl fmt::Display for ProveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            printable(&self.problem.to_string()),
            quoted(&self.output, "  ", SHOWN_LINES)
        )
    }
}

impl std::error::Error for ProveError {}

impl Fault for ProveError {
    fn code(&self) -> Code {
        match &*self.problem {
            Problem::Repo(error) => error.code(),
            Problem::Config(error) => error.code(),
            Problem::Run { cause, .. } => cause.code(),
            Problem::Command(_) | Problem::ConfinementPath { .. } => Code::InvalidArgument,
            Problem::NoRunner => Code::NotFound,
            _ => Code::Unavailable,
        }
    }

    fn remedy(&self) -> String {
        let remedy = self.problem.remedy();
        match &self.hint {
            Some(hint) => printable(&format!("{hint}; otherwise {remedy}")),
            None => printable(&remedy),
        }
    }
}

impl Problem {
    fn remedy(&self) -> String {
        let remedy = match self {
            Self::Repo(error) => return error.remedy(),
            Self::NoVerdict(error) => return error.remedy(),
            Self::Run { cause, .. } => return cause.remedy(),
            Self::Config(error) => {
                return format!("{}, or name another file with `--config`", error.remedy());
            }
            Self::Command(SuiteError::UnknownRunner(_)) => {
                "name the runner itself, or have the command write JUnit XML and give its place \
                 with `--junit`, or as `junit` under `target.tests`"
            }
            Self::Command(_) => "correct the command, or its entry under `target.tests`",
            Self::NoRunner | Self::UnknownScript(_) => {
                "give the test command after `--`, with `--junit PATH` if qarail does not know the \
                 runner, or commit it under `target.tests` in qarail.yaml"
            }
            Self::NoProgram { .. } | Self::NoDependency { .. } => {
                "if the name is right, install the project's test dependencies, as with `uv sync`, \
                 `npm ci`, `cargo fetch` or `go mod download`; qarail works offline, and installs \
                 nothing. To judge by other tests alone, give their command after `--`"
            }
            Self::NoSubmodule(_) => "run `git submodule update --init --recursive` at both commits",
            Self::NoLargeFile(_) => "run `git lfs fetch` for both commits",
            Self::WrongCode { .. } => {
                "install the project from this checkout in editable mode, or put its folder on \
                 `PYTHONPATH`"
            }
            Self::Report { .. } => {
                "check that the runner finishes its report, and that `junit` names it"
            }
            Self::ConfinementPath { .. } => "correct that path in the configuration",
            Self::ScratchInCheckout(_) => "set `TMPDIR` to a folder outside the repository",
            Self::Io { .. } => {
                "check that the temporary folder, `TMPDIR`, is writable and has room"
            }
        };
        remedy.to_owned()
    }
}
