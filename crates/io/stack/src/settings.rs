//! The values that a stack is opened with.

use std::fmt::Debug;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use qarail_compose::Project;
use qarail_config::{Environment, Variables};
use qarail_exec::{HttpClient, Limits};
use qarail_store::Store;

/// Which stack is meant, and how its application runs.
#[derive(Debug, Clone)]
pub struct Settings<'a> {
    /// The checkout that the stack belongs to, as a real, absolute path.
    pub root: &'a Path,
    /// The folder that it is built from: the root, or another worktree.
    pub code: &'a Path,
    /// Each run has a stack of its own.
    pub run: &'a str,
    /// The configuration's `target.environment`.
    pub environment: &'a Environment,
}

impl Settings<'_> {
    pub(crate) fn project(&self) -> Project {
        Project::new(self.root, self.run)
    }
}

/// What every stack on this machine works with.
#[derive(Debug, Clone)]
pub struct Host<'a> {
    /// The environment variables for the programs that are started.
    pub variables: &'a Variables,
    /// Holds the stacks' records. Their locks and generated files are in its folder.
    pub store: &'a Store,
    /// Asks an API whether it is up.
    pub http: &'a HttpClient,
    /// Keeps the stacks' passwords out of logs and errors.
    pub redactor: Arc<dyn Redact>,
}

impl Host<'_> {
    /// The status with which the API at `url` answers its health path, if it answers.
    pub(crate) async fn ask_health(
        &self,
        url: &str,
        environment: &Environment,
    ) -> Option<http::StatusCode> {
        const LIMITS: Limits = Limits::new(Duration::from_secs(3), 1024);
        let path = environment.health_path().trim_start_matches('/');
        let request = http::Request::get(format!("{url}/{path}")).body(Vec::new()).ok()?;
        let response = self.http.send(request, LIMITS).await.ok()?;
        Some(response.status())
    }
}

/// Takes credentials out of text.
pub trait Redact: Debug + Send + Sync {
    /// Masks `secret` from now on.
    fn learn(&self, secret: &str);

    /// `text` without credentials.
    fn redact(&self, text: &str) -> String;
}
