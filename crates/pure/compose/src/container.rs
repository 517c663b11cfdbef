//! Containers as Docker describes them, and whether they are ready.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Deserialize;

use crate::model::may_speak_http;
use crate::secrets::{self, Setting};
use crate::{OutputError, Project};

/// One container of a project, as Compose lists it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Container {
    /// Docker's id for it.
    #[serde(rename = "ID")]
    pub id: String,
    /// The service that it runs.
    pub service: String,
    /// Such as `created`, `running`, `restarting` or `exited`.
    pub state: String,
    /// `starting`, `healthy` or `unhealthy`; empty where there is no health check.
    pub health: String,
    /// The code of its last exit.
    pub exit_code: i64,
    status: String,
    publishers: Option<Vec<Publisher>>,
    labels: serde_json::Value,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Publisher {
    #[serde(rename = "URL")]
    host: String,
    target_port: u16,
    published_port: u16,
    protocol: String,
}

/// How close a container is to being usable, ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readiness {
    /// Its health check passes.
    Healthy,
    /// It runs, and has no health check to say more.
    Running,
    /// It ran to a clean end.
    Finished,
    /// It may still come up.
    Pending,
    /// It stopped with an error, and Docker will not start it again.
    Failed,
}

impl Container {
    /// Reads the output of [`plan::ps`](crate::plan::ps).
    pub fn parse_all(output: &[u8]) -> Result<Vec<Self>, OutputError> {
        // Compose printed one array until 2.21, and has printed an object a line since.
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Printed {
            Array(Option<Vec<Container>>),
            Object(Container),
        }
        let mut containers = Vec::new();
        for printed in serde_json::Deserializer::from_slice(output).into_iter() {
            match printed.map_err(OutputError::of("docker compose ps"))? {
                Printed::Array(array) => containers.extend(array.unwrap_or_default()),
                Printed::Object(container) => containers.push(container),
            }
        }
        containers.retain(|container| !container.is_one_off());
        for container in &mut containers {
            container.reconcile();
        }
        Ok(containers)
    }

    /// Compose takes the state and the status from one answer of Docker's, and the health and the exit
    /// code from a later one. A container that stops in between seems to run with no health check.
    fn reconcile(&mut self) {
        if !self.is_running() || !self.health.is_empty() {
            return;
        }
        if self.exit_code != 0 {
            self.state = "exited".to_owned();
        } else if self.status.ends_with("(health: starting)") {
            self.health = "starting".to_owned();
        } else if self.status.ends_with("(unhealthy)") {
            self.health = "unhealthy".to_owned();
        }
    }

    /// Classifies it by its state, health and exit code. An unhealthy one may still recover.
    pub fn readiness(&self) -> Readiness {
        match (self.state.as_str(), self.health.as_str()) {
            ("running", "healthy") => Readiness::Healthy,
            ("running", "") => Readiness::Running,
            ("exited", _) if self.exit_code == 0 => Readiness::Finished,
            ("exited" | "dead", _) => Readiness::Failed,
            _ => Readiness::Pending,
        }
    }

    /// Whether a command can be run in it.
    pub fn is_running(&self) -> bool {
        self.state == "running"
    }

    /// Whether it was made but never started, as while Compose waits for a dependency.
    pub fn is_unstarted(&self) -> bool {
        self.state == "created"
    }

    /// Whether it has exited, and Docker is about to start it again.
    pub fn is_restarting(&self) -> bool {
        self.state == "restarting"
    }

    /// The host's port for the container's TCP port `target`.
    pub fn host_port(&self, target: u16) -> Option<u16> {
        self.publisher(target).map(|publisher| publisher.published_port)
    }

    /// Whether it listens on the host's `port`.
    pub fn publishes(&self, port: u16) -> bool {
        self.published().any(|publisher| publisher.published_port == port)
    }

    /// Where the host reaches the container's TCP port `target`, as `host:port`.
    pub fn address(&self, target: u16) -> Option<String> {
        let Publisher { host, published_port: port, .. } = self.publisher(target)?;
        Some(match host.as_str() {
            "" | "0.0.0.0" | "::" => format!("127.0.0.1:{port}"),
            host if host.contains(':') => format!("[{host}]:{port}"),
            host => format!("{host}:{port}"),
        })
    }

    /// The URL of its port `preferred`, or else of the lowest that may speak HTTP, or of any.
    pub fn url(&self, preferred: Option<u16>) -> Option<String> {
        let targets = self.published().map(|publisher| publisher.target_port);
        let target =
            targets.min_by_key(|port| (Some(*port) != preferred, !may_speak_http(*port), *port))?;
        let scheme = match target {
            443 | 8443 => "https",
            5432 => "postgresql",
            _ if may_speak_http(target) => "http",
            _ => "tcp",
        };
        Some(format!("{scheme}://{}", self.address(target)?))
    }

    /// Whether `compose run` made it, so that it says nothing of its service's state.
    fn is_one_off(&self) -> bool {
        self.labels.as_str().is_some_and(|labels| labels.contains("com.docker.compose.oneoff=True"))
    }

    fn publisher(&self, target: u16) -> Option<&Publisher> {
        self.published().find(|publisher| publisher.target_port == target)
    }

    fn published(&self) -> impl Iterator<Item = &Publisher> {
        self.publishers
            .iter()
            .flatten()
            .filter(|publisher| publisher.published_port != 0 && publisher.protocol == "tcp")
    }
}

/// Its state in words, such as "exited with code 3".
impl fmt::Display for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.state.as_str(), self.health.as_str()) {
            ("exited" | "dead", _) => write!(f, "{} with code {}", self.state, self.exit_code),
            ("running", "") => f.write_str("running, with no health check"),
            ("running", health) => write!(f, "running, {health}"),
            // The exit code appears only in the status text: "Restarting (3) 2 seconds ago".
            ("restarting", _) if let Some(code) = self.status.split(['(', ')']).nth(1) => {
                write!(f, "restarting after an exit with code {code}")
            }
            (state, _) => f.write_str(state),
        }
    }
}

/// What only Docker knows about a container.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Details {
    image: String,
    config: Config,
    mounts: Vec<Mount>,
    network_settings: NetworkSettings,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Config {
    env: Option<Vec<String>>,
    labels: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Mount {
    name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct NetworkSettings {
    networks: BTreeMap<String, Network>,
}

#[derive(Deserialize)]
struct Network {
    #[serde(rename = "IPAddress", default)]
    v4: String,
    #[serde(rename = "GlobalIPv6Address", default)]
    v6: String,
}

// Its variables hold passwords.
impl fmt::Debug for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Details").field("service", &self.service()).finish_non_exhaustive()
    }
}

impl Details {
    /// Reads the output of [`plan::inspect`](crate::plan::inspect).
    pub fn parse_all(output: &[u8]) -> Result<Vec<Self>, OutputError> {
        serde_json::from_slice(output).map_err(OutputError::of("docker container inspect"))
    }

    /// The service that it runs.
    pub fn service(&self) -> &str {
        self.label("com.docker.compose.service")
    }

    /// Text that changes whenever its image or its settings do.
    pub fn version(&self) -> String {
        format!("{} {}", self.image, self.label("com.docker.compose.config-hash"))
    }

    /// Whether it has the IP address `address` on one of its networks.
    pub fn has_address(&self, address: &str) -> bool {
        let mut networks = self.network_settings.networks.values();
        !address.is_empty()
            && networks.any(|network| network.v4 == address || network.v6 == address)
    }

    /// The named volumes that it mounts and that belong to `project`.
    pub fn volumes_of(&self, project: &Project) -> impl Iterator<Item = &str> {
        let prefix = format!("{}_", project.name());
        let names = self.mounts.iter().filter_map(|mount| mount.name.as_deref());
        names.filter(move |name| name.starts_with(&prefix))
    }

    /// The passwords, tokens and keys in its variables.
    pub fn secrets(&self) -> BTreeSet<String> {
        let mut settings = Vec::new();
        for variable in self.config.env.iter().flatten() {
            if let Some((name, value)) = variable.split_once('=') {
                settings.push(Setting { name, value: value.to_owned() });
            }
        }
        secrets::find(&settings)
    }

    fn label(&self, name: &str) -> &str {
        self.config.labels.get(name).map_or("", String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn container(printed: Value) -> Container {
        Container::parse_all(printed.to_string().as_bytes()).unwrap().remove(0)
    }

    #[test]
    fn reads_what_every_version_prints() {
        let one = r#"{"Service": "api", "State": "running", "Publishers": null}"#;
        let count = |output: &str| Container::parse_all(output.as_bytes()).unwrap().len();
        assert_eq!(["", "\n", "[]", "null", one].map(count), [0, 0, 0, 0, 1]);
        assert_eq!([count(&format!("[{one},{one}]")), count(&format!("{one}\r\n{one}\n"))], [2, 2]);
        assert_eq!(count(r#"{"Labels": "a=b,com.docker.compose.oneoff=True"}"#), 0);
        assert!(Container::parse_all(b"NAME  STATE").is_err());
    }

    #[test]
    fn only_a_final_exit_is_a_failure() {
        let judge = |state, health, code| {
            container(json!({"State": state, "Health": health, "ExitCode": code})).readiness()
        };
        assert_eq!(judge("running", "", 0), Readiness::Running);
        assert_eq!(judge("running", "unhealthy", 0), Readiness::Pending);
        assert_eq!(judge("restarting", "", 1), Readiness::Pending);
        assert_eq!(judge("exited", "unhealthy", 0), Readiness::Finished);
        assert_eq!(judge("exited", "", 3), Readiness::Failed);
    }

    #[test]
    fn one_that_stopped_while_it_was_listed_is_not_ready() {
        let judge = |status, code| {
            container(json!({"State": "running", "Status": status, "ExitCode": code})).readiness()
        };
        assert_eq!(judge("Up 1 second", 3), Readiness::Failed);
        // Compose gives no exit code for one that Docker is about to start again.
        assert_eq!(judge("Up 1 second (health: starting)", 0), Readiness::Pending);
        assert_eq!(judge("Up 9 seconds (unhealthy)", 0), Readiness::Pending);
    }

    #[test]
    fn a_restarting_container_tells_its_exit_code() {
        let looping = container(json!({"State": "restarting", "Status": "Restarting (3) 2s ago"}));
        assert_eq!(looping.to_string(), "restarting after an exit with code 3");
    }

    #[test]
    fn urls_come_from_the_ports_really_published() {
        let url = |ports: &[(&str, u16, u16)]| {
            let publishers = ports.iter().map(|(host, target, published)| {
                json!({"URL": host, "TargetPort": target, "PublishedPort": published, "Protocol": "tcp"})
            });
            container(json!({"Publishers": Vec::from_iter(publishers)})).url(None)
        };
        assert_eq!(url(&[("", 80, 0)]), None);
        assert_eq!(url(&[("::", 5678, 1), ("0.0.0.0", 8000, 2)]).unwrap(), "http://127.0.0.1:2");
        assert_eq!(url(&[("::1", 6379, 3)]).unwrap(), "tcp://[::1]:3");
    }
}
