use std::collections::BTreeMap;
use std::fmt;

use qarail_config::Mode;
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::ticket::SeeRestricted;
use qarail_sandbox as sandbox;
use qarail_stack::{Activity, ProcessStack, ProcessStatus, ServiceState};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{stack, text};

/// The health of a service in which no health check runs.
const NO_HEALTH_CHECK: &str = "n/a";

/// Show this run's services and their URLs, its fixture, flags and clock, and any work under way.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Status {}

/// The state of a run's environment.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StackStatus {
    /// `compose`, `process`, `external` or `none`.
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

    fn notices(status: &StackStatus) -> Vec<String> {
        let mut notices = Vec::new();
        if let Some(tool) = &status.working {
            notices.push(format!("`{tool}` is under way."));
        }
        if let Some(tool) = &status.interrupted {
            notices.push(format!("`{tool}` was cut short; call it again."));
        }
        notices
    }

    async fn run(self, call: &Call) -> Result<StackStatus, ToolError> {
        let stage = call.stage().await?;
        let mode = call.context().mode();
        let mut status = StackStatus {
            mode: mode_name(mode).to_owned(),
            flags: stage.flags,
            clock: stage.clock,
            ..StackStatus::default()
        };
        let mut api_url = call.target_url().await.ok();
        if mode == Mode::Compose {
            let stack = stack::open(call).await?;
            let actual = stack.status().await?;
            // The stage is believed only as far as the containers agree, since a person may have
            // stopped or removed them.
            if !actual.services.is_empty() {
                status.fixture = stage.fixture;
                status.branch = stage.branch;
            }
            if call.config().target.environment.forced_url.is_none()
                && let Some(port) = api_url.as_ref().and_then(|url| url.as_url().port())
                && !actual.listens_on(port)
            {
                api_url = None;
            }
            status.project = Some(stack.name().to_owned());
            status.services = service_statuses(actual.services);
            status.note(actual.activity);
        } else if mode == Mode::Process {
            let actual = stack::process(call).await?.status().await?;
            if actual.api_url.is_some() {
                status.fixture = stage.fixture;
                status.branch = stage.branch;
            } else if call.config().target.environment.forced_url.is_none() {
                api_url = None;
            }
            status.services = process_statuses(&actual);
            status.note(actual.activity);
        }
        status.api_url = api_url.map(String::from);
        if status.branch.is_none() {
            status.branch = qarail_repo::current_branch(call.context().root()).await;
        }
        if let Some(branch) = &status.branch
            && call.permit(SeeRestricted).is_err()
            && call.context().store().binding(branch).await?.restricted
        {
            status.branch = None;
        }
        Ok(status)
    }
}

impl StackStatus {
    fn note(&mut self, activity: Activity) {
        match activity {
            Activity::Idle => {}
            Activity::Working(tool) => self.working = Some(tool),
            Activity::Interrupted(tool) => self.interrupted = Some(tool),
        }
    }
}

/// The application as its only service, unless it is down.
pub(super) fn process_statuses(status: &ProcessStatus) -> BTreeMap<String, ServiceStatus> {
    let (state, exit_code) = match status.state {
        sandbox::ServiceState::Down => return BTreeMap::new(),
        sandbox::ServiceState::Running => ("running", None),
        sandbox::ServiceState::Exited(code) => ("exited", code.map(i64::from)),
        sandbox::ServiceState::Failed(_) => ("exited", None),
    };
    let service = ServiceStatus {
        state: state.to_owned(),
        health: NO_HEALTH_CHECK.to_owned(),
        url: status.api_url.clone(),
        exit_code,
    };
    BTreeMap::from([(ProcessStack::SERVICE.to_owned(), service)])
}

fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Compose => "compose",
        Mode::Process => "process",
        Mode::External => "external",
        _ => "none",
    }
}

pub(super) fn service_statuses(
    states: BTreeMap<String, ServiceState>,
) -> BTreeMap<String, ServiceStatus> {
    let mut statuses = BTreeMap::new();
    for (name, ServiceState { state, health, url, exit_code }) in states {
        let health = health.unwrap_or_else(|| NO_HEALTH_CHECK.to_owned());
        statuses.insert(name, ServiceStatus { state, health, url, exit_code });
    }
    statuses
}

/// Each service on a new line.
pub(super) fn write_services(
    f: &mut fmt::Formatter<'_>,
    services: &BTreeMap<String, ServiceStatus>,
) -> fmt::Result {
    for (name, ServiceStatus { state, health, url, exit_code }) in services {
        write!(f, "\n- {name}: {state}")?;
        if let Some(code) = exit_code {
            write!(f, " with code {code}")?;
        } else if health != NO_HEALTH_CHECK {
            write!(f, ", {health}")?;
        }
        if let Some(url) = url {
            write!(f, ", at {url}")?;
        }
    }
    Ok(())
}

impl fmt::Display for StackStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_process = self.mode == mode_name(Mode::Process);
        match (&self.project, &self.api_url) {
            _ if is_process && self.services.is_empty() => f.write_str("Nothing is running.")?,
            _ if is_process => f.write_str("The application is a process:")?,
            (None, Some(url)) => write!(f, "The target is external, at {url}.")?,
            (None, None) => f.write_str("No running application is configured.")?,
            (Some(_), _) if self.services.is_empty() => f.write_str("Nothing is running.")?,
            (Some(project), _) => write!(f, "Compose project {project}:")?,
        }
        write_services(f, &self.services)?;
        write!(f, "\nFixture: {}. ", self.fixture.as_deref().unwrap_or("none"))?;
        text::write_flags_and_clock(f, &self.flags, self.clock.as_deref())?;
        for notice in Status::notices(self) {
            write!(f, "\n{notice}")?;
        }
        Ok(())
    }
}
