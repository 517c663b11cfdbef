//! An ordinary project, taken as it is.

use std::net::{Ipv4Addr, TcpListener};

use anyhow::Result;
use serde_json::json;

use super::rig::{Rig, free_port, mentions, same, text, with};

pub(super) async fn the_project_is_what_compose_says(rig: &Rig<'_>) -> Result<()> {
    // The developer's own stack holds the port that the file asks for.
    let taken = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let port = taken.local_addr()?.port();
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
    let compose = json!({
        "services": {
            "web": with(rig.script("exec python -m http.server"), web),
            "extra": with(rig.script("sleep 600"), json!({"profiles": ["extra"], "volumes": ["more:/more"]})),
        },
        "volumes": {"files": {"name": "fixed-files"}, "more": {}},
        "secrets": {"word": {"environment": "WORD"}},
    });
    let project =
        rig.project(compose, json!({"api_url": format!("http://localhost:{port}/v2/")}))?;
    project.write(".env", "WORD=hello\n")?;
    project.write("shared/.keep", "")?;
    project
        .write("compose.override.yaml", "services:\n  web:\n    environment: {MORE: merged}\n")?;
    let agent = project.agent("run").await?;

    let up = agent.call("spin_up", json!({})).await?;
    same(up["services"].get("extra"), json!(null))?;
    same(&up["services"]["web"]["health"], "n/a")?;
    mentions(&up["api_url"], &["http://127.0.0.1:", "/v2\""])?;
    same(&up["services"]["web"]["url"], text(&up["api_url"])?.trim_end_matches("/v2"))?;
    mentions(&up["warnings"], &["/shared`, which is not isolated"])?;
    let seen =
        "echo $GREETING $PRICE $MORE $(cat /run/secrets/word) $(getent hosts fixed-name | wc -l)";
    same(project.exec(&up, "web", &["sh", "-c", seen])?, "hello $5 merged hello 1")?;

    let unknown = agent.refusal("not_found", "spin_up", json!({"services": ["extras"]})).await?;
    same(&unknown["remediate"], "did you mean `extra`?")?;
    let more = agent.call("spin_up", json!({"services": ["extra"]})).await?;
    same(
        [&more["services"]["extra"]["state"], &more["api_url"]],
        [&json!("running"), &up["api_url"]],
    )?;

    // A broken file stops a start, but neither a look nor a teardown.
    project.write("compose.yaml", "services:\n  web: [\n")?;
    mentions(
        &agent.refusal("invalid_argument", "spin_up", json!({})).await?,
        &["Compose cannot load"],
    )?;
    same(&agent.call("status", json!({})).await?["services"]["web"]["state"], "running")?;
    agent.call("tear_down", json!({})).await?;
    same(project.remains(&up)?, json!([]))
}

pub(super) async fn a_kept_port_that_is_taken_is_named(rig: &Rig<'_>) -> Result<()> {
    let port = free_port()?;
    let web =
        with(rig.script("exec python -m http.server"), json!({"ports": [format!("{port}:8000")]}));
    let project = rig.project(json!({"services": {"web": web}}), json!({"keep_ports": ["web"]}))?;
    let (first, second) = (project.agent("first").await?, project.agent("second").await?);

    same(&first.call("spin_up", json!({})).await?["api_url"], format!("http://127.0.0.1:{port}"))?;
    let error = second.refusal("conflict", "spin_up", json!({})).await?;
    mentions(&error["message"], &[&format!("service `web` needs host port {port}")])?;
    same(&second.call("status", json!({})).await?["api_url"], json!(null))?;
    second.call("tear_down", json!({})).await?;
    same(&first.call("status", json!({})).await?["services"]["web"]["state"], "running")
}
