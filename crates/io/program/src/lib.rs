//! What qarail's five programs share: reading the command line, writing for a person, and stopping on a signal.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! let code = tokio::select! {
//!     code = qarail_program::signalled()? => code,
//!     () = async { println!("working") } => std::process::ExitCode::SUCCESS,
//! };
//! assert_eq!(code, std::process::ExitCode::SUCCESS);
//! # Ok::<(), std::io::Error>(())
//! # })?;
//! # Ok::<(), std::io::Error>(())
//! ```

pub mod terminal;

use std::io;
use std::process::ExitCode;

use clap::{Arg, Command, FromArgMatches, value_parser};
use clap_complete::Shell;
use qarail_config::Variables;
use tokio::signal::unix::{SignalKind, signal};

/// Reads the command line, or exits.
pub fn parse<A: FromArgMatches>(command: Command) -> A {
    let completions = completions(command.get_name());
    let command = command.mut_args(ignore_unset_variable).subcommand(completions);
    let matches = command.clone().try_get_matches().unwrap_or_else(|error| exit_with(&error));
    if let Some(completions) = matches.subcommand_matches("completions")
        && let Some(&shell) = completions.get_one("SHELL")
    {
        let code = if print_completions(command, shell).is_ok() { 0 } else { 1 };
        std::process::exit(code);
    }
    A::from_arg_matches(&matches).unwrap_or_else(|error| exit_with(&error))
}

/// The command that [`parse`] adds to each program.
pub fn completions(program: &str) -> Command {
    Command::new("completions")
        .about("Print a script that completes this program's arguments")
        .after_help(format!("Examples:\n  source <({program} completions bash)  in this shell"))
        .arg(Arg::new("SHELL").required(true).value_parser(value_parser!(Shell)))
}

/// An error quotes the argument that it refuses, which a script may have taken from anywhere.
fn exit_with(error: &clap::Error) -> ! {
    if !error.use_stderr() {
        error.exit();
    }
    terminal::print_usage(error.render().ansi());
    std::process::exit(error.exit_code())
}

/// A client may leave `${QARAIL_RUN}` unexpanded. Taken as a name, it would start a run with fresh
/// caps, so such a value counts as not set.
fn ignore_unset_variable(option: Arg) -> Arg {
    match option.get_env().map(std::env::var) {
        Some(Ok(value)) if !Variables::counts(&value) => option.env(None),
        _ => option,
    }
}

fn print_completions(mut command: Command, shell: Shell) -> io::Result<()> {
    let name = command.get_name().to_owned();
    // The script is built in memory, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, name, &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end())
}

/// Ends when the process is asked to stop, with the shell's code for that: 128 and the signal.
pub fn signalled() -> io::Result<impl Future<Output = ExitCode>> {
    let mut hang_up = signal(SignalKind::hangup())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = hang_up.recv() => ExitCode::from(129),
            _ = interrupt.recv() => ExitCode::from(130),
            _ = terminate.recv() => ExitCode::from(143),
        }
    })
}
