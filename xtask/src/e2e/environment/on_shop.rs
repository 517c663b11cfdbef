//! The sample shop, on PostgreSQL and as an external target.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use qarail_testkit::Client;
use serde_json::{Value, json};

use super::rig::{App, Project, Rig, eventually, mentions, same, stdout};
use crate::shop::{self, Shop};
use crate::workspace;

pub(super) async fn runs_stand_beside_the_developers_stack(rig: &Rig<'_>) -> Result<()> {
    let project = rig.shop()?;
    stdout(project.compose().args(["up", "--wait"]))?;
    let own_stack = || stdout(project.compose().args(["ps", "--quiet"]));
    let own_containers = own_stack()?;

    let (one, two) = (project.agent("one").await?, project.agent("two").await?);
    let (up, other_up) = tokio::try_join!(start(&one), start(&two))?;
    same([&up["services"]["api"]["health"], &up["branch"]], ["healthy", "main"])?;
    mentions(&up["services"]["db"]["url"], &["postgresql://shop@127.0.0.1:"])?;
    mentions(&json!(one.progress()), &["migrating"])?;
    let (app, other_app) = (App::shop(&up["api_url"])?, App::shop(&other_up["api_url"])?);

    place_order(&app)?;
    same([count_orders(&app)?, count_orders(&other_app)?], [4, 3])?;
    switches_show_in_answers(&one, &app, &other_app).await?;
    resets(&project, &one, &app).await?;
    a_fix_is_rebuilt(&project, &one, &app).await?;

    one.call("tear_down", json!({})).await?;
    same(project.remains(&up)?, json!([]))?;
    let status = one.call("status", json!({})).await?;
    same([&status["services"], &status["fixture"], &status["api_url"]], json!([{}, null, null]))?;
    same(count_orders(&other_app)?, 3)?;

    mentions(&json!(project.qarail(&["env", "list"])?), &["2 of 2 running  two"])?;
    project.qarail(&["env", "prune", "--run", "two"])?;
    same(count_orders(&other_app)?, 3)?;
    project.qarail(&["env", "prune"])?;
    same(project.remains(&other_up)?, json!([]))?;
    same(own_stack()?, own_containers)
}

async fn start(agent: &Client) -> Result<Value> {
    let up = agent.call("spin_up", json!({})).await?;
    let seeded = agent.call("seed", json!({"fixture": "default"})).await?;
    same(&seeded["rows_affected"], json!({"invoices": 3, "orders": 4, "tenants": 2, "users": 3}))?;
    Ok(up)
}

fn place_order(app: &App) -> Result<()> {
    app.post("/v1/orders", &json!({"product": "Peel", "quantity": 1, "unit_price_cents": 900}))
        .map(drop)
}

fn count_orders(app: &App) -> Result<usize> {
    Ok(app.get("/v1/orders")?["items"].as_array().context("no items")?.len())
}

async fn switches_show_in_answers(agent: &Client, app: &App, other_app: &App) -> Result<()> {
    let set = agent.call("set_flag", json!({"key": "free_shipping", "value": true})).await?;
    same(&set["reached"], ["api", "db"])?;
    same(&app.get("/v1/orders/1")?["shipping_cents"], 0)?;
    same(&other_app.get("/v1/orders/1")?["shipping_cents"], 500)?;

    for (day, is_overdue) in [("2026-03-12", false), ("2026-03-13", true)] {
        agent.call("set_clock", json!({"iso_timestamp": format!("{day}T12:00:00Z")})).await?;
        same(&app.get("/v1/summary")?["as_of"], day)?;
        same(&app.get("/v1/invoices/2")?["overdue"], is_overdue)?;
    }
    Ok(())
}

async fn resets(project: &Project<'_>, agent: &Client, app: &App) -> Result<()> {
    let reset = agent.call("reset", json!({"flags": {}, "clock": "2031-01-01"})).await?;
    same(
        [&reset["cloned"], &reset["restarted"], &reset["rows_affected"]["orders"]],
        json!([true, [], 4]),
    )?;
    same(count_orders(app)?, 3)?;
    same(&app.get("/v1/orders/1")?["shipping_cents"], 500)?;
    same(&app.get("/v1/summary")?["as_of"], "2031-01-01")?;

    place_order(app)?;
    let rival = project.agent("one").await?;
    tokio::try_join!(agent.call("reset", json!({})), rival.call("reset", json!({})))?;
    same(count_orders(app)?, 3)?;

    shop::replace(project, "seed/fixtures.sql", "Dough mixer", "Spiral mixer")?;
    agent.call("reset", json!({})).await?;
    same(&app.get("/v1/orders/1")?["product"], "Spiral mixer")
}

async fn a_fix_is_rebuilt(project: &Project<'_>, agent: &Client, app: &App) -> Result<()> {
    same(app.get("/v1/invoices/1")?.get("currency"), Value::Null)?;
    shop::defects()?.iter().try_for_each(|defect| defect.fix.apply(project))?;
    agent.call("spin_up", json!({})).await?;
    same(&app.get("/v1/invoices/1")?["currency"], "EUR")?;

    // The new image might migrate differently, so the old template is not used.
    place_order(app)?;
    for is_cloned in [false, true] {
        same(&agent.call("reset", json!({})).await?["cloned"], is_cloned)?;
        same(count_orders(app)?, 3)?;
    }
    Ok(())
}

pub(super) async fn a_killed_start_is_recovered(rig: &Rig<'_>) -> Result<()> {
    let project = rig.shop()?;
    let (doomed, agent) = (project.agent("run").await?, project.agent("run").await?);
    let status = async || agent.call("status", json!({})).await;
    let kill = async {
        eventually(
            "a container exists",
            async || Ok(status().await?["services"]["db"].is_object()),
        )
        .await?;
        same(&status().await?["working"], "spin_up")?;
        workspace::run(Command::new("kill").args(["-KILL", &doomed.process_id().to_string()]))
    };
    let (started, killed) = tokio::join!(doomed.call("spin_up", json!({})), kill);
    killed?;
    ensure!(started.is_err(), "the start ended before the kill");
    same(&status().await?["interrupted"], "spin_up")?;

    let up = agent.call("spin_up", json!({})).await?;
    agent.call("reset", json!({})).await?;
    same(count_orders(&App::shop(&up["api_url"])?)?, 3)?;
    same(&status().await?["interrupted"], Value::Null)?;
    agent.call("tear_down", json!({})).await?;
    same(project.remains(&up)?, json!([]))
}

pub(super) async fn an_external_shop_is_left_alone(rig: &Rig<'_>) -> Result<()> {
    let mut shop = Shop::start()?;
    let agent = shop.scratch().server(rig.programs.server("env")).agent("API").start().await?;
    let app = App::shop(&agent.call("status", json!({})).await?["api_url"])?;
    place_order(&app)?;
    agent.refusal("denied", "reset", json!({})).await?;
    shop.restart()?;
    same(count_orders(&app)?, 4)
}
