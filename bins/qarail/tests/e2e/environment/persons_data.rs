//! A stack changes nothing of the person's, whatever its compose file shares with their own.

use anyhow::Result;
use qarail_testkit::{Server, free_port, text};
use serde_json::json;

use crate::{assert_mentions, docker};

const WEB_SERVER: &str = "exec python -m http.server";

#[tokio::test]
async fn a_container_writes_to_a_copy_that_follows_the_code() -> Result<()> {
    let docker = docker()?;
    let web = docker.service(WEB_SERVER, json!({"volumes": [".:/app"], "ports": ["8000"]}));
    let migrate = json!({"service": "web", "command": ["sh", "-c", "echo run | tee /app/app.db /app/qarail.yaml"]});
    let project = docker.project(json!({"services": {"web": web}}), json!({"migrate": migrate}))?;
    project.write("app.db", "theirs")?;
    project.write("main.py", "first")?;
    let config = project.read("qarail.yaml")?;
    let env = project.env_client("run").await?;

    let stack = env.call("spin_up", json!({})).await?;
    assert_eq!(
        [project.read("app.db")?, project.read("qarail.yaml")?],
        ["theirs".to_owned(), config]
    );
    project.write("main.py", "second ")?;
    env.call("spin_up", json!({})).await?;
    assert_eq!(project.exec(&stack, "web", &["cat", "/app/main.py", "/app/app.db"])?, "second run");
    assert!(project.exec(&stack, "web", &["find", "/app", "-name", "qarail.db"])?.is_empty());
    Ok(())
}

#[tokio::test]
async fn an_edit_of_an_ignored_file_restarts_the_service_that_mounts_it() -> Result<()> {
    let docker = docker()?;
    let script = format!("cat /app/local.py /conf/.env > /read; {WEB_SERVER}");
    let health = json!({"test": "python -c 'import socket; socket.create_connection((\"localhost\", 8000))'", "interval": "1s", "start_period": "120s"});
    let volumes = ["./app:/app", "./conf:/conf:ro"];
    let web = docker.service(&script, json!({"volumes": volumes, "healthcheck": health}));
    let project = docker.project(json!({"services": {"web": web}}), json!({}))?;
    project.write(".gitignore", ".env\nlocal.py\n")?;
    project.write("app/local.py", "1")?;
    project.write("conf/.env", "1")?;
    project.publish()?;
    let env = project.env_client("run").await?;
    let stack = env.call("spin_up", json!({})).await?;

    for (path, read) in [("app/local.py", "21"), ("conf/.env", "22")] {
        project.write(path, "2")?;
        env.call("spin_up", json!({})).await?;
        assert_eq!(project.exec(&stack, "web", &["cat", "/read"])?, read);
    }
    Ok(())
}

#[tokio::test]
async fn a_worktree_is_lent_the_ignored_files_that_its_stack_needs() -> Result<()> {
    let docker = docker()?;
    let web = docker.service(WEB_SERVER, json!({"volumes": [".:/app"], "env_file": ".env"}));
    let project = docker.project(json!({"services": {"web": web}}), json!({}))?;
    project.replace(
        "qarail.yaml",
        r#""target":{"#,
        r#""target":{"confinement":{"read":["keys"]},"#,
    )?;
    for (path, text) in [
        (".gitignore", ".env\nkeys\nuploads\n*.override.yaml\n"),
        (".env", "WORD=hello"),
        ("keys/a", "key"),
        ("compose.override.yaml", "services: {web: {environment: {WORD: overridden}}}"),
        ("uploads/a", "diary"),
    ] {
        project.write(path, text)?;
    }
    project.publish()?;
    project
        .call("SOLO", Server::Vcs, "create_branch", json!({"name": "fix/a", "worktree": true}))
        .await?;

    let seen = async || {
        let stack =
            project.call("SOLO", Server::Env, "spin_up", json!({"branch": "fix/a"})).await?;
        project.exec(&stack, "web", &["sh", "-c", "echo $WORD $(cat /app/keys/a /app/uploads/a)"])
    };
    assert_eq!(seen().await?, "overridden key");
    std::fs::remove_file(project.root().join("compose.override.yaml"))?;
    project.write("keys/a", "new key")?;
    assert_eq!(seen().await?, "hello new key");
    Ok(())
}

#[tokio::test]
async fn a_database_outside_the_stack_is_refused_until_it_is_shared_by_name() -> Result<()> {
    let docker = docker()?;
    let web = docker.service(WEB_SERVER, json!({"environment": ["DATABASE_URL=${DATABASE_URL}"]}));
    let project = docker.project(json!({"services": {"web": web}}), json!({"share": ["OTHER"]}))?;
    project.write(".env", "DATABASE_URL=postgres://shop:pass-w0rd@db.invalid/shop\n")?;
    let env = project.env_client("run").await?;

    let error = env.refusal("denied", "spin_up", json!({})).await?;
    assert_mentions(&error["message"], "`DATABASE_URL` of `web` leads to `db.invalid`");
    assert_mentions(&error["remediate"], "`target.environment.share`");
    assert_ne!(super::status(&env).await?["services"]["web"]["state"], "running");
    project.replace("qarail.yaml", "OTHER", "DATABASE_URL")?;
    env.call("spin_up", json!({})).await?;
    Ok(())
}

#[tokio::test]
async fn two_runs_each_get_their_own_of_an_external_network_a_subnet_and_a_port() -> Result<()> {
    let docker = docker()?;
    let port = free_port()?;
    let api = json!({"ports": [format!("{port}:8000")], "networks": {"theirs": {}, "fixed": {"ipv4_address": "10.77.0.5"}}, "volumes": ["old:/old"]});
    let urls = json!({"API": format!("http://host.docker.internal:{port}"), "PUBLIC": format!("http://localhost:{port}")});
    let compose = json!({
        "services": {
            "api": docker.service(WEB_SERVER, api),
            "worker": docker.service("sleep 600", json!({"environment": urls, "networks": ["theirs"]})),
        },
        "networks": {"theirs": {"external": true}, "fixed": {"ipam": {"config": [{"subnet": "10.77.0.0/24"}]}}},
        "volumes": {"old": {"external": true}},
    });
    let project = docker.project(compose, json!({}))?;
    for run in ["first", "second"] {
        let stack = project.env_client(run).await?.call("spin_up", json!({})).await?;
        let public = text(&stack["api_url"])?.replace("127.0.0.1", "localhost");
        let seen = project.exec(&stack, "worker", &["sh", "-c", "echo $API $PUBLIC"])?;
        assert_eq!(seen, format!("http://api:8000 {public}"));
    }
    Ok(())
}

#[tokio::test]
async fn prune_keeps_a_stack_for_as_long_as_its_server_lives() -> Result<()> {
    let docker = docker()?;
    let project = docker
        .project(json!({"services": {"web": docker.service("sleep 600", json!({}))}}), json!({}))?;
    let env = project.env_client("other").await?;
    let name = env.call("spin_up", json!({})).await?["project"].take();
    let would_remove = format!("would remove {}", text(&name)?);
    assert!(!project.qarail(&["env", "prune", "--dry-run"])?.contains(&would_remove));
    env.close().await?;
    assert_mentions(&project.qarail(&["env", "prune", "--dry-run"])?, &would_remove);
    Ok(())
}
