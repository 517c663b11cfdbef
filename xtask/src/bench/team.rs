//! One tracker server on HTTP under 64 clients, on each store.

use std::time::Duration;

use anyhow::{Result, ensure};
use qarail_testkit::{HttpServer, Scratch};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::resident_megabytes;
use crate::connection::Connection;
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
    fn call(self, id: &str) -> (&'static str, Value) {
        match self {
            Self::Read => ("get_issue", json!({"key": "QA-1"})),
            Self::Write => ("put_artifact", json!({"name": id, "content": id})),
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
                let (tool, arguments) = work.call(&format!("{}-{turn}", pace.unwrap_or(0)));
                let answer = connection.call(tool, arguments).await?;
                ensure!(answer["error"].is_null(), "{answer}");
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
