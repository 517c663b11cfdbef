//! From `agents/*.yaml` to entries under `agents`. No agent gains a permission.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use qarail_config::{Config, Variables};
use qarail_context::ToolError;
use qarail_fault::quoted_list;
use qarail_policy::{AgentName, Policy};
use serde_yaml::{Mapping, Value};

use super::folder::{self, Cause};
use super::summary::Summary;
use super::yaml::{self, coerce, mapping, to_text};

/// The agents that the original has without a file, and qarail does not.
pub(super) const BUILT_IN: &str =
    "ARCHITECT AUDITOR BROWSER DBA GUIDE LOAD MAPPER REPORTER REVIEWER SOCKET SYNTHESIZER";

/// `overrides` is the `agents` section of `overrides.yaml`.
pub(super) fn convert<'a>(
    files: impl Iterator<Item = &'a PathBuf>,
    overrides: Option<&Value>,
    summary: &mut Summary,
) -> Result<Mapping, ToolError> {
    let stock = Config::parse(b"", &Variables::default())?;
    let mut agents = Agents { stock, entries: Mapping::new(), unused: BTreeSet::new() };
    let overrides = overrides.and_then(Value::as_mapping).cloned().unwrap_or_default();
    let mut switches = BTreeMap::new();
    for (name, settings) in &overrides {
        if let Ok(name) = to_text(name).parse::<AgentName>()
            && let Some(is_on) = is_enabled(settings)
        {
            switches.insert(name, is_on);
        }
    }

    let mut last_folder = None;
    for file in files {
        last_folder = file.parent();
        let mut name = folder::stem(file).parse();
        let added = yaml::read(file).and_then(|settings| {
            if let Some(given) = settings.get("name") {
                name = Ok(to_text(given).parse()?);
            }
            let name = name.clone()?;
            agents.add(&name, settings, switches.get(&name).copied(), file, summary)
        });
        match (added, name) {
            (Ok(()), _) => {}
            (Err(cause), Err(_)) => summary.skip(file, cause),
            // Without an entry it would get the stock policy of that name, which may allow more.
            (Err(cause), Ok(name)) => {
                summary.skip(file, format_args!("{cause}; so {name} may only read"));
                agents.set(&name, &Policy::default()).map_err(ToolError::internal)?;
            }
        }
    }
    for (name, is_on) in switches {
        let is_unwritten = !agents.entries.contains_key(name.as_str());
        if !is_on && is_unwritten && agents.stock.agents.contains_key(&name) {
            agents.set(&name, &Policy::default()).map_err(ToolError::internal)?;
        }
    }
    if let Some(folder) = last_folder
        && !agents.unused.is_empty()
    {
        let keys = quoted_list(agents.unused);
        summary
            .not_carried_over(folder, format_args!("qarail runs no agents, so it has no {keys}"));
    }
    Ok(agents.entries)
}

fn is_enabled(settings: &Value) -> Option<bool> {
    coerce(settings.get("enabled")?).as_bool()
}

struct Agents {
    stock: Config,
    entries: Mapping,
    /// The keys that only the original's orchestrator read.
    unused: BTreeSet<String>,
}

impl Agents {
    fn add(
        &mut self,
        name: &AgentName,
        settings: Mapping,
        switch: Option<bool>,
        file: &Path,
        summary: &mut Summary,
    ) -> Result<(), Cause> {
        if self.entries.contains_key(name.as_str()) {
            return Err("another file has the same `name`".into());
        }
        for key in settings.keys().map(to_text) {
            if !matches!(key.as_str(), "name" | "policy" | "enabled") {
                self.unused.insert(key);
            }
        }
        let settings = Value::from(settings);
        if !switch.or(is_enabled(&settings)).unwrap_or(true) {
            summary.not_carried_over(file, format_args!("{name} is disabled, so it may only read"));
            return self.set(name, &Policy::default());
        }

        let mut fields = settings.get("policy").cloned().unwrap_or_else(|| Mapping::new().into());
        if let Some(fields) = fields.as_mapping_mut() {
            for value in fields.values_mut() {
                *value = coerce(value);
            }
        }
        let mut policy: Policy = serde_path_to_error::deserialize(fields)?;
        // The original had no field for these: it decided by the agent's servers and its name.
        let servers: Option<Vec<String>> = serde_yaml::from_value(settings["mcp_servers"].clone())?;
        policy.may_control_env =
            servers.is_some_and(|names| names.iter().any(|server| server == "env_control"));
        policy.require_envelope = policy.may_create_tickets;
        let peer = match name.as_str() {
            "PROOF" => self.stock_policy(&"VERIFIER".parse()?),
            _ => self.stock_policy(name),
        };
        policy.require_proof = peer.require_proof;
        policy.transition_statuses = peer.transition_statuses;
        if policy.may_transition_tickets && policy.transition_statuses.is_none() {
            policy.transition_statuses = Some(Vec::new());
            summary.advise(format!(
                "only FIXER and VERIFIER could move tickets: to let {name}, fill its `transition_statuses`"
            ));
        }
        self.set(name, &policy)
    }

    /// Adds the entry that turns the stock agent `name`, if there is one, into one with `policy`.
    fn set(&mut self, name: &AgentName, policy: &Policy) -> Result<(), Cause> {
        let stock = serde_yaml::to_value(self.stock_policy(name))?;
        let mut fields: Mapping = serde_yaml::from_value(serde_yaml::to_value(policy)?)?;
        fields.retain(|key, value| stock.get(key) != Some(value));
        // Only an agent that may not move tickets has no list here, so the stock list can stay.
        if policy.transition_statuses.is_none() {
            fields.shift_remove("transition_statuses");
        }
        let entry = Value::from(mapping([("policy", fields.into())]));

        // Parsed alone, so that an invalid entry fails this agent and not the whole import.
        let alone = mapping([("agents", mapping([(name.as_str(), entry.clone())]).into())]);
        Config::parse(serde_yaml::to_string(&alone)?.as_bytes(), &Variables::default())?;
        self.entries.insert(name.as_str().into(), entry);
        Ok(())
    }

    fn stock_policy(&self, name: &AgentName) -> Policy {
        self.stock.agents.get(name).map(|agent| agent.policy.clone()).unwrap_or_default()
    }
}
