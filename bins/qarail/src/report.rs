//! `qarail report`

use std::process::ExitCode;

use qarail_context::{Context, Options, ToolError};
use qarail_report::{Report, Scope};

use crate::output::print;

#[derive(clap::Args)]
#[command(after_help = "The report covers every run, or the one that --run names.")]
pub(crate) struct Arguments {
    /// How to print it
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Markdown)]
    format: Format,

    /// Also show security findings, and the work on them
    #[arg(long)]
    include_restricted: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Markdown,
    Html,
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let scope = Scope::builder()
            .maybe_run(options.run.clone())
            .include_restricted(self.include_restricted)
            .build();
        let report = Report::read(&Context::open(options)?, &scope).await?;

        match self.format {
            Format::Markdown => print(report.to_markdown())?,
            Format::Html => print(report.to_html())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
