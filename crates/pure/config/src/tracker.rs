//! The `tracker` section: where tickets go.

use std::collections::HashMap;

use qarail_policy::ticket::Status;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{ConfigError, Variables, Vcs, WebUrl};

/// Where tickets go.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tracker {
    /// Who keeps the tickets. `QAAS_TRACKER` overrides it.
    pub backend: TrackerBackend,
    /// The project for ordinary findings: on the local tracker `QA` by default, on Jira
    /// `JIRA_PROJECT_KEY`. On GitHub it is a repository, `owner/name`.
    pub project: Option<String>,
    /// The project for restricted findings: on the local tracker `SEC` by default, on Jira
    /// `JIRA_SECURITY_PROJECT_KEY`. On GitHub it is a private repository.
    pub security_project: Option<String>,
    /// Jira's site; by default `JIRA_BASE_URL`.
    pub base_url: Option<WebUrl>,
    /// The API. On Jira by default `JIRA_API_URL`, else the site; on GitHub `vcs.api_url`, else
    /// `GITHUB_API_URL`, else that of github.com.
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
        if let Some(backend) = variables.choice("QAAS_TRACKER")? {
            self.backend = backend;
        }
        match self.backend {
            TrackerBackend::Local => {}
            TrackerBackend::Github => {
                if self.api_url.is_none() {
                    self.api_url = vcs.api_url.clone();
                }
                default_url(&mut self.api_url, variables, "GITHUB_API_URL")?;
            }
            TrackerBackend::Jira => {
                default_text(&mut self.project, variables, "JIRA_PROJECT_KEY");
                default_text(&mut self.security_project, variables, "JIRA_SECURITY_PROJECT_KEY");
                default_text(&mut self.issue_type, variables, "JIRA_ISSUE_TYPE");
                default_url(&mut self.base_url, variables, "JIRA_BASE_URL")?;
                default_url(&mut self.api_url, variables, "JIRA_API_URL")?;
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
    /// qarail's own store.
    #[default]
    Local,
    /// Jira Cloud.
    Jira,
    /// GitHub Issues.
    Github,
}
