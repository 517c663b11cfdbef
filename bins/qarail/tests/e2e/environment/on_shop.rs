//! The sample shop, on PostgreSQL and as an external target.

use anyhow::Result;
use qarail_testkit::docker::App;
use qarail_testkit::shop::{self, Shop};
use qarail_testkit::{Client, Server, items};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::status;
use crate::{assert_mentions, docker, programs, wait_until};

/// How many of the fixture's orders the admin can see.
const SEEDED_ORDERS: usize = 3;

#[tokio::test]
async fn two_runs_stand_beside_each_other_and_the_developers_stack() -> Result<()> {
    let project = docker()?.shop()?;
    project.compose(&["up", "--wait"])?;
    let developers_containers = project.compose(&["ps", "--quiet"])?;

    let one = project.env_client("one").await?;
    let two = project.env_client("two").await?;
    let (stack_one, stack_two) = tokio::try_join!(start_and_seed(&one), start_and_seed(&two))?;
    let app_one = App::shop(&stack_one["api_url"])?;
    let app_two = App::shop(&stack_two["api_url"])?;

    // Each has its own data and its own flags.
    place_order(&app_one)?;
    assert_eq!(count_orders(&app_one)?, SEEDED_ORDERS + 1);
    assert_eq!(count_orders(&app_two)?, SEEDED_ORDERS);
    one.call("set_flag", json!({"key": "free_shipping", "value": true})).await?;
    assert_eq!(app_one.get("/v1/orders/1")?["shipping_cents"], 0);
    assert_eq!(app_two.get("/v1/orders/1")?["shipping_cents"], 500);

    one.call("tear_down", json!({})).await?;
    assert_eq!(project.resources(&stack_one)?, Vec::<String>::new());
    let torn_down = status(&one).await?;
    assert_eq!(torn_down["services"], json!({}));
    assert_eq!(torn_down["fixture"], Value::Null);
    assert_eq!(torn_down["api_url"], Value::Null);
    assert_eq!(count_orders(&app_two)?, SEEDED_ORDERS);

    // Pruning spares the stack of the run that it is made in.
    assert_mentions(&project.qarail(&["env", "list"])?, "2 of 2 running  two");
    project.qarail(&["env", "prune", "--run", "two"])?;
    assert_eq!(count_orders(&app_two)?, SEEDED_ORDERS);
    two.close().await?;
    project.qarail(&["env", "prune"])?;
    assert_eq!(project.resources(&stack_two)?, Vec::<String>::new());
    assert_eq!(project.compose(&["ps", "--quiet"])?, developers_containers);
    Ok(())
}

#[tokio::test]
async fn a_reset_restores_the_data_the_flags_and_the_clock() -> Result<()> {
    let project = docker()?.shop()?;
    let env = project.env_client("run").await?;
    let app = App::shop(&start_and_seed(&env).await?["api_url"])?;

    place_order(&app)?;
    let set = env.call("set_flag", json!({"key": "free_shipping", "value": true})).await?;
    assert_eq!(set["reached"], json!(["api", "db"]));
    assert_eq!(app.get("/v1/orders/1")?["shipping_cents"], 0);
    for (day, is_overdue) in [("2026-03-12", false), ("2026-03-13", true)] {
        env.call("set_clock", json!({"iso_timestamp": format!("{day}T12:00:00Z")})).await?;
        assert_eq!(app.get("/v1/summary")?["as_of"], day);
        assert_eq!(app.get("/v1/invoices/2")?["overdue"], is_overdue, "on {day}");
    }

    let reset = env.call("reset", json!({"flags": {}, "clock": "2031-01-01"})).await?;
    assert_eq!(reset["cloned"], true, "{reset:#}");
    assert_eq!(reset["restarted"], json!([]), "{reset:#}");
    assert_eq!(reset["rows_affected"]["orders"], 4, "{reset:#}");
    assert_eq!(count_orders(&app)?, SEEDED_ORDERS);
    assert_eq!(app.get("/v1/orders/1")?["shipping_cents"], 500);
    assert_eq!(app.get("/v1/summary")?["as_of"], "2031-01-01");

    // Two servers may ask at once.
    place_order(&app)?;
    let rival = project.env_client("run").await?;
    tokio::try_join!(env.call("reset", json!({})), rival.call("reset", json!({})))?;
    assert_eq!(count_orders(&app)?, SEEDED_ORDERS);

    // The fixture is loaded as it is now, and not as it was at the seed.
    project.replace("seed/fixtures.sql", "Dough mixer", "Spiral mixer")?;
    env.call("reset", json!({})).await?;
    assert_eq!(app.get("/v1/orders/1")?["product"], "Spiral mixer");
    Ok(())
}

#[tokio::test]
async fn a_fix_is_rebuilt() -> Result<()> {
    let project = docker()?.shop()?;
    let env = project.env_client("run").await?;
    let app = App::shop(&start_and_seed(&env).await?["api_url"])?;
    assert_eq!(app.get("/v1/invoices/1")?.get("currency"), None);

    for defect in shop::defects()? {
        defect.fix.apply(&project)?;
    }
    env.call("spin_up", json!({})).await?;
    assert_eq!(app.get("/v1/invoices/1")?["currency"], "EUR");

    // The new image might migrate differently, so the first reset does not clone the old template.
    place_order(&app)?;
    for is_cloned in [false, true] {
        assert_eq!(env.call("reset", json!({})).await?["cloned"], is_cloned);
        assert_eq!(count_orders(&app)?, SEEDED_ORDERS);
    }
    Ok(())
}

#[tokio::test]
async fn a_killed_start_is_recovered() -> Result<()> {
    let project = docker()?.shop()?;
    let doomed = project.env_client("run").await?;
    let env = project.env_client("run").await?;

    let kill = async {
        let has_container = async || Ok(status(&env).await?["services"]["db"].is_object());
        wait_until("a container exists", has_container).await?;
        assert_eq!(status(&env).await?["working"], "spin_up");
        kill_process(Pid::from_raw(doomed.process_id().try_into()?).unwrap(), Signal::KILL)?;
        anyhow::Ok(())
    };
    let (started, killed) = tokio::join!(doomed.call("spin_up", json!({})), kill);
    killed?;
    assert!(started.is_err(), "the start ended before the kill");
    assert_eq!(status(&env).await?["interrupted"], "spin_up");

    let stack = env.call("spin_up", json!({})).await?;
    env.call("reset", json!({})).await?;
    assert_eq!(count_orders(&App::shop(&stack["api_url"])?)?, SEEDED_ORDERS);
    assert_eq!(status(&env).await?["interrupted"], Value::Null);
    env.call("tear_down", json!({})).await?;
    assert_eq!(project.resources(&stack)?, Vec::<String>::new());
    Ok(())
}

#[tokio::test]
async fn an_external_shop_is_left_alone() -> Result<()> {
    let mut shop = Shop::start()?;
    let env = shop.scratch().server(programs().server(Server::Env)).agent("API").start().await?;
    let app = App::shop(&status(&env).await?["api_url"])?;
    place_order(&app)?;
    env.refusal("denied", "reset", json!({})).await?;
    shop.restart()?;
    assert_eq!(count_orders(&app)?, SEEDED_ORDERS + 1);
    Ok(())
}

/// Returns the result of `spin_up`.
async fn start_and_seed(env: &Client) -> Result<Value> {
    let stack = env.call("spin_up", json!({})).await?;
    assert_eq!(stack["services"]["api"]["health"], "healthy", "{stack:#}");
    assert_eq!(stack["branch"], "main");
    assert_mentions(&stack["services"]["db"]["url"], "postgresql://shop@127.0.0.1:");
    assert_mentions(&env.progress().join("\n"), "migrating");

    let seeded = env.call("seed", json!({"fixture": "default"})).await?;
    let rows = json!({"invoices": 3, "orders": 4, "tenants": 2, "users": 3});
    assert_eq!(seeded["rows_affected"], rows);
    Ok(stack)
}

fn place_order(app: &App) -> Result<()> {
    app.post("/v1/orders", &json!({"product": "Peel", "quantity": 1, "unit_price_cents": 900}))?;
    Ok(())
}

fn count_orders(app: &App) -> Result<usize> {
    Ok(items(&app.get("/v1/orders")?["items"]).len())
}
