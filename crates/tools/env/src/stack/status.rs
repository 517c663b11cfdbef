use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use qarail_compose::{Container, Model, Readiness};
use qarail_config::Mode;
use qarail_context::{Call, Effect, Tool, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::site::{self, Site};
use super::{flags, job};

/// Show this run's services and their URLs, its fixture, flags and clock, and any work under way.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Status {}

/// The state of a run's environment.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StackStatus {
    /// `compose`, `external` or `none`.
    pub mode: String,
    /// The services that have containers, by name.
    pub services: BTreeMap<String, ServiceStatus>,
    /// Where the API answers.
    pub api_url: Option<String>,
    /// The fixture that was last loaded.
    pub fixture: Option<String>,
    /// The branch that the stack was built from, or else the one that is checked out.
    pub branch: Option<String>,
    /// The flags that are set.
    pub flags: BTreeMap<String, Value>,
    /// The time that the clock was set to; null for the real time.
    pub clock: Option<String>,
    /// The Compose project.
    pub project: Option<String>,
    /// The tool that is working on the stack now.
    pub working: Option<String>,
    /// The tool whose work was cut short by the end of its server.
    pub interrupted: Option<String>,
}

/// The state of one service; of its worst container, where it has several.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ServiceStatus {
    /// Such as `running`, `restarting` or `exited`.
    pub state: String,
    /// `healthy`, `unhealthy`, `starting`, or `n/a` where no health check runs.
    pub health: String,
    /// Where the host reaches it.
    pub url: Option<String>,
    /// Its exit code, once it has exited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
}

impl Tool for Status {
    const NAME: &str = "status";
    const EFFECT: Effect = Effect::Reads;
    const OPEN_WORLD: bool = true;
    type Output = StackStatus;

    async fn run(self, call: &Call) -> Result<StackStatus, ToolError> {
        let stage = call.stage().await?;
        let mut status =
            StackStatus { flags: stage.flags, clock: stage.clock, ..Default::default() };
        let mode = call.context().mode();
        status.mode = format!("{mode:?}").to_lowercase();
        let mut api_url = call.target_url().await.ok();
        if mode == Mode::Compose {
            let site = Site::open(call).await?;
            // The containers can be described even while the compose file is broken.
            let (containers, model) = tokio::join!(site.containers(), site.model(&[]));
            let containers = containers?;
            status.services = services(&site, &containers, model.ok().as_ref());
            status.project = Some(site.project.name().to_owned());
            status.note_work(&site).await?;

            // The stage knows nothing of what was stopped or removed by hand.
            if !containers.is_empty() {
                (status.fixture, status.branch) = (stage.fixture, stage.branch);
            }
            let is_served = |port| containers.iter().any(|container| container.publishes(port));
            let is_forced = site.settings().forced_url.is_some();
            api_url = api_url.filter(|url| is_forced || url.as_url().port().is_none_or(is_served));
        }
        status.api_url = api_url.map(String::from);
        if status.branch.is_none() {
            status.branch = site::branch(call.context()).await;
        }
        Ok(status)
    }
}

impl StackStatus {
    async fn note_work(&mut self, site: &Site) -> Result<(), ToolError> {
        let Some(tool) = site.memo().await?.working else { return Ok(()) };
        let folder = site::folder(site.call.context(), &site.project);
        match job::lock(&folder, job::LOCK, Duration::ZERO).await? {
            None => self.working = Some(tool),
            // Read again, since the work may have just ended.
            Some(_lock) => self.interrupted = site.memo().await?.working,
        }
        Ok(())
    }
}

pub(super) fn services(
    site: &Site,
    containers: &[Container],
    model: Option<&Model>,
) -> BTreeMap<String, ServiceStatus> {
    let database = model.and_then(|model| site.database(model).ok());
    let describe = |container: &Container| {
        let own = database.as_ref().filter(|database| database.service == container.service);
        let login = own.and_then(|database| database.postgres.as_ref());
        let as_postgres = login.and_then(|it| Some(it.url(&container.address(it.port())?)));
        let first_port =
            model.and_then(|model| model.services().get(&container.service)?.http_port());
        let is_checked = container.is_running() && !container.health.is_empty();
        let has_ended = matches!(container.readiness(), Readiness::Finished | Readiness::Failed);
        let status = ServiceStatus {
            state: container.state.clone(),
            health: if is_checked { container.health.clone() } else { "n/a".to_owned() },
            url: as_postgres.or_else(|| container.url(first_port)),
            exit_code: has_ended.then_some(container.exit_code),
        };
        (container.service.clone(), status)
    };
    let mut worst_last: Vec<_> = containers.iter().collect();
    worst_last.sort_by_key(|container| container.readiness());
    worst_last.into_iter().map(describe).collect()
}

pub(super) fn list(
    f: &mut fmt::Formatter<'_>,
    services: &BTreeMap<String, ServiceStatus>,
) -> fmt::Result {
    for (name, ServiceStatus { state, health, url, exit_code }) in services {
        write!(f, "\n- {name}: {state}")?;
        match exit_code {
            Some(code) => write!(f, " with code {code}")?,
            None if health != "n/a" => write!(f, ", {health}")?,
            None => {}
        }
        url.iter().try_for_each(|url| write!(f, ", at {url}"))?;
    }
    Ok(())
}

impl fmt::Display for StackStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.project, &self.api_url) {
            (None, Some(url)) => write!(f, "The target is external, at {url}.")?,
            (None, None) => f.write_str("No running application is configured.")?,
            (Some(_), _) if self.services.is_empty() => f.write_str("Nothing is running.")?,
            (Some(project), _) => write!(f, "Compose project {project}:")?,
        }
        list(f, &self.services)?;
        write!(f, "\nFixture: {}. ", self.fixture.as_deref().unwrap_or("none"))?;
        flags::describe(f, &self.flags, self.clock.as_deref())?;
        if let Some(tool) = &self.working {
            write!(f, "\n`{tool}` is under way.")?;
        }
        if let Some(tool) = &self.interrupted {
            write!(f, "\n`{tool}` was cut short; call it again.")?;
        }
        Ok(())
    }
}
