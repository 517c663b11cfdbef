//! A project whose tracker is the local one, a fake Jira, GitHub or GitLab, or a real Gitea.
#![expect(clippy::unwrap_used, reason = "a request that a fake cannot read should fail the test")]

mod fake;
mod github;
mod gitlab;
mod jira;
mod site;
mod stress;

use std::path::Path;

use anyhow::Result;
use qarail_context::{Context, Options};

pub use self::fake::{Fake, Fault};
pub use self::site::{Issue, Site};
pub use self::stress::Stress;
pub(crate) use self::stress::check_ledgers;
use crate::{Gitea, Launch, Scratch};

/// The one token that all fakes accept.
const TOKEN: &str = "fake-t0ken";

/// Where tickets are kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are the values of `tracker.backend`")]
pub enum Backend {
    Local,
    Jira,
    GitHub,
    GitLab,
    Gitea,
}

impl Backend {
    /// Those whose data a test can reach through [`Fake::site`].
    pub const FAKED: [Self; 3] = [Self::Jira, Self::GitHub, Self::GitLab];

    /// For a test of what every backend has to do.
    pub fn all() -> Vec<Self> {
        [vec![Self::Local], Self::hosted()].concat()
    }

    /// Those that are reached over HTTP.
    pub fn hosted() -> Vec<Self> {
        let mut hosted = Self::FAKED.to_vec();
        if Gitea::is_installed() {
            hosted.push(Self::Gitea);
        }
        hosted
    }

    /// The project of ordinary tickets.
    pub fn public_project(self) -> &'static str {
        match self {
            Self::Local => "QA",
            // This is a keyword of Jira's queries, so it only works if it is quoted.
            Self::Jira => "IN",
            Self::GitHub | Self::Gitea => "shop/api",
            Self::GitLab => "shop/web/api",
        }
    }

    /// The project of security tickets.
    pub fn restricted_project(self) -> &'static str {
        match self {
            Self::Local | Self::Jira => "SEC",
            Self::GitHub | Self::Gitea => "shop/vault",
            Self::GitLab => "shop/web/vault",
        }
    }

    /// The key of the ticket `number` in `project`.
    pub fn key(self, project: &str, number: usize) -> String {
        match self {
            Self::Local | Self::Jira => format!("{project}-{number}"),
            Self::GitHub | Self::GitLab | Self::Gitea => format!("{project}#{number}"),
        }
    }
}

/// A scratch project, and the fake that its `qarail.yaml` points to.
#[derive(Debug)]
#[expect(missing_docs, reason = "the fields are named after their types")]
pub struct Rig {
    pub backend: Backend,
    pub scratch: Scratch,
    pub fake: Fake,
}

impl Rig {
    /// The credentials for all fakes. With a token in every variable, `gh` is never asked for one.
    pub const VARIABLES: [(&str, &str); 5] = [
        ("JIRA_EMAIL", "bot@shop.test"),
        ("JIRA_API_TOKEN", TOKEN),
        ("GITHUB_TOKEN", TOKEN),
        ("GITLAB_TOKEN", TOKEN),
        ("GITEA_TOKEN", TOKEN),
    ];

    /// A project with a public and a restricted project on `backend`, and no other settings.
    pub async fn new(backend: Backend) -> Result<Self> {
        Self::with_config(backend, "").await
    }

    /// `more` follows the tracker's own settings, so an indented line adds to those.
    pub async fn with_config(backend: Backend, more: &str) -> Result<Self> {
        let fake = Fake::start(backend).await?;
        let connection = match backend {
            Backend::Local => "backend: local".to_owned(),
            Backend::Jira => format!("backend: jira\n  base_url: {}", fake.url),
            Backend::GitHub => format!("backend: github\n  api_url: {}", fake.url),
            Backend::GitLab => format!("backend: gitlab\n  api_url: {}/api/v4", fake.url),
            Backend::Gitea => format!("backend: gitea\n  api_url: {}/api/v1", fake.url),
        };
        let config = format!(
            "tracker:\n  {connection}\n  project: {}\n  security_project: {}\n{more}\n",
            backend.public_project(),
            backend.restricted_project(),
        );
        Ok(Self { backend, scratch: Scratch::with_config(&config)?, fake })
    }

    /// Prepares to start the server `program` for `agent`, with the fakes' credentials.
    pub fn server(&self, program: impl AsRef<Path>, agent: &str) -> Launch {
        self.scratch.server(program.as_ref()).agent(agent).envs(Self::VARIABLES)
    }

    /// The same project, for calls from Rust as `SOLO`.
    pub fn context(&self) -> Result<Context> {
        let variables: qarail_config::Variables = Self::VARIABLES.into_iter().collect();
        let options = Options::builder()
            .root(self.scratch.root())
            .state(self.scratch.state())
            .agent("SOLO")
            .variables(variables)
            .build();
        Ok(Context::open(options)?)
    }

    /// The key of the public project's ticket `number`.
    pub fn key(&self, number: usize) -> String {
        self.backend.key(self.backend.public_project(), number)
    }
}
