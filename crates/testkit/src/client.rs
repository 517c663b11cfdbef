//! An MCP client of a server that the test starts.

use std::ffi::OsStr;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use rmcp::model::{CallToolRequestParams, GetPromptRequestParams, ProgressNotificationParam, Tool};
use rmcp::service::{NotificationContext, RunningService};
use rmcp::transport::{TokioChildProcess, Transport};
use rmcp::{ClientHandler, RoleClient, ServiceExt};
use serde_json::{Value, json};

use crate::conformance;

/// A server that has not been started yet.
#[derive(Debug)]
#[must_use]
pub struct Launch(pub(crate) Command);

impl Launch {
    /// Serves the agent `name`.
    pub fn agent(self, name: &str) -> Self {
        self.args(["--agent", name])
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.0.args(arguments);
        self
    }

    /// Sets variables.
    pub fn envs(
        mut self,
        variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Self {
        self.0.envs(variables);
        self
    }

    /// Starts the server and connects to it over standard input and output.
    pub async fn start(self) -> Result<Client> {
        let transport = TokioChildProcess::new(tokio::process::Command::from(self.0))?;
        let process_id = transport.id().context("the server exited at once")?;
        Client::over(transport, process_id).await
    }
}

/// Collects the messages of progress notifications.
#[derive(Debug, Clone, Default)]
struct Listener(Arc<Mutex<Vec<String>>>);

impl ClientHandler for Listener {
    async fn on_progress(
        &self,
        progress: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        if let Some(message) = progress.message {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push(message);
        }
    }
}

/// An MCP client. A server on standard input and output stops when its client is dropped.
#[derive(Debug)]
pub struct Client {
    service: RunningService<RoleClient, Listener>,
    tools: Vec<Tool>,
    process_id: u32,
}

/// A tool's answer.
#[derive(Debug)]
pub struct Reply {
    /// The text for a reader.
    pub text: String,
    /// The structured content of a success, or the JSON of a failure.
    pub value: Value,
    /// Whether it is a failure.
    pub is_error: bool,
    /// The size of all of it as JSON: the blocks of text and the structured content.
    pub bytes: usize,
}

impl Client {
    pub(crate) async fn over(
        transport: impl Transport<RoleClient> + 'static,
        process_id: u32,
    ) -> Result<Self> {
        let service = Listener::default().serve(transport).await?;
        let tools = service.list_all_tools().await?;
        Ok(Self { service, tools, process_id })
    }

    /// Calls `tool`, and returns its answer, whether success or failure.
    pub async fn reply(&self, tool: &str, arguments: Value) -> Result<Reply> {
        let mut request = CallToolRequestParams::new(tool.to_owned());
        request.arguments = serde_json::from_value(arguments)?;
        let result = self.service.call_tool(request).await?;
        let declared = self.tools.iter().find(|declared| declared.name == tool);
        conformance::check_result(result, declared)
            .with_context(|| format!("the reply of `{tool}`"))
    }

    /// Calls `tool`, which has to succeed, and returns its structured content.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        let reply = self.reply(tool, arguments).await?;
        ensure!(!reply.is_error, "`{tool}` failed: {}", reply.text);
        Ok(reply.value)
    }

    /// Calls `tool`, which has to fail with the error `code`, and returns the error's JSON.
    pub async fn refusal(&self, code: &str, tool: &str, arguments: Value) -> Result<Value> {
        let reply = self.reply(tool, arguments).await?;
        let has_code = reply.is_error && reply.value["error"] == code;
        ensure!(has_code, "`{tool}` gave no `{code}`: {}", reply.text);
        Ok(reply.value)
    }

    /// The tools that the server listed, as JSON.
    pub fn tools(&self) -> Vec<Value> {
        self.tools.iter().map(|tool| json!(tool)).collect()
    }

    /// The names of the tools that the server listed.
    pub fn tool_names(&self) -> Vec<&str> {
        self.tools.iter().map(|tool| tool.name.as_ref()).collect()
    }

    /// The prompts that the server lists, as JSON.
    pub async fn prompts(&self) -> Result<Vec<Value>> {
        let server = self.service.peer_info().context("the server has not said what it offers")?;
        ensure!(server.capabilities.prompts.is_some(), "the server does not declare prompts");
        Ok(self.service.list_all_prompts().await?.iter().map(|prompt| json!(prompt)).collect())
    }

    /// The text of the prompt `name`, which has to be one message from the user.
    pub async fn prompt(&self, name: &str, arguments: Value) -> Result<String> {
        let mut request = GetPromptRequestParams::new(name);
        request.arguments = serde_json::from_value(arguments)?;
        let messages = json!(self.service.get_prompt(request).await?.messages);
        ensure!(messages[0]["role"] == "user" && messages[1].is_null(), "it is {messages}");
        Ok(messages[0]["content"]["text"].as_str().context("it is not text")?.to_owned())
    }

    /// What the server told the client as it connected.
    pub fn instructions(&self) -> String {
        self.service.peer_info().and_then(|info| info.instructions.clone()).unwrap_or_default()
    }

    /// The progress messages received so far.
    pub fn progress(&self) -> Vec<String> {
        self.service.service().0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// For a test that kills or measures the server.
    pub fn process_id(&self) -> u32 {
        self.process_id
    }

    /// Closes the server's input, and waits for it to exit.
    pub async fn close(self) -> Result<()> {
        self.service.cancel().await?;
        Ok(())
    }
}
