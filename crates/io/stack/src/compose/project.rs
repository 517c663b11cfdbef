//! What Compose and Docker say of one project.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use qarail_compose::plan::{self, Kind, KnownFailure};
use qarail_compose::{
    Bounds, Container, Database, DatabaseError, Details, Isolated, Isolation, Model, Project,
};
use qarail_config::Environment;

use super::copy::CodeCopy;
use super::engine::{Engine, QUERY_TIMEOUT, known_failure};
use super::env_files;
use crate::folder::StackFolder;
use crate::{Host, Result, Settings, StackError};

/// The Compose project of one stack.
#[derive(Debug, Clone)]
pub(crate) struct ComposeProject<'a> {
    pub(crate) engine: Engine<'a>,
    pub(crate) project: Project,
    pub(crate) environment: &'a Environment,
    pub(super) root: &'a Path,
    switches_folder: PathBuf,
    pub(super) copy: CodeCopy,
}

/// The service that serves the API.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Api<'a> {
    pub(crate) service: &'a str,
    container_port: u16,
}

/// An API that is running.
#[derive(Debug)]
pub(crate) struct Endpoint {
    pub(crate) service: String,
    /// Where it answers this machine.
    pub(crate) url: String,
}

impl<'a> ComposeProject<'a> {
    pub(crate) async fn open(host: &Host<'a>, settings: &Settings<'a>) -> Result<Self> {
        let project = settings.project();
        let folder = StackFolder::new(host.store, &project);
        let state = host.store.folder().to_owned();
        Ok(Self {
            copy: CodeCopy { code: settings.code.to_owned(), folder: folder.copy(), state },
            engine: Engine::find(host, settings.code).await?,
            environment: settings.environment,
            root: settings.code,
            switches_folder: folder.switches(),
            project,
        })
    }

    /// The folder that Compose reads `.env` from: that of the first compose file.
    pub(super) fn folder(&self) -> PathBuf {
        let first_file = self.environment.compose_files().first();
        match first_file.and_then(|file| Path::new(file).parent()) {
            Some(folder) => self.root.join(folder),
            None => self.root.to_owned(),
        }
    }

    /// The model of `services` and what they depend on; with none, of all that Compose would start.
    pub(crate) async fn model(&self, services: &[String]) -> Result<Model> {
        let plan = plan::config(&self.project, self.environment.compose_files(), services);
        let output = self.engine.attempt(plan, QUERY_TIMEOUT).await?;
        if let Some(KnownFailure::NoService(name)) = known_failure(&output) {
            return Err(StackError::NoService { name, known: self.declared_services().await? });
        }
        if !output.status.success() {
            return Err(StackError::BrokenProject(self.engine.output_tail(&output)));
        }
        let model = Model::parse(&output.stdout.bytes)?;
        let model =
            model.with_watched_tests(|path| path.starts_with(self.root) && path.is_dir())?;
        self.engine.learn_secrets(model.secrets());
        let bounds = Bounds {
            root: self.root,
            state: &self.copy.state,
            shared: &self.environment.share,
            database: self.environment.db_service.as_deref(),
        };
        Ok(model.confine(&bounds, env_files::read_by)?)
    }

    /// Refuses a model that reaches outside the run.
    pub(crate) async fn require_confined(&self, model: &Model) -> Result<()> {
        require_own_images(model, &self.environment.share)?;
        let mut escapes = model.escapes().to_vec();
        // A host may be a service that is not among those that were chosen.
        if escapes.iter().any(|escape| {
            escape.host.as_ref().is_some_and(|host| !model.services().contains_key(host))
        }) {
            let mut omitted = self.declared_services().await?;
            omitted.retain(|name| !model.services().contains_key(name));
            escapes
                .retain(|escape| escape.host.as_ref().is_none_or(|host| !omitted.contains(host)));
        }
        if escapes.is_empty() { Ok(()) } else { Err(StackError::Escapes(escapes)) }
    }

    /// The model of just the services that have `containers`. Often that is `guess`, which saves
    /// asking Compose.
    pub(crate) async fn model_of(&self, containers: &[Container], guess: Model) -> Result<Model> {
        let present: BTreeSet<_> =
            containers.iter().map(|container| container.service.clone()).collect();
        if present.iter().eq(guess.services().keys()) {
            return Ok(guess);
        }
        // A container outlives the removal of its service from the file.
        let declared = self.declared_services().await?;
        let services: Vec<_> = present.into_iter().filter(|name| declared.contains(name)).collect();
        self.model(&services).await
    }

    /// The services of every profile.
    async fn declared_services(&self) -> Result<Vec<String>> {
        self.engine.names(plan::services(&self.project, self.environment.compose_files())).await
    }

    /// A copy of `model` that shares nothing with another stack. No container is made from any other.
    /// A service that is running among `existing` keeps its ports.
    ///
    /// The ports are chosen here and not by Docker, so that a URL outlasts a restart or a rebuild.
    pub(super) async fn isolate(&self, model: &Model, existing: &[Container]) -> Result<Isolated> {
        self.require_confined(model).await?;
        self.copy.update(model.copied()).await?;
        let mut isolation = Isolation::new(&self.project, &self.switches_folder, &self.copy.folder);
        isolation.code = self.root;
        isolation.keep_ports = &self.environment.keep_ports;
        isolation.faketime = &self.environment.faketime;

        // Each free port stays bound until all are chosen, so that none is chosen twice.
        let mut listeners = Vec::new();
        Ok(model.isolate(&isolation, |service, container_port| {
            if let Some(container) = running_container(existing, service)
                && let Some(port) = container.host_port(container_port)
            {
                return Some(port);
            }
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok()?;
            let port = listener.local_addr().ok()?.port();
            listeners.push(listener);
            Some(port)
        }))
    }

    /// The isolated model for a one-off container of `service`.
    pub(super) async fn isolate_service(&self, service: &str) -> Result<Isolated> {
        let model = self.model(&[service.to_owned()]).await?;
        self.isolate(&model, &[]).await
    }

    pub(crate) async fn containers(&self) -> Result<Vec<Container>> {
        self.engine.containers(&self.project).await
    }

    pub(crate) async fn volumes(&self) -> Result<Vec<String>> {
        self.engine.names(plan::list(&self.project, Kind::Volume)).await
    }

    pub(crate) async fn details(&self, containers: &[Container]) -> Result<Vec<Details>> {
        let output = self.engine.query(plan::inspect(ids(containers))).await?;
        let details = Details::parse_all(&output.stdout.bytes)?;
        self.engine.learn_secrets(details.iter().flat_map(Details::secrets));
        Ok(details)
    }

    /// The last `lines` that `service`, or every service, printed.
    pub(crate) async fn logs(&self, service: Option<&str>, lines: usize) -> Result<String> {
        let output = self.engine.query(plan::logs(&self.project, service, lines)).await?;
        Ok(self.engine.printed(&output))
    }

    /// Removes all that the project owns, and returns the kind and name of each thing.
    pub(crate) async fn remove(&self) -> Result<Vec<String>> {
        let removed = self.engine.remove(&self.project).await?;
        self.copy.remove()?;
        Ok(removed)
    }

    pub(crate) fn database(&self, model: &Model) -> Result<Database, DatabaseError> {
        let Environment { db_service, db_user, db_name, .. } = self.environment;
        model.database(db_service.as_deref(), db_user.as_deref(), db_name.as_deref())
    }

    /// The API's service: the one that is configured, or else the one that `api_url` leads to in
    /// the developer's own stack, or else a guess.
    pub(crate) fn api<'m>(&'m self, model: &'m Model) -> Option<Api<'m>> {
        let configured = self.environment.api_service.as_deref();
        if let Some(url) = &self.environment.api_url
            && let Some(host_port) = url.as_url().port_or_known_default()
            && let Some((service, container_port)) = model.publisher_of(host_port)
            && configured.is_none_or(|configured| configured == service)
        {
            return Some(Api { service, container_port });
        }
        let service = configured.or_else(|| model.likely_api())?;
        Some(Api { service, container_port: model.services().get(service)?.http_port()? })
    }

    /// The API, if one of `containers` runs it.
    pub(crate) fn endpoint(&self, model: &Model, containers: &[Container]) -> Option<Endpoint> {
        let api = self.api(model)?;
        let address = running_container(containers, api.service)?.address(api.container_port)?;
        Some(Endpoint { service: api.service.to_owned(), url: self.api_url_at(&address) })
    }

    /// Where the API answers the project's own containers.
    pub(crate) fn inner_api_url(&self, model: &Model) -> Option<String> {
        let Api { service, container_port } = self.api(model)?;
        Some(self.api_url_at(&format!("{service}:{container_port}")))
    }

    /// The URL at `address`, with the scheme and the path of the configured one.
    fn api_url_at(&self, address: &str) -> String {
        let Some(configured) = &self.environment.api_url else {
            return format!("http://{address}");
        };
        let url = configured.as_url();
        format!("{}://{address}{}", url.scheme(), url.path().trim_end_matches('/'))
    }
}

/// Refuses a service that is built from the tag of another, which is the person's own build of that,
/// unless `shared` has its `SERVICE.build`.
pub(crate) fn require_own_images(model: &Model, shared: &[String]) -> Result<()> {
    for (name, service) in model.services() {
        let dockerfile = service.dockerfile().and_then(|file| std::fs::read_to_string(file).ok());
        let Some(dockerfile) = dockerfile.filter(|_| !shared.contains(&format!("{name}.build")))
        else {
            continue;
        };
        for (base, other) in model.services() {
            if base != name && other.is_base_of(&dockerfile) {
                return Err(StackError::SharedImage { service: name.clone(), base: base.clone() });
            }
        }
    }
    Ok(())
}

pub(crate) fn running_container<'a>(
    containers: &'a [Container],
    service: &str,
) -> Option<&'a Container> {
    containers.iter().find(|container| container.service == service && container.is_running())
}

pub(crate) fn ids<'a>(containers: impl IntoIterator<Item = &'a Container>) -> Vec<&'a str> {
    containers.into_iter().map(|container| container.id.as_str()).collect()
}
