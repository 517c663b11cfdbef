//! Services that finish, fail, are slow or hang.

use anyhow::{Result, bail};
use qarail_testkit::Project;
use qarail_testkit::{Client, Server};
use serde_json::{Value, json};

use super::status;
use crate::{assert_mentions, docker, programs, wait_until};

#[tokio::test]
async fn jobs_are_waited_for_each_time() -> Result<()> {
    let docker = docker()?;
    let service = |script| docker.service(script, json!({"volumes": ["notes:/notes"]}));
    let services = json!({
        "db-migrate": service("sleep 1; echo ran >> /notes/runs"),
        "worker": service("sleep 600"),
        // It exits until the `migrate` command has run.
        "needy": service("test -e /notes/schema && sleep 600"),
    });
    let settings = json!({"migrate": {"service": "needy", "command": ["touch", "/notes/schema"]}});
    let project =
        docker.project(json!({"services": services, "volumes": {"notes": {}}}), settings)?;
    let env = project.env_client("run").await?;

    let mut earlier_runs = 0;
    for _ in 0..2 {
        let stack = env.call("spin_up", json!({})).await?;
        let services = &stack["services"];
        assert_eq!(services["db-migrate"]["state"], "exited", "{services:#}");
        assert_eq!(services["db-migrate"]["exit_code"], 0, "{services:#}");
        assert_eq!(services["needy"]["state"], "running", "{services:#}");
        let runs = project.exec(&stack, "worker", &["cat", "/notes/runs"])?.lines().count();
        assert!(runs > earlier_runs, "the job did not run again");
        earlier_runs = runs;
    }
    Ok(())
}

#[tokio::test]
async fn a_failure_is_named_without_its_passwords() -> Result<()> {
    let docker = docker()?;
    let script = "env; echo cannot log in with $$DB_PASSWORD >&2; exit 3";
    let variables =
        json!({"DB_PASSWORD": "s3cr3t-value", "WEAK_PASSWORD": "qwerty", "URL": "db://u:zxcv@h"});
    let mut api = docker.service(script, health_check("false"));
    api["environment"] = variables;
    let project = docker.project(json!({"services": {"api": api}}), json!({}))?;
    let env = project.env_client("run").await?;

    let error = env.refusal("unavailable", "spin_up", json!({})).await?;
    assert_mentions(&error["message"], "service `api` exited with code 3");
    assert_mentions(&error["message"], "cannot log in with [redacted]");
    assert_eq!(status(&env).await?["services"]["api"]["exit_code"], 3);

    // A new server cannot learn the passwords from a broken compose file, and still masks them.
    project.write("compose.yaml", "broken: [")?;
    let launch = project.server(programs().server(Server::Env));
    let reader = launch.args(["--run", "run"]).start().await?;
    let logs = reader.call("logs", json!({"service": "api"})).await?;
    assert_mentions(&logs["logs"], "cannot log in with");

    let ledger = project.qarail(&["ledger", "--json", "--run", "run"])?;
    let shown = format!("{error} {logs} {ledger}");
    for password in ["s3cr3t", "qwerty", "zxcv"] {
        assert!(!shown.contains(password), "`{password}` is in {shown}");
    }
    reader.refusal("not_found", "logs", json!({"service": "--follow"})).await?;
    Ok(())
}

#[tokio::test]
async fn a_service_that_crashes_before_it_is_healthy_is_never_up() -> Result<()> {
    let docker = docker()?;
    let worker = docker.service("sleep 2; exit 3", health_check("false"));
    let project = docker.project(json!({"services": {"worker": worker}}), json!({}))?;
    let env = project.env_client("run").await?;

    let error = env.refusal("unavailable", "spin_up", json!({})).await?;
    assert_mentions(&error["message"], "service `worker` exited with code 3");
    Ok(())
}

#[tokio::test]
async fn a_slow_start_is_joined() -> Result<()> {
    let docker = docker()?;
    // `slow` is unhealthy at first, and Compose alone would give up on it at that moment.
    let services = json!({
        "slow": docker.service("sleep 600", health_check("test -e /ready")),
        "api": docker.service(
            "sleep 600",
            json!({"depends_on": {"slow": {"condition": "service_healthy"}}}),
        ),
    });
    let project = docker.project(json!({"services": services}), json!({}))?;
    let env = project.env_client("run").await?;

    tokio::select! {
        _ = env.call("spin_up", json!({})) => bail!("the start was not slow"),
        waited = wait_for_spin_up_to_begin(&env) => waited?,
    }
    let let_it_end = async {
        let is_held_up = async || Ok(env.progress().join("\n").contains("waiting for `slow`"));
        wait_until("it waits for `slow`", is_held_up).await?;
        project.exec(&status(&env).await?, "slow", &["touch", "/ready"])
    };
    let (stack, _) = tokio::try_join!(env.call("spin_up", json!({"timeout_s": 900})), let_it_end)?;
    assert_eq!(stack["joined"], true, "{stack:#}");
    assert_eq!(stack["services"]["api"]["state"], "running", "{stack:#}");
    assert_eq!(project.ledger("env").await?.len(), 1, "the stack was started twice");
    Ok(())
}

#[tokio::test]
async fn a_hung_service_ends_at_the_deadline() -> Result<()> {
    let project = project_that_hangs()?;
    let env = project.env_client("run").await?;

    let error = env.refusal("timeout", "spin_up", json!({"timeout_s": 20})).await?;
    assert_mentions(&error["message"], "`stuck` was running, unhealthy");
    assert_mentions(&error["message"], "waiting for nothing");
    let stack = status(&env).await?;
    assert_eq!(stack["services"]["stuck"]["health"], "unhealthy", "{stack:#}");
    assert_eq!(stack["working"], Value::Null);
    Ok(())
}

#[tokio::test]
async fn a_teardown_from_another_server_ends_a_hung_start() -> Result<()> {
    let project = project_that_hangs()?;
    let starter = project.env_client("run").await?;
    let other = project.env_client("run").await?;

    let tear_down = async {
        let is_hung =
            async || Ok(status(&other).await?["services"]["stuck"]["health"] == "unhealthy");
        wait_until("the service hangs", is_hung).await?;
        let stack = status(&other).await?;
        assert_eq!(stack["working"], "spin_up");
        other.call("tear_down", json!({})).await?;
        Ok(stack)
    };
    let (_, stack) =
        tokio::try_join!(starter.refusal("conflict", "spin_up", json!({})), tear_down)?;
    assert_eq!(project.resources(&stack)?, Vec::<String>::new());
    Ok(())
}

fn project_that_hangs() -> Result<Project> {
    let docker = docker()?;
    let stuck = docker.service("echo waiting for nothing; sleep 600", health_check("false"));
    docker.project(json!({"services": {"stuck": stuck}}), json!({}))
}

fn health_check(script: &str) -> Value {
    json!({"healthcheck": {"test": script, "interval": "1s", "retries": 1}})
}

async fn wait_for_spin_up_to_begin(env: &Client) -> Result<()> {
    let is_working = async || Ok(status(env).await?["working"] == "spin_up");
    wait_until("the start is under way", is_working).await
}
