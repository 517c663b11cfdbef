//! A scratch project in which agents run an application.

use std::ops::Deref;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use serde_json::{Value, json};

use crate::command::trimmed_output;
use crate::shop::{self, Defect};
use crate::{Client, Programs, Scratch, Server, text};

/// A scratch project whose stacks are removed from the engine on drop.
#[derive(Debug)]
pub struct Project {
    scratch: Scratch,
    programs: Programs,
    /// What every agent's server is given, beside the shop's passwords.
    variables: Vec<(String, String)>,
    /// Whether there may be a developer's stack, which qarail does not know of.
    has_used_compose: AtomicBool,
}

impl Project {
    /// `scratch`, for agents that use these `programs`.
    pub fn new(scratch: Scratch, programs: Programs) -> Self {
        Self { scratch, programs, variables: Vec::new(), has_used_compose: AtomicBool::new(false) }
    }

    /// Gives each agent's server this variable.
    #[must_use]
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// An env server for the run `run`, whose agent may control the environment.
    pub async fn env_client(&self, run: &str) -> Result<Client> {
        let launch = self.server(self.programs.server(Server::Env));
        launch.agent("API").args(["--run", run]).start().await
    }

    /// A server for `agent` in the current run, which knows the shop's passwords.
    pub async fn client(&self, agent: &str, server: Server) -> Result<Client> {
        let launch = self.server(self.programs.server(server)).agent(agent);
        launch.envs(shop::PASSWORDS).envs(self.variables.clone()).start().await
    }

    /// Starts a server for one call, which has to succeed.
    pub async fn call(
        &self,
        agent: &str,
        server: Server,
        tool: &str,
        arguments: Value,
    ) -> Result<Value> {
        self.client(agent, server).await?.call(tool, arguments).await
    }

    /// Files `defect` with the artifact `uri` as its evidence, and returns the ticket's key.
    pub async fn file(&self, defect: &Defect, uri: &Value) -> Result<String> {
        let class = if defect.security { "vulnerability" } else { "bug" };
        let finding = json!({
            "domain": "api", "class": class, "severity": "major", "confidence": 0.9,
            "title": defect.id, "summary": defect.wrong,
            "location": {"endpoint": defect.endpoint, "service": defect.id},
            "evidence": [{"type": "test_output", "uri": uri}],
        });
        let envelope = self.call("API", Server::Tracker, "emit_envelope", finding).await?;
        let id = &envelope["envelope_id"];
        let issue = json!({"title": defect.id, "body": defect.wrong, "envelope_id": id});
        let ticket = self.call("TRIAGE", Server::Tracker, "create_issue", issue).await?;
        Ok(text(&ticket["key"])?.to_owned())
    }

    /// Runs the operator's command, and returns what it printed.
    pub fn qarail(&self, arguments: &[&str]) -> Result<String> {
        trimmed_output(self.command(self.programs.qarail()).args(arguments))
    }

    /// Runs `docker`, and returns what it printed.
    pub fn docker(&self, arguments: &[&str]) -> Result<String> {
        trimmed_output(self.command("docker").args(arguments))
    }

    /// Runs Compose as a developer would, and returns what it printed.
    pub fn compose(&self, arguments: &[&str]) -> Result<String> {
        trimmed_output(self.compose_command().args(arguments))
    }

    /// Docker's Compose plugin if it is installed, and otherwise the separate program.
    pub fn compose_command(&self) -> Command {
        self.has_used_compose.store(true, Ordering::Relaxed);
        if self.docker(&["compose", "version"]).is_err() {
            return self.command("docker-compose");
        }
        let mut docker = self.command("docker");
        docker.arg("compose");
        docker
    }

    /// Runs `command` in `service`. The `stack` is the result of `spin_up` or `status`.
    pub fn exec(&self, stack: &Value, service: &str, command: &[&str]) -> Result<String> {
        let container = format!("{}-{service}-1", text(&stack["project"])?);
        trimmed_output(self.command("docker").args(["exec", &container]).args(command))
    }

    /// The containers, networks, volumes and images that the engine has of `stack`.
    pub fn resources(&self, stack: &Value) -> Result<Vec<String>> {
        let project = text(&stack["project"])?;
        let listings = [
            self.docker(&["ps", "--all", "--format={{.Names}}"])?,
            self.docker(&["network", "ls"])?,
            self.docker(&["volume", "ls"])?,
            self.docker(&["image", "ls"])?,
        ];
        let lines = listings.iter().flat_map(|listing| listing.lines());
        Ok(lines.filter(|line| line.contains(project)).map(str::to_owned).collect())
    }
}

impl Deref for Project {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        // An application that is a process ends when its folder goes.
        if self.root().join("compose.yaml").exists() {
            let _ = self.qarail(&["env", "prune", "--all", "--in-use"]);
        }
        if self.has_used_compose.load(Ordering::Relaxed) {
            let _ = self.compose(&["down", "--volumes", "--rmi=local", "--timeout=1"]);
        }
    }
}
