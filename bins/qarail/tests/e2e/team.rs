//! The store on a real PostgreSQL.

use std::path::PathBuf;
use std::process::{Command, Output};

use anyhow::{Result, bail};
use qarail_testkit::workspace::cargo;
use qarail_testkit::{Postgres, Scratch, Server, command, outages, text};
use serde_json::{Value, json};

use crate::{assert_mentions, programs};

const PACKAGE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn a_trusted_certificate_is_accepted() -> Result<()> {
    let database = Database::new()?;
    let url = format!("{}?{}", database.url_by_name(), database.trust_its_certificate());
    let output = database.list_runs(&url)?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

#[test]
fn a_certificate_for_another_name_is_refused() -> Result<()> {
    let database = Database::new()?;
    let url = format!("{}?{}", database.url(), database.trust_its_certificate());
    database.assert_refused(&url, "certificate")
}

#[test]
fn an_untrusted_certificate_is_refused() -> Result<()> {
    let database = Database::new()?;
    let url = format!("{}?sslmode=verify-full", database.url_by_name());
    database.assert_refused(&url, "certificate")
}

#[test]
fn a_wrong_password_is_explained() -> Result<()> {
    let database = Database::new()?;
    let url = database.url().replace(Postgres::PASSWORD, &format!("{}x", Postgres::PASSWORD));
    database.assert_refused(&url, "password authentication failed")
}

#[test]
fn a_misspelt_parameter_is_named() -> Result<()> {
    let database = Database::new()?;
    let url = format!("{}?ssl_mode=verify-full", database.url_by_name());
    database.assert_refused(&url, "`ssl_mode`")
}

#[test]
fn a_missing_database_is_explained() -> Result<()> {
    let database = Database::new()?;
    database.assert_refused(&format!("{}-missing", database.url()), "does not exist")
}

#[test]
fn another_scheme_is_refused() -> Result<()> {
    let database = Database::new()?;
    database.assert_refused(&database.url().replace("postgres://", "mysql://"), "postgres://")
}

#[tokio::test]
async fn writes_fail_closed_while_the_database_is_down_and_then_recover() -> Result<()> {
    let Database { scratch, postgres } = Database::new()?;
    scratch.publish()?;
    let start = |server| scratch.server(programs().server(server)).agent("SOLO").start();
    let tracker = start(Server::Tracker).await?;
    let vcs = start(Server::Vcs).await?;
    let issue = |title| json!({"title": title, "body": ""});
    tracker.call("create_issue", issue("Before")).await?;

    postgres.crash()?;
    tracker.refusal("unavailable", "create_issue", issue("During")).await?;
    vcs.refusal("unavailable", "create_branch", json!({"name": "fix/a"})).await?;
    assert_eq!(scratch.git(&["branch", "--list", "fix/a"])?, "", "an effect went unrecorded");

    postgres.resume()?;
    let after = tracker.call("create_issue", issue("After")).await?;
    assert_eq!(after["key"], "QA-2", "a ticket was lost, or filed during the outage");
    vcs.call("create_branch", json!({"name": "fix/a"})).await?;
    Ok(())
}

#[tokio::test]
async fn killed_servers_and_database_crashes_lose_nothing() -> Result<()> {
    outages::run(&programs(), &Postgres::start_quick()?, 24, 1).await?;
    Ok(())
}

#[test]
fn the_tests_of_the_command_and_the_tracker_pass_on_postgresql() -> Result<()> {
    let mut tests = Command::new(build_integration_tests()?);
    // These take minutes, and use the store little or not at all.
    for module in ["prove::", "vcs_server::", "env_server::", "contract_server::"] {
        tests.args(["--skip", module]);
    }
    let postgres = Postgres::start_quick()?;
    let output =
        tests.current_dir(PACKAGE_FOLDER).env(Scratch::POSTGRES, postgres.url()).output()?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    Ok(())
}

/// Returns the path of this package's `tests/it`. Asking cargo for this package alone would change
/// the features of its dependencies, and build them all again.
fn build_integration_tests() -> Result<PathBuf> {
    let mut build = cargo();
    build.args(["test", "--workspace", "--test=it", "--no-run", "--message-format=json"]);
    let source = format!("{PACKAGE_FOLDER}/tests/it/main.rs");
    for line in command::output(&mut build)?.lines() {
        let message: Value = serde_json::from_str(line)?;
        if message["reason"] == "compiler-artifact" && message["target"]["src_path"] == source {
            return Ok(text(&message["executable"])?.into());
        }
    }
    bail!("cargo did not build {source}")
}

/// A project whose store is on a server of its own.
struct Database {
    scratch: Scratch,
    postgres: Postgres,
}

impl Database {
    fn new() -> Result<Self> {
        let postgres = Postgres::start()?;
        Ok(Self { scratch: Scratch::empty()?.on_postgres(&postgres.url())?, postgres })
    }

    /// With the server's address, which its certificate does not name.
    fn url(&self) -> String {
        self.scratch.state()
    }

    fn url_by_name(&self) -> String {
        self.url().replace("127.0.0.1", "localhost")
    }

    fn trust_its_certificate(&self) -> String {
        format!("sslmode=verify-full&sslrootcert={}", self.postgres.certificate().display())
    }

    /// Runs `qarail run list` on the store at `url`. Whatever happens, it may not show the password.
    fn list_runs(&self, url: &str) -> Result<Output> {
        let mut qarail = self.scratch.command(programs().qarail());
        let output = qarail.args(["--state", url, "run", "list"]).output()?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(!stderr.contains(Postgres::PASSWORD), "the password is in {stderr}");
        Ok(output)
    }

    fn assert_refused(&self, url: &str, reason: &str) -> Result<()> {
        let output = self.list_runs(url)?;
        assert!(!output.status.success(), "{url} was accepted");
        assert_mentions(&String::from_utf8(output.stderr)?, reason);
        Ok(())
    }
}
