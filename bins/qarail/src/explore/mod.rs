//! `qarail explore`: its arguments, output and exit status. The `explore` tool does the work.

mod junit;
mod markdown;

use std::process::ExitCode;
use std::sync::Arc;

use qarail_config::Mode;
use qarail_context::{Bounded, Caller, Context, Options, ToolError};
use qarail_contract_tools::{Explore, Explored};
use qarail_env_tools::{Reset, SpinUp, TearDown};
use qarail_proof::show;
use qarail_store::RunName;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::output;
use crate::progress::Progress;

const AFTER_HELP: &str = "\
Exit status: 0 no finding, 1 findings, 2 it could not be explored.
Ctrl-C ends it early, and prints what it has found.

Examples:
  qarail explore                                  the project's application, as each role
  qarail explore http://localhost:8000            reads only
  qarail explore http://localhost:8000 --allow-writes -H \"Authorization: Bearer $TOKEN\"";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Arguments {
    /// The API's address [default: the configured target, which is started for this if qarail runs it]
    url: Option<String>,

    /// Its OpenAPI description [default: the project's, or the one that it publishes]
    #[arg(long, value_name = "PATH | URL")]
    spec: Option<String>,

    /// A header to send, such as a token's
    #[arg(short = 'H', long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,

    /// A value for the parameters and fields of this name. It is read as JSON if it is that
    #[arg(long = "value", value_name = "NAME=VALUE", value_parser = named_value)]
    values: Vec<(String, Value)>,

    /// An operation to leave out, such as 'POST /emails' or '/admin/*'
    #[arg(long, value_name = "METHOD /PATH")]
    exclude: Vec<String>,

    /// The most requests to send [default: 12000]
    #[arg(long, value_name = "N")]
    requests: Option<i64>,

    /// The most seconds to take
    #[arg(long, value_name = "N", default_value_t = 1800)]
    seconds: i64,

    /// The same seed on the same data sends the same requests [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u32>,

    /// Make, change and delete objects of its own in an application that qarail did not start
    #[arg(long)]
    allow_writes: bool,

    /// How to print the result. Markdown and JUnit only count the restricted findings
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Junit,
}

fn named_value(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

impl Arguments {
    pub(crate) async fn run(
        self,
        options: Options,
        interrupt: &CancellationToken,
    ) -> Result<ExitCode, ToolError> {
        let explore = self.tool()?;
        let mut context = Context::open(options)?.for_operator();
        if self.allow_writes {
            context = context.allowing_writes();
        }
        let progress = Arc::new(Progress::start());
        let caller = || progress.caller().hurried_by(interrupt.clone());
        let is_own =
            matches!(context.mode(), Mode::Compose | Mode::Process) && !context.is_external();
        let explored = match &self.url {
            None if is_own => {
                progress.during(on_new_application(&context, explore, caller)).await?
            }
            None => progress.during(context.call_for(caller(), explore)).await?,
            // The findings at a given address are not stored, so no project is needed.
            Some(_) => progress.during(context.unrecorded().call_for(caller(), explore)).await?,
        };

        output::print(match self.format {
            Format::Text => explored.to_string(),
            Format::Json => show::json(&explored).map_err(ToolError::internal)?,
            Format::Markdown => markdown::Markdown(&explored).to_string(),
            Format::Junit => junit::Junit(&explored).to_string(),
        })?;
        Ok(match explored {
            Explored { finding_count: 1.., .. } => ExitCode::FAILURE,
            Explored { failure: Some(_), .. } => ExitCode::from(2),
            _ => ExitCode::SUCCESS,
        })
    }

    fn tool(&self) -> Result<Explore, ToolError> {
        let mut explore = Explore::default();
        for header in &self.headers {
            // clap would repeat the text in its error, and that may be a token.
            let Some((name, value)) = header.split_once(':') else {
                return Err(ToolError::new(
                    qarail_context::Code::InvalidArgument,
                    "a header has no colon",
                    "write it as 'Name: value'",
                ));
            };
            explore.headers.insert(name.trim().to_owned(), value.trim().into());
        }
        explore.url.clone_from(&self.url);
        explore.spec.clone_from(&self.spec);
        explore.values = self.values.iter().cloned().collect();
        explore.exclude.clone_from(&self.exclude);
        explore.requests = self.requests.map(Bounded::try_from).transpose()?;
        explore.seconds = Some(self.seconds.try_into()?);
        explore.seed = self.seed;
        Ok(explore)
    }
}

/// Explores the run's application. If none is running, one is started for this, and removed again.
async fn on_new_application(
    context: &Context,
    explore: Explore,
    caller: impl Fn() -> Caller,
) -> Result<Explored, ToolError> {
    if is_running(context, &context.run().await?).await? {
        return context.call_for(caller(), explore).await;
    }
    let exploring = async {
        context.call_for(caller(), SpinUp::default()).await?;
        context.call_for(caller(), Reset::default()).await?;
        context.call_for(caller(), explore).await
    };
    let explored = exploring.await;
    if let Err(error) = context.call(TearDown::default()).await {
        output::warn(format_args!("the application could not be removed: {error}"));
    }
    explored
}

async fn is_running(context: &Context, run: &RunName) -> Result<bool, ToolError> {
    let key = context.store().stage_key(run.as_str(), context.home())?;
    let stage: Option<qarail_store::Stage> = context.store().read().await?.record(&key).await?;
    Ok(stage.is_some_and(|stage| stage.api_url.is_some()))
}
