//! Nothing passes that was not seen to, and a defect is known by its check.

use anyhow::Result;
use qarail_testkit::Server;
use serde_json::json;

use super::{PASSWORD, Shop, bug, file};

#[tokio::test]
async fn what_was_missing_or_skipped_has_not_passed() -> Result<()> {
    let shop = Shop::open().await?;
    let env = shop.start("SOLO", Server::Env).await?;
    let no_card =
        json!({"method": "GET", "path": "/orders/9", "expect": {"json": {"/card": null}}});
    assert_eq!(env.call("http_request", no_card).await?["outcome"], "fails");

    let ok = json!({"get": {"responses": {"200": {"description": "ok"}}}});
    shop.write(
        "some.json",
        json!({"openapi": "3.1.0", "paths": {"/admin": ok, "/carts/{id}": ok}}).to_string(),
    )?;
    let contract = shop.start("SOLO", Server::Contract).await?;
    let sweep = contract.call("check_contract", json!({"spec": "some.json"})).await?;
    assert_eq!([&sweep["violation_count"], &sweep["unreached_count"]], [0, 1]);
    assert_eq!(sweep["conforms"], false);

    let passed = shop.check("/orders/1", json!({"status": 200})).await?;
    let tracker = shop.start("SOLO", Server::Tracker).await?;
    assert_eq!(file(&tracker, bug("Nothing", "GET /orders/1", &passed)).await?["rule"], "fileable");
    Ok(())
}

#[tokio::test]
async fn a_login_that_is_sent_back_to_its_form_has_failed() -> Result<()> {
    let shop = Shop::open().await?;
    let env = shop.start_with("SOLO", Server::Env, ("WORD", "wrong-pass-1")).await?;
    let error = env.refusal("unavailable", "impersonate", json!({"role": "admin"})).await?;
    assert_contains!(error["message"].to_string(), "sent back to the login");
    Ok(())
}

#[tokio::test]
async fn one_token_is_one_role() -> Result<()> {
    let shop = Shop::open().await?;
    shop.replace("qarail.yaml", "mode: login", "mode: token, token_env: WORD")?;
    let env = shop.start("SOLO", Server::Env).await?;
    assert_eq!(env.call("impersonate", json!({"role": "token"})).await?["token"], PASSWORD);
    let as_outsider = json!({"method": "GET", "path": "/admin", "role": "outsider"});
    env.refusal("invalid_argument", "http_request", as_outsider).await?;
    Ok(())
}

#[tokio::test]
async fn a_login_from_before_a_wipe_is_renewed_and_not_blamed_on_the_application() -> Result<()> {
    let shop = Shop::open().await?;
    let env = shop.start("SOLO", Server::Env).await?;
    let me = json!({"method": "GET", "path": "/me", "role": "admin", "expect": {"status": 200}});
    assert_eq!(env.call("http_request", me.clone()).await?["outcome"], "passes");
    shop.app.lock().unwrap().admin_id += 1;
    assert_eq!(env.call("http_request", me).await?["outcome"], "passes");
    Ok(())
}

#[tokio::test]
async fn two_defects_in_one_place_are_two_and_one_in_two_spellings_is_one() -> Result<()> {
    let shop = Shop::open().await?;
    let tracker = shop.start("SOLO", Server::Tracker).await?;
    let contract = shop.start("SOLO", Server::Contract).await?;
    let place = "GET /orders/{id}";
    let no_currency =
        contract.call("check_contract", json!({"endpoint": place})).await?["uri"].take();
    let wrong_total = shop.check("/orders/1", json!({"json": {"/total": 2}})).await?;
    assert_eq!(file(&tracker, bug("No currency", place, &no_currency)).await?["key"], "QA-1");
    let second = file(&tracker, bug("Wrong total", place, &wrong_total)).await?;
    assert_eq!((&second["key"], &second["filed"]), (&json!("QA-2"), &json!(true)));

    let by_hand = shop.check("/orders/2", json!({"json": {"/currency": "EUR"}})).await?;
    for (uri, key) in [(no_currency, "QA-1"), (by_hand, "QA-1"), (wrong_total, "QA-2")] {
        let again = file(&tracker, bug("Again", "GET /orders/1", &uri)).await?;
        assert_eq!([&again["error"], &again["key"]], ["duplicate", key]);
    }
    Ok(())
}
