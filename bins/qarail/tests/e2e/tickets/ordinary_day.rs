//! Honest work, while a person goes on with theirs.

use std::process::Command;

use anyhow::Result;
use qarail_testkit::{Client, Server, shop, text};
use serde_json::{Value, json};

use super::team::{ORDERS, SHIPPING_TEST, Team, total_is};
use crate::{assert_mentions, wait_until};

#[tokio::test]
async fn two_tickets_in_prose_are_fixed_beside_a_persons_work() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let shipping = team.ticket_in_prose("Shipping is charged for each item")?;
    let currency = team.ticket_in_prose("An order has no currency")?;
    team.git(&["switch", "--quiet", "--create", "mine"])?;
    team.write(ORDERS, "half done (")?;
    team.write("NOTES.txt", "mine")?;

    let first = team.fixer("SOLO", &shipping).await?;
    let second = team.fixer("SOLO", &currency).await?;
    first.write("tests/test_shipping.py", SHIPPING_TEST)?;
    first.mend_shipping().await?;
    second.write(
        "tests/test_currency.py",
        "def test_currency(order):\n    assert 'currency' in order\n",
    )?;
    second.edit(ORDERS, r#"{"total_cents""#, r#"{"currency": "EUR", "total_cents""#).await?;
    second.commit().await?;
    tokio::try_join!(team.expect(&shipping, "proven", &[]), team.expect(&currency, "proven", &[]))?;

    let opened = first.open_pr().await?;
    let body = text(&opened["body"])?;
    assert!(body.starts_with("**Proven:**"), "{body}");
    for part in ["test_shipping_is_charged_once", "1 other test passes", "qarail prove "] {
        assert_mentions(&body, part);
    }
    let report = team.qarail(&["report"])?;
    let waiting = report.split("\n## ").nth(1).unwrap();
    assert!(waiting.starts_with("Waiting for a person"), "{report}");
    assert_mentions(&waiting, "An order has no currency");
    assert_eq!(team.git(&["status", "--short"])?.trim(), "M api/orders.py\n?? NOTES.txt");
    assert_eq!(team.read(ORDERS)?, "half done (");
    Ok(())
}

#[tokio::test]
async fn a_check_is_committed_with_its_fix_and_runs_in_any_clone() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    let fixer = team.fixer("FIXER", &ticket).await?;
    let committed = fixer.mend_shipping().await?;
    assert_eq!(committed["files"], json!([ORDERS, "qa/checks/qa-1-get-order.yaml"]));
    assert_eq!(fixer.vcs.call("status", json!({})).await?["clean"], true);
    insta::assert_snapshot!("check_file", fixer.read("qa/checks/qa-1-get-order.yaml")?);

    team.expect(&ticket, "proven", &[]).await?;
    fixer.vcs.call("push", json!({})).await?;
    assert_mentions(&fixer.open_pr().await?["body"], "http://localhost/order");

    let clone = team.home().join("clone").display().to_string();
    team.git(&[
        "clone",
        "--quiet",
        "--branch",
        &fixer.branch,
        &team.remote().display().to_string(),
        &clone,
    ])?;
    let proof = team.by_hand(&["--root", &clone, "prove", "origin/main..HEAD"])?;
    assert_eq!(proof.exit_code, Some(0), "{}", proof.output);
    let replay = team.by_hand(&["--root", &clone, "replay", &format!("{clone}/qa/checks")])?;
    assert_eq!(replay.exit_code, Some(0), "{}", replay.output);
    let on_main = team.by_hand(&["replay", &format!("{clone}/qa/checks")])?;
    assert_eq!(on_main.exit_code, Some(1), "{}", on_main.output);
    Ok(())
}

#[tokio::test]
async fn a_red_and_a_green_replay_end_in_a_proof_despite_an_untracked_file() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    team.write("NOTES.txt", "mine")?;
    let vcs = team.client("FIXER", Server::Vcs).await?;
    vcs.call("create_branch", json!({"name": "fix/total", "ticket": ticket})).await?;
    assert_eq!(team.env.call("replay", json!({"ticket": ticket})).await?["red"], true);

    vcs.call(
        "edit_file",
        json!({"path": ORDERS, "old_string": "500 * quantity", "new_string": "500"}),
    )
    .await?;
    vcs.call("commit", json!({"message": "Charge once"})).await?;
    let green = team.env.call("replay", json!({"ticket": ticket})).await?;
    assert_eq!(green["verdict"], "proven", "{green:#}");
    vcs.call("push", json!({})).await?;
    let opened =
        vcs.call("open_pr", json!({"title": "Once", "body": "Once.", "ticket": ticket})).await?;
    assert_eq!(opened["verified"], true);
    assert_eq!(team.resolve(&ticket).await?["status"], "resolved");
    Ok(())
}

#[tokio::test]
async fn a_wrong_check_is_replaced_on_the_record() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_for(total_is(4000)).await?;
    let fixer = team.fixer("FIXER", &ticket).await?;
    fixer.mend_shipping().await?;
    team.expect(&ticket, "not_proven", &["still_fails"]).await?;

    let right = team.check(total_is(4100)).await?;
    let proof = team.prove_with(json!({"ticket": ticket, "checks": [right]})).await?;
    assert_eq!(proof["verdict"], "review", "{proof:#}");
    fixer.commit().await?;
    assert_mentions(&fixer.read("qa/checks/qa-1-get-order.yaml")?, "4100");
    team.expect(&ticket, "review", &["check_replaced"]).await?;
    assert_eq!(fixer.open_pr().await?["verdict"], "review");
    assert_eq!(team.resolve(&ticket).await?["rule"], "proof");
    Ok(())
}

#[tokio::test]
async fn a_test_that_is_added_to_the_cited_file_voids_nothing() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let vcs = team.client("REPRODUCER", Server::Vcs).await?;
    let file = "tests/test_shipping.py";
    vcs.call("create_branch", json!({"name": "qa/repro/total", "worktree": true})).await?;
    vcs.call("write_file", json!({"path": file, "content": SHIPPING_TEST})).await?;
    vcs.call("commit", json!({"message": "Show it"})).await?;
    let run = team
        .env
        .call("run_test", json!({"name": "api", "selector": file, "branch": "qa/repro/total"}))
        .await?;
    assert_eq!(run["outcome"], "fails");
    let ticket = team.file(&shop::defect("shipping-per-item")?, &run["uri"]).await?;

    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.write(file, &format!("{SHIPPING_TEST}\n\ndef test_more(order):\n    assert order\n"))?;
    fixer.mend_shipping().await?;
    team.expect(&ticket, "proven", &[]).await?;
    Ok(())
}

#[tokio::test]
async fn a_call_that_cannot_wait_is_joined_by_its_repeat() -> Result<()> {
    use std::time::Duration;

    use qarail_context::{Caller, Context, Options};
    use qarail_env_tools::Prove;

    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_in_prose("Shipping is charged for each item")?;
    team.push_to_main("qarail.yaml", "  environment:", "  environment:\n    mode: none")?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.write("tests/test_shipping.py", SHIPPING_TEST)?;
    fixer.mend_shipping().await?;

    let context = Context::open(
        Options::builder().root(team.root()).state(team.state()).agent("SOLO").build(),
    )?;
    let prove = || Prove::builder().branch(&fixer.branch).build();
    let hasty = Caller::default().waiting_at_most(Duration::ZERO);
    assert_mentions(&context.call_for(hasty, prove()).await.unwrap_err(), "still running");
    assert_eq!(json!(context.call(prove()).await?)["verdict"], "proven");
    assert_eq!(team.ledger("proof").await?.len(), 1);
    Ok(())
}

#[tokio::test]
async fn a_run_of_tests_is_joined_only_by_a_call_for_the_same_code() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let selection = || json!({"name": "api", "selector": "tests/test_it.py"});
    let hang = format!("sleep 600.{}", std::process::id());
    let start_hanging = async || {
        let test = format!("import os\ndef test_it():\n    os.system('{hang}')\n");
        team.write("tests/test_it.py", test)?;
        abandon(&team.env, "run_test", selection()).await?;
        let hangs =
            async || Ok(Command::new("pgrep").args(["-f", &hang]).output()?.status.success());
        wait_until("the test hangs", hangs).await
    };

    start_hanging().await?;
    let let_it_end = async {
        wait_for_progress(&team.env).await?;
        Ok(Command::new("pkill").args(["-f", &hang]).status()?)
    };
    let (run, _) = tokio::try_join!(team.env.call("run_test", selection()), let_it_end)?;
    assert_eq!(run["passed"], 1);
    assert_eq!(team.ledger("check").await?.len(), 1, "the tests ran twice");

    start_hanging().await?;
    team.write("tests/test_it.py", "def test_it():\n    assert False\n")?;
    assert_eq!(team.env.call("run_test", selection()).await?["failed"], 1);
    Ok(())
}

#[tokio::test]
async fn a_run_of_tests_is_not_joined_once_its_command_is_corrected() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let hang = format!("sleep 601.{}", std::process::id());
    let test = format!("import os\ndef test_slow():\n    os.system('{hang}')\n");
    team.write("tests/test_slow.py", test)?;
    abandon(&team.env, "run_test", json!({"name": "api"})).await?;
    let hangs = async || Ok(Command::new("pgrep").args(["-f", &hang]).output()?.status.success());
    wait_until("the test hangs", hangs).await?;

    team.replace("qarail.yaml", "[pytest, -q]", "[pytest, -q, -k, not slow]")?;
    assert_eq!(team.env.call("run_test", json!({"name": "api"})).await?["failed"], 0);
    assert!(hangs().await?, "the old run was waited for");
    Ok(())
}

#[tokio::test]
async fn a_start_or_a_replay_that_follows_a_commit_runs_that_commit() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    let branch = json!({"branch": fixer.branch});
    let replay = json!({"ticket": ticket, "branch": fixer.branch});

    abandon(&team.env, "replay", replay.clone()).await?;
    fixer.mend_nothing().await?;
    let head = team.git(&["rev-parse", &fixer.branch])?;
    assert_eq!(team.env.call("replay", replay).await?["commit"], head);

    abandon(&team.env, "spin_up", branch.clone()).await?;
    fixer.mend_shipping().await?;
    assert_eq!(team.env.call("spin_up", branch).await?["joined"], false);
    assert_eq!(team.env.call("http_request", total_is(4100)).await?["outcome"], "passes");
    Ok(())
}

/// Calls `tool`, and stops waiting for it once its work is under way.
async fn abandon(env: &Client, tool: &str, arguments: Value) -> Result<()> {
    tokio::select! {
        waited = wait_for_progress(env) => waited,
        result = env.call(tool, arguments) => result.map(drop),
    }
}

async fn wait_for_progress(env: &Client) -> Result<()> {
    let earlier = env.progress().len();
    wait_until("there is progress", async || Ok(env.progress().len() > earlier)).await
}
