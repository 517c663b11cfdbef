use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use qarail_config::{Config, Environment, Mode, Variables};
use qarail_exec::HttpClient;
use qarail_policy::Agent;
use qarail_store::{RunName, Store};

use crate::options::folder;
use crate::{Options, Redactor, ToolError};

/// One agent in one project. Clones are cheap, and share everything.
#[derive(Debug, Clone)]
pub struct Context(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    root: PathBuf,
    config_file: PathBuf,
    config: Config,
    agent: Agent,
    run: Option<RunName>,
    variables: Variables,
    redactor: Redactor,
    store: Store,
    http: HttpClient,
    shared: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl Context {
    /// Reads the configuration and finds the agent, `READER` by default. Nothing else is touched,
    /// so this succeeds while git, Docker, the tracker or the store is down.
    pub fn open(mut options: Options) -> Result<Self, ToolError> {
        let variables = options.variables.take().unwrap_or_else(|| {
            let as_text = |text: std::ffi::OsString| text.into_string().ok();
            std::env::vars_os().filter_map(|(k, v)| as_text(k).zip(as_text(v))).collect()
        });
        let project = options.find_root()?;
        let (config_file, config) = options.read_config(&project, &variables)?;
        let root = match &config.target.root {
            Some(checkout) => folder("target.root", &project.join(checkout))?,
            None => project,
        };
        Ok(Self(Arc::new(Inner {
            root,
            config_file,
            agent: config.agent(options.agent.as_deref().unwrap_or("READER"))?,
            redactor: Redactor::new(&variables, config.target.auth.credential_variables()),
            store: options.store()?,
            run: options.run,
            config,
            variables,
            http: HttpClient::default(),
            shared: Mutex::default(),
        })))
    }

    /// The target's checkout, as a real, absolute path.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    /// Where the configuration is read from, whether or not that file exists.
    pub fn config_file(&self) -> &Path {
        &self.0.config_file
    }

    /// The folder for locks and generated files. It exists by the time that a tool runs which does
    /// more than read.
    pub fn state_dir(&self) -> &Path {
        self.0.store.folder()
    }

    /// The configuration.
    pub fn config(&self) -> &Config {
        &self.0.config
    }

    /// The agent whose policy binds every call.
    pub fn agent(&self) -> &Agent {
        &self.0.agent
    }

    /// The environment variables. Tools read these, never the process's own.
    pub fn variables(&self) -> &Variables {
        &self.0.variables
    }

    /// Knows the credentials.
    pub fn redactor(&self) -> &Redactor {
        &self.0.redactor
    }

    /// The store.
    pub fn store(&self) -> &Store {
        &self.0.store
    }

    /// The HTTP client.
    pub fn http(&self) -> &HttpClient {
        &self.0.http
    }

    /// Who runs the target.
    pub fn mode(&self) -> Mode {
        let exists = |name: &&str| self.root().join(name).exists();
        self.config().target.environment.mode(Environment::DEFAULT_COMPOSE_FILES.iter().any(exists))
    }

    /// The run that was asked for, or else the store's current one, which an operator can change
    /// while a server is up.
    pub async fn run(&self) -> Result<RunName, ToolError> {
        match &self.0.run {
            Some(run) => Ok(run.clone()),
            None => Ok(self.store().read().await?.current_run().await?),
        }
    }

    /// This context's one value of type `T`, for what tools keep in memory between calls.
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut values = self.0.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let value = values.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
        Arc::clone(value).downcast().unwrap_or_default()
    }
}
