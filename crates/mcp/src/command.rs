//! The command line that all servers share.

use std::io;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};
use qarail_context::{Caller, Clients, Code, Options, Service, ToolError};
use serde_json::{Value, json};
use tracing::Level;

use crate::logging::Logging;
use crate::server::{Server, open_context, program_name};
use crate::{http, render, stdio};

#[derive(Parser)]
#[command(
    version,
    after_help = "With no command it serves MCP: on standard input and output, or on --http."
)]
struct Arguments {
    #[command(flatten)]
    options: Options,

    /// The agent whose policy applies; over HTTP the token decides [default: READER]
    #[arg(long, global = true, env = "QARAIL_AGENT", value_name = "NAME")]
    agent: Option<String>,

    #[command(flatten)]
    logging: Logging,

    #[command(flatten, next_help_heading = "HTTP")]
    http: http::Settings,

    #[command(subcommand)]
    command: Option<Command>,
}

impl Arguments {
    /// Where to serve HTTP. A command ignores `--http`, which may come from a variable.
    fn http_address(&self) -> Option<&str> {
        match self.command {
            Some(_) => None,
            None => self.http.address.as_deref(),
        }
    }
}

#[derive(Subcommand)]
enum Command {
    /// Print this agent's tools as JSON
    Tools,
    /// Make one call, and print its result or error as JSON
    Call {
        /// The tool's name
        tool: String,
        /// Its arguments, as a JSON object; `-` reads them from standard input
        json: Option<String>,
    },
}

/// Runs a server, as its command line asks. `service` is usually a
/// [`Toolset`](qarail_context::Toolset).
pub fn main(service: impl Service) -> ExitCode {
    // The rest is not generic, so that it is compiled once here and not again in every server.
    start(Arc::new(service))
}

fn start(service: Arc<dyn Service>) -> ExitCode {
    let tools = service.toolset();
    let command = Arguments::command().name(program_name(tools)).about(tools.purpose());
    let arguments: Arguments = qarail_program::parse(command);
    let serves_http = arguments.http_address().is_some();
    arguments.logging.start(if serves_http { Level::INFO } else { Level::WARN });

    match run_in_runtime(service, arguments) {
        Ok(code) => code,
        Err(cause) => {
            tracing::error!("could not start: {cause}");
            ExitCode::FAILURE
        }
    }
}

fn run_in_runtime(service: Arc<dyn Service>, arguments: Arguments) -> io::Result<ExitCode> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    // gix walks folders by recursion, and a path has room for 2,000 of them.
    builder.thread_stack_size(32 << 20);
    if arguments.http_address().is_none() {
        // One agent does not need a thread for each core.
        builder.worker_threads(2);
    }
    let runtime = builder.enable_all().build()?;
    let code = runtime.block_on(run_until_signalled(service, arguments));
    // This drops every task, which ends their subprocesses. It needs a timeout because a thread
    // that is blocked on reading input never returns.
    runtime.shutdown_timeout(stdio::SHUTDOWN_TIMEOUT);
    code
}

async fn run_until_signalled(
    service: Arc<dyn Service>,
    arguments: Arguments,
) -> io::Result<ExitCode> {
    let signalled = qarail_program::signalled()?;
    if let Some(address) = arguments.http_address() {
        let options = arguments.options.clone();
        return match http::serve(service, options, address, &arguments.http, signalled).await {
            Ok(()) => Ok(ExitCode::SUCCESS),
            Err(error) => Ok(log_failure(&error)),
        };
    }

    let mut options = arguments.options;
    options.agent = arguments.agent;
    tokio::select! {
        code = run_for_one_agent(service, options, arguments.command) => Ok(code),
        code = signalled => Ok(code),
    }
}

async fn run_for_one_agent(
    service: Arc<dyn Service>,
    options: Options,
    command: Option<Command>,
) -> ExitCode {
    match command {
        None => match Server::for_one_agent(service, options) {
            Ok(server) => stdio::serve(server).await,
            Err(error) => log_failure(&error),
        },
        Some(Command::Tools) => print(list_tools(&*service, options)),
        Some(Command::Call { tool, json }) => {
            print(call(&*service, options, &tool, json.as_deref()).await)
        }
    }
}

fn list_tools(service: &dyn Service, options: Options) -> Result<Value, ToolError> {
    let context = open_context(service, options, Clients::One)?;
    let declarations = service.toolset_in(&context).declarations(Some(&context));
    Ok(json!(render::tools(declarations)))
}

async fn call(
    service: &dyn Service,
    options: Options,
    tool: &str,
    json: Option<&str>,
) -> Result<Value, ToolError> {
    let arguments = match json {
        Some("-") => serde_json::from_reader(io::stdin().lock()),
        Some(json) => serde_json::from_str(json),
        None => Ok(json!({})),
    };
    let arguments = arguments.map_err(|cause| {
        let message = format!("the arguments are not JSON: {cause}");
        let remedy = r#"pass one object, such as '{"name": "value"}'"#;
        ToolError::new(Code::InvalidArgument, message, remedy)
    })?;
    let context = open_context(service, options, Clients::One)?;
    Ok(service.call_tool(&context, Caller::default(), tool, arguments).await?.value)
}

/// Prints a result or an error as JSON.
fn print(outcome: Result<Value, ToolError>) -> ExitCode {
    let code = if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    let value = outcome.unwrap_or_else(|error| json!(error));
    match qarail_program::terminal::print(format_args!("{value:#}")) {
        Ok(()) => code,
        Err(_) => ExitCode::FAILURE,
    }
}

fn log_failure(error: &ToolError) -> ExitCode {
    tracing::error!("{error}; {}", error.remedy());
    ExitCode::FAILURE
}
