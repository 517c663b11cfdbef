//! Agents file the same defects over HTTP through two servers on one PostgreSQL, while the servers
//! are killed and the database crashes.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use qarail_tracker::Query;
use serde_json::{Value, json};
use tokio::sync::RwLock;

use crate::trackers::check_ledgers;
use crate::{Connection, Dice, HttpServer, Postgres, Programs, Scratch, Server, command};

const AGENTS: u64 = 16;
/// A run sees about twice as many defects as its cap allows.
const CAP: usize = 8;
const KILLS_PER_RUN: usize = 8;

/// The database crashes once in this many kills.
pub const KILLS_PER_CRASH: usize = 10;

/// Kills a server `kills` times. Fails on a duplicate, an overrun cap, a lost write or a broken
/// ledger, and otherwise returns how often the agents got each answer.
pub async fn run(
    programs: &Programs,
    postgres: &Postgres,
    kills: usize,
    seed: u64,
) -> Result<BTreeMap<String, usize>> {
    let config = format!("thresholds: {{max_tickets_per_run: {CAP}}}");
    let scratch = Scratch::with_config(&config)?.on_postgres(&postgres.url())?;
    let token = scratch.token("SOLO").await?;
    let progress = Progress::default();

    let saboteur = Saboteur { programs, postgres, scratch: &scratch };
    let agents = (1..=AGENTS).map(|agent| work(&progress, &token, Dice(seed ^ (agent << 32))));
    let ((), logs) =
        tokio::try_join!(saboteur.run(&progress, kills, Dice(seed)), try_join_all(agents))?;

    let ticket_count = check_tickets(&scratch, &logs).await?;
    check_ledgers(&scratch, ticket_count, CAP).await?;
    count_answers(&logs)
}

/// What the agents and the saboteur share.
#[derive(Default)]
struct Progress {
    addresses: RwLock<[String; 2]>,
    kills: AtomicUsize,
    /// Reports that reached the store.
    served: AtomicUsize,
    is_over: AtomicBool,
}

impl Progress {
    async fn wait_for_reports(&self, count: usize) -> Result<()> {
        let enough = self.served.load(Relaxed) + count;
        let deadline = Instant::now() + Duration::from_secs(60);
        while self.served.load(Relaxed) < enough {
            ensure!(Instant::now() < deadline, "the servers did not recover");
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        Ok(())
    }
}

struct Saboteur<'a> {
    programs: &'a Programs,
    postgres: &'a Postgres,
    scratch: &'a Scratch,
}

impl Saboteur<'_> {
    async fn run(&self, progress: &Progress, kills: usize, mut dice: Dice) -> Result<()> {
        let mut servers = [self.start_server().await?, self.start_server().await?];
        for kill in 1..=kills {
            let addresses = servers.each_ref().map(|server| server.address().to_owned());
            *progress.addresses.write().await = addresses;
            // Kills follow the work done and not the clock, so that a slow machine races as hard
            // as a fast one.
            progress.wait_for_reports(4 + dice.below(28)).await?;
            if kill.is_multiple_of(KILLS_PER_CRASH) {
                self.postgres.crash()?;
                self.postgres.resume()?;
            }
            // Dropping the old server kills it.
            servers[dice.below(2)] = self.start_server().await?;
            progress.kills.store(kill, Relaxed);
            if kill.is_multiple_of(KILLS_PER_RUN) {
                command::output(self.scratch.command(self.programs.qarail()).args(["run", "new"]))?;
            }
        }
        progress.is_over.store(true, Relaxed);
        Ok(())
    }

    async fn start_server(&self) -> Result<HttpServer> {
        let launch = self.scratch.server(self.programs.server(Server::Tracker));
        launch.args(["--max-rate", "100000"]).start_http().await
    }
}

/// What one agent was told.
#[derive(Default)]
struct Log {
    /// Each title with the key that it was said to have, whether new or a duplicate.
    keys: Vec<(String, Value)>,
    /// Each key with a comment that was acknowledged on it.
    comments: Vec<(Value, String)>,
    answers: Vec<String>,
}

/// A defect as an agent reports it: a ticket, and then a comment on that.
struct Report {
    title: String,
    comment: String,
}

async fn work(progress: &Progress, token: &str, mut dice: Dice) -> Result<Log> {
    let mut log = Log::default();
    while !progress.is_over.load(Relaxed) {
        let address = progress.addresses.read().await[dice.below(2)].clone();
        let report = Report {
            title: format!("Defect {}", progress.kills.load(Relaxed) * 2 + dice.below(4)),
            comment: format!("Seen, {:x}.", dice.below(usize::MAX)),
        };
        if send(report, &address, token, &mut log).await.is_err() {
            log.answers.push("no answer".to_owned());
            tokio::time::sleep(Duration::from_millis(20)).await;
        } else if log.answers.last().is_some_and(|answer| answer != "unavailable") {
            progress.served.fetch_add(1, Relaxed);
        }
    }
    Ok(log)
}

async fn send(report: Report, address: &str, token: &str, log: &mut Log) -> Result<()> {
    let mut connection = Connection::open(address, token).await?;
    let issue = json!({"title": report.title, "body": "Steps"});
    let filed = connection.call("create_issue", issue).await?;
    log.answers.push(filed["error"].as_str().unwrap_or("filed").to_owned());
    let Some(key) = filed.get("key") else { return Ok(()) };
    log.keys.push((report.title, key.clone()));

    let commented = connection.call("comment", json!({"key": key, "body": report.comment})).await?;
    if commented["error"].is_null() {
        log.comments.push((key.clone(), report.comment));
    }
    Ok(())
}

/// Holds the store to what the agents were told, and returns how many tickets it has.
async fn check_tickets(scratch: &Scratch, logs: &[Log]) -> Result<usize> {
    let store = scratch.store();
    let everything = Query::builder().limit(u32::MAX).build();
    let tickets =
        store.read().await?.search_tickets(&["QA".parse()?], &everything, true).await?.tickets;

    let mut keys = HashMap::new();
    let mut histories = HashMap::new();
    for ticket in &tickets {
        let key = json!(ticket.key);
        ensure!(keys.insert(&ticket.title, key.clone()).is_none(), "a defect was filed twice");
        histories.insert(key, json!(ticket.history).to_string());
    }
    for log in logs {
        for (title, key) in &log.keys {
            ensure!(keys.get(title) == Some(key), "`{title}` was said to be {key}");
        }
        for (key, comment) in &log.comments {
            let history = histories.get(key).context("a ticket is gone")?;
            ensure!(history.contains(comment), "`{comment}` on {key} was lost");
        }
    }
    Ok(tickets.len())
}

/// Fails if the answers show that nothing raced, or that a server broke down.
fn count_answers(logs: &[Log]) -> Result<BTreeMap<String, usize>> {
    let mut counts = BTreeMap::new();
    for answer in logs.iter().flat_map(|log| &log.answers) {
        *counts.entry(answer.clone()).or_default() += 1;
    }
    for answer in ["filed", "duplicate", "no answer"] {
        ensure!(counts.contains_key(answer), "no answer was `{answer}`: {counts:?}");
    }
    ensure!(!counts.contains_key("internal"), "the answers were {counts:?}");
    Ok(counts)
}
