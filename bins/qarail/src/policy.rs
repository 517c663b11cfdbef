//! `qarail policy`

use std::process::ExitCode;

use qarail_context::{Code, Context, Options, ToolError};
use qarail_vcs_tools::{Question, explain};

use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Say whether an agent may do something, and by which rule, without doing it; exit 1 if not
    Explain {
        /// The agent, such as FIXER
        agent: String,
        /// What it would do
        action: Action,
        /// The path, relative to the root, or the branch
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Write a file
    Write,
    /// Create a branch, and work on it
    Branch,
    /// Publish a branch, with the commits that it has now
    Push,
}

impl Arguments {
    pub(crate) async fn run(self, mut options: Options) -> Result<ExitCode, ToolError> {
        let Command::Explain { agent, action, value } = self.command;
        options.agent = Some(agent);
        let question = match action {
            Action::Write => Question::Write(&value),
            Action::Branch => Question::Branch(&value),
            Action::Push => Question::Push(&value),
        };
        match explain(&Context::open(options)?, question).await {
            Ok(reason) => {
                output::print(format!("allowed: {reason}"))?;
                Ok(ExitCode::SUCCESS)
            }
            Err(denial) if denial.code() == Code::Denied => {
                output::print(format!("denied: {denial}"))?;
                output::print(format!("rule: {}", denial.rule().unwrap_or("none")))?;
                output::print(format!("next: {}", denial.remedy()))?;
                Ok(ExitCode::FAILURE)
            }
            Err(error) => Err(error),
        }
    }
}
