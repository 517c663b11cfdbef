//! The state of a project's services, and the time in them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use qarail_compose::{Container, Database, Model, Readiness, plan};

use super::project::ComposeProject;
use crate::Result;

/// The state of one service; of its worst container, where it has several.
#[derive(Debug)]
pub struct ServiceState {
    /// Docker's word, such as `running`, `restarting` or `exited`.
    pub state: String,
    /// `healthy`, `unhealthy` or `starting`, while a health check runs.
    pub health: Option<String>,
    /// Where this machine reaches it.
    pub url: Option<String>,
    /// Its exit code, once it has ended for good.
    pub exit_code: Option<i64>,
}

/// The state of each service that has one of `containers`. A `model` makes the URLs more exact.
pub(crate) fn service_states(
    compose: &ComposeProject<'_>,
    containers: &[Container],
    model: Option<&Model>,
) -> BTreeMap<String, ServiceState> {
    let database = model.and_then(|model| compose.database(model).ok());
    // A later container replaces an earlier one of its service, so the worst comes last.
    let mut containers: Vec<_> = containers.iter().collect();
    containers.sort_by_key(|container| container.readiness());

    let mut states = BTreeMap::new();
    for container in containers {
        let http_port =
            model.and_then(|model| model.services().get(&container.service)?.http_port());
        let is_checked = container.is_running() && !container.health.is_empty();
        let has_ended = matches!(container.readiness(), Readiness::Finished | Readiness::Failed);
        let state = ServiceState {
            state: container.state.clone(),
            health: is_checked.then(|| container.health.clone()),
            url: postgres_url(container, database.as_ref()).or_else(|| container.url(http_port)),
            exit_code: has_ended.then_some(container.exit_code),
        };
        states.insert(container.service.clone(), state);
    }
    states
}

/// The URL of the application's database, if `container` runs it and it is PostgreSQL.
fn postgres_url(container: &Container, database: Option<&Database>) -> Option<String> {
    let database = database.filter(|database| database.service == container.service)?;
    let login = database.postgres.as_ref()?;
    Some(login.url(&container.address(login.port())?))
}

/// The services that were running at one moment, and so can read the flags and the clock.
#[derive(Debug)]
pub struct RunningServices<'a> {
    compose: ComposeProject<'a>,
    containers: Vec<Container>,
}

/// Whether a container's system clock shows the time that was set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClockReading {
    /// It does.
    Moved,
    /// It shows another time, or libfaketime could not be loaded.
    Unmoved,
    /// The container did not tell its time.
    Unknown,
}

impl<'a> RunningServices<'a> {
    pub(crate) async fn find(compose: &ComposeProject<'a>) -> Result<Self> {
        let mut containers = compose.containers().await?;
        containers.retain(Container::is_running);
        Ok(Self { compose: compose.clone(), containers })
    }

    /// Their names, sorted.
    pub fn names(&self) -> Vec<String> {
        let names: BTreeSet<_> =
            self.containers.iter().map(|container| container.service.clone()).collect();
        names.into_iter().collect()
    }

    /// Compares `wanted` with the clock of each container of the services under `faketime`.
    pub async fn read_clocks(&self, wanted: Timestamp) -> Vec<(String, ClockReading)> {
        let mut readings = Vec::new();
        for container in &self.containers {
            if self.compose.environment.faketime.contains(&container.service) {
                readings
                    .push((container.service.clone(), self.read_clock(container, wanted).await));
            }
        }
        readings
    }

    /// A container starts even if its image lacks libfaketime, so only asking it the time tells.
    async fn read_clock(&self, container: &Container, wanted: Timestamp) -> ClockReading {
        const TOLERANCE_SECONDS: u64 = 30;
        let plan = plan::exec(&container.id, ["date", "+%s"]);
        let Ok(output) = self.compose.engine.query(plan).await else {
            return ClockReading::Unknown;
        };
        let Ok(second) = output.stdout.text().trim().parse::<i64>() else {
            return ClockReading::Unknown;
        };
        // Without this warning of the loader's, a wanted time near the real one would mislead.
        let is_loaded = !output.stderr.text().contains("cannot be preloaded");
        if is_loaded && second.abs_diff(wanted.as_second()) <= TOLERANCE_SECONDS {
            ClockReading::Moved
        } else {
            ClockReading::Unmoved
        }
    }
}
