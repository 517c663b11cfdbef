//! The names of PostgreSQL's templates.
//!
//! There is the base, which is the new database just after `migrate`, and one for each fixture on
//! top of that. A name is a digest of all that went into the template, so a stale one is never found.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use qarail_compose::postgres::Template;
use qarail_compose::{Details, Readiness};
use qarail_store::Stage;

use crate::fixture::Loader;
use crate::source::{Stamp, stamps};
use crate::{Fixture, Result, RunningStack};

/// The base template of the present images, settings and mounted files.
pub(super) async fn base(running: &RunningStack<'_>) -> Result<Template> {
    let versions: BTreeSet<_> = running.details.iter().map(Details::version).collect();
    let mut inputs = Vec::from_iter(versions);
    if let Some(migrate) = &running.locked.compose().environment.migrate {
        inputs.extend_from_slice(&migrate.command);
    }
    for stamp in input_files(running).await? {
        inputs.push(format!("{stamp:?}"));
    }
    Ok(Template::of(inputs))
}

/// The template of `fixture` on top of `base`, for the present clock and flags.
pub(super) async fn with_fixture(
    running: &RunningStack<'_>,
    base: &Template,
    fixture: &Fixture,
) -> Result<Template> {
    let Stage { clock, flags, .. } = running.locked.records().stage().await?;
    let clock = clock.unwrap_or_default();
    Ok(match fixture.loader() {
        // A dump spells its times out, so it loads the same at any time.
        Loader::Sql { sql, .. } if sql.is_whole_dump() => base.with([sql.script()]),
        Loader::Sql { sql, .. } => base.with([clock.as_bytes(), sql.script()]).expiring(),
        Loader::Command(command) => {
            // Unlike SQL, a command can read the flags.
            let switches = [clock, format!("{flags:?}")];
            let words = switches.iter().chain(&command.service).chain(&command.command);
            base.with(words.map(String::as_bytes)).expiring()
        }
    })
}

/// Whether a file that goes into the base template was changed after `time`.
pub(super) async fn was_edited_after(running: &RunningStack<'_>, time: SystemTime) -> Result<bool> {
    Ok(input_files(running).await?.iter().any(|stamp| stamp.modified > time))
}

/// The files that can change what the database holds, though no image changes: those of the
/// database itself, of the jobs, and of the services that migrate or load fixtures.
async fn input_files(running: &RunningStack<'_>) -> Result<BTreeSet<Stamp>> {
    let compose = running.locked.compose();
    let environment = compose.environment;
    let mut services = BTreeSet::from([running.database()?.service]);
    for container in &running.containers {
        if container.readiness() == Readiness::Finished
            && running.model.services().contains_key(&container.service)
        {
            services.insert(container.service.clone());
        }
    }
    for command in environment.migrate.iter().chain(environment.fixtures.values()) {
        services.extend(command.service.clone());
    }
    if environment.migrate.is_none() {
        // The API may then make its own tables as it starts.
        services.extend(compose.api(&running.model).map(|api| api.service.to_owned()));
    }

    let mut paths = BTreeSet::new();
    for service in services {
        paths.extend(input_paths(running, service).await?);
    }
    stamps(paths).await
}

async fn input_paths(running: &RunningStack<'_>, name: String) -> Result<Vec<PathBuf>> {
    if let Some(service) = running.model.services().get(&name) {
        return Ok(service.mounted_paths().collect());
    }
    // It has no container whose image would show a change, so what it is built from counts too.
    let model = running.locked.compose().model(std::slice::from_ref(&name)).await?;
    let Some(service) = model.services().get(&name) else { return Ok(Vec::new()) };
    Ok(service.mounted_paths().chain(service.build_context()).collect())
}
