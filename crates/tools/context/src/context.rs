use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use qarail_config::{Config, Environment, Mode, Variables};
use qarail_exec::HttpClient;
use qarail_policy::Agent;
use qarail_repo::{Repo, RepoError};
use qarail_store::{CheckoutKey, Location, RunName, Store, StoreError};
use qarail_target::Logins;
use qarail_tickets::{Tickets, TrackerError};

use crate::options::folder;
use crate::{Options, Redactor, ToolError};

/// One agent in one project. Clones are cheap, and share everything.
#[derive(Debug, Clone)]
pub struct Context {
    project: Arc<Project>,
    agent: Arc<Agent>,
}

#[derive(Debug)]
struct Project {
    root: PathBuf,
    config_file: PathBuf,
    config: Config,
    run: Option<RunName>,
    variables: Variables,
    redactor: Redactor,
    store: Store,
    http: HttpClient,
    logins: Logins,
    repo_memory: Arc<qarail_repo::Memory>,
    shared: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl Context {
    /// Reads the configuration and finds the agent, `READER` by default. Nothing else is touched,
    /// so this succeeds while git, Docker, the tracker or the store is down.
    pub fn open(mut options: Options) -> Result<Self, ToolError> {
        let variables = options.variables.take().unwrap_or_else(process_variables);
        let project = options.find_root()?;
        let (config_file, config) = options.read_config(&project, &variables)?;
        let root = match &config.target.root {
            Some(checkout) => folder("target.root", &project.join(checkout))?,
            None => project,
        };
        let agent = config.agent(options.agent.as_deref().unwrap_or("READER"))?;
        let redactor = Redactor::new(&variables, config.target.auth.credential_variables());
        if let Some(password) = options.state.as_ref().and_then(Location::password) {
            redactor.learn(password);
        }
        let project = Project {
            root,
            config_file,
            redactor,
            store: options.store()?,
            run: options.run,
            config,
            variables,
            http: HttpClient::default(),
            logins: Logins::default(),
            repo_memory: Arc::default(),
            shared: Mutex::default(),
        };
        Ok(Self { project: Arc::new(project), agent: Arc::new(agent) })
    }

    /// The same project and run for the agent `name`, sharing this context's connections.
    pub fn for_agent(&self, name: &str) -> Result<Self, ToolError> {
        let agent = Arc::new(self.config().agent(name)?);
        Ok(Self { project: Arc::clone(&self.project), agent })
    }

    /// The same project and run for the person who runs the `qarail` command.
    pub fn for_operator(&self) -> Self {
        Self { project: Arc::clone(&self.project), agent: Arc::new(Agent::operator()) }
    }

    /// The target's checkout, as a real, absolute path.
    pub fn root(&self) -> &Path {
        &self.project.root
    }

    /// Names this checkout in the store, among those of every machine that shares it.
    pub fn checkout_key(&self) -> Result<CheckoutKey, StoreError> {
        self.store().checkout_key(self.root())
    }

    /// Where the configuration is read from, whether or not that file exists.
    pub fn config_file(&self) -> &Path {
        &self.project.config_file
    }

    /// The folder for locks and generated files. It exists by the time that a tool runs which does
    /// more than read.
    pub fn state_dir(&self) -> &Path {
        self.project.store.folder()
    }

    /// The configuration.
    pub fn config(&self) -> &Config {
        &self.project.config
    }

    /// The agent whose policy binds every call.
    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    /// The environment variables. Tools read these, never the process's own.
    pub fn variables(&self) -> &Variables {
        &self.project.variables
    }

    /// Knows the credentials.
    pub fn redactor(&self) -> &Redactor {
        &self.project.redactor
    }

    /// The store.
    pub fn store(&self) -> &Store {
        &self.project.store
    }

    /// The HTTP client.
    pub fn http(&self) -> &HttpClient {
        &self.project.http
    }

    /// Opens the target's repository.
    pub fn repo(&self) -> Result<Repo, RepoError> {
        let config = self.config();
        let settings = qarail_repo::Settings {
            remote: config.vcs.remote.clone(),
            default_branch: config.target.default_branch.clone(),
            run_hooks: config.vcs.run_hooks,
            deadline: Duration::from_secs(config.vcs.timeout_s.get().into()),
            memory: Arc::clone(&self.project.repo_memory),
        };
        Repo::open(self.root(), settings)
    }

    pub(crate) fn logins(&self) -> &Logins {
        &self.project.logins
    }

    /// The configured tracker.
    pub fn tickets(&self) -> Result<Tickets<'_>, TrackerError> {
        Tickets::new(&self.config().tracker, self.variables(), self.store(), self.http())
    }

    /// Who runs the target.
    pub fn mode(&self) -> Mode {
        let exists = |name: &&str| self.root().join(name).exists();
        self.config().target.environment.mode(Environment::DEFAULT_COMPOSE_FILES.iter().any(exists))
    }

    /// The run that was asked for, or else the store's current one, which an operator can change
    /// while a server is up.
    pub async fn run(&self) -> Result<RunName, ToolError> {
        match &self.project.run {
            Some(run) => Ok(run.clone()),
            None => Ok(self.store().read().await?.current_run().await?),
        }
    }

    /// The project's one value of type `T`, for what tools keep in memory between calls. All agents
    /// of one server share it.
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut values = self.project.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let value = values.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
        Arc::clone(value).downcast().unwrap_or_default()
    }
}

/// This process's environment variables, without any that is not Unicode.
fn process_variables() -> Variables {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}
