//! The command line that all servers share.

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use qarail_context::{Caller, Code, Context, Options, ToolError, Toolset};
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::server::Server;
use crate::{render, stdio};

#[derive(Parser)]
#[command(version, after_help = "With no command, it serves MCP on standard input and output.")]
struct Arguments {
    #[command(flatten)]
    options: Options,

    /// The agent whose policy applies [default: READER]
    #[arg(long, global = true, env = "QARAIL_AGENT", value_name = "NAME")]
    agent: Option<String>,

    /// How much to log to standard error; `info` logs every call
    #[arg(long, global = true, env = "QARAIL_LOG", value_name = "LEVEL", default_value = "warn")]
    log: Level,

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
        /// Its arguments, as a JSON object
        json: Option<String>,
    },
}

/// Runs a server for `tools`, as its command line asks.
pub fn main(tools: Toolset) -> ExitCode {
    let command = Arguments::command().name(format!("qarail-{}-mcp", tools.name()));
    let matches = command.about(tools.purpose()).get_matches();
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    // Only qarail's own events: the protocol library's would show arguments, unredacted.
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false))
        .with(Targets::new().with_target("qarail", arguments.log))
        .init();

    let served = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let served = served.and_then(|runtime| {
        let code = runtime.block_on(until_signalled(run(tools, arguments)));
        // This drops every task, which ends their subprocesses. It cannot wait for ever: a thread
        // that is blocked on reading input never returns.
        runtime.shutdown_timeout(stdio::LAST_MOMENT);
        code
    });
    served.unwrap_or_else(|cause| {
        tracing::error!("could not start: {cause}");
        ExitCode::FAILURE
    })
}

async fn until_signalled(work: impl Future<Output = ExitCode>) -> std::io::Result<ExitCode> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    // The shell's convention: 128 and the signal's number.
    Ok(tokio::select! {
        code = work => code,
        _ = hang_up.recv() => ExitCode::from(129),
        _ = interrupt.recv() => ExitCode::from(130),
        _ = terminate.recv() => ExitCode::from(143),
    })
}

async fn run(tools: Toolset, arguments: Arguments) -> ExitCode {
    let Arguments { mut options, agent, command, .. } = arguments;
    options.agent = agent;
    let outcome = match command {
        None => return stdio::serve(Server::new(tools, options)).await,
        Some(Command::Tools) => Context::open(options)
            .map(|context| json!(render::tools(tools.declarations(Some(context.agent()))))),
        Some(Command::Call { tool, json }) => call(&tools, options, &tool, json.as_deref()).await,
    };
    let (printed, code) = match outcome {
        Ok(value) => (value, ExitCode::SUCCESS),
        Err(error) => (json!(error), ExitCode::FAILURE),
    };
    writeln!(std::io::stdout(), "{printed:#}").map_or(ExitCode::FAILURE, |()| code)
}

async fn call(
    tools: &Toolset,
    options: Options,
    tool: &str,
    json: Option<&str>,
) -> Result<Value, ToolError> {
    let arguments = serde_json::from_str(json.unwrap_or("{}")).map_err(|cause| {
        let message = format!("the arguments are not JSON: {cause}");
        ToolError::new(
            Code::InvalidArgument,
            message,
            r#"pass one object, such as '{"name": "value"}'"#,
        )
    })?;
    Ok(tools.call(&Context::open(options)?, Caller::default(), tool, arguments).await?.value)
}
