//! Filing and searching among 100,000 local tickets, timed at an MCP client.

use std::process::Command;

use anyhow::{Result, ensure};
use qarail_store::now;
use qarail_testkit::{Postgres, Programs, Scratch, Server, command};
use qarail_tracker::{Projects, Report, Ticket};
use serde_json::{Value, json};

use super::median;
use super::session::Session;

const TICKETS: u64 = 100_000;
const ROUNDS: u64 = 51;
const WORDS: &str = "the invoice order total is wrong when a customer opens checkout and currency \
    field missing from response returns status error after login with expired token page shows \
    empty list instead of items discount rounding address payment request timeout database query \
    slow button disabled export report date format refund stock cart search filter email sent twice";

/// One line of the results.
struct Case {
    name: &'static str,
    goal_ms: u32,
    call: Call,
    /// The arguments in a given round.
    arguments: fn(u64) -> Value,
}

enum Call {
    Search { finds: u64 },
    Create,
}

const CASES: [Case; 13] = [
    Case {
        name: "search by a rare label",
        goal_ms: 5,
        call: Call::Search { finds: 20 },
        arguments: |n| json!({"label": format!("team-{n}")}),
    },
    Case {
        name: "search by a label of all",
        goal_ms: 5,
        call: Call::Search { finds: 20 },
        arguments: |_| json!({"label": "agent-found"}),
    },
    Case {
        name: "search by fingerprint",
        goal_ms: 5,
        call: Call::Search { finds: 1 },
        arguments: |n| json!({"fingerprint": format!("sha256:{n:064}")}),
    },
    Case {
        name: "search by common text",
        goal_ms: 30,
        call: Call::Search { finds: 20 },
        arguments: |_| json!({"text": "URRENC"}),
    },
    Case {
        name: "search by text in one",
        goal_ms: 30,
        call: Call::Search { finds: 1 },
        arguments: |n| json!({"text": format!("trace-{n:06}")}),
    },
    Case {
        name: "search by text in none",
        goal_ms: 30,
        call: Call::Search { finds: 0 },
        arguments: |_| json!({"text": "segmentation fault"}),
    },
    Case {
        name: "  made of common words",
        goal_ms: 30,
        call: Call::Search { finds: 0 },
        arguments: |_| json!({"text": "refund slow cart twice email"}),
    },
    Case {
        name: "  of two letters",
        goal_ms: 30,
        call: Call::Search { finds: 0 },
        arguments: |_| json!({"text": "zq"}),
    },
    Case {
        name: "search by two rare letters",
        goal_ms: 30,
        call: Call::Search { finds: 1 },
        arguments: |_| json!({"text": "-1"}),
    },
    Case {
        name: "search by a common letter",
        goal_ms: 30,
        call: Call::Search { finds: 20 },
        arguments: |_| json!({"text": "e"}),
    },
    Case {
        name: "common text, rare label",
        goal_ms: 30,
        call: Call::Search { finds: 20 },
        arguments: |n| json!({"text": "invoice", "label": format!("team-{n}")}),
    },
    Case {
        name: "common text, rare status",
        goal_ms: 30,
        call: Call::Search { finds: 0 },
        arguments: |_| json!({"text": "invoice", "status": "in_review"}),
    },
    Case {
        name: "create",
        goal_ms: 10,
        call: Call::Create,
        arguments: |n| json!({"title": prose(n << 20, 7), "body": prose(n, 60)}),
    },
];

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    const CONFIG: &str = "agents: {SOLO: {policy: {max_tickets_per_run: 1000}}}";
    let postgres = Postgres::start()?;
    for (store, scratch) in [
        ("SQLite", Scratch::with_config(CONFIG)?),
        ("PostgreSQL", Scratch::with_config(CONFIG)?.on_postgres(&postgres.url())?),
    ] {
        fill(&scratch).await?;
        if store == "PostgreSQL" {
            // A store that grew over time has its statistics, and this one was filled a moment ago.
            command::output(Command::new("vacuumdb").args(["--analyze", &scratch.state()]))?;
        }
        let mut session = Session::start(&scratch, &programs.server(Server::Tracker), "SOLO")?;

        println!("{TICKETS} tickets on {store}; the median and the slowest of {ROUNDS} calls");
        for case in CASES {
            measure(&mut session, case)?;
        }
    }
    Ok(())
}

fn measure(session: &mut Session, case: Case) -> Result<()> {
    let Case { name, goal_ms, call, arguments } = case;
    let tool = match call {
        Call::Search { .. } => "search",
        Call::Create => "create_issue",
    };
    let mut samples = Vec::new();
    for round in 1..=ROUNDS {
        let answer = session.call(tool, arguments(round))?;
        samples.push(answer.time);
        let result = &answer.result["structuredContent"];
        ensure!(result.is_object(), "{name}: {}", answer.result);
        if let Call::Search { finds } = call {
            ensure!(result["count"] == finds, "{name}: {result}");
        }
    }
    let slowest = samples.iter().max().copied().unwrap_or_default();
    println!("{name:<26}{:>10.2?}{slowest:>10.2?}   goal {goal_ms} ms", median(samples));
    Ok(())
}

async fn fill(scratch: &Scratch) -> Result<()> {
    let projects = Projects::new("QA".parse()?, None)?;
    let store = scratch.store();
    let mut transaction = store.write().await?;
    for n in 1..=TICKETS {
        let title = prose(n, 7);
        let body = format!("{} trace-{n:06}", prose(!n, 60));
        let report =
            Report::builder().title(&title).body(&body).labels(vec![format!("team-{}", n % 1000)]);
        let mut draft = report.build().draft(&projects)?;
        draft.fingerprint = Some(format!("sha256:{n:064}"));
        let key = draft.project.ticket(n);
        transaction.add_ticket(&Ticket::open(draft, key, "SOLO", now())).await?;
    }
    Ok(transaction.commit().await?)
}

/// `length` words that depend on `seed`. Each is in a good share of all tickets, which is the hard
/// case for an index.
pub(super) fn prose(seed: u64, length: usize) -> String {
    let words: Vec<_> = WORDS.split(' ').collect();
    // A linear congruential generator. Its first step hardly mixes a small seed, so it is skipped.
    let next = |state: u64| state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
    let mut state = next(seed);
    let mut chosen = Vec::new();
    for _ in 0..length {
        state = next(state);
        chosen.push(words[(state >> 33) as usize % words.len()]);
    }
    chosen.join(" ")
}
