//! Development tasks: the demo, end-to-end tests, lints, benchmarks and generated docs.
#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a terminal program")]

mod bench;
mod clients;
mod corpus;
mod dist;
mod docs;
mod e2e;
mod lint;
mod metadata;
mod stress;

use anyhow::Result;
use clap::Parser;
use qarail_testkit::{Programs, demo};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Take a defect of the sample shop from discovery to a pushed fix
    Demo,
    /// Run the tests that need Python, Chromium, PostgreSQL or Docker
    E2e(e2e::Arguments),
    /// Drive Claude Code and Codex with a scripted model, and check what it is shown
    Clients(clients::Arguments),
    /// Run the linters, and check the layers and the generated docs
    Lint,
    /// Write the generated pages under docs/
    Docs(docs::Arguments),
    /// Write this machine's wheel and archive to target/dist
    Dist,
    /// Score the diff engine on a folder with a cases.json
    Corpus(corpus::Arguments),
    /// Measure a release build
    Bench(bench::Arguments),
    /// File tickets from many processes while killing them at random
    Stress(stress::Arguments),
}

#[tokio::main]
async fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo => demo::run(&Programs::build_debug()?).await,
        Task::E2e(arguments) => arguments.run(),
        Task::Clients(arguments) => arguments.run(),
        Task::Lint => lint::run().await,
        Task::Docs(arguments) => arguments.run().await,
        Task::Dist => dist::run(),
        Task::Corpus(arguments) => arguments.run(),
        Task::Bench(arguments) => arguments.run().await,
        Task::Stress(arguments) => arguments.run().await,
    }
}
