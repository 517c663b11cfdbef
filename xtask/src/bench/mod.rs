//! Benchmarks. Each prints its figures beside its goal; none is a test.

mod consumers;
mod diff;
mod env;
mod flow;
mod prove;
mod replay;
mod servers;
mod team;
mod tracker;
mod vcs;

use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::workspace::Programs;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// [default: servers]
    #[command(subcommand)]
    benchmark: Option<Benchmark>,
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
    /// `find_consumers` beside ripgrep
    Consumers,
    /// `reset` and `spin_up` beside Compose
    Env,
    /// `replay` beside its checks
    Replay,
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
        let programs = Programs::release()?;
        match benchmark {
            Benchmark::Prove { rounds } => prove::run(&programs, rounds),
            Benchmark::Servers => servers::run(&programs).await,
            Benchmark::Diff(arguments) => arguments.run(&programs).await,
            Benchmark::Consumers => consumers::run(&programs).await,
            Benchmark::Env => env::run(&programs).await,
            Benchmark::Replay => replay::run(&programs).await,
            Benchmark::Flow => flow::run(&programs).await,
            Benchmark::Vcs => vcs::run(&programs).await,
            Benchmark::Team => team::run(&programs).await,
            Benchmark::Tracker => tracker::run(&programs).await,
        }
    }
}

pub(crate) fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples.get(samples.len() / 2).copied().unwrap_or_default()
}

fn resident_megabytes(process_id: u32) -> Result<f64> {
    let output = Command::new("ps").args(["-o", "rss=", "-p", &process_id.to_string()]).output()?;
    Ok(String::from_utf8(output.stdout)?.trim().parse::<f64>()? * 1024.0 / 1e6)
}
