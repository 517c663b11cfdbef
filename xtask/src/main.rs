//! Development tasks: the demo, end-to-end tests, lints, benchmarks and generated docs.
#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a terminal program")]

mod bench;
mod connection;
mod corpus;
mod demo;
mod dist;
mod docs;
mod e2e;
mod images;
mod lint;
mod metadata;
mod outages;
mod postgres;
mod python;
mod shop;
mod stress;
mod workspace;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Take a defect of the sample shop from discovery to a pushed fix
    Demo,
    /// Run the tests that need Python or Docker
    E2e(e2e::Arguments),
    /// Run the linters, and check the layers and the generated docs
    Lint,
    /// Write the generated pages under docs/
    Docs(docs::Arguments),
    /// Pack a release build for this machine into target/dist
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
        Task::Demo => demo::run(&workspace::Programs::debug()?).await,
        Task::E2e(arguments) => arguments.run().await,
        Task::Lint => lint::run().await,
        Task::Docs(arguments) => arguments.run().await,
        Task::Dist => dist::run(),
        Task::Corpus(arguments) => arguments.run().await,
        Task::Bench(arguments) => arguments.run().await,
        Task::Stress(arguments) => arguments.run().await,
    }
}
