//! `qarail token`

use std::process::ExitCode;

use qarail_context::{Context, Options, ToolError};
use qarail_store::token::{self, Token};
use serde_json::json;

use crate::output::print;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a token for an agent and print it; it cannot be shown again
    New {
        /// A stock agent, or one in the configuration
        agent: String,
    },
    /// List the tokens by id
    List {
        /// Print JSON Lines
        #[arg(long)]
        json: bool,
    },
    /// Revoke a token, with effect from the next request
    Revoke {
        /// The token, its id, or an agent's name for all of that agent's
        which: String,
    },
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        match self.command {
            Command::New { agent } => {
                let context = Context::open(options)?.for_agent(&agent)?;
                print(token::issue(context.store(), context.agent().name()).await?)?;
            }
            Command::List { json } => {
                for token in token::list(&options.store()?).await? {
                    if json {
                        print(json!(token))?;
                    } else {
                        print(line(&token))?;
                    }
                }
            }
            Command::Revoke { which } => {
                for token in token::revoke(&options.store()?, &which).await? {
                    print(line(&token))?;
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn line(token: &Token) -> String {
    let Token { id, agent, created_at, .. } = token;
    let status = match &token.revoked_at {
        Some(time) => format!("revoked {time}"),
        None => "valid".to_owned(),
    };
    format!("{id}  {agent:<10}  made {created_at}  {status}")
}
