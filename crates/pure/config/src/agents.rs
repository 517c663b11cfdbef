//! The stock agents, and the policy that results for an agent.

use qarail_policy::{Agent, AgentName, Policy};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_yaml::{Mapping, Value};

use crate::{Config, ConfigError, FlowRole};

/// One entry under `agents`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AgentSettings {
    /// Its part in the task flow.
    pub flow_role: Option<FlowRole>,
    /// What it may do. For a stock agent, each field given replaces the stock one.
    pub policy: Policy,
}

impl Config {
    /// The agent `name`, with layout tokens expanded and the target's and thresholds' limits applied.
    pub fn agent(&self, name: &str) -> Result<Agent, ConfigError> {
        let found =
            name.parse::<AgentName>().ok().and_then(|name| self.agents.get_key_value(&name));
        let (name, settings) = found.ok_or_else(|| ConfigError::UnknownAgent {
            name: name.to_owned(),
            known: self.agents.keys().map(ToString::to_string).collect(),
        })?;

        let mut policy = settings.policy.clone();
        for (token, folders) in self.target.layout.tokens() {
            policy.expand(token, folders);
        }
        let budget = &self.target.diff_budget;
        policy.max_diff_files =
            policy.max_diff_files.map(|own| budget.max_diff_files.unwrap_or(own));
        policy.max_diff_lines =
            policy.max_diff_lines.map(|own| budget.max_diff_lines.unwrap_or(own));
        if let Some(ceiling) = self.thresholds.max_tickets_per_run {
            policy.max_tickets_per_run = policy.max_tickets_per_run.min(ceiling);
        }
        Ok(Agent::new(name.clone(), policy))
    }

    /// A misspelt layout token would be read as a literal path, and so would forbid nothing.
    pub(crate) fn refuse_misspelt_tokens(&self) -> Result<(), ConfigError> {
        let tokens = self.target.layout.tokens().map(|(token, _)| token);
        let policies = self.agents.values().map(|agent| &agent.policy);
        let denied = policies
            .flat_map(|policy| policy.protected_paths.iter().chain(&policy.forbidden_paths));
        for path in denied {
            if !path.starts_with('$') || tokens.contains(&path.as_str()) {
                continue;
            }
            if let Some(token) = qarail_fault::nearest(path, tokens) {
                let message = format!(
                    "the path `{path}` matches nothing: only `{token}`, alone, is expanded"
                );
                return Err(ConfigError::Malformed(message));
            }
        }
        Ok(())
    }
}

/// Merges the document's agents into the stock ones. A document of the wrong shape is left as it
/// is, because deserialising it gives a better error.
pub(crate) fn add_stock(document: &mut Value) -> Result<(), ConfigError> {
    let Some(document) = as_mapping(document) else { return Ok(()) };
    let agents = document.entry("agents".into()).or_insert(Value::Null);
    let Some(agents) = as_mapping(agents) else { return Ok(()) };
    let mut merged: Mapping =
        serde_yaml::from_str(include_str!("stock.yaml")).map_err(ConfigError::malformed)?;
    for (key, settings) in std::mem::take(agents) {
        let name = key.as_str().and_then(|name| name.parse::<AgentName>().ok());
        let key = name.map_or(key, |name| name.as_str().into());
        overlay(merged.entry(key).or_insert_with(|| Mapping::new().into()), settings);
    }
    *agents = merged;
    Ok(())
}

fn as_mapping(value: &mut Value) -> Option<&mut Mapping> {
    if value.is_null() {
        *value = Mapping::new().into();
    }
    value.as_mapping_mut()
}

fn overlay(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Mapping(base), Value::Mapping(over)) => {
            // `null` lifts a budget. Elsewhere it is what is left when a list's items are commented
            // out, and that must not drop the stock ones.
            let is_budget = |key: &Value| key == "max_diff_files" || key == "max_diff_lines";
            for (key, value) in over {
                if value.is_null() && !is_budget(&key) {
                    continue;
                }
                overlay(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Mapping(_), Value::Null) => {}
        (base, over) => *base = over,
    }
}
