//! What the MCP layer asks of the thing that it serves.

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::{Caller, Context, Reply, ToolError, Toolset};

/// What a server serves.
///
/// A [`Toolset`] is a service, and is all that most servers need. Implement this for a server whose
/// tools or instructions depend on the project, as those of the tracker server do on the task flow.
pub trait Service: Send + Sync + 'static {
    /// Every tool and prompt that the server has, with its name and purpose.
    fn toolset(&self) -> &Toolset;

    /// The tools and prompts to list in the project of `context`.
    fn toolset_in(&self, _context: &Context) -> &Toolset {
        self.toolset()
    }

    /// Runs once the configuration has been read. An error keeps the server from starting.
    fn check_start(&self, _context: &Context, _clients: Clients) -> Result<(), ToolError> {
        Ok(())
    }

    /// What the agent of `context` is told when it connects.
    fn instructions(&self, context: &Context) -> String;

    /// Answers a call of the tool `name`, by way of [`Toolset::call`].
    fn call_tool<'a>(
        &'a self,
        context: &'a Context,
        caller: Caller,
        name: &'a str,
        arguments: Value,
    ) -> BoxFuture<'a, Result<Reply, ToolError>>;
}

/// How many agents one server process answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clients {
    /// Only the agent that started it.
    One,
    /// Every agent that has a token, over HTTP.
    Many,
}

impl Service for Toolset {
    fn toolset(&self) -> &Toolset {
        self
    }

    /// The set's purpose, and what the agent's policy allows.
    fn instructions(&self, context: &Context) -> String {
        let agent = context.agent();
        let mut grants = vec!["read, and record findings and artifacts".to_owned()];
        grants.extend(agent.policy().grants());
        format!(
            "{} It serves the agent {}, who may {}. A `denied` error is final for that action: \
             follow its `remediate`, and do not look for a way round it. Heed a result's \
             `notices`. From a script, print only its `structuredContent`, if it has that.",
            self.purpose(),
            agent.name(),
            grants.join("; "),
        )
    }

    fn call_tool<'a>(
        &'a self,
        context: &'a Context,
        caller: Caller,
        name: &'a str,
        arguments: Value,
    ) -> BoxFuture<'a, Result<Reply, ToolError>> {
        Box::pin(self.call(context, caller, name, arguments))
    }
}
