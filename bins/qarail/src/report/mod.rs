//! `qarail report`
//!
//! The store is read into an [`Activity`], from which restricted work is taken out. What is left
//! becomes a page of plain blocks, and only the two formats know how to escape their text.

mod activity;
mod entries;
mod evidence;
mod findings;
mod html;
mod markdown;
mod page;
mod proof;
mod restricted;
mod sections;
mod words;

use std::process::ExitCode;

use qarail_context::{Context, Options, ToolError};

use self::activity::Activity;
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
        let only = options.run.clone();
        let context = Context::open(options)?;
        let mut reader = context.store().read().await?;
        let runs = crate::ledger::runs(&mut reader, only).await?;

        // Every run is read, since one may hold the work on what another restricted.
        let mut activity = Activity::read(&mut reader).await?;
        let secrets = match self.include_restricted {
            true => None,
            false => Some(restricted::take_out(&mut activity, &context.config().tracker)?),
        };
        activity.narrow_to(runs);

        let mut page = sections::page(&activity, &mut reader, context.config()).await?;
        page.notice = match secrets {
            None => "This report includes restricted findings. Do not publish it.",
            Some(secrets) => {
                page.strike(&|text| secrets.are_in(text));
                "Restricted findings, if there are any, are left out."
            }
        };
        print(match self.format {
            Format::Markdown => markdown::Markdown(&page).to_string(),
            Format::Html => html::Html(&page).to_string(),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
