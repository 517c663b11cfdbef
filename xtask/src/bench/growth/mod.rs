//! The cost of each piece of work at a usual size, and at ten times that.

mod commands;
mod compose;
mod contract;
mod env;
mod explore;
mod flow;
mod history;
mod report;
mod requests;
mod setup;
mod tracker;
mod vcs;

use std::fs;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use axum::Router;
use qarail_testkit::{Programs, Scratch};
use serde_json::Value;
use tokio::runtime::Runtime;

use super::megabytes;
use super::session::Session;

/// What is measured, its usual size, and what does that work at a given size.
type Case = (&'static str, usize, fn(&Programs, usize) -> Result<Cost>);

/// Those that need Docker come last, so that a machine without it gets all the other figures.
const CASES: &[&[Case]] = &[
    vcs::CASES,
    history::CASES,
    commands::CASES,
    explore::CASES,
    contract::CASES,
    requests::CASES,
    env::CASES,
    tracker::CASES,
    flow::CASES,
    report::CASES,
    setup::CASES,
    compose::CASES,
];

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
        for (name, size, measure) in CASES.concat() {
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

#[derive(Default)]
struct Cost {
    seconds: f64,
    megabytes: f64,
}

impl Cost {
    /// Of a `qarail` command that has to succeed. This needs GNU time.
    fn of_command(programs: &Programs, scratch: &Scratch, arguments: &[&str]) -> Result<Self> {
        // GNU time knows the memory, but drops up to 20 ms of CPU time, which bash does not.
        const TIMED: &str = r#"TIMEFORMAT='%3U %3S'; time command time -f %M "$@""#;
        let mut time = scratch.command("bash");
        time.args(["-c", TIMED, "bash"]).arg(programs.qarail()).args(arguments);
        let output = time.stdout(Stdio::null()).output()?;
        let printed = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`qarail {}` failed: {printed}", arguments.join(" "));
        let figures = printed.split_whitespace().rev().take(3);
        let figures: Vec<f64> = figures.map(str::parse).collect::<Result<_, _>>()?;
        let [system, user, kibibytes] = figures[..] else { anyhow::bail!("time said {printed}") };
        Ok(Self { seconds: user + system, megabytes: megabytes(kibibytes) })
    }

    /// Of several commands, each given as its words with spaces between them.
    fn of_commands(programs: &Programs, scratch: &Scratch, commands: &[&str]) -> Result<Self> {
        let mut total = Self::default();
        for command in commands {
            let arguments: Vec<_> = command.split(' ').collect();
            let cost = Self::of_command(programs, scratch, &arguments)?;
            total.seconds += cost.seconds;
            total.megabytes = total.megabytes.max(cost.megabytes);
        }
        Ok(total)
    }

    /// Of the calls that `work` makes.
    fn of_calls<T>(
        server: &mut Session,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Result<Self> {
        Self::of_servers(&[server.process_id()], || work(server))
    }

    /// Of what these processes do while `work` runs. This needs Linux's `/proc`.
    fn of_servers<T>(processes: &[u32], work: impl FnOnce() -> Result<T>) -> Result<Self> {
        let mut total = Self::default();
        for &process in processes {
            total.seconds -= cpu_seconds(process)?;
        }
        work()?;
        for &process in processes {
            total.seconds += cpu_seconds(process)?;
            let peak = super::prove::peak_megabytes(process).context("the server has ended")?;
            total.megabytes = total.megabytes.max(peak);
        }
        Ok(total)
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

/// Makes a call that has to succeed, and returns its result.
fn call(server: &mut Session, tool: &str, arguments: Value) -> Result<Value> {
    let mut result = server.call(tool, arguments)?.result;
    ensure!(result["isError"] != true, "`{tool}` failed: {result}");
    Ok(result["structuredContent"].take())
}

/// Repeats a call that is too quick to be measured once.
fn repeat(server: &mut Session, times: usize, tool: &str, arguments: Value) -> Result<()> {
    for _ in 0..times {
        call(server, tool, arguments.clone())?;
    }
    Ok(())
}

/// Serves `api` at the returned address until the runtime is dropped. It runs in this process, so
/// its cost is in no figure.
fn serve(api: Router) -> Result<(Runtime, String)> {
    let runtime = Runtime::new()?;
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))?;
    let url = format!("http://{}", listener.local_addr()?);
    runtime.spawn(axum::serve(listener, api).into_future());
    Ok((runtime, url))
}
