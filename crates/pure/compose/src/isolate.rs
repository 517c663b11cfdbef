//! Rewriting a project so that it shares nothing with a person's own stack.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use serde_json::{Map, Value, json};

use crate::document::{append, field, mounts, remove, replace_address};
use crate::model::{Service, escape};
use crate::{Model, Project, SwitchFiles};

/// Where the folder of [`SwitchFiles`] appears in every container.
const SWITCHES: &str = "/qarail";
/// Debian's and Ubuntu's place for it. The loader fills in `$LIB`.
const LIBFAKETIME: &str = "/usr/$$LIB/faketime/libfaketime.so.1";

/// The settings with which [`Model::isolate`] makes a private copy of a project for one run.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Isolation<'a> {
    project: &'a Project,
    switches: &'a Path,
    copy: &'a Path,
    /// The folder of the code, which the folder of the copy mirrors.
    pub code: &'a Path,
    /// The services that keep the host ports that they ask for.
    pub keep_ports: &'a [String],
    /// The services that get the clock through libfaketime.
    pub faketime: &'a [String],
}

impl<'a> Isolation<'a> {
    /// Isolation for `project`, whose containers all see the host's folder `switches`. What is
    /// [copied](Model::copied) for it is in the folder `copy`.
    pub fn new(project: &'a Project, switches: &'a Path, copy: &'a Path) -> Self {
        Self { project, switches, copy, code: project.root(), keep_ports: &[], faketime: &[] }
    }
}

/// A whole Compose file for one run. It holds passwords, so it is piped to Compose and never saved.
#[derive(Clone)]
pub struct Isolated(String);

impl Isolated {
    /// The file, as JSON.
    pub fn json(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Isolated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Isolated").finish_non_exhaustive()
    }
}

impl Model {
    /// A copy of the project that shares no port or name with another.
    ///
    /// `host_port` gives the loopback port for a service and a port of its container. Where it gives
    /// none, Docker picks one, and another at each restart.
    pub fn isolate(
        &self,
        isolation: &Isolation<'_>,
        mut host_port: impl FnMut(&str, u16) -> Option<u16>,
    ) -> Isolated {
        let project = isolation.project;
        let mut document = self.document.clone();
        for (name, service) in &self.services {
            let entry = field(field(&mut document, "services"), name);
            // The model holds only the services that were chosen.
            remove(entry, "profiles");
            label(entry, project);
            self.rename_containers(service, entry);
            self.rename_image(service, entry, project);
            if !isolation.keep_ports.contains(name) {
                entry["ports"] = loopback_ports(service, |target| host_port(name, target));
            }
            self.mount_copies(service, entry, isolation);
            mount_switches(entry, isolation.switches);
            if isolation.faketime.contains(name) {
                preload_faketime(service, entry);
            }
        }
        self.follow_moved_ports(&mut document);
        for (section, resources) in [("volumes", &self.volumes), ("networks", &self.networks)] {
            for (key, resource) in resources {
                if resource.external {
                    continue;
                }
                let entry = field(field(&mut document, section), key);
                *field(entry, "name") = isolated_name(project, key).into();
                label(entry, project);
            }
        }
        Isolated(document.to_string())
    }

    /// A sentence for each folder, volume or network that the configuration leaves shared.
    pub fn shared(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for (name, service) in &self.services {
            for mount in &service.volumes {
                if let Some(source) = self.shared_source(mount) {
                    notes.push(format!(
                        "`{name}` can write `{source}`, which is not isolated and is never wiped"
                    ));
                }
            }
            if service.network_mode.as_deref() == Some("host") {
                notes.push(format!(
                    "`{name}` uses the host's network, so its ports are not isolated"
                ));
            }
        }
        for (key, network) in &self.networks {
            if network.external {
                notes.push(format!("the external network `{key}` is not isolated"));
            }
        }
        notes
    }

    /// A setting that names another service's port on `localhost` is for a browser, which would find the
    /// person's own stack there.
    fn follow_moved_ports(&self, document: &mut Value) {
        for (owner, publisher) in &self.services {
            let moved =
                document["services"][owner]["ports"].as_array().cloned().unwrap_or_default();
            for port in &publisher.ports {
                let now = moved.iter().find(|now| now["target"] == port.target);
                let Some(now) = now.and_then(|now| now["published"].as_str()) else { continue };
                let Some(before) = &port.published else { continue };
                for (name, service) in &self.services {
                    // In its own container, or one that it shares a network with, nothing has moved.
                    let may_mean_itself = service.network_mode.is_some()
                        || service.ports.iter().any(|own| own.target.to_string() == *before);
                    if may_mean_itself {
                        continue;
                    }
                    for host in ["localhost", "127.0.0.1"] {
                        let entry = field(field(document, "services"), name);
                        replace_address(
                            entry,
                            &format!("{host}:{before}"),
                            &format!("{host}:{now}"),
                        );
                    }
                }
            }
        }
    }

    fn mount_copies(&self, service: &Service, entry: &mut Value, isolation: &Isolation<'_>) {
        for (mount, written) in service.volumes.iter().zip(mounts(entry)) {
            if let Some(path) = mount.host_path().filter(|path| self.copied.contains(path))
                && let Ok(relative) = path.strip_prefix(isolation.code)
            {
                written["source"] = escape(&isolation.copy.join(relative).to_string_lossy()).into();
            }
        }
    }

    /// The names that [`isolate`](Self::isolate) gives to the volumes of `service`.
    pub fn volumes_of(&self, service: &str, project: &Project) -> Vec<String> {
        let Some(service) = self.services.get(service) else { return Vec::new() };
        let mut names = Vec::new();
        for mount in &service.volumes {
            if let Some(key) = &mount.source
                && let Some(volume) = self.volumes.get(key)
                && !volume.external
            {
                names.push(isolated_name(project, key));
            }
        }
        names
    }

    /// Drops a fixed container name, which two runs cannot share. The name lives on as a network
    /// alias, and a reference to a container by name becomes one to its service.
    fn rename_containers(&self, service: &Service, entry: &mut Value) {
        remove(entry, "container_name");
        if let Some(alias) = &service.container_name
            && let Some(Value::Object(networks)) = entry.get_mut("networks")
        {
            for (key, attachment) in networks {
                let is_external = self.networks.get(key).is_some_and(|network| network.external);
                if !is_external {
                    append(field(attachment, "aliases"), alias.as_str().into());
                }
            }
        }
        for key in ["network_mode", "pid", "ipc"] {
            if let Some(mode) = entry[key].as_str()
                && let Some(container) = mode.strip_prefix("container:")
                && let Some(owner) = self.service_of_container(container)
            {
                entry[key] = format!("service:{owner}").into();
            }
        }
    }

    pub(crate) fn service_of_container(&self, container_name: &str) -> Option<&str> {
        self.services
            .iter()
            .find(|(_, service)| service.container_name.as_deref() == Some(container_name))
            .map(|(name, _)| name.as_str())
    }

    /// Building under the project's own tag would replace the image of the developer's stack.
    fn rename_image(&self, service: &Service, entry: &mut Value, project: &Project) {
        if let Some(build) = entry.get_mut("build") {
            remove(build, "tags");
            remove(entry, "image");
            return;
        }
        let builds_it = |other: &Service| other.build.is_some() && other.image == service.image;
        if let Some((builder, _)) = self.services.iter().find(|(_, other)| builds_it(other)) {
            entry["image"] = format!("{}-{builder}", project.name()).into();
            entry["pull_policy"] = "never".into();
        }
    }
}

fn isolated_name(project: &Project, key: &str) -> String {
    format!("{}_{key}", project.name())
}

fn loopback_ports(service: &Service, mut host_port: impl FnMut(u16) -> Option<u16>) -> Value {
    let mut seen = BTreeSet::new();
    let mut ports = Vec::new();
    for port in &service.ports {
        if !seen.insert((port.target, &port.protocol)) {
            continue;
        }
        let protocol = port.protocol.as_deref().unwrap_or("tcp");
        let mut entry =
            json!({"host_ip": "127.0.0.1", "target": port.target, "protocol": protocol});
        if port.is_tcp()
            && !service.is_replicated()
            && let Some(published) = host_port(port.target)
        {
            entry["published"] = published.to_string().into();
        }
        ports.push(entry);
    }
    Value::Array(ports)
}

// The folder is mounted, not its files: a mounted file would not follow an atomic replacement.
fn mount_switches(entry: &mut Value, folder: &Path) {
    let source = escape(&folder.to_string_lossy());
    let mount = json!({"type": "bind", "source": source, "target": SWITCHES, "read_only": true});
    append(&mut entry["volumes"], mount);
    let variables = &mut entry["environment"];
    variables["QARAIL_FLAGS_FILE"] = format!("{SWITCHES}/{}", SwitchFiles::FLAGS_FILE).into();
    variables["QARAIL_FLAGD_FILE"] = format!("{SWITCHES}/{}", SwitchFiles::FLAGD_FILE).into();
}

fn preload_faketime(service: &Service, entry: &mut Value) {
    let variables = &mut entry["environment"];
    variables["LD_PRELOAD"] = match service.variable("LD_PRELOAD").as_deref().map(escape) {
        Some(own) if own.contains("faketime") => own.into(),
        Some(own) => format!("{own}:{LIBFAKETIME}").into(),
        None => LIBFAKETIME.into(),
    };
    variables["FAKETIME_TIMESTAMP_FILE"] =
        format!("{SWITCHES}/{}", SwitchFiles::FAKETIME_FILE).into();
    variables["FAKETIME_NO_CACHE"] = "1".into();
    // libfaketime would prefer this variable to the file.
    remove(variables, "FAKETIME");
}

fn label(entry: &mut Value, project: &Project) {
    let labels = field(entry, "labels");
    if let Value::Array(list) = labels {
        *labels = labels_by_name(list);
    }
    for (name, value) in project.labels() {
        *field(labels, name) = escape(value).into();
    }
}

/// Compose also allows labels as a list, in which each is `name=value` or only a name.
fn labels_by_name(list: &[Value]) -> Value {
    let mut labels = Map::new();
    for label in list.iter().filter_map(Value::as_str) {
        let (name, value) = label.split_once('=').unwrap_or((label, ""));
        labels.insert(name.to_owned(), value.into());
    }
    Value::Object(labels)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::tests::model;

    fn isolate(document: Value, change: impl FnOnce(&mut Isolation<'_>)) -> (Value, String) {
        let project = Project::new("/src/$hop", "run");
        let mut isolation =
            Isolation::new(&project, "/src/$hop/switches".as_ref(), "/copy".as_ref());
        change(&mut isolation);
        let isolated = model(document).isolate(&isolation, |_, target| Some(40_000 + target));
        (serde_json::from_str(isolated.json()).unwrap(), project.name().to_owned())
    }

    fn leaked(name: &str) -> &'static [String] {
        vec![name.to_owned()].leak()
    }

    #[test]
    fn ports_move_to_loopback_unless_kept() {
        let fixed = json!({"target": 80, "published": "80", "protocol": "tcp"});
        let ranged = json!({"target": 80, "published": "6000-6005", "protocol": "tcp"});
        let udp = json!({"target": 53, "published": "53", "protocol": "udp"});
        let services = json!({
            "api": {"ports": [fixed, ranged, udp]},
            "kept": {"ports": [fixed]},
            "many": {"ports": [ranged], "deploy": {"replicas": 2}},
        });
        let (isolated, _) = isolate(json!({"services": services}), |isolation| {
            isolation.keep_ports = leaked("kept")
        });
        let ports = |name: &str| &isolated["services"][name]["ports"];
        assert_eq!(
            ports("api"),
            &json!([
                {"host_ip": "127.0.0.1", "target": 80, "protocol": "tcp", "published": "40080"},
                {"host_ip": "127.0.0.1", "target": 53, "protocol": "udp"},
            ])
        );
        assert_eq!(ports("kept"), &json!([fixed]));
        assert_eq!(ports("many")[0].get("published"), None);
    }

    #[test]
    fn fixed_names_become_the_runs_own() {
        let document = json!({
            "services": {
                "api": {"image": "shop", "build": {"context": "/src", "tags": ["shop:1"]}},
                "worker": {"image": "shop", "network_mode": "container:shop-db"},
                "db": {"image": "postgres", "container_name": "shop-db", "networks": {"back": null}},
            },
            "volumes": {"data": {"name": "shop-data"}, "old": {"name": "old", "external": true}},
            "networks": {"back": {"name": "shop-net"}},
        });
        let (isolated, project) = isolate(document, |_| {});
        let api = &isolated["services"]["api"];
        let worker = &isolated["services"]["worker"];
        let db = &isolated["services"]["db"];
        assert_eq!((api.get("image"), api["build"].get("tags")), (None, None));
        assert_eq!(worker["image"], format!("{project}-api"));
        assert_eq!(worker["network_mode"], "service:db");
        assert_eq!((&db["image"], db.get("container_name")), (&json!("postgres"), None));
        assert_eq!(db["networks"]["back"]["aliases"], json!(["shop-db"]));
        assert_eq!(isolated["volumes"]["data"]["name"], format!("{project}_data"));
        assert_eq!(isolated["volumes"]["old"], json!({"name": "old", "external": true}));
        assert_eq!(isolated["networks"]["back"]["name"], format!("{project}_back"));
    }

    #[test]
    fn paths_are_not_read_as_variables() {
        let (isolated, _) = isolate(json!({"services": {"api": {}}}), |_| {});
        let api = &isolated["services"]["api"];
        assert_eq!(api["volumes"][0]["source"], "/src/$$hop/switches");
        assert_eq!(api["labels"]["qarail.root"], "/src/$$hop");
    }

    #[test]
    fn labels_in_a_list_are_kept() {
        let entry = json!({"labels": ["team=a=b", "beta"]});
        let document = json!({"services": {"api": entry}, "volumes": {"data": entry}});
        let (isolated, _) = isolate(document, |_| {});
        let labels =
            json!({"team": "a=b", "beta": "", "qarail.root": "/src/$$hop", "qarail.run": "run"});
        assert_eq!(isolated["services"]["api"]["labels"], labels);
        assert_eq!(isolated["volumes"]["data"]["labels"], labels);
    }

    #[test]
    fn faketime_joins_what_is_preloaded() {
        let api = json!({"environment": {"LD_PRELOAD": "/jemalloc.so", "FAKETIME": "+1d"}});
        let document = json!({"services": {"api": api, "db": {}}});
        let (isolated, _) = isolate(document, |isolation| isolation.faketime = leaked("api"));
        let variables = |name: &str| &isolated["services"][name]["environment"];
        assert_eq!(variables("api")["LD_PRELOAD"], format!("/jemalloc.so:{LIBFAKETIME}"));
        assert_eq!(variables("api").get("FAKETIME"), None);
        assert_eq!(variables("db").get("LD_PRELOAD"), None);
    }

    #[test]
    fn a_variable_follows_a_moved_port() {
        let ports = json!([{"target": 8000, "published": "8000"}]);
        let (isolated, _) = isolate(
            json!({"services": {
                "api": {"ports": ports, "environment": {"SELF": "http://localhost:8000"}},
                "web": {"environment": {"API": "http://localhost:8000/v1", "MAIL": "localhost:80001"}},
            }}),
            |_| {},
        );
        let variable =
            |service: &str, name: &str| &isolated["services"][service]["environment"][name];
        assert_eq!(variable("web", "API"), "http://localhost:48000/v1");
        assert_eq!(variable("web", "MAIL"), "localhost:80001");
        assert_eq!(variable("api", "SELF"), "http://localhost:8000");
    }

    #[test]
    fn says_what_stays_shared() {
        let mounts = json!([
            {"type": "bind", "source": "/src", "target": "/app"},
            {"type": "bind", "source": "/conf", "target": "/conf", "read_only": true},
            {"type": "volume", "source": "own", "target": "/own"},
            {"type": "volume", "source": "old", "target": "/old"},
            {"type": "volume", "source": "view", "target": "/view"},
        ]);
        let volumes = json!({
            "own": {"name": "own"},
            "old": {"name": "kept", "external": true},
            "view": {"driver_opts": {"o": "bind", "device": "/srv"}},
        });
        let notes =
            model(json!({"services": {"api": {"volumes": mounts}}, "volumes": volumes})).shared();
        let sources: Vec<_> = notes.iter().filter_map(|note| note.split('`').nth(3)).collect();
        assert_eq!(sources, ["/src", "kept", "/srv"]);
    }
}
