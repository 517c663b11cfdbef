//! Servers race to file the same defects, and are killed at random moments.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use qarail_store::Origin;
use qarail_testkit::Client;
use qarail_tickets::{Settlement, Tickets, TrackerError};
use qarail_tracker::Query;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{Backend, Rig};

/// A run sees about twice as many defects as its cap allows.
const CAP: usize = 5;
const KILLS_PER_RUN: usize = 20;

/// Seeded random numbers (SplitMix64).
#[derive(Debug)]
pub(crate) struct Dice(pub(crate) u64);

impl Dice {
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) as usize % bound
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Stress<'a> {
    pub(crate) server: &'a Path,
    pub(crate) processes: u64,
    pub(crate) kills: usize,
    pub(crate) seed: u64,
}

/// What the agents were told.
#[derive(Default)]
struct Log {
    launches: usize,
    /// The key that a defect was said to have, whether new or a duplicate.
    keys: Vec<(usize, String)>,
    comments: Vec<(String, String)>,
    counts: BTreeMap<String, usize>,
}

impl Stress<'_> {
    /// Fails if a promise was broken. Returns how often each thing happened.
    pub(crate) async fn run(self, backend: Backend) -> Result<BTreeMap<String, usize>> {
        let limits = format!(
            "thresholds: {{max_tickets_per_run: {CAP}, max_findings_per_agent_run: 100000}}"
        );
        let rig = Rig::with_config(backend, &limits).await?;
        rig.fake.site().storm = Some(Dice(self.seed));
        rig.fake.site().lag = Duration::from_millis(500);

        let log = Mutex::default();
        let worker = |n: u64| self.work(&rig, &log, Dice(self.seed ^ ((n + 1) << 32)));
        futures_util::future::try_join_all((0..self.processes).map(worker)).await?;

        rig.fake.site().lag = Duration::ZERO;
        let mut log = log.into_inner()?;
        check(&rig, &mut log).await?;
        Ok(log.counts)
    }

    async fn work(self, rig: &Rig, log: &Mutex<Log>, mut dice: Dice) -> Result<()> {
        loop {
            let launch = {
                let mut log = log.lock().unwrap();
                log.launches += 1;
                log.launches - 1
            };
            if launch >= self.kills {
                return Ok(());
            }
            let run = format!("run-{}", launch / KILLS_PER_RUN);
            let client = rig.server(self.server, "SOLO").args(["--run", &run]).start().await?;
            let (first, second) = (launch / 2 + dice.below(10), launch / 2 + 8 + dice.below(4));

            // The first report shows how long one takes under this load. The kill falls within the
            // next, which is for a defect that is likely to be new.
            let started = Instant::now();
            report(&client, log, first).await?;
            let life = started
                .elapsed()
                .min(Duration::from_secs(2))
                .mul_f64(dice.below(1000) as f64 / 1000.0);
            let busy = async {
                for defect in second.. {
                    report(&client, log, defect).await?;
                }
                anyhow::Ok(())
            };
            if let Ok(ended) = tokio::time::timeout(life, busy).await {
                ended?;
            }
            kill_process(Pid::from_raw(client.process_id().try_into()?).unwrap(), Signal::KILL)?;
            *log.lock().unwrap().counts.entry("kills".to_owned()).or_default() += 1;
        }
    }
}

fn is_restricted(defect: usize) -> bool {
    defect.is_multiple_of(5)
}

/// Files `defect`, one in four without an envelope, and comments on its ticket.
async fn report(client: &Client, log: &Mutex<Log>, defect: usize) -> Result<()> {
    let title = format!("Defect {defect}");
    let mut issue =
        json!({"title": title, "body": "Steps", "security_relevant": is_restricted(defect)});
    if !defect.is_multiple_of(4) {
        let finding = json!({
            "domain": "api", "class": "bug", "severity": "major", "confidence": 1, "title": title,
            "summary": "It fails.", "location": {"endpoint": format!("GET /{defect}")},
            "evidence": [{"type": "log", "uri": "file:///api.log"}],
        });
        let Some(id) =
            client.reply("emit_envelope", finding).await?.value.get("envelope_id").cloned()
        else {
            return Ok(());
        };
        issue["envelope_id"] = id;
    }
    let reply = client.reply("create_issue", issue).await?;
    let outcome = reply.value["error"].as_str().unwrap_or("filed");
    ensure!(!["internal", "invalid_argument"].contains(&outcome), "{}", reply.text);
    *log.lock().unwrap().counts.entry(format!("answered {outcome}")).or_default() += 1;
    let Some(key) = reply.value["key"].as_str() else { return Ok(()) };
    log.lock().unwrap().keys.push((defect, key.to_owned()));

    let comment = format!("Seen by process {}.", client.process_id());
    if !client.reply("comment", json!({"key": key, "body": comment})).await?.is_error {
        log.lock().unwrap().comments.push((key.to_owned(), comment));
    }
    Ok(())
}

/// Settles what is pending, as an operator would, and holds the tracker to what agents were told.
async fn check(rig: &Rig, log: &mut Log) -> Result<()> {
    let context = rig.context()?;
    let tickets = Tickets::new(
        &context.config().tracker,
        context.variables(),
        context.store(),
        context.http(),
    )?;
    let origin = Origin::new("settling".parse()?, "OPERATOR".parse()?, "settle", String::new());
    for filing in tickets.pending().await? {
        let outcome = match tickets.settle(&origin, &filing.id, Settlement::NotFiled).await {
            Err(TrackerError::WasFiled(_)) => "settled as filed",
            settled => settled.map(|_| "settled as not filed")?,
        };
        *log.counts.entry(outcome.to_owned()).or_default() += 1;
    }

    // Each ticket's key, title and comments, from the tracker itself.
    let mut truth: Vec<_> = (rig.fake.site().issues.iter())
        .map(|issue| (issue.key.clone(), issue.title.clone(), json!(issue.comments).to_string()))
        .collect();
    if rig.backend == Backend::Local {
        let all = tickets.search_all(&Query::builder().limit(u32::MAX).build()).await?.tickets;
        truth.extend(
            all.into_iter().map(|it| (it.key.to_string(), it.title, json!(it.history).to_string())),
        );
    }
    let mut by_defect = HashMap::new();
    for (key, title, _) in &truth {
        let defect: usize = title.trim_start_matches("Defect ").parse()?;
        ensure!(by_defect.insert(defect, key).is_none(), "`{title}` was filed twice");
        let project = rig.backend.projects()[usize::from(is_restricted(defect))];
        ensure!(key.starts_with(project), "`{title}` is {key}, outside {project}");
    }
    for (defect, key) in &log.keys {
        ensure!(by_defect.get(defect) == Some(&key), "defect {defect} was said to be {key}");
    }
    for (key, comment) in &log.comments {
        let (.., comments) = truth.iter().find(|it| it.0 == *key).context("a ticket is gone")?;
        ensure!(comments.contains(comment), "`{comment}` on {key} was lost");
    }

    let mut by_run = HashMap::<_, usize>::new();
    for entry in rig.scratch.ledger("ticket").await? {
        *by_run.entry(entry["run"].to_string()).or_default() +=
            usize::from(entry["detail"]["action"] == "created");
    }
    ensure!(
        by_run.values().sum::<usize>() == truth.len(),
        "the ledger misses a ticket, or has one too many"
    );
    ensure!(by_run.values().all(|count| *count <= CAP), "a cap was overrun: {by_run:?}");

    let mut reader = context.store().read().await?;
    for run in reader.runs().await? {
        let audit = reader.audit(&run.name, None).await?;
        ensure!(audit.flaw.is_none(), "the ledger of {}: {:?}", run.name, audit.flaw);
        *log.counts.entry("ledger entries".to_owned()).or_default() +=
            usize::try_from(audit.entries)?;
    }
    log.counts
        .extend([("tickets".to_owned(), truth.len()), ("comments".to_owned(), log.comments.len())]);
    ensure!(
        !truth.is_empty() && log.counts.contains_key("answered duplicate"),
        "nothing raced: {:?}",
        log.counts
    );
    Ok(())
}
