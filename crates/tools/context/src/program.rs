//! What qarail's five programs share. It is no part of this crate's interface.

use std::io;
use std::process::ExitCode;

use clap::{Arg, Command, FromArgMatches};
use qarail_config::Variables;
use tokio::signal::unix::{SignalKind, signal};

/// Reads the command line, or exits. An option's variable counts only as any other would: taken at
/// its word, a `${QARAIL_RUN}` that a client left unexpanded would start a run with fresh caps.
pub fn parse<A: FromArgMatches>(command: Command) -> A {
    let heed_if_set = |option: Arg| match option.get_env().map(std::env::var) {
        Some(Ok(value)) if !Variables::counts(&value) => option.env(None),
        _ => option,
    };
    A::from_arg_matches(&command.mut_args(heed_if_set).get_matches())
        .unwrap_or_else(|error| error.exit())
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
