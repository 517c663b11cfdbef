//! The prover's errors: why there is no verdict, and what to do about it.

use std::path::PathBuf;
use std::{fmt, io};

use qarail_config::ConfigError;
use qarail_fault::{Code, Fault};
use qarail_policy::Denial;
use qarail_proof::experiment::NoVerdict;
use qarail_proof::show::{printable, quoted};
use qarail_proof::{CheckFileError, UnjudgedTests};
use qarail_repo::RepoError;
use qarail_runners::{ReportError, SuiteError};
use qarail_sandbox::RunError;
use qarail_stack::StackError;
use qarail_target::TargetError;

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
    /// The code that it happened with, where the problem does not say.
    side: Option<&'static str>,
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
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error(transparent)]
    Stack(#[from] StackError),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Unjudged(UnjudgedTests),
    #[error("this machine offers no confinement for the code that would run")]
    Unconfined,
    #[error("the configuration gives no way to start the application")]
    NoApplication,
    #[error("the application publishes no port, so it cannot be called")]
    NoApi,
    #[error("these tests need a stack of qarail's own, and this target has no stack")]
    NoStack,
    #[error("the change alters `{0}`, and a compose file can do anything on this machine")]
    ChangedComposeFile(String),
    #[error("`{path}` is not a check: {cause}")]
    CheckFile { path: String, cause: CheckFileError },
    #[error("`{}` holds no check", .0.display())]
    NoCheckFile(PathBuf),
    #[error("there is no test command `{}`; there are {}", name.escape_debug(), qarail_fault::quoted_list(known))]
    NoCommand { name: String, known: Vec<String> },
    #[error("the test command `{0}` needs a selector")]
    NoSelector(String),
    #[error(
        "the test command `{0}` writes no report, and an exit status does not show which tests ran"
    )]
    NoReport(String),
    #[error("there are several suites, and a check runs one: {}", qarail_fault::quoted_list(.0))]
    SeveralSuites(Vec<String>),
    #[error("the tests were stopped after {seconds} seconds")]
    SlowInContainer { seconds: u64 },
    #[error("no test runner was recognised in this repository")]
    NoRunner,
    #[error("the `test` script of `{0}` starts no runner that qarail knows")]
    UnknownScript(String),
    #[error("the tests need the program `{program}`, which is not installed")]
    NoProgram { program: String },
    #[error("the tests of {suite} need a dependency that is not installed")]
    NoDependency { suite: String, has_run_before: bool },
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
        ProveError {
            problem: Box::new(self),
            output: output.trim().to_owned(),
            hint: None,
            side: None,
        }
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

    /// Whether the suite cannot run on this machine even without the change.
    pub(crate) fn has_never_run(&self) -> bool {
        match *self.problem {
            Problem::NoDependency { has_run_before, .. } => !has_run_before,
            _ => self.is_missing_setup(),
        }
    }

    /// Whether the application could not be started, or put into a state.
    pub(crate) fn is_of_stack(&self) -> bool {
        matches!(*self.problem, Problem::Stack(_))
    }

    /// Whether the application's own migration or start failed.
    pub(crate) fn is_failed_start(&self) -> bool {
        matches!(&*self.problem, Problem::Stack(error) if error.is_failed_start())
    }

    /// Says that it happened with `side`, such as "the old code".
    pub(crate) fn on(self, side: &'static str) -> Self {
        Self { side: Some(side), ..self }
    }

    /// Whether the application gave a request no answer at all.
    pub(crate) fn is_unanswered(&self) -> bool {
        matches!(*self.problem, Problem::Target(TargetError::Http(_) | TargetError::Unanswered(_)))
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

impl From<Denial> for ProveError {
    fn from(denial: Denial) -> Self {
        Problem::Denied(denial).into()
    }
}

impl From<StackError> for ProveError {
    fn from(error: StackError) -> Self {
        Problem::Stack(error).into()
    }
}

impl From<TargetError> for ProveError {
    fn from(error: TargetError) -> Self {
        Problem::Target(error).into()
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
        if let Some(side) = self.side {
            write!(f, "with {side}: ")?;
        }
        let cause = self.cause();
        match *self.problem {
            // These end with lines of a log, and what a log has to say is at its end.
            Problem::Stack(_) | Problem::Unjudged(_) | Problem::SlowInContainer { .. } => {
                let (cause, rest) = cause.split_once('\n').unwrap_or((&cause, ""));
                let log = format!("{rest}\n{}", self.output);
                let log = log.trim_matches('\n');
                write!(f, "{}{}", printable(cause), quoted(log, "  ", log.lines().count()))
            }
            // What a compiler has to say is at the start.
            _ => write!(f, "{}{}", printable(&cause), quoted(&self.output, "  ", SHOWN_LINES)),
        }
    }
}

impl std::error::Error for ProveError {}

impl Fault for ProveError {
    fn code(&self) -> Code {
        if let Some(cause) = self.problem.fault() {
            return cause.code();
        }
        match &*self.problem {
            Problem::Config(error) => error.code(),
            Problem::Command(_)
            | Problem::ConfinementPath { .. }
            | Problem::CheckFile { .. }
            | Problem::NoSelector(_) => Code::InvalidArgument,
            Problem::NoRunner | Problem::NoCheckFile(_) | Problem::NoCommand { .. } => {
                Code::NotFound
            }
            Problem::Unconfined => Code::Denied,
            Problem::SlowInContainer { .. } => Code::Timeout,
            _ => Code::Unavailable,
        }
    }

    fn rule(&self) -> Option<&'static str> {
        match &*self.problem {
            Problem::Unconfined => Some("allow_unconfined"),
            problem => problem.fault()?.rule(),
        }
    }

    fn missing(&self) -> Vec<String> {
        self.problem.fault().map(Fault::missing).unwrap_or_default()
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        self.problem.fault().map(Fault::details).unwrap_or_default()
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
    /// The error of another crate that this is, if that knows its own code and remedy.
    fn fault(&self) -> Option<&dyn Fault> {
        match self {
            Self::Repo(error) => Some(error),
            Self::NoVerdict(error) => Some(error),
            Self::Denied(error) => Some(error),
            Self::Stack(error) => Some(error),
            Self::Target(error) => Some(error),
            Self::Unjudged(error) => Some(error),
            Self::Run { cause, .. } => Some(cause),
            _ => None,
        }
    }

    fn remedy(&self) -> String {
        let remedy = match self {
            Self::Repo(_)
            | Self::NoVerdict(_)
            | Self::Denied(_)
            | Self::Stack(_)
            | Self::Target(_)
            | Self::Unjudged(_)
            | Self::Run { .. } => return self.fault().map(Fault::remedy).unwrap_or_default(),
            Self::Unconfined => {
                "ask the operator to install bubblewrap, or to set `target.confinement.allow_unconfined`"
            }
            Self::NoApplication => {
                "set `target.environment.start` or `api_url` in qarail.yaml, or add a compose file"
            }
            Self::NoApi => "publish the API's port, or name its service in `api_service`",
            Self::NoStack => "use `check_contract`, or `http_request` with `expect`",
            Self::ChangedComposeFile(_) => {
                "read it; to run it all the same, name the settings with `--config qarail.yaml`, \
                 or under `--ci` add the label `qarail:accept-review`"
            }
            Self::CheckFile { .. } => "mend the file; the manual's page on proof has its format",
            Self::NoCheckFile(_) => "name a check's `.yaml` file, or a folder of them",
            Self::NoCommand { .. } => "name one of those",
            Self::NoSelector(_) => "give `selector`, a test file or id",
            Self::NoReport(_) => {
                "ask the operator to start the runner directly, or to have the command write JUnit \
                 XML and set `junit` under `target.tests`"
            }
            Self::SeveralSuites(_) => {
                "ask the operator to name each under `target.tests`, with its `folder`"
            }
            Self::SlowInContainer { .. } => {
                "select fewer, or ask the operator to raise the command's `timeout_s`"
            }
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
