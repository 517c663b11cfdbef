//! One tracker server on HTTP under 64 clients, on each store.

use std::time::Duration;

use anyhow::{Result, ensure};
use qarail_testkit::{Connection, HttpServer, Postgres, Programs, Scratch, Server};
use serde_json::json;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::resident_megabytes;

const CLIENTS: u32 = 64;
const CONFIG: &str = "agents: {SOLO: {policy: {max_tickets_per_run: 1000000}}}";

const LOADS: [Load; 4] = [
    Load { work: Work::Write, calls: 3_200, pace: Some(300) },
    Load { work: Work::Write, calls: 3_200, pace: None },
    Load { work: Work::Read, calls: 20_000, pace: Some(2_000) },
    Load { work: Work::Read, calls: 80_000, pace: None },
];

#[derive(Clone, Copy)]
struct Load {
    work: Work,
    calls: u32,
    /// Calls a second from all clients together. Without it, they call as fast as they can.
    pace: Option<u32>,
}

#[derive(Debug, Clone, Copy)]
enum Work {
    Read,
    Write,
}

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let postgres = Postgres::start()?;
    let mut rates = Vec::new();
    for (store, scratch) in [
        ("SQLite", Scratch::with_config(CONFIG)?),
        ("PostgreSQL", Scratch::with_config(CONFIG)?.on_postgres(&postgres.url())?),
    ] {
        let server = scratch.server(programs.server(Server::Tracker)).start_http().await?;
        let mut tokens = Vec::new();
        for _ in 0..CLIENTS {
            tokens.push(scratch.token("SOLO").await?);
        }
        let issue = json!({"title": "Invoices have no currency", "body": "The spec requires one."});
        server.client(&tokens[0]).await?.call("create_issue", issue).await?;

        println!(
            "{store}, {CLIENTS} clients; \
             goal: p99 under 50 ms at 2,000 reads or 300 writes a second"
        );
        for load in LOADS {
            rates.push(load.measure(&server, &tokens).await?);
        }
    }

    let (sqlite, postgres) = rates.split_at(LOADS.len());
    for (index, load) in LOADS.iter().enumerate() {
        if load.pace.is_none() {
            let ratio = postgres[index] / sqlite[index];
            println!("{:?}s flat out, PostgreSQL against SQLite: {ratio:.2}; goal 0.8", load.work);
        }
    }
    Ok(())
}

impl Load {
    /// Returns the calls a second that were answered.
    async fn measure(self, server: &HttpServer, tokens: &[String]) -> Result<f64> {
        let started = Instant::now();
        let mut clients = JoinSet::new();
        for (client, token) in (0..).zip(tokens) {
            let connection = Connection::open(server.address(), token).await?;
            clients.spawn(self.send_share(connection, client, started));
        }
        let mut times = Vec::new();
        for client_times in clients.join_all().await {
            times.extend(client_times?);
        }
        let rate = f64::from(self.calls) / started.elapsed().as_secs_f64();

        times.sort();
        let p99 = times[times.len() * 99 / 100];
        let pace = match self.pace {
            Some(pace) => format!("at {pace}/s"),
            None => "flat out".to_owned(),
        };
        let memory = resident_megabytes(server.process_id()?)?;
        println!(
            "  {:>6} {:?}s {pace:<10} {rate:>6.0}/s  p99 {p99:>7.1?}  then {memory:.1} MB",
            self.calls, self.work
        );
        Ok(rate)
    }

    /// Makes the calls that fall to `client`, and returns the time of each. A paced call is timed
    /// from when it was due, so that a server which falls behind cannot hide it.
    async fn send_share(
        self,
        mut connection: Connection,
        client: u32,
        started: Instant,
    ) -> Result<Vec<Duration>> {
        let mut times = Vec::new();
        for turn in (client..self.calls).step_by(CLIENTS as usize) {
            let mut due = Instant::now();
            if let Some(pace) = self.pace {
                due = started + Duration::from_secs(1) * turn / pace;
                tokio::time::sleep_until(due).await;
            }
            let answer = match self.work {
                Work::Read => connection.call("get_issue", json!({"key": "QA-1"})).await?,
                Work::Write => {
                    let id = format!("{}-{turn}", self.pace.unwrap_or(0));
                    connection.call("put_artifact", json!({"name": id, "content": id})).await?
                }
            };
            ensure!(answer["error"].is_null(), "{answer}");
            times.push(due.elapsed());
        }
        Ok(times)
    }
}
