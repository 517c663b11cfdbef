//! Waiting for services, and saying what is wrong with one that does not come up.

use std::collections::BTreeSet;
use std::time::Duration;

use qarail_compose::postgres::Postgres;
use qarail_compose::{Container, Database, Readiness};
use qarail_fault::quoted_list;
use tokio::time::{Instant, sleep};

use super::engine::QUERY_TIMEOUT;
use super::project::{ComposeProject, Endpoint, running_container};
use crate::error::ServiceProblem;
use crate::{LockedStack, Result, Stack, StackError, tail};

/// Which services are jobs, and which one speaks HTTP, are guesses. They are acted on only so long.
const GUESS_TIMEOUT: Duration = Duration::from_secs(60);
/// A service that is about to crash is running too, so one with no check has to run for this long.
const SETTLING_TIME: Duration = Duration::from_millis(200);
const SETTLING_TIME_AFTER_RESTART: Duration = Duration::from_secs(3);
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(100);
const MAX_POLL_INTERVAL: Duration = Duration::from_secs(1);

/// What to wait for.
#[derive(Debug, Default)]
pub(super) struct Awaited {
    /// The services that must be healthy, running or finished.
    pub(super) services: BTreeSet<String>,
    /// Those among them that should finish.
    pub(super) jobs: BTreeSet<String>,
    /// The API, which should answer if it is among them.
    pub(super) api: Option<Endpoint>,
    /// Whether an answer from the API is enough, without waiting for its next health check.
    pub(super) trusts_answer: bool,
}

/// How far one container has come.
enum Progress {
    Ready,
    /// It runs, and nothing more can be known of it.
    Unchecked,
    Pending,
    Failed,
}

/// Polls until all that is `awaited` is ready, one of its services fails, or time is up.
pub(super) async fn wait_for(
    locked: &LockedStack<'_>,
    awaited: &Awaited,
) -> Result<Vec<Container>> {
    let began = Instant::now();
    let guesses_until = began + GUESS_TIMEOUT.min(locked.time_left() / 2);
    let mut settled_at = began + SETTLING_TIME;
    loop {
        // However long the listing takes, it may show how things stood when it began.
        let listed_at = Instant::now();
        let containers = locked.compose().containers().await?;
        let trusts_guesses = Instant::now() < guesses_until;
        let mut pending = Vec::new();
        let mut has_unchecked = false;
        for container in &containers {
            if !awaited.services.contains(&container.service) {
                continue;
            }
            match progress(locked.stack(), container, awaited, trusts_guesses).await {
                Progress::Ready => {}
                Progress::Unchecked => has_unchecked = true,
                Progress::Pending => pending.push(container),
                Progress::Failed => return Err(blame(locked.compose(), container).await),
            }
            if container.is_restarting() {
                settled_at = Instant::now() + SETTLING_TIME_AFTER_RESTART;
            }
        }

        // A container that was never started is only waiting for another, so it is blamed last.
        if let Some(slowest) = pending.iter().min_by_key(|container| container.is_unstarted()) {
            if locked.time_left().is_zero() {
                return Err(blame(locked.compose(), slowest).await);
            }
            let names = quoted_list(pending.iter().map(|container| &container.service));
            locked.report(format!("waiting for {names}"));
        } else if !has_unchecked || listed_at >= settled_at {
            return Ok(containers);
        }
        sleep((began.elapsed() / 20).clamp(MIN_POLL_INTERVAL, MAX_POLL_INTERVAL)).await;
    }
}

async fn progress(
    stack: &Stack<'_>,
    container: &Container,
    awaited: &Awaited,
    trusts_guesses: bool,
) -> Progress {
    let api = awaited.api.as_ref().filter(|api| api.service == container.service);
    match (container.readiness(), api) {
        (Readiness::Failed, _) => Progress::Failed,
        (Readiness::Healthy | Readiness::Finished, _) => Progress::Ready,
        (Readiness::Pending, Some(api)) if awaited.trusts_answer => {
            match stack.ask_health(&api.url).await {
                Some(status) if !status.is_server_error() => Progress::Ready,
                _ => Progress::Pending,
            }
        }
        (Readiness::Pending, _) => Progress::Pending,
        (Readiness::Running, Some(api)) => {
            if trusts_guesses && stack.ask_health(&api.url).await.is_none() {
                Progress::Pending
            } else {
                Progress::Ready
            }
        }
        (Readiness::Running, None) => {
            if trusts_guesses && awaited.jobs.contains(&container.service) {
                Progress::Pending
            } else {
                Progress::Unchecked
            }
        }
    }
}

/// Waits until the database takes connections, which its health check may claim too early.
pub(super) async fn wait_for_database(locked: &LockedStack<'_>, database: &Database) -> Result<()> {
    let compose = locked.compose();
    let awaited = Awaited { services: [database.service.clone()].into(), ..Awaited::default() };
    loop {
        let containers = wait_for(locked, &awaited).await?;
        let Some(login) = &database.postgres else { return Ok(()) };
        let Some(container) = running_container(&containers, &database.service) else {
            return Ok(());
        };
        let probe = Postgres::new(&container.id, login).is_ready();
        let output = compose.engine.attempt(probe, QUERY_TIMEOUT).await?;
        // Any other failure says nothing of the server. The image may lack the program.
        let refuses_connections = matches!(output.status.code(), Some(1 | 2));
        if !refuses_connections {
            return Ok(());
        }
        if locked.time_left().is_zero() {
            return Err(blame(compose, container).await);
        }
        locked.report(format!("waiting for `{}`", database.service));
        sleep(MIN_POLL_INTERVAL).await;
    }
}

/// The error for `container`, which has failed or was too slow, with the end of its log.
pub(super) async fn blame(compose: &ComposeProject<'_>, container: &Container) -> StackError {
    const LINES: usize = 20;
    const MAX_BYTES: usize = 3000;
    let log = compose.logs(Some(&container.service), LINES).await.unwrap_or_default();
    let log = match tail(log.trim_end(), MAX_BYTES) {
        "" => "(nothing)",
        log => log,
    };
    let problem = ServiceProblem {
        service: container.service.clone(),
        state: container.state.clone(),
        description: container.to_string(),
        log: log.to_owned(),
    };
    match container.readiness() {
        Readiness::Failed => StackError::ServiceFailed(problem),
        _ => StackError::SlowService(problem),
    }
}
