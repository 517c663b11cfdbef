//! A project's services, as `docker compose config` prints them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::{Escape, OutputError};

const COMMAND: &str = "docker compose config";

/// A project as Compose resolved it: files merged, variables filled in, paths made absolute.
pub struct Model {
    pub(crate) document: Value,
    pub(crate) services: BTreeMap<String, Service>,
    pub(crate) volumes: BTreeMap<String, Resource>,
    pub(crate) networks: BTreeMap<String, Resource>,
    pub(crate) copied: BTreeSet<PathBuf>,
    pub(crate) escapes: Vec<Escape>,
}

// The document holds passwords.
impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.services.keys()).finish()
    }
}

impl Model {
    /// Reads the output of [`plan::config`](crate::plan::config).
    pub fn parse(output: &[u8]) -> Result<Self, OutputError> {
        Self::from_document(serde_json::from_slice(output).map_err(OutputError::of(COMMAND))?)
    }

    pub(crate) fn from_document(document: Value) -> Result<Self, OutputError> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Known {
            services: BTreeMap<String, Service>,
            volumes: BTreeMap<String, Resource>,
            networks: BTreeMap<String, Resource>,
        }
        let Known { services, volumes, networks } =
            Known::deserialize(&document).map_err(OutputError::of(COMMAND))?;
        Ok(Self {
            document,
            services,
            volumes,
            networks,
            copied: BTreeSet::new(),
            escapes: Vec::new(),
        })
    }

    /// Text that changes when anything in the project does.
    pub fn version(&self) -> String {
        crate::digest([self.document.to_string()])
    }

    /// The services, by name.
    pub fn services(&self) -> &BTreeMap<String, Service> {
        &self.services
    }

    /// The service that most likely serves the API.
    pub fn likely_api(&self) -> Option<&str> {
        const BACK: [&str; 4] = ["api", "backend", "app", "server"];
        const FRONT: [&str; 4] = ["web", "frontend", "ui", "client"];
        let serving = self.services.iter().filter(|(_, service)| service.http_port().is_some());
        // A name earlier in `BACK` wins. Ties go to a service that is built here, and then to one
        // that is not named like a front end.
        let best = serving.min_by_key(|(name, service)| {
            let rank = BACK.iter().position(|word| has_word(name, &[word]));
            (rank.unwrap_or(BACK.len()), service.build.is_none(), has_word(name, &FRONT))
        });
        best.map(|(name, _)| name.as_str())
    }

    /// The service that asks for the host's `port`, and the container's port behind it.
    pub fn publisher_of(&self, port: u16) -> Option<(&str, u16)> {
        let wanted = port.to_string();
        for (name, service) in &self.services {
            for port in &service.ports {
                if port.published.as_ref() == Some(&wanted) {
                    return Some((name, port.target));
                }
            }
        }
        None
    }

    /// Whether `name` looks like a job that runs once, which Compose has no way to declare.
    ///
    /// A job offers nothing to connect to, and is either named like one or was seen to finish.
    pub fn is_likely_job(&self, name: &str, finished_before: bool) -> bool {
        const JOBS: &[&str] =
            &["migrate", "migration", "migrations", "migrator", "seed", "seeder", "init", "setup"];
        let Some(service) = self.services.get(name) else { return false };
        let is_kept_up = matches!(service.restart.as_deref(), Some("always" | "unless-stopped"));
        let is_server = is_kept_up || service.healthcheck.is_some() || !service.ports.is_empty();
        !is_server && (finished_before || has_word(name, JOBS))
    }

    /// The folder or volume behind `mount`, if the mount is writable and is not the project's own.
    pub(crate) fn shared_source(&self, mount: &Mount) -> Option<String> {
        if mount.read_only {
            return None;
        }
        let source = mount.source.as_deref()?;
        if let Some(path) = mount.host_path() {
            return if self.copied.contains(&path) { None } else { Some(unescape(source)) };
        }
        let volume = self.volumes.get(source)?;
        // The `device` option makes a volume a view of a host folder or a network share.
        if let Some(device) = volume.driver_opts.get("device")
            && device != "tmpfs"
        {
            return Some(device.clone());
        }
        if volume.external { volume.name.clone() } else { None }
    }
}

/// One service of a [`Model`].
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Service {
    pub(crate) image: Option<String>,
    pub(crate) build: Option<Build>,
    pub(crate) container_name: Option<String>,
    pub(crate) environment: BTreeMap<String, Option<String>>,
    pub(crate) command: Option<Vec<String>>,
    pub(crate) ports: Vec<Port>,
    pub(crate) volumes: Vec<Mount>,
    pub(crate) network_mode: Option<String>,
    pub(crate) depends_on: BTreeMap<String, IgnoredAny>,
    healthcheck: Option<IgnoredAny>,
    restart: Option<String>,
    scale: Option<u32>,
    deploy: Deploy,
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").field("image", &self.image).finish_non_exhaustive()
    }
}

impl Service {
    /// The first published port of the container that may speak HTTP.
    pub fn http_port(&self) -> Option<u16> {
        let tcp = self.ports.iter().filter(|port| port.is_tcp());
        tcp.map(|port| port.target).find(|port| may_speak_http(*port))
    }

    /// The host's files and folders that are mounted in its containers.
    pub fn mounted_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.volumes.iter().filter_map(Mount::host_path)
    }

    /// The folder that its image is built from.
    pub fn build_context(&self) -> Option<PathBuf> {
        self.build.as_ref().map(|build| unescape(&build.context).into())
    }

    /// The unescaped value of an environment variable. An empty one counts as unset.
    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        self.environment.get(name)?.as_deref().filter(|value| !value.is_empty()).map(unescape)
    }

    /// The Dockerfile that it is built by, if it is built.
    pub fn dockerfile(&self) -> Option<PathBuf> {
        let name = self.build.as_ref()?.dockerfile.as_deref().unwrap_or("Dockerfile");
        Some(self.build_context()?.join(unescape(name)))
    }

    /// Whether `dockerfile` starts a stage from the tag that this service's build has in a person's
    /// own stack, or copies from it.
    pub fn is_base_of(&self, dockerfile: &str) -> bool {
        let Some(image) = self.image.as_deref().filter(|_| self.build.is_some()) else {
            return false;
        };
        let image = image.trim_end_matches(":latest");
        let names_image =
            |word: &str| word.trim_start_matches("--from=").trim_end_matches(":latest") == image;
        dockerfile.lines().any(|line| {
            let mut words = line.split_whitespace();
            match words.next().map(str::to_ascii_uppercase).as_deref() {
                Some("FROM") => words.find(|word| !word.starts_with("--")).is_some_and(names_image),
                Some("COPY") => words.any(|word| word.starts_with("--from=") && names_image(word)),
                _ => false,
            }
        })
    }

    /// Its environment variables and then its build arguments, with their values still escaped.
    pub(crate) fn variables_and_build_args(
        &self,
    ) -> impl Iterator<Item = (&String, &Option<String>)> {
        let build_args = self.build.iter().flat_map(|build| &build.args);
        self.environment.iter().chain(build_args)
    }

    /// Its command, split at white space even inside an argument, as in `sh -c "postgres -p 5433"`.
    pub(crate) fn command_words(&self) -> impl Iterator<Item = &str> {
        self.command.iter().flatten().flat_map(|argument| argument.split_whitespace())
    }

    pub(crate) fn is_replicated(&self) -> bool {
        self.scale.or(self.deploy.replicas).is_some_and(|count| count > 1)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Build {
    context: String,
    dockerfile: Option<String>,
    pub(crate) args: BTreeMap<String, Option<String>>,
}

#[derive(Default, Deserialize)]
struct Deploy {
    replicas: Option<u32>,
}

#[derive(Deserialize)]
pub(crate) struct Port {
    pub(crate) target: u16,
    pub(crate) published: Option<String>,
    pub(crate) protocol: Option<String>,
}

impl Port {
    pub(crate) fn is_tcp(&self) -> bool {
        self.protocol.as_deref().is_none_or(|protocol| protocol == "tcp")
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Mount {
    #[serde(rename = "type")]
    kind: String,
    pub(crate) source: Option<String>,
    pub(crate) target: String,
    pub(crate) read_only: bool,
}

impl Mount {
    /// The file or folder of the host that it mounts, if it is a bind mount.
    pub(crate) fn host_path(&self) -> Option<PathBuf> {
        if self.kind == "bind" { Some(unescape(self.source.as_deref()?).into()) } else { None }
    }
}

/// A named volume or a network.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Resource {
    pub(crate) name: Option<String>,
    pub(crate) external: bool,
    pub(crate) driver_opts: BTreeMap<String, String>,
}

/// Whether `port` is not the usual one of a database, broker, mail server or debugger.
pub(crate) fn may_speak_http(port: u16) -> bool {
    const OTHERS: &[u16] =
        &[22, 25, 1025, 1433, 3306, 4222, 5005, 5432, 5672, 5678, 6379, 9092, 9229, 11211, 27017];
    !OTHERS.contains(&port)
}

pub(crate) fn has_word(name: &str, words: &[&str]) -> bool {
    let mut parts = name.split(|c: char| !c.is_ascii_alphabetic());
    parts.any(|part| words.iter().any(|word| part.eq_ignore_ascii_case(word)))
}

/// The model doubles each `$`, so that Compose can read it back.
pub(crate) fn unescape(text: &str) -> String {
    text.replace("$$", "$")
}

pub(crate) fn escape(text: &str) -> String {
    text.replace('$', "$$")
}

#[cfg(test)]
pub(crate) mod tests {
    use serde_json::json;

    use super::*;

    pub(crate) fn model(document: Value) -> Model {
        Model::parse(document.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn the_api_is_neither_the_database_nor_the_front_end() {
        let built = |port| json!({"build": {"context": "/x"}, "ports": [{"target": port}]});
        let services = json!({
            "adminer": {"ports": [{"target": 8080}]},
            "api-db": {"ports": [{"target": 5432}]},
            "frontend": built(3000),
            "orders": built(8000),
        });
        assert_eq!(model(json!({"services": services})).likely_api(), Some("orders"));
    }

    #[test]
    fn a_server_is_never_taken_for_a_job() {
        let model = model(json!({"services": {
            "db-migrate": {},
            "seed-api": {"ports": [{"target": 80}]},
            "initiator": {},
        }}));
        assert!(model.is_likely_job("db-migrate", false));
        assert!(!model.is_likely_job("seed-api", true));
        assert!(!model.is_likely_job("initiator", false));
        assert!(model.is_likely_job("initiator", true));
    }

    #[test]
    fn an_unreadable_model_is_not_quoted() {
        let error = Model::parse(br#"{"services": {"db": {"ports": "hunter2"}}}"#).unwrap_err();
        assert!(!error.to_string().contains("hunter2"), "{error}");
    }
}
