//! What `replay` costs beyond its checks, with the stack up and the code unchanged.

use std::time::{Duration, Instant};

use anyhow::Result;
use qarail_testkit::Client;
use serde_json::{Value, json};

use super::median;
use crate::e2e::environment::rig::Rig;
use crate::e2e::proof::team::{Team, defect};
use crate::workspace::Programs;

const ROUNDS: usize = 5;

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let rig = Rig::new(programs)?;
    let team = Team::at_shop(&rig, 5).await?;
    let env = team.client("FIXER", "env").await?;
    let order = json!({"product": "Peel", "quantity": 1, "unit_price_cents": 900});
    let read = json!({"method": "GET", "path": "/v1/orders/2", "role": "admin", "expect": {"status": 200}});
    let write = json!({"method": "POST", "path": "/v1/orders", "role": "admin", "body": order, "expect": {"status": 201}});

    println!(
        "replay, median of {ROUNDS}   runs   its checks   replay   added (goal: 1.5 s at most)"
    );
    for (kind, id, request) in
        [("a read", "invoice-currency", read), ("a write", "shipping-per-item", write)]
    {
        let uri = env.call("http_request", request.clone()).await?["uri"].take();
        let ticket = team.file(&defect(id)?, &[&uri]).await?;
        let check = time(&env, "http_request", request).await?.as_secs_f64();
        for runs in [1, 5] {
            let replay = time(&env, "replay", json!({"ticket": ticket, "runs": runs})).await?;
            let (checks, replay) = (check * f64::from(runs), replay.as_secs_f64());
            println!(
                "  {kind:<20} {runs:>3} {checks:>10.2} s {replay:>6.2} s {:>+6.2} s",
                replay - checks
            );
        }
    }
    Ok(())
}

async fn time(env: &Client, tool: &str, arguments: Value) -> Result<Duration> {
    let mut samples = Vec::new();
    for _ in 0..ROUNDS {
        let started = Instant::now();
        env.call(tool, arguments.clone()).await?;
        samples.push(started.elapsed());
    }
    Ok(median(samples))
}
