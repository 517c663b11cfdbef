//! The store on a real PostgreSQL.

use anyhow::{Result, ensure};
use qarail_testkit::Scratch;
use serde_json::json;

use crate::outages;
use crate::postgres::{PASSWORD, Postgres};
use crate::workspace::{self, Programs, cargo};

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let postgres = Postgres::start()?;
    connections(programs, &postgres)?;
    println!("ok  TLS is verified, and a wrong URL is explained without its password");
    outage(programs, &postgres).await?;
    println!("ok  writes fail closed while the database is down, and recover by themselves");
    outages::run(programs, 24, 1).await?;

    // Selecting by package would change the features, and build everything again.
    let mut tests = cargo();
    tests.args(["test", "--quiet", "--workspace", "--test", "it", "--"]);
    tests.args(["findings::", "tickets::", "server::", "state::", "flow::", "task::", "ticket::"]);
    workspace::run(tests.env(Scratch::POSTGRES, postgres.url()))
}

fn connections(programs: &Programs, postgres: &Postgres) -> Result<()> {
    let scratch = Scratch::empty()?.on_postgres(&postgres.url())?;
    let by_address = scratch.state();
    let by_name = by_address.replace("127.0.0.1", "localhost");
    let trusting = format!("sslmode=verify-full&sslrootcert={}", postgres.certificate().display());
    for (url, complaint) in [
        (format!("{by_name}?{trusting}"), None),
        (format!("{by_address}?{trusting}"), Some("certificate")),
        (format!("{by_name}?sslmode=verify-full"), Some("certificate")),
        (
            by_address.replace(PASSWORD, &format!("{PASSWORD}x")),
            Some("password authentication failed"),
        ),
        (format!("{by_address}-missing"), Some("does not exist")),
        (by_address.replace("postgres://", "mysql://"), Some("postgres://")),
    ] {
        let output =
            scratch.command(programs.qarail()).args(["--state", &url, "run", "list"]).output()?;
        let said = String::from_utf8(output.stderr)?;
        let is_right = complaint.map_or(output.status.success(), |words| said.contains(words));
        ensure!(is_right && !said.contains(PASSWORD), "{url}: {said}");
    }
    Ok(())
}

async fn outage(programs: &Programs, postgres: &Postgres) -> Result<()> {
    let scratch = Scratch::empty()?.on_postgres(&postgres.url())?;
    scratch.publish()?;
    let start = |server| scratch.server(programs.server(server)).agent("SOLO").start();
    let (tracker, vcs) = (start("tracker").await?, start("vcs").await?);
    let (issue, branch) = (|title| json!({"title": title, "body": ""}), json!({"name": "fix/a"}));
    tracker.call("create_issue", issue("Before")).await?;

    postgres.crash()?;
    tracker.refusal("unavailable", "create_issue", issue("During")).await?;
    vcs.refusal("unavailable", "create_branch", branch.clone()).await?;
    ensure!(scratch.git(&["branch", "--list", "fix/a"])?.is_empty(), "an effect went unrecorded");

    postgres.resume()?;
    ensure!(
        tracker.call("create_issue", issue("After")).await?["key"] == "QA-2",
        "a ticket was lost"
    );
    vcs.call("create_branch", branch).await?;
    Ok(())
}
