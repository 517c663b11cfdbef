//! The tracker server's binary, through an MCP client.
#![cfg(test)]

mod findings;
mod flow;
mod server;
mod tickets;

use anyhow::Result;
use qarail_testkit::{Client, Scratch};
use serde_json::{Value, json};

const SERVER: &str = env!("CARGO_BIN_EXE_qarail-tracker-mcp");

async fn start(scratch: &Scratch, agent: &str) -> Result<Client> {
    scratch.server(SERVER).agent(agent).start().await
}

/// The arguments of a fileable finding, with `changes` laid over them.
fn finding(changes: Value) -> Value {
    let mut finding = json!({
        "domain": "api", "class": "bug", "severity": "major", "confidence": 0.9,
        "title": "Invoices have no currency", "summary": "The spec requires one.",
        "location": {"endpoint": "GET /v1/invoices"},
        "evidence": [{"type": "log", "uri": "file:///api.log"}],
    });
    finding.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    finding
}
