//! `qarail diff`

use std::path::Path;
use std::process::ExitCode;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use qarail_context::{Context, Options, ToolError};
use qarail_contract::{Report, Ruleset};
use qarail_contract_tools::load_unconfined;

use crate::output;

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if nothing breaks, 1 if something does, 2 if the documents could not be compared."
)]
pub(crate) struct Arguments {
    /// The old document: a path, a URL, or REV:PATH in git
    old: String,

    /// The new document, likewise
    new: String,

    /// wire: old clients still work; declared: all that OLD documents is kept
    /// [default: contract.ruleset, or wire]
    #[arg(long, value_name = "wire|declared")]
    ruleset: Option<Ruleset>,

    /// How to print the result
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,

    /// List only breaking changes
    #[arg(long)]
    only_breaking: bool,

    /// Only the changes that reach this operation or path, such as 'GET /orders'
    #[arg(long)]
    endpoint: Option<String>,

    /// Do not look for values that show each break
    #[arg(long)]
    no_witnesses: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Github,
    Junit,
    Html,
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let context = Context::open(options)?;
        let load = |address| load_unconfined(context.http(), address);
        let (old, new) = tokio::join!(load(&self.old), load(&self.new));
        let (old, new) = (old?, new?);

        let settings = &context.config().contract;
        let mut options = qarail_contract::Options::new(
            self.ruleset.or(settings.ruleset).unwrap_or(Ruleset::Wire),
        );
        options.endpoint = self.endpoint.as_deref();
        options.witnesses = !self.no_witnesses;
        options.waivers = &settings.waivers;
        options.today = Some(TimeZone::UTC.to_datetime(Timestamp::now()).date());
        let mut report = qarail_contract::diff(&old, &new, &options)?;
        report.changes.retain(|change| change.breaking || !self.only_breaking);

        if matches!(self.format, Format::Github) {
            for at in report.changes.iter_mut().filter_map(|change| change.location.new.as_mut()) {
                if let Some(file) = from_root(context.root(), &at.file) {
                    at.file = file;
                }
            }
        }

        output::print(self.format.render(&report)?.trim_end())?;
        // The process is about to end, and freeing a large model piece by piece takes a while.
        std::mem::forget((old, new));
        Ok(ExitCode::from(u8::from(report.breaking_count > 0)))
    }
}

/// GitHub looks for a file from the top of the repository, wherever the job was working.
fn from_root(root: &Path, file: &str) -> Option<String> {
    Some(Path::new(file).canonicalize().ok()?.strip_prefix(root).ok()?.to_str()?.into())
}

impl Format {
    fn render(self, report: &Report) -> Result<String, ToolError> {
        let format = match self {
            Self::Json => return serde_json::to_string_pretty(report).map_err(ToolError::internal),
            // Printing takes the colours out again where they are not wanted.
            Self::Text => qarail_contract::Format::Coloured,
            Self::Markdown => qarail_contract::Format::Markdown,
            Self::Github => qarail_contract::Format::Github,
            Self::Junit => qarail_contract::Format::Junit,
            Self::Html => qarail_contract::Format::Html,
        };
        Ok(report.display(format).to_string())
    }
}
