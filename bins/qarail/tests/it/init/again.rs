//! A second run, after the project or the person has changed something.

use anyhow::Result;
use qarail_testkit::Scratch;
use serde_json::{Value, json};
use toml_edit::Document;

use super::{init, parse};
use crate::project::with_files;

fn project() -> Result<Scratch> {
    with_files(&[("api/a.py", ""), ("web/App.tsx", ""), ("tests/test_a.py", "")])
}

#[test]
fn its_own_lines_follow_the_project_and_the_persons_stay() -> Result<()> {
    let scratch = project()?;
    init(&scratch, "init")?;
    scratch.replace(
        "qarail.yaml",
        "    tests: [tests]\n",
        "    # Ours.\n    tests: [tests]  # Only.\n",
    )?;
    scratch.replace("qarail.yaml", "    # live_spec: /openapi.json\n", "")?;
    let edited = scratch.read("qarail.yaml")? + "thresholds: {flake_runs: 3}\n";
    scratch.write("qarail.yaml", format!("\u{feff}{}", edited.replace('\n', "\r\n")))?;
    std::fs::remove_dir_all(scratch.root().join("web"))?;
    for path in ["jobs/b.py", "e2e/test_b.py", "compose.yaml"] {
        scratch.write(path, "")?;
    }
    scratch.write("qarail.schema.json", r#"{"title": "qarail.yaml"}"#)?;

    let printed = init(&scratch, "init")?;
    assert_contains!(printed, "- frontend: [web]\n");
    assert_contains!(printed, "+ backend: [api, jobs]\n");
    assert_contains!(printed, "updated qarail.schema.json");
    let written = scratch.read("qarail.yaml")?;
    assert!(written.starts_with('\u{feff}') && !written.replace("\r\n", "").contains('\n'));
    assert_contains!(written, "    # Ours.\r\n    tests: [tests]  # Only.\r\n");
    assert_contains!(written, "mode: compose");
    assert_lacks!(written, "live_spec");
    let config = parse(&written)?;
    assert_eq!(config.target.layout.backend, ["api", "jobs"]);
    assert_eq!((config.target.layout.frontend.len(), config.thresholds.flake_runs), (0, 3));
    Ok(())
}

#[test]
fn a_setting_that_the_person_took_out_stays_out() -> Result<()> {
    let scratch = project()?;
    init(&scratch, "init")?;
    scratch.replace("qarail.yaml", "    frontend: [web]\n", "")?;
    scratch.replace("qarail.yaml", "    backend: [api]\n", "    # backend: [api]\n")?;
    let edited = scratch.read("qarail.yaml")?;
    init(&scratch, "init")?;
    assert_eq!(scratch.read("qarail.yaml")?, edited);
    Ok(())
}

#[test]
fn a_server_that_the_person_took_out_stays_out() -> Result<()> {
    let scratch = project()?;
    init(&scratch, "init")?;
    let mut settings: serde_json::Value = serde_json::from_str(&scratch.read(".mcp.json")?)?;
    settings["mcpServers"].as_object_mut().unwrap().remove("qarail-vcs").unwrap();
    scratch.write(".mcp.json", settings.to_string())?;
    init(&scratch, "init")?;
    assert_eq!(scratch.read(".mcp.json")?, settings.to_string());
    Ok(())
}

#[test]
fn a_variable_that_the_person_took_out_stays_out() -> Result<()> {
    let scratch = project()?;
    init(&scratch, "init")?;
    let by_hand = scratch.read(".mcp.json")?.replace("\"env\": {", "\"env\": {\"GH_TOKEN\": \"\",");
    scratch.write(".mcp.json", by_hand)?;
    scratch.replace("qarail.yaml", "vcs:\n  backend: local", "vcs:\n  backend: github")?;
    init(&scratch, "init")?;

    let mut settings: Value = serde_json::from_str(&scratch.read(".mcp.json")?)?;
    for server in settings["mcpServers"].as_object_mut().unwrap().values_mut() {
        server["env"].as_object_mut().unwrap().remove("GITLAB_TOKEN").unwrap();
    }
    scratch.write(".mcp.json", settings.to_string())?;
    init(&scratch, "init")?;
    assert_eq!(scratch.read(".mcp.json")?, settings.to_string());
    Ok(())
}

#[test]
fn a_clients_file_gains_what_the_configuration_now_needs() -> Result<()> {
    let scratch = with_files(&[("qarail.yaml", "target: {auth: {mode: token, token_env: OLD}}")])?;
    for client in ["vscode", "codex"] {
        init(&scratch, &format!("init --client {client}"))?;
    }
    let mut settings: Value = serde_json::from_str(&scratch.read(".vscode/mcp.json")?)?;
    settings["servers"]["qarail-vcs"]["env"] = json!({"OURS": "1"});
    settings["servers"]["qarail-vcs"]["args"] = json!(["--agent", "FIXER"]);
    scratch.write(".vscode/mcp.json", format!("// Ours.\n{settings:#}"))?;
    let edited = scratch
        .read(".codex/config.toml")?
        .replace("\"]\ntool_timeout_sec = 660", "\",] # Ours.\ntool_timeout_sec = 9");
    scratch.write(".codex/config.toml", edited)?;

    scratch.write("other.yaml", "target: {auth: {mode: token, token_env: NEW}}")?;
    for client in ["vscode", "codex"] {
        assert_contains!(
            init(&scratch, &format!("init --client {client} --config other.yaml"))?,
            "updated ."
        );
    }
    let text = scratch.read(".vscode/mcp.json")?;
    let settings: Value = serde_json::from_str(text.strip_prefix("// Ours.\n").unwrap())?;
    let [vcs, env] = ["qarail-vcs", "qarail-env"].map(|name| &settings["servers"][name]);
    assert_eq!(vcs["env"], json!({"OURS": "1", "NEW": "${env:NEW}"}));
    assert_eq!(vcs["args"], json!(["--agent", "FIXER"]));
    assert_eq!(env["args"][5], "${workspaceFolder}/other.yaml");

    let text = scratch.read(".codex/config.toml")?;
    assert_eq!(text.matches(", \"NEW\",] # Ours.\ntool_timeout_sec = 9").count(), 4, "{text}");
    let document = Document::parse(text)?;
    assert_eq!(document["mcp_servers"]["qarail-env"]["args"][3].as_str(), Some("./other.yaml"));
    Ok(())
}
