//! Tools by name, for callers that speak JSON.

use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use qarail_fault::{Code, nearest};
use serde_json::{Map, Value};

use crate::dispatch::dispatch;
use crate::page::head;
use crate::{Caller, Context, Effect, Prompt, Tool, ToolError, arguments, notices, schema};

/// Tools and prompts that are listed together, and called by name with JSON arguments.
#[derive(Debug)]
#[must_use]
pub struct Toolset {
    name: &'static str,
    purpose: &'static str,
    tools: Vec<Entry>,
    prompts: Vec<Prompt>,
}

impl Toolset {
    /// An empty set. `purpose` tells an agent what the server is for.
    pub fn new(name: &'static str, purpose: &'static str) -> Self {
        Self { name, purpose, tools: Vec::new(), prompts: Vec::new() }
    }

    /// Adds the tool `T`.
    pub fn with<T: Tool>(mut self) -> Self {
        self.tools.push(Entry {
            name: T::NAME,
            admit: T::admit_in,
            declaration: LazyLock::new(declare::<T>),
            input_schema: LazyLock::new(|| schema::input::<T>().schema.into()),
            call: parse_and_call::<T>,
        });
        self
    }

    /// Adds a prompt that clients can offer to their user.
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

    /// The tools that the agent of `context` can use, in the order in which they were added.
    /// Without a context it gives all of them.
    pub fn declarations(&self, context: Option<&Context>) -> Vec<Declaration> {
        let offered = self.tools.iter().filter(|tool| tool.is_offered(context));
        offered.map(|tool| tool.declaration.clone()).collect()
    }

    /// Calls the tool `name`. `arguments` is a JSON object, or null for none.
    pub async fn call(
        &self,
        context: &Context,
        caller: Caller,
        name: &str,
        arguments: Value,
    ) -> Result<Reply, ToolError> {
        let Some(tool) = self.tools.iter().find(|tool| tool.name == name) else {
            return Err(self.no_such_tool(name));
        };
        (tool.call)(context, caller, arguments, &tool.input_schema).await
    }

    /// Whether there is a tool `name`, for any agent.
    pub fn contains(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool.name == name)
    }

    /// The error for a call to a tool that the server does not have. It suggests a similar name.
    pub fn no_such_tool(&self, name: &str) -> ToolError {
        let message = format!("the {} server has no tool `{}`", self.name, head(name, 128));
        let remedy = match nearest(name, self.tools.iter().map(|tool| tool.name)) {
            Some(nearest) if nearest != name => format!("did you mean `{nearest}`?"),
            _ => "list the server's tools".to_owned(),
        };
        ToolError::new(Code::NotFound, message, remedy)
    }

    /// The prompts, in the order in which they were added.
    pub fn prompts(&self) -> &[Prompt] {
        &self.prompts
    }

    /// The text of `prompt` with the user's `arguments`. It warns the agent of `context` of any
    /// tool in the text that it may not use.
    pub fn prompt_text(
        &self,
        context: Option<&Context>,
        prompt: &Prompt,
        arguments: &Map<String, Value>,
    ) -> Result<String, ToolError> {
        let withheld = self.tools.iter().filter(|tool| !tool.is_offered(context));
        let withheld: Vec<_> = withheld.map(|tool| tool.name).collect();
        prompt.render(arguments, &withheld)
    }
}

/// What a client is told about a tool.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Declaration {
    /// The name to pass to [`Toolset::call`].
    pub name: &'static str,
    /// What it does, for a model.
    pub description: String,
    /// A JSON Schema of its arguments, plain enough for every client.
    pub input_schema: Map<String, Value>,
    /// A JSON Schema of its result.
    pub output_schema: Map<String, Value>,
    /// The most that it can change.
    pub effect: Effect,
    /// Whether a repeat changes nothing more.
    pub idempotent: bool,
    /// Whether it reaches beyond the checkout and the store.
    pub open_world: bool,
}

/// A tool's result, as text and as JSON.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Reply {
    /// The result for a person or a model to read.
    pub text: String,
    /// The result for a program or a model, with its `notices`. It matches the tool's output schema.
    pub value: Value,
    /// How to get the rest, should the reply have to be cut.
    pub more: &'static str,
}

type PendingReply<'a> = BoxFuture<'a, Result<Reply, ToolError>>;

/// A [`Tool`] with its type erased, so that different tools fit in one list.
#[derive(Debug)]
struct Entry {
    name: &'static str,
    admit: fn(&Context) -> Result<(), ToolError>,
    declaration: LazyLock<Declaration>,
    /// Every call's arguments are read against this, so it is generated only once.
    input_schema: LazyLock<Value>,
    call: for<'a> fn(&'a Context, Caller, Value, &'a Value) -> PendingReply<'a>,
}

impl Entry {
    fn is_offered(&self, context: Option<&Context>) -> bool {
        match context {
            Some(context) => (self.admit)(context).is_ok(),
            None => true,
        }
    }
}

fn declare<T: Tool>() -> Declaration {
    let input = schema::input::<T>();
    let mut output_schema = schema::output::<T::Output>();
    notices::declare(&mut output_schema);
    Declaration {
        name: T::NAME,
        description: input.description,
        input_schema: input.schema,
        output_schema,
        effect: T::EFFECT,
        idempotent: T::IDEMPOTENT,
        open_world: T::OPEN_WORLD,
    }
}

fn parse_and_call<'a, T: Tool>(
    context: &'a Context,
    caller: Caller,
    arguments: Value,
    input_schema: &'a Value,
) -> PendingReply<'a> {
    Box::pin(async move {
        let parsed = arguments::parse::<T>(arguments, input_schema);
        let output = dispatch(context, caller, parsed).await?;
        let mut value = serde_json::to_value(&output).map_err(ToolError::internal)?;
        notices::add_all::<T>(&output, &mut value);
        let mut text = output.to_string();
        if !T::REVEALS_CREDENTIAL {
            // Only the serialised fields have been redacted, and the text may draw on others.
            context.redactor().mask_known(&mut text);
        }
        Ok(Reply { text, value, more: T::MORE })
    })
}
