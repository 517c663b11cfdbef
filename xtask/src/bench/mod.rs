//! Benchmarks. Each prints its figures beside its goal; none is a test.

mod consumers;
mod diff;
mod env;
mod flow;
mod growth;
mod hard_inputs;
mod health;
mod prove;
mod servers;
mod session;
mod team;
mod ticket;
mod tracker;
mod vcs;

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use qarail_testkit::{Programs, command};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// [default: servers]
    #[command(subcommand)]
    benchmark: Option<Benchmark>,

    /// Measure this `qarail` and the servers beside it, and build nothing
    #[arg(long, global = true, value_name = "PATH")]
    program: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Benchmark {
    /// Start-up, memory and round trip of each server
    Servers,
    /// `qarail diff` beside the time it takes to parse both documents
    Diff(diff::Arguments),
    /// `qarail prove` beside a plain run of the tests, and beside git's checkout
    Prove {
        /// How often to measure each figure
        #[arg(long, default_value_t = 3)]
        rounds: usize,
    },
    /// How long `/health` waits while the contract server does its heaviest work
    Health,
    /// The tools and commands at a usual size, and at ten times that
    Growth(growth::Arguments),
    /// `find_consumers` beside ripgrep
    Consumers,
    /// `reset` and `spin_up` beside Compose
    Env,
    /// The `prove` tool beside its checks and tests, as a process and under Compose
    Ticket,
    /// `status` and `diff` beside git
    Vcs,
    /// Filing and searching among 100,000 tickets
    Tracker,
    /// Every task verb among 100,000 tasks
    Flow,
    /// Reads and writes over HTTP from 64 clients, on SQLite and on PostgreSQL
    Team,
}

impl Arguments {
    pub(crate) async fn run(self) -> Result<()> {
        let benchmark = self.benchmark.unwrap_or(Benchmark::Servers);
        let programs = match self.program {
            Some(program) => Programs::beside(program.canonicalize()?),
            None => Programs::build_release()?,
        };
        match benchmark {
            Benchmark::Prove { rounds } => prove::run(&programs, rounds),
            Benchmark::Servers => servers::run(&programs),
            Benchmark::Diff(arguments) => arguments.run(&programs),
            Benchmark::Health => health::run(&programs).await,
            Benchmark::Growth(arguments) => {
                tokio::task::spawn_blocking(move || arguments.run(&programs)).await?
            }
            Benchmark::Consumers => consumers::run(&programs).await,
            Benchmark::Env => env::run(&programs).await,
            Benchmark::Ticket => ticket::run(&programs).await,
            Benchmark::Flow => flow::run(&programs).await,
            Benchmark::Vcs => vcs::run(&programs).await,
            Benchmark::Team => team::run(&programs).await,
            Benchmark::Tracker => tracker::run(&programs).await,
        }
    }
}

fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples.get(samples.len() / 2).copied().unwrap_or_default()
}

fn median_milliseconds(samples: Vec<Duration>) -> f64 {
    median(samples).as_secs_f64() * 1000.0
}

/// How long `work` takes. It has to succeed.
async fn time<T>(work: impl Future<Output = Result<T>>) -> Result<Duration> {
    let started = Instant::now();
    work.await?;
    Ok(started.elapsed())
}

/// How long `program` takes. It has to succeed.
fn time_command(program: &mut Command) -> Result<Duration> {
    let started = Instant::now();
    command::output(program)?;
    Ok(started.elapsed())
}

fn resident_megabytes(process_id: u32) -> Result<f64> {
    let mut ps = Command::new("ps");
    ps.args(["-o", "rss=", "-p", &process_id.to_string()]);
    Ok(megabytes(command::output(&mut ps)?.trim().parse()?))
}

fn megabytes(kibibytes: f64) -> f64 {
    kibibytes * 1024.0 / 1e6
}
