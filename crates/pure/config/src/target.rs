//! The `target` section: the layout of the project, and how its tests are run.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Auth, Environment};

/// The application under test.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Target {
    /// A short name, which tickets carry as the label `repo-NAME`.
    pub name: Option<String>,
    /// Its checkout, relative to the root; by default the root itself.
    pub root: Option<String>,
    /// What it is, for people.
    pub description: String,
    /// Where its repository is hosted, for people.
    pub repo_url: Option<String>,
    /// The branch that pull requests go to; by default the repository's own.
    pub default_branch: Option<String>,
    /// Where its parts are.
    pub layout: Layout,
    /// Budgets that bind every agent, in place of the stock ones.
    pub diff_budget: DiffBudget,
    /// How it runs.
    pub environment: Environment,
    /// How to log in to it.
    pub auth: Auth,
    /// The test commands, by name. With none, the runner is recognised.
    pub tests: BTreeMap<String, TestCommand>,
    /// Variables for those commands. They must hold no credentials.
    pub test_env: BTreeMap<String, String>,
    /// What tests and an application that run on this machine may reach.
    pub confinement: Confinement,
}

/// A command that runs tests, without a shell.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TestCommand {
    /// The Compose service in whose container it runs. With none it runs on this machine, confined.
    pub service: Option<String>,
    /// The program and its arguments. An agent's selector replaces `{selector}`, or else comes last.
    /// With none, the runner is recognised.
    pub command: Vec<String>,
    /// Where in the repository it runs, if it has no service; by default at the top.
    pub folder: Option<String>,
    /// A command that runs in each tree before the tests, such as a build, if they have no service.
    pub setup: Vec<String>,
    /// Where it writes JUnit reports: a file, a folder or a glob. A known runner needs none.
    pub junit: Option<String>,
    /// How long one run may take, in seconds; by default 300 in a container, and 1800 otherwise.
    pub timeout_s: Option<NonZeroU32>,
}

/// What tests and an application that run on this machine may reach, beyond their own tree and the installed tools.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Confinement {
    /// Whether they may use the network, and so reach this machine's own servers too.
    pub network: bool,
    /// Files and folders that they may read. A relative path names an ignored one in the checkout.
    pub read: Vec<String>,
    /// Files and folders outside the checkout that they may write.
    pub write: Vec<String>,
    /// The names of variables that are passed on to them.
    pub variables: Vec<String>,
    /// Whether agents may run code on a machine that offers no confinement.
    pub allow_unconfined: bool,
}

/// Where the target's parts are, relative to the root.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Layout {
    /// The folders that `$backend` stands for in a policy.
    pub backend: Vec<String>,
    /// The folders that `$frontend` stands for.
    pub frontend: Vec<String>,
    /// The folders that `$tests` stands for.
    pub tests: Vec<String>,
    /// The folders that `$migrations` stands for.
    pub migrations: Vec<String>,
    /// The folders that `$docs` stands for.
    pub docs: Vec<String>,
    /// The published OpenAPI document; by default `openapi.yaml`.
    spec: Option<String>,
    /// The file that says who owns what, for people.
    pub ownership: Option<String>,
    /// Names of folders that searches skip, beside those that git ignores.
    pub exclude: Vec<String>,
}

impl Layout {
    /// The published OpenAPI document.
    pub fn spec(&self) -> &str {
        self.spec.as_deref().unwrap_or("openapi.yaml")
    }

    /// Whether the configuration names that document, so that it has to exist.
    pub fn names_spec(&self) -> bool {
        self.spec.is_some()
    }

    /// Each token that a policy may use, with the folders that it stands for.
    pub(crate) fn tokens(&self) -> [(&'static str, &[String]); 5] {
        [
            ("$backend", &self.backend),
            ("$frontend", &self.frontend),
            ("$tests", &self.tests),
            ("$migrations", &self.migrations),
            ("$docs", &self.docs),
        ]
    }
}

/// Budgets that suit this target. An agent may be given smaller ones of its own.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DiffBudget {
    /// The most files that one branch may change.
    pub max_diff_files: Option<u32>,
    /// The most lines that one branch may add and remove.
    pub max_diff_lines: Option<u32>,
}
