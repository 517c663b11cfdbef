//! `qarail ledger`

use std::process::ExitCode;

use qarail_context::{Code, Options, ToolError};
use qarail_store::{Audit, Entry, Reader, RunName};
use serde_json::json;

use crate::output::print;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,

    /// Print JSON Lines
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check each run's hash chain and print its head; exit 1 if an entry was altered or removed
    Verify {
        /// A head printed earlier, which must still be in the ledger; this finds a cut-off tail
        #[arg(long, value_name = "HASH", value_parser = hash)]
        head: Option<String>,
    },
}

/// Half a hash matches no entry, and would pass for a ledger that was cut off.
fn hash(text: &str) -> Result<String, &'static str> {
    let hash = text.trim().to_ascii_lowercase();
    let is_whole = hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_whole.then_some(hash).ok_or("give all 64 hexadecimal digits of a head")
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let store = options.store()?;
        let mut reader = store.read().await?;
        let runs = reader.run_names(options.run.as_ref()).await?;
        if let Some(Command::Verify { head }) = self.command {
            return verify(&mut reader, runs, head, self.json).await;
        }
        for run in runs {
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

async fn verify(
    reader: &mut Reader,
    runs: Vec<RunName>,
    head: Option<String>,
    as_json: bool,
) -> Result<ExitCode, ToolError> {
    let (mut is_whole, mut has_head) = (true, false);
    // Else a mistyped `--state` would keep a CI job green.
    if runs.is_empty() && head.is_none() {
        let remedy = "check `--state` and `--root`";
        return Err(ToolError::new(Code::NotFound, "there is no ledger to verify", remedy));
    }
    for run in runs {
        let audit = reader.audit(&run, head.as_deref()).await?;
        is_whole &= audit.flaw.is_none();
        has_head |= audit.has_earlier_head;
        let Audit { entries, head, flaw, .. } = audit;
        print(match flaw {
            _ if as_json => {
                json!({"run": run, "entries": entries, "head": head, "flaw": flaw}).to_string()
            }
            Some(flaw) => format!("run {run}: {flaw}"),
            None => format!(
                "run {run}: {entries} entries, whole, head {}",
                head.as_deref().unwrap_or("none")
            ),
        })?;
    }
    if let Some(head) = head.filter(|_| !has_head) {
        is_whole = false;
        print(if as_json {
            json!({"missing_head": head}).to_string()
        } else {
            format!("the head {head} is not in the ledger: entries were cut off or rewritten")
        })?;
    }
    Ok(if is_whole { ExitCode::SUCCESS } else { ExitCode::FAILURE })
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
