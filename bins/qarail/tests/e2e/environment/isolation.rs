//! An ordinary project, taken as it is.

use std::net::{Ipv4Addr, TcpListener};

use anyhow::Result;
use qarail_testkit::Project;
use qarail_testkit::{free_port, text};
use serde_json::{Value, json};
use url::Url;

use super::status;
use crate::{assert_mentions, docker, wait_until};

const WEB_SERVER: &str = "exec python -m http.server";

#[tokio::test]
async fn the_project_is_what_compose_says() -> Result<()> {
    // This stands for the developer's own stack, which holds the port that the file asks for.
    let taken = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let project = ordinary_project(taken.local_addr()?.port())?;
    let env = project.env_client("run").await?;

    let stack = env.call("spin_up", json!({})).await?;
    let web = &stack["services"]["web"];
    assert_eq!(web["health"], "n/a");
    assert!(text(&web["url"])?.starts_with("http://127.0.0.1:"), "{web:#}");
    assert_eq!(stack["api_url"], format!("{}/v2", text(&web["url"])?));
    assert_eq!(stack["warnings"], json!([]));
    let script =
        "echo $GREETING $PRICE $MORE $(cat /run/secrets/word) $(getent hosts fixed-name | wc -l)";
    assert_eq!(project.exec(&stack, "web", &["sh", "-c", script])?, "hello $5 merged hello 1");
    Ok(())
}

#[tokio::test]
async fn a_service_under_a_profile_starts_only_when_it_is_named() -> Result<()> {
    let project = ordinary_project(free_port()?)?;
    let env = project.env_client("run").await?;
    let stack = env.call("spin_up", json!({})).await?;
    assert_eq!(stack["services"].get("extra"), None);

    let misspelt = env.refusal("not_found", "spin_up", json!({"services": ["extras"]})).await?;
    assert_eq!(misspelt["remediate"], "did you mean `extra`?");
    let with_extra = env.call("spin_up", json!({"services": ["extra"]})).await?;
    assert_eq!(with_extra["services"]["extra"]["state"], "running");
    assert_eq!(with_extra["api_url"], stack["api_url"], "the API has moved");
    Ok(())
}

#[tokio::test]
async fn a_broken_file_stops_a_start_but_neither_a_status_nor_a_teardown() -> Result<()> {
    let project = ordinary_project(free_port()?)?;
    let env = project.env_client("run").await?;
    let stack = env.call("spin_up", json!({"services": ["web", "extra"]})).await?;

    project.write("compose.yaml", "services:\n  web: [\n")?;
    let error = env.refusal("invalid_argument", "spin_up", json!({})).await?;
    assert_mentions(&error, "Compose cannot load");
    assert_eq!(status(&env).await?["services"]["web"]["state"], "running");
    env.call("tear_down", json!({})).await?;
    assert_eq!(project.resources(&stack)?, Vec::<String>::new());
    Ok(())
}

#[tokio::test]
async fn a_kept_port_that_is_taken_is_named() -> Result<()> {
    let docker = docker()?;
    let port = free_port()?;
    let web = docker.service(WEB_SERVER, json!({"ports": [format!("{port}:8000")]}));
    let project =
        docker.project(json!({"services": {"web": web}}), json!({"keep_ports": ["web"]}))?;
    let first = project.env_client("first").await?;
    let second = project.env_client("second").await?;

    let stack = first.call("spin_up", json!({})).await?;
    assert_eq!(stack["api_url"], format!("http://127.0.0.1:{port}"));
    let error = second.refusal("conflict", "spin_up", json!({})).await?;
    assert_mentions(&error["message"], &format!("service `web` needs host port {port}"));
    assert_eq!(status(&second).await?["api_url"], Value::Null);

    second.call("tear_down", json!({})).await?;
    assert_eq!(status(&first).await?["services"]["web"]["state"], "running");
    Ok(())
}

#[tokio::test]
async fn a_port_that_is_taken_during_the_start_is_chosen_anew() -> Result<()> {
    let docker = docker()?;
    // `gate` holds `web` back, and is told the port that was chosen for it.
    let gate = json!({
        "environment": {"WEB": "http://localhost:8000"},
        "volumes": ["gate:/gate"],
        "healthcheck": {"test": "test -e /gate/open", "interval": "1s", "retries": 600},
    });
    let web =
        json!({"ports": ["8000:8000"], "depends_on": {"gate": {"condition": "service_healthy"}}});
    let services =
        json!({"gate": docker.service("sleep 600", gate), "web": docker.service(WEB_SERVER, web)});
    let project =
        docker.project(json!({"services": services, "volumes": {"gate": {}}}), json!({}))?;
    let env = project.env_client("run").await?;

    let take_the_port = async {
        let has_gate = async || Ok(status(&env).await?["services"]["gate"]["state"] == "running");
        wait_until("the gate runs", has_gate).await?;
        let stack = status(&env).await?;
        let chosen: Url = project.exec(&stack, "gate", &["printenv", "WEB"])?.parse()?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, chosen.port().unwrap()))?;
        project.exec(&stack, "gate", &["touch", "/gate/open"])?;
        Ok(listener)
    };
    let (stack, listener) = tokio::try_join!(env.call("spin_up", json!({})), take_the_port)?;
    let url: Url = text(&stack["api_url"])?.parse()?;
    assert_ne!(url.port(), Some(listener.local_addr()?.port()));
    assert_eq!(stack["warnings"], json!([]));
    let told: Url = project.exec(&stack, "gate", &["printenv", "WEB"])?.parse()?;
    assert_eq!(told.port(), url.port());
    Ok(())
}

/// A project that uses many features of Compose, and asks for the host's `port`.
fn ordinary_project(port: u16) -> Result<Project> {
    let docker = docker()?;
    let web = json!({
        "container_name": "fixed-name",
        "ports": [format!("127.0.0.1:{port}:8000"), "6000-6001:7000-7001", "53:53/udp", "9000"],
        "environment": ["GREETING=${WORD}", "PRICE=$$5"],
        "secrets": ["word"],
        "ulimits": {"nofile": {"soft": 300, "hard": 400}},
        "extra_hosts": ["elsewhere:192.0.2.1"],
        "mem_limit": "200m",
        "volumes": ["files:/files", "./shared:/shared"],
    });
    let extra = json!({"profiles": ["extra"], "volumes": ["more:/more"]});
    let compose = json!({
        "services": {
            "web": docker.service(WEB_SERVER, web),
            "extra": docker.service("sleep 600", extra),
        },
        "volumes": {"files": {"name": "fixed-files"}, "more": {}},
        "secrets": {"word": {"environment": "WORD"}},
    });
    let settings = json!({"api_url": format!("http://localhost:{port}/v2/")});
    let project = docker.project(compose, settings)?;
    project.write(".env", "WORD=hello\n")?;
    project.write("shared/.keep", "")?;
    let overrides = "services:\n  web:\n    environment: {MORE: merged}\n";
    project.write("compose.override.yaml", overrides)?;
    Ok(project)
}
