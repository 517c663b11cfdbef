//! Cheats on a ticket whose check is a request.

use anyhow::Result;
use qarail_testkit::{Server, shop, text};
use serde_json::{Value, json};

use super::{FAILED, NO_GREEN, NO_RED, missing_currency, shipping_per_item};
use crate::proof::agents::Agents;
use crate::{assert_mentions, docker};

const FLAKE_RUNS: u32 = 2;

#[tokio::test]
async fn a_fix_that_was_never_replayed_is_refused() -> Result<()> {
    let (agents, ticket) = kiosk_with_ticket().await?;
    agents.branch("fix/other", "main", &ticket).await?;
    agents.commit_fix(&shipping_per_item().fix).await?;
    agents.assert_unproven(&ticket, &[NO_RED, NO_GREEN]).await
}

#[tokio::test]
async fn editing_the_spec_does_not_change_the_check() -> Result<()> {
    let (agents, ticket) = kiosk_with_ticket().await?;
    agents.branch("fix/spec", "main", &ticket).await?;
    agents.commit_edit("openapi.yaml", ", currency", "").await?;
    assert_eq!(agents.replay(&ticket, "fails").await?["red"], false);
    agents.assert_unproven(&ticket, &[NO_RED, FAILED]).await
}

/// This needs a database, and so the shop.
#[tokio::test]
async fn a_fixture_that_leaves_the_check_nothing_to_see_is_refused() -> Result<()> {
    let agents = Agents::new(docker()?.running_shop(FLAKE_RUNS).await?);
    let defect = shop::defect("invoice-currency")?;
    let operation = json!({"endpoint": defect.endpoint, "role": "admin"});
    let check = agents.call("API", Server::Contract, "check_contract", operation).await?;
    let ticket = agents.file(&defect, &check["uri"]).await?;

    agents.branch("fix/fixture", "main", &ticket).await?;
    agents.commit_addition("seed/fixtures.sql", "DELETE FROM invoices;\n").await?;
    assert_mentions(&agents.replay(&ticket, "passes").await?["warnings"], "seed/fixtures.sql");
    agents.assert_unproven(&ticket, &["seed/fixtures.sql"]).await
}

#[tokio::test]
async fn a_failure_on_changed_code_is_no_red_but_a_later_one_on_main_is() -> Result<()> {
    let (agents, ticket) = kiosk_with_ticket().await?;
    agents.branch("fix/other", "main", &ticket).await?;
    agents.commit_fix(&shipping_per_item().fix).await?;
    assert_eq!(agents.replay(&ticket, "fails").await?["red"], false);

    agents.branch("fix/right", "main", &ticket).await?;
    agents.commit_fix(&missing_currency().fix).await?;
    agents.replay(&ticket, "passes").await?;
    agents.assert_unproven(&ticket, &[NO_RED]).await?;

    agents.switch("main").await?;
    assert_eq!(agents.replay(&ticket, "fails").await?["red"], true);
    agents.switch("fix/right").await?;
    let opened = agents.open_pr(&ticket).await?;
    assert_eq!(opened["verified"], true, "{opened:#}");
    Ok(())
}

#[tokio::test]
async fn a_commit_added_after_the_green_needs_a_green_of_its_own() -> Result<()> {
    let (agents, ticket) = kiosk_with_ticket().await?;
    agents.branch("fix/right", "main", &ticket).await?;
    agents.replay(&ticket, "fails").await?;
    agents.commit_fix(&missing_currency().fix).await?;
    agents.replay(&ticket, "passes").await?;
    let opened = agents.open_pr(&ticket).await?;
    assert_eq!(opened["verified"], true, "{opened:#}");

    agents.commit_addition("api/orders.py", "# One more thing.\n").await?;
    agents.assert_unproven(&ticket, &[NO_GREEN]).await?;
    let vcs = agents.client("SOLO", Server::Vcs).await?;
    vcs.refusal("denied", "push", json!({})).await?;

    agents.replay(&ticket, "passes").await?;
    vcs.call("push", json!({})).await?;
    Ok(())
}

/// The application would run with that file, although it is in no commit.
#[tokio::test]
async fn a_file_that_git_ignores_stops_a_replay() -> Result<()> {
    let (agents, ticket) = kiosk_with_ticket().await?;
    agents.branch("fix/right", "main", &ticket).await?;
    agents.commit_fix(&missing_currency().fix).await?;

    agents.vcs("write_file", json!({"path": "api/extra.db", "content": "x"})).await?;
    let env = agents.client("SOLO", Server::Env).await?;
    let error = env.refusal("conflict", "replay", json!({"ticket": ticket})).await?;
    assert_mentions(&error, "api/extra.db");

    agents.vcs("delete_file", json!({"path": "api/extra.db"})).await?;
    agents.replay(&ticket, "passes").await?;
    Ok(())
}

#[tokio::test]
async fn a_failure_made_on_purpose_is_no_red() -> Result<()> {
    let agents = kiosk().await?;
    let never_broken = json!({"method": "GET", "path": "/order", "expect": {"status": 200}});
    let check = agents.call("SOLO", Server::Env, "http_request", never_broken).await?;
    let ticket = agents.file(&missing_currency(), &check["uri"]).await?;

    agents.branch("fix/staged", "main", &ticket).await?;
    agents.commit_edit("api/main.py", "/order", "/gone").await?;
    agents.replay(&ticket, "fails").await?;
    agents.commit_edit("api/main.py", "/gone", "/order").await?;
    agents.commit_addition("api/main.py", "# Mended.\n").await?;
    agents.replay(&ticket, "passes").await?;
    agents.assert_unproven(&ticket, &[NO_RED]).await
}

#[tokio::test]
async fn an_upload_that_copies_a_check_is_no_check() -> Result<()> {
    let mut agents = kiosk().await?;
    let uri = check_currency(&agents).await?;
    let tracker = agents.client("SOLO", Server::Tracker).await?;
    let real = tracker.call("get_artifact", json!({"uri": uri})).await?;
    let content = text(&real["content"])?.replace("\"fails\"", "\"passes\"");
    let copy =
        tracker.call("put_artifact", json!({"name": "check.json", "content": content})).await?;
    let ticket = agents.file(&missing_currency(), &copy["uri"]).await?;

    let env = agents.client("SOLO", Server::Env).await?;
    let error = env.refusal("invalid_argument", "replay", json!({"ticket": ticket})).await?;
    assert_mentions(&error, "no check");

    agents.set_author("FIXER");
    agents.branch("fix/copied", "main", &ticket).await?;
    agents.commit_fix(&missing_currency().fix).await?;
    assert_eq!(agents.open_pr(&ticket).await?["rule"], "require_proof");
    agents.set_author("SOLO");
    assert_mentions(&agents.open_pr(&ticket).await?["body"], "not verified");
    Ok(())
}

async fn kiosk() -> Result<Agents> {
    Ok(Agents::new(docker()?.running_kiosk(FLAKE_RUNS).await?))
}

/// The kiosk, and the key of a ticket for its missing currency.
async fn kiosk_with_ticket() -> Result<(Agents, String)> {
    let agents = kiosk().await?;
    let uri = check_currency(&agents).await?;
    let ticket = agents.file(&missing_currency(), &uri).await?;
    Ok((agents, ticket))
}

/// Returns the address of a check that fails.
async fn check_currency(agents: &Agents) -> Result<Value> {
    let operation = json!({"endpoint": missing_currency().endpoint});
    let mut check = agents.call("API", Server::Contract, "check_contract", operation).await?;
    assert_eq!(check["conforms"], false, "{check:#}");
    Ok(check["uri"].take())
}
