//! `qarail replay`

use std::process::ExitCode;

use qarail_checks::Outcome;
use qarail_context::{Bounded, Context, Options, ToolError};
use qarail_env_tools::Replay;
use qarail_prover::checks;
use qarail_tracker::TicketKey;
use serde_json::json;

use crate::output::{complain, print};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A ticket's key, or an envelope's id
    #[arg(value_name = "KEY", required_unless_present = "resolved", conflicts_with = "resolved")]
    finding: Option<String>,
    /// Replay every resolved or closed ticket that cites a check
    #[arg(long)]
    resolved: bool,
    /// How often to run each check [default: thresholds.flake_runs]
    #[arg(long, value_name = "N")]
    runs: Option<i64>,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let context = Context::open(options)?.for_operator();
        let runs = self.runs.map(Bounded::try_from).transpose()?;
        let findings = match self.finding {
            Some(finding) => vec![finding],
            None => resolved(&context).await?,
        };
        let (mut failed, mut unrun) = (0, 0);
        for finding in &findings {
            let replay = Replay::builder().maybe_runs(runs);
            // An id may happen to read as a key.
            let is_id = context.store().read().await?.envelope(finding).await?.is_some();
            let replay = match finding.parse::<TicketKey>() {
                Ok(key) if !is_id => replay.ticket(key).build(),
                _ => replay.envelope_id(finding).build(),
            };
            match context.call(replay).await {
                Ok(replayed) => {
                    failed += usize::from(replayed.outcome != Outcome::Passes);
                    if self.json { print(json!(replayed))? } else { print(replayed)? }
                }
                Err(error) => {
                    unrun += 1;
                    if self.json {
                        print(json!(error.with("finding", finding.as_str())))?;
                    } else {
                        print(format_args!("{finding} could not run."))?;
                        complain(&error);
                    }
                }
            }
        }
        if self.resolved && !self.json {
            let passed = findings.len() - failed - unrun;
            print(format_args!(
                "Resolved tickets: {passed} pass, {failed} fail, {unrun} could not run."
            ))?;
        }
        Ok(ExitCode::from(match (failed, unrun) {
            (0, 0) => 0,
            (0, _) => 2,
            _ => 1,
        }))
    }
}

/// The keys of the fixed tickets that cite a check, oldest first. They are found from the store,
/// since a hosted tracker's search lags and gives only so many.
async fn resolved(context: &Context) -> Result<Vec<String>, ToolError> {
    let (tickets, mut keys) = (context.tickets()?, Vec::new());
    let runs = context.store().read().await?.runs().await?;
    for run in runs {
        let envelopes = context.store().read().await?.envelopes(&run.name).await?;
        for envelope in envelopes {
            let Some(key) = envelope.filing.key.as_ref().and_then(|key| key.parse().ok()) else {
                continue;
            };
            // One that cannot be read is tried too, so that its error is reported.
            if !checks::cited_by(context, &envelope).await?.is_empty()
                && tickets.get(&key).await.ok().is_none_or(|ticket| ticket.status.is_fixed())
            {
                keys.push(key.to_string());
            }
        }
    }
    Ok(keys)
}
