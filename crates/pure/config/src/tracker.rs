//! The `tracker` section: where tickets go.

use std::collections::HashMap;

use qarail_policy::ticket::Status;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::vcs::api_from_variables;
use crate::{ConfigError, Variables, Vcs, VcsBackend, WebUrl};

/// Where tickets go.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tracker {
    /// Who keeps the tickets. `QARAIL_TRACKER` overrides it.
    pub backend: TrackerBackend,
    /// The project for ordinary findings: on the local tracker `QA` by default, on Jira
    /// `JIRA_PROJECT_KEY`. On the others it is a repository, `owner/name`.
    pub project: Option<String>,
    /// The project for restricted findings: on the local tracker `SEC` by default, on Jira
    /// `JIRA_SECURITY_PROJECT_KEY`. On the others it is a private repository.
    pub security_project: Option<String>,
    /// Jira's site; by default `JIRA_BASE_URL`.
    pub base_url: Option<WebUrl>,
    /// The API. On Jira by default `JIRA_API_URL`, else the site. On the others it is found as
    /// `vcs.api_url` is.
    pub api_url: Option<WebUrl>,
    /// Jira's issue type; by default `JIRA_ISSUE_TYPE`, else `Bug`.
    pub issue_type: Option<String>,
    /// Jira components for a ticket whose envelope suggests none that the project has.
    pub components: Vec<String>,
    /// More Jira fields for each new ticket, by id or name, with values as Jira's API takes them.
    pub fields: Map<String, Value>,
    /// Jira's name for a status, where the workflow has an unusual one.
    pub statuses: HashMap<Status, String>,
}

impl Tracker {
    pub(crate) fn apply_variables(
        &mut self,
        variables: &Variables,
        vcs: &Vcs,
    ) -> Result<(), ConfigError> {
        if let Some(backend) = variables.choice("QARAIL_TRACKER")? {
            self.backend = backend;
        }
        match self.backend {
            TrackerBackend::Local => {}
            TrackerBackend::Jira => {
                default_text(&mut self.project, variables, "QARAIL_JIRA_PROJECT_KEY");
                default_text(
                    &mut self.security_project,
                    variables,
                    "QARAIL_JIRA_SECURITY_PROJECT_KEY",
                );
                default_text(&mut self.issue_type, variables, "QARAIL_JIRA_ISSUE_TYPE");
                default_url(&mut self.base_url, variables, "QARAIL_JIRA_BASE_URL")?;
                default_url(&mut self.api_url, variables, "QARAIL_JIRA_API_URL")?;
            }
            backend => {
                // Another vendor's API must not be sent this one's token.
                let is_same_host = vcs.backend.as_str() == backend.as_str()
                    || (vcs.backend == VcsBackend::Local && backend == TrackerBackend::Github);
                if self.api_url.is_none() && is_same_host {
                    self.api_url = vcs.api_url.clone();
                }
                if self.api_url.is_none() {
                    self.api_url = api_from_variables(backend.as_str(), variables)?;
                }
            }
        }
        Ok(())
    }
}

/// Takes `setting` from the variable `name`, unless the file has set it.
fn default_text(setting: &mut Option<String>, variables: &Variables, name: &str) {
    if setting.is_none() {
        *setting = variables.get(name).map(|value| value.trim().to_owned());
    }
}

/// Like [`default_text`], for an address.
fn default_url(
    setting: &mut Option<WebUrl>,
    variables: &Variables,
    name: &'static str,
) -> Result<(), ConfigError> {
    if setting.is_none() {
        *setting = WebUrl::from_variable(variables, name)?;
    }
    Ok(())
}

/// Who keeps the tickets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TrackerBackend {
    /// qarail's own store. This is the default.
    #[default]
    Local,
    /// Jira Cloud.
    Jira,
    /// GitHub Issues.
    Github,
    /// GitLab's issues.
    Gitlab,
    /// Gitea's issues.
    Gitea,
    /// Forgejo's issues, which have the API of Gitea's.
    Forgejo,
}

impl TrackerBackend {
    /// The name of the API that it speaks.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Jira => "jira",
            Self::Github => "github",
            Self::Gitlab => "gitlab",
            Self::Gitea | Self::Forgejo => "gitea",
        }
    }
}
