//! The values that a stack is opened with.

use std::fmt::Debug;
use std::path::Path;
use std::sync::Arc;

use qarail_compose::Project;
use qarail_config::{Environment, Variables};
use qarail_exec::HttpClient;
use qarail_store::Store;

/// Which stack is meant, and how its application runs.
#[derive(Debug, Clone)]
pub struct Settings<'a> {
    /// The folder that the application is built from, as a real, absolute path.
    pub root: &'a Path,
    /// Each run has a stack of its own.
    pub run: &'a str,
    /// The configuration's `target.environment`.
    pub environment: &'a Environment,
    /// The folders under the root in which a fixture's command may look for its files.
    pub backend_folders: &'a [String],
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

/// Takes credentials out of text.
pub trait Redact: Debug + Send + Sync {
    /// Masks `secret` from now on.
    fn learn(&self, secret: &str);

    /// `text` without credentials.
    fn redact(&self, text: &str) -> String;
}
