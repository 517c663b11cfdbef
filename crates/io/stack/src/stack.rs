//! A stack that can be looked at.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use qarail_compose::Container;
use qarail_exec::FileLock;
use qarail_policy::{ControlEnvironment, Permit};

use crate::compose::{self, ComposeProject};
use crate::folder::{Lock, StackFolder};
use crate::record::Records;
use crate::{
    Activity, Fixture, Host, Result, RunningServices, ServiceState, Settings, StackError, Switches,
};

/// The application of one folder and run, which may be up or not. Changing it takes a
/// [`LockedStack`](crate::LockedStack).
#[derive(Debug)]
pub struct Stack<'a> {
    pub(crate) settings: Settings<'a>,
    pub(crate) compose: ComposeProject<'a>,
    pub(crate) records: Records<'a>,
    pub(crate) folder: StackFolder,
    pub(crate) host: Host<'a>,
}

/// The services that a start would bring up.
#[derive(Debug)]
pub struct Outline {
    /// Their names, sorted.
    pub services: Vec<String>,
    /// The one that serves the API.
    pub api: Option<String>,
    /// Whether that one is built, or mounts a folder, and so is no ready-made image.
    pub runs_own_code: bool,
    /// That one, and those that it needs.
    pub for_api: Vec<String>,
    /// The path that its health check asks for.
    pub checked_path: Option<String>,
    /// Why a start would be refused.
    pub refusal: Option<StackError>,
}

/// A stack at one moment.
#[derive(Debug)]
pub struct Status {
    /// The services that have containers, by name.
    pub services: BTreeMap<String, ServiceState>,
    /// Whether a job has the stack.
    pub activity: Activity,
    containers: Vec<Container>,
}

impl Status {
    /// Whether a service listens on this machine's `port`.
    pub fn listens_on(&self, port: u16) -> bool {
        self.containers.iter().any(|container| container.publishes(port))
    }
}

impl<'a> Stack<'a> {
    /// Finds Docker and Compose. The engine is not asked anything yet.
    pub async fn open(host: Host<'a>, settings: Settings<'a>) -> Result<Self> {
        Ok(Self {
            compose: ComposeProject::open(&host, &settings).await?,
            records: Records::new(host.store, &settings),
            folder: StackFolder::new(host.store, &settings.project()),
            settings,
            host,
        })
    }

    /// The name of its Compose project.
    pub fn name(&self) -> &str {
        self.compose.project.name()
    }

    /// The flags and the clock of its run.
    pub fn switches(&self) -> Switches<'a> {
        Switches::new(self.host.store, &self.settings)
    }

    /// Finds the application's fixture `name`.
    pub async fn fixture(&self, name: &str) -> Result<Fixture> {
        Fixture::find(&self.settings, name).await
    }

    /// The name of the fixture that was last loaded, or else of the default one.
    pub async fn fixture_to_restore(&self) -> Result<Option<String>> {
        let last = self.records.record().await?.last_fixture;
        Ok(last.or_else(|| Fixture::default_name(&self.settings)))
    }

    /// Loads the project as a start would. Each service that the settings name must exist, and so
    /// must `other_services`.
    pub async fn outline(&self, other_services: &[String]) -> Result<Outline> {
        let environment = self.settings.environment;
        let model = self.compose.model(&environment.services).await?;
        if model.services().is_empty() {
            return Err(StackError::EmptyProject);
        }
        let commands = environment.migrate.iter().chain(environment.fixtures.values());
        let mut named: Vec<_> = commands.filter_map(|command| command.service.clone()).collect();
        named.extend_from_slice(other_services);
        named.extend_from_slice(environment.api_service.as_slice());
        named.extend_from_slice(environment.db_service.as_slice());
        named.retain(|name| !model.services().contains_key(name));
        if !named.is_empty() {
            // They may be in a profile. Compose fails if one is nowhere.
            self.compose.model(&named).await?;
        }
        let api = self.compose.api(&model).map(|api| api.service);
        Ok(Outline {
            services: model.services().keys().cloned().collect(),
            api: api.map(str::to_owned),
            runs_own_code: api.and_then(|api| model.services().get(api)).is_some_and(|api| {
                api.build_context().is_some() || api.mounted_paths().any(|path| path.is_dir())
            }),
            for_api: api.into_iter().flat_map(|api| model.needed_by(api)).collect(),
            checked_path: api.and_then(|api| model.checked_path(api)),
            refusal: self.compose.require_confined(&model).await.err(),
        })
    }

    /// Refuses a project that would not be made of its own code and data alone. A database whose data
    /// is outside would not start empty, and a tag that another service builds is the person's own
    /// build of it.
    pub async fn require_self_contained(&self) -> Result<()> {
        let environment = self.settings.environment;
        let model = self.compose.model(&environment.services).await?;
        for (service, storage) in model.shared_data(environment.db_service.as_deref()) {
            if !Path::new(&storage).starts_with(self.settings.code) {
                return Err(StackError::SharedData { service: service.to_owned(), storage });
            }
        }
        compose::require_own_images(&model, &[])
    }

    /// Describes the stack, even while its compose file is broken.
    pub async fn status(&self) -> Result<Status> {
        let (containers, model) = tokio::join!(self.compose.containers(), self.compose.model(&[]));
        let containers = containers?;
        Ok(Status {
            services: compose::service_states(&self.compose, &containers, model.ok().as_ref()),
            activity: Activity::of(&self.folder, &self.records).await?,
            containers,
        })
    }

    /// The services that are running now.
    pub async fn running_services(&self) -> Result<RunningServices<'a>> {
        RunningServices::find(&self.compose).await
    }

    /// The last `lines` that each container of `service` printed, or of every service, redacted.
    pub async fn logs(&self, service: Option<&str>, lines: usize) -> Result<String> {
        let containers = self.compose.containers().await?;
        if containers.is_empty() {
            return Err(StackError::Down);
        }
        let known: BTreeSet<_> =
            containers.iter().map(|container| container.service.clone()).collect();
        if let Some(name) = service
            && !known.contains(name)
        {
            let known = known.into_iter().collect();
            return Err(StackError::NoService { name: name.to_owned(), known });
        }
        // Both are read only so that the redactor learns their passwords. The model may fail to
        // load, as the containers know their own passwords even if the compose file is broken.
        let (details, _model) =
            tokio::join!(self.compose.details(&containers), self.compose.model(&[]));
        details?;
        self.compose.logs(service, lines).await
    }

    /// Makes any start of this stack give up, in any process, until the lock is dropped. Returns
    /// `None` if another caller is asking for that already.
    pub async fn request_tear_down(
        &self,
        _permit: &Permit<ControlEnvironment>,
    ) -> Result<Option<FileLock>> {
        // A start takes the lock for an instant each time that it looks.
        const LOCK_TIMEOUT: Duration = Duration::from_millis(100);
        self.folder.try_lock(Lock::TearDownRequest, LOCK_TIMEOUT).await
    }

    /// Ends once someone has [requested](Self::request_tear_down) a tear-down.
    pub(crate) async fn tear_down_requested(&self) {
        const POLL_INTERVAL: Duration = Duration::from_millis(250);
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            if let Ok(None) = self.folder.try_lock(Lock::TearDownRequest, Duration::ZERO).await {
                return;
            }
        }
    }

    pub(crate) async fn ask_health(&self, url: &str) -> Option<http::StatusCode> {
        self.host.ask_health(url, self.settings.environment).await
    }
}
