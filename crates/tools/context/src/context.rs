//! One agent in one project, and the handles on that project's store, repository and tracker.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use qarail_config::{Config, Environment, Mode, Variables};
use qarail_exec::HttpClient;
use qarail_policy::Agent;
use qarail_repo::{Repo, RepoError};
use qarail_store::{CheckoutKey, Location, RunName, Store, StoreError};
use qarail_target::Logins;
use qarail_tickets::{Tickets, TrackerError};

use crate::options::{ConfigFile, real_folder};
use crate::{Options, Redactor, ToolError};

/// One agent in one project. Clones are cheap, and share everything.
///
/// [`open`](Self::open) one, and [`call`](Self::call) tools with it.
#[derive(Debug, Clone)]
pub struct Context {
    project: Arc<Project>,
    agent: Arc<Agent>,
    /// The working tree that it works in, unless that is the project's own.
    worktree: Option<Arc<Path>>,
    records_calls: bool,
}

/// What all the agents of one process share.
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
}

impl Context {
    /// The agent that is used where [`Options`] names none.
    pub const DEFAULT_AGENT: &str = "READER";

    /// Reads the configuration and finds the agent, `READER` by default. Nothing else is touched,
    /// so this succeeds while git, Docker, the tracker or the store is down.
    pub fn open(mut options: Options) -> Result<Self, ToolError> {
        let variables = options.variables.take().unwrap_or_else(process_variables);
        let project_folder = options.find_root()?;
        let ConfigFile { path, config } = options.read_config(&project_folder, &variables)?;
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
            config_file: path,
            redactor,
            store: options.store()?,
            run: options.run,
            config,
            variables,
            http: HttpClient::default(),
            logins: Logins::default(),
            repo_memory: Arc::default(),
        };
        Ok(Self {
            project: Arc::new(project),
            agent: Arc::new(agent),
            worktree: None,
            records_calls: true,
        })
    }

    /// The same project and run for the agent `name`, sharing this context's connections.
    pub fn for_agent(&self, name: &str) -> Result<Self, ToolError> {
        let agent = Arc::new(self.config().agent(name)?);
        Ok(Self { agent, ..self.clone() })
    }

    /// The target's checkout, as a real, absolute path.
    pub fn root(&self) -> &Path {
        self.worktree.as_deref().unwrap_or(&self.project.root)
    }

    /// Where the configuration is read from, whether or not that file exists.
    pub fn config_file(&self) -> &Path {
        &self.project.config_file
    }

    /// The folder for locks and generated files. It is made before any tool runs that can change
    /// something.
    pub fn state_dir(&self) -> &Path {
        self.project.store.folder()
    }

    /// The configuration, as it was when the context was opened.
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
        Tickets::new(&self.config().tracker, self.variables(), self.store(), self.http())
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
