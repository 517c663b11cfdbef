//! A project whose tracker is the local one, a fake Jira or a fake GitHub.
//!
//! `cargo xtask stress` and the tests of the `qarail` command use this module too.
#![allow(dead_code, reason = "each of its users needs only a part")]
#![allow(clippy::unwrap_used, clippy::panic, reason = "a broken fake is a broken test")]

pub(crate) mod fake;
mod github;
mod jira;
pub(crate) mod stress;

use std::path::Path;

use anyhow::Result;
use qarail_context::{Context, Options};
use qarail_testkit::{Launch, Scratch};

use self::fake::{Fake, TOKEN};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Backend {
    Local,
    Jira,
    GitHub,
}

impl Backend {
    pub(crate) const ALL: [Self; 3] = [Self::Local, Self::Jira, Self::GitHub];
    pub(crate) const HOSTED: [Self; 2] = [Self::Jira, Self::GitHub];

    /// The public project and the restricted one. `IN` is a keyword of Jira's queries.
    pub(crate) fn projects(self) -> [&'static str; 2] {
        match self {
            Self::Local => ["QA", "SEC"],
            Self::Jira => ["IN", "SEC"],
            Self::GitHub => ["shop/api", "shop/vault"],
        }
    }

    pub(crate) fn key(self, project: &str, number: usize) -> String {
        format!("{project}{}{number}", if self == Self::GitHub { '#' } else { '-' })
    }
}

pub(crate) struct Rig {
    pub(crate) backend: Backend,
    pub(crate) scratch: Scratch,
    pub(crate) fake: Fake,
}

impl Rig {
    pub(crate) async fn new(backend: Backend) -> Result<Self> {
        Self::with_config(backend, "").await
    }

    /// `more` follows the tracker's own settings, so an indented line adds to those.
    pub(crate) async fn with_config(backend: Backend, more: &str) -> Result<Self> {
        let fake = Fake::start(backend).await?;
        let ([public, restricted], url) = (backend.projects(), &fake.url);
        let own = match backend {
            Backend::Local => "backend: local".to_owned(),
            Backend::Jira => format!("backend: jira\n  base_url: {url}"),
            Backend::GitHub => format!("backend: github\n  api_url: {url}"),
        };
        let config = format!(
            "tracker:\n  {own}\n  project: {public}\n  security_project: {restricted}\n{more}\n"
        );
        Ok(Self { backend, scratch: Scratch::with_config(&config)?, fake })
    }

    /// With a token in every variable, no `gh` login is ever asked for.
    pub(crate) const VARIABLES: [(&str, &str); 3] =
        [("JIRA_EMAIL", "bot@shop.test"), ("JIRA_API_TOKEN", TOKEN), ("GITHUB_TOKEN", TOKEN)];

    pub(crate) fn server(&self, program: impl AsRef<Path>, agent: &str) -> Launch {
        self.scratch.server(program.as_ref()).agent(agent).envs(Self::VARIABLES)
    }

    /// The same project, for calls from Rust as `SOLO`.
    pub(crate) fn context(&self) -> Result<Context> {
        let variables: qarail_config::Variables = Self::VARIABLES.into_iter().collect();
        let options =
            Options::builder().root(self.scratch.root()).state(self.scratch.state()).agent("SOLO");
        Ok(Context::open(options.variables(variables).build())?)
    }

    /// The key of the public project's ticket `number`.
    pub(crate) fn key(&self, number: usize) -> String {
        self.backend.key(self.backend.projects()[0], number)
    }
}
