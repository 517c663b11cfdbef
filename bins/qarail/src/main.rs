//! The operator's command. No agent's policy binds it.

mod diff;
mod doctor;
mod env;
mod explore;
mod help;
mod import;
mod init;
mod ledger;
mod output;
mod policy;
mod progress;
mod prove;
mod replay;
mod report;
mod run;
mod schema;
mod serve;
mod spec;
mod state;
mod task;
mod ticket;
mod token;

use std::pin::pin;
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand};
use qarail_context::{Code, Options, ToolError};
use qarail_program::terminal;
use tokio_util::sync::CancellationToken;

/// Proves that a change fixes something, finds defects in an API, and keeps agents within rules.
#[derive(Parser)]
#[command(name = "qarail", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    #[command(flatten, next_help_heading = "Project")]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Tell whether a change turns a failing test green and breaks nothing
    Prove(prove::Arguments),
    /// Find defects in a running API; exit 1 if there are any
    Explore(explore::Arguments),
    /// Write qarail.yaml for this project, and give an assistant the four servers
    Init(init::Arguments),
    /// Check all that the servers depend on, and change nothing; exit 1 if a check fails
    Doctor(doctor::Arguments),
    /// Run one of the four MCP servers
    Serve(serve::Arguments),
    /// Print the JSON Schema of qarail.yaml, for an editor
    Schema,
    /// Compare two OpenAPI documents; exit 1 if a change breaks clients
    Diff(diff::Arguments),
    /// Run a ticket's checks again, or files of checks; exit 1 if one fails or is flaky
    Replay(replay::Arguments),
    /// Show what agents did and were refused
    Ledger(ledger::Arguments),
    /// Write up what agents did, as Markdown or as one HTML page
    Report(report::Arguments),
    /// Start or list runs; caps count within one run
    Run(run::Arguments),
    /// File, read and move tickets
    Ticket(ticket::Arguments),
    /// Make, list and decide the tasks that a team of agents shares
    Task(task::Arguments),
    /// Ask what an agent's policy allows
    Policy(policy::Arguments),
    /// List or remove the environments that runs have left
    Env(env::Arguments),
    /// Make, list and revoke the tokens that agents use over HTTP
    Token(token::Arguments),
    /// Copy the store, to back it up or to move it
    State(state::Arguments),
    /// Convert the configuration, tickets and findings of a .qaas folder
    Import(import::Arguments),
    /// Supervise or relay for a confined process. Only qarail's own programs ask for this
    #[command(name = qarail_sandbox::HELPER_COMMAND, hide = true)]
    SandboxHelper {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
}

impl Command {
    /// Whether it has results to print or an application to remove when it is interrupted.
    fn winds_down(&self) -> bool {
        matches!(self, Self::Explore(_) | Self::Init(_))
    }

    async fn run(
        self,
        options: Options,
        interrupt: &CancellationToken,
    ) -> Result<ExitCode, ToolError> {
        match self {
            Self::Prove(arguments) => arguments.run(options).await,
            Self::Explore(arguments) => arguments.run(options, interrupt).await,
            Self::Init(arguments) => arguments.run(options, interrupt).await,
            Self::Doctor(arguments) => arguments.run(options).await,
            Self::Serve(arguments) => arguments.run(),
            Self::Schema => schema::run(),
            Self::Diff(arguments) => arguments.run(options).await,
            Self::Replay(arguments) => arguments.run(options).await,
            Self::Ledger(arguments) => arguments.run(options).await,
            Self::Report(arguments) => arguments.run(options).await,
            Self::Run(arguments) => arguments.run(options).await,
            Self::Ticket(arguments) => arguments.run(options).await,
            Self::Task(arguments) => arguments.run(options).await,
            Self::Policy(arguments) => arguments.run(options).await,
            Self::Env(arguments) => arguments.run(options).await,
            Self::Token(arguments) => arguments.run(options).await,
            Self::State(arguments) => arguments.run().await,
            Self::Import(arguments) => arguments.run(options).await,
            Self::SandboxHelper { arguments } => {
                qarail_sandbox::help(&arguments).await.map_err(|cause| {
                    ToolError::new(
                        Code::Unavailable,
                        cause.to_string(),
                        "check that the program is installed",
                    )
                })
            }
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Arguments { command, options } = qarail_program::parse(help::arrange(Arguments::command()));
    let winds_down = command.winds_down();
    let interrupt = CancellationToken::new();
    let mut work = pin!(command.run(options, &interrupt));
    // Dropping the command on a signal ends its subprocesses, which the signal does not reach.
    let outcome = tokio::select! {
        outcome = &mut work => outcome,
        Some(code) = signalled() => {
            if winds_down {
                interrupt.cancel();
                wind_down(work).await;
            }
            Ok(code)
        }
    };
    match outcome {
        Ok(code) => code,
        Err(error) => {
            output::print_error(&error);
            // 1 is for an answer of "no", such as a breaking change; 2 is for no answer.
            ExitCode::from(2)
        }
    }
}

/// Lets an interrupted command end, unless a second signal comes first.
async fn wind_down(work: impl Future) {
    terminal::print_aside("\nStopping. Interrupt again to leave at once, without cleaning up.");
    let second_signal = async {
        // A wrapper such as `uvx` passes the first one on once more.
        tokio::time::sleep(Duration::from_secs(1)).await;
        signalled().await
    };
    tokio::select! {
        _ = work => {}
        Some(_) = second_signal => {}
    }
}

/// Waits for a signal, and returns the exit code for it. `None` if signals cannot be watched.
async fn signalled() -> Option<ExitCode> {
    let signal = qarail_program::signalled().ok()?;
    Some(signal.await)
}
