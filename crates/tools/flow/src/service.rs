//! Serving the verbs beside a server's other tools.

use futures_util::future::BoxFuture;
use qarail_context::{
    Caller, Clients, Code, Context, Reply as ToolReply, Service, ToolError, Toolset,
};
use qarail_flow::Verb;
use serde_json::Value;

use crate::backend::{self, is_remote};
use crate::bridge::Bridge;
use crate::{reply, verbs};

/// A server's own tools, with the task verbs beside them.
///
/// Every refusal of a verb gets the keys of a [`Reply`](crate::Reply). As a bridge to an
/// orchestrator it checks its settings at the start, keeps verbs out of the ledger, and offers only
/// the verbs if it has no project.
#[derive(Debug)]
pub struct FlowService {
    all: Toolset,
    verbs: Toolset,
}

impl FlowService {
    /// Adds the verbs to `tools`, whose name and purpose the server keeps.
    pub fn new(tools: Toolset) -> Self {
        Self { all: verbs::add_to(tools), verbs: crate::toolset() }
    }

    async fn call_verb(
        &self,
        context: &Context,
        caller: Caller,
        name: &str,
        arguments: Value,
    ) -> Result<ToolReply, ToolError> {
        // An orchestrator keeps its own record, and a bridge may have nowhere to keep a store.
        let context = if is_remote(context) { context.unrecorded() } else { context.clone() };
        self.verbs.call(&context, caller, name, arguments).await.map_err(reply::add_reply_keys)
    }
}

impl Service for FlowService {
    fn toolset(&self) -> &Toolset {
        &self.all
    }

    fn toolset_in(&self, context: &Context) -> &Toolset {
        if has_project(context) { &self.all } else { &self.verbs }
    }

    fn check_start(&self, context: &Context, clients: Clients) -> Result<(), ToolError> {
        if !is_remote(context) {
            return Ok(());
        }
        if clients != Clients::One {
            return Err(ToolError::new(
                Code::InvalidArgument,
                "the bridge to an orchestrator speaks for one agent, and `--http` serves many",
                "run one bridge for each agent, or set `flow.backend: embedded`",
            ));
        }
        Bridge::new(context)?;
        Ok(())
    }

    fn instructions(&self, context: &Context) -> String {
        let mut parts = Vec::new();
        if has_project(context) {
            parts.push(self.all.instructions(context));
        }
        if let Some(role) = backend::role(context) {
            parts.push(format!(
                "You share tasks with a team, in the role `{role}`. Begin with `{}`, and follow \
                 each reply's `next`, or a refusal's `remediate`.",
                Verb::lookup(role),
            ));
        }
        parts.join(" ")
    }

    fn call_tool<'a>(
        &'a self,
        context: &'a Context,
        caller: Caller,
        name: &'a str,
        arguments: Value,
    ) -> BoxFuture<'a, Result<ToolReply, ToolError>> {
        Box::pin(async move {
            if self.verbs.contains(name) {
                self.call_verb(context, caller, name, arguments).await
            } else if has_project(context) {
                self.all.call(context, caller, name, arguments).await
            } else {
                Err(self.all.no_such_tool(name))
            }
        })
    }
}

/// Whether there is a project for the other tools to work on. A bridge that an orchestrator starts
/// in an agent's container usually has none.
fn has_project(context: &Context) -> bool {
    if !is_remote(context) || context.config_file().exists() {
        return true;
    }
    let has_named_agent = context.agent().name().as_str() != Context::DEFAULT_AGENT;
    has_named_agent && (context.root().join(".git").exists() || context.state_dir().exists())
}
