//! A [`Service`] as an MCP server, on any transport.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use qarail_context::page::head;
use qarail_context::{Caller, Clients, Context, Options, Reply, Service, ToolError, Toolset};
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

/// Common clients give up on a call after a minute, whatever progress they hear of.
const CLIENT_PATIENCE: Duration = Duration::from_secs(50);

/// The server of one agent.
///
/// rmcp's large generic functions are compiled once for each type of handler. So this is `Clone`,
/// and the HTTP transport uses it as it is, where an `Arc<Server>` would be a second type.
#[derive(Clone)]
pub(crate) struct Server {
    service: Arc<dyn Service>,
    /// For opening the context later, if it could not be opened at the start.
    options: Options,
    context: OnceLock<Context>,
}

impl Server {
    /// A server for the agent of a context that is open already.
    pub(crate) fn for_context(service: Arc<dyn Service>, context: Context) -> Self {
        Self { service, options: Options::default(), context: OnceLock::from(context) }
    }

    /// A server for the agent that `options` names. It starts even if the configuration is broken.
    pub(crate) fn for_one_agent(
        service: Arc<dyn Service>,
        options: Options,
    ) -> Result<Self, ToolError> {
        let context = match Context::open(options.clone()) {
            Ok(context) => {
                service.check_start(&context, Clients::One)?;
                OnceLock::from(context)
            }
            Err(error) => {
                tracing::error!("{error}; {}", error.remedy());
                OnceLock::new()
            }
        };
        Ok(Self { service, options, context })
    }

    /// Clients hide the output of a server that exits. So one with a broken configuration stays up,
    /// answers every call with the cause, and reads the file again each time until it is mended.
    fn context(&self) -> Result<&Context, ToolError> {
        if let Some(context) = self.context.get() {
            return Ok(context);
        }
        let context = open_context(&*self.service, self.options.clone(), Clients::One)?;
        Ok(self.context.get_or_init(|| context))
    }

    /// What to list. While the configuration is broken there is no context, and all is listed.
    fn toolset(&self, context: Option<&Context>) -> &Toolset {
        match context {
            Some(context) => self.service.toolset_in(context),
            None => self.service.toolset(),
        }
    }

    fn instructions(&self) -> String {
        match self.context() {
            Ok(context) => self.service.instructions(context),
            Err(error) => {
                let purpose = self.service.toolset().purpose();
                format!("{purpose} Every call will fail until this is mended: {error}")
            }
        }
    }

    /// Makes the call, and passes its progress on to the client while it runs.
    async fn call_with_progress(
        &self,
        call: CallToolRequestParams,
        request: &RequestContext<RoleServer>,
    ) -> Result<Reply, ToolError> {
        let (sender, mut messages) = mpsc::unbounded_channel();
        let caller = Caller::default()
            .waiting_at_most(CLIENT_PATIENCE)
            .cancelled_by(request.ct.clone())
            .on_progress(move |message| {
                // Work in the background may still report after the call has been answered.
                let _ = sender.send(message.to_owned());
            });
        let arguments = call.arguments.map_or(Value::Null, Value::Object);
        let mut outcome = self.service.call_tool(self.context()?, caller, &call.name, arguments);
        let mut step = 0.0;
        loop {
            tokio::select! {
                biased;
                Some(message) = messages.recv() => {
                    step += 1.0;
                    notify(request, step, message).await;
                }
                outcome = &mut outcome => return outcome,
            }
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let name = program_name(self.service.toolset());
        ServerConfig::new(ServerCapabilities::builder().enable_prompts().enable_tools().build())
            .with_server_info(Implementation::new(name, env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let prompts = self.toolset(self.context().ok()).prompts();
        Ok(ListPromptsResult::with_all_items(prompts.iter().map(render::prompt).collect()))
    }

    async fn get_prompt(
        &self,
        asked: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let context = self.context().ok();
        let tools = self.toolset(context);
        let Some(prompt) = tools.prompts().iter().find(|prompt| prompt.name == asked.name) else {
            let name = head(&asked.name, 128);
            let message = format!("there is no prompt `{name}`; list the server's prompts");
            return Err(ErrorData::invalid_params(message, None));
        };
        let arguments = asked.arguments.unwrap_or_default();
        let text = tools.prompt_text(context, prompt, &arguments).map_err(invalid_params)?;
        Ok(render::prompt_text(prompt, text).into())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let current = self.context().ok().and_then(|context| context.current().ok());
        let context = current.as_ref();
        let declarations = self.toolset(context).declarations(context);
        Ok(ListToolsResult::with_all_items(render::tools(declarations)))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // MCP makes an unknown tool an error of the protocol, and any other failure a result.
        let tools = self.service.toolset();
        if !tools.contains(&call.name) {
            return Err(invalid_params(tools.no_such_tool(&call.name)));
        }
        let result = match self.call_with_progress(call, &request).await {
            Ok(reply) => render::success(reply),
            Err(error) => render::failure(&error),
        };
        Ok(result.into())
    }
}

pub(crate) fn program_name(tools: &Toolset) -> String {
    format!("qarail-{}-mcp", tools.name())
}

/// Opens the context, and lets `service` refuse to start in it.
pub(crate) fn open_context(
    service: &dyn Service,
    options: Options,
    clients: Clients,
) -> Result<Context, ToolError> {
    let context = Context::open(options)?;
    service.check_start(&context, clients)?;
    Ok(context)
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
