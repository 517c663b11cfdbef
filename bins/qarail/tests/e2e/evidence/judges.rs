//! The two judges of a contract: the server's live check, and pytest on a generated test.

use anyhow::Result;
use qarail_testkit::{Client, Python, Scratch, Server, text};
use serde_json::Value;

use crate::programs;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Passes,
    Fails,
    Unable,
}

pub(super) struct Judges<'a> {
    pub(super) client: Client,
    /// The variables that pytest gets.
    pub(super) passwords: Vec<(&'static str, &'static str)>,
    project: &'a Scratch,
}

impl<'a> Judges<'a> {
    pub(super) async fn start(
        project: &'a Scratch,
        passwords: Vec<(&'static str, &'static str)>,
    ) -> Result<Self> {
        let launch = project.server(programs().server(Server::Contract)).agent("API");
        let client = launch.envs(passwords.clone()).start().await?;
        Ok(Self { client, passwords, project })
    }

    pub(super) async fn check(&self, arguments: &Value) -> Result<Value> {
        self.client.call("check_contract", arguments.clone()).await
    }

    /// Returns the path of the test.
    pub(super) async fn generate(&self, arguments: &Value) -> Result<String> {
        let test = self.client.call("generate_contract_test", arguments.clone()).await?;
        Ok(text(&test["path"])?.to_owned())
    }

    /// Runs `test`, which has to give the `expected` verdict, and returns what pytest printed.
    pub(super) async fn pytest(&self, test: &str, expected: Verdict) -> Result<String> {
        let mut command = self.project.command(Python::shop()?.interpreter());
        command.args(["-B", "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", test]);
        command.env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1").envs(self.passwords.clone());
        let output = tokio::process::Command::from(command).output().await?;
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        assert_eq!(verdict(&stdout, output.status.success()), Some(expected), "{test}:\n{stdout}");
        Ok(stdout)
    }
}

/// `None` if the outcomes are mixed, or if the test failed for a reason of its own.
fn verdict(stdout: &str, is_success: bool) -> Option<Verdict> {
    let summary = stdout.lines().last()?;
    let mut outcomes = vec!["failed", "error", "skipped"];
    outcomes.retain(|outcome| summary.contains(outcome));
    match outcomes[..] {
        [] if is_success => Some(Verdict::Passes),
        ["failed"] if stdout.contains("breaks its contract") => Some(Verdict::Fails),
        ["error"] if stdout.contains("unable to judge: ") => Some(Verdict::Unable),
        _ => None,
    }
}
