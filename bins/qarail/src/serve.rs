//! `qarail serve`: becomes one of the four servers.
//!
//! A client that installs from the MCP registry runs `uvx qarail ARGUMENTS`, and has no way to name
//! another program of the package.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use qarail_context::{Code, ToolError};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The server, which is the program qarail-SERVER-mcp
    #[arg(value_parser = ["contract", "env", "tracker", "vcs"])]
    server: String,

    /// What to give that program
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<ExitCode, ToolError> {
        // clap takes options such as `--root` for qarail's own, so the words are read afresh.
        let mut words = env::args_os().skip(2);
        if words.next().is_none_or(|word| word != *self.server) {
            let remedy = format!("put them after `qarail serve {}`", self.server);
            let message = "options come before the server's name";
            return Err(ToolError::new(Code::InvalidArgument, message, remedy));
        }
        let name = format!("qarail-{}-mcp", self.server);
        let program = env::current_exe().map_err(ToolError::internal)?.with_file_name(name);
        let cause = Command::new(&program).args(words).exec();
        let message = format!("could not start `{}`: {cause}", program.display());
        Err(ToolError::new(Code::Unavailable, message, "install the five programs in one folder"))
    }
}
