//! Servers race to file the same defects, and are killed at random moments.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use qarail_store::event::{Event, TicketEvent};
use qarail_store::{Origin, Store};
use qarail_tickets::{Settlement, Tickets, TrackerError};
use qarail_tracker::Query;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{Backend, Rig};
use crate::{Client, Dice, Scratch, text};

/// A run sees about twice as many defects as its cap allows.
const CAP: usize = 5;
const KILLS_PER_RUN: usize = 20;

/// The settings of a stress test.
#[derive(Debug, Clone, Copy)]
pub struct Stress<'a> {
    /// The tracker server's program.
    pub server: &'a Path,
    /// How many servers run at a time.
    pub processes: u64,
    /// How many servers are started and killed in all.
    pub kills: usize,
    /// Decides the defects, the faults and how long each server lives.
    pub seed: u64,
}

impl Stress<'_> {
    /// Fails on a duplicate, an overrun cap, a lost write or a broken ledger, and otherwise returns
    /// how often each thing happened.
    pub async fn run(self, backend: Backend) -> Result<BTreeMap<String, usize>> {
        let limits = format!(
            "thresholds: {{max_tickets_per_run: {CAP}, max_findings_per_agent_run: 100000}}"
        );
        let rig = Rig::with_config(backend, &limits).await?;
        rig.fake.site().random_faults = Some(Dice(self.seed));
        rig.fake.site().lag = Duration::from_millis(500);

        let race = Race { rig: &rig, launches: AtomicUsize::new(0), log: Mutex::default() };
        let workers = (1..=self.processes).map(|n| self.work(&race, Dice(self.seed ^ (n << 32))));
        try_join_all(workers).await?;

        rig.fake.site().lag = Duration::ZERO;
        let mut log = race.log.into_inner()?;
        check(&rig, &mut log).await?;
        Ok(log.counts)
    }

    /// Starts and kills one server after another.
    async fn work(self, race: &Race<'_>, mut dice: Dice) -> Result<()> {
        loop {
            let launch = race.launches.fetch_add(1, Ordering::Relaxed);
            if launch >= self.kills {
                return Ok(());
            }
            let run = format!("run-{}", launch / KILLS_PER_RUN);
            let client = race.rig.server(self.server, "SOLO").args(["--run", &run]).start().await?;
            let any_defect = launch / 2 + dice.below(10);
            let likely_new_defect = launch / 2 + 8 + dice.below(4);

            // The first report shows how long one takes under this load, so that the kill can
            // fall within the second.
            let started = Instant::now();
            race.report(&client, any_defect).await?;
            let report_time = started.elapsed().min(Duration::from_secs(2));
            let lifetime = report_time.mul_f64(dice.below(1000) as f64 / 1000.0);
            let reports = race.keep_reporting(&client, likely_new_defect);
            if let Ok(outcome) = tokio::time::timeout(lifetime, reports).await {
                outcome?;
            }
            kill_process(Pid::from_raw(client.process_id().try_into()?).unwrap(), Signal::KILL)?;
            race.log.lock().unwrap().count("kills", 1);
        }
    }
}

/// What the workers share.
struct Race<'a> {
    rig: &'a Rig,
    launches: AtomicUsize,
    log: Mutex<Log>,
}

impl Race<'_> {
    async fn keep_reporting(&self, client: &Client, first_defect: usize) -> Result<()> {
        for defect in first_defect.. {
            self.report(client, defect).await?;
        }
        Ok(())
    }

    /// Files `defect`, one in four without an envelope, and comments on its ticket.
    async fn report(&self, client: &Client, defect: usize) -> Result<()> {
        let title = format!("Defect {defect}");
        let mut issue =
            json!({"title": title, "body": "Steps", "security_relevant": is_restricted(defect)});
        if !defect.is_multiple_of(4) {
            let finding = json!({
                "domain": "api", "class": "bug", "severity": "major", "confidence": 1,
                "title": title, "summary": "It fails.",
                "location": {"endpoint": format!("GET /{defect}")},
                "evidence": [{"type": "log", "uri": "file:///api.log"}],
            });
            let emitted = client.reply("emit_envelope", finding).await?;
            let Some(id) = emitted.value.get("envelope_id") else { return Ok(()) };
            issue["envelope_id"] = id.clone();
        }

        let filed = client.reply("create_issue", issue).await?;
        let outcome = filed.value["error"].as_str().unwrap_or("filed");
        ensure!(!["internal", "invalid_argument"].contains(&outcome), "{}", filed.text);
        self.log.lock().unwrap().count(&format!("answered {outcome}"), 1);
        let Some(key) = filed.value["key"].as_str() else { return Ok(()) };
        self.log.lock().unwrap().keys.push((defect, key.to_owned()));

        let comment = format!("Seen by process {}.", client.process_id());
        let commented = client.reply("comment", json!({"key": key, "body": comment})).await?;
        if !commented.is_error {
            self.log.lock().unwrap().comments.push((key.to_owned(), comment));
        }
        Ok(())
    }
}

/// What the agents were told.
#[derive(Default)]
struct Log {
    /// Each defect with the key that it was said to have, whether new or a duplicate.
    keys: Vec<(usize, String)>,
    /// Each key with a comment that was acknowledged on it.
    comments: Vec<(String, String)>,
    counts: BTreeMap<String, usize>,
}

impl Log {
    fn count(&mut self, what: &str, times: usize) {
        *self.counts.entry(what.to_owned()).or_default() += times;
    }
}

/// A ticket as the tracker itself has it.
struct Filed {
    key: String,
    title: String,
    /// All of them, as JSON.
    comments: String,
}

fn is_restricted(defect: usize) -> bool {
    defect.is_multiple_of(5)
}

async fn check(rig: &Rig, log: &mut Log) -> Result<()> {
    let context = rig.context()?;
    let tickets = context.tickets()?;
    settle_pending(context.store(), &tickets, log).await?;
    let filed = read_tracker(rig, &tickets).await?;
    check_tickets(rig.backend, &filed, log)?;
    let entries = check_ledgers(&rig.scratch, filed.len(), CAP).await?;

    log.count("ledger entries", entries);
    log.count("tickets", filed.len());
    log.count("comments", log.comments.len());
    let has_raced = !filed.is_empty() && log.counts.contains_key("answered duplicate");
    ensure!(has_raced, "nothing raced: {:?}", log.counts);
    Ok(())
}

/// Settles the filings whose outcome is unknown, as an operator would.
async fn settle_pending(store: &Store, tickets: &Tickets<'_>, log: &mut Log) -> Result<()> {
    let origin = Origin::new("settling".parse()?, "OPERATOR".parse()?, "settle", String::new());
    for mut filing in tickets.pending().await? {
        // An operator has to wait a minute before voiding a filing that a killed server was sending.
        filing.started_at -= Duration::from_secs(61);
        let mut transaction = store.write().await?;
        transaction.update_filing(&filing).await?;
        transaction.commit().await?;

        match tickets.settle(&origin, &filing.id, Settlement::NotFiled).await {
            Ok(_) => log.count("settled as not filed", 1),
            Err(TrackerError::WasFiled(_)) => log.count("settled as filed", 1),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

async fn read_tracker(rig: &Rig, tickets: &Tickets<'_>) -> Result<Vec<Filed>> {
    let mut filed = Vec::new();
    if rig.backend == Backend::Local {
        let everything = Query::builder().limit(u32::MAX).build();
        for ticket in tickets.search_all(&everything).await?.tickets {
            let comments = json!(ticket.history).to_string();
            filed.push(Filed { key: ticket.key.to_string(), title: ticket.title, comments });
        }
    }
    if rig.backend == Backend::Gitea {
        let gitea = rig.fake.gitea();
        for project in [rig.backend.public_project(), rig.backend.restricted_project()] {
            for issue in gitea.issues(project).await? {
                let number = &issue["number"];
                let comments =
                    gitea.get(&format!("/repos/{project}/issues/{number}/comments")).await?;
                let title = text(&issue["title"])?.to_owned();
                filed.push(Filed {
                    key: format!("{project}#{number}"),
                    title,
                    comments: comments.to_string(),
                });
            }
        }
    }
    for issue in &rig.fake.site().issues {
        let comments = json!(issue.comments).to_string();
        filed.push(Filed { key: issue.key.clone(), title: issue.title.clone(), comments });
    }
    Ok(filed)
}

/// Holds the tracker to what the agents were told.
fn check_tickets(backend: Backend, filed: &[Filed], log: &Log) -> Result<()> {
    let mut keys = HashMap::new();
    for Filed { key, title, .. } in filed {
        let defect: usize = title.trim_start_matches("Defect ").parse()?;
        ensure!(keys.insert(defect, key).is_none(), "`{title}` was filed twice");
        let project = if is_restricted(defect) {
            backend.restricted_project()
        } else {
            backend.public_project()
        };
        ensure!(key.starts_with(project), "`{title}` is {key}, outside {project}");
    }
    for (defect, key) in &log.keys {
        ensure!(keys.get(defect) == Some(&key), "defect {defect} was said to be {key}");
    }
    for (key, comment) in &log.comments {
        let ticket = filed.iter().find(|ticket| ticket.key == *key).context("a ticket is gone")?;
        ensure!(ticket.comments.contains(comment), "`{comment}` on {key} was lost");
    }
    Ok(())
}

/// Checks that every run's ledger verifies, that none records more than `cap` new tickets, and
/// that together they record `ticket_count`. Returns how many entries they have.
pub(crate) async fn check_ledgers(
    scratch: &Scratch,
    ticket_count: usize,
    cap: usize,
) -> Result<usize> {
    let store = scratch.store();
    let mut reader = store.read().await?;
    let mut entries = 0;
    let mut recorded = 0;
    for run in reader.runs().await? {
        let audit = reader.audit(&run.name, None).await?;
        ensure!(audit.flaw.is_none(), "the ledger of {}: {:?}", run.name, audit.flaw);
        entries += usize::try_from(audit.entries)?;

        let mut created = 0;
        for entry in reader.ledger(&run.name, 0, u32::MAX).await? {
            if let Event::Ticket(TicketEvent::Created(_)) = entry.event() {
                created += 1;
            }
        }
        ensure!(created <= cap, "{} overran its cap, with {created}", run.name);
        recorded += created;
    }
    ensure!(recorded == ticket_count, "the ledger has {recorded} of {ticket_count} tickets");
    Ok(entries)
}
