//! `qarail diff`

use std::path::Path;
use std::process::ExitCode;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use qarail_context::{Context, Options, ToolError};
use qarail_contract::{Report, Ruleset, Spec, StopFlag};
use qarail_contract_tools::load_unconfined;
use qarail_exec::heavy;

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

    /// Accept new values in a response's enum, and new fields in a closed response
    /// [default: contract.accept_additive]
    #[arg(long)]
    accept_additive: bool,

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
        let old = old?;
        let new = new?;
        // This thread has to stay free to see a signal.
        let (text, code) = heavy(move |stop| {
            let outcome = self.compare(&context, &old, &new, stop);
            // The process is about to end, and freeing a large model piece by piece takes a while.
            std::mem::forget((old, new));
            outcome
        })
        .await?;
        output::print_styled(text.trim_end())?;
        Ok(code)
    }

    /// What to print, and the code to exit with.
    fn compare(
        &self,
        context: &Context,
        old: &Spec,
        new: &Spec,
        stop: &StopFlag,
    ) -> Result<(String, ExitCode), ToolError> {
        let settings = &context.config().contract;
        let ruleset = self.ruleset.or(settings.ruleset).unwrap_or(Ruleset::Wire);
        let mut options = qarail_contract::Options::new(ruleset);
        options.endpoint = self.endpoint.as_deref();
        options.witnesses = !self.no_witnesses;
        options.waivers = &settings.waivers;
        options.accept_additive = self.accept_additive || settings.accept_additive;
        options.today = Some(TimeZone::UTC.to_datetime(Timestamp::now()).date());
        let mut report = qarail_contract::diff_until(old, new, &options, stop)??;
        if self.only_breaking {
            report.changes.retain(|change| change.breaking);
        }
        if let Format::Github = self.format {
            make_paths_relative(&mut report, context.root());
        }

        let code = if report.breaking_count > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        Ok((self.format.render(&report)?, code))
    }
}

/// GitHub looks for a file from the top of the repository, wherever the job was working.
fn make_paths_relative(report: &mut Report, root: &Path) {
    for change in &mut report.changes {
        if let Some(location) = &mut change.location.new
            && let Ok(absolute) = Path::new(&location.file).canonicalize()
            && let Ok(relative) = absolute.strip_prefix(root)
            && let Some(relative) = relative.to_str()
        {
            location.file = relative.into();
        }
    }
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
