//! Tests through the built programs and real outside parts. One that cannot run fails.

pub(crate) mod environment;
mod evidence;
mod flow;
mod prompts;
pub(crate) mod proof;
mod protocol;
mod report;
mod requests;
mod team;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::workspace::Programs;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The suites to run [default: all]
    suites: Vec<Suite>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Suite {
    /// The demo's loop, through all four servers
    Loop,
    /// Each server with the official Python client, in two protocol revisions
    Protocol,
    /// The prompts name only what the tools declare
    Prompts,
    /// Live checks and generated tests, against injected faults and the shop
    Evidence,
    /// Requests with expectations, against the shop
    Requests,
    /// A team takes a defect of the shop through a failed review to completion
    Flow,
    /// The HTML report, in Chromium
    Report,
    /// The store on a real PostgreSQL
    Team,
    /// The env tools, on a Docker engine
    Environment,
    /// Tests, replays and the gate, on a Docker engine
    Proof,
}

impl Arguments {
    pub(crate) async fn run(self) -> Result<()> {
        let programs = Programs::debug()?;
        let suites = if self.suites.is_empty() { Suite::value_variants() } else { &self.suites };
        let mut failed = 0;
        for suite in suites {
            println!("\n== {suite:?}");
            let started = Instant::now();
            let outcome = match suite {
                Suite::Loop => crate::demo::run(&programs).await,
                Suite::Protocol => protocol::run(&programs).await,
                Suite::Prompts => prompts::run(&programs).await,
                Suite::Evidence => evidence::run(&programs).await,
                Suite::Requests => requests::run(&programs).await,
                Suite::Report => report::run(&programs).await,
                Suite::Team => team::run(&programs).await,
                Suite::Flow => flow::run(&programs).await,
                Suite::Proof => proof::run(&programs).await,
                Suite::Environment => environment::run(&programs).await,
            };
            match outcome {
                Ok(()) => println!("== {suite:?} passed in {:.0?}", started.elapsed()),
                Err(error) => {
                    println!("== {suite:?} FAILED: {error:?}");
                    failed += 1;
                }
            }
        }
        println!("\ne2e: {} passed, {failed} failed", suites.len() - failed);
        ensure!(failed == 0, "an end-to-end suite failed");
        Ok(())
    }
}
