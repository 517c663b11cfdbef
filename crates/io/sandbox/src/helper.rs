//! The work for which this crate needs a process of its own. The `qarail` program does it, under a
//! hidden command.

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, io};

use crate::{Port, relay, service};

/// The command of the `qarail` program that calls [`help`].
pub const HELPER_COMMAND: &str = "sandbox-helper";

pub(crate) const SUPERVISE: &str = "supervise";
pub(crate) const SERVE: &str = "serve";
pub(crate) const REACH: &str = "reach";

/// Does what `arguments` ask for. This crate wrote them.
pub async fn help(arguments: &[String]) -> io::Result<ExitCode> {
    let port = |text: &str| text.parse().map_err(io::Error::other);
    match arguments {
        [task] if task == SUPERVISE => service::supervise().await,
        [task, number, command @ ..] if task == SERVE => {
            relay::run_inside(Port::Serves(port(number)?), command).await
        }
        [task, number, command @ ..] if task == REACH => {
            relay::run_inside(Port::Reaches(port(number)?), command).await
        }
        _ => Err(io::ErrorKind::InvalidInput.into()),
    }
}

/// The `qarail` program: the one that was installed with this one, or else the one on `PATH`.
pub(crate) fn program() -> io::Result<PathBuf> {
    let mut candidates = vec![env::current_exe()?.with_file_name("qarail")];
    for folder in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        if folder.is_absolute() {
            candidates.push(folder.join("qarail"));
        }
    }
    match candidates.into_iter().find(|program| program.is_file()) {
        Some(program) => Ok(program),
        None => {
            Err(io::Error::other("the `qarail` program is neither beside this one nor on PATH"))
        }
    }
}
