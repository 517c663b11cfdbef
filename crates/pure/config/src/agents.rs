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
    /// What it may do. For a stock agent, `forbidden_paths` and `protected_paths` add to the stock
    /// ones, and each other field replaces the stock one.
    pub policy: Policy,
    /// The stock entries of `forbidden_paths` that are not to bind it.
    pub lift_forbidden_paths: Vec<String>,
}

impl Config {
    /// The agent `name`, with layout tokens expanded and the target's and thresholds' limits applied.
    pub fn agent(&self, name: &str) -> Result<Agent, ConfigError> {
        let name_and_settings =
            name.parse::<AgentName>().ok().and_then(|name| self.agents.get_key_value(&name));
        let Some((name, settings)) = name_and_settings else {
            let known = self.agents.keys().map(ToString::to_string).collect();
            return Err(ConfigError::UnknownAgent { name: name.to_owned(), known });
        };

        let mut policy = settings.policy.clone();
        policy.forbidden_paths.retain(|entry| !settings.lift_forbidden_paths.contains(entry));
        for (token, folders) in self.target.layout.tokens() {
            policy.expand(token, folders);
        }
        let budget = &self.target.diff_budget;
        policy.max_diff_files =
            policy.max_diff_files.into_iter().chain(budget.max_diff_files).min();
        policy.max_diff_lines =
            policy.max_diff_lines.into_iter().chain(budget.max_diff_lines).min();
        if let Some(ceiling) = self.thresholds.max_tickets_per_run {
            policy.max_tickets_per_run = policy.max_tickets_per_run.min(ceiling);
        }
        Ok(Agent::new(name.clone(), policy))
    }
}

/// Merges the document's agents into the stock ones. This happens before deserialising, because a
/// [`Policy`] does not know which of its fields the file gave.
///
/// A document of the wrong shape is left as it is, because deserialising it gives a better error.
pub(crate) fn add_stock(document: &mut Value) -> Result<(), ConfigError> {
    let mut merged = stock()?;
    // The target's budgets take the place of the stock ones, even if they are larger.
    if let Some(Value::Mapping(budgets)) =
        document.get("target").and_then(|target| target.get("diff_budget"))
    {
        for policy in
            merged.values_mut().filter_map(|agent| agent.get_mut("policy")?.as_mapping_mut())
        {
            policy.retain(|key, _| budgets.get(key).is_none_or(Value::is_null));
        }
    }
    let Some(document) = mapping_or_empty(document) else { return Ok(()) };
    let agents = document.entry("agents".into()).or_insert(Value::Null);
    let Some(agents) = mapping_or_empty(agents) else { return Ok(()) };
    for (mut key, settings) in std::mem::take(agents) {
        // `fixer` and `FIXER` are the same agent.
        if let Some(Ok(name)) = key.as_str().map(str::parse::<AgentName>) {
            key = name.as_str().into();
        }
        let stock = merged.entry(key).or_insert_with(|| Mapping::new().into());
        overlay(stock, settings);
    }
    *agents = merged;
    Ok(())
}

fn stock() -> Result<Mapping, ConfigError> {
    serde_yaml::from_str(include_str!("stock.yaml")).map_err(ConfigError::malformed)
}

/// `value` as a mapping. A blank one is first made an empty mapping.
fn mapping_or_empty(value: &mut Value) -> Option<&mut Mapping> {
    if value.is_null() {
        *value = Mapping::new().into();
    }
    value.as_mapping_mut()
}

/// Lays what the file has `given` over `stock`: mappings key by key, and anything else whole. A list
/// of paths that are denied only grows.
fn overlay(stock: &mut Value, given: Value) {
    match (stock, given) {
        (Value::Mapping(stock), Value::Mapping(given)) => {
            for (key, value) in given {
                // `null` lifts a budget. Elsewhere it is what is left when a list's items are
                // commented out, and that must not drop the stock ones.
                let is_budget = key == "max_diff_files" || key == "max_diff_lines";
                if value.is_null() && !is_budget && stock.contains_key(&key) {
                    continue;
                }
                let denies = key == "forbidden_paths" || key == "protected_paths";
                match (stock.entry(key).or_insert(Value::Null), value) {
                    // The given ones come first, so that a denial names the entry that its reader wrote.
                    (Value::Sequence(paths), Value::Sequence(more)) if denies => {
                        paths.splice(..0, more);
                    }
                    (stock, given) => overlay(stock, given),
                }
            }
        }
        (Value::Mapping(_), Value::Null) => {}
        (stock, given) => *stock = given,
    }
}
