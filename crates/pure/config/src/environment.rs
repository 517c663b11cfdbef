//! The `target.environment` section: how the application is run and reached.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{ConfigError, Variables, WebUrl};

/// How the target runs.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Environment {
    /// Who runs it. By default `process` where `start` is set, else `compose` where there is a
    /// compose file, else `external` where there is an address.
    mode: Option<Mode>,
    /// The command that starts the application as a process. `{port}` stands for the port to listen on.
    pub start: Vec<String>,
    /// Where in the repository `start`, `migrate` and `fixtures` run as processes; by default at the top.
    pub folder: Option<String>,
    /// Where its API answers. `QARAIL_TARGET_BASE_URL` overrides it.
    pub api_url: Option<WebUrl>,
    /// The Compose service that serves the API, where neither its name nor the port of `api_url`
    /// shows it. Under Compose, `api_url` also gives the path prefix, and is never called.
    pub api_service: Option<String>,
    /// Where its pages are served. An external target with no `api_url` is called here.
    pub web_url: Option<WebUrl>,
    /// A path that answers once it is up; by default `/health`.
    health_path: Option<String>,
    /// Where it publishes its own OpenAPI document; by default `/openapi.json`.
    live_spec: Option<String>,
    /// One file or a list; by default what Compose itself would load.
    compose_file: Option<OneOrMany>,
    /// The services to start, with their dependencies; by default all that are in no profile.
    pub services: Vec<String>,
    /// The services that keep their fixed host ports, which only one stack at a time can have.
    pub keep_ports: Vec<String>,
    /// What the stack may share with the world outside it, each by the name that a refusal gives.
    pub share: Vec<String>,
    /// Whether an external target may be sent requests that change its data.
    pub allow_writes: bool,
    /// The services whose system clock `set_clock` moves. Their images need libfaketime,
    /// which Go and static programs ignore. Outside Debian and Ubuntu, name it in `LD_PRELOAD`. The
    /// JVM needs `FAKETIME_DONT_FAKE_MONOTONIC=1`.
    pub faketime: Vec<String>,
    /// The services to restart once the database is replaced; by default those that were connected
    /// to it. Use `[]` if your pools test their connections, or list the services that cache.
    pub restart_on_reset: Option<Vec<String>>,
    /// How long a start, a seed or a reset may take, in seconds; by default 600.
    pub startup_timeout_s: Option<u32>,
    /// Brings the database's schema up to date, at each `spin_up` and on each new database.
    pub migrate: Option<ServiceCommand>,
    /// The SQL file of the fixture `default`; by default `api/seed/fixtures.sql`. Each `NAME.sql`
    /// beside it is the fixture `NAME`.
    pub seed_sql: Option<String>,
    /// Fixtures that are loaded by a command, by name.
    pub fixtures: BTreeMap<String, ServiceCommand>,
    /// The database's service, where it is not recognised.
    pub db_service: Option<String>,
    /// The database's user, where it is not recognised.
    pub db_user: Option<String>,
    /// The database's name. If the server has several and this is unset, `reset` recreates them all.
    pub db_name: Option<String>,
    /// The address in `QARAIL_TARGET_BASE_URL`, which beats every other.
    #[serde(skip)]
    pub forced_url: Option<WebUrl>,
}

impl Environment {
    /// The names that Compose looks for when it is given no file, in its order.
    pub const DEFAULT_COMPOSE_FILES: [&str; 4] =
        ["compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"];

    /// The mode in force, given whether the root holds one of the default compose files.
    pub fn mode(&self, has_default_compose_file: bool) -> Mode {
        if let Some(mode) = self.mode {
            mode
        } else if !self.start.is_empty() {
            Mode::Process
        } else if has_default_compose_file || self.compose_file.is_some() {
            Mode::Compose
        } else if self.external_url().is_some() {
            Mode::External
        } else {
            Mode::None
        }
    }

    /// Whether the configuration says how the target is started, and does not leave it to be guessed.
    pub fn is_described(&self) -> bool {
        self.mode.is_some()
            || !self.start.is_empty()
            || self.compose_file.is_some()
            || self.migrate.is_some()
    }

    /// The address of a target that qarail does not start.
    pub fn external_url(&self) -> Option<&WebUrl> {
        self.forced_url.as_ref().or(self.api_url.as_ref()).or(self.web_url.as_ref())
    }

    /// How long a start, a seed or a reset may take.
    pub fn startup_timeout(&self) -> Duration {
        Duration::from_secs(self.startup_timeout_s.unwrap_or(600).min(3600).into())
    }

    /// A path that answers once the target is up.
    pub fn health_path(&self) -> &str {
        self.health_path.as_deref().unwrap_or("/health")
    }

    /// The path at which the target publishes its own OpenAPI document.
    pub fn live_spec(&self) -> &str {
        self.live_spec.as_deref().unwrap_or("/openapi.json")
    }

    /// Whether the configuration says that the target publishes such a document.
    pub fn names_live_spec(&self) -> bool {
        self.live_spec.is_some()
    }

    /// The SQL file of the fixture `default`.
    pub fn seed_sql(&self) -> &str {
        self.seed_sql.as_deref().unwrap_or("api/seed/fixtures.sql")
    }

    /// The compose files that the configuration names, if any.
    pub fn compose_files(&self) -> &[String] {
        match &self.compose_file {
            Some(OneOrMany::One(file)) => std::slice::from_ref(file),
            Some(OneOrMany::Many(files)) => files,
            None => &[],
        }
    }

    pub(crate) fn apply_variables(&mut self, variables: &Variables) -> Result<(), ConfigError> {
        self.forced_url = WebUrl::from_variable(variables, "QARAIL_TARGET_BASE_URL")?;
        if self.mode == Some(Mode::External) && self.external_url().is_none() {
            return Err(ConfigError::Incomplete {
                setting: "mode: external",
                needs: "target.environment.api_url",
            });
        }
        if self.mode == Some(Mode::Process) && self.start.is_empty() {
            return Err(ConfigError::Incomplete {
                setting: "mode: process",
                needs: "target.environment.start",
            });
        }
        Ok(())
    }
}

/// Who runs the target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// qarail does, with Docker Compose.
    Compose,
    /// qarail does, as a confined process on this machine.
    Process,
    /// Someone else does: it can be called, but never started, seeded or wiped.
    External,
    /// Nothing runs.
    None,
}

/// A path, or a list of paths.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a path or a list of paths")]
enum OneOrMany {
    /// One path.
    One(String),
    /// Several, in order.
    Many(Vec<String>),
}

/// A command that runs beside the application, without a shell.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ServiceCommand {
    /// The Compose service in whose container it runs. An application that is a process has none.
    pub service: Option<String>,
    /// The program and its arguments.
    pub command: Vec<String>,
}
