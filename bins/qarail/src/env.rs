//! `qarail env`

use std::process::ExitCode;

use qarail_context::{Context, Options, ToolError};
use qarail_env_tools::leftovers;
use qarail_stack::Leftover;
use serde_json::{Value, json};

use crate::output::{print, print_error};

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
    /// Remove the stacks of this checkout's other runs that no server uses, and of checkouts that are gone
    Prune {
        /// Remove this run's stack too
        #[arg(long)]
        all: bool,
        /// Remove the stacks that a server of another run may be using too
        #[arg(long)]
        in_use: bool,
        /// Only say what would be removed
        #[arg(long)]
        dry_run: bool,
    },
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let context = Context::open(options)?;
        let run = context.run().await?;
        let is_ours = |stack: &Leftover<'_>| stack.root() == context.root();
        let is_current = |stack: &Leftover<'_>| is_ours(stack) && stack.run() == run.as_str();
        let mut stacks = leftovers(&context).await?;
        match self.command {
            Command::List { json } => {
                if stacks.is_empty() && !json {
                    print("no stacks")?;
                }
                for stack in &stacks {
                    if json {
                        print(to_json(stack, is_current(stack)))?;
                    } else {
                        print(to_line(stack, is_current(stack)))?;
                    }
                }
                Ok(ExitCode::SUCCESS)
            }
            Command::Prune { all, in_use, dry_run } => {
                stacks.retain(|stack| is_ours(stack) || is_checkout_gone(stack));
                if !all {
                    stacks.retain(|stack| !is_current(stack));
                }
                let is_kept = |stack: &mut Leftover<'_>| {
                    !in_use && !is_current(stack) && stack.may_be_in_use()
                };
                for stack in stacks.extract_if(.., is_kept) {
                    print(format_args!(
                        "kept {}: a server of run {} may be using it; `--in-use` removes it",
                        stack.name(),
                        stack.run()
                    ))?;
                }
                prune(stacks, dry_run).await
            }
        }
    }
}

/// A folder that cannot be looked at is not known to be gone.
fn is_checkout_gone(stack: &Leftover<'_>) -> bool {
    matches!(stack.root().try_exists(), Ok(false))
}

fn to_json(stack: &Leftover<'_>, is_current: bool) -> Value {
    json!({
        "project": stack.name(),
        "run": stack.run(),
        "root": stack.root().display().to_string(),
        "containers": stack.container_count(),
        "running": stack.running_count(),
        "current": is_current,
    })
}

fn to_line(stack: &Leftover<'_>, is_current: bool) -> String {
    let mark = if is_current { '*' } else { ' ' };
    format!(
        "{mark} {}  {} of {} running  {}  {}",
        stack.name(),
        stack.running_count(),
        stack.container_count(),
        stack.run(),
        stack.root().display(),
    )
}

async fn prune(stacks: Vec<Leftover<'_>>, is_dry_run: bool) -> Result<ExitCode, ToolError> {
    if stacks.is_empty() {
        print("nothing to remove")?;
    }
    let mut code = ExitCode::SUCCESS;
    for stack in stacks {
        let name = format!("{} (run {} of {})", stack.name(), stack.run(), stack.root().display());
        if is_dry_run {
            print(format_args!("would remove {name}"))?;
            continue;
        }
        match stack.remove().await {
            Ok(()) => print(format_args!("removed {name}"))?,
            Err(error) => {
                print(format_args!("kept {name}"))?;
                print_error(&error.into());
                code = ExitCode::from(2);
            }
        }
    }
    Ok(code)
}
