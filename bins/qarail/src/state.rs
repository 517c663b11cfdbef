//! `qarail state`

use std::process::ExitCode;

use qarail_context::ToolError;
use qarail_store::Location;

use crate::output::print;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Copy everything into an empty store; servers may go on using the first meanwhile
    Copy {
        /// A state folder, such as .git/qarail, or a postgres:// URL
        from: Location,
        /// A new folder, or the URL of an empty database
        to: Location,
    },
}

impl Arguments {
    pub(crate) async fn run(self) -> Result<ExitCode, ToolError> {
        let Command::Copy { from, to } = self.command;
        let rows = qarail_store::copy(from, to).await?;
        print(format_args!("Copied {rows} rows."))?;
        Ok(ExitCode::SUCCESS)
    }
}
