//! The cost of each piece of work at a usual size, and at ten times that.

mod commands;
mod explore;
mod vcs;

use std::fs;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use qarail_testkit::{Programs, Scratch};
use serde_json::Value;

use super::megabytes;
use super::session::Session;

/// What is measured, its usual size, and what does that work at a given size.
type Case = (&'static str, usize, fn(&Programs, usize) -> Result<Cost>);

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Only the cases whose names hold this
    #[arg(default_value = "")]
    filter: String,
}

impl Arguments {
    pub(super) fn run(self, programs: &Programs) -> Result<()> {
        println!(
            "CPU time includes the programs that qarail starts. The goal is 12 times the cost."
        );
        println!("| work | size | CPU time | peak memory | at ten times the size | ratio |");
        for (name, size, measure) in [vcs::CASES, commands::CASES, explore::CASES].concat() {
            if name.contains(&self.filter) {
                let usual = measure(programs, size)?;
                let large = measure(programs, size * 10)?;
                println!(
                    "| {name} | {size} | {:.2} s | {:.0} MB | {:.2} s, {:.0} MB | {:.1} |",
                    usual.seconds,
                    usual.megabytes,
                    large.seconds,
                    large.megabytes,
                    large.seconds / usual.seconds
                );
            }
        }
        Ok(())
    }
}

struct Cost {
    seconds: f64,
    megabytes: f64,
}

impl Cost {
    /// Of a `qarail` command that has to succeed. This needs GNU time.
    fn of_command(programs: &Programs, scratch: &Scratch, arguments: &[&str]) -> Result<Self> {
        let mut time = scratch.command("time");
        time.args(["-f", "%U %S %M"]).arg(programs.qarail()).args(arguments);
        let output = time.stdout(Stdio::null()).output()?;
        let printed = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`qarail {}` failed: {printed}", arguments.join(" "));
        let figures = printed.lines().last().unwrap_or_default().split(' ');
        let figures: Vec<f64> = figures.map(str::parse).collect::<Result<_, _>>()?;
        let [user, system, kibibytes] = figures[..] else { anyhow::bail!("time said {printed}") };
        Ok(Self { seconds: user + system, megabytes: megabytes(kibibytes) })
    }

    /// Of the calls that `work` makes. This needs Linux's `/proc`.
    fn of_calls(
        server: &mut Session,
        work: impl FnOnce(&mut Session) -> Result<()>,
    ) -> Result<Self> {
        let before = cpu_seconds(server.process_id())?;
        work(server)?;
        let seconds = cpu_seconds(server.process_id())? - before;
        let peak = super::prove::peak_megabytes(server.process_id());
        Ok(Self { seconds, megabytes: peak.context("the server has ended")? })
    }
}

/// What a process and its ended children have used.
fn cpu_seconds(process: u32) -> Result<f64> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let (_name, fields) = stat.rsplit_once(") ").context("a process has a name")?;
    let ticks = fields.split(' ').skip(11).take(4).map(str::parse::<f64>);
    Ok(ticks.sum::<Result<f64, _>>()? / TICKS_PER_SECOND)
}

/// Makes a call that has to succeed.
fn call(server: &mut Session, tool: &str, arguments: Value) -> Result<()> {
    let result = server.call(tool, arguments)?.result;
    ensure!(result["isError"] != true, "`{tool}` failed: {result}");
    Ok(())
}
