//! Finding all by which a project reaches outside its run. The run gets a thing of its own in the place
//! of each where it can, and what is left is an [`Escape`].

use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::document::{field, mounts, remove, replace_address};
use crate::model::{Mount, Service, unescape};
use crate::{Model, OutputError, data_stores, written};

/// The names by which a container reaches the machine that it runs on.
const THE_HOST: [&str; 3] = ["host.docker.internal", "host.containers.internal", "172.17.0.1"];

/// What belongs to a run.
#[derive(Debug, Clone, Copy)]
pub struct Bounds<'a> {
    /// The project's code. A part of it can be copied for the run.
    pub root: &'a Path,
    /// The state folder, which no container may see.
    pub state: &'a Path,
    /// What the configuration shares with the run, by name.
    pub shared: &'a [String],
    /// The database's service, if the configuration names it.
    pub database: Option<&'a str>,
}

impl Bounds<'_> {
    fn shares(&self, name: &str) -> bool {
        self.shared.iter().any(|shared| shared == name)
    }

    fn shares_path(&self, path: &Path) -> bool {
        self.shared.iter().any(|shared| self.root.join(shared) == path)
    }
}

/// A way out of the run that cannot be replaced. A project that has one is not started.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Escape {
    /// The name that shares it, under `target.environment.share`.
    pub name: String,
    /// The host that it leads to, if it is an address.
    pub host: Option<String>,
    description: String,
}

impl fmt::Display for Escape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

/// What becomes of a mount from the host.
enum Treatment {
    KeepOrCopy,
    ReadOnly,
    EmptyVolume,
    Refuse(&'static str),
}

impl Model {
    /// The project with folders, volumes and networks of the run's own in the place of the person's.
    ///
    /// `env_file` gives the text of the `.env` file that a service would find in one of its folders.
    pub fn confine(
        self,
        bounds: &Bounds<'_>,
        env_file: impl Fn(&Service) -> String,
    ) -> Result<Self, OutputError> {
        let mut document = self.document.clone();
        self.own_volumes(&mut document, bounds);
        self.own_networks(&mut document, bounds);
        self.bypass_the_host(&mut document);

        let model = Self::from_document(document)?;
        let mut document = model.document.clone();
        let mut escapes = model.own_folders(&mut document, bounds);

        let mut model = Self::from_document(document)?;
        for (name, service) in &model.services {
            escapes.extend(model.machine_escapes(name));
            escapes.extend(model.address_escapes(name, service, &env_file(service)));
        }
        escapes.retain(|escape| !bounds.shares(&escape.name));
        model.escapes = escapes;
        model.copied = model.paths_to_copy(bounds);
        Ok(model)
    }

    /// The ways out of the run that [`confine`](Self::confine) could not replace.
    pub fn escapes(&self) -> &[Escape] {
        &self.escapes
    }

    /// The mounted files and folders of which the run has to be given a copy.
    pub fn copied(&self) -> &BTreeSet<PathBuf> {
        &self.copied
    }

    fn all_mounts(&self) -> impl Iterator<Item = &Mount> {
        self.services.values().flat_map(|service| &service.volumes)
    }

    /// An external volume becomes an empty one, and a volume that is a view of a folder becomes a mount
    /// of that folder.
    fn own_volumes(&self, document: &mut Value, bounds: &Bounds<'_>) {
        for (key, volume) in &self.volumes {
            let is_written = self
                .all_mounts()
                .any(|mount| mount.source.as_ref() == Some(key) && !mount.read_only);
            if !is_written
                || bounds.shares(key)
                || volume.name.as_deref().is_some_and(|name| bounds.shares(name))
            {
                continue;
            }
            let device = volume.driver_opts.get("device");
            if let Some(device) = device
                && volume.driver_opts.get("o").is_some_and(|options| options.contains("bind"))
            {
                for name in self.services.keys() {
                    let entry = field(field(document, "services"), name);
                    for mount in mounts(entry).filter(|mount| mount["source"] == *key) {
                        mount["type"] = "bind".into();
                        mount["source"] = bounds.root.join(device).to_string_lossy().into();
                        remove(mount, "volume");
                    }
                }
            }
            if device.is_none_or(|device| device != "tmpfs") {
                for setting in ["external", "driver", "driver_opts"] {
                    remove(field(field(document, "volumes"), key), setting);
                }
            }
        }
    }

    /// Every network becomes a plain one of the run's own. Two stacks cannot have one subnet, so Docker
    /// chooses the addresses, and a service's name stands for its fixed one.
    fn own_networks(&self, document: &mut Value, bounds: &Bounds<'_>) {
        for (key, network) in &self.networks {
            if bounds.shares(key) || network.name.as_deref().is_some_and(|name| bounds.shares(name))
            {
                continue;
            }
            for setting in ["external", "ipam", "driver", "driver_opts"] {
                remove(field(field(document, "networks"), key), setting);
            }
            for owner in self.services.keys() {
                let Some(attachment) = field(field(document, "services"), owner)
                    .get_mut("networks")
                    .and_then(|networks| networks.get_mut(key))
                else {
                    continue;
                };
                let fixed = attachment["ipv4_address"].as_str().map(str::to_owned);
                remove(attachment, "ipv4_address");
                remove(attachment, "ipv6_address");
                if let Some(address) = fixed {
                    self.replace_everywhere(document, &address, owner);
                }
            }
        }
    }

    /// A service's published port on the host is that of the person's own stack.
    fn bypass_the_host(&self, document: &mut Value) {
        for (owner, service) in &self.services {
            for port in &service.ports {
                let Some(published) = &port.published else { continue };
                for host in THE_HOST {
                    let inner = format!("{owner}:{}", port.target);
                    self.replace_everywhere(document, &format!("{host}:{published}"), &inner);
                }
            }
        }
    }

    fn replace_everywhere(&self, document: &mut Value, address: &str, other: &str) {
        for name in self.services.keys() {
            replace_address(field(field(document, "services"), name), address, other);
        }
    }

    /// A database's folder becomes an empty volume. Returns the mounts that can be neither that nor a copy.
    fn own_folders(&self, document: &mut Value, bounds: &Bounds<'_>) -> Vec<Escape> {
        let mut escapes = Vec::new();
        let mut new_volumes = Vec::new();
        for (name, service) in &self.services {
            let entry = field(field(document, "services"), name);
            for (mount, written) in service.volumes.iter().zip(mounts(entry)) {
                let Some(source) = mount.host_path().filter(|path| !bounds.shares_path(path))
                else {
                    continue;
                };
                match self.treatment(name, mount, &source, bounds) {
                    Treatment::KeepOrCopy => {}
                    Treatment::ReadOnly => written["read_only"] = true.into(),
                    Treatment::EmptyVolume => {
                        let key =
                            format!("data-{}", crate::digest([source.to_string_lossy().as_ref()]));
                        *written = json!({"type": "volume", "source": key, "target": mount.target});
                        new_volumes.push(key);
                    }
                    Treatment::Refuse(why) => {
                        let source = source.display().to_string();
                        let description = format!("`{name}` mounts `{source}`, {why}");
                        escapes.push(Escape { name: source, host: None, description });
                    }
                }
            }
        }
        for key in new_volumes {
            *field(field(document, "volumes"), &key) = json!({});
        }
        escapes
    }

    fn treatment(
        &self,
        service: &str,
        mount: &Mount,
        source: &Path,
        bounds: &Bounds<'_>,
    ) -> Treatment {
        if !mount.read_only && self.holds_database(service, mount, bounds.database) {
            Treatment::EmptyVolume
        } else if source.starts_with(bounds.root) {
            Treatment::KeepOrCopy
        } else if is_socket(source) {
            Treatment::Refuse("by which it can control this machine")
        } else if bounds.state.starts_with(source) {
            Treatment::Refuse("which holds qarail's state")
        } else if mount.read_only {
            Treatment::KeepOrCopy
        } else if source.starts_with("/etc") || source.starts_with("/usr") {
            // The time zone and certificates are commonly mounted, and only read.
            Treatment::ReadOnly
        } else {
            Treatment::Refuse("and may write there")
        }
    }

    /// The mounts of the project's code that can be written or that hold the state, and those that
    /// overlap them and so have to show the same files.
    fn paths_to_copy(&self, bounds: &Bounds<'_>) -> BTreeSet<PathBuf> {
        let mut inside = Vec::new();
        let mut written = Vec::new();
        for mount in self.all_mounts() {
            if let Some(path) = mount.host_path()
                && path.starts_with(bounds.root)
                && !bounds.shares_path(&path)
            {
                if !mount.read_only || bounds.state.starts_with(&path) {
                    written.push(path.clone());
                }
                inside.push(path);
            }
        }
        inside.retain(|path| {
            written.iter().any(|other| path.starts_with(other) || other.starts_with(path))
        });
        inside.into_iter().collect()
    }

    /// The settings that give the service `name` a part of this machine, or of another stack.
    fn machine_escapes(&self, name: &str) -> Vec<Escape> {
        let entry = &self.document["services"][name];
        let is_outside = |mode: &Value| match mode.as_str() {
            None | Some("" | "none" | "bridge" | "default" | "private" | "shareable") => false,
            Some(mode) => match mode.split_once(':') {
                Some(("container", container)) => self.service_of_container(container).is_none(),
                other => other.is_none(),
            },
        };
        let mut from_containers =
            entry["volumes_from"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let settings = [
            ("network_mode", is_outside(&entry["network_mode"])),
            ("pid", is_outside(&entry["pid"])),
            ("devices", entry["devices"].as_array().is_some_and(|devices| !devices.is_empty())),
            ("privileged", entry["privileged"] == true),
            ("use_api_socket", entry["use_api_socket"] == true),
            ("volumes_from", from_containers.any(|source| source.starts_with("container:"))),
        ];
        let mut escapes = Vec::new();
        for (setting, _) in settings.into_iter().filter(|(_, escapes)| *escapes) {
            let description = format!("`{name}` has `{setting}: {}`", entry[setting]);
            escapes.push(Escape { name: format!("{name}.{setting}"), host: None, description });
        }
        escapes
    }

    /// The settings of the service `name` that lead to a data store which is no service of the stack.
    fn address_escapes(&self, name: &str, service: &Service, env_file: &str) -> Vec<Escape> {
        let mut settings = Vec::new();
        for (variable, value) in service.variables_and_build_args() {
            settings.push((variable.clone(), unescape(value.as_deref().unwrap_or_default())));
        }
        // An application that reads a `.env` itself leaves alone the variables that it was given.
        for (variable, value) in written::variables(env_file) {
            if !service.environment.contains_key(variable) {
                settings.push((variable.to_owned(), value.to_owned()));
            }
        }
        for key in ["entrypoint", "command"] {
            let words = self.document["services"][name][key].as_array().into_iter().flatten();
            let words: Vec<_> = words.filter_map(Value::as_str).collect();
            settings.push((format!("{name}.{key}"), words.join(" ")));
        }

        let mut escapes = Vec::new();
        for (variable, value) in settings {
            let hosts = data_stores::hosts(&variable, &value);
            if let Some(host) = hosts.into_iter().find(|host| !self.is_own_host(name, host)) {
                let description = format!(
                    "`{variable}` of `{name}` leads to `{host}`, which is no service of the stack"
                );
                escapes.push(Escape { name: variable, host: Some(host.to_owned()), description });
            }
        }
        escapes
    }

    /// Whether `host`, as the service `caller` resolves it, is a container of this stack.
    fn is_own_host(&self, caller: &str, host: &str) -> bool {
        let services = &self.document["services"];
        let texts = |list: &Value| -> Vec<String> {
            list.as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .map(str::to_lowercase)
                .collect()
        };
        let host = host.to_lowercase();
        let extra_hosts = &services[caller]["extra_hosts"];
        if extra_hosts.get(&host).is_some()
            || texts(extra_hosts).iter().any(|entry| entry.split(['=', ':']).next() == Some(&host))
        {
            return false;
        }

        let mut names = vec!["localhost".to_owned()];
        for link in texts(&services[caller]["links"]) {
            names.extend(link.rsplit(':').next().map(str::to_owned));
        }
        for name in self.services.keys() {
            let entry = &services[name];
            names.push(name.to_lowercase());
            names.extend(texts(&json!([entry["container_name"], entry["hostname"]])));
            for (_, attachment) in entry["networks"].as_object().into_iter().flatten() {
                names.extend(texts(&attachment["aliases"]));
            }
        }
        names.contains(&host)
            || host
                .parse()
                .is_ok_and(|address: IpAddr| address.is_loopback() || address.is_unspecified())
    }
}

/// A socket can be used through a mount that is read-only, and so can one in a mounted folder.
fn is_socket(path: &Path) -> bool {
    let holds_sockets = ["/var/run", "/run", "/var/run/docker", "/run/podman"]
        .iter()
        .any(|folder| Path::new(folder).starts_with(path));
    holds_sockets || path.extension().is_some_and(|ending| ending == "sock")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::tests::model;

    fn confined(document: Value, shared: &[&str], env_file: &str) -> Model {
        let shared: Vec<_> = shared.iter().map(ToString::to_string).collect();
        let state = Path::new("/src/shop/.git/qarail");
        let bounds =
            Bounds { root: Path::new("/src/shop"), state, shared: &shared, database: None };
        model(document).confine(&bounds, |_| env_file.to_owned()).unwrap()
    }

    fn bind(source: &str, target: &str, read_only: bool) -> Value {
        json!({"type": "bind", "source": source, "target": target, "read_only": read_only})
    }

    fn escapes(model: &Model) -> Vec<&str> {
        model.escapes().iter().map(|escape| escape.name.as_str()).collect()
    }

    #[test]
    fn an_ordinary_development_file_needs_no_edit() {
        let old = json!({"type": "volume", "source": "old", "target": "/old"});
        let model = confined(
            json!({
                "services": {
                    "api": {
                        "volumes": [bind("/src/shop/api", "/app", false), bind("/etc/localtime", "/etc/localtime", false), old],
                        "environment": {"DATABASE_URL": "postgres://host.docker.internal:5433/shop", "DB_HOST": "10.5.0.5"},
                    },
                    "web": {"volumes": [bind("/src/shop/api/static", "/www", true), bind("/src/shop/web", "/web", true)]},
                    "db": {
                        "image": "postgres",
                        "ports": [{"target": 5432, "published": "5433"}],
                        "volumes": [bind("/src/shop/pgdata", "/var/lib/postgresql/data", false)],
                        "networks": {"back": {"ipv4_address": "10.5.0.5"}},
                    },
                },
                "volumes": {"old": {"name": "old", "external": true}},
                "networks": {"back": {"external": true, "ipam": {"config": [{"subnet": "10.5.0.0/16"}]}}},
            }),
            &[],
            "",
        );
        assert_eq!((escapes(&model), model.shared()), (vec![], vec![]));
        assert_eq!(
            Vec::from_iter(model.copied()),
            ["/src/shop/api", "/src/shop/api/static"].map(Path::new)
        );
        let variables = &model.document["services"]["api"]["environment"];
        assert_eq!(*variables, json!({"DATABASE_URL": "postgres://db:5432/shop", "DB_HOST": "db"}));
        assert_eq!(model.document["networks"]["back"], json!({}));
        assert_eq!(model.document["services"]["db"]["volumes"][0]["type"], "volume");
    }

    #[test]
    fn what_cannot_be_replaced_is_refused_until_it_is_shared_by_name() {
        let document = json!({"services": {
            "api": {
                "volumes": [bind("/var/run/docker.sock", "/s", true), bind("/home/ada/.m2", "/m2", false), bind("/src", "/all", true)],
                "network_mode": "host",
                "environment": {"DB_HOST": "db", "REDIS_URL": "redis://cache.test"},
                "extra_hosts": ["db=10.0.0.9"],
            },
            "db": {"environment": {"PGHOST": "localhost"}},
        }});
        let env_file = "PGHOST=prod.test";
        let names = [
            "/var/run/docker.sock",
            "/home/ada/.m2",
            "/src",
            "api.network_mode",
            "DB_HOST",
            "REDIS_URL",
            "PGHOST",
        ];
        assert_eq!(escapes(&confined(document.clone(), &[], env_file)), names);
        assert_eq!(escapes(&confined(document, &names, env_file)), [""; 0]);
    }

    #[test]
    fn a_shared_folder_is_mounted_as_it_is() {
        let document =
            json!({"services": {"api": {"volumes": [bind("/src/shop", "/app", false)]}}});
        assert_eq!(confined(document.clone(), &[], "").copied().len(), 1);
        let shared = confined(document, &["."], "");
        assert_eq!((shared.copied().len(), shared.shared().len()), (0, 1));
    }
}
