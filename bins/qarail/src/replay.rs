//! `qarail replay`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use qarail_checks::Outcome;
use qarail_context::{Bounded, Code, Context, Options, ToolError};
use qarail_env_tools::{Replay, Replayed};
use qarail_proof::{CheckFile, Tally, show};
use qarail_prover::checks;
use qarail_tracker::TicketKey;
use serde_json::json;

use crate::output::{print, print_error};
use crate::progress::Progress;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A ticket's key, an envelope's id, or a file or folder of checks such as qa/checks
    #[arg(
        value_name = "KEY | PATH",
        required_unless_present = "resolved",
        conflicts_with = "resolved"
    )]
    finding: Option<String>,
    /// Replay every resolved or closed ticket that cites a check
    #[arg(long)]
    resolved: bool,
    /// How often to run each check [default: thresholds.flake_runs]
    #[arg(long, value_name = "N")]
    runs: Option<i64>,
    /// Send an external target the checks that change its data too
    #[arg(long)]
    allow_writes: bool,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let mut context = Context::open(options)?.for_operator().current()?;
        if self.allow_writes {
            context = context.allowing_writes();
        }
        let runs = self.runs.map(Bounded::try_from).transpose()?;
        if let Some(path) = &self.finding
            && names_files(path)
        {
            return self.replay_files(&context, path.into(), runs).await;
        }
        let findings = match &self.finding {
            Some(finding) => vec![finding.clone()],
            None => resolved(&context).await?,
        };
        if findings.is_empty() {
            return Err(ToolError::new(
                Code::NotFound,
                "this store has no resolved ticket that cites a check, so nothing was replayed",
                "name the team's store with `--state`, or run the committed checks with `qarail replay qa/checks`",
            ));
        }
        let mut counts = Counts::default();
        for finding in &findings {
            // The output of `--resolved` tends to end up in a public log.
            let is_withheld = self.resolved && is_restricted(&context, finding).await;
            let mut replay = replay_of(&context, finding).await?;
            replay.runs = runs;
            match context.call(replay).await {
                Ok(replayed) => {
                    if replayed.outcome == Outcome::Passes {
                        counts.passed += 1;
                    } else {
                        counts.failed += 1;
                    }
                    if is_withheld {
                        self.print_restricted(finding, &replayed.outcome.to_string())?;
                    } else {
                        self.print_result(&replayed)?;
                    }
                }
                Err(error) => {
                    counts.not_run += 1;
                    if is_withheld {
                        self.print_restricted(finding, "could not run")?;
                    } else {
                        self.print_not_run(finding, error)?;
                    }
                }
            }
        }
        if self.resolved && !self.json {
            let Counts { passed, failed, not_run } = counts;
            print(format_args!(
                "Resolved tickets: {passed} pass, {failed} fail, {not_run} could not run."
            ))?;
        }
        Ok(counts.exit_code())
    }

    async fn replay_files(
        &self,
        context: &Context,
        path: PathBuf,
        runs: Option<Bounded<1, 100>>,
    ) -> Result<ExitCode, ToolError> {
        let runs = runs.map_or(context.config().thresholds.flake_runs.max(1), Bounded::get);
        let progress = Progress::start();
        let announce = |step: &str| progress.set(step);
        let tallies =
            progress.during(qarail_prover::replay_files(context, &[path], runs, &announce)).await?;

        let mut counts = Counts::default();
        for tally in tallies {
            if tally.outcome() == Outcome::Passes {
                counts.passed += 1;
            } else {
                counts.failed += 1;
            }
            let Tally { uri, runs, failures, reasons, .. } = &tally;
            let reasons: Vec<_> =
                reasons.iter().map(|reason| context.redactor().text(reason)).collect();
            if self.json {
                let outcome = tally.outcome();
                print(
                    json!({"file": uri, "outcome": outcome, "runs": runs, "failures": failures, "reasons": reasons}),
                )?;
            } else {
                let reasons = show::quoted(&reasons.join("\n"), "  ", reasons.len());
                print(format_args!(
                    "{}: {failures} of {runs} runs failed{reasons}",
                    show::printable(uri)
                ))?;
            }
        }
        Ok(counts.exit_code())
    }

    fn print_result(&self, replayed: &Replayed) -> Result<(), ToolError> {
        if self.json { print(json!(replayed)) } else { print(replayed) }
    }

    fn print_restricted(&self, key: &str, outcome: &str) -> Result<(), ToolError> {
        if self.json {
            return print(json!({"ticket": key, "outcome": outcome, "restricted": true}));
        }
        print(format_args!("{key} {outcome}. It is restricted; `qarail replay {key}` says more."))
    }

    fn print_not_run(&self, finding: &str, error: ToolError) -> Result<(), ToolError> {
        if self.json {
            return print(json!(error.with("finding", finding)));
        }
        print(format_args!("{finding} could not run."))?;
        print_error(&error);
        Ok(())
    }
}

#[derive(Default)]
struct Counts {
    passed: usize,
    failed: usize,
    not_run: usize,
}

impl Counts {
    fn exit_code(&self) -> ExitCode {
        if self.failed > 0 {
            ExitCode::from(1)
        } else if self.not_run > 0 {
            ExitCode::from(2)
        } else {
            ExitCode::SUCCESS
        }
    }
}

/// Whether `argument` is a path. A key in a repository has a slash in it too, but then it has a `#`.
fn names_files(argument: &str) -> bool {
    let is_like_path = argument.contains('/') && !argument.contains('#');
    is_like_path || CheckFile::is_named_as_check(argument) || Path::new(argument).is_dir()
}

/// The replay of `finding`, which is a ticket's key or an envelope's id.
async fn replay_of(context: &Context, finding: &str) -> Result<Replay, ToolError> {
    // The store is asked first, since an id may happen to look like a key.
    let is_id = context.store().read().await?.envelope(finding).await?.is_some();
    Ok(match finding.parse::<TicketKey>() {
        Ok(key) if !is_id => Replay::builder().ticket(key).build(),
        _ => Replay::builder().envelope_id(finding).build(),
    })
}

/// Whether the ticket `key` is restricted, or cannot be seen not to be.
async fn is_restricted(context: &Context, key: &str) -> bool {
    let (Ok(tickets), Ok(key)) = (context.tickets(), key.parse()) else { return true };
    !tickets.get(&key).await.is_ok_and(|ticket| !ticket.restricted)
}

/// The keys of the fixed tickets that cite a check, oldest first. They are found from the store,
/// since a hosted tracker's search lags and gives only so many.
async fn resolved(context: &Context) -> Result<Vec<String>, ToolError> {
    let tickets = context.tickets()?;
    let runs = context.store().read().await?.runs().await?;
    let mut keys = Vec::new();
    for run in runs {
        let envelopes = context.store().read().await?.envelopes(&run.name).await?;
        for envelope in envelopes {
            let Some(key) = envelope.filing.key.as_ref().and_then(|key| key.parse().ok()) else {
                continue;
            };
            if checks::cited_by(context, &envelope).await?.is_empty() {
                continue;
            }
            match tickets.get(&key).await {
                Ok(ticket) if !ticket.status.is_fixed() => {}
                // A ticket that cannot be read is replayed too, so that its error is reported.
                Ok(_) | Err(_) => keys.push(key.to_string()),
            }
        }
    }
    Ok(keys)
}
