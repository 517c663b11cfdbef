//! What any work of the prover starts from: two versions of the code, the settings that judge them,
//! and a temporary folder to make their trees in.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use qarail_config::{Config, Environment, Mode};
use qarail_proof::Provenance;
use qarail_repo::scratch::{Objects, Source};
use qarail_runners::Suite;
use qarail_sandbox::{Confinement, Limits, Sandbox, Scratch};
use qarail_store::Store;

use crate::environment::{TestEnvironment, default_access};
use crate::error::Problem;
use crate::machine::ThisMachine;
use crate::requester::Identity;
use crate::suite::SuiteContext;
use crate::version::Versions;
use crate::work_folder::WorkFolder;
use crate::{Requester, Result, Revisions, Trust, settings};

/// Dropping it ends the processes that it started, and removes its trees.
#[derive(Debug)]
pub(crate) struct Workspace {
    pub(crate) machine: ThisMachine,
    pub(crate) objects: Arc<Objects>,
    pub(crate) versions: Versions,
    pub(crate) config: Config,
    /// Whether the configuration is the requester's own, and not that of the base.
    pub(crate) has_own_config: bool,
    pub(crate) identity: Identity,
    pub(crate) trust: Trust,
    /// Where in the repository the paths of the configuration start.
    pub(crate) project_folder: String,
    /// Holds the records of the applications that are started here, and goes with them.
    pub(crate) store: Store,
    sandbox: Sandbox,
    scratch: Scratch,
}

impl Workspace {
    pub(crate) async fn open(requester: &Requester, revisions: &Revisions) -> Result<Self> {
        let source = Source::around(&requester.folder).await?;
        let machine = ThisMachine::new(&source, requester).await?;
        let scratch = create_scratch(&machine)?;
        let objects = Arc::new(Objects::create(&source, scratch.folder().join("git")).await?);
        let versions =
            Versions::of(revisions, &source, &objects, requester.config.as_ref()).await?;
        let config = match &requester.config {
            Some(config) => config.clone(),
            None => settings::committed_config(&objects, &versions.base.files).await?,
        };
        let root = requester.context.as_ref().map(|context| context.root());
        Ok(Self {
            sandbox: Sandbox::best_available(default_access(&machine), &scratch).await,
            identity: Identity::of(requester, &config.target.auth),
            project_folder: root.and_then(|root| machine.in_repository(root)).unwrap_or_default(),
            store: Store::in_folder(scratch.folder().join("state")),
            has_own_config: requester.config.is_some(),
            trust: requester.trust,
            machine,
            objects,
            versions,
            config,
            scratch,
        })
    }

    /// A path of its own, at which there is nothing yet.
    pub(crate) fn folder(&self, name: &str) -> PathBuf {
        self.scratch.folder().join(name)
    }

    pub(crate) fn work_folder(&self, name: &str) -> Result<WorkFolder> {
        WorkFolder::create(self.folder(name), &self.objects)
    }

    /// The path from the top of the repository to what the configuration calls `path`.
    pub(crate) fn in_project(&self, path: &str) -> String {
        Path::new(&self.project_folder).join(path.trim_start_matches("./")).display().to_string()
    }

    pub(crate) fn environment(&self) -> &Environment {
        &self.config.target.environment
    }

    /// Who runs the application. An address that is forced on qarail makes any target external.
    pub(crate) fn mode(&self) -> Mode {
        if self.environment().forced_url.is_some() {
            return Mode::External;
        }
        let has_compose_file = Environment::DEFAULT_COMPOSE_FILES.iter().any(|name| {
            let path = self.in_project(name);
            self.versions.tracks(&path) || self.machine.checkout().join(path).exists()
        });
        self.environment().mode(has_compose_file)
    }

    /// The sandbox for the repository's code. An agent is refused one that confines nothing.
    pub(crate) fn sandbox(&self) -> Result<&Sandbox> {
        let is_operators_choice = self.identity.agent.is_operator() && self.trust != Trust::Unseen;
        let may_be_unconfined =
            is_operators_choice || self.config.target.confinement.allow_unconfined;
        if *self.sandbox.confinement() == Confinement::None && !may_be_unconfined {
            return Err(Problem::Unconfined.into());
        }
        Ok(&self.sandbox)
    }

    /// What the runs of `suite` share. Its private views are copies, unless the caller says otherwise.
    pub(crate) fn context_for<'a>(
        &'a self,
        suite: &'a Suite,
        limits: Limits,
    ) -> Result<SuiteContext<'a>> {
        let Self { versions, machine, .. } = self;
        let environment = TestEnvironment::new(suite, &self.config.target, versions, machine)?;
        Ok(SuiteContext {
            suite,
            limits,
            sandbox: self.sandbox()?.with_access(environment.access.clone()),
            environment,
            has_overlays: false,
            port: None,
            extra_files: Default::default(),
            machine,
            versions,
        })
    }

    /// Says in `provenance` what confined the code that ran on this machine.
    pub(crate) fn describe_confinement(&self, provenance: &mut Provenance) {
        let (name, warning) = match self.sandbox.confinement() {
            Confinement::Bubblewrap(_) => (Some("bubblewrap"), None),
            Confinement::Seatbelt => (Some("Seatbelt"), None),
            Confinement::Landlock if self.sandbox.leaves_sockets_open() => {
                (Some("Landlock"), Some(OLD_LANDLOCK))
            }
            Confinement::Landlock => (Some("Landlock"), Some(LANDLOCK)),
            Confinement::None => (None, Some(UNCONFINED)),
        };
        provenance.confinement = name.map(str::to_owned);
        provenance.notes.extend(warning.map(str::to_owned));
    }
}

const OLD_LANDLOCK: &str = "Landlock on this kernel leaves some or all of the network and of Unix \
                            sockets open; install bubblewrap to close them";
const LANDLOCK: &str =
    "Landlock limits the network by port only; install bubblewrap to close it altogether";
const UNCONFINED: &str =
    "this machine offers no confinement, so the tests ran with all your rights; install bubblewrap";

fn create_scratch(machine: &ThisMachine) -> Result<Scratch> {
    let temp = env::temp_dir();
    let temp = temp.canonicalize().map_err(Problem::io(temp))?;
    if machine.in_repository(&temp).is_some() {
        return Err(Problem::ScratchInCheckout(temp).into());
    }
    Ok(Scratch::create(&temp).map_err(Problem::io(temp))?)
}
