//! The tracker server's binary, through an MCP client.

mod filing;
mod findings;
mod flow;
mod gitea;
mod github;
mod gitlab;
mod hosted;
mod jira;
mod server;
mod tickets;

use anyhow::Result;
use qarail_testkit::trackers::{Backend, Rig};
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

/// The arguments that file a new envelope of that finding.
async fn report(client: &Client, changes: Value) -> Result<Value> {
    let id = client.call("emit_envelope", finding(changes)).await?["envelope_id"].take();
    Ok(json!({"title": "Invoices have no currency", "body": "Steps", "envelope_id": id}))
}

/// The arguments that file a ticket with no envelope.
fn bare(title: &str) -> Value {
    json!({"title": title, "body": "Steps"})
}

/// A project on `backend`, and a server in it for `SOLO`.
async fn start_solo(backend: Backend) -> Result<(Rig, Client)> {
    let rig = Rig::new(backend).await?;
    let solo = rig.server(SERVER, "SOLO").start().await?;
    Ok((rig, solo))
}
