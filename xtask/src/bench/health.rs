//! How long `/health` waits while a contract server on HTTP does its heaviest work.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use qarail_testkit::{Connection, Programs, Scratch, Server};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::hard_inputs;

/// More than the server has workers on a small machine, so that none would be left over.
const CALLS_AT_ONCE: usize = 4;
const BRANCHES: usize = 20;
/// Enough to come near the largest body that is read.
const ITEMS: usize = 500_000;
const PROPERTIES: usize = 20_000;

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let (schema, reply) = hard_inputs::items_of_a_union(BRANCHES, ITEMS);
    tokio::spawn(answer_all(listener, reply.to_string()));

    let scratch =
        Scratch::with_config(&format!("target: {{environment: {{api_url: 'http://{address}'}}}}"))?;
    let responses = json!({"200": {"content": {"application/json": {"schema": schema}}}});
    let description =
        json!({"openapi": "3.1.0", "paths": {"/a": {"get": {"responses": responses}}}});
    scratch.write("openapi.yaml", description.to_string())?;
    scratch.write("old.json", hard_inputs::retyped(PROPERTIES, false).to_string())?;
    scratch.write("new.json", hard_inputs::retyped(PROPERTIES, true).to_string())?;
    let server = scratch.server(programs.server(Server::Contract)).start_http().await?;
    let token = scratch.token("SOLO").await?;

    println!("{CALLS_AT_ONCE} calls at once. Goal: 50 ms.\n");
    println!("| work | takes | slowest `/health` |");
    println!("|---|--:|--:|");
    let check = ("check_contract", json!({"endpoint": "GET /a"}));
    let diff = ("diff_openapi", json!({"spec_a": "old.json", "spec_b": "new.json"}));
    for (name, calls) in [
        (format!("checks of {ITEMS} items, each one of {BRANCHES}"), vec![check.clone()]),
        (format!("diffs of {PROPERTIES} retyped properties"), vec![diff.clone()]),
        ("both".to_owned(), vec![check, diff]),
    ] {
        let started = Instant::now();
        let slowest = slowest_during(&calls, server.address(), &token).await?;
        println!("| {name} | {:.1?} | {slowest:.1?} |", started.elapsed());
    }
    Ok(())
}

async fn slowest_during(
    calls: &[(&'static str, Value)],
    address: &str,
    token: &str,
) -> Result<Duration> {
    let mut running = JoinSet::new();
    for (tool, arguments) in calls.iter().cycle().take(CALLS_AT_ONCE).cloned() {
        let mut connection = Connection::open(address, token).await?;
        running.spawn(async move { connection.call(tool, arguments).await });
    }
    let mut slowest = Duration::ZERO;
    while !running.is_empty() {
        slowest = slowest.max(super::time(ask_health(address)).await?);
        tokio::time::sleep(Duration::from_millis(5)).await;
        if let Some(answer) = running.try_join_next() {
            let answer = answer??;
            let found = answer["violation_count"].as_u64().or(answer["breaking_count"].as_u64());
            ensure!(found > Some(0), "the work was not done: {answer}");
        }
    }
    Ok(slowest)
}

async fn ask_health(address: &str) -> Result<()> {
    let mut stream = TcpStream::connect(address).await?;
    let request = format!("GET /health HTTP/1.1\r\nhost: {address}\r\nconnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).await?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await?;
    ensure!(answer.starts_with("HTTP/1.1 200"), "{answer}");
    Ok(())
}

/// An application that answers every request with `body`.
async fn answer_all(listener: TcpListener, body: String) -> Result<()> {
    let answer = format!(
        "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\nconnection: close\r\n\
         content-length: {}\r\n\r\n{body}",
        body.len()
    );
    loop {
        let mut stream = BufReader::new(listener.accept().await?.0);
        // The head ends at an empty line.
        while stream.read_line(&mut String::new()).await? > "\r\n".len() {}
        stream.write_all(answer.as_bytes()).await?;
    }
}
