//! `qarail doctor`

mod app;
mod hosts;
mod project;
mod verdict;

use std::process::ExitCode;

use qarail_context::{Context, Options, ToolError};
use serde_json::json;

pub(crate) use self::app::target;
pub(crate) use self::project::{SERVERS, servers};
pub(crate) use self::verdict::{Status, Verdict};
use crate::output::print;

/// The names of the checks, in the order in which [`examine`] returns them.
const CHECKS: [&str; 10] =
    ["config", "servers", "git", "docker", "compose", "spec", "app", "login", "tracker", "forge"];

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 if no check fails, 1 if one does, 2 if none could be made.")]
pub(crate) struct Arguments {
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        options.find_root()?;
        let verdicts = match Context::open(options) {
            Ok(context) => examine(&context).await,
            Err(error) => without_config(error),
        };
        for (check, Verdict { status, detail, next }) in CHECKS.iter().zip(&verdicts) {
            if self.json {
                let status = status.as_str();
                print(json!({"check": check, "status": status, "detail": detail, "next": next}))?;
            } else {
                let next = next.as_ref().map(|next| format!("\nnext: {next}")).unwrap_or_default();
                let text = format!("{detail}{next}").replace('\n', &format!("\n{:15}", ""));
                print(format_args!("{:<6}{check:<9}{text}", status.as_str()))?;
            }
        }
        let has_failed = verdicts.iter().any(|verdict| verdict.status == Status::Fail);
        Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

/// The verdicts when the configuration cannot be read: the first check fails, and no other is made.
fn without_config(error: ToolError) -> [Verdict; CHECKS.len()] {
    let mut verdicts = CHECKS.map(|_| Verdict::skip("it needs the configuration"));
    verdicts[0] = error.into();
    verdicts
}

/// A verdict for each of [`CHECKS`]. They are made side by side, so their waits do not add up.
async fn examine(context: &Context) -> [Verdict; CHECKS.len()] {
    let (servers, git, docker, compose, spec, (app, login), tracker, forge) = tokio::join!(
        servers(context.variables()),
        hosts::git(context),
        app::docker(context),
        app::compose(context),
        project::spec(context),
        app::answers_and_logs_in(context),
        hosts::tracker(context),
        hosts::forge(context),
    );
    // When Docker's failure is also why the Compose check failed, report it only once.
    let compose = match (&docker, compose) {
        (Err(cause), Err(same)) if cause.message() == same.message() => {
            Ok(Verdict::skip("it needs Docker and Compose"))
        }
        (_, compose) => compose,
    };
    let config = Ok(project::config(context));
    [config, Ok(servers), git, docker, compose, spec, app, login, tracker, forge]
        .map(|outcome| outcome.unwrap_or_else(Verdict::from).redacted(context.redactor()))
}
