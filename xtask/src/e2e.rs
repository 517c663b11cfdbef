//! Runs the tests in `bins/qarail/tests/e2e`, which a plain `cargo test` leaves out.

use std::{env, thread};

use anyhow::Result;
use qarail_testkit::command;
use qarail_testkit::workspace::cargo;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Parts of the names of the tests to run, and options of the test harness such as --list
    #[arg(value_name = "FILTER", allow_hyphen_values = true)]
    harness_arguments: Vec<String>,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let mut tests = cargo();
        // With the whole workspace, the dependencies keep their features and are not built again.
        tests.args(["test", "--workspace", "--test", "e2e", "--"]).args(self.harness_arguments);
        if env::var_os("RUST_TEST_THREADS").is_none() {
            // The tests spend much of their time waiting. Each stack takes a network, though, and
            // Docker has addresses for only about 30.
            let threads = (2 * thread::available_parallelism()?.get()).min(8);
            tests.env("RUST_TEST_THREADS", threads.to_string());
        }
        command::run(&mut tests)
    }
}
