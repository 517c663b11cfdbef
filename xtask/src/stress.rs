//! The tracker server's stress test at full size. Its tests run a short form.

#[path = "../../bins/qarail/tests/it/tracker_server/rig/mod.rs"]
mod rig;

use std::time::Instant;

use anyhow::{Context, Result};

use self::rig::Backend;
pub(crate) use self::rig::stress::Dice;
use self::rig::stress::Stress;
use crate::outages;
use crate::workspace::Programs;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Servers at a time
    #[arg(long, default_value_t = 16)]
    processes: u64,
    /// Kills on each of the three trackers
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
        let (Self { processes, kills, seed, http }, programs) = (self, Programs::release()?);
        if http {
            return outages::run(&programs, kills, seed).await;
        }
        let server = programs.server("tracker");
        for backend in Backend::ALL {
            let started = Instant::now();
            let counts = Stress { server: &server, processes, kills, seed }.run(backend).await;
            let counts = counts.with_context(|| format!("on {backend:?}, with seed {seed}"))?;
            println!("{backend:?}, {processes} processes, {:.0?}", started.elapsed());
            counts.iter().for_each(|(what, count)| println!("{count:>8}  {what}"));
        }
        println!("no duplicate, no cap overrun, no acknowledged write lost; every ledger verifies");
        Ok(())
    }
}
