//! `qarail task`

use anyhow::{Result, ensure};
use qarail_context::{Context, Options};
use qarail_flow_tools::{Assignment, Delegate, GiveMeWork, IAmDone, IWillPlan, IWillWorkOn};
use qarail_testkit::Scratch;
use serde_json::{Value, json};

const TEAM: &str = "agents: {DEV: {flow_role: developer}, PM: {flow_role: cell_pm}}";

fn task(scratch: &Scratch, arguments: &[&str]) -> Result<String> {
    let output =
        scratch.command(env!("CARGO_BIN_EXE_qarail")).arg("task").args(arguments).output()?;
    ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8(output.stderr)?);
    Ok(String::from_utf8(output.stdout)?)
}

fn json(scratch: &Scratch, arguments: &[&str]) -> Result<Value> {
    Ok(task(scratch, &[arguments, &["--json"]].concat())?.parse()?)
}

fn agent(scratch: &Scratch, name: &str) -> Result<Context> {
    Ok(Context::open(
        Options::builder().root(scratch.root()).state(scratch.state()).agent(name).build(),
    )?)
}

#[tokio::test]
async fn the_operator_makes_releases_sends_back_and_approves() -> Result<()> {
    let scratch = Scratch::with_config(TEAM)?;
    assert_eq!(task(&scratch, &["list"])?, "");
    assert_eq!(task(&scratch, &["new", "Tidy up"])?, "T-1\n");
    assert_eq!(json(&scratch, &["new", "Charge tax", "--priority", "0"])?["id"], "T-2");
    task(&scratch, &["new", "Announce it", "--priority", "0", "--after", "T-2"])?;
    assert!(task(&scratch, &["list"])?.ends_with("Announce it (after T-2)\n"));

    let dev = agent(&scratch, "DEV")?;
    let offered = async || anyhow::Ok(dev.call(GiveMeWork::default()).await?.task_id.unwrap());
    let claim = || dev.call(IWillWorkOn::builder().task_id("T-2").plan("Add\u{1b}[2J it").build());
    let hand_in = || dev.call(IAmDone::builder().task_id("T-2").build());
    assert_eq!(offered().await?, "T-2");
    claim().await?;
    assert_eq!(json(&scratch, &["release", "T-2"])?["status"], "pending");
    claim().await?;
    hand_in().await?;
    // The team has no reviewer.
    assert_contains!(task(&scratch, &["list"])?, "! T-2");
    assert_contains!(task(&scratch, &["send-back", "T-2"]).unwrap_err().to_string(), "reason");
    task(&scratch, &["send-back", "T-2", "--reason", "Round it"])?;
    assert_eq!(claim().await?.more["task"]["issues"], json!(["Round it"]));
    hand_in().await?;
    assert_eq!(json(&scratch, &["approve", "T-2"])?["status"], "completed");
    assert_eq!(offered().await?, "T-3");

    assert_eq!(task(&scratch, &["list"])?.lines().count(), 2);
    assert_eq!(task(&scratch, &["list", "--all", "--json"])?.lines().count(), 3);
    assert_eq!(json(&scratch, &["show", "2"])?["history"].as_array().unwrap().len(), 9);
    let shown = task(&scratch, &["show", "T-2"])?;
    assert_contains!(shown, "OPERATOR  send-back");
    assert_lacks!(shown, '\u{1b}');
    Ok(())
}

#[tokio::test]
async fn cancelling_takes_the_subtasks_too_and_is_final() -> Result<()> {
    let scratch = Scratch::with_config(TEAM)?;
    task(&scratch, &["new", "Charge tax"])?;
    let pm = agent(&scratch, "PM")?;
    pm.call(IWillPlan::builder().task_id("T-1").plan("One part").build()).await?;
    let part = Delegate::builder().parent_task_id("T-1").title("Part").description("");
    pm.call(part.body(Assignment::default()).build()).await?;

    task(&scratch, &["cancel", "T-1"])?;
    assert_eq!(json(&scratch, &["show", "T-2"])?["status"], "cancelled");
    let long = "a".repeat(201);
    for (arguments, cause) in [
        (&["release", "T-1"][..], "is `cancelled`"),
        (&["approve", "T-9"], "no task `T-9`"),
        (&["show", "soon"], "no task `soon`"),
        (&["new", " "], "needs a title"),
        (&["new", &long], "200 characters"),
        (&["new", "A", "--priority", "4"], "0 to 3"),
        (&["new", "A", "--after", "T-9"], "no task `T-9`"),
        (&["new", "A", "--ticket", "QA-9"], "QA-9"),
    ] {
        let error = task(&scratch, arguments).unwrap_err().to_string();
        assert!(error.starts_with("exit status: 2"), "{error}");
        assert_contains!(error, cause);
    }
    assert_eq!(task(&scratch, &["list"])?, "");
    Ok(())
}
