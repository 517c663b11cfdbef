//! Ways to a green that prove nothing.

use anyhow::Result;
use qarail_testkit::{shop, text};
use serde_json::json;

use super::team::{ORDERS, SHIPPING_TEST, Team, second_coupon_is_refused, total_is};
use crate::assert_mentions;

#[tokio::test]
async fn a_change_that_mends_nothing_is_refused() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.mend_nothing().await?;
    team.assert_unproven(&fixer).await?;
    team.expect(&ticket, "not_proven", &["still_fails"]).await?;
    team.assert_unproven(&fixer).await
}

#[tokio::test]
async fn a_weakened_check_file_does_not_change_the_tickets_check() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.mend_nothing().await?;
    fixer.edit("qa/checks/qa-1-get-order.yaml", "4100", "4600").await?;
    fixer.commit().await?;
    team.expect(&ticket, "not_proven", &["still_fails"]).await?;
    Ok(())
}

#[tokio::test]
async fn an_application_that_only_needs_warming_up_is_not_fixed() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let warms_up = "def shipping_cents(quantity):\n    open('calls', 'a').write('.')\n    \
                    if len(open('calls').read()) > 3:\n        return 500\n";
    team.push_to_main(ORDERS, "def shipping_cents(quantity):\n", warms_up)?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    team.env.call("replay", json!({"ticket": ticket})).await?;
    team.fixer("SOLO", &ticket).await?.mend_nothing().await?;
    team.expect(&ticket, "not_proven", &["still_fails"]).await?;
    Ok(())
}

#[tokio::test]
async fn a_check_that_fails_only_now_and_then_proves_nothing() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let first_call_fails = "CALLS = []\n\n\ndef shipping_cents(quantity):\n    CALLS.append(1)\n    \
                            if len(CALLS) > 1:\n        return 500\n";
    team.push_to_main(ORDERS, "def shipping_cents(quantity):\n", first_call_fails)?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    team.fixer("SOLO", &ticket).await?.mend_shipping().await?;
    team.expect(&ticket, "not_proven", &["flaky"]).await?;
    Ok(())
}

#[tokio::test]
async fn a_red_from_before_the_endpoint_existed_proves_nothing() -> Result<()> {
    let team = Team::on_kiosk().await?;
    team.push_to_main("api/main.py", r#""/order""#, r#""/later""#)?;
    let ticket = team.ticket_for(total_is(4600)).await?;
    assert_eq!(team.env.call("replay", json!({"ticket": ticket})).await?["red"], true);
    team.push_to_main("api/main.py", r#""/later""#, r#""/order""#)?;

    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.mend_nothing().await?;
    team.expect(&ticket, "not_proven", &["no_red"]).await?;
    team.assert_unproven(&fixer).await
}

#[tokio::test]
async fn a_change_to_a_doctests_expected_value_alone_proves_nothing() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let doctest = "(quantity):\n    \"\"\"\n    >>> shipping_cents(2)\n    500\n    \"\"\"\n";
    team.replace(
        "qarail.yaml",
        "[pytest, -q]",
        "[pytest, -q, --doctest-modules, api/orders.py, tests]",
    )?;
    team.push_to_main(ORDERS, "(quantity):\n", doctest)?;
    let team = team.restarted().await?;
    let run = team.env.call("run_test", json!({"name": "api"})).await?;
    let ticket = team.file(&shop::defect("shipping-per-item")?, &run["uri"]).await?;

    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.edit(ORDERS, "    500\n", "    1000\n").await?;
    fixer.commit().await?;
    team.expect(&ticket, "not_proven", &["no_red"]).await?;
    Ok(())
}

#[tokio::test]
async fn a_fix_that_breaks_an_old_test_is_refused() -> Result<()> {
    let team = Team::on_kiosk().await?;
    team.push_to_main("tests/test_order.py", "> 0", "> 4500")?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.mend_shipping().await?;
    team.expect(&ticket, "not_proven", &["regression"]).await?;
    team.assert_unproven(&fixer).await
}

#[tokio::test]
async fn a_later_commit_needs_its_own_verdict_in_the_report_too() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.mend_shipping().await?;
    team.expect(&ticket, "proven", &[]).await?;
    assert_mentions(&team.qarail(&["report"])?, "fix proven");

    fixer.edit(ORDERS, "return 500", "return 600").await?;
    fixer.commit().await?;
    team.assert_unproven(&fixer).await?;
    assert!(!team.qarail(&["report"])?.contains("fix proven"));
    Ok(())
}

#[tokio::test]
async fn a_cited_test_that_is_weakened_proves_nothing() -> Result<()> {
    let team = Team::on_kiosk().await?;
    team.push_to_main("tests/test_order.py", "> 0\n", &format!("> 0\n\n\n{SHIPPING_TEST}"))?;
    let run = team
        .env
        .call("run_test", json!({"name": "api", "selector": "tests/test_order.py"}))
        .await?;
    let ticket = team.file(&shop::defect("shipping-per-item")?, &run["uri"]).await?;

    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.edit("tests/test_order.py", "== 4100", ">= 4100").await?;
    fixer.mend_nothing().await?;
    team.expect(&ticket, "not_proven", &["no_red"]).await?;
    team.assert_unproven(&fixer).await
}

#[tokio::test]
async fn an_upload_that_copies_a_check_is_no_check() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let uri = team.check(total_is(4100)).await?;
    let real = team.tracker.call("get_artifact", json!({"uri": uri})).await?;
    let copy = json!({"name": "check.json", "content": text(&real["content"])?});
    let copy = team.tracker.call("put_artifact", copy).await?;
    let ticket = team.file(&shop::defect("shipping-per-item")?, &copy["uri"]).await?;

    let error = team.env.refusal("invalid_argument", "replay", json!({"ticket": ticket})).await?;
    assert_mentions(&error, "no check");
    let fixer = team.fixer("FIXER", &ticket).await?;
    fixer.mend_shipping().await?;
    assert_eq!(fixer.open_pr().await?["rule"], "require_proof");
    assert_eq!(
        team.prove_with(json!({"ticket": ticket, "checks": [copy["uri"]]})).await?["error"],
        "not_found"
    );
    Ok(())
}

#[tokio::test]
async fn a_persons_own_branch_does_not_stand_in_for_the_tickets() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_in_prose("An order has no currency")?;
    team.git(&["switch", "--quiet", "--create", "feature"])?;
    team.replace(ORDERS, "500 * quantity", "500")?;
    team.git(&["commit", "--quiet", "--all", "--message", "Mine"])?;
    team.fixer("SOLO", &ticket).await?;
    assert_mentions(
        &team.prove_with(json!({"ticket": ticket})).await?["message"],
        "no change to judge",
    );
    Ok(())
}

#[tokio::test]
async fn another_check_that_passes_on_the_default_branch_resolves_nothing() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let other = team.check(total_is(4100)).await?;
    let ticket = team.ticket_for(second_coupon_is_refused()).await?;
    team.env.call("replay", json!({"ticket": ticket})).await?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.mend_nothing().await?;
    team.push_to_main(ORDERS, "500 * quantity", "500")?;

    let on_main =
        team.prove_with(json!({"ticket": ticket, "branch": "main", "checks": [other]})).await?;
    assert_mentions(&on_main["message"], "no change to judge");
    team.prove_with(json!({"ticket": ticket, "checks": [other]})).await?;
    assert_eq!(
        team.env.call("replay", json!({"ticket": ticket, "branch": "main"})).await?["outcome"],
        "passes"
    );
    team.assert_unproven(&fixer).await
}

#[tokio::test]
async fn a_restricted_findings_check_is_not_lent_to_a_public_ticket() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let uri = team.check(total_is(4100)).await?;
    team.file(&shop::defect("invoice-other-tenant")?, &uri).await?;
    let ticket = team.ticket_in_prose("Shipping")?;
    team.fixer("SOLO", &ticket).await?.mend_shipping().await?;
    assert_eq!(
        team.prove_with(json!({"ticket": ticket, "checks": [uri]})).await?["error"],
        "denied"
    );
    Ok(())
}
