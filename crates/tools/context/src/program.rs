//! What qarail's five programs share. It is no part of this crate's interface.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Arg, Command, FromArgMatches, value_parser};
use clap_complete::Shell;
use qarail_config::Variables;
use tokio::signal::unix::{SignalKind, signal};

/// Reads the command line, or exits. An option's variable counts only as any other would: taken at
/// its word, a `${QARAIL_RUN}` that a client left unexpanded would start a run with fresh caps.
pub fn parse<A: FromArgMatches>(command: Command) -> A {
    let heed_if_set = |option: Arg| match option.get_env().map(std::env::var) {
        Some(Ok(value)) if !Variables::counts(&value) => option.env(None),
        _ => option,
    };
    let command = command.mut_args(heed_if_set).subcommand(
        Command::new("completions")
            .about("Print a script that completes this program's arguments")
            .arg(Arg::new("SHELL").required(true).value_parser(value_parser!(Shell))),
    );
    let matches = command.clone().get_matches();
    if let Some(&shell) =
        matches.subcommand_matches("completions").and_then(|it| it.get_one("SHELL"))
    {
        std::process::exit(print_completions(command, shell).is_err().into());
    }
    A::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

fn print_completions(mut command: Command, shell: Shell) -> io::Result<()> {
    // By way of memory, since the generator panics on a closed pipe.
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut command, name, &mut script);
    io::stdout().write_all(&script)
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
