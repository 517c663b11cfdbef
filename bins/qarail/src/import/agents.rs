//! From `agents/*.yaml` to entries under `agents`. No agent comes out with more than it had.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use qarail_config::{Config, Variables};
use qarail_context::ToolError;
use qarail_policy::{AgentName, Policy};
use serde_yaml::{Mapping, Value};

use super::account::{Account, quoted};
use super::folder::{self, Cause};
use super::yaml::{self, as_meant, mapping, plain};

/// The agents that the original has without a file, and qarail does not.
pub(super) const BUILT_IN: &str =
    "ARCHITECT AUDITOR BROWSER DBA GUIDE LOAD MAPPER REPORTER REVIEWER SOCKET SYNTHESIZER";

/// `overrides` is the `agents` section of `overrides.yaml`.
pub(super) fn convert<'a>(
    files: impl Iterator<Item = &'a PathBuf>,
    overrides: Option<&Value>,
    account: &mut Account,
) -> Result<Mapping, ToolError> {
    let stock = Config::parse(b"", &Variables::default())?;
    let mut agents = Agents { stock, entries: Mapping::new(), unused: BTreeSet::new() };
    let overrides = overrides.and_then(Value::as_mapping).cloned().unwrap_or_default();
    let switches: BTreeMap<AgentName, bool> = (overrides.iter())
        .filter_map(|(name, settings)| Some((plain(name).parse().ok()?, is_enabled(settings)?)))
        .collect();

    let mut last = None;
    for file in files {
        last = file.parent();
        let mut name = folder::stem(file).parse();
        let added = yaml::read(file).and_then(|settings| {
            if let Some(given) = settings.get("name") {
                name = Ok(plain(given).parse()?);
            }
            let name = name.clone()?;
            agents.add(&name, settings, switches.get(&name).copied(), file, account)
        });
        match (added, name) {
            (Ok(()), _) => {}
            (Err(cause), Err(_)) => account.skip(file, cause),
            // Left out, it would be the stock agent of that name, which may do more.
            (Err(cause), Ok(name)) => {
                account.skip(file, format_args!("{cause}; so {name} may only read"));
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
    if let Some(folder) = last.filter(|_| !agents.unused.is_empty()) {
        let keys = quoted(agents.unused);
        account.leave(folder, format_args!("qarail runs no agents, so it has no {keys}"));
    }
    Ok(agents.entries)
}

fn is_enabled(settings: &Value) -> Option<bool> {
    as_meant(settings.get("enabled")?).as_bool()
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
        account: &mut Account,
    ) -> Result<(), Cause> {
        if self.entries.contains_key(name.as_str()) {
            return Err("another file has the same `name`".into());
        }
        let keys = settings.keys().map(plain);
        self.unused.extend(keys.filter(|key| !["name", "policy", "enabled"].contains(&&**key)));
        let settings = Value::from(settings);
        if !switch.or(is_enabled(&settings)).unwrap_or(true) {
            account.leave(file, format_args!("{name} is disabled, so it may only read"));
            return self.set(name, &Policy::default());
        }

        let mut fields = settings.get("policy").cloned().unwrap_or_else(|| Mapping::new().into());
        for value in fields.as_mapping_mut().into_iter().flat_map(Mapping::values_mut) {
            *value = as_meant(value);
        }
        let mut policy: Policy = serde_path_to_error::deserialize(fields)?;
        // The original had no field for these: it decided by the agent's servers and its name.
        let servers: Option<Vec<String>> = serde_yaml::from_value(settings["mcp_servers"].clone())?;
        policy.may_control_env = servers.is_some_and(|it| it.iter().any(|it| it == "env_control"));
        policy.require_envelope = policy.may_create_tickets;
        let peer = match name.as_str() {
            "PROOF" => self.stock_policy(&"VERIFIER".parse()?),
            _ => self.stock_policy(name),
        };
        policy.require_proof = peer.require_proof;
        policy.transition_statuses = peer.transition_statuses;
        if policy.may_transition_tickets && policy.transition_statuses.is_none() {
            policy.transition_statuses = Some(Vec::new());
            account.advise(format!(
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
        // Lifting the list is of no use to an agent that may not move tickets.
        if policy.transition_statuses.is_none() {
            fields.shift_remove("transition_statuses");
        }
        let entry = Value::from(mapping([("policy", fields.into())]));

        let alone = mapping([("agents", mapping([(name.as_str(), entry.clone())]).into())]);
        Config::parse(serde_yaml::to_string(&alone)?.as_bytes(), &Variables::default())?;
        self.entries.insert(name.as_str().into(), entry);
        Ok(())
    }

    fn stock_policy(&self, name: &AgentName) -> Policy {
        self.stock.agents.get(name).map(|agent| agent.policy.clone()).unwrap_or_default()
    }
}
