//! Filing and searching among 100,000 local tickets, timed at an MCP client.

use std::time::Instant;

use anyhow::{Result, ensure};
use qarail_store::now;
use qarail_testkit::Scratch;
use qarail_tracker::{Projects, Report, Ticket};
use serde_json::{Value, json};

use super::median;
use super::servers::Session;
use crate::workspace::Programs;

const TICKETS: u64 = 100_000;
const ROUNDS: u64 = 51;
const WORDS: &str = "the invoice order total is wrong when a customer opens checkout and currency \
    field missing from response returns status error after login with expired token page shows \
    empty list instead of items discount rounding address payment request timeout database query \
    slow button disabled export report date format refund stock cart search filter email sent twice";

/// `length` words that depend on `seed`. Each is in a good share of all tickets, which is the hard
/// case for an index.
fn prose(seed: u64, length: usize) -> String {
    let words: Vec<_> = WORDS.split(' ').collect();
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    let states = std::iter::successors(Some(seed), next).skip(2).take(length);
    states.map(|state| words[(state >> 33) as usize % words.len()]).collect::<Vec<_>>().join(" ")
}

async fn fill(scratch: &Scratch) -> Result<()> {
    let (projects, store) = (Projects::new("QA".parse()?, None)?, scratch.store());
    let mut transaction = store.write().await?;
    for n in 1..=TICKETS {
        let (title, body) = (prose(n, 7), format!("{} trace-{n:06}", prose(!n, 60)));
        let report =
            Report::builder().title(&title).body(&body).labels(vec![format!("team-{}", n % 1000)]);
        let mut draft = report.build().draft(&projects)?;
        draft.fingerprint = Some(format!("sha256:{n:064}"));
        let key = draft.project.ticket(n);
        transaction.add_ticket(&Ticket::open(draft, key, "SOLO", now())).await?;
    }
    Ok(transaction.commit().await?)
}

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let scratch = Scratch::with_config("agents: {SOLO: {policy: {max_tickets_per_run: 1000}}}")?;
    fill(&scratch).await?;
    let (mut session, _) = Session::start(&scratch, &programs.server("tracker"), "SOLO")?;

    type Arguments = fn(u64) -> Value;
    // What is timed, its goal in milliseconds, how many tickets it has to find, and its arguments.
    let cases: [(&str, u32, Option<u64>, Arguments); 9] = [
        ("search by a rare label", 5, Some(20), |n| json!({"label": format!("team-{n}")})),
        ("search by a label of all", 5, Some(20), |_| json!({"label": "agent-found"})),
        (
            "search by fingerprint",
            5,
            Some(1),
            |n| json!({"fingerprint": format!("sha256:{n:064}")}),
        ),
        ("search by common text", 30, Some(20), |_| json!({"text": "URRENC"})),
        ("search by text in one", 30, Some(1), |n| json!({"text": format!("trace-{n:06}")})),
        ("search by text in none", 30, Some(0), |_| json!({"text": "segmentation fault"})),
        (
            "  made of common words",
            30,
            Some(0),
            |_| json!({"text": "refund slow cart twice email"}),
        ),
        ("  of two letters", 30, Some(0), |_| json!({"text": "zq"})),
        ("create", 10, None, |n| json!({"title": prose(n << 20, 7), "body": prose(n, 60)})),
    ];
    println!("{TICKETS} tickets; the median and the slowest of {ROUNDS} calls");
    for (name, goal, count, arguments) in cases {
        let mut samples = Vec::new();
        for n in 1..=ROUNDS {
            let tool = if count.is_some() { "search" } else { "create_issue" };
            let (call, started) =
                (json!({"name": tool, "arguments": arguments(n)}), Instant::now());
            let answer = session.ask("tools/call", call)?;
            samples.push(started.elapsed());
            let result = &serde_json::from_str::<Value>(&answer)?["result"]["structuredContent"];
            ensure!(result.is_object() && result["count"].as_u64() == count, "{name}: {answer}");
        }
        let slowest = samples.iter().max().copied().unwrap_or_default();
        println!("{name:<26}{:>10.2?}{slowest:>10.2?}   goal {goal} ms", median(samples));
    }
    Ok(())
}
