//! `qarail ledger`

use std::process::ExitCode;

use qarail_context::{Code, Options, ToolError};
use qarail_store::{Entry, Reader, RunName};
use serde_json::json;

use crate::output::print;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let store = options.store()?;
        let mut reader = store.read().await?;
        for run in runs(&mut reader, options.run).await? {
            if !self.json {
                print(format_args!("run {run}"))?;
            }
            let mut after = 0;
            loop {
                let entries = reader.ledger(&run, after, 1000).await?;
                let Some(last) = entries.last() else { break };
                after = last.seq;
                for entry in &entries {
                    print(if self.json { json!(entry).to_string() } else { line(entry) })?;
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The run that `--run` names, or else all of them.
async fn runs(reader: &mut Reader, only: Option<RunName>) -> Result<Vec<RunName>, ToolError> {
    let all: Vec<_> = reader.runs().await?.into_iter().map(|run| run.name).collect();
    match only {
        None => Ok(all),
        Some(run) if all.contains(&run) => Ok(vec![run]),
        Some(run) => Err(ToolError::new(
            Code::NotFound,
            format!("there is no run `{run}`"),
            "see `qarail run list`",
        )),
    }
}

/// The details stay JSON, so that an agent's text cannot forge a line or steer the terminal.
fn line(entry: &Entry) -> String {
    let Entry { seq, at, kind, agent, tool, detail, .. } = entry;
    let details = detail.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let details: Vec<_> = details.map(|(key, value)| format!("{key}={value}")).collect();
    let time = at.split('.').next().unwrap_or(at);
    let line =
        format!("{seq:>5}  {time}Z  {agent:<10}  {tool:<14}  {kind:<10}  {}", details.join(" "));
    line.trim_end().to_owned()
}
