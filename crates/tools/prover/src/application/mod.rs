//! An application that the prover builds from one version of the code, on data of its own.

mod compose;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use compose::ignored_settings;
use qarail_config::{Mode, TestCommand};
use qarail_policy::ControlEnvironment;
use qarail_proof::{Conditions, Tests};
use qarail_repo::scratch::{Files, Tree};
use qarail_runners::Report;
use qarail_sandbox::{Lifetime, remove_tree};
use qarail_stack::{
    Change, Host, Job, LockedProcess, LockedStack, ProcessStack, Settings, Source, Stack,
};
use qarail_target::{Sessions, Target};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::error::Problem;
use crate::workspace::Workspace;
use crate::{Result, container, process};

/// The run that a proof's stacks belong to, as `qarail env list` shows it.
const RUN: &str = "proof";
const REMOVAL_TIMEOUT: Duration = Duration::from_secs(120);

/// The folders of one application, which its stack borrows.
#[derive(Debug)]
pub(crate) struct Place {
    tree: PathBuf,
    /// The folder in the tree that the application is built from.
    root: PathBuf,
}

impl Place {
    pub(crate) fn new(workspace: &Workspace, name: &str) -> Self {
        let tree = workspace.folder(name);
        Self { root: tree.join(&workspace.project_folder).components().collect(), tree }
    }
}

/// Nothing is started until it is needed. [Remove](Self::remove) it afterwards.
#[derive(Debug)]
pub(crate) struct Application<'a> {
    workspace: &'a Workspace,
    place: &'a Place,
    driver: Option<Driver<'a>>,
    /// The code that it runs, if it is up.
    files: Option<Arc<Files>>,
    url: Option<String>,
    data: Data,
    /// The logins, which are good until the data is wiped.
    sessions: Arc<Sessions>,
}

#[derive(Debug)]
enum Driver<'a> {
    Compose { locked: Box<LockedStack<'a>>, tree: Tree },
    Process(Box<LockedProcess<'a>>),
}

#[derive(Debug, PartialEq)]
enum Data {
    /// It is as the first start left it.
    Fresh,
    /// It was put into this state, and nothing has written to it since.
    In(Conditions),
    Unknown,
}

impl<'a> Application<'a> {
    pub(crate) fn new(workspace: &'a Workspace, place: &'a Place) -> Self {
        Self {
            workspace,
            place,
            driver: None,
            files: None,
            url: None,
            data: Data::Fresh,
            sessions: Arc::default(),
        }
    }

    /// Makes it run `files`. If it ran others, it is migrated on the data that those left.
    pub(crate) async fn run(&mut self, files: &Arc<Files>) -> Result<()> {
        match self.files.take() {
            Some(running) if running == *files => {
                self.files = Some(running);
                return Ok(());
            }
            Some(_) => self.data = Data::Unknown,
            None => {}
        }
        let workspace = self.workspace;
        self.url = match self.driver().await? {
            Driver::Compose { locked, tree } => {
                compose::start(workspace, locked, tree, files).await?
            }
            Driver::Process(locked) => {
                let source = Source::default();
                Some(
                    process::start(workspace, locked, files, &source, Lifetime::ThisProcess)
                        .await?,
                )
            }
        };
        self.files = Some(Arc::clone(files));
        self.sessions = Arc::default();
        Ok(())
    }

    /// Makes it run `files`, in the state that `conditions` describe.
    pub(crate) async fn prepare(
        &mut self,
        files: &Arc<Files>,
        conditions: &Conditions,
    ) -> Result<()> {
        let wanted = conditions.state();
        if self.files.as_ref() == Some(files) && self.data == Data::In(wanted.clone()) {
            return Ok(());
        }
        // Both sides have to start alike. A process starts with its flags set, and a stack with none.
        let change = Change::to_conditions(&wanted)?;
        if self.workspace.mode() == Mode::Process {
            let has_switches = !wanted.flags.is_empty() || wanted.clock.is_some();
            // Its data can be anywhere in its folder, and in its memory.
            if self.data != Data::Fresh || has_switches {
                self.remove().await?;
            }
        }
        if let Driver::Process(locked) = self.driver().await? {
            locked.switch(change).await?;
        }
        self.run(files).await?;

        let workspace = self.workspace;
        let is_fresh = std::mem::replace(&mut self.data, Data::Unknown) == Data::Fresh;
        match self.driver().await? {
            Driver::Compose { locked, .. } => {
                self.url = compose::load(locked, &wanted, is_fresh).await?
            }
            Driver::Process(locked) => {
                for fixture in wanted.fixtures() {
                    process::load(workspace, locked, fixture).await?;
                }
            }
        }
        self.data = Data::In(wanted);
        self.sessions = Arc::default();
        Ok(())
    }

    /// Notes that its data may be written to.
    pub(crate) fn expect_writes(&mut self) {
        self.data = Data::Unknown;
    }

    /// Where it answers, if it is up and has an API.
    pub(crate) fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }

    pub(crate) fn target(&self) -> Result<Target<'a>> {
        let url = self.url().and_then(|url| url.parse().ok()).ok_or(Problem::NoApi)?;
        let Workspace { identity, config, .. } = self.workspace;
        Ok(identity.target(
            url,
            &config.target.auth,
            Arc::clone(&self.sessions),
            identity.write_to_own(),
        ))
    }

    /// The end of what it has printed.
    pub(crate) async fn log(&self) -> String {
        const LINES: usize = 15;
        let log = match &self.driver {
            Some(Driver::Compose { locked, .. }) => {
                locked
                    .stack()
                    .logs(self.workspace.environment().api_service.as_deref(), LINES)
                    .await
            }
            Some(Driver::Process(locked)) => locked.stack().logs(None, LINES),
            None => return String::new(),
        };
        log.unwrap_or_default()
    }

    /// The token of the role that `tests` ask for, if they ask for one.
    pub(crate) async fn token_for(&self, tests: &Tests) -> Result<Option<String>> {
        match &tests.role {
            Some(role) => Ok(self.target()?.log_in(role).await?.token),
            None => Ok(None),
        }
    }

    /// Runs `tests` in the container of their command's service.
    pub(crate) async fn run_in_container(
        &mut self,
        command: &TestCommand,
        tests: &Tests,
    ) -> Result<Report> {
        self.expect_writes();
        let token = self.token_for(tests).await?;
        let target = &self.workspace.config.target;
        let Some(Driver::Compose { locked, .. }) = &mut self.driver else {
            return Err(Problem::NoStack.into());
        };
        locked.allow(target.environment.startup_timeout() + container::timeout(command));
        container::run(&locked.running().await?, target, command, tests, token).await
    }

    /// Stops it, and removes all of its data. It can be started again.
    pub(crate) async fn remove(&mut self) -> Result<()> {
        let driver = self.driver.take();
        *self = Self::new(self.workspace, self.place);
        match driver {
            Some(Driver::Compose { mut locked, .. }) => {
                locked.allow(REMOVAL_TIMEOUT);
                locked.tear_down().await?;
                // A container may have left files of its own user, which only that user can remove.
                let _ = remove_tree(&self.place.tree);
            }
            Some(Driver::Process(locked)) => {
                locked.tear_down().await?;
            }
            None => {}
        }
        Ok(())
    }

    /// The driver, with the whole time of a start before it.
    async fn driver(&mut self) -> Result<&mut Driver<'a>> {
        let driver = match self.driver.take() {
            Some(driver) => driver,
            None => self.open_driver().await?,
        };
        let driver = self.driver.insert(driver);
        let timeout = self.workspace.environment().startup_timeout();
        match driver {
            Driver::Compose { locked, .. } => locked.allow(timeout),
            Driver::Process(locked) => locked.allow(timeout),
        }
        Ok(driver)
    }

    async fn open_driver(&self) -> Result<Driver<'a>> {
        let Workspace { identity, store, objects, .. } = self.workspace;
        let host = Host {
            variables: &identity.variables,
            store,
            http: &identity.http,
            redactor: identity.secrets.clone(),
        };
        let settings = Settings {
            root: &self.place.root,
            code: &self.place.root,
            run: RUN,
            environment: self.workspace.environment(),
        };
        let permit = identity.agent.permit(ControlEnvironment)?;
        let job =
            Job { name: "prove", deadline: Instant::now(), progress: watch::Sender::default() };
        match self.workspace.mode() {
            Mode::Process => {
                let stack = ProcessStack::open(host, settings);
                Ok(Driver::Process(Box::new(LockedProcess::acquire(stack, permit, job).await?)))
            }
            Mode::Compose => {
                let tree = Tree::create(Arc::clone(objects), self.place.tree.clone())?;
                std::fs::create_dir_all(&self.place.root).map_err(Problem::io(&self.place.root))?;
                compose::remove_abandoned(&host, &self.place.root).await;
                let stack = Stack::open(host, settings).await?;
                let locked = Box::new(LockedStack::acquire(stack, permit, job).await?);
                Ok(Driver::Compose { locked, tree })
            }
            _ => Err(Problem::NoApplication.into()),
        }
    }
}
