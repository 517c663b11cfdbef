//! The `vcs` section: where branches and pull requests go.

use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{ConfigError, Variables, WebUrl};

/// Just inside what common clients wait, so that the agent hears which program stalled.
const DEFAULT_TIMEOUT_S: NonZeroU16 = NonZeroU16::new(45).unwrap();

/// Where branches and pull requests go.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Vcs {
    /// Who hosts pull requests. `QARAIL_VCS` overrides it.
    pub backend: VcsBackend,
    /// The git remote that branches are pushed to.
    pub remote: String,
    /// The forge's API; by default `GITHUB_API_URL`, `GITLAB_API_URL` or `GITEA_API_URL`, else
    /// derived from the remote.
    pub api_url: Option<WebUrl>,
    /// `owner/name`, or on GitLab a whole path or a number; by default derived from the remote, or on
    /// GitHub `GITHUB_REPOSITORY`.
    pub repository: Option<String>,
    /// Run the repository's git hooks, and with them any code that an agent has written.
    pub run_hooks: bool,
    /// Let agents push without the repository's `pre-push` hook, where hooks do not run.
    pub skip_pre_push_hook: bool,
    /// Files, folders or globs that agents may read although git ignores them.
    pub read_ignored: Vec<String>,
    /// How many seconds one run of git may take, with its signer, hook or transfer.
    pub timeout_s: NonZeroU16,
}

impl Default for Vcs {
    fn default() -> Self {
        Self {
            backend: VcsBackend::default(),
            remote: "origin".to_owned(),
            api_url: None,
            repository: None,
            run_hooks: false,
            skip_pre_push_hook: false,
            read_ignored: Vec::new(),
            timeout_s: DEFAULT_TIMEOUT_S,
        }
    }
}

impl Vcs {
    pub(crate) fn apply_variables(&mut self, variables: &Variables) -> Result<(), ConfigError> {
        if let Some(backend) = variables.choice("QARAIL_VCS")? {
            self.backend = backend;
        }
        if self.repository.is_none() && self.backend == VcsBackend::Github {
            self.repository = variables.get("QARAIL_GITHUB_REPOSITORY").map(str::to_owned);
        }
        if self.api_url.is_none() {
            self.api_url = api_from_variables(self.backend.as_str(), variables)?;
        }
        Ok(())
    }
}

/// The API that the environment names for the host `backend`.
pub(crate) fn api_from_variables(
    backend: &str,
    variables: &Variables,
) -> Result<Option<WebUrl>, ConfigError> {
    let name = match backend {
        "github" => "QARAIL_GITHUB_API_URL",
        "gitlab" => "QARAIL_GITLAB_API_URL",
        "gitea" => "QARAIL_GITEA_API_URL",
        _ => return Ok(None),
    };
    WebUrl::from_variable(variables, name)
}

/// Who hosts pull requests.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum VcsBackend {
    /// Nobody: `open_pr` applies every rule and records the branch. This is the default.
    #[default]
    Local,
    /// GitHub or GitHub Enterprise.
    Github,
    /// GitLab.
    Gitlab,
    /// Gitea.
    Gitea,
    /// Forgejo, which has the API of Gitea.
    Forgejo,
}

impl VcsBackend {
    /// The name of the API that it speaks.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Github => "github",
            Self::Gitlab => "gitlab",
            Self::Gitea | Self::Forgejo => "gitea",
        }
    }
}
