//! The five programs with real outside parts: Python, Chromium, PostgreSQL and Docker.
//!
//! `cargo xtask e2e [FILTER]...` runs these tests. One that cannot run fails.
#![cfg(test)]

mod demo_loop;
mod environment;
mod evidence;
mod flow;
mod prompts;
mod proof;
mod protocol;
mod report;
mod requests;
mod sharing;
mod team;
mod tickets;
mod tutorial;

use std::fmt::Display;
use std::time::{Duration, Instant};

use anyhow::Result;
use qarail_testkit::Programs;
use qarail_testkit::docker::Docker;

fn programs() -> Programs {
    Programs::beside(env!("CARGO_BIN_EXE_qarail"))
}

fn docker() -> Result<Docker> {
    Ok(Docker::new(&programs())?.with_rare_health_checks())
}

/// Asserts that `text`, which may be a JSON value, holds `part`.
#[track_caller]
fn assert_mentions(text: &impl Display, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in {text}");
}

async fn wait_until(what: &str, mut holds: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    let deadline = Instant::now() + Duration::from_secs(180);
    while !holds().await? {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(())
}
