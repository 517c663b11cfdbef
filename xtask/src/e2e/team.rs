//! The store on a real PostgreSQL.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use qarail_testkit::Scratch;
use serde_json::{Value, json};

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

    let package = "qarail";
    let mut tests = Command::new(integration_tests(package)?);
    // A proof uses no store, and its tests take minutes.
    tests.args([
        "--quiet",
        "--skip",
        "prove::",
        "--skip",
        "vcs_server::",
        "--skip",
        "env_server::",
        "--skip",
        "contract_server::",
    ]);
    tests.current_dir(workspace::root().join("bins").join(package));
    workspace::run(tests.env(Scratch::POSTGRES, postgres.url()))?;
    println!("ok  the tests of {package} pass on PostgreSQL");
    Ok(())
}

/// The test binary of `package`. Asking cargo for that package alone would change the features of
/// its dependencies, and build them all again.
fn integration_tests(package: &str) -> Result<PathBuf> {
    let build = "test --quiet --workspace --no-run --message-format json";
    let messages = cargo().args(build.split(' ')).stderr(Stdio::inherit()).output()?.stdout;
    let source = workspace::root().join("bins").join(package).join("tests/it/main.rs");
    let messages = serde_json::Deserializer::from_slice(&messages).into_iter::<Value>().flatten();
    let mut built = messages.filter(|message| message["target"]["src_path"] == json!(source));
    built
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("its tests did not build")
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
        (format!("{by_name}?ssl_mode=verify-full"), Some("`ssl_mode`")),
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
