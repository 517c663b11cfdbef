//! A [`Toolset`] as an MCP server, on any transport.

use std::sync::{Arc, OnceLock};

use qarail_context::page::head;
use qarail_context::{Caller, Clients, Context, Options, ToolError, Toolset};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse,
    Implementation, ListPromptsResult, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::render;

pub(crate) struct Server {
    tools: Arc<Toolset>,
    options: Options,
    context: OnceLock<Context>,
}

impl Server {
    pub(crate) fn for_context(tools: Arc<Toolset>, context: Context) -> Self {
        Self { tools, options: Options::default(), context: context.into() }
    }

    pub(crate) fn new(tools: Toolset, options: Options) -> Result<Self, ToolError> {
        let context = match Context::open(options.clone()) {
            Ok(context) => {
                tools.may_start(&context, Clients::One)?;
                OnceLock::from(context)
            }
            Err(error) => {
                tracing::error!("{error}; {}", error.remedy());
                OnceLock::new()
            }
        };
        Ok(Self { tools: Arc::new(tools), options, context })
    }

    /// Clients hide the output of a server that exits. So one with a broken configuration stays up,
    /// answers every call with the cause, and reads the file again each time until it is mended.
    fn context(&self) -> Result<&Context, ToolError> {
        if let Some(context) = self.context.get() {
            return Ok(context);
        }
        let context = Context::open(self.options.clone())?;
        self.tools.may_start(&context, Clients::One)?;
        Ok(self.context.get_or_init(|| context))
    }

    fn instructions(&self) -> String {
        let from_tools = self.context().ok().and_then(|context| self.tools.instructions(context));
        let status = match self.context() {
            // The server's purpose and the agent's policy are about tools that are not there.
            Ok(context) if self.tools.is_narrowed(context) => {
                return from_tools.unwrap_or_default();
            }
            Ok(context) => {
                let agent = context.agent();
                let always = "read, and record findings and artifacts".to_owned();
                let grants = [vec![always], agent.policy().grants()].concat().join("; ");
                format!(
                    "It serves the agent {}, who may {grants}. A `denied` error is final for that \
                     action: follow its `remediate`, and do not look for a way round it.",
                    agent.name(),
                )
            }
            Err(error) => format!("Every call will fail until this is mended: {error}"),
        };
        let from_tools = from_tools.map(|text| format!(" {text}")).unwrap_or_default();
        format!("{} {status}{from_tools}", self.tools.purpose())
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let name = format!("qarail-{}-mcp", self.tools.name());
        ServerConfig::new(ServerCapabilities::builder().enable_prompts().enable_tools().build())
            .with_server_info(Implementation::new(name, env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let prompts = self.tools.prompts(self.context().ok());
        Ok(ListPromptsResult::with_all_items(prompts.iter().map(render::prompt).collect()))
    }

    async fn get_prompt(
        &self,
        asked: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let context = self.context().ok();
        let prompts = self.tools.prompts(context);
        let Some(prompt) = prompts.iter().find(|prompt| prompt.name == asked.name) else {
            let message = format!(
                "there is no prompt `{}`; list the server's prompts",
                head(&asked.name, 128)
            );
            return Err(ErrorData::invalid_params(message, None));
        };
        let text = self.tools.prompt_text(context, prompt, &asked.arguments.unwrap_or_default());
        Ok(render::prompt_text(prompt, text.map_err(invalid_params)?).into())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let declarations = self.tools.declarations(self.context().ok());
        Ok(ListToolsResult::with_all_items(render::tools(declarations)))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.tools.contains(&call.name) {
            return Err(invalid_params(self.tools.unknown(&call.name)));
        }
        let (progress, mut messages) = mpsc::unbounded_channel();
        let caller = Caller::default()
            .cancelled_by(request.ct.clone())
            .on_progress(move |message| drop(progress.send(message.to_owned())));
        let arguments = call.arguments.map_or(Value::Null, Value::Object);
        let outcome =
            async { self.tools.call(self.context()?, caller, &call.name, arguments).await };

        let mut outcome = std::pin::pin!(outcome);
        let mut step = 0.0;
        let outcome = loop {
            tokio::select! {
                biased;
                Some(message) = messages.recv() => {
                    step += 1.0;
                    notify(&request, step, message).await;
                }
                outcome = &mut outcome => break outcome,
            }
        };
        let result = match outcome {
            Ok(reply) => render::success(reply),
            Err(error) => render::failure(&error),
        };
        Ok(result.into())
    }
}

fn invalid_params(error: ToolError) -> ErrorData {
    ErrorData::invalid_params(format!("{error}; {}", error.remedy()), None)
}

async fn notify(request: &RequestContext<RoleServer>, step: f64, message: String) {
    if let Some(token) = request.meta.get_progress_token() {
        let progress = ProgressNotificationParam::new(token, step).with_message(message);
        // A client that has gone away is noticed by the transport.
        let _ = request.peer.notify_progress(progress).await;
    }
}
