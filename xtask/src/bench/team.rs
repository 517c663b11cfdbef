//! One tracker server on HTTP under 64 clients, on each store.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use qarail_testkit::{HttpServer, Scratch};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::resident_megabytes;
use crate::postgres::Postgres;
use crate::workspace::Programs;

const CLIENTS: u32 = 64;
const CONFIG: &str = "agents: {SOLO: {policy: {max_tickets_per_run: 1000000}}}";

#[derive(Debug, Clone, Copy)]
enum Work {
    Read,
    Write,
}

impl Work {
    fn call(self, id: &str) -> Value {
        match self {
            Self::Read => json!({"name": "get_issue", "arguments": {"key": "QA-1"}}),
            Self::Write => {
                json!({"name": "put_artifact", "arguments": {"name": id, "content": id}})
            }
        }
    }
}

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let postgres = Postgres::start()?;
    for (store, scratch) in [
        ("SQLite", Scratch::with_config(CONFIG)?),
        ("PostgreSQL", Scratch::with_config(CONFIG)?.on_postgres(&postgres.url())?),
    ] {
        let server = scratch.server(programs.server("tracker")).start_http().await?;
        let mut tokens = Vec::new();
        for _ in 0..CLIENTS {
            tokens.push(scratch.token("SOLO").await?);
        }
        let issue = json!({"title": "Invoices have no currency", "body": "The spec requires one."});
        server.client(&tokens[0]).await?.call("create_issue", issue).await?;

        println!(
            "{store}, {CLIENTS} clients; goal: p99 under 100 ms at 2,000 reads or 300 writes a second"
        );
        for (work, calls, pace) in [
            (Work::Write, 3_200, Some(300)),
            (Work::Write, 3_200, None),
            (Work::Read, 20_000, Some(2_000)),
            (Work::Read, 80_000, None),
        ] {
            let (rate, p99) = load(&server, &tokens, work, calls, pace).await?;
            let pace = pace.map_or("flat out".to_owned(), |pace| format!("at {pace}/s"));
            let megabytes = resident_megabytes(server.process_id()?)?;
            println!(
                "  {calls:>6} {work:?}s {pace:<10} {rate:>6.0}/s  p99 {p99:>7.1?}  then {megabytes:.1} MB"
            );
        }
    }
    Ok(())
}

/// Returns the calls a second and the 99th percentile. A paced call is timed from when it was due,
/// so that a server which falls behind cannot hide it.
async fn load(
    server: &HttpServer,
    tokens: &[String],
    work: Work,
    calls: u32,
    pace: Option<u32>,
) -> Result<(f64, Duration)> {
    let started = Instant::now();
    let mut clients = JoinSet::new();
    for (client, token) in (0..).zip(tokens) {
        let mut connection = Connection::open(server.address(), token).await?;
        clients.spawn(async move {
            let mut times = Vec::new();
            for turn in (client..calls).step_by(CLIENTS as usize) {
                let mut due = Instant::now();
                if let Some(pace) = pace {
                    due = started + Duration::from_secs(1) * turn / pace;
                    tokio::time::sleep_until(due).await;
                }
                connection.call(work.call(&format!("{}-{turn}", pace.unwrap_or(0)))).await?;
                times.push(due.elapsed());
            }
            anyhow::Ok(times)
        });
    }
    let mut times = clients.join_all().await.into_iter().collect::<Result<Vec<_>>>()?.concat();
    let rate = f64::from(calls) / started.elapsed().as_secs_f64();
    times.sort();
    Ok((rate, times[times.len() * 99 / 100]))
}

/// A bare client, since it shares the cores with what it measures.
struct Connection {
    stream: BufReader<TcpStream>,
    head: String,
}

impl Connection {
    async fn open(address: &str, token: &str) -> Result<Self> {
        let head = format!(
            "POST /mcp HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {token}\r\n\
             content-type: application/json\r\naccept: application/json, text/event-stream\r\n\
             mcp-protocol-version: 2025-11-25\r\ncontent-length: "
        );
        Ok(Self { stream: BufReader::new(TcpStream::connect(address).await?), head })
    }

    async fn call(&mut self, params: Value) -> Result<()> {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
            .to_string();
        self.stream
            .write_all(format!("{}{}\r\n\r\n{body}", self.head, body.len()).as_bytes())
            .await?;

        let mut head = String::new();
        while self.stream.read_line(&mut head).await? > "\r\n".len() {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.with_context(|| head.clone())?.parse()?];
        self.stream.read_exact(&mut body).await?;
        let body = String::from_utf8(body)?;
        ensure!(body.contains(r#""isError":false"#), "{head}{body}");
        Ok(())
    }
}
