//! The `flow` section: where tasks are kept.

use std::fmt;
use std::num::NonZeroU32;

use qarail_policy::AgentName;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Config, ConfigError, Variables, WebUrl};

const URL_VARIABLE: &str = "QARAIL_FLOW_URL";

/// Long enough for a slow test run between two calls.
const DEFAULT_LEASE_S: NonZeroU32 = NonZeroU32::new(30 * 60).unwrap();

/// How agents share tasks.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Flow {
    /// Who keeps the tasks; by default `remote` where an orchestrator's address is set.
    pub backend: Option<FlowBackend>,
    /// The orchestrator's address. `QARAIL_FLOW_URL` overrides it.
    pub url: Option<WebUrl>,
    /// The path of the orchestrator's flow routes. `QARAIL_FLOW_PREFIX` overrides it.
    pub prefix: String,
    /// How many seconds to wait for the orchestrator; by default 10 more than it allows itself.
    pub timeout_s: Option<NonZeroU32>,
    /// After how many seconds of silence an agent loses its claims.
    pub lease_s: NonZeroU32,
    /// Whether a top-level task needs `qarail task approve` after its manager's approval.
    pub operator_approval: bool,
    /// The fewest characters in the notes of `pass`, and in the issues of `fail` together.
    pub min_review_chars: usize,
    /// The fewest characters in the notes of `i_documented`, `submit_up` and `complete`.
    pub min_notes_chars: usize,
}

impl Default for Flow {
    fn default() -> Self {
        Self {
            backend: None,
            url: None,
            prefix: "/api/v2/flow".to_owned(),
            timeout_s: None,
            lease_s: DEFAULT_LEASE_S,
            operator_approval: false,
            min_review_chars: 1,
            min_notes_chars: 1,
        }
    }
}

impl Flow {
    /// Whether an orchestrator keeps the tasks.
    pub fn is_remote(&self, variables: &Variables) -> bool {
        match self.backend {
            Some(backend) => backend == FlowBackend::Remote,
            None => self.url.is_some() || variables.get(URL_VARIABLE).is_some(),
        }
    }

    /// The orchestrator's address. There is no default.
    pub fn orchestrator(&self, variables: &Variables) -> Result<WebUrl, ConfigError> {
        let url = WebUrl::from_variable(variables, URL_VARIABLE)?.or_else(|| self.url.clone());
        url.ok_or_else(|| ConfigError::variable(URL_VARIABLE, "neither it nor `flow.url` is set"))
    }
}

/// Who keeps the tasks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FlowBackend {
    /// qarail's own store.
    Embedded,
    /// An orchestrator.
    Remote,
}

/// A part in the task flow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FlowRole {
    /// Does tasks.
    Developer,
    /// Reviews them.
    Qa,
    /// Documents what has passed review.
    Documenter,
    /// Manages developers.
    CellPm,
    /// Manages managers.
    MainPm,
    /// Hears the main manager's escalations.
    ProductOwner,
    /// Has the same verbs as the product owner.
    HeadMarketing,
    /// Looks for tasks that are stuck.
    Auditor,
}

impl FlowRole {
    /// The role that an orchestrator has given this process, in `QARAIL_FLOW_AGENT_ROLE`.
    pub fn assigned(variables: &Variables) -> Result<Self, ConfigError> {
        const NAME: &str = "QARAIL_FLOW_AGENT_ROLE";
        variables
            .choice(NAME)?
            .ok_or_else(|| ConfigError::variable(variables.name_in_use(NAME), "it is not set"))
    }
}

impl fmt::Display for FlowRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Config {
    /// The agents that have a part in the task flow.
    pub fn flow_roles(&self) -> impl Iterator<Item = (&AgentName, FlowRole)> {
        self.agents.iter().filter_map(|(name, settings)| Some((name, settings.flow_role?)))
    }
}
