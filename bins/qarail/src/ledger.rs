//! `qarail ledger`

use std::process::ExitCode;

use qarail_context::{Code, Options, ToolError};
use qarail_store::{Audit, Entry, Reader, RunName};
use serde_json::json;

use crate::output::print;

/// How many entries are read from the store at a time.
const PAGE_SIZE: u32 = 1000;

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
        #[arg(long, value_name = "HASH", value_parser = parse_hash)]
        head: Option<String>,
    },
}

/// Half a hash matches no entry, and would pass for a ledger that was cut off.
fn parse_hash(text: &str) -> Result<String, &'static str> {
    let hash = text.trim().to_ascii_lowercase();
    if hash.len() != 64 || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err("give all 64 hexadecimal digits of a head");
    }
    Ok(hash)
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
            print_run(&mut reader, &run, self.json).await?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn print_run(reader: &mut Reader, run: &RunName, as_json: bool) -> Result<(), ToolError> {
    if !as_json {
        print(format_args!("run {run}"))?;
    }
    let mut after = 0;
    loop {
        let entries = reader.ledger(run, after, PAGE_SIZE).await?;
        let Some(last) = entries.last() else { return Ok(()) };
        after = last.seq;
        for entry in &entries {
            if as_json {
                print(json!(entry))?;
            } else {
                print(line(entry))?;
            }
        }
    }
}

async fn verify(
    reader: &mut Reader,
    runs: Vec<RunName>,
    earlier_head: Option<String>,
    as_json: bool,
) -> Result<ExitCode, ToolError> {
    // Without this, a mistyped `--state` would keep a CI job green.
    if runs.is_empty() && earlier_head.is_none() {
        let remedy = "check `--state` and `--root`";
        return Err(ToolError::new(Code::NotFound, "there is no ledger to verify", remedy));
    }

    let mut is_whole = true;
    let mut has_earlier_head = false;
    for run in runs {
        let audit = reader.audit(&run, earlier_head.as_deref()).await?;
        is_whole &= audit.flaw.is_none();
        has_earlier_head |= audit.has_earlier_head;
        print_audit(&run, &audit, as_json)?;
    }

    if let Some(head) = earlier_head
        && !has_earlier_head
    {
        is_whole = false;
        if as_json {
            print(json!({"missing_head": head}))?;
        } else {
            print(format_args!(
                "the head {head} is not in the ledger: entries were cut off or rewritten"
            ))?;
        }
    }
    Ok(if is_whole { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print_audit(run: &RunName, audit: &Audit, as_json: bool) -> Result<(), ToolError> {
    let Audit { entries, head, flaw, .. } = audit;
    if as_json {
        print(json!({"run": run, "entries": entries, "head": head, "flaw": flaw}))
    } else if let Some(flaw) = flaw {
        print(format_args!("run {run}: {flaw}"))
    } else {
        let head = head.as_deref().unwrap_or("none");
        print(format_args!("run {run}: {entries} entries, whole, head {head}"))
    }
}

/// The details stay JSON, so that an agent's text cannot forge a line.
fn line(entry: &Entry) -> String {
    let Entry { seq, at, kind, agent, tool, detail, .. } = entry;
    let details = detail.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let details: Vec<_> = details.map(|(key, value)| format!("{key}={value}")).collect();
    let time = at.split('.').next().unwrap_or(at);
    let line =
        format!("{seq:>5}  {time}Z  {agent:<10}  {tool:<14}  {kind:<10}  {}", details.join(" "));
    line.trim_end().to_owned()
}
