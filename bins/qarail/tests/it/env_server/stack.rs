//! The stack's tools, as far as they go without a Docker engine.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use anyhow::Result;
use qarail_testkit::{Client, Launch, Scratch, check_declarations};
use serde_json::{Value, json};

/// A server that finds only the programs that [`install`] gives it.
fn launch(scratch: &Scratch) -> Launch {
    scratch.server(env!("CARGO_BIN_EXE_qarail-env-mcp")).envs([("PATH", scratch.home())])
}

async fn start(scratch: &Scratch) -> Result<Client> {
    launch(scratch).agent("API").start().await
}

fn install(scratch: &Scratch, program: &str, script: &str) -> Result<()> {
    let path = scratch.home().join(program);
    fs::write(&path, format!("#!/bin/sh\n{script}\n"))?;
    Ok(fs::set_permissions(path, fs::Permissions::from_mode(0o755))?)
}

fn compose_project() -> Result<Scratch> {
    let scratch = Scratch::with_config("target: {environment: {seed_sql: seed/main.sql}}")?;
    scratch.write("compose.yaml", "services: {api: {image: api}}")?;
    Ok(scratch)
}

fn message(error: &Value) -> &str {
    error["message"].as_str().unwrap()
}

#[tokio::test]
async fn a_reader_sees_the_stack_and_changes_nothing() -> Result<()> {
    let scratch = compose_project()?;
    check_declarations(&start(&scratch).await?.tools())?;

    let reader = launch(&scratch).start().await?;
    reader.refusal("invalid_argument", "logs", json!({"offset": 4})).await?;
    let names = reader.tool_names();
    assert!(["status", "logs", "get_flags"].iter().all(|tool| names.contains(tool)));
    for tool in ["spin_up", "seed", "reset", "set_flag", "set_clock", "tear_down"] {
        assert_lacks!(names, &tool);
        assert_eq!(reader.refusal("denied", tool, json!({})).await?["rule"], "may_control_env");
    }
    Ok(())
}

#[tokio::test]
async fn an_external_target_is_never_changed() -> Result<()> {
    let scratch = Scratch::with_config("target: {environment: {api_url: 'http://127.0.0.1:9'}}")?;
    let agent = start(&scratch).await?;
    for tool in ["spin_up", "reset", "tear_down"] {
        agent.refusal("denied", tool, json!({})).await?;
    }
    agent.refusal("denied", "seed", json!({"fixture": "default"})).await?;
    assert_eq!(scratch.ledger("denial").await?.len(), 4);

    let set = agent.call("set_flag", json!({"key": "a", "value": 1})).await?;
    assert!(set["note"].as_str().unwrap().starts_with("It is only recorded"));
    let status = agent.call("status", json!({})).await?;
    assert_eq!([&status["mode"], &status["api_url"]], ["external", "http://127.0.0.1:9"]);
    assert_eq!(status["flags"], json!({"a": 1}));
    Ok(())
}

#[tokio::test]
async fn each_missing_part_of_docker_is_named() -> Result<()> {
    let scratch = compose_project()?;
    let agent = start(&scratch).await?;
    let cause = async |tool| agent.refusal("unavailable", tool, json!({})).await;

    assert_eq!(message(&cause("spin_up").await?), "the program `docker` was not found");
    install(&scratch, "docker", "exit 1")?;
    assert!(message(&cause("status").await?).starts_with("Docker Compose was not found"));
    install(&scratch, "docker-compose", "echo 1.29.2")?;
    assert_contains!(message(&cause("spin_up").await?), "version 1.29.2");
    install(&scratch, "docker", "echo v2.12.2")?;
    let too_old = "`docker compose` is version v2.12.2, and qarail needs 2.13 or later";
    assert_eq!(message(&cause("spin_up").await?), too_old);

    let stopped = "[ \"$2\" = version ] && echo 2.13.0 || { echo Cannot connect to the Docker daemon >&2; exit 1; }";
    install(&scratch, "docker", stopped)?;
    for tool in ["spin_up", "tear_down", "status", "logs"] {
        assert!(message(&cause(tool).await?).starts_with("the Docker engine cannot be reached"));
    }
    Ok(())
}

#[tokio::test]
async fn a_bad_fixture_is_refused_before_the_stack_is_touched() -> Result<()> {
    let scratch = compose_project()?;
    install(&scratch, "docker", "[ \"$2\" = version ]")?;
    scratch.write("seed/main.sql", "SELECT 1;\n\\copy t FROM PROGRAM 'id'")?;
    scratch.write("seed/latin.sql", b"SELECT 'caf\xe9';")?;
    scratch.write(".env", "PASSWORD=x")?;
    symlink("../.env", scratch.root().join("seed/link.sql"))?;
    let agent = start(&scratch).await?;

    for (fixture, code, cause) in [
        ("../compose", "invalid_argument", "is not the name of a fixture"),
        ("absent", "not_found", "there are `default`, `latin`, `link`"),
        ("default", "invalid_argument", r"line 2 holds the psql command `\copy`"),
        ("latin.sql", "invalid_argument", "UTF-8"),
        ("link", "denied", "is a link"),
    ] {
        for tool in ["seed", "reset"] {
            let error = agent.refusal(code, tool, json!({"fixture": fixture})).await?;
            assert!(message(&error).contains(cause), "{error}");
        }
    }
    Ok(())
}

#[tokio::test]
async fn no_second_database_is_started_on_data_in_use() -> Result<()> {
    let scratch = compose_project()?;
    scratch.write("qarail.yaml", "target: {environment: {share: [/srv/pg]}}")?;
    let data = json!({"type": "bind", "source": "/srv/pg", "target": "/var/lib/postgresql/data"});
    let model = json!({"services": {"db": {"image": "postgres", "volumes": [data]}}});
    let docker = format!(
        "case \"$*\" in *' config '*) echo '{model}';; *volume=/srv/pg*) echo own-db-1;; \
         *' up '*) exit 1;; esac"
    );
    install(&scratch, "docker", &docker)?;

    let error = start(&scratch).await?.refusal("conflict", "spin_up", json!({})).await?;
    assert!(message(&error).contains("`/srv/pg`, which container `own-db-1` is using"), "{error}");
    Ok(())
}

#[tokio::test]
async fn flags_and_the_clock_are_kept_for_each_run() -> Result<()> {
    let scratch = compose_project()?;
    let agent = start(&scratch).await?;
    agent.call("set_flag", json!({"key": "checkout.v2", "value": {"ratio": 0.5}})).await?;
    agent.call("set_flag", json!({"key": "nothing", "value": null})).await?;
    let set =
        agent.call("set_clock", json!({"iso_timestamp": "2030-06-01T11:00:00+02:00"})).await?;
    assert_eq!([&set["reached"], &set["faked"]], [&json!([]); 2]);

    agent.refusal("invalid_argument", "set_clock", json!({"iso_timestamp": "soon"})).await?;
    agent.refusal("invalid_argument", "set_flag", json!({"key": "../x", "value": 1})).await?;
    agent.refusal("invalid_argument", "set_flag", json!({"key": "x"})).await?;
    agent.refusal("limit", "set_flag", json!({"key": "x", "value": "x".repeat(20_000)})).await?;

    let expected = json!({
        "flags": {"checkout.v2": {"ratio": 0.5}, "nothing": null},
        "clock": "2030-06-01T09:00:00Z",
    });
    let mut got = launch(&scratch).start().await?.call("get_flags", json!({})).await?;
    let path = got.as_object_mut().unwrap().remove("path").unwrap();
    assert_eq!(got, expected);
    assert_eq!(serde_json::from_str::<Value>(&scratch.read(path.as_str().unwrap())?)?, expected);
    assert_eq!(scratch.ledger("env").await?.len(), 3);

    let other_run = launch(&scratch).args(["--run", "other"]).start().await?;
    assert_eq!(other_run.call("get_flags", json!({})).await?["flags"], json!({}));
    Ok(())
}

#[tokio::test]
async fn flags_set_at_once_all_reach_the_file() -> Result<()> {
    let scratch = compose_project()?;
    let set_ten = async |prefix: &str| {
        let agent = start(&scratch).await?;
        for number in 0..10 {
            agent
                .call("set_flag", json!({"key": format!("{prefix}{number}"), "value": true}))
                .await?;
        }
        agent.call("get_flags", json!({})).await
    };
    let (got, _) = tokio::try_join!(set_ten("a"), set_ten("b"))?;
    let file: Value = serde_json::from_str(&scratch.read(got["path"].as_str().unwrap())?)?;
    assert_eq!(file["flags"].as_object().unwrap().len(), 20);
    Ok(())
}
