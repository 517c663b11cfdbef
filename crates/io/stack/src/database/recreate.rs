//! Making a database of any kind anew: its container, its volumes, and its first-start scripts.

use std::collections::BTreeSet;

use qarail_compose::plan::{self, Kind};

use crate::compose::{self, Start, ids};
use crate::{Result, RunningStack};

/// Replaces the service `database` with a new, migrated one, and restarts the other services.
pub(super) async fn recreate(running: &mut RunningStack<'_>, database: &str) -> Result<()> {
    let locked = running.locked;
    locked.report(format!("recreating `{database}`"));
    let volumes = data_volumes(running, database).await?;

    let mut to_remove = Vec::new();
    let mut to_stop = Vec::new();
    for container in &running.containers {
        let service = &container.service;
        // A volume cannot be removed while any container mounts it.
        if service == database || !mounted_volumes(running, service).is_disjoint(&volumes) {
            to_remove.push(container);
        } else if container.is_running() && running.model.services().contains_key(service) {
            // It starts again with the database, in case it makes its tables as it starts.
            to_stop.push(container);
        }
    }
    if !to_stop.is_empty() {
        locked.run(plan::stop(ids(to_stop.iter().copied()))).await?;
    }
    if !to_remove.is_empty() {
        locked.run(plan::remove(Kind::Container, ids(to_remove.iter().copied()))).await?;
    }
    if !volumes.is_empty() {
        locked.run(plan::remove(Kind::Volume, &volumes)).await?;
    }
    for container in to_stop.into_iter().chain(to_remove) {
        if container.service != database {
            running.side_effects.restarted.insert(container.service.clone());
        }
    }

    let start = Start {
        model: &running.model,
        existing: &running.containers,
        builds: false,
        migrates: true,
    };
    running.containers = compose::start(locked, start).await?;
    running.details = locked.compose().details(&running.containers).await?;
    running.side_effects.disconnected.clear();
    Ok(())
}

/// The project's volumes that belong to `database` and exist. A reset that was cut short may have
/// left them without their container, or removed them already.
async fn data_volumes(running: &RunningStack<'_>, database: &str) -> Result<BTreeSet<String>> {
    let compose = running.locked.compose();
    let mut volumes = mounted_volumes(running, database);
    volumes.extend(running.model.volumes_of(database, &compose.project));
    let existing = compose.volumes().await?;
    volumes.retain(|volume| existing.contains(volume));
    Ok(volumes)
}

/// The project's volumes that the containers of `service` mount.
fn mounted_volumes(running: &RunningStack<'_>, service: &str) -> BTreeSet<String> {
    let project = &running.locked.compose().project;
    let containers = running.details.iter().filter(|details| details.service() == service);
    containers.flat_map(|details| details.volumes_of(project)).map(str::to_owned).collect()
}
