//! What `replay` costs beyond its checks, with the stack up and the code unchanged.

use anyhow::Result;
use qarail_testkit::docker::Docker;
use qarail_testkit::{Client, Programs, Server, shop};
use serde_json::{Value, json};

use super::{median, time};

const ROUNDS: usize = 5;

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let project = Docker::new(programs)?.running_shop(5).await?;
    let env = project.client("FIXER", Server::Env).await?;
    let order = json!({"product": "Peel", "quantity": 1, "unit_price_cents": 900});
    let read = json!({
        "method": "GET", "path": "/v1/orders/2", "role": "admin", "expect": {"status": 200},
    });
    let write = json!({
        "method": "POST", "path": "/v1/orders", "role": "admin", "body": order,
        "expect": {"status": 201},
    });

    println!(
        "replay, median of {ROUNDS}   runs   its checks   replay   added (goal: 1.5 s at most)"
    );
    for (kind, id, request) in
        [("a read", "invoice-currency", read), ("a write", "shipping-per-item", write)]
    {
        let uri = env.call("http_request", request.clone()).await?["uri"].take();
        let ticket = project.file(&shop::defect(id)?, &uri).await?;
        let check = median_seconds(&env, "http_request", request).await?;
        for runs in [1, 5] {
            let checks = check * f64::from(runs);
            let replay =
                median_seconds(&env, "replay", json!({"ticket": ticket, "runs": runs})).await?;
            let added = replay - checks;
            println!("  {kind:<20} {runs:>3} {checks:>10.2} s {replay:>6.2} s {added:>+6.2} s");
        }
    }
    Ok(())
}

async fn median_seconds(env: &Client, tool: &str, arguments: Value) -> Result<f64> {
    let mut samples = Vec::new();
    for _ in 0..ROUNDS {
        samples.push(time(env.call(tool, arguments.clone())).await?);
    }
    Ok(median(samples).as_secs_f64())
}
