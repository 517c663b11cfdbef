//! Waiting for services, and saying what is wrong with one that does not come up.

use std::collections::BTreeSet;
use std::time::Duration;

use qarail_compose::postgres::Postgres;
use qarail_compose::{Container, Database, Readiness};
use qarail_context::ToolError;
use qarail_exec::Limits;
use tokio::time::{Instant, sleep};

use super::engine::{GLANCE, tail};
use super::error::StackError;
use super::job::Job;
use super::quoted;
use super::site::{Site, running};

/// What to wait for.
#[derive(Debug, Default)]
pub(super) struct Awaited<'a> {
    /// The services that must be healthy, running or finished.
    pub(super) services: BTreeSet<&'a str>,
    /// Those among them that should finish.
    pub(super) jobs: BTreeSet<&'a str>,
    /// The API's service and URL, which should answer.
    pub(super) api: Option<(&'a str, &'a str)>,
    /// Whether an answer of the API is enough, without waiting for its next health check.
    pub(super) trusts_answer: bool,
}

impl Job {
    /// Polls until all that is `awaited` is ready, one of its services fails, or time is up.
    pub(super) async fn wait_for(
        &self,
        awaited: &Awaited<'_>,
    ) -> Result<Vec<Container>, ToolError> {
        /// Which services are jobs, and which speaks HTTP, are guesses, so they get only so long.
        const PATIENCE: Duration = Duration::from_secs(60);
        let began = Instant::now();
        let patience = PATIENCE.min(self.time_left() / 2);
        // "Running" is also true of a service that is about to crash, so it has to last.
        let (mut steady_since, mut steadiness) = (began, Duration::from_millis(200));
        loop {
            let containers = self.containers().await?;
            let is_patient = began.elapsed() < patience;
            let (mut pending, mut is_unproven) = (Vec::new(), false);
            for container in containers.iter().filter(|it| awaited.services.contains(&*it.service))
            {
                let api_url =
                    awaited.api.filter(|(api, _)| *api == container.service).map(|it| it.1);
                let is_pending = match (container.readiness(), api_url) {
                    (Readiness::Failed, _) => return Err(self.blame(container).await),
                    (Readiness::Healthy | Readiness::Finished, _) => false,
                    (Readiness::Pending, Some(url)) if awaited.trusts_answer => {
                        self.ask_health(url).await.is_none_or(|status| status.is_server_error())
                    }
                    (Readiness::Pending, _) => true,
                    (Readiness::Running, Some(url)) => {
                        is_patient && self.ask_health(url).await.is_none()
                    }
                    (Readiness::Running, None) => {
                        is_unproven = true;
                        is_patient && awaited.jobs.contains(&*container.service)
                    }
                };
                if container.state == "restarting" {
                    (steady_since, steadiness) = (Instant::now(), Duration::from_secs(3));
                }
                pending.extend(is_pending.then_some(container));
            }

            let is_steady = !is_unproven || steady_since.elapsed() >= steadiness;
            // One that was never started is only waiting for the culprit.
            match pending.iter().min_by_key(|container| container.state == "created") {
                None if is_steady => return Ok(containers),
                Some(culprit) if self.time_left().is_zero() => {
                    return Err(self.blame(culprit).await);
                }
                Some(_) => self
                    .step(format!("waiting for {}", quoted(pending.iter().map(|it| &it.service)))),
                None => {}
            }
            sleep((began.elapsed() / 20).clamp(Duration::from_millis(100), Duration::from_secs(1)))
                .await;
        }
    }

    /// Waits until the database takes connections, which its health check may claim too early.
    pub(super) async fn wait_for_database(&self, database: &Database) -> Result<(), ToolError> {
        let awaited = Awaited { services: [&*database.service].into(), ..Awaited::default() };
        loop {
            let containers = self.wait_for(&awaited).await?;
            let (Some(login), Some(container)) =
                (&database.postgres, running(&containers, &database.service))
            else {
                return Ok(());
            };
            let probe = Postgres::new(&container.id, login).is_ready();
            if !matches!(self.engine.attempt(probe, GLANCE).await?.status.code(), Some(1 | 2)) {
                return Ok(());
            }
            if self.time_left().is_zero() {
                return Err(self.blame(container).await);
            }
            self.step(format!("waiting for `{}`", database.service));
            sleep(Duration::from_millis(100)).await;
        }
    }
}

impl Site {
    /// The status with which the API at `url` answers its health path, if it answers.
    pub(super) async fn ask_health(&self, url: &str) -> Option<http::StatusCode> {
        const LIMITS: Limits = Limits::new(Duration::from_secs(3), 1024);
        let path = self.settings().health_path();
        let request = http::Request::get(format!("{url}/{}", path.trim_start_matches('/')));
        let response =
            self.call.context().http().send(request.body(Vec::new()).ok()?, LIMITS).await;
        response.ok().map(|response| response.status())
    }

    /// The error for `container`, which has failed or was too slow.
    pub(super) async fn blame(&self, container: &Container) -> ToolError {
        let log = self.logs(Some(&container.service), 20).await.unwrap_or_default();
        let log = match tail(log.trim_end(), 3000) {
            "" => "(nothing)".to_owned(),
            log => log.to_owned(),
        };
        let (service, state) = (container.service.clone(), container.to_string());
        let error = match container.readiness() {
            Readiness::Failed => StackError::Exited { service, state, log },
            _ => StackError::Hung { service, state, log },
        };
        ToolError::from(error).with("service", &*container.service).with("state", &*container.state)
    }
}
