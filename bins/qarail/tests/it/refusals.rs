//! Denials and errors, word for word as agents and operators see them.

use std::fmt::Write;

use anyhow::Result;
use qarail_testkit::{Client, Scratch};
use serde_json::{Value, json};

use crate::project::{qarail, with_files};

const CONTRACT: &str = env!("CARGO_BIN_EXE_qarail-contract-mcp");
const ENV: &str = env!("CARGO_BIN_EXE_qarail-env-mcp");
const TRACKER: &str = env!("CARGO_BIN_EXE_qarail-tracker-mcp");
const VCS: &str = env!("CARGO_BIN_EXE_qarail-vcs-mcp");

const CONFIG: &str = "target: {layout: {backend: [api], tests: [tests]}}
agents:
  SOLO: {policy: {max_tickets_per_run: 1}}
  DEV: {flow_role: developer}
";

fn project() -> Result<Scratch> {
    let scratch = with_files(&[
        ("qarail.yaml", CONFIG),
        ("api/orders.py", "rate = 20\n"),
        ("tests/test_orders.py", "assert True\n"),
        ("openapi.yaml", "openapi: 3.1.0\npaths: {/orders: {get: {}}}\n"),
        ("broken.yaml", "openapi: [3.1.0\n"),
        (".env", "DEBUG=1\n"),
    ])?;
    scratch.publish()?;
    Ok(scratch)
}

/// The fields of a tool's `error`, one to a line, without what differs from run to run.
pub(crate) fn describe(scratch: &Scratch, error: &Value) -> String {
    let mut lines = String::new();
    for (key, value) in error.as_object().unwrap() {
        match value {
            _ if key == "correlation_id" => {}
            Value::String(text) => writeln!(lines, "{key}: {text}").unwrap(),
            Value::Array(items) if items.is_empty() => {}
            _ => writeln!(lines, "{key}: {value}").unwrap(),
        }
    }
    without_paths(scratch, &lines)
}

fn without_paths(scratch: &Scratch, text: &str) -> String {
    text.replace(&scratch.root().display().to_string(), "ROOT")
}

/// An agent's calls to one server, and the errors that they met.
struct Transcript<'a> {
    scratch: &'a Scratch,
    client: Client,
    text: String,
}

impl<'a> Transcript<'a> {
    async fn start(scratch: &'a Scratch, server: &str, agent: &str) -> Result<Self> {
        let client = scratch.server(server).agent(agent).start().await?;
        Ok(Self { scratch, client, text: String::new() })
    }

    /// Makes a call that has to fail, and notes its error.
    async fn refused(&mut self, tool: &str, arguments: Value) -> Result<()> {
        writeln!(self.text, "> {tool} {arguments}")?;
        let reply = self.client.reply(tool, arguments).await?;
        assert!(reply.is_error, "`{tool}` succeeded: {}", reply.text);
        writeln!(self.text, "{}", describe(self.scratch, &reply.value))?;
        Ok(())
    }
}

#[tokio::test]
async fn a_fixer_outside_its_paths_and_branches() -> Result<()> {
    let scratch = project()?;
    let mut fixer = Transcript::start(&scratch, VCS, "FIXER").await?;
    let file = |path| json!({"path": path, "content": "x"});
    fixer.refused("write_file", file("api/orders.py")).await?;
    fixer.refused("create_branch", json!({"name": "release/2"})).await?;
    fixer.refused("create_branch", json!({"name": "feature/tax"})).await?;
    fixer.client.call("create_branch", json!({"name": "fix/tax"})).await?;
    for path in ["../notes.txt", "qarail.yaml", "api/auth.py", "openapi.yaml"] {
        fixer.refused("write_file", file(path)).await?;
    }
    fixer.refused("read_file", json!({"path": ".env"})).await?;
    fixer.refused("push", json!({"branch": "main"})).await?;
    insta::assert_snapshot!(fixer.text);
    Ok(())
}

#[tokio::test]
async fn a_fixer_in_the_wrong_state() -> Result<()> {
    let scratch = project()?;
    let mut fixer = Transcript::start(&scratch, VCS, "FIXER").await?;
    fixer.client.call("create_branch", json!({"name": "fix/tax"})).await?;
    fixer.refused("create_branch", json!({"name": "fix/tax"})).await?;
    fixer.refused("switch_branch", json!({"name": "fix/vat"})).await?;
    fixer.refused("read_file", json!({"path": "api/tax.py"})).await?;
    fixer.refused("commit", json!({"message": "Charge tax"})).await?;
    fixer.refused("open_pr", json!({"title": "Tax", "body": "", "ticket": "QA-9"})).await?;
    insta::assert_snapshot!(fixer.text);
    Ok(())
}

#[tokio::test]
async fn a_reader_that_tries_to_act() -> Result<()> {
    let scratch = project()?;
    let mut text = String::new();
    for (server, tool) in [(VCS, "write_file"), (ENV, "spin_up"), (TRACKER, "create_issue")] {
        let mut reader = Transcript::start(&scratch, server, "READER").await?;
        reader.refused(tool, json!({})).await?;
        text += &reader.text;
    }
    insta::assert_snapshot!(text);
    Ok(())
}

#[tokio::test]
async fn a_filer_with_bad_arguments_or_at_its_cap() -> Result<()> {
    let scratch = project()?;
    let mut solo = Transcript::start(&scratch, TRACKER, "SOLO").await?;
    let issue = |title| json!({"title": title, "body": "Steps"});
    solo.refused("create_issue", json!({"titel": "No tax", "body": "Steps"})).await?;
    solo.refused("create_issue", json!({"body": "Steps"})).await?;
    solo.refused("transition", json!({"key": "QA-1", "status": "resolvd"})).await?;
    solo.refused("get_issue", json!({"key": "QA-1"})).await?;
    solo.client.call("create_issue", issue("No tax")).await?;
    solo.refused("create_issue", issue("No currency")).await?;
    insta::assert_snapshot!(solo.text);
    Ok(())
}

#[tokio::test]
async fn a_developer_with_the_wrong_verb_or_task() -> Result<()> {
    let scratch = project()?;
    let mut developer = Transcript::start(&scratch, TRACKER, "DEV").await?;
    developer.refused("claim_review", json!({"task_id": "T-1"})).await?;
    developer.refused("i_will_work_on", json!({})).await?;
    developer.refused("i_will_work_on", json!({"task_id": "T-1", "plan": "Add tax"})).await?;
    insta::assert_snapshot!(developer.text);
    Ok(())
}

#[tokio::test]
async fn a_description_that_cannot_be_used() -> Result<()> {
    let scratch = project()?;
    let mut solo = Transcript::start(&scratch, CONTRACT, "SOLO").await?;
    for old in ["missing.yaml", "broken.yaml", "v9:openapi.yaml", "../openapi.yaml"] {
        solo.refused("diff_openapi", json!({"spec_a": old, "spec_b": "openapi.yaml"})).await?;
    }
    insta::assert_snapshot!(solo.text);
    Ok(())
}

#[tokio::test]
async fn a_project_with_no_application() -> Result<()> {
    let scratch = project()?;
    let mut solo = Transcript::start(&scratch, ENV, "SOLO").await?;
    solo.refused("spin_up", json!({})).await?;
    solo.refused("http_request", json!({"method": "GET", "path": "/orders"})).await?;
    solo.refused("replay", json!({"ticket": "QA-1"})).await?;
    insta::assert_snapshot!(solo.text);
    Ok(())
}

#[test]
fn an_operator_who_names_what_is_not_there() -> Result<()> {
    let scratch = project()?;
    let mut text = String::new();
    for arguments in [
        "token new FIXR",
        "token revoke FIXER",
        "ledger --run weekly",
        "ledger verify",
        "ticket show QA-1",
        "task show T-1",
        "--config missing.yaml ticket list",
        "--config openapi.yaml ticket list",
    ] {
        let (code, printed) = qarail(&scratch, arguments)?;
        writeln!(text, "$ qarail {arguments}\n{printed}exit status: {code}\n")?;
    }
    insta::assert_snapshot!(without_paths(&scratch, &text));
    Ok(())
}
