//! An agent: a name and a policy.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Policy;

/// An agent and the policy that binds it.
#[derive(Debug, Clone)]
pub struct Agent {
    name: AgentName,
    policy: Policy,
    is_operator: bool,
}

impl Agent {
    /// Binds `name` to `policy`, whose layout tokens should already be expanded.
    pub fn new(name: AgentName, policy: Policy) -> Self {
        Self { name, policy, is_operator: false }
    }

    /// The person who runs the `qarail` command. They may resolve a ticket without proof.
    pub fn operator() -> Self {
        let policy = Policy {
            may_control_env: true,
            may_create_tickets: true,
            max_tickets_per_run: u32::MAX,
            may_transition_tickets: true,
            ..Policy::default()
        };
        Self { name: AgentName("OPERATOR".to_owned()), policy, is_operator: true }
    }

    /// Whether it stands for the person who runs the `qarail` command.
    pub fn is_operator(&self) -> bool {
        self.is_operator
    }

    /// The name under which its actions are recorded.
    pub fn name(&self) -> &AgentName {
        &self.name
    }

    /// The policy that its actions are judged under.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }
}

/// An agent's name, such as `FIXER`. Parsing ignores case and reads `-` as `_`.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
pub struct AgentName(String);

impl AgentName {
    /// The name, in upper case.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Text that is not an [`AgentName`].
#[derive(Debug, Clone, thiserror::Error)]
#[error("`{0}` is not an agent name: use a letter, then up to 63 letters, digits or underscores")]
pub struct InvalidAgentName(String);

impl FromStr for AgentName {
    type Err = InvalidAgentName;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.trim().to_ascii_uppercase().replace('-', "_");
        let valid = name.len() <= 64
            && name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if valid { Ok(Self(name)) } else { Err(InvalidAgentName(text.to_owned())) }
    }
}

impl TryFrom<String> for AgentName {
    type Error = InvalidAgentName;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for AgentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_have_one_spelling() {
        assert_eq!(" be-dev-1 ".parse::<AgentName>().unwrap().as_str(), "BE_DEV_1");
        for bad in ["", "1ST", "A B", "FIXÉR", &"A".repeat(65)] {
            assert!(bad.parse::<AgentName>().is_err(), "{bad}");
        }
    }
}
