//! `qarail prove`: its arguments, output and exit status. The prover does the work.

mod ci;
mod job;
mod stop_hook;

use std::env;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

use qarail_config::TestCommand;
use qarail_context::{Options, ToolError};
use qarail_proof::{Judgement, Verdict, show};
use qarail_prover::{ProofRequest, Requester, Revisions, Trust};

use crate::output;
use crate::progress::Progress;

const AFTER_HELP: &str = "\
Exit status: 0 proven, 1 not proven, 3 a person has to review it, 2 it could not be judged.

Examples:
  qarail prove                       the working tree, against the default branch
  qarail prove HEAD                  the last commit
  qarail prove main..fix/total       a branch
  qarail prove --ci                  the pull request of this CI job
  qarail prove -- pytest tests/unit  with a test command of your own";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Arguments {
    /// The change [default: the working tree, against its merge base with the default branch]
    #[arg(value_name = "BASE..HEAD | COMMIT")]
    revisions: Option<Revisions>,

    /// Ask only that nothing breaks, as for a refactoring
    #[arg(long)]
    no_regression: bool,

    /// Exit 0 on the verdict `review`, and say so
    #[arg(long)]
    accept_review: bool,

    /// Judge the pull request of this job on GitHub or GitLab. The labels qarail:no-regression and
    /// qarail:accept-review stand for those options
    #[arg(long, conflicts_with_all = ["revisions", "no_regression", "accept_review"])]
    ci: bool,

    /// Where --ci writes the verdict too: as JUnit if FILE ends in .xml, or else as Markdown
    /// [default: the job's summary on GitHub]
    #[arg(long, value_name = "FILE", requires = "ci")]
    summary: Option<PathBuf>,

    /// Answer Claude Code's Stop hook: send a change that is not proven back, once in a turn
    #[arg(long, conflicts_with_all = ["ci", "accept_review", "format"])]
    stop_hook: bool,

    /// How to print the result
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,

    /// A command to run in each tree before the tests, such as 'npm run build'
    #[arg(long, value_name = "COMMAND", value_parser = words)]
    setup: Option<Words>,

    /// Where COMMAND writes JUnit XML: a file, a folder or a glob. A known runner needs none
    #[arg(long, value_name = "PATH", requires = "command")]
    junit: Option<String>,

    /// How long one run may take [default: 1800, and 300 without output]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<NonZeroU32>,

    /// The test command [default: from the base's qarail.yaml, or recognised]
    #[arg(last = true)]
    command: Vec<String>,
}

/// A command split into words. clap would take a bare `Vec` for an option that can be repeated.
#[derive(Clone)]
struct Words(Vec<String>);

fn words(text: &str) -> Result<Words, &'static str> {
    shlex::split(text).map(Words).ok_or("a quote is not closed")
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Github,
    Junit,
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let request = self.request(&options);
        if self.stop_hook {
            return Ok(stop_hook::run(request).await);
        }
        let mut judgement =
            if self.ci { ci::gate(request?, self.summary).await? } else { judge(request?).await? };
        if self.accept_review {
            judgement.accept_review();
        }
        output::print_styled(self.format.render(&judgement)?.trim_end())?;
        Ok(exit_code(&judgement))
    }

    fn request(&self, options: &Options) -> Result<ProofRequest, ToolError> {
        let mut tests = TestCommand::default();
        tests.command = self.command.clone();
        tests.setup = self.setup.clone().map(|words| words.0).unwrap_or_default();
        tests.junit = self.junit.clone();
        tests.timeout_s = self.timeout;
        let variables = env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let requester = Requester {
            config: options.named_config()?,
            folder: match options.root {
                Some(_) => options.find_root()?,
                None => env::current_dir().unwrap_or_default(),
            },
            variables: variables.collect(),
            context: None,
            trust: if self.stop_hook { Trust::Unseen } else { Trust::Chosen },
        };
        Ok(ProofRequest {
            requester,
            revisions: self.revisions.clone().unwrap_or_default(),
            no_regression: self.no_regression,
            tests,
        })
    }
}

async fn judge(request: ProofRequest) -> Result<Judgement, ToolError> {
    let progress = Progress::start();
    let announce = |step: &str| progress.set(step);
    Ok(progress.during(qarail_prover::prove(request, &announce)).await?)
}

fn exit_code(judgement: &Judgement) -> ExitCode {
    match judgement.verdict {
        Verdict::Proven => ExitCode::SUCCESS,
        Verdict::Review if judgement.review_accepted => ExitCode::SUCCESS,
        Verdict::Review => ExitCode::from(3),
        Verdict::NotProven => ExitCode::FAILURE,
    }
}

impl Format {
    fn render(self, judgement: &Judgement) -> Result<String, ToolError> {
        let format = match self {
            Self::Json => return show::json(judgement).map_err(ToolError::internal),
            // Printing takes the colours out again where they are not wanted.
            Self::Text => show::Format::Text,
            Self::Markdown => show::Format::Markdown,
            Self::Github => show::Format::Github,
            Self::Junit => show::Format::Junit,
        };
        Ok(judgement.display(format).to_string())
    }
}
