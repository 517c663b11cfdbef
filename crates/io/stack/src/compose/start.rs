//! Bringing a project's containers up, until they are ready.

use std::collections::BTreeSet;

use qarail_compose::plan::{self, KnownFailure};
use qarail_compose::{Container, Isolated, Model, Readiness};
use qarail_fault::quoted_list;

use super::command::migrate;
use super::engine::known_failure;
use super::project::{ComposeProject, ids};
use super::ready::{Awaited, blame, wait_for, wait_for_database};
use crate::{LockedStack, Result, RunningStack, StackError};

/// How often Compose is asked to start the services that it has not started yet.
const MAX_ROUNDS: u32 = 4;

/// One start of a project.
#[derive(Debug)]
pub(crate) struct Start<'a> {
    pub(crate) model: &'a Model,
    /// The containers from before the start. Their services keep their ports.
    pub(crate) existing: &'a [Container],
    pub(crate) builds: bool,
    pub(crate) migrates: bool,
}

/// How far `compose up` got.
enum Up {
    AllStarted,
    /// It gave up on a service whose dependency was not ready, and printed this.
    HeldBack(String),
    /// A port that was free when it was chosen has been taken since, as may happen during a build.
    PortTaken(String),
}

/// Starts the services, migrates, and waits until all are ready.
///
/// That can take several rounds. A service may need the schema in order to start, and the migration
/// needs the database, which may be slower than Compose is willing to wait.
pub(crate) async fn start(locked: &LockedStack<'_>, start: Start<'_>) -> Result<Vec<Container>> {
    let compose = locked.compose();
    let model = start.model;
    let mut isolated = compose.isolate(model, start.existing).await?;
    let database = compose.database(model).ok();
    let mut is_migration_due = start.migrates && compose.environment.migrate.is_some();
    let mut round = 0;
    loop {
        round += 1;
        let up = up(locked, model, &isolated, start.builds && round == 1).await?;
        let containers = compose.containers().await?;
        let held_back = match up {
            Up::AllStarted => None,
            Up::HeldBack(output) => Some(output),
            Up::PortTaken(_) if round < MAX_ROUNDS => {
                isolated = compose.isolate(model, &containers).await?;
                continue;
            }
            Up::PortTaken(output) => return Err(StackError::UpFailed(output)),
        };
        let awaited = awaited(compose, &start, &containers);

        let is_database_held_back =
            database.as_ref().is_some_and(|database| !awaited.services.contains(&database.service));
        if !is_database_held_back && let Some(database) = &database {
            wait_for_database(locked, database).await?;
        }
        let migrates_now = is_migration_due && !is_database_held_back;
        if migrates_now {
            migrate(locked).await?;
            is_migration_due = false;
        }

        let containers = match wait_for(locked, &awaited).await {
            Ok(containers) => containers,
            // A service may have died for want of the schema that is there now.
            Err(error) if migrates_now && !error.is_timeout() => continue,
            Err(error) => return Err(error),
        };
        match held_back {
            None => return Ok(containers),
            // The dependency that Compose gave up on has come up since.
            Some(_) if round < MAX_ROUNDS => {}
            Some(output) => return Err(StackError::UpFailed(output)),
        }
    }
}

/// Restarts `containers`, and waits until they are ready.
pub(crate) async fn restart(running: &RunningStack<'_>, containers: &[&Container]) -> Result<()> {
    if containers.is_empty() {
        return Ok(());
    }
    let locked = running.locked;
    let awaited = Awaited {
        services: containers.iter().map(|container| container.service.clone()).collect(),
        jobs: BTreeSet::new(),
        api: locked.compose().endpoint(&running.model, &running.containers),
        trusts_answer: true,
    };
    locked.report(format!("restarting {}", quoted_list(&awaited.services)));
    locked.run(plan::restart(ids(containers.iter().copied()))).await?;
    wait_for(locked, &awaited).await?;
    Ok(())
}

async fn up(
    locked: &LockedStack<'_>,
    model: &Model,
    isolated: &Isolated,
    builds: bool,
) -> Result<Up> {
    let compose = locked.compose();
    locked.report(if builds { "building and starting" } else { "starting" });
    let plan = plan::up(&compose.project, &compose.folder(), isolated, builds);
    let output = match locked.attempt(plan).await {
        Ok(output) => output,
        // Compose waits for dependencies without limit, so one of them may be the cause.
        Err(error) if error.is_timeout() => {
            return Err(blame_slow_dependency(compose).await.unwrap_or(error));
        }
        Err(error) => return Err(error),
    };
    if output.status.success() {
        return Ok(Up::AllStarted);
    }
    match known_failure(&output) {
        Some(KnownFailure::Dependency) => Ok(Up::HeldBack(compose.engine.output_tail(&output))),
        Some(KnownFailure::PortInUse(port))
            if let Some((service, _)) = model.publisher_of(port) =>
        {
            Err(StackError::PortInUse { service: service.to_owned(), port })
        }
        Some(KnownFailure::PortInUse(_)) => Ok(Up::PortTaken(compose.engine.output_tail(&output))),
        _ => Err(StackError::UpFailed(compose.engine.output_tail(&output))),
    }
}

/// The error for the service that others are still waiting for, if there is one.
async fn blame_slow_dependency(compose: &ComposeProject<'_>) -> Option<StackError> {
    let containers = compose.containers().await.ok()?;
    let (waiting, started): (Vec<_>, Vec<_>) =
        containers.iter().partition(|container| container.is_unstarted());
    // While Compose replaces a container there are two, and the old one is not to blame.
    let is_replacing =
        waiting.iter().any(|new| started.iter().any(|old| old.service == new.service));
    if waiting.is_empty() || is_replacing {
        return None;
    }
    let first = |readiness| started.iter().find(|container| container.readiness() == readiness);
    let slow = first(Readiness::Pending).or(first(Readiness::Running))?;
    Some(blame(compose, slow).await)
}

/// The services of `start` that Compose has started, which are those that can be waited for.
fn awaited(compose: &ComposeProject<'_>, start: &Start<'_>, containers: &[Container]) -> Awaited {
    let mut awaited =
        Awaited { api: compose.endpoint(start.model, containers), ..Awaited::default() };
    for container in containers {
        let service = &container.service;
        if container.is_unstarted() || !start.model.services().contains_key(service) {
            continue;
        }
        awaited.services.insert(service.clone());
        if start.model.is_likely_job(service, has_finished(start.existing, service)) {
            awaited.jobs.insert(service.clone());
        }
    }
    awaited
}

/// Whether `service` came to a clean end by itself.
fn has_finished(containers: &[Container], service: &str) -> bool {
    // In a stack that was stopped as a whole, servers have exited cleanly too.
    let is_stack_stopped = !containers.iter().any(Container::is_running);
    if is_stack_stopped {
        return false;
    }
    containers.iter().any(|container| {
        container.service == service && container.readiness() == Readiness::Finished
    })
}
