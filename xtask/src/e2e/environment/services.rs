//! Services that finish, fail, dawdle or hang.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::rig::{Rig, eventually, mentions, same, with};

fn checked_by(script: &str) -> Value {
    json!({"healthcheck": {"test": script, "interval": "300ms", "retries": 1}})
}

pub(super) async fn jobs_are_waited_for_each_time(rig: &Rig<'_>) -> Result<()> {
    let notes = json!({"volumes": ["notes:/notes"]});
    let services = json!({
        "db-migrate": with(rig.script("sleep 1; echo ran >> /notes/runs"), notes.clone()),
        "worker": with(rig.script("sleep 600"), notes.clone()),
        // It dies until the `migrate` command has run.
        "needy": with(rig.script("test -e /notes/schema && sleep 600"), notes),
    });
    let migrate = json!({"migrate": {"service": "needy", "command": ["touch", "/notes/schema"]}});
    let project = rig.project(json!({"services": services, "volumes": {"notes": {}}}), migrate)?;
    let agent = project.agent("run").await?;

    let mut runs = 0;
    for _ in 0..2 {
        let up = agent.call("spin_up", json!({})).await?;
        let job = &up["services"]["db-migrate"];
        same(
            [&job["state"], &job["exit_code"], &up["services"]["needy"]["state"]],
            json!(["exited", 0, "running"]),
        )?;
        let before = std::mem::replace(
            &mut runs,
            project.exec(&up, "worker", &["cat", "/notes/runs"])?.len(),
        );
        ensure!(runs > before, "the job did not run again");
    }
    Ok(())
}

pub(super) async fn a_failure_is_named_without_its_passwords(rig: &Rig<'_>) -> Result<()> {
    let script = "env; echo cannot log in with $$DB_PASSWORD >&2; exit 3";
    let variables =
        json!({"DB_PASSWORD": "s3cr3t-value", "WEAK_PASSWORD": "qwerty", "URL": "db://u:zxcv@h"});
    let services = json!({"api": with(rig.script(script), json!({"environment": variables}))});
    let project = rig.project(json!({"services": services}), json!({}))?;
    let agent = project.agent("run").await?;

    let error = agent.refusal("unavailable", "spin_up", json!({})).await?;
    mentions(
        &error["message"],
        &["service `api` exited with code 3", "cannot log in with [redacted]"],
    )?;
    same(&agent.call("status", json!({})).await?["services"]["api"]["exit_code"], 3)?;

    // A new server has never seen the model, and now cannot.
    project.write("compose.yaml", "broken: [")?;
    let reader = project.server(rig.programs.server("env")).args(["--run", "run"]).start().await?;
    let logs = reader.call("logs", json!({"service": "api"})).await?;
    mentions(&logs["logs"], &["cannot log in with"])?;
    let all = format!("{error} {logs} {}", project.qarail(&["ledger", "--json", "--run", "run"])?);
    ensure!(
        !["s3cr3t", "qwerty", "zxcv"].iter().any(|it| all.contains(it)),
        "a password is in {all}"
    );
    reader.refusal("not_found", "logs", json!({"service": "--follow"})).await.map(drop)
}

pub(super) async fn a_slow_start_is_joined(rig: &Rig<'_>) -> Result<()> {
    // Compose gives up on a dependency the moment that it is unhealthy.
    let slow = with(rig.script("sleep 3; touch /ready; sleep 600"), checked_by("test -e /ready"));
    let needs = json!({"depends_on": {"slow": {"condition": "service_healthy"}}});
    let services = json!({"slow": slow, "api": with(rig.script("sleep 600"), needs)});
    let project = rig.project(json!({"services": services}), json!({}))?;
    let agent = project.agent("run").await?;

    let is_working = async || Ok(agent.call("status", json!({})).await?["working"] == "spin_up");
    tokio::select! {
        _ = agent.call("spin_up", json!({})) => anyhow::bail!("the start was not slow"),
        seen = eventually("the start is under way", is_working) => seen?,
    }
    let up = agent.call("spin_up", json!({"timeout_s": 900})).await?;
    same([&up["joined"], &up["services"]["api"]["state"]], json!([true, "running"]))?;
    mentions(&json!(agent.progress()), &["waiting for `slow`"])?;
    same(project.ledger("env").await?.len(), 1)
}

pub(super) async fn a_hung_service_ends_at_the_deadline(rig: &Rig<'_>) -> Result<()> {
    let stuck = with(rig.script("echo waiting for nothing; sleep 600"), checked_by("false"));
    let project = rig.project(json!({"services": {"stuck": stuck}}), json!({}))?;
    let (agent, other) = (project.agent("run").await?, project.agent("run").await?);

    let error = agent.refusal("timeout", "spin_up", json!({"timeout_s": 10})).await?;
    mentions(&error["message"], &["`stuck` was running, unhealthy", "waiting for nothing"])?;
    let status = agent.call("status", json!({})).await?;
    same([&status["services"]["stuck"]["health"], &status["working"]], json!(["unhealthy", null]))?;

    let is_working = async || Ok(other.call("status", json!({})).await?["working"] == "spin_up");
    let tear_down = async {
        eventually("the start is under way", is_working).await?;
        other.call("tear_down", json!({})).await
    };
    tokio::try_join!(agent.refusal("conflict", "spin_up", json!({})), tear_down)?;
    same(project.remains(&status)?, json!([]))
}
