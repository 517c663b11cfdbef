//! The agents that take part in the flow, and their roles.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use qarail_config::{Config, Flow};
use qarail_policy::{Agent, AgentName};

use crate::Role;

/// The agents that share tasks, and the settings that they work under.
#[derive(Debug, Clone)]
pub struct Team {
    pub(crate) roles: BTreeMap<AgentName, Role>,
    pub(crate) settings: Flow,
}

impl Team {
    /// The team that `config` describes.
    pub fn new(config: &Config) -> Self {
        let roles = config.flow_roles().map(|(name, role)| (name.clone(), role)).collect();
        Self { roles, settings: config.flow.clone() }
    }

    /// How long an agent may be silent and keep its claims.
    pub fn lease(&self) -> SignedDuration {
        SignedDuration::from_secs(self.settings.lease_s.get().into())
    }

    /// The agents that a manager in `role` may hand subtasks to.
    pub fn reports(&self, role: Role) -> impl Iterator<Item = &AgentName> {
        self.in_role(self.role_under(role))
    }

    pub(crate) fn role_under(&self, role: Role) -> Role {
        if role == Role::MainPm && self.has(Role::CellPm) { Role::CellPm } else { Role::Developer }
    }

    pub(crate) fn has(&self, role: Role) -> bool {
        self.in_role(role).next().is_some()
    }

    fn in_role(&self, role: Role) -> impl Iterator<Item = &AgentName> {
        self.roles.iter().filter(move |(_, held)| **held == role).map(|(name, _)| name)
    }
}

/// An agent with a part in the task flow.
#[derive(Debug, Clone)]
pub struct Member {
    /// The name under which it holds tasks.
    pub name: AgentName,
    /// The `flow_role` that the config gives it.
    pub role: Role,
    /// Copied from its policy, so that hints never advise a call that policy would deny.
    pub(crate) may_open_pr: bool,
}

impl Member {
    /// `agent` as a member, if `config` gives it a role.
    pub fn find(config: &Config, agent: &Agent) -> Option<Self> {
        let role = config.agents.get(agent.name())?.flow_role?;
        Some(Self { name: agent.name().clone(), role, may_open_pr: agent.policy().may_open_pr })
    }

    /// Whether it plans and delegates, and so may hold several tasks at once.
    pub fn is_manager(&self) -> bool {
        crate::table::MANAGERS.contains(&self.role)
    }
}
