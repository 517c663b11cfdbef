//! Agents file the same defects over HTTP through two servers on one PostgreSQL, while the servers
//! are killed and the database crashes.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use qarail_store::Entry;
use qarail_store::event::{Event, TicketEvent};
use qarail_testkit::Scratch;
use qarail_tracker::Query;
use serde_json::{Value, json};
use tokio::sync::RwLock;

use crate::connection::Connection;
use crate::postgres::Postgres;
use crate::stress::Dice;
use crate::workspace::{self, Programs};

const AGENTS: u64 = 16;
/// A run sees about twice as many defects as its cap allows.
const CAP: usize = 8;
const KILLS_PER_RUN: usize = 8;
const KILLS_PER_CRASH: usize = 10;

/// What the agents and the saboteur share.
#[derive(Default)]
struct Scene {
    addresses: RwLock<[String; 2]>,
    kills: AtomicUsize,
    /// Reports that reached the store.
    served: AtomicUsize,
    is_over: AtomicBool,
}

/// What one agent was told.
#[derive(Default)]
struct Told {
    keys: Vec<(String, Value)>,
    comments: Vec<(Value, String)>,
    answers: Vec<String>,
}

pub(crate) async fn run(programs: &Programs, kills: usize, seed: u64) -> Result<()> {
    let postgres = Postgres::start()?;
    let config = format!("thresholds: {{max_tickets_per_run: {CAP}}}");
    let scratch = Scratch::with_config(&config)?.on_postgres(&postgres.url())?;
    let (token, scene) = (scratch.token("SOLO").await?, Scene::default());

    let sabotage = async {
        let start = || {
            scratch.server(programs.server("tracker")).args(["--max-rate", "100000"]).start_http()
        };
        let mut servers = [start().await?, start().await?];
        let mut dice = Dice(seed);
        for kill in 1..=kills {
            *scene.addresses.write().await = [0, 1].map(|n| servers[n].address().to_owned());
            // By the work done, not by the clock, so that a slow machine races as hard as a fast one.
            let (enough, since) = (scene.served.load(Relaxed) + 4 + dice.below(28), Instant::now());
            while scene.served.load(Relaxed) < enough {
                ensure!(since.elapsed() < Duration::from_secs(60), "the servers did not recover");
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
            if kill % KILLS_PER_CRASH == 0 {
                postgres.crash()?;
                postgres.resume()?;
            }
            // Dropping a server kills it.
            servers[dice.below(2)] = start().await?;
            scene.kills.store(kill, Relaxed);
            if kill % KILLS_PER_RUN == 0 {
                let mut new_run = scratch.command(programs.qarail());
                workspace::run(new_run.args(["run", "new"]).stdout(std::process::Stdio::null()))?;
            }
        }
        scene.is_over.store(true, Relaxed);
        anyhow::Ok(())
    };
    let agents = (1..=AGENTS).map(|agent| work(&scene, &token, Dice(seed ^ (agent << 32))));
    let ((), told) = tokio::try_join!(sabotage, try_join_all(agents))?;

    let counts = check(&scratch, &told).await?;
    println!(
        "ok  {kills} servers killed, {} database crashes: {counts:?}",
        kills / KILLS_PER_CRASH
    );
    println!("    no duplicate, no cap overrun, nothing acknowledged lost; every ledger verifies");
    Ok(())
}

async fn work(scene: &Scene, token: &str, mut dice: Dice) -> Result<Told> {
    let mut told = Told::default();
    while !scene.is_over.load(Relaxed) {
        let address = scene.addresses.read().await[dice.below(2)].clone();
        let title = format!("Defect {}", scene.kills.load(Relaxed) * 2 + dice.below(4));
        let comment = format!("Seen, {:x}.", dice.below(usize::MAX));
        if report(&address, token, title, comment, &mut told).await.is_err() {
            told.answers.push("no answer".to_owned());
            tokio::time::sleep(Duration::from_millis(20)).await;
        } else if told.answers.last().is_some_and(|answer| answer != "unavailable") {
            scene.served.fetch_add(1, Relaxed);
        }
    }
    Ok(told)
}

async fn report(
    address: &str,
    token: &str,
    title: String,
    comment: String,
    told: &mut Told,
) -> Result<()> {
    let mut connection = Connection::open(address, token).await?;
    let answer = connection.call("create_issue", json!({"title": title, "body": "Steps"})).await?;
    told.answers.push(answer["error"].as_str().unwrap_or("filed").to_owned());
    if let Some(key) = answer.get("key") {
        told.keys.push((title, key.clone()));
        if connection.call("comment", json!({"key": key, "body": comment})).await?["error"]
            .is_null()
        {
            told.comments.push((key.clone(), comment));
        }
    }
    Ok(())
}

/// Holds the store to what the agents were told, and counts their answers.
async fn check<'a>(scratch: &Scratch, told: &'a [Told]) -> Result<BTreeMap<&'a str, usize>> {
    let store = scratch.store();
    let mut reader = store.read().await?;
    let everything = Query::builder().limit(u32::MAX).build();
    let tickets = reader.search_tickets(&["QA".parse()?], &everything, true).await?;
    let keys: HashMap<_, _> =
        tickets.iter().map(|ticket| (&ticket.title, json!(ticket.key))).collect();
    ensure!(keys.len() == tickets.len(), "a defect was filed twice");
    for (title, key) in told.iter().flat_map(|told| &told.keys) {
        ensure!(keys.get(title) == Some(key), "`{title}` was said to be {key}");
    }
    let histories: HashMap<_, _> = tickets
        .iter()
        .map(|ticket| (json!(ticket.key), json!(ticket.history).to_string()))
        .collect();
    for (key, comment) in told.iter().flat_map(|told| &told.comments) {
        ensure!(histories[key].contains(comment), "`{comment}` on {key} was lost");
    }

    let mut recorded = 0;
    for run in reader.runs().await? {
        let flaw = reader.audit(&run.name, None).await?.flaw;
        ensure!(flaw.is_none(), "the ledger of {}: {flaw:?}", run.name);
        let entries = reader.ledger(&run.name, 0, u32::MAX).await?;
        let events = entries.iter().map(Entry::event);
        let filed =
            events.filter(|event| matches!(event, Event::Ticket(TicketEvent::Created(_)))).count();
        ensure!(filed <= CAP, "{} overran its cap, with {filed}", run.name);
        recorded += filed;
    }
    ensure!(recorded == tickets.len(), "the ledger has {recorded} of {} tickets", tickets.len());

    let mut counts = BTreeMap::new();
    for answer in told.iter().flat_map(|told| &told.answers) {
        *counts.entry(answer.as_str()).or_default() += 1;
    }
    let has_raced =
        ["filed", "duplicate", "no answer"].iter().all(|answer| counts.contains_key(answer));
    ensure!(has_raced && !counts.contains_key("internal"), "the answers were {counts:?}");
    Ok(counts)
}
