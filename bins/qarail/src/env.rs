//! `qarail env`

use std::process::ExitCode;

use qarail_context::{Context, Options, ToolError};
use qarail_env_tools::{Leftover, leftovers};
use serde_json::json;

use crate::output::{complain, print};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the stacks that qarail has on the Docker engine; `*` marks this run's
    List {
        /// Print JSON Lines
        #[arg(long)]
        json: bool,
    },
    /// Remove the stacks of this checkout's other runs, and of checkouts that are gone
    Prune {
        /// Remove this run's stack too
        #[arg(long)]
        all: bool,
        /// Only say what would be removed
        #[arg(long)]
        dry_run: bool,
    },
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let context = Context::open(options)?;
        let run = context.run().await?;
        let is_current =
            |stack: &Leftover| stack.root() == context.root() && stack.run() == run.as_str();
        let mut stacks = leftovers(&context).await?;
        match self.command {
            Command::List { json } => {
                if stacks.is_empty() && !json {
                    print("no stacks")?;
                }
                stacks.iter().try_for_each(|stack| list(stack, is_current(stack), json))?;
                Ok(ExitCode::SUCCESS)
            }
            Command::Prune { all, dry_run } => {
                // A folder that cannot be looked at is not known to be gone.
                let is_gone = |stack: &Leftover| matches!(stack.root().try_exists(), Ok(false));
                stacks.retain(|it| {
                    (it.root() == context.root() || is_gone(it)) && (all || !is_current(it))
                });
                prune(stacks, dry_run).await
            }
        }
    }
}

fn list(stack: &Leftover, is_current: bool, as_json: bool) -> Result<(), ToolError> {
    let (project, run, root) = (stack.project(), stack.run(), stack.root().display().to_string());
    let (running, containers) = (stack.running(), stack.containers());
    if as_json {
        return print(json!({
            "project": project,
            "run": run,
            "root": root,
            "containers": containers,
            "running": running,
            "current": is_current,
        }));
    }
    let mark = if is_current { '*' } else { ' ' };
    print(format_args!("{mark} {project}  {running} of {containers} running  {run}  {root}"))
}

async fn prune(stacks: Vec<Leftover>, is_dry_run: bool) -> Result<ExitCode, ToolError> {
    if stacks.is_empty() {
        print("nothing to remove")?;
    }
    let mut code = ExitCode::SUCCESS;
    for stack in stacks {
        let name =
            format!("{} (run {} of {})", stack.project(), stack.run(), stack.root().display());
        if is_dry_run {
            print(format_args!("would remove {name}"))?;
        } else if let Err(error) = stack.remove().await {
            print(format_args!("kept {name}"))?;
            complain(&error);
            code = ExitCode::from(2);
        } else {
            print(format_args!("removed {name}"))?;
        }
    }
    Ok(code)
}
