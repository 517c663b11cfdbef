//! Proofs under Compose: one honest fix, and what depends on a stack's state.

use anyhow::Result;
use qarail_testkit::{Server, shop};
use serde_json::json;

use crate::tickets::applications::check_restores_both_fixtures;
use crate::tickets::shop_defects::prove;
use crate::tickets::team::{ORDERS, SHIPPING_TEST, Team, total_is};
use crate::{assert_mentions, docker, programs};

const CONTAINER_TESTS: &str = "  tests:\n    api: {service: api, command: [python, -B, -m, pytest, -p, 'no:cacheprovider']}\n";

#[tokio::test]
async fn a_fix_to_the_shop_is_proven_by_its_check_and_its_suite() -> Result<()> {
    let team = Team::new(docker()?.running_shop(2).await?).await?;
    let defect = shop::defect("orders-count-header")?;
    let operation = json!({"endpoint": defect.endpoint, "role": "admin"});
    let check = team.call("API", Server::Contract, "check_contract", operation).await?;
    let fixer = prove(&team, &defect, &check["uri"]).await?;
    assert_mentions(&fixer.open_pr().await?["body"], "6 other tests pass");
    Ok(())
}

#[tokio::test]
async fn a_migration_that_fails_on_the_defects_rows_is_a_failure() -> Result<()> {
    let project = docker()?.running_shop(2).await?;
    project.replace(
        "qarail.yaml",
        "    api: { service: api, command: [python, -m, pytest, -q] }\n",
        "",
    )?;
    let team = Team::new(project).await?;
    let order = json!({"product": "Peel", "quantity": 1, "unit_price_cents": 900});
    let place = json!({"method": "POST", "path": "/v1/orders", "role": "admin", "body": order});
    let mut again = place.clone();
    again["before"] = json!([place]);
    again["expect"] = json!({"status": 409});
    let ticket = team
        .file(
            &shop::defect("shipping-per-item")?,
            &team.env.call("http_request", again).await?["uri"],
        )
        .await?;

    let fixer = team.fixer("SOLO", &ticket).await?;
    let unique = "create_all(engine)\n    with engine.begin() as connection:\n        \
                  connection.exec_driver_sql('CREATE UNIQUE INDEX IF NOT EXISTS once ON orders (product)')\n";
    fixer.edit("api/manage.py", "create_all(engine)\n", unique).await?;
    let refuse = "    if database.execute(orders.select().where(orders.c.product == order.product)).first():\n        \
                  raise HTTPException(409, 'ordered already')\n    insert = orders";
    fixer.edit(ORDERS, "    insert = orders", refuse).await?;
    fixer.commit().await?;
    assert_mentions(&team.expect(&ticket, "not_proven", &["regression"]).await?, "is duplicated");
    Ok(())
}

#[tokio::test]
async fn a_volume_that_has_warmed_up_is_no_fix() -> Result<()> {
    let team = Team::new(docker()?.kiosk()?).await?;
    let warms_up = "def shipping_cents(quantity):\n    open('/data/calls', 'a').write('.')\n    \
                    if len(open('/data/calls').read()) > 3:\n        return 500\n";
    team.push_to_main(ORDERS, "def shipping_cents(quantity):\n", warms_up)?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    team.fixer("SOLO", &ticket).await?.mend_nothing().await?;
    team.expect(&ticket, "not_proven", &["still_fails"]).await?;
    Ok(())
}

#[tokio::test]
async fn every_fixture_that_was_loaded_is_restored() -> Result<()> {
    check_restores_both_fixtures(&Team::new(docker()?.kiosk()?).await?).await
}

#[tokio::test]
async fn a_test_in_a_container_proves_a_ticket_in_prose() -> Result<()> {
    let project = docker()?.kiosk()?;
    project.write("qarail.yaml", project.read("qarail.yaml")? + CONTAINER_TESTS)?;
    let team = Team::new(project).await?;
    let ticket = team.ticket_in_prose("Shipping is charged for each item")?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.write("tests/test_shipping.py", SHIPPING_TEST)?;
    fixer.mend_shipping().await?;
    team.expect(&ticket, "proven", &[]).await?;

    let run = team.env.call("run_test", json!({"name": "api", "branch": fixer.branch})).await?;
    assert_eq!(run["passed"], 2, "{run:#}");
    Ok(())
}

#[test]
fn a_gate_runs_a_changed_compose_file_only_after_a_review() -> Result<()> {
    let project = docker()?.kiosk()?;
    project.write("qarail.yaml", project.read("qarail.yaml")? + CONTAINER_TESTS)?;
    project.git(&["commit", "--quiet", "--all", "--message", "Name the tests"])?;
    let base = project.git(&["rev-parse", "HEAD"])?;
    project.write("compose.yaml", project.read("compose.yaml")? + "# Ours.\n")?;
    project.git(&["commit", "--quiet", "--all", "--message", "Add a remark"])?;

    let gate = |labels: &str| -> Result<_> {
        let mut qarail = project.command(programs().qarail());
        qarail.args(["prove", "--ci"]).envs([
            ("CI_PIPELINE_SOURCE", "merge_request_event"),
            ("CI_COMMIT_SHA", &project.git(&["rev-parse", "HEAD"])?),
            ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &base),
            ("CI_MERGE_REQUEST_LABELS", labels),
        ]);
        Ok(qarail.output()?)
    };
    let refused = gate("qarail:no-regression")?;
    assert_eq!(refused.status.code(), Some(2), "{refused:?}");
    assert_mentions(&String::from_utf8(refused.stderr)?, "add the label `qarail:accept-review`");
    let reviewed = gate("qarail:no-regression,qarail:accept-review")?;
    assert!(reviewed.status.success(), "{reviewed:?}");
    Ok(())
}

#[tokio::test]
async fn a_service_that_is_built_from_anothers_tag_is_refused() -> Result<()> {
    let docker = docker()?;
    let project = docker.kiosk()?;
    let team = Team::new(project).await?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    team.write("Dockerfile.worker", "FROM kiosk-base:latest\n")?;
    team.write("Dockerfile", format!("FROM {}\n", docker.images().probe))?;
    team.git(&["add", "--all"])?;
    let built = "services:\n  base: {build: ., image: kiosk-base}\n  worker: {build: {dockerfile: Dockerfile.worker}}\n";
    team.push_to_main("compose.yaml", "services:\n", built)?;

    team.fixer("SOLO", &ticket).await?.mend_shipping().await?;
    let error = team.prove_with(json!({"ticket": ticket})).await?;
    assert_mentions(&error["message"], "`worker` is built from the tag of `base`");
    Ok(())
}

#[tokio::test]
async fn a_reset_wipes_an_application_whose_database_is_not_the_servers_first() -> Result<()> {
    let project = docker()?.running_shop(2).await?;
    let env = project.client("API", Server::Env).await?;
    let stack = env.call("status", json!({})).await?;
    project.exec(&stack, "db", &["createdb", "--username=shop", "real"])?;
    assert_eq!(env.call("reset", json!({})).await?["cloned"], false);
    assert!(
        !project.exec(&stack, "db", &["psql", "--username=shop", "--list"])?.contains(" real ")
    );
    Ok(())
}
