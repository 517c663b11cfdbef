//! The env tools on a real Docker engine.

mod data;
mod first_run;
mod isolation;
mod on_shop;
mod persons_data;
mod services;
mod switches;

use anyhow::Result;
use qarail_testkit::Client;
use serde_json::{Value, json};

async fn status(env: &Client) -> Result<Value> {
    env.call("status", json!({})).await
}
