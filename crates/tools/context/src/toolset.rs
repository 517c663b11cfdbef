//! Tools by name, for callers that speak JSON.

use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use qarail_fault::{Code, nearest};
use serde_json::{Map, Value};

use crate::dispatch::dispatch;
use crate::{Call, Caller, Context, Effect, Prompt, Tool, ToolError, arguments, schema};

/// The tools of one server.
#[derive(Debug)]
#[must_use]
pub struct Toolset {
    name: &'static str,
    purpose: &'static str,
    tools: Vec<Entry>,
    prompts: Vec<Prompt>,
    start: fn(&Context, Clients) -> Result<(), ToolError>,
    instructions: fn(&Context) -> Option<String>,
}

/// How many agents one server process answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clients {
    /// The one that started it.
    One,
    /// Whoever has a token.
    Many,
}

#[derive(Debug)]
struct Entry {
    name: &'static str,
    exists: fn(&Context) -> bool,
    admit: fn(&Context) -> Result<(), ToolError>,
    declare: fn() -> Declaration,
    input_schema: LazyLock<Value>,
    call: fn(Call, Value, &Value) -> BoxFuture<'static, Result<Reply, ToolError>>,
}

impl Entry {
    fn is_offered(&self, context: Option<&Context>) -> bool {
        context.is_none_or(|context| (self.exists)(context) && (self.admit)(context).is_ok())
    }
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
        let (tools, prompts) = (Vec::new(), Vec::new());
        Self { name, purpose, tools, prompts, start: |_, _| Ok(()), instructions: |_| None }
    }

    /// Adds the tool `T`.
    pub fn with<T: Tool>(mut self) -> Self {
        self.tools.push(Entry {
            name: T::NAME,
            exists: |_| true,
            admit: T::admit_in,
            declare: declare::<T>,
            input_schema: LazyLock::new(|| schema::input::<T>().1.into()),
            call: |call, arguments, schema| {
                Box::pin(reply(call, arguments::parse::<T>(arguments, schema)))
            },
        });
        self
    }

    /// Adds `prompt`.
    pub fn with_prompt(mut self, prompt: Prompt) -> Self {
        self.prompts.push(prompt);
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

    /// The tools that the agent of `context` can use, or with none all of them, in a stable order.
    pub fn declarations(&self, context: Option<&Context>) -> Vec<Declaration> {
        let offered = self.tools.iter().filter(|tool| tool.is_offered(context));
        offered.map(|tool| (tool.declare)()).collect()
    }

    /// Calls the tool `name`. `arguments` is a JSON object, or null for none.
    pub async fn call(
        &self,
        context: &Context,
        caller: Caller,
        name: &str,
        arguments: Value,
    ) -> Result<Reply, ToolError> {
        let tool = self.tools.iter().find(|tool| tool.name == name && (tool.exists)(context));
        let tool = tool.ok_or_else(|| self.unknown(name))?;
        (tool.call)(Call::new(context, tool.name, caller), arguments, &tool.input_schema).await
    }
}

// Hidden: these join the task flow's bridge to `qarail-mcp`, and change with the two.
impl Toolset {
    /// Keeps the tools added so far only for a context where `holds` does.
    pub fn only_where(mut self, holds: fn(&Context) -> bool) -> Self {
        self.tools.iter_mut().for_each(|tool| tool.exists = holds);
        self
    }

    /// Sets what a server checks as it starts. It does not start if that fails.
    pub fn starting_if(self, start: fn(&Context, Clients) -> Result<(), ToolError>) -> Self {
        Self { start, ..self }
    }

    /// Sets what an agent is told beside the server's purpose.
    pub fn instructing(self, instructions: fn(&Context) -> Option<String>) -> Self {
        Self { instructions, ..self }
    }

    /// Runs the check of [`starting_if`](Self::starting_if).
    pub fn may_start(&self, context: &Context, clients: Clients) -> Result<(), ToolError> {
        (self.start)(context, clients)
    }

    /// What [`instructing`](Self::instructing) has to say to the agent of `context`.
    pub fn instructions(&self, context: &Context) -> Option<String> {
        (self.instructions)(context)
    }

    /// Whether [`only_where`](Self::only_where) has left out tools for `context`.
    pub fn is_narrowed(&self, context: &Context) -> bool {
        self.tools.iter().any(|tool| !(tool.exists)(context))
    }

    /// The prompts for `context`. They are about the tools, and go where those are left out.
    pub fn prompts(&self, context: Option<&Context>) -> &[Prompt] {
        if context.is_some_and(|context| self.is_narrowed(context)) { &[] } else { &self.prompts }
    }

    /// The text of `prompt`, for the agent of `context`.
    pub fn prompt_text(
        &self,
        context: Option<&Context>,
        prompt: &Prompt,
        arguments: &Map<String, Value>,
    ) -> Result<String, ToolError> {
        let withheld = self.tools.iter().filter(|tool| !tool.is_offered(context));
        prompt.render(arguments, withheld.map(|tool| tool.name))
    }

    /// Whether there is a tool `name`, for any agent.
    pub fn contains(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool.name == name)
    }

    /// The error for a call to `name`, which is not in this set.
    pub fn unknown(&self, name: &str) -> ToolError {
        let remedy = match nearest(name, self.tools.iter().map(|tool| tool.name)) {
            Some(nearest) if nearest != name => format!("did you mean `{nearest}`?"),
            _ => "list the server's tools".to_owned(),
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

async fn reply<T: Tool>(call: Call, parsed: Result<T, ToolError>) -> Result<Reply, ToolError> {
    let output = dispatch(&call, parsed).await?;
    let value = serde_json::to_value(&output).map_err(ToolError::internal)?;
    let mut text = output.to_string();
    if !T::REVEALS_CREDENTIAL {
        // The text may draw on fields that are not serialised.
        call.context().redactor().mask_known(&mut text);
    }
    Ok(Reply { text, value, more: T::MORE })
}
