//! `qarail env`

use std::process::ExitCode;

use qarail_context::{Options, ToolError};

#[derive(clap::Args)]
pub(crate) struct Arguments {}

impl Arguments {
    pub(crate) async fn run(self, _options: Options) -> Result<ExitCode, ToolError> {
        Err(ToolError::internal("this command is not built yet"))
    }
}
