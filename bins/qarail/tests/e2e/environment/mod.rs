//! The env tools on a real Docker engine.

mod data;
mod first_run;
mod isolation;
mod on_shop;
mod persons_data;
mod services;
mod switches;

use std::time::{Duration, Instant};

use anyhow::Result;
use qarail_testkit::Client;
use serde_json::{Value, json};

async fn status(env: &Client) -> Result<Value> {
    env.call("status", json!({})).await
}

async fn wait_until(what: &str, mut holds: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    let deadline = Instant::now() + Duration::from_secs(180);
    while !holds().await? {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(())
}
