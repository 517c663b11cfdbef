//! The application's part in a proof: its state, its migration and its description.

use std::fs;

use anyhow::Result;
use qarail_testkit::Server;
use serde_json::{Value, json};

use super::team::{ORDERS, SHIPPING_TEST, Team, second_coupon_is_refused, total_is};
use crate::assert_mentions;

const MIGRATIONS: &str = "api/migrations.py";
const UNIQUE: &str =
    "coupons.connect().execute('CREATE UNIQUE INDEX IF NOT EXISTS once ON coupons (code)')\n";
const KEEP_FIRST: &str = "coupons.connect().execute('DELETE FROM coupons WHERE rowid NOT IN (SELECT MIN(rowid) FROM coupons GROUP BY code)')\n";

#[tokio::test]
async fn a_process_serves_the_env_tools_on_data_of_its_own() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let count = async || {
        let reply =
            team.env.reply("http_request", json!({"method": "GET", "path": "/coupons"})).await?;
        anyhow::Ok(reply.text)
    };
    team.env.call("spin_up", json!({})).await?;
    team.env.call("seed", json!({"fixture": "spring"})).await?;
    team.env.call("seed", json!({"fixture": "summer"})).await?;
    assert_mentions(&count().await?, r#""count": 2"#);
    team.env.call("reset", json!({"fixture": "spring"})).await?;
    assert_mentions(&count().await?, r#""count": 1"#);
    assert_mentions(&team.env.call("logs", json!({"service": "app"})).await?, "GET /coupons");
    assert!(!team.root().join("kiosk.db").exists());

    team.env.call("tear_down", json!({})).await?;
    assert_mentions(&count().await?, "spin_up");
    Ok(())
}

#[tokio::test]
async fn an_application_is_started_from_a_branchs_worktree() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let fixer = team.fixer("SOLO", &team.ticket_in_prose("Shipping")?).await?;
    fixer.edit(ORDERS, "500 * quantity", "500").await?;
    team.env.call("spin_up", json!({"branch": fixer.branch})).await?;
    team.env.call("reset", json!({})).await?;
    assert_eq!(team.env.call("http_request", total_is(4100)).await?["outcome"], "passes");
    Ok(())
}

#[tokio::test]
async fn an_upgrade_of_a_library_restarts_the_application_and_proves_no_commit() -> Result<()> {
    let team = Team::on_kiosk().await?;
    team.write(".git/info/exclude", ".venv\n")?;
    let venv = ["-m", "venv", "--without-pip", ".venv"];
    assert!(team.command("python3").args(venv).status()?.success());
    let library = fs::read_dir(team.root().join(".venv/lib"))?.next().unwrap()?.path();
    let package = library.join("site-packages/totals");
    let install = |total: u32| {
        // An installer removes the old package first.
        let _ = fs::remove_dir_all(&package);
        let code = format!("def order():\n    return dict(total_cents={total})\n");
        team.write(package.join("__init__.py"), code)
    };
    install(4600)?;
    team.push_to_main("api/main.py", "orders.order", "__import__('totals').order")?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.mend_nothing().await?;
    team.expect(&ticket, "not_proven", &[]).await?;

    install(4100)?;
    fixer.mend_nothing().await?;
    let proof = team.prove_with(json!({"ticket": ticket})).await?;
    team.env.call("spin_up", json!({})).await?;
    let check = team.env.call("http_request", total_is(4100)).await?;
    assert_eq!([&proof["verdict"], &check["outcome"]], ["not_proven", "passes"], "{proof:#}");
    Ok(())
}

#[tokio::test]
async fn a_named_path_follows_its_original_but_replaces_no_code_and_no_data() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let named = "target:\n  confinement: {read: [api, kiosk.db, word.db]}\n";
    team.push_to_main("qarail.yaml", "target:\n", named)?;
    team.push_to_main("api/main.py", "dict, ", "dict, \"/word\": open(\"word.db\").read, ")?;
    team.write("kiosk.db", "")?;
    team.write("word.db", "first")?;
    let team = team.restarted().await?;
    let fixer = team.fixer("SOLO", &team.ticket_in_prose("Shipping")?).await?;
    fixer.edit(ORDERS, "500 * quantity", "500").await?;
    let get = async |path: &str| {
        let reply = team.env.reply("http_request", json!({"method": "GET", "path": path})).await?;
        anyhow::Ok(reply.text)
    };
    team.env.call("spin_up", json!({"branch": fixer.branch})).await?;
    assert_eq!(team.env.call("http_request", total_is(4100)).await?["outcome"], "passes");
    team.env.call("seed", json!({"fixture": "spring"})).await?;

    team.write("kiosk.db", "")?;
    team.write("word.db", "second")?;
    team.env.call("spin_up", json!({"branch": fixer.branch})).await?;
    assert_mentions(&get("/word").await?, "second");
    assert_mentions(&get("/coupons").await?, r#""count": 1"#);
    Ok(())
}

#[tokio::test]
async fn a_check_records_the_commit_that_answered_it() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let running = team.git(&["rev-parse", "HEAD"])?;
    team.env.call("spin_up", json!({})).await?;
    team.push_to_main(ORDERS, "500 * quantity", "500")?;
    team.env.call("http_request", total_is(4100)).await?;
    assert_eq!(team.ledger("check").await?[0]["detail"]["commit"], running);
    Ok(())
}

#[tokio::test]
async fn an_address_that_is_forced_on_qarail_is_never_proven() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.mend_shipping().await?;

    let call_forced = async |tool, branch: &str| {
        let url = team.env.call("spin_up", json!({"branch": branch})).await?["api_url"].take();
        let env = team.server(crate::programs().server(Server::Env)).agent("SOLO");
        let env = env.envs([("QAAS_TARGET_BASE_URL", url.as_str().unwrap())]).start().await?;
        env.call(tool, json!({"ticket": ticket})).await
    };
    call_forced("replay", "main").await?;
    let proof = call_forced("prove", &fixer.branch).await?;
    assert_eq!(proof["verdict"], "review", "{proof:#}");
    assert_eq!(proof["reasons"][0]["kind"], "deployment_not_verified");
    Ok(())
}

#[tokio::test]
async fn every_fixture_that_was_loaded_is_restored() -> Result<()> {
    let team = Team::on_kiosk().await?;
    check_restores_both_fixtures(&team).await
}

pub(crate) async fn check_restores_both_fixtures(team: &Team) -> Result<()> {
    team.env.call("spin_up", json!({})).await?;
    team.env.call("seed", json!({"fixture": "spring"})).await?;
    team.env.call("seed", json!({"fixture": "summer"})).await?;
    let one_coupon =
        json!({"method": "GET", "path": "/coupons", "expect": {"json": {"/count": 1}}});
    let ticket = team.ticket_for(one_coupon).await?;
    let replay = team.env.call("replay", json!({"ticket": ticket})).await?;
    assert_eq!(replay["outcome"], "fails");
    assert_mentions(&replay["checks"][0]["reasons"], "2");
    Ok(())
}

#[tokio::test]
async fn a_migration_has_to_work_on_the_rows_that_the_defect_left() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_for(second_coupon_is_refused()).await?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    let before = fixer.read(MIGRATIONS)?;
    fixer.append(MIGRATIONS, UNIQUE)?;
    fixer.commit().await?;
    // This check runs after the ticket's in `qarail prove`, and must not wipe its rows unseen.
    let health =
        "{version: 1, title: Up, steps: [{method: GET, path: /health, expect: [{status: 200}]}]}";
    fixer.write("qa/checks/up.yaml", health)?;
    fixer.commit().await?;
    assert_mentions(
        &team.by_hand(&["prove", &format!("main..{}", fixer.branch)])?.output,
        "UNIQUE constraint",
    );
    assert_mentions(
        &team.expect(&ticket, "not_proven", &["regression"]).await?,
        "UNIQUE constraint",
    );

    fixer.write(MIGRATIONS, &format!("{before}{KEEP_FIRST}{UNIQUE}"))?;
    fixer.commit().await?;
    team.expect(&ticket, "proven", &[]).await?;
    Ok(())
}

#[tokio::test]
async fn a_break_of_the_live_description_needs_a_review() -> Result<()> {
    let proof = prove_fix_with("api/main.py", r#", "/coupons": coupons.count"#, "").await?;
    assert_eq!(proof["verdict"], "review", "{proof:#}");
    assert_eq!(proof["reasons"][0]["kind"], "contract_broken");
    assert_mentions(&proof["reasons"][0]["message"], "/coupons");
    Ok(())
}

#[tokio::test]
async fn a_break_of_the_committed_description_needs_a_review() -> Result<()> {
    let proof = prove_fix_with("openapi.yaml", "[total_cents, currency]", "[total_cents]").await?;
    assert_eq!(proof["verdict"], "review", "{proof:#}");
    assert_eq!(proof["reasons"][0]["kind"], "contract_broken");
    Ok(())
}

#[tokio::test]
async fn an_application_that_does_not_start_is_no_verdict() -> Result<()> {
    let error = prove_fix_with("api/main.py", "import json", "import absent").await?;
    assert_eq!(error["error"], "unavailable", "{error:#}");
    assert_mentions(&error["message"], "No module named 'absent'");
    Ok(())
}

#[tokio::test]
async fn a_check_file_that_does_not_parse_is_no_verdict() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.mend_shipping().await?;
    fixer.edit("qa/checks/qa-1-get-order.yaml", "expect:", "expcet:").await?;
    fixer.commit().await?;
    let error = team.prove_with(json!({"ticket": ticket})).await?;
    assert_mentions(&error["message"], "qa/checks/qa-1-get-order.yaml");
    assert_mentions(&error["message"], "expcet");
    assert_eq!(team.ledger("proof").await?, Vec::<Value>::new());
    Ok(())
}

/// What `prove` makes of a true fix that also has this edit.
async fn prove_fix_with(path: &str, old: &str, new: &str) -> Result<Value> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_in_prose("Shipping is charged for each item")?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.write("tests/test_shipping.py", SHIPPING_TEST)?;
    fixer.edit(path, old, new).await?;
    fixer.mend_shipping().await?;
    team.prove_with(json!({"ticket": ticket})).await
}
