//! The tracker server's stress test at full size. Its tests run a short form.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Context, Result};
use qarail_testkit::trackers::{Backend, Stress};
use qarail_testkit::{Postgres, Programs, Server, outages};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Servers at a time
    #[arg(long, default_value_t = 16)]
    processes: u64,
    /// Kills on each tracker
    #[arg(long, default_value_t = 1000)]
    kills: usize,
    /// Decides the defects, the faults and the lengths of lives
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Go over HTTP to two servers on one PostgreSQL, and crash that after every tenth kill
    #[arg(long, conflicts_with = "processes")]
    http: bool,
}

impl Arguments {
    pub(crate) async fn run(self) -> Result<()> {
        let programs = Programs::build_release()?;
        if self.http {
            self.on_postgres(&programs).await?;
        } else {
            self.on_each_tracker(&programs).await?;
        }
        println!("no duplicate, no cap overrun, no acknowledged write lost; every ledger verifies");
        Ok(())
    }

    async fn on_postgres(&self, programs: &Programs) -> Result<()> {
        let started = Instant::now();
        let answers = outages::run(programs, &Postgres::start()?, self.kills, self.seed)
            .await
            .with_context(|| format!("with seed {}", self.seed))?;
        let crashes = self.kills / outages::KILLS_PER_CRASH;
        println!("{} kills, {crashes} database crashes, {:.0?}", self.kills, started.elapsed());
        print_counts(&answers);
        Ok(())
    }

    async fn on_each_tracker(&self, programs: &Programs) -> Result<()> {
        let Self { processes, kills, seed, .. } = *self;
        let stress = Stress { server: &programs.server(Server::Tracker), processes, kills, seed };
        for backend in Backend::all() {
            let started = Instant::now();
            let counts = stress
                .run(backend)
                .await
                .with_context(|| format!("on {backend:?}, with seed {seed}"))?;
            println!("{backend:?}, {processes} processes, {:.0?}", started.elapsed());
            print_counts(&counts);
        }
        Ok(())
    }
}

fn print_counts(counts: &BTreeMap<String, usize>) {
    for (what, count) in counts {
        println!("{count:>8}  {what}");
    }
}
