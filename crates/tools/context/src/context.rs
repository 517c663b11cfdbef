//! One agent in one project, and the handles on that project's store, repository and tracker.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use qarail_config::{Config, Environment, Mode, Variables};
use qarail_exec::HttpClient;
use qarail_policy::{Agent, Denial, Permit, WriteToTarget};
use qarail_repo::{Repo, RepoError};
use qarail_store::{CheckoutKey, Location, RunName, Store, StoreError};
use qarail_target::Logins;
use qarail_tickets::{Tickets, TrackerError};

use crate::config_file::ConfigFile;
use crate::options::real_folder;
use crate::secret_files::SecretFiles;
use crate::{Options, Redactor, ToolError};

/// One agent in one project. Clones are cheap, and share everything.
///
/// [`open`](Self::open) one, and [`call`](Self::call) tools with it.
#[derive(Debug, Clone)]
pub struct Context {
    project: Arc<Project>,
    config: Arc<Config>,
    agent: Arc<Agent>,
    /// Whether the operator has allowed writes to an external target, whatever the configuration says.
    may_write_externally: bool,
    /// The working tree that it works in, unless that is the project's own.
    worktree: Option<Arc<Path>>,
    records_calls: bool,
}

/// What all the agents of one process share.
#[derive(Debug)]
struct Project {
    root: PathBuf,
    config_file: ConfigFile,
    run: Option<RunName>,
    variables: Variables,
    redactor: Redactor,
    secret_files: SecretFiles,
    store: Store,
    http: HttpClient,
    logins: Logins,
    repo_memory: Arc<qarail_repo::Memory>,
}

impl Context {
    /// The agent that is used where [`Options`] names none.
    pub const DEFAULT_AGENT: &str = "READER";

    /// Reads the configuration and finds the agent, `READER` by default. Nothing else is touched,
    /// so this succeeds while git, Docker, the tracker or the store is down.
    pub fn open(mut options: Options) -> Result<Self, ToolError> {
        let variables = options.variables.take().unwrap_or_else(process_variables);
        let project_folder = options.find_root()?;
        let config_file =
            ConfigFile::open(options.config.as_deref(), &project_folder, variables.clone())?;
        let config = config_file.current()?;
        let root = match &config.target.root {
            Some(checkout) => real_folder("target.root", &project_folder.join(checkout))?,
            None => project_folder,
        };
        let agent = config.agent(options.agent.as_deref().unwrap_or(Self::DEFAULT_AGENT))?;

        let redactor = Redactor::new(&variables, config.target.auth.credential_variables());
        for password in options.state.iter().flat_map(Location::passwords) {
            redactor.learn(&password);
        }

        let project = Project {
            root,
            config_file,
            redactor,
            secret_files: SecretFiles::default(),
            store: options.store()?,
            run: options.run,
            variables,
            http: HttpClient::default(),
            logins: Logins::default(),
            repo_memory: Arc::default(),
        };
        Ok(Self {
            project: Arc::new(project),
            config,
            agent: Arc::new(agent),
            may_write_externally: false,
            worktree: None,
            records_calls: true,
        })
    }

    /// The same project and run for the agent `name`, sharing this context's connections.
    pub fn for_agent(&self, name: &str) -> Result<Self, ToolError> {
        // While the file is broken every call says so, which tells more than a refused token would.
        let config =
            self.project.config_file.current().unwrap_or_else(|_| Arc::clone(&self.config));
        let agent = Arc::new(config.agent(name)?);
        Ok(Self { config, agent, ..self.clone() })
    }

    /// The same agent under the configuration as its file is now, with the project's secrets known.
    /// Every call starts with this.
    pub fn current(&self) -> Result<Self, ToolError> {
        let Project { root, config_file, variables, redactor, secret_files, .. } = &*self.project;
        let mut current = Self { config: config_file.current()?, ..self.clone() };
        let target = &current.config.target;
        secret_files.teach(redactor, root, &target.environment);
        if !Arc::ptr_eq(&current.config, &self.config) {
            for value in target.auth.credential_variables().filter_map(|name| variables.get(name)) {
                redactor.learn(value);
            }
            if !self.agent.is_operator() {
                current.agent = Arc::new(current.config.agent(self.agent.name().as_str())?);
            }
        }
        Ok(current)
    }

    /// The target's checkout, as a real, absolute path.
    pub fn root(&self) -> &Path {
        self.worktree.as_deref().unwrap_or(&self.project.root)
    }

    /// Where the configuration is read from, whether or not that file exists.
    pub fn config_file(&self) -> &Path {
        &self.project.config_file.real_path
    }

    /// The folder for locks and generated files. It is made before any tool runs that can change
    /// something.
    pub fn state_dir(&self) -> &Path {
        self.project.store.folder()
    }

    /// The configuration, as it was when the context was opened or made [current](Self::current).
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The agent whose policy binds every call.
    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    /// The environment variables. Tools read these, never the process's own.
    pub fn variables(&self) -> &Variables {
        &self.project.variables
    }

    /// Masks the credentials that the variables hold, and those that have been seen since.
    pub fn redactor(&self) -> &Redactor {
        &self.project.redactor
    }
}

/// These serve qarail's own tools and its command, and may change in any release.
impl Context {
    /// The same project and run for the person who runs the `qarail` command, with the operator's
    /// policy in place of an agent's.
    pub fn for_operator(&self) -> Self {
        Self { agent: Arc::new(Agent::operator()), ..self.clone() }
    }

    /// The same context, except that calls, denials and failures are not written to the ledger.
    ///
    /// A tool that does not itself use the store then needs none, and no state folder is made.
    /// This is for calls that another system records, or that no agent makes.
    pub fn unrecorded(&self) -> Self {
        Self { records_calls: false, ..self.clone() }
    }

    /// The same context, with the operator's leave to send writes to an external target.
    pub fn allowing_writes(&self) -> Self {
        Self { may_write_externally: true, ..self.clone() }
    }

    /// Whether the operator has given that leave, which holds for any address that they name.
    pub fn may_write_anywhere(&self) -> bool {
        self.may_write_externally
    }

    /// Whether nothing is to be sent that changes anything. A mistyped value counts as on, since
    /// whoever set it wanted that.
    pub fn is_dry_run(&self) -> bool {
        self.variables().switch("QARAIL_DRY_RUN").unwrap_or(true)
    }

    /// Whether requests go to an application that qarail did not start.
    pub fn is_external(&self) -> bool {
        self.config.target.environment.forced_url.is_some() || self.mode() == Mode::External
    }

    /// Whether the run's application, or the external one, may be sent a request that changes it.
    pub fn write_to_target(&self) -> Result<Permit<WriteToTarget>, Denial> {
        let is_allowed = self.may_write_externally || self.config.target.environment.allow_writes;
        self.agent.permit(WriteToTarget {
            is_dry_run: self.is_dry_run(),
            is_own_or_allowed: is_allowed || !self.is_external(),
        })
    }

    pub(crate) fn records_calls(&self) -> bool {
        self.records_calls
    }

    /// The checkout that the context was opened on, whichever worktree it works in now.
    pub fn home(&self) -> &Path {
        &self.project.root
    }

    /// The same context, with `worktree` as its [`root`](Self::root).
    pub fn in_worktree(&self, worktree: &Path) -> Self {
        Self { worktree: Some(worktree.into()), ..self.clone() }
    }

    /// The branch that a call means: the one that was `asked` for, or else the one that the agent last
    /// made or switched to in this process. With none, it means what is checked out.
    pub fn meant_branch(&self, asked: Option<&str>) -> Option<String> {
        match asked.map(str::trim) {
            // Agents send an empty string for "not given".
            None | Some("") => self.project.repo_memory.last_branch(self.agent().name()),
            Some(branch) => Some(branch.to_owned()),
        }
    }

    /// The same context in the working tree that holds the [meant branch](Self::meant_branch).
    pub fn on_branch(&self, asked: Option<&str>) -> Result<Self, RepoError> {
        let Some(branch) = self.meant_branch(asked) else { return Ok(self.clone()) };
        let repo = self.repo()?;
        match repo.worktree_of(&branch)? {
            Some(worktree) if worktree.exists() => Ok(self.in_worktree(&worktree.path)),
            Some(worktree) => Err(RepoError::WorktreeDeleted { branch, worktree: worktree.path }),
            None if repo.tips(&branch).is_empty() => Err(RepoError::NoBranch(branch)),
            None => Err(RepoError::NotCheckedOut(branch)),
        }
    }

    /// As [`on_branch`](Self::on_branch), for a call that changes no file. If it names no branch, and
    /// the agent's last one is no longer checked out, it stays where it is.
    pub fn near_branch(&self, asked: Option<&str>) -> Result<Self, RepoError> {
        let is_named = asked.is_some_and(|branch| !branch.trim().is_empty());
        match self.on_branch(asked) {
            Err(RepoError::NoBranch(_) | RepoError::NotCheckedOut(_)) if !is_named => {
                Ok(self.clone())
            }
            found => found,
        }
    }

    /// The project's database, which is opened on first use.
    pub fn store(&self) -> &Store {
        &self.project.store
    }

    /// Names this checkout in the store, among those of every machine that shares it.
    pub fn checkout_key(&self) -> Result<CheckoutKey, StoreError> {
        self.store().checkout_key(self.root())
    }

    /// The HTTP client, whose connections all calls share.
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

    /// A client of the configured tracker.
    pub fn tickets(&self) -> Result<Tickets<'_>, TrackerError> {
        let remote_urls = || self.repo().map(|repo| repo.remote_urls()).unwrap_or_default();
        Tickets::new(self.config(), self.variables(), self.store(), self.http(), remote_urls)
    }

    /// Whether qarail runs the target itself. Unless the configuration says, that depends on
    /// whether the checkout has a compose file now.
    pub fn mode(&self) -> Mode {
        let has_compose_file =
            Environment::DEFAULT_COMPOSE_FILES.iter().any(|name| self.root().join(name).exists());
        self.config().target.environment.mode(has_compose_file)
    }

    /// The run that was asked for, or else the store's current one, which an operator can change
    /// while a server is up.
    pub async fn run(&self) -> Result<RunName, ToolError> {
        match &self.project.run {
            Some(run) => Ok(run.clone()),
            None => Ok(self.store().read().await?.current_run().await?),
        }
    }
}

/// This process's environment variables, without any that is not Unicode.
fn process_variables() -> Variables {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}
