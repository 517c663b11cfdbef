//! `reset` beside recreating the database, and `spin_up` beside `docker compose up --wait`.

use std::fmt::Write;
use std::fs::File;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use qarail_testkit::Client;
use serde_json::json;

use super::median;
use crate::e2e::environment::rig::{App, Project, Rig, stdout};
use crate::shop;
use crate::workspace::Programs;

const ROWS: usize = 100_000;
const ROUNDS: usize = 3;

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let rig = Rig::new(programs)?;
    starts(&rig.shop()?).await?;
    resets(&rig.shop()?).await
}

/// Without `migrate`, which Compose does not run either. Both find their layers in the cache.
async fn starts(project: &Project<'_>) -> Result<()> {
    shop::replace(project, "qarail.yaml", "    migrate:", "    # migrate:")?;
    let agent = project.agent("bench").await?;
    let compose_up = async || stdout(project.compose().args(["up", "--build", "--wait"])).map(drop);
    let spin_up = async || agent.call("spin_up", json!({})).await.map(drop);
    stdout(project.compose().arg("build"))?;

    let mut samples: [Vec<Duration>; 4] = Default::default();
    for _ in 0..ROUNDS {
        samples[0].push(time(compose_up()).await?);
        samples[1].push(time(compose_up()).await?);
        stdout(project.compose().args(["down", "--volumes"]))?;
        samples[2].push(time(spin_up()).await?);
        samples[3].push(time(spin_up()).await?);
        agent.call("tear_down", json!({})).await?;
    }
    let [cold, warm, our_cold, our_warm] = samples.map(|samples| median(samples).as_secs_f64());
    println!(
        "start, median of {ROUNDS}      compose up --build --wait   spin_up   added (goal: 0.5 s at most)"
    );
    for (from, theirs, ours) in [("from nothing", cold, our_cold), ("already up", warm, our_warm)] {
        println!("  {from:<20} {theirs:>24.2} s {ours:>7.2} s {:>+6.2} s", ours - theirs);
    }
    Ok(())
}

async fn resets(project: &Project<'_>) -> Result<()> {
    project.write("seed/fixtures.sql", project.read("seed/fixtures.sql")? + &rows()?)?;
    let ours = our_resets(&project.agent("bench").await?).await?;
    stdout(project.compose().args(["up", "--wait"]))?;
    let mut theirs = Vec::new();
    for _ in 0..ROUNDS {
        theirs.push(time(async { recreate_and_seed(project) }).await?);
    }

    println!("\n{ROWS} rows, until the shop answers again");
    println!("  reset              {ours:.2?}");
    println!("  recreate and seed  {theirs:.2?}");
    let (ours, theirs) = (median(ours), median(theirs));
    let ratio = theirs.div_duration_f64(ours);
    println!("  medians: {ours:.2?} (goal: under 1 s), {ratio:.1} times faster (goal: 10)");
    Ok(())
}

/// Every reset after the seed counts, the first too.
async fn our_resets(agent: &Client) -> Result<Vec<Duration>> {
    let url = agent.call("spin_up", json!({})).await?["api_url"].take();
    let seeded = agent.call("seed", json!({"fixture": "default"})).await?;
    ensure!(seeded["rows_affected"]["orders"] == ROWS + 4, "the fixture did not load: {seeded}");
    let app = App::shop(&url)?;
    let mut samples = Vec::new();
    for _ in 0..3 * ROUNDS {
        app.post(
            "/v1/orders",
            &json!({"product": "Peel", "quantity": 1, "unit_price_cents": 900}),
        )?;
        let reset = async {
            agent.call("reset", json!({})).await?;
            app.get("/v1/orders/1").map(drop)
        };
        samples.push(time(reset).await?);
    }
    agent.call("tear_down", json!({})).await?;
    Ok(samples)
}

/// The usual way: a new database container, a restart of the app, and the fixture again. The
/// volume has to go too, or nothing is wiped.
fn recreate_and_seed(project: &Project<'_>) -> Result<()> {
    let compose = |arguments: &[&str]| stdout(project.compose().args(arguments));
    let name = project.read("compose.yaml")?;
    let name =
        name.lines().next().and_then(|line| line.strip_prefix("name: ")).context("no name")?;
    compose(&["rm", "--stop", "--force", "--volumes", "db"])?;
    project.docker(&["volume", "rm", &format!("{name}-data")])?;
    compose(&["up", "--wait", "db"])?;
    compose(&["restart", "api"])?;
    compose(&["exec", "-T", "api", "python", "-m", "api.manage", "migrate"])?;
    let mut psql = project.compose();
    psql.args(["exec", "-T", "db", "psql", "--quiet", "--username=shop", "--set=ON_ERROR_STOP=1"]);
    stdout(psql.stdin(File::open(project.root().join("seed/fixtures.sql"))?))?;

    let address = compose(&["port", "api", "8000"])?.replace("0.0.0.0", "127.0.0.1");
    let give_up = Instant::now() + Duration::from_secs(60);
    while let Err(error) = App::shop(&json!(address)) {
        ensure!(Instant::now() < give_up, error);
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// As one COPY, which is the quickest way to seed.
fn rows() -> Result<String> {
    let mut sql = "COPY orders FROM stdin;\n".to_owned();
    for id in (100..).take(ROWS) {
        writeln!(sql, "{id}\t2\tSpoke {id}\t1\t150\tshipped\t2026-03-02")?;
    }
    Ok(sql + "\\.\n")
}

async fn time(work: impl Future<Output = Result<()>>) -> Result<Duration> {
    let started = Instant::now();
    work.await?;
    Ok(started.elapsed())
}
