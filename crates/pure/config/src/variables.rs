//! The environment variables, handed in as values.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{DeserializeOwned, IntoDeserializer};

use crate::ConfigError;

/// The settings that have several names. qarail's own comes first, and the first that is set wins.
const NAMES: &[&[&str]] = &[
    &["QARAIL_DOCKER_BIN", "QAAS_DOCKER_BIN"],
    &["QARAIL_IMPORT_TARGET", "QAAS_TARGET"],
    &["QARAIL_PASSWORD", "QAAS_PASSWORD"],
    &["QARAIL_TARGET_BASE_URL", "QAAS_TARGET_BASE_URL"],
    &["QARAIL_TARGET_TOKEN", "QAAS_TARGET_TOKEN"],
    &["QARAIL_TRACKER", "QAAS_TRACKER"],
    &["QARAIL_TRACKER_DRY_RUN", "QAAS_TRACKER_DRY_RUN"],
    &["QARAIL_VCS", "QAAS_VCS"],
    // Hosts
    &["QARAIL_GITEA_API_URL", "GITEA_API_URL"],
    &["QARAIL_GITEA_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN"],
    &["QARAIL_GITHUB_API_URL", "GITHUB_API_URL"],
    &["QARAIL_GITHUB_DEFAULT_BRANCH", "GITHUB_DEFAULT_BRANCH"],
    &["QARAIL_GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
    &["QARAIL_GITHUB_REPOSITORY", "GITHUB_REPOSITORY"],
    &["QARAIL_GITHUB_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"],
    &["QARAIL_GITLAB_API_URL", "GITLAB_API_URL", "CI_API_V4_URL"],
    &["QARAIL_GITLAB_TOKEN", "GITLAB_TOKEN"],
    &["QARAIL_JIRA_API_TOKEN", "JIRA_API_TOKEN"],
    &["QARAIL_JIRA_API_URL", "JIRA_API_URL"],
    &["QARAIL_JIRA_BASE_URL", "JIRA_BASE_URL"],
    &["QARAIL_JIRA_EMAIL", "JIRA_EMAIL"],
    &["QARAIL_JIRA_ISSUE_TYPE", "JIRA_ISSUE_TYPE"],
    &["QARAIL_JIRA_PROJECT_KEY", "JIRA_PROJECT_KEY"],
    &["QARAIL_JIRA_SECURITY_PROJECT_KEY", "JIRA_SECURITY_PROJECT_KEY"],
    // An orchestrator
    &["QARAIL_FLOW_AGENT_ID", "ROBOCO_AGENT_ID"],
    &["QARAIL_FLOW_AGENT_ROLE", "ROBOCO_AGENT_ROLE"],
    &["QARAIL_FLOW_AGENT_TEAM", "ROBOCO_AGENT_TEAM"],
    &["QARAIL_FLOW_AGENT_TOKEN", "ROBOCO_AGENT_TOKEN"],
    &["QARAIL_FLOW_MANIFEST", "ROBOCO_TOOL_MANIFEST_PATH"],
    &["QARAIL_FLOW_SLOW_TIMEOUT_SECONDS", "ROBOCO_FLOW_VERB_SLOW_TIMEOUT_SECONDS"],
    &["QARAIL_FLOW_TIMEOUT_SECONDS", "ROBOCO_FLOW_VERB_TIMEOUT_SECONDS"],
    &["QARAIL_FLOW_URL", "ROBOCO_ORCHESTRATOR_URL"],
];

/// Environment variables, as a value. Its `Debug` form shows no contents.
#[derive(Clone, Default)]
pub struct Variables(BTreeMap<String, String>);

impl Variables {
    /// The value of `name`. A blank one counts as unset, and so does `${NAME}`, which some MCP
    /// clients pass on when they have nothing to put in its place.
    ///
    /// Where a `QARAIL_` name is unset, the other names of that setting stand in for it. The reverse
    /// never holds, so an application whose `token_env` is `GITEA_TOKEN` is not sent the forge's token.
    pub fn get(&self, name: &str) -> Option<&str> {
        Self::names(name).into_iter().find_map(|name| self.exactly(name))
    }

    /// `name`, and then the names that stand in for it.
    pub fn names(name: &str) -> Vec<&str> {
        match NAMES.iter().find(|names| names[0] == name) {
            Some(names) => names.to_vec(),
            None => vec![name],
        }
    }

    /// qarail's own name for the setting that a vendor calls `name`.
    pub fn own_name(name: &str) -> &str {
        NAMES.iter().find(|names| names.contains(&name)).map_or(name, |names| names[0])
    }

    /// The name under which the setting `name` was given, which is the one for a message about it.
    pub fn name_in_use<'n>(&self, name: &'n str) -> &'n str {
        let names = Self::names(name);
        let set = names.iter().find(|name| self.exactly(name).is_some());
        let blank = names.iter().find(|name| self.0.contains_key(**name));
        set.or(blank).unwrap_or(&name)
    }

    fn exactly(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| Self::counts(value))
    }

    /// Whether a variable with this value counts as set.
    pub fn counts(value: &str) -> bool {
        let is_unexpanded = value.starts_with("${") && value.ends_with('}');
        !is_unexpanded && !value.trim().is_empty()
    }

    /// Whether the switch `name` is on, in any case. Unset is off; `None` is a value that says neither.
    pub fn switch(&self, name: &str) -> Option<bool> {
        match self.get(name).unwrap_or("off").trim().to_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => Some(true),
            "0" | "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }

    /// The variant of the enum `T` that the variable `name` names in any case, if it is set.
    pub(crate) fn choice<T: DeserializeOwned>(
        &self,
        name: &'static str,
    ) -> Result<Option<T>, ConfigError> {
        let Some(value) = self.get(name) else { return Ok(None) };
        T::deserialize(value.trim().to_lowercase().into_deserializer()).map(Some).map_err(
            |cause: serde::de::value::Error| ConfigError::variable(self.name_in_use(name), cause),
        )
    }

    /// Every variable that is set.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.keys().filter_map(|name| Some((name.as_str(), self.exactly(name)?)))
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Variables {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        Self(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
