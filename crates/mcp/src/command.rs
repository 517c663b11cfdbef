//! The command line that all servers share.

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use qarail_context::{Caller, Clients, Code, Context, Options, ToolError, Toolset};
use serde_json::{Value, json};
use tracing::Level;

use crate::logging::Logging;
use crate::server::Server;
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

/// Runs a server for `tools`, as its command line asks.
pub fn main(tools: Toolset) -> ExitCode {
    let command = Arguments::command().name(format!("qarail-{}-mcp", tools.name()));
    let arguments: Arguments = qarail_program::parse(command.about(tools.purpose()));
    let is_shared = arguments.command.is_none() && arguments.http.address.is_some();
    arguments.logging.start(if is_shared { Level::INFO } else { Level::WARN });

    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    if !is_shared {
        // One agent does not need a thread for each core.
        runtime.worker_threads(2);
    }
    let served = runtime.enable_all().build().and_then(|runtime| {
        let code = runtime
            .block_on(async { Ok(run(tools, arguments, qarail_program::signalled()?).await) });
        // This drops every task, which ends their subprocesses. It cannot wait for ever: a thread
        // that is blocked on reading input never returns.
        runtime.shutdown_timeout(stdio::SHUTDOWN_TIMEOUT);
        code
    });
    served.unwrap_or_else(|cause| {
        tracing::error!("could not start: {cause}");
        ExitCode::FAILURE
    })
}

async fn run(
    tools: Toolset,
    arguments: Arguments,
    stop: impl Future<Output = ExitCode>,
) -> ExitCode {
    let Arguments { mut options, agent, http, command, .. } = arguments;
    if command.is_none()
        && let Some(address) = &http.address
    {
        let served = async {
            let context = open(&tools, options, Clients::Many)?;
            http::serve(tools, context, address, &http, stop).await
        };
        return match served.await {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => log_failure(&error),
        };
    }
    options.agent = agent;
    tokio::select! {
        code = run_for_one_agent(tools, options, command) => code,
        code = stop => code,
    }
}

fn open(tools: &Toolset, options: Options, clients: Clients) -> Result<Context, ToolError> {
    let context = Context::open(options)?;
    tools.may_start(&context, clients)?;
    Ok(context)
}

fn log_failure(error: &ToolError) -> ExitCode {
    tracing::error!("{error}; {}", error.remedy());
    ExitCode::FAILURE
}

async fn run_for_one_agent(tools: Toolset, options: Options, command: Option<Command>) -> ExitCode {
    let outcome = match command {
        None => match Server::new(tools, options) {
            Ok(server) => return stdio::serve(server).await,
            Err(error) => return log_failure(&error),
        },
        Some(Command::Tools) => open(&tools, options, Clients::One)
            .map(|context| json!(render::tools(tools.declarations(Some(&context))))),
        Some(Command::Call { tool, json }) => call(&tools, options, &tool, json.as_deref()).await,
    };
    let (printed, code) = match outcome {
        Ok(value) => (value, ExitCode::SUCCESS),
        Err(error) => (json!(error), ExitCode::FAILURE),
    };
    match writeln!(std::io::stdout(), "{printed:#}") {
        Ok(()) => code,
        Err(_) => ExitCode::FAILURE,
    }
}

async fn call(
    tools: &Toolset,
    options: Options,
    tool: &str,
    json: Option<&str>,
) -> Result<Value, ToolError> {
    let arguments = match json {
        Some("-") => serde_json::from_reader(std::io::stdin().lock()),
        json => serde_json::from_str(json.unwrap_or("{}")),
    };
    let arguments = arguments.map_err(|cause| {
        let message = format!("the arguments are not JSON: {cause}");
        ToolError::new(
            Code::InvalidArgument,
            message,
            r#"pass one object, such as '{"name": "value"}'"#,
        )
    })?;
    let context = open(tools, options, Clients::One)?;
    Ok(tools.call(&context, Caller::default(), tool, arguments).await?.value)
}
