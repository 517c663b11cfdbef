//! What the `prove` tool costs beyond its checks and tests, for a one-line fix to the shop.

use std::time::Duration;

use anyhow::{Result, ensure};
use qarail_testkit::docker::Docker;
use qarail_testkit::{Client, Programs, Project, Python, Server, shop};
use serde_json::{Value, json};

use super::{median, time, time_command};

const ROUNDS: usize = 3;
const RUNS: u32 = 5;
const SIDE_BY_SIDE: usize = 4;

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let project = Project::new(shop::as_process()?, programs.clone());
    project.call("API", Server::Env, "spin_up", json!({})).await?;
    project.call("API", Server::Env, "seed", json!({"fixture": "default"})).await?;
    let mut pytest = project.command(Python::shop()?.interpreter());
    pytest.args(["-m", "pytest", "-q"]);
    time_command(&mut pytest)?;
    let tests = time_command(&mut pytest)?;
    let bench = Bench::new(project).await?;
    bench.report("as a process (goal: 2 s more)", tests, ROUNDS).await?;
    bench.side_by_side().await?;

    let project = Docker::new(programs)?.running_shop(RUNS).await?;
    let stack = project.call("API", Server::Env, "status", json!({})).await?;
    let tests =
        time(async { project.exec(&stack, "api", &["python", "-m", "pytest", "-q"]) }).await?;
    Bench::new(project).await?.report("under Compose (goal: a build and 5 s more)", tests, 1).await
}

struct Bench {
    env: Client,
    ticket: String,
    /// How long the ticket's check takes, as often as a proof runs it on one side.
    checks: Duration,
    project: Project,
}

impl Bench {
    async fn new(project: Project) -> Result<Self> {
        let env = project.client("FIXER", Server::Env).await?;
        let expect = json!({"status": 200, "json": {"/total_cents": 4100}});
        let request =
            json!({"method": "GET", "path": "/v1/orders/2", "role": "admin", "expect": expect});
        let uri = env.call("http_request", request.clone()).await?["uri"].take();
        let checks = time(env.call("http_request", request)).await? * RUNS;
        let ticket = project.file(&shop::defect("shipping-per-item")?, &uri).await?;
        Ok(Self { env, ticket, checks, project })
    }

    async fn report(&self, title: &str, tests: Duration, rounds: usize) -> Result<()> {
        let cold = time(self.prove(&self.fix("cold").await?)).await?;
        let mut samples = Vec::new();
        for round in 0..rounds {
            samples.push(time(self.prove(&self.fix(&round.to_string()).await?)).await?);
        }
        let own = tests + self.checks;
        let cached = median(samples);
        println!("{title}");
        println!(
            "  checks and tests {own:.2?}, from cold {cold:.2?}, red cached {cached:.2?}, added {:.2?}",
            cached.saturating_sub(own)
        );
        Ok(())
    }

    async fn side_by_side(&self) -> Result<()> {
        let mut branches = Vec::new();
        for index in 0..SIDE_BY_SIDE {
            branches.push(self.fix(&format!("side-{index}")).await?);
        }
        let timed = |index: usize| time(self.prove(&branches[index]));
        let times = tokio::try_join!(timed(0), timed(1), timed(2), timed(3))?;
        println!("  {SIDE_BY_SIDE} at once, each in its worktree, end after {times:.2?}");
        Ok(())
    }

    /// Commits the fix in a new worktree, and returns its branch. No two have the same files.
    async fn fix(&self, name: &str) -> Result<String> {
        let fix = shop::defect("shipping-per-item")?.fix;
        let branch = format!("fix/{name}");
        let vcs = self.project.client("FIXER", Server::Vcs).await?;
        vcs.call("create_branch", json!({"name": branch, "ticket": self.ticket, "worktree": true}))
            .await?;
        let new = format!("{}  # {name}", fix.new);
        vcs.call("edit_file", json!({"path": fix.file, "old_string": fix.old, "new_string": new}))
            .await?;
        vcs.call("commit", json!({"message": "Charge shipping once"})).await?;
        Ok(branch)
    }

    async fn prove(&self, branch: &str) -> Result<()> {
        let mut proof: Value = json!({"running": true});
        while proof["running"] == true {
            proof = self.env.reply("prove", json!({"branch": branch})).await?.value;
        }
        ensure!(proof["verdict"] == "proven", "{proof:#}");
        Ok(())
    }
}
