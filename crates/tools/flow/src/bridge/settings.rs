//! The bridge's settings, from the configuration and from the variables that an orchestrator sets.

use std::time::Duration;

use http::{HeaderMap, HeaderValue};
use qarail_config::{Flow, Variables};
use qarail_context::{Code, ToolError};
use qarail_flow::Role;

const AGENT_ID: &str = "QARAIL_FLOW_AGENT_ID";

/// What an orchestrator puts in a variable that has no value, such as the token of an agent that
/// it did not sign.
const NO_VALUE: &str = "UNSIGNED";

const MAX_TIMEOUT_SECONDS: f64 = u32::MAX as f64;

/// How much longer than the orchestrator's own limit to wait, so that its answer arrives.
const TIMEOUT_MARGIN: Duration = Duration::from_secs(10);

/// The path under which the orchestrator takes the verbs of `role`.
pub(super) fn route(flow: &Flow, variables: &Variables, role: Role) -> String {
    let prefix = variables.get("QARAIL_FLOW_PREFIX").unwrap_or(&flow.prefix);
    let mut route = String::new();
    for segment in prefix.trim().split('/').filter(|segment| !segment.is_empty()) {
        route.push('/');
        route.push_str(segment);
    }
    match role {
        Role::ProductOwner | Role::HeadMarketing => format!("{route}/board"),
        _ => format!("{route}/{role}"),
    }
}

/// The headers that tell the orchestrator which agent is calling.
pub(super) fn headers(variables: &Variables, role: Role) -> Result<HeaderMap, ToolError> {
    if variables.get(AGENT_ID).is_none() {
        return Err(unusable_variable(variables.name_in_use(AGENT_ID), "is not set"));
    }
    let mut headers = HeaderMap::new();
    headers.insert("x-agent-role", role.to_string().parse().map_err(ToolError::internal)?);
    for (header, variable) in [
        ("x-agent-id", AGENT_ID),
        ("x-agent-team", "QARAIL_FLOW_AGENT_TEAM"),
        ("x-agent-token", "QARAIL_FLOW_AGENT_TOKEN"),
    ] {
        if let Some(text) = variables.get(variable).map(str::trim)
            && text != NO_VALUE
        {
            let mut value = HeaderValue::from_str(text).map_err(|_| {
                unusable_variable(variables.name_in_use(variable), "cannot go in a header")
            })?;
            value.set_sensitive(true);
            headers.insert(header, value);
        }
    }
    Ok(headers)
}

pub(super) fn timeout(flow: &Flow, variables: &Variables) -> Result<Duration, ToolError> {
    let limit = seconds(variables, "QARAIL_FLOW_TIMEOUT_SECONDS")?;
    Ok(wait_for(flow, limit.unwrap_or(Duration::from_secs(120))))
}

pub(super) fn slow_timeout(flow: &Flow, variables: &Variables) -> Result<Duration, ToolError> {
    let limit = seconds(variables, "QARAIL_FLOW_SLOW_TIMEOUT_SECONDS")?;
    Ok(wait_for(flow, limit.unwrap_or(Duration::from_secs(900))))
}

/// How long to wait for an orchestrator that allows itself `limit`.
fn wait_for(flow: &Flow, limit: Duration) -> Duration {
    match flow.timeout_s {
        Some(seconds) => Duration::from_secs(seconds.get().into()),
        None => limit + TIMEOUT_MARGIN,
    }
}

fn seconds(variables: &Variables, name: &str) -> Result<Option<Duration>, ToolError> {
    let Some(text) = variables.get(name) else { return Ok(None) };
    match text.trim().parse::<f64>() {
        Ok(seconds) if (0.0..=MAX_TIMEOUT_SECONDS).contains(&seconds) => {
            Ok(Some(Duration::from_secs_f64(seconds)))
        }
        _ => Err(unusable_variable(variables.name_in_use(name), "is not a number of seconds")),
    }
}

pub(super) fn unusable_variable(name: &str, problem: &str) -> ToolError {
    let remedy = format!("put `{name}` right, and start the server again");
    ToolError::new(Code::InvalidArgument, format!("the variable `{name}` {problem}"), remedy)
}
