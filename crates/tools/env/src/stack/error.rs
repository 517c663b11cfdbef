use std::io;
use std::path::PathBuf;

use qarail_fault::{Code, Fault, nearest};

use super::quoted;

#[derive(Debug, thiserror::Error)]
pub(super) enum StackError {
    #[error("the target has no compose file, so there is no stack")]
    NoStack,
    #[error("the target is external, so qarail has no containers of it")]
    External,
    #[error("the program `{0}` was not found")]
    NoDocker(String),
    #[error("Docker Compose was not found, as a plugin of `docker` or as `docker-compose`")]
    NoCompose,
    #[error("`docker-compose` is version {0}, which cannot describe a project")]
    OldCompose(String),
    #[error("the Docker engine cannot be reached: {0}")]
    NoEngine(String),
    #[error("Compose cannot load the project: {0}")]
    BrokenProject(String),
    #[error("the Compose project has no service to start")]
    EmptyProject,
    #[error("Docker failed: {0}")]
    Docker(String),
    #[error("there is no service `{name}`; there are {}", quoted(known))]
    NoService { name: String, known: Vec<String> },
    #[error("service `{service}` needs host port {port}, which something else is using")]
    PortInUse { service: String, port: u16 },
    #[error("service `{service}` {state}; it last printed:\n{log}")]
    Exited { service: String, state: String, log: String },
    #[error("the time ran out while service `{service}` was {state}; it last printed:\n{log}")]
    Hung { service: String, state: String, log: String },
    #[error("{what} failed in service `{service}` with {status}: {said}")]
    Command { what: String, service: String, status: String, said: String },
    #[error("the time ran out on {what}, which may still be running in service `{service}`")]
    SlowCommand { what: String, service: String },
    #[error("the time ran out on fixture `{0}`, and none of it was applied")]
    SlowSql(String),
    #[error("the stack is not up in this run")]
    Down,
    #[error("the database service `{0}` is not running")]
    DatabaseDown(String),
    #[error("the working tree is on {actual}, not on `{wanted}`")]
    OtherBranch { wanted: String, actual: String },
    #[error("another call is still working on the stack")]
    Busy,
    #[error("the start was ended by `tear_down`")]
    TornDown,
    #[error("`{0}` is not the name of a fixture")]
    FixtureName(String),
    #[error("there is no fixture `{name}`; {}", there_are(known))]
    NoFixture { name: String, known: Vec<String> },
    #[error("fixture `{name}` cannot be used: {cause}")]
    BadFixture { name: String, cause: String },
    #[error("fixture `{name}` is larger than {mebibytes} MiB")]
    LargeFixture { name: String, mebibytes: u64 },
    #[error("fixture `{name}` failed, and none of it was applied: {said}")]
    Sql { name: String, said: String },
    #[error("SQL fixtures are for PostgreSQL, and service `{0}` does not run it")]
    NotPostgres(String),
    #[error("service `{service}` keeps its data in `{storage}`, which is not this run's to wipe")]
    SharedData { service: String, storage: String },
    #[error(
        "service `{service}` keeps its data in `{storage}`, which container `{user}` is using, \
         and a second server there would corrupt it"
    )]
    DataInUse { service: String, storage: String, user: String },
    #[error("`offset` pages through one service, and none was named")]
    OffsetOfAll,
    #[error("`{0}` is not a flag's name")]
    FlagKey(String),
    #[error("the flags would take more than {kibibytes} KiB")]
    LargeFlags { kibibytes: usize },
    #[error("could not remove {}: {said}", quoted(names))]
    Left { names: Vec<String>, said: String },
    #[error("cannot use `{}`: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
}

impl StackError {
    pub(super) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}

fn there_are(names: &[String]) -> String {
    if names.is_empty() {
        "the target has none".to_owned()
    } else {
        format!("there are {}", quoted(names))
    }
}

impl Fault for StackError {
    fn code(&self) -> Code {
        match self {
            Self::NoService { .. } | Self::NoFixture { .. } => Code::NotFound,
            Self::BrokenProject(_)
            | Self::EmptyProject
            | Self::FixtureName(_)
            | Self::BadFixture { .. }
            | Self::Sql { .. }
            | Self::NotPostgres(_)
            | Self::OffsetOfAll
            | Self::FlagKey(_) => Code::InvalidArgument,
            Self::PortInUse { .. }
            | Self::OtherBranch { .. }
            | Self::Busy
            | Self::TornDown
            | Self::SharedData { .. }
            | Self::DataInUse { .. }
            | Self::Left { .. } => Code::Conflict,
            Self::LargeFixture { .. } | Self::LargeFlags { .. } => Code::Limit,
            Self::Hung { .. } | Self::SlowCommand { .. } | Self::SlowSql(_) => Code::Timeout,
            _ => Code::Unavailable,
        }
    }

    fn remedy(&self) -> String {
        if let Self::NoService { name, known } | Self::NoFixture { name, known } = self
            && let Some(nearest) = nearest(name, known.iter().map(String::as_str))
        {
            return format!("did you mean `{nearest}`?");
        }
        let remedy = match self {
            Self::NoStack => "ask the operator to set `target.environment.compose_file`",
            Self::External => "ask whoever runs the target",
            Self::NoDocker(_) => "install Docker, or set QAAS_DOCKER_BIN to its program",
            Self::NoCompose | Self::OldCompose(_) => {
                "install Compose v2 or later: https://docs.docker.com/compose/install/"
            }
            Self::NoEngine(_) => "start Docker, and check that the server's user may use it",
            Self::BrokenProject(_) | Self::EmptyProject => {
                "ask the operator to mend the compose file; `docker compose config` checks it"
            }
            Self::Docker(_) => "mend what it names, then try again; `status` shows what is up",
            Self::NoService { .. } => "name one of those",
            Self::NoFixture { .. } => {
                "name one that exists, or ask the operator to set `target.environment.seed_sql` or \
                 `fixtures`"
            }
            Self::PortInUse { .. } => "free the port, or take the service out of `keep_ports`",
            Self::Exited { .. } => "read its `logs`, mend the cause, then call `spin_up` again",
            Self::Hung { .. } => "read its `logs`; if it is only slow, call `spin_up` again",
            Self::Command { .. } => {
                "mend the cause, then try again; `reset` undoes a part that was done"
            }
            Self::SlowCommand { .. } | Self::SlowSql(_) => {
                "see what it waits for, or ask the operator to raise `startup_timeout_s`"
            }
            Self::Down | Self::DatabaseDown(_) | Self::TornDown => "call `spin_up`",
            Self::OtherBranch { .. } => "switch to that branch first, or leave `branch` out",
            Self::Busy => "`status` says what it is doing; try again when it has ended",
            Self::FixtureName(_) => "give a name such as `default`, never a path",
            Self::BadFixture { .. } => "mend the fixture's file; nothing was changed",
            Self::LargeFixture { .. } => "load it with a command in `target.environment.fixtures`",
            Self::Sql { .. } => {
                "mend the fixture, or use `reset` if it clashes with what is loaded"
            }
            Self::NotPostgres(_) => {
                "ask the operator for a command in `target.environment.fixtures`, or to set `db_user`"
            }
            Self::SharedData { .. } => "ask the operator to keep the data in a named volume",
            Self::DataInUse { .. } => {
                "ask the operator to stop that container, or to keep the data in a named volume"
            }
            Self::OffsetOfAll => "give `service` too",
            Self::FlagKey(_) => {
                "use up to 64 letters, digits, `.`, `_` and `-`, a letter or digit first"
            }
            Self::LargeFlags { .. } => "use smaller values; `reset` with `flags` replaces them all",
            Self::Left { .. } => "stop whatever else uses them, then try again",
            Self::File { .. } => "check that the server's user can write the state folder",
        };
        remedy.to_owned()
    }
}
