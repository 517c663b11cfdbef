//! `http_request` and replays, against an external target that always gives the same reply.

use anyhow::{Result, ensure};
use axum::{Json, Router};
use qarail_testkit::{Programs, Scratch, Server};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::tracker::{file, finding, tracker};
use super::{Case, Cost, Session, call, repeat, serve};

pub(super) const CASES: &[Case] = &[
    ("`http_request`: items in the reply", 10_000, reply),
    ("`http_request`: stored checks", 50, stored_checks),
    ("`replay` tool: checks", 20, |programs, size| replay(programs, size, 15)),
    ("`replay` tool: runs", 10, |programs, size| replay(programs, 30, size)),
    ("`replay`: files of checks", 100, check_files),
    ("`replay --resolved`: tickets", 20, resolved),
];

/// A project whose application answers every request with `reply`, until the runtime is dropped.
pub(super) fn with_api(reply: Value) -> Result<(Runtime, Scratch)> {
    let (runtime, url) = serve(Router::new().fallback(|| async { Json(reply) }))?;
    let config = json!({
        "target": {"environment": {"mode": "external", "api_url": url}},
        "thresholds": {"max_findings_per_agent_run": 100_000},
        "agents": {"SOLO": {"policy": {"max_tickets_per_run": 100_000}}},
    });
    let scratch = Scratch::with_config(&config.to_string())?;
    scratch.publish()?;
    Ok((runtime, scratch))
}

pub(super) fn list(items: usize) -> Value {
    (0..items).map(|id| json!({"id": id, "name": format!("Item {id}")})).collect()
}

fn start(programs: &Programs, scratch: &Scratch) -> Result<Session> {
    Session::start(scratch, &programs.server(Server::Env), "SOLO")
}

/// Stores a check that fails, and returns it as a finding cites it.
fn failed_check(server: &mut Session, number: usize) -> Result<Value> {
    let expect = json!({"json": {"/0/id": 7}});
    let request = json!({"method": "GET", "path": format!("/items{number}"), "expect": expect});
    Ok(json!({"type": "test_output", "uri": call(server, "http_request", request)?["uri"]}))
}

fn reply(programs: &Programs, items: usize) -> Result<Cost> {
    let (_api, scratch) = with_api(list(items))?;
    let request = json!({"method": "GET", "path": "/items", "expect": {"json": {"/0/id": 7}}});
    Cost::of_calls(&mut start(programs, &scratch)?, |server| {
        repeat(server, 5, "http_request", request)
    })
}

fn stored_checks(programs: &Programs, checks: usize) -> Result<Cost> {
    let (_api, scratch) = with_api(list(3))?;
    Cost::of_calls(&mut start(programs, &scratch)?, |server| {
        for number in 0..checks {
            failed_check(server, number)?;
        }
        Ok(())
    })
}

fn replay(programs: &Programs, checks: usize, runs: usize) -> Result<Cost> {
    let (_api, scratch) = with_api(list(3))?;
    let mut server = start(programs, &scratch)?;
    let mut finding = finding(0);
    finding["evidence"] =
        (0..checks).map(|number| failed_check(&mut server, number)).collect::<Result<_>>()?;
    let envelope = call(&mut tracker(programs, &scratch)?, "emit_envelope", finding)?;
    let arguments = json!({"envelope_id": envelope["envelope_id"], "runs": runs});
    Cost::of_calls(&mut server, |server| {
        let replayed = call(server, "replay", arguments)?;
        ensure!(replayed["runs"] == runs, "it did not finish: {replayed}");
        Ok(())
    })
}

fn check_files(programs: &Programs, count: usize) -> Result<Cost> {
    let (_api, scratch) = with_api(list(3))?;
    for number in 0..count {
        let step = json!({"method": "GET", "path": format!("/items{number}"), "expect": [{"status": 200}]});
        let check = json!({"version": 1, "title": format!("Check {number}"), "steps": [step]});
        scratch.write(format!("qa/checks/check{number}.yaml"), check.to_string())?;
    }
    Cost::of_command(programs, &scratch, &["replay", "qa/checks"])
}

fn resolved(programs: &Programs, tickets: usize) -> Result<Cost> {
    let (_api, scratch) = with_api(list(3))?;
    let mut server = start(programs, &scratch)?;
    let mut tracker = tracker(programs, &scratch)?;
    for number in 1..=tickets {
        let mut finding = finding(number);
        finding["evidence"] = json!([failed_check(&mut server, number)?]);
        file(&mut tracker, finding)?;
        Cost::of_commands(programs, &scratch, &[&format!("ticket move QA-{number} resolved")])?;
    }

    // The command has to succeed, so the target becomes one that answers as the checks expect.
    let (_mended_api, mended) = with_api(json!([{"id": 7}]))?;
    scratch.write("qarail.yaml", mended.read("qarail.yaml")?)?;
    Cost::of_command(programs, &scratch, &["replay", "--resolved"])
}
