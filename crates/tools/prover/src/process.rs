//! Gives an application that is a process its copy of the code, and its confinement.
//!
//! The public functions serve the env tools, and start from the working tree.

use std::sync::Arc;

use qarail_proof::digest;
use qarail_repo::scratch::Files;
use qarail_runners::{Configured, Suite};
use qarail_sandbox::{Lifetime, Limits};
use qarail_stack::{Change, LockedProcess, ProcessCommands, Source};

use crate::error::Problem;
use crate::suite::SuiteContext;
use crate::work_folder::WorkFolder;
use crate::workspace::Workspace;
use crate::{Requester, Result, Revisions, dependencies};

/// Starts the application on the working tree, unless it runs that code already, and returns its
/// address. Its data stays.
pub async fn spin_up(
    requester: &Requester,
    locked: &LockedProcess<'_>,
    source: &Source,
) -> Result<String> {
    let workspace = Workspace::open(requester, &Revisions::Uncommitted).await?;
    let files = &workspace.versions.head.files;
    let suite = suite(&workspace)?;
    let version = version(&workspace, &workspace.context_for(&suite, Limits::default())?, files);
    if let Some(url) = locked.keep_if_running(&version, source).await? {
        return Ok(url);
    }
    start(&workspace, locked, files, source, Lifetime::UntilStopped).await
}

/// Loads `fixture` into the running application. Returns the fixtures that lie under it.
pub async fn seed(
    requester: &Requester,
    locked: &LockedProcess<'_>,
    fixture: &str,
) -> Result<Vec<String>> {
    let workspace = Workspace::open(requester, &Revisions::Uncommitted).await?;
    load(&workspace, locked, fixture).await
}

/// Makes `change`, and starts the application on the working tree with no data but `fixture`.
pub async fn reset(
    requester: &Requester,
    locked: &LockedProcess<'_>,
    source: &Source,
    fixture: Option<&str>,
    change: Change,
) -> Result<()> {
    // All that can be refused is looked at before anything is wiped.
    let workspace = Workspace::open(requester, &Revisions::Uncommitted).await?;
    if let Some(name) = fixture {
        locked.stack().fixture(name)?;
    }
    locked.switch(change).await?;

    locked.tear_down().await?;
    start(&workspace, locked, &workspace.versions.head.files, source, Lifetime::UntilStopped)
        .await?;
    if let Some(name) = fixture {
        load(&workspace, locked, name).await?;
    }
    Ok(())
}

/// Migrates and starts the application on `files`, with whatever data it has. Returns its address.
pub(crate) async fn start(
    workspace: &Workspace,
    locked: &LockedProcess<'_>,
    files: &Arc<Files>,
    source: &Source,
    lifetime: Lifetime,
) -> Result<String> {
    let suite = suite(workspace)?;
    let context = workspace.context_for(&suite, Limits::default())?;
    locked.stop().await?;
    let mut work = WorkFolder::open(locked.stack().work_folder(), &workspace.objects).await?;
    work.upgrade(&context, files).await?;

    let environment = workspace.environment();
    let migrate = match &environment.migrate {
        Some(migrate) => Some(work.application_job(&context, &migrate.command)?),
        None => None,
    };
    let commands = ProcessCommands {
        migrate,
        start: work.application_job(&context, &environment.start)?,
        sandbox: context.sandbox.clone(),
        lifetime,
        version: version(workspace, &context, files),
    };
    Ok(locked.start(commands, source).await?)
}

pub(crate) async fn load(
    workspace: &Workspace,
    locked: &LockedProcess<'_>,
    fixture: &str,
) -> Result<Vec<String>> {
    let command = &locked.stack().fixture(fixture)?.command;
    locked.stack().require_running().await?;
    let suite = suite(workspace)?;
    let context = workspace.context_for(&suite, Limits::default())?;
    let work = WorkFolder::open(locked.stack().work_folder(), &workspace.objects).await?;
    let job = work.application_job(&context, command)?;
    Ok(locked.seed(fixture, &context.sandbox, job).await?)
}

/// The application's commands as a suite, so that they get of this machine what tests do.
pub(crate) fn suite(workspace: &Workspace) -> Result<Suite> {
    let environment = workspace.environment();
    let folder = workspace.in_project(environment.folder.as_deref().unwrap_or_default());
    let configured = Configured { command: &environment.start, folder: &folder, junit: None };
    let project = &workspace.versions.base.project;
    let mut suite =
        Suite::of_any_command(configured, project, &workspace.machine).map_err(Problem::Command)?;
    // These are listed only so that their programs may be run.
    let others = environment.migrate.iter().chain(environment.fixtures.values());
    suite.setup = others.map(|other| other.command.clone()).collect();
    Ok(suite)
}

fn version(workspace: &Workspace, context: &SuiteContext<'_>, files: &Files) -> String {
    let dependencies = dependencies::version(context);
    digest(format!("{files:?} {dependencies} {:?}", workspace.config.target).as_bytes())
}
