//! The tracker tools on many records, and on one ticket with a long history.

use anyhow::{Result, ensure};
use qarail_testkit::{Programs, Scratch, Server};
use serde_json::{Value, json};

use super::{Case, Cost, Session, call, repeat};
use crate::bench::tracker::prose;

pub(super) const CASES: &[Case] = &[
    ("`put_artifact` and `get_artifact`: artifacts", 100, artifacts),
    ("`put_artifact` and `get_artifact`: lines", 10_000, long_artifact),
    ("`emit_envelope` and `get_envelope`: envelopes", 50, emit),
    ("`list_envelopes`: envelopes, a tenth restricted", 100, list),
    ("`create_issue`: tickets, a tenth restricted", 100, create),
    ("`create_issue`: repeats of one defect", 50, duplicates),
    ("`search`: tickets", 50, search),
    ("`comment` and `transition` on one ticket", 100, comments),
    ("`link` on one ticket", 50, links),
    ("`get_issue`: comments and transitions", 50, get),
];

const CONFIG: &str = "
thresholds: {max_findings_per_agent_run: 100000}
agents: {SOLO: {policy: {max_tickets_per_run: 100000}}}
";

pub(super) fn tracker(programs: &Programs, scratch: &Scratch) -> Result<Session> {
    Session::start(scratch, &programs.server(Server::Tracker), "SOLO")
}

fn empty(programs: &Programs) -> Result<(Scratch, Session)> {
    let scratch = Scratch::with_config(CONFIG)?;
    let server = tracker(programs, &scratch)?;
    Ok((scratch, server))
}

pub(super) fn with_tickets(programs: &Programs, count: usize) -> Result<(Scratch, Session)> {
    let (scratch, mut server) = empty(programs)?;
    file_many(&mut server, count)?;
    Ok((scratch, server))
}

/// Each number is another defect, in words that many others have too.
pub(super) fn finding(number: usize) -> Value {
    json!({
        "domain": "api", "class": "bug", "severity": "major", "confidence": 0.9,
        "title": format!("{} {number}", prose(number as u64, 7)),
        "summary": prose(!number as u64, 60),
        "location": {"endpoint": format!("GET /items{number}")},
        "evidence": [{"type": "log", "uri": format!("https://logs.shop.test/{number}")}],
    })
}

/// Records `finding`, and returns the arguments that file it.
fn record(server: &mut Session, finding: Value) -> Result<Value> {
    let id = call(server, "emit_envelope", finding.clone())?["envelope_id"].take();
    Ok(json!({"title": finding["title"], "body": finding["summary"], "envelope_id": id}))
}

pub(super) fn file(server: &mut Session, finding: Value) -> Result<Value> {
    let issue = record(server, finding)?;
    call(server, "create_issue", issue)
}

/// A tenth are restricted, since all public text is compared with those.
fn mixed_finding(number: usize) -> Value {
    let mut finding = finding(number);
    if number.is_multiple_of(10) {
        finding["class"] = json!("vulnerability");
    }
    finding
}

fn file_many(server: &mut Session, count: usize) -> Result<()> {
    for number in 1..=count {
        file(server, mixed_finding(number))?;
    }
    Ok(())
}

fn artifacts(programs: &Programs, count: usize) -> Result<Cost> {
    let (_scratch, mut server) = empty(programs)?;
    Cost::of_calls(&mut server, |server| {
        for number in 0..count {
            let artifact = json!({"name": "orders.log", "content": format!("Order {number}")});
            let stored = call(server, "put_artifact", artifact)?;
            call(server, "get_artifact", json!({"uri": stored["uri"]}))?;
        }
        Ok(())
    })
}

fn long_artifact(programs: &Programs, lines: usize) -> Result<Cost> {
    let (_scratch, mut server) = empty(programs)?;
    let content = "GET /items?page=2 answered 200\n".repeat(lines);
    Cost::of_calls(&mut server, |server| {
        let stored = call(server, "put_artifact", json!({"name": "app.log", "content": content}))?;
        repeat(
            server,
            50,
            "get_artifact",
            json!({"uri": stored["uri"], "offset": content.len() / 2}),
        )
    })
}

fn emit(programs: &Programs, count: usize) -> Result<Cost> {
    let (_scratch, mut server) = empty(programs)?;
    Cost::of_calls(&mut server, |server| {
        for number in 0..count {
            let envelope = call(server, "emit_envelope", finding(number))?;
            call(server, "get_envelope", json!({"envelope_id": envelope["envelope_id"]}))?;
        }
        Ok(())
    })
}

fn list(programs: &Programs, count: usize) -> Result<Cost> {
    let (_scratch, mut server) = empty(programs)?;
    for number in 0..count {
        record(&mut server, mixed_finding(number))?;
    }
    Cost::of_calls(&mut server, |server| {
        repeat(server, 20, "list_envelopes", json!({"fileable_only": true, "offset": count / 2}))
    })
}

fn create(programs: &Programs, count: usize) -> Result<Cost> {
    let (_scratch, mut server) = empty(programs)?;
    Cost::of_calls(&mut server, |server| file_many(server, count))
}

fn duplicates(programs: &Programs, count: usize) -> Result<Cost> {
    let (_scratch, mut server) = with_tickets(programs, 1)?;
    Cost::of_calls(&mut server, |server| {
        for _ in 0..count {
            let issue = record(server, finding(1))?;
            let answer = server.call("create_issue", issue)?.result;
            ensure!(answer.to_string().contains("duplicate"), "it was filed: {answer}");
        }
        Ok(())
    })
}

fn search(programs: &Programs, tickets: usize) -> Result<Cost> {
    let (_scratch, mut server) = with_tickets(programs, tickets)?;
    Cost::of_calls(&mut server, |server| {
        for text in ["invoice", "refund slow cart twice email", "zq"] {
            repeat(server, 50, "search", json!({"text": text}))?;
        }
        Ok(())
    })
}

fn discuss(server: &mut Session, rounds: usize) -> Result<()> {
    for round in 0..rounds {
        let status = if round % 2 == 0 { "in_progress" } else { "open" };
        call(server, "comment", json!({"key": "QA-1", "body": prose(round as u64, 30)}))?;
        call(server, "transition", json!({"key": "QA-1", "status": status}))?;
    }
    Ok(())
}

fn comments(programs: &Programs, count: usize) -> Result<Cost> {
    let (_scratch, mut server) = with_tickets(programs, 1)?;
    Cost::of_calls(&mut server, |server| discuss(server, count / 2))
}

fn links(programs: &Programs, count: usize) -> Result<Cost> {
    let (_scratch, mut server) = with_tickets(programs, 1)?;
    let mut others = Vec::new();
    for number in 0..count {
        let issue = json!({"title": format!("Defect {number}"), "body": "Steps"});
        others.push(call(&mut server, "create_issue", issue)?["key"].take());
    }
    Cost::of_calls(&mut server, |server| {
        for other in others {
            call(server, "link", json!({"key": "QA-1", "to": other}))?;
        }
        call(server, "get_issue", json!({"key": "QA-1"}))
    })
}

fn get(programs: &Programs, count: usize) -> Result<Cost> {
    let (_scratch, mut server) = with_tickets(programs, 1)?;
    discuss(&mut server, count / 2)?;
    Cost::of_calls(&mut server, |server| repeat(server, 100, "get_issue", json!({"key": "QA-1"})))
}
