//! `reset` beside recreating the database, and `spin_up` beside `docker compose up --wait`.

use std::fmt::Write;
use std::fs::File;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use qarail_testkit::Project;
use qarail_testkit::docker::{App, Docker};
use qarail_testkit::{Client, Programs, command};
use serde_json::json;

use super::{median, time, time_command};

const ROWS: usize = 100_000;
const ROUNDS: usize = 3;

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let docker = Docker::new(programs)?;
    starts(&docker.shop()?).await?;
    resets(&docker.shop()?).await
}

/// How long Compose and `spin_up` took from the same state.
#[derive(Default)]
struct Starts {
    compose: Vec<Duration>,
    spin_up: Vec<Duration>,
}

/// Without `migrate`, which Compose does not run either. Both find their layers in the cache.
async fn starts(project: &Project) -> Result<()> {
    project.replace("qarail.yaml", "    migrate:", "    # migrate:")?;
    let agent = project.env_client("bench").await?;
    let compose_up = || time_command(project.compose_command().args(["up", "--build", "--wait"]));
    let spin_up = || time(agent.call("spin_up", json!({})));
    project.compose(&["build"])?;

    let mut cold = Starts::default();
    let mut warm = Starts::default();
    for _ in 0..ROUNDS {
        cold.compose.push(compose_up()?);
        warm.compose.push(compose_up()?);
        project.compose(&["down", "--volumes"])?;
        cold.spin_up.push(spin_up().await?);
        warm.spin_up.push(spin_up().await?);
        agent.call("tear_down", json!({})).await?;
    }

    println!(
        "start, median of {ROUNDS}      compose up --build --wait   spin_up   \
         added (goal: 0.5 s at most)"
    );
    for (from, starts) in [("from nothing", cold), ("already up", warm)] {
        let theirs = median(starts.compose).as_secs_f64();
        let ours = median(starts.spin_up).as_secs_f64();
        println!("  {from:<20} {theirs:>24.2} s {ours:>7.2} s {:>+6.2} s", ours - theirs);
    }
    Ok(())
}

async fn resets(project: &Project) -> Result<()> {
    project.write("seed/fixtures.sql", project.read("seed/fixtures.sql")? + &rows()?)?;
    let ours = our_resets(&project.env_client("bench").await?).await?;
    project.compose(&["up", "--wait"])?;
    let mut theirs = Vec::new();
    for _ in 0..ROUNDS {
        theirs.push(time(async { recreate_and_seed(project) }).await?);
    }

    println!("\n{ROWS} rows, until the shop answers again");
    println!("  reset              {ours:.2?}");
    println!("  recreate and seed  {theirs:.2?}");
    let ours = median(ours);
    let theirs = median(theirs);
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
    let order = json!({"product": "Peel", "quantity": 1, "unit_price_cents": 900});
    let mut samples = Vec::new();
    for _ in 0..3 * ROUNDS {
        app.post("/v1/orders", &order)?;
        let reset = async {
            agent.call("reset", json!({})).await?;
            app.get("/v1/orders/1")
        };
        samples.push(time(reset).await?);
    }
    agent.call("tear_down", json!({})).await?;
    Ok(samples)
}

/// The usual way: a new database container, a restart of the app, and the fixture again. The
/// volume has to go too, or nothing is wiped.
fn recreate_and_seed(project: &Project) -> Result<()> {
    let file = project.read("compose.yaml")?;
    let name = file.lines().find_map(|line| line.strip_prefix("name: "));
    let name = name.context("the compose file has no name")?;
    project.compose(&["rm", "--stop", "--force", "--volumes", "db"])?;
    project.docker(&["volume", "rm", &format!("{name}-data")])?;
    project.compose(&["up", "--wait", "db"])?;
    project.compose(&["restart", "api"])?;
    project.compose(&["exec", "-T", "api", "python", "-m", "api.manage", "migrate"])?;
    let mut psql = project.compose_command();
    psql.args(["exec", "-T", "db", "psql", "--quiet", "--username=shop", "--set=ON_ERROR_STOP=1"]);
    command::output(psql.stdin(File::open(project.root().join("seed/fixtures.sql"))?))?;

    let address = project.compose(&["port", "api", "8000"])?.replace("0.0.0.0", "127.0.0.1");
    let deadline = Instant::now() + Duration::from_secs(60);
    while let Err(error) = App::shop(&json!(address)) {
        ensure!(Instant::now() < deadline, error);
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
