//! The top level of the file, and the `thresholds` section.

use std::collections::BTreeMap;

use qarail_envelope::Fraction;
use qarail_policy::AgentName;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{AgentSettings, Contract, Flow, Target, Tracker, Vcs};

/// The whole of `qarail.yaml`. [`Config::parse`] makes one.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The version of this file's format: 1.
    #[serde(default)]
    #[schemars(range(min = 1, max = 1))]
    pub(crate) version: Option<u32>,
    /// The application under test.
    #[serde(default)]
    pub target: Target,
    /// How API changes are judged.
    #[serde(default)]
    pub contract: Contract,
    /// Where branches and pull requests go.
    #[serde(default)]
    pub vcs: Vcs,
    /// Where tickets go.
    #[serde(default)]
    pub tracker: Tracker,
    /// How agents share tasks.
    #[serde(default)]
    pub flow: Flow,
    /// Limits that bind every agent.
    #[serde(default)]
    pub thresholds: Thresholds,
    /// New agents, and changes to the stock ones.
    #[serde(default)]
    pub agents: BTreeMap<AgentName, AgentSettings>,
}

/// Limits that bind every agent.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Thresholds {
    /// The least confidence with which a finding may be filed.
    pub min_confidence_to_file: Fraction,
    /// The most envelopes that one agent may record in one run.
    pub max_findings_per_agent_run: u32,
    /// Where set, a ceiling on every agent's own `max_tickets_per_run`.
    pub max_tickets_per_run: Option<u32>,
    /// How often `replay` runs each check, and a proof each deciding test. A proof uses at least 2.
    pub flake_runs: u32,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            min_confidence_to_file: Fraction::percent(60),
            max_findings_per_agent_run: 25,
            max_tickets_per_run: None,
            flake_runs: 5,
        }
    }
}
