use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use qarail_compose::{ClockError, DatabaseError, Escape, OutputError};
use qarail_exec::CommandError;
use qarail_fault::{Code, Fault, nearest, quoted_list};
use qarail_store::StoreError;
use tokio::task::JoinError;

/// Why a stack could not be looked at or changed.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each is")]
#[non_exhaustive]
pub enum StackError {
    // Docker and Compose.
    #[error("the program `{0}` was not found")]
    NoDocker(String),
    #[error("Docker Compose was not found, as a plugin of `docker` or as `docker-compose`")]
    NoCompose,
    #[error("`{program}` is version {version}, and qarail needs 2.13 or later")]
    OldCompose { program: &'static str, version: String },
    #[error("the Docker engine cannot be reached: {0}")]
    NoEngine(String),
    #[error("Compose cannot load the project: {0}")]
    BrokenProject(String),
    #[error("the Compose project has no service to start")]
    EmptyProject,
    #[error("Docker failed: {0}")]
    Docker(String),
    #[error("Docker was stopped after {after:.0?}; it last printed: {output}")]
    SlowDocker { after: Duration, output: String },
    #[error("could not remove {}: {output}", quoted_list(names))]
    NotRemoved { names: Vec<String>, output: String },

    // The stack and its services.
    #[error("the stack is not up in this run")]
    Down,
    #[error("another call is still working on the stack")]
    Busy,
    #[error("the start was ended by `tear_down`")]
    TornDown,
    #[error("there is no service `{name}`; there are {}", quoted_list(known))]
    NoService { name: String, known: Vec<String> },
    #[error("Docker failed: {0}")]
    UpFailed(String),
    #[error("service `{service}` needs host port {port}, which something else is using")]
    PortInUse { service: String, port: u16 },
    #[error("service `{}` {}; it last printed:\n{}", .0.service, .0.description, .0.log)]
    ServiceFailed(ServiceProblem),
    #[error(
        "the time ran out while service `{}` was {}; it last printed:\n{}",
        .0.service, .0.description, .0.log
    )]
    SlowService(ServiceProblem),
    #[error("{what} failed in service `{service}` with {status}: {output}")]
    CommandFailed { what: String, service: String, status: ExitStatus, output: String },
    #[error("the time ran out on {what}, which may still be running in service `{service}`")]
    SlowCommand { what: String, service: String },
    #[error("{0} names no service to run in")]
    CommandNamesNoService(String),

    // An application that is a process.
    #[error("{what} {ending}; it last printed:\n{log}")]
    ProcessFailed { what: String, ending: String, log: String },
    #[error("the time ran out before the application answered at {url}; it last printed:\n{log}")]
    SlowProcess { url: String, log: String },
    #[error("the application cannot be started or stopped: {0}")]
    Supervisor(io::Error),

    // Fixtures.
    #[error("`{0}` is not the name of a fixture")]
    FixtureName(String),
    #[error("there is no fixture `{name}`; {}", there_are(known))]
    NoFixture { name: String, known: Vec<String> },
    #[error("fixture `{0}` is a link to a file that is not one of the project's SQL")]
    LinkedFixture(String),
    #[error("fixture `{name}` cannot be used: {cause}")]
    BadFixture { name: String, cause: String },
    #[error("fixture `{name}` is larger than {mebibytes} MiB")]
    LargeFixture { name: String, mebibytes: u64 },
    #[error("fixture `{name}` failed, and none of it was applied: {cause}")]
    SqlFailed { name: String, cause: String },
    #[error("the time ran out on fixture `{0}`, and none of it was applied")]
    SlowSql(String),

    // The database.
    #[error("the database service `{0}` is not running")]
    DatabaseDown(String),
    #[error("SQL fixtures are for PostgreSQL, and service `{0}` does not run it")]
    NotPostgres(String),
    #[error("the stack would reach outside this run, so nothing was started: {}", .0.iter().map(Escape::to_string).collect::<Vec<_>>().join("; "))]
    Escapes(Vec<Escape>),
    #[error("with `{}`, the mounts hold more than {gibibytes} GiB, which is too much to copy for the run", path.display())]
    LargeMount { path: PathBuf, gibibytes: u64 },
    #[error("service `{service}` keeps its data in `{storage}`, which is not this run's to wipe")]
    SharedData { service: String, storage: String },
    #[error(
        "service `{service}` is built from the tag of `{base}`, which may hold other code than this"
    )]
    SharedImage { service: String, base: String },
    #[error(
        "service `{service}` keeps its data in `{storage}`, which container `{user}` is using, \
         and a second server there would corrupt it"
    )]
    DataInUse { service: String, storage: String, user: String },
    #[error(
        "the reset stopped part-way, with the flags and clock set and the database perhaps empty: {0}"
    )]
    ResetStopped(Box<StackError>),

    // The flags, and the state folder.
    #[error("`{0}` is not a flag's name")]
    FlagKey(String),
    #[error("the flags would take more than {kibibytes} KiB")]
    LargeFlags { kibibytes: usize },
    #[error("cannot use `{}`: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },

    // The errors of other crates.
    #[error(transparent)]
    Program(#[from] CommandError),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error(transparent)]
    Database(#[from] DatabaseError),
    #[error(transparent)]
    Clock(#[from] ClockError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Panicked(#[from] JoinError),
}

/// A service that did not come up.
#[derive(Debug)]
pub struct ServiceProblem {
    pub(crate) service: String,
    /// Docker's word for its state, such as `exited`.
    pub(crate) state: String,
    /// Its state for a message, such as "exited with code 3".
    pub(crate) description: String,
    /// The end of what it printed.
    pub(crate) log: String,
}

impl StackError {
    /// Whether a deadline passed.
    pub(crate) fn is_timeout(&self) -> bool {
        self.code() == Code::Timeout
    }

    /// Whether the application itself would not start, or its migration failed.
    pub fn is_failed_start(&self) -> bool {
        matches!(
            self,
            Self::UpFailed(_)
                | Self::ServiceFailed(_)
                | Self::CommandFailed { .. }
                | Self::ProcessFailed { .. }
        )
    }

    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}

fn there_are(names: &[String]) -> String {
    if names.is_empty() {
        "the target has none".to_owned()
    } else {
        format!("there are {}", quoted_list(names))
    }
}

impl Fault for StackError {
    fn code(&self) -> Code {
        match self {
            Self::NoDocker(_)
            | Self::NoCompose
            | Self::OldCompose { .. }
            | Self::NoEngine(_)
            | Self::Docker(_)
            | Self::UpFailed(_)
            | Self::Down
            | Self::ServiceFailed(_)
            | Self::CommandFailed { .. }
            | Self::ProcessFailed { .. }
            | Self::Supervisor(_)
            | Self::DatabaseDown(_)
            | Self::File { .. } => Code::Unavailable,
            Self::NoService { .. } | Self::NoFixture { .. } => Code::NotFound,
            Self::BrokenProject(_)
            | Self::EmptyProject
            | Self::CommandNamesNoService(_)
            | Self::FixtureName(_)
            | Self::BadFixture { .. }
            | Self::SqlFailed { .. }
            | Self::NotPostgres(_)
            | Self::FlagKey(_) => Code::InvalidArgument,
            Self::PortInUse { .. }
            | Self::Busy
            | Self::TornDown
            | Self::SharedData { .. }
            | Self::SharedImage { .. }
            | Self::DataInUse { .. }
            | Self::NotRemoved { .. } => Code::Conflict,
            Self::Escapes(_) => Code::Denied,
            Self::LargeFixture { .. } | Self::LargeFlags { .. } | Self::LargeMount { .. } => {
                Code::Limit
            }
            Self::SlowDocker { .. }
            | Self::SlowService(_)
            | Self::SlowCommand { .. }
            | Self::SlowProcess { .. }
            | Self::SlowSql(_) => Code::Timeout,
            Self::LinkedFixture(_) => Code::Denied,
            Self::Panicked(_) => Code::Internal,
            Self::ResetStopped(cause) => cause.code(),
            Self::Program(cause) => cause.code(),
            Self::Output(cause) => cause.code(),
            Self::Database(cause) => cause.code(),
            Self::Clock(cause) => cause.code(),
            Self::Store(cause) => cause.code(),
        }
    }

    fn remedy(&self) -> String {
        if let Self::NoService { name, known } | Self::NoFixture { name, known } = self
            && let Some(nearest) = nearest(name, known.iter().map(String::as_str))
        {
            return format!("did you mean `{nearest}`?");
        }
        let remedy = match self {
            Self::Escapes(escapes) => {
                let names: BTreeSet<_> = escapes.iter().map(|escape| &escape.name).collect();
                return format!(
                    "give `spin_up` only the `services` that you need, or ask the operator to change that; if \
                     agents may have all that it reaches, they list {} under `target.environment.share`",
                    quoted_list(names)
                );
            }
            Self::LargeMount { .. } => {
                "ask the operator to mount less, to mount it read-only, or to list it under \
                 `target.environment.share`"
            }
            Self::NoDocker(_) => "install Docker, or set QARAIL_DOCKER_BIN to its program",
            Self::NoCompose | Self::OldCompose { .. } => {
                "install Compose 2.13 or later: https://docs.docker.com/compose/install/"
            }
            Self::NoEngine(_) => "start Docker, and check that the server's user may use it",
            Self::BrokenProject(_) | Self::EmptyProject => {
                "ask the operator to mend the compose file; `docker compose config` checks it"
            }
            Self::Docker(_) | Self::UpFailed(_) => {
                "mend what it names, then try again; `status` shows what is up"
            }
            Self::SlowDocker { .. } => "check what it was waiting for, then try again",
            Self::NotRemoved { .. } => "stop whatever else uses them, then try again",

            Self::Down | Self::DatabaseDown(_) | Self::TornDown => "call `spin_up`",
            Self::Busy => "`status` says what it is doing; try again when it has ended",
            Self::NoService { .. } => "name one of those",
            Self::PortInUse { .. } => "free the port, or take the service out of `keep_ports`",
            Self::ServiceFailed(_) => "read its `logs`, mend the cause, then call `spin_up` again",
            Self::SlowService(_) => "read its `logs`; if it is only slow, call `spin_up` again",
            Self::CommandFailed { .. } => {
                "mend the cause, then try again; `reset` undoes a part that was done"
            }
            Self::SlowCommand { .. } | Self::SlowSql(_) => {
                "see what it waits for, or ask the operator to raise `startup_timeout_s`"
            }
            Self::CommandNamesNoService(_) => {
                "ask the operator to give it a `service` under `target.environment`"
            }

            Self::ProcessFailed { .. } => {
                "mend the cause, then try again; if it lacks a file, a variable or the network, ask \
                 the operator to open that under `target.confinement`"
            }
            Self::SlowProcess { .. } => {
                "ask the operator to check that `start` listens on `{port}`, or to raise \
                 `startup_timeout_s`"
            }
            Self::Supervisor(_) => "check that all of qarail's programs are installed together",

            Self::FixtureName(_) => "give a name such as `default`, never a path",
            Self::NoFixture { .. } => {
                "name one that exists, or ask the operator to set `target.environment.seed_sql` or \
                 `fixtures`"
            }
            Self::LinkedFixture(_) => "replace the link with the file",
            Self::BadFixture { .. } => "mend the fixture's file; nothing was changed",
            Self::LargeFixture { .. } => "load it with a command in `target.environment.fixtures`",
            Self::SqlFailed { .. } => {
                "mend the fixture, or use `reset` if it clashes with what is loaded"
            }

            Self::NotPostgres(_) => {
                "ask the operator for a command in `target.environment.fixtures`, or to set `db_user`"
            }
            Self::SharedData { .. } => {
                "ask the operator to take it out of `target.environment.share`"
            }
            Self::SharedImage { .. } => {
                "ask the operator to build both as stages of one Dockerfile, each with its `target`; `spin_up` alone also takes `SERVICE.build` under `target.environment.share`"
            }
            Self::DataInUse { .. } => {
                "ask the operator to stop that container, or to keep the data in a named volume"
            }
            Self::ResetStopped(_) => {
                "mend the cause, call `spin_up` if that changed code or a service is down, then \
                 call `reset` again"
            }

            Self::FlagKey(_) => {
                "use up to 64 letters, digits, `.`, `_` and `-`, a letter or digit first"
            }
            Self::LargeFlags { .. } => "use smaller values; `reset` with `flags` replaces them all",
            Self::File { .. } => "check that the server's user can write the state folder",

            Self::Panicked(_) => "this is a defect in qarail: report it, with the correlation id",
            Self::Program(cause) => return cause.remedy(),
            Self::Output(cause) => return cause.remedy(),
            Self::Database(cause) => return cause.remedy(),
            Self::Clock(cause) => return cause.remedy(),
            Self::Store(cause) => return cause.remedy(),
        };
        remedy.to_owned()
    }

    fn rule(&self) -> Option<&'static str> {
        match self {
            Self::LinkedFixture(_) => Some("outside_root"),
            Self::Escapes(_) => Some("environment.share"),
            _ => None,
        }
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        match self {
            Self::ServiceFailed(problem) | Self::SlowService(problem) => {
                vec![("service", problem.service.clone()), ("state", problem.state.clone())]
            }
            Self::ResetStopped(cause) => cause.details(),
            _ => Vec::new(),
        }
    }
}
