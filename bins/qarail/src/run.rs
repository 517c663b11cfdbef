//! `qarail run`

use std::process::ExitCode;

use qarail_context::{Code, Options, ToolError};
use qarail_store::{RunName, Store, now};
use serde_json::json;

use crate::output::print;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Start a run, make it the current one, and print its name; running servers follow at once
    New {
        /// Its name [default: made from the time]
        name: Option<RunName>,
    },
    /// List the runs, oldest first; `*` marks the current one
    List {
        /// Print JSON Lines
        #[arg(long)]
        json: bool,
    },
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let store = options.store()?;
        match self.command {
            Command::New { name } => start(&store, name).await?,
            Command::List { json } => list(&store, json).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn start(store: &Store, name: Option<RunName>) -> Result<(), ToolError> {
    let run = match name {
        Some(name) => name,
        None => {
            let time = now();
            let second = time.strftime("%Y%m%dT%H%M%S");
            format!("run-{second}-{:06x}", time.subsec_microsecond()).parse()?
        }
    };
    let mut transaction = store.write().await?;
    if !transaction.start_run(&run).await? {
        let remedy = "choose another name, or pass this one to a server's `--run`";
        return Err(ToolError::new(Code::Duplicate, format!("the run `{run}` exists"), remedy));
    }
    transaction.commit().await?;
    print(run)
}

async fn list(store: &Store, as_json: bool) -> Result<(), ToolError> {
    let mut reader = store.read().await?;
    let current = reader.current_run().await?;
    for run in reader.runs().await? {
        let is_current = run.name == current;
        if as_json {
            let mut line = json!(run);
            line["current"] = is_current.into();
            print(line)?;
        } else {
            let mark = if is_current { '*' } else { ' ' };
            print(format_args!(
                "{mark} {:<26}  {}  {} entries",
                run.name, run.started_at, run.entries
            ))?;
        }
    }
    Ok(())
}
