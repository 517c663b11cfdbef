//! The commands to run, as values.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::Path;

use crate::{Isolated, Project};

const MAX_OUTPUT: usize = 16 << 20;
/// A report of tests has to be read whole.
const MAX_REPORT: usize = 256 << 20;

/// Which program a [`Plan`] is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Program {
    /// `docker`.
    Docker,
    /// `docker compose`, or the standalone `docker-compose`.
    Compose,
}

/// One command.
#[derive(Clone)]
#[must_use]
#[non_exhaustive]
pub struct Plan {
    /// What to run.
    pub program: Program,
    /// Its arguments, which never hold a password.
    pub args: Vec<OsString>,
    /// Variables to set for it.
    pub variables: Vec<(&'static str, String)>,
    /// Its standard input.
    pub input: Option<Vec<u8>>,
    /// How many bytes of each output stream are kept.
    pub max_output: usize,
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plan").field(&self.program).field(&self.args).finish_non_exhaustive()
    }
}

impl Plan {
    pub(crate) fn docker(args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            program: Program::Docker,
            args: Vec::new(),
            variables: Vec::new(),
            input: None,
            max_output: MAX_OUTPUT,
        }
        .args(args)
    }

    fn compose(project: &Project) -> Self {
        let plan = Self::docker(["--ansi", "never", "--project-name", project.name()]);
        Self { program: Program::Compose, ..plan }
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    fn files(mut self, files: &[impl AsRef<Path>]) -> Self {
        for file in files {
            self = self.args(["--file"]).args([file.as_ref()]);
        }
        self
    }

    /// A Compose command that reads `model` from its standard input.
    fn with_model(project: &Project, folder: &Path, model: &Isolated) -> Self {
        let plan =
            Self::compose(project).args(["--file", "-", "--project-directory"]).args([folder]);
        // The model may hold only some of the services, so Compose must not treat the containers
        // of the others as orphans.
        let variables = vec![
            ("COMPOSE_IGNORE_ORPHANS", "true".to_owned()),
            ("COMPOSE_REMOVE_ORPHANS", "false".to_owned()),
        ];
        Self { variables, input: Some(model.json().into()), ..plan }
    }
}

/// Resolves `services` and what they depend on; with none named, all that Compose would start.
/// With no `files`, Compose loads those that it finds.
pub fn config(project: &Project, files: &[impl AsRef<Path>], services: &[String]) -> Plan {
    Plan::compose(project).files(files).args(["config", "--format", "json", "--"]).args(services)
}

/// Lists the services of every profile, one a line.
pub fn services(project: &Project, files: &[impl AsRef<Path>]) -> Plan {
    Plan::compose(project).files(files).args(["--profile", "*", "config", "--services"])
}

/// Starts all of `model`, whose `.env` is in `folder`, having rebuilt changed images if `build`.
pub fn up(project: &Project, folder: &Path, model: &Isolated, build: bool) -> Plan {
    let plan = Plan::with_model(project, folder, model).args(["up", "--detach", "--quiet-pull"]);
    if build { plan.args(["--build"]) } else { plan }
}

/// Runs `command` in a new container of `service`, which is removed afterwards.
pub fn run(
    project: &Project,
    folder: &Path,
    model: &Isolated,
    service: &str,
    command: &[String],
) -> Plan {
    let options = ["--rm", "--no-deps", "--build", "-T", "--interactive=false"];
    Plan::with_model(project, folder, model)
        .args(["run"])
        .args(options)
        .args(["--", service])
        .args(command)
}

/// Starts a container of `service` under `name`, which does nothing for an hour.
pub fn idle(project: &Project, folder: &Path, model: &Isolated, service: &str, name: &str) -> Plan {
    let options =
        ["--rm", "--detach", "--no-deps", "--build", "--entrypoint=sleep", "--name", name];
    Plan::with_model(project, folder, model)
        .args(["run"])
        .args(options)
        .args(["--", service, "3600"])
}

/// Lists the project's containers. It reads no file, so it works while the files are broken.
pub fn ps(project: &Project) -> Plan {
    Plan::compose(project).args(["ps", "--all", "--format", "json"])
}

/// Prints the last `lines` of each container of `service`, or of all with their names in front.
pub fn logs(project: &Project, service: Option<&str>, lines: usize) -> Plan {
    let plan = Plan::compose(project).args(["logs", "--no-color", "--tail", &lines.to_string()]);
    match service {
        Some(service) => plan.args(["--no-log-prefix", "--", service]),
        None => plan,
    }
}

/// Runs `command` in the running container `id`.
pub fn exec(id: &str, command: impl IntoIterator<Item = impl Into<OsString>>) -> Plan {
    Plan::docker(["exec", id]).args(command)
}

/// Runs a test `command` in the running container `id`, with `variables` and `credentials`.
pub fn test(
    id: &str,
    variables: &BTreeMap<String, String>,
    credentials: Vec<(&'static str, String)>,
    command: Vec<String>,
) -> Plan {
    let settings = variables.iter().map(|(name, value)| format!("--env={name}={value}"));
    let mut plan = Plan::docker(["exec"]).args(settings);
    for (name, credential) in credentials {
        // The option gives only the name, which keeps the value out of the list of processes.
        plan = plan.args([format!("--env={name}")]);
        plan.variables.push((name, credential));
    }
    Plan { max_output: MAX_REPORT, ..plan.args([id]).args(command) }
}

/// Prints the report of tests at `path` in the running container `id`.
pub fn read(id: &str, path: &str) -> Plan {
    Plan { max_output: MAX_REPORT, ..exec(id, ["cat", "--", path]) }
}

/// Writes `content` to the file at `path` in the running container `id`.
pub fn write(id: &str, path: &str, content: &[u8]) -> Plan {
    Plan {
        input: Some(content.into()),
        ..Plan::docker(["exec", "--interactive", id, "tee", "--", path])
    }
}

/// Describes the containers `ids`.
pub fn inspect(ids: impl IntoIterator<Item = impl Into<OsString>>) -> Plan {
    Plan::docker(["container", "inspect"]).args(ids)
}

/// Stops the containers `ids`. Their data is about to go, so they get little time.
pub fn stop(ids: impl IntoIterator<Item = impl Into<OsString>>) -> Plan {
    Plan::docker(["stop", "-t", "1"]).args(ids)
}

/// Restarts the containers `ids`.
pub fn restart(ids: impl IntoIterator<Item = impl Into<OsString>>) -> Plan {
    Plan::docker(["restart", "-t", "1"]).args(ids)
}

/// A kind of thing that a project leaves on the engine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "these are Docker's own words")]
pub enum Kind {
    Container,
    Network,
    Volume,
    Image,
}

impl Kind {
    /// Every kind, in an order in which they can be removed.
    pub const ALL: [Self; 4] = [Self::Container, Self::Network, Self::Volume, Self::Image];

    /// Docker's word for it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Container => "container",
            Self::Network => "network",
            Self::Volume => "volume",
            Self::Image => "image",
        }
    }

    fn ls(self) -> Plan {
        let plan = Plan::docker([self.as_str(), "ls"]);
        if self == Self::Container { plan.args(["--all"]) } else { plan }
    }
}

/// Lists the project's things of one kind by name, one a line.
///
/// Going by labels covers every profile, removed services and one-off containers, and never an
/// external volume or network.
pub fn list(project: &Project, kind: Kind) -> Plan {
    let (filter, format) = match kind {
        Kind::Container => (label_filter(project), "{{.Names}}"),
        Kind::Network | Kind::Volume => (label_filter(project), "{{.Name}}"),
        Kind::Image => (format!("reference={}-*", project.name()), "{{.Repository}}:{{.Tag}}"),
    };
    kind.ls().args(["--filter", &filter, "--format", format])
}

/// Lists the state of each container of the project's services, one a line. Unlike [`ps`], it works while
/// they are being removed.
pub fn states(project: &Project) -> Plan {
    Kind::Container.ls().args(["--filter", &label_filter(project)]).args([
        "--filter",
        "label=com.docker.compose.oneoff=False",
        "--format",
        "{{.State}}",
    ])
}

fn label_filter(project: &Project) -> String {
    format!("label=com.docker.compose.project={}", project.name())
}

/// Lists by name the running containers, of any project, that mount a host folder or a volume.
pub fn mounting(storage: &str) -> Plan {
    Plan::docker(["ps", "--filter", &format!("volume={storage}"), "--format", "{{.Names}}"])
}

/// Removes things of one kind: a container with its unnamed volumes, an image without the layers
/// that make the next build quick.
pub fn remove(kind: Kind, names: impl IntoIterator<Item = impl Into<OsString>>) -> Plan {
    let options: &[&str] = match kind {
        Kind::Container => &["--force", "--volumes"],
        Kind::Image => &["--no-prune"],
        Kind::Network | Kind::Volume => &[],
    };
    Plan::docker([kind.as_str(), "rm"]).args(options).args(names)
}

/// Lists the project of everything that qarail made on this engine, for [`Project::parse_all`].
pub fn projects() -> [Plan; 3] {
    let root = Project::ROOT_LABEL;
    let run = Project::RUN_LABEL;
    let format = format!(r#"[{{{{json (.Label "{root}")}}}},{{{{json (.Label "{run}")}}}}]"#);
    [Kind::Container, Kind::Network, Kind::Volume]
        .map(|kind| kind.ls().args(["--filter", &format!("label={run}"), "--format", &format]))
}

/// Why Compose or Docker failed, as far as its error output tells.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum KnownFailure {
    /// The engine is stopped, or closed to this user.
    NoEngine,
    /// Something else listens on this host port.
    PortInUse(u16),
    /// A service was held back, as one that it depends on is not ready.
    Dependency,
    /// This service is not in the files.
    NoService(String),
}

impl KnownFailure {
    /// Reads the standard error of a failed command.
    pub fn find(stderr: &str) -> Option<Self> {
        let last_line = stderr.trim_end().lines().next_back()?.to_lowercase();
        let has = |phrases: &[&str]| phrases.iter().any(|phrase| last_line.contains(phrase));
        if has(&["connect to the docker", "error during connect:"]) {
            Some(Self::NoEngine)
        } else if has(&["port is already allocated", "address already in use"]) {
            // The host's port is the first number that follows a colon.
            let numbers = last_line.split(':').filter_map(|part| part.split([' ', '/']).next());
            numbers.filter_map(|port| port.parse().ok()).find(|port| *port > 0).map(Self::PortInUse)
        } else if has(&["dependency failed to start", "didn't complete successfully"]) {
            Some(Self::Dependency)
        } else {
            let (_, service) = stderr.split_once("no such service: ")?;
            Some(Self::NoService(service.lines().next()?.to_owned()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_cause_from_the_last_line() {
        let cases = [
            (
                "failed to connect to the docker API at unix:///x; check",
                Some(KnownFailure::NoEngine),
            ),
            ("Cannot connect to the Docker daemon at unix:///x.\n", Some(KnownFailure::NoEngine)),
            (
                "Error response from daemon: (3f): Bind for 0.0.0.0:8000 failed: port is already allocated",
                Some(KnownFailure::PortInUse(8000)),
            ),
            (
                "proxy: listen tcp4 127.0.0.1:5432: bind: address already in use",
                Some(KnownFailure::PortInUse(5432)),
            ),
            (
                "failed to bind host port for 0.0.0.0:80:172.18.0.2:8000/tcp: address already in use",
                Some(KnownFailure::PortInUse(80)),
            ),
            (
                "x\ndependency failed to start: container db is unhealthy",
                Some(KnownFailure::Dependency),
            ),
            ("no such service: Web\n", Some(KnownFailure::NoService("Web".to_owned()))),
            ("address already in use\nthe build failed", None),
            ("migrate: error during connection to db", None),
        ];
        for (said, trouble) in cases {
            assert_eq!(KnownFailure::find(said), trouble, "{said}");
        }
    }

    #[test]
    fn a_service_name_is_never_an_option() {
        let plan = config(&Project::new("/x", "y"), &["compose.yaml"], &["--output=x".to_owned()]);
        assert!(plan.args.ends_with(&["--".into(), "--output=x".into()]));
    }
}
