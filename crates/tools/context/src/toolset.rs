//! Tools by name, for callers that speak JSON.

use futures_util::future::BoxFuture;
use qarail_fault::{Code, nearest};
use qarail_policy::{Agent, Denial};
use serde_json::{Map, Value};

use crate::dispatch::dispatch;
use crate::{Call, Caller, Context, Effect, Tool, ToolError, arguments, schema};

/// The tools of one server.
#[derive(Debug)]
#[must_use]
pub struct Toolset {
    name: &'static str,
    purpose: &'static str,
    tools: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    name: &'static str,
    admit: fn(&Agent) -> Result<(), Denial>,
    declare: fn() -> Declaration,
    call: fn(Call, Value) -> BoxFuture<'static, Result<Reply, ToolError>>,
}

/// What a client is told about a tool.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Declaration {
    /// Its name.
    pub name: &'static str,
    /// What it does, for a model.
    pub description: String,
    /// A JSON Schema of its arguments, plain enough for every client.
    pub input_schema: Map<String, Value>,
    /// A JSON Schema of its result.
    pub output_schema: Map<String, Value>,
    /// The most that it can do.
    pub effect: Effect,
    /// Whether a repeat changes nothing more.
    pub idempotent: bool,
    /// Whether it reaches beyond the checkout and the store.
    pub open_world: bool,
}

/// A tool's result, without its type.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Reply {
    /// For a reader.
    pub text: String,
    /// For a program. It matches the tool's output schema.
    pub value: Value,
    /// How to get the rest, should the reply have to be cut.
    pub more: &'static str,
}

impl Toolset {
    /// An empty set. `purpose` tells an agent what the server is for.
    pub fn new(name: &'static str, purpose: &'static str) -> Self {
        Self { name, purpose, tools: Vec::new() }
    }

    /// Adds the tool `T`.
    pub fn with<T: Tool>(mut self) -> Self {
        self.tools.push(Entry {
            name: T::NAME,
            admit: T::admit,
            declare: declare::<T>,
            call: |call, arguments| Box::pin(call_with_json::<T>(call, arguments)),
        });
        self
    }

    /// The server's short name, such as `vcs`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What the server is for.
    pub fn purpose(&self) -> &'static str {
        self.purpose
    }

    /// Whether there is a tool `name`, for any agent.
    pub fn contains(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool.name == name)
    }

    /// The tools that `agent`'s policy can allow, or with no agent all of them, in a stable order.
    pub fn declarations(&self, agent: Option<&Agent>) -> Vec<Declaration> {
        let is_admitted = |tool: &&Entry| agent.is_none_or(|agent| (tool.admit)(agent).is_ok());
        self.tools.iter().filter(is_admitted).map(|tool| (tool.declare)()).collect()
    }

    /// Calls the tool `name`. `arguments` is a JSON object, or null for none.
    pub async fn call(
        &self,
        context: &Context,
        caller: Caller,
        name: &str,
        arguments: Value,
    ) -> Result<Reply, ToolError> {
        let tool =
            self.tools.iter().find(|tool| tool.name == name).ok_or_else(|| self.unknown(name))?;
        (tool.call)(Call::new(context, tool.name, caller), arguments).await
    }

    /// The error for a call to `name`, which is not in this set.
    pub fn unknown(&self, name: &str) -> ToolError {
        let remedy = match nearest(name, self.tools.iter().map(|tool| tool.name)) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => "list the server's tools".to_owned(),
        };
        let name = crate::page::head(name, 128);
        ToolError::new(
            Code::NotFound,
            format!("the {} server has no tool `{name}`", self.name),
            remedy,
        )
    }
}

fn declare<T: Tool>() -> Declaration {
    let (description, input_schema) = schema::input::<T>();
    Declaration {
        name: T::NAME,
        description,
        input_schema,
        output_schema: schema::output::<T::Output>(),
        effect: T::EFFECT,
        idempotent: T::IDEMPOTENT,
        open_world: T::OPEN_WORLD,
    }
}

async fn call_with_json<T: Tool>(call: Call, arguments: Value) -> Result<Reply, ToolError> {
    let output = dispatch(&call, arguments::parse::<T>(arguments)).await?;
    let value = serde_json::to_value(&output).map_err(ToolError::internal)?;
    let mut text = output.to_string();
    if !T::REVEALS_CREDENTIAL {
        // The text may draw on fields that are not serialised.
        call.context().redactor().mask_known(&mut text);
    }
    Ok(Reply { text, value, more: T::MORE })
}
