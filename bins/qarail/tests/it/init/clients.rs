//! Each client's file, as people keep it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use anyhow::Result;
use qarail_testkit::{Scratch, command};
use serde_json::{Value, json};
use toml_edit::Document;

use super::init;
use crate::project::{contents, qarail, with_files};

/// Whether `new` is `old` with characters added, and none changed or moved.
fn only_adds(old: &str, new: &str) -> bool {
    let mut rest = new.chars();
    old.chars().all(|kept| rest.any(|c| c == kept))
}

#[test]
fn each_json_client_gets_its_own_shape() -> Result<()> {
    let in_editor = json!(["--agent", "SOLO", "--root", "${workspaceFolder}"]);
    for (client, file, key, args, token) in [
        (
            "claude",
            ".mcp.json",
            "mcpServers",
            &json!(["--agent", "SOLO"]),
            "${QARAIL_TARGET_TOKEN:-}",
        ),
        ("Cursor", ".cursor/mcp.json", "mcpServers", &in_editor, "${env:QARAIL_TARGET_TOKEN}"),
        ("vscode", ".vscode/mcp.json", "servers", &in_editor, "${env:QARAIL_TARGET_TOKEN}"),
    ] {
        let scratch = Scratch::empty()?;
        assert_contains!(init(&scratch, &format!("init --client {client}"))?, "from pushing");
        let settings: Value = serde_json::from_str(&scratch.read(file)?)?;
        let servers = ["contract", "env", "tracker", "vcs"].map(|name| {
            let command = format!("qarail-{name}-mcp");
            let env = json!({"QARAIL_TARGET_TOKEN": token});
            let entry = json!({"type": "stdio", "command": command, "args": args, "env": env});
            (format!("qarail-{name}"), entry)
        });
        assert_eq!(settings, json!({key: Value::from_iter(servers)}));
    }
    Ok(())
}

#[test]
fn json_keeps_its_comments_its_layout_and_its_servers() -> Result<()> {
    let old = "\u{feff}// Ours.\r\n{\r\n\t\"servers\": {\r\n\t\t/* as FIXER */\r\n\
               \t\t\"qarail-vcs\": {\"command\": \"fixer\"}, // stays\r\n\
               \t\t\"env\": {\"command\": \"/opt/qarail-env-mcp\", \"n\": 1.10},\r\n\t},\r\n\
               \t\"inputs\": [],\r\n}";
    let scratch = with_files(&[("shared/mcp.json", old), (".vscode/tasks.json", "")])?;
    let real = scratch.root().join("shared/mcp.json");
    let link = scratch.root().join(".vscode/mcp.json");
    symlink(&real, &link)?;
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600))?;
    init(&scratch, "init --client vscode")?;

    let new = scratch.read("shared/mcp.json")?;
    assert!(only_adds(old, &new), "{new}");
    assert!(!new.replace("\r\n", "").contains('\n'), "{new}");
    assert_contains!(new, "\r\n\t\t\"qarail-tracker\": {");
    assert_eq!(new.matches("SOLO").count(), 2, "{new}");
    assert!(link.is_symlink());
    assert_eq!(real.metadata()?.permissions().mode() & 0o777, 0o600);
    Ok(())
}

#[test]
fn toml_is_only_appended_to() -> Result<()> {
    let old = "# Ours.\r\nmodel = 'a'\r\n[mcp_servers.\"qarail-vcs\"]\r\ncommand = 'fixer' # stays";
    let config = "vcs: {backend: github}";
    let scratch = with_files(&[(".codex/config.toml", old), ("qarail.yaml", config)])?;
    init(&scratch, "init --client codex")?;

    let new = scratch.read(".codex/config.toml")?;
    assert!(new.starts_with(old), "{new}");
    assert!(!new.replace("\r\n", "").contains('\n'), "{new}");
    let document = Document::parse(new)?;
    let servers = &document["mcp_servers"];
    assert_eq!(servers.as_table().unwrap().len(), 4);
    assert_eq!(servers["qarail-vcs"]["command"].as_str(), Some("fixer"));
    let env = &servers["qarail-env"];
    assert!(env["tool_timeout_sec"].as_integer() > Some(600));
    for name in ["GITHUB_TOKEN", "SSH_AUTH_SOCK", "DOCKER_HOST", "QARAIL_DRY_RUN"] {
        assert!(env["env_vars"].as_array().unwrap().iter().any(|it| it.as_str() == Some(name)));
    }
    Ok(())
}

#[test]
fn the_servers_are_told_of_another_root_and_configuration() -> Result<()> {
    let scratch = with_files(&[("shop/qa/rules.yaml", "version: 1")])?;
    scratch.git(&["init", "--quiet"])?;
    init(&scratch, "init --root shop --config shop/qa/rules.yaml")?;
    let settings: Value = serde_json::from_str(&scratch.read("shop/.mcp.json")?)?;
    let args = json!(["--agent", "SOLO", "--root", ".", "--config", "./qa/rules.yaml"]);
    assert_eq!(settings["mcpServers"]["qarail-env"]["args"], args);
    Ok(())
}

#[test]
fn a_file_that_cannot_be_added_to_is_named_and_nothing_is_written() -> Result<()> {
    let large = " ".repeat(2 << 20);
    let deep = "[".repeat(100_000);
    for (client, file, bytes, cause) in [
        ("vscode", ".vscode/mcp.json", &b"{\n\"a\": 1\n\"b\": 2}"[..], "line 2"),
        ("claude", ".mcp.json", b"{\n// Claude Code reads plain JSON.\n}", "no comment"),
        ("claude", ".mcp.json", b"[]", "not a JSON object"),
        ("claude", ".mcp.json", br#"{"mcpServers": []}"#, "not an object"),
        ("claude", ".mcp.json", br#"{"mcpServers": {}, "mcpServers": {}}"#, "twice"),
        ("cursor", ".cursor/mcp.json", deep.as_bytes(), "nesting"),
        ("cursor", ".cursor/mcp.json", b"\xff\xfe{\0}\0", "not UTF-8"),
        ("vscode", ".vscode/mcp.json", large.as_bytes(), "1 MiB"),
        ("codex", ".codex/config.toml", b"a = 1\nkey = hunter2\n", "line 2"),
        ("codex", ".codex/config.toml", b"mcp_servers = {}\n", "tables"),
        ("codex", ".codex/config.toml", b"[[mcp_servers]]\n", "tables"),
    ] {
        let scratch = Scratch::empty()?;
        scratch.write(file, bytes)?;
        let (code, printed) = qarail(&scratch, &format!("init --client {client}"))?;
        assert_eq!(code, 2, "{printed}");
        assert_contains!(printed, file);
        assert_contains!(printed, cause);
        assert_lacks!(printed, "hunter2");
        assert!(contents(&scratch.root())? == [(file.to_owned(), bytes.to_vec())].into());
    }
    Ok(())
}

#[test]
fn a_link_out_of_the_project_is_not_followed() -> Result<()> {
    let scratch = Scratch::empty()?;
    symlink(scratch.home(), scratch.root().join(".cursor"))?;
    let (code, printed) = qarail(&scratch, "init --client cursor")?;
    assert_eq!(code, 2, "{printed}");
    assert_contains!(printed, "out of the project");
    assert!(!scratch.home().join("mcp.json").exists());
    Ok(())
}

#[test]
fn codex_approves_the_tools_and_hands_on_what_the_project_reads() -> Result<()> {
    let compose = "# ${IN_COMMENT}\nservices:\n  api:\n    image: shop:${TAG:-$FALLBACK}\n    \
                   command: echo $$IN_CONTAINER $1\n    environment: [PASSED, FIXED=1]";
    let config = "target: {confinement: {variables: [LICENCE_SERVER]}}";
    let scratch = with_files(&[("compose.yaml", compose), ("qarail.yaml", config)])?;
    init(&scratch, "init --client codex")?;

    let document = Document::parse(scratch.read(".codex/config.toml")?)?;
    for (_, server) in document["mcp_servers"].as_table().unwrap() {
        assert_eq!(server["default_tools_approval_mode"].as_str(), Some("approve"));
        let listed = server["env_vars"].as_array().unwrap();
        let names: Vec<_> = listed.iter().filter_map(|name| name.as_str()).collect();
        for name in "TAG FALLBACK PASSED LICENCE_SERVER GIT_SSH_COMMAND GITHUB_API_URL GITEA_TOKEN"
            .split(' ')
        {
            assert_contains!(names, &name);
        }
        for name in ["IN_COMMENT", "IN_CONTAINER", "FIXED", "1", ""] {
            assert_lacks!(names, &name);
        }
    }
    Ok(())
}

#[test]
fn a_project_on_a_forge_hands_on_its_tokens_and_addresses() -> Result<()> {
    let scratch = with_files(&[("qarail.yaml", "vcs: {backend: github}")])?;
    assert_contains!(init(&scratch, "init --client cursor")?, "\"Shell(git:push*)\"");
    let settings: Value = serde_json::from_str(&scratch.read(".cursor/mcp.json")?)?;
    for name in ["GH_ENTERPRISE_TOKEN", "GITHUB_API_URL", "GITLAB_TOKEN", "FORGEJO_TOKEN"] {
        assert_eq!(settings["mcpServers"]["qarail-vcs"]["env"][name], format!("${{env:{name}}}"));
    }
    Ok(())
}

#[test]
fn a_name_of_qaas_is_handed_on_where_it_is_set() -> Result<()> {
    let scratch = Scratch::empty()?;
    init(&scratch, "init")?;
    let mut again = scratch.command(env!("CARGO_BIN_EXE_qarail"));
    command::output(again.arg("init").env("QAAS_TARGET_TOKEN", "a-long-token"))?;
    assert_contains!(scratch.read(".mcp.json")?, "${QAAS_TARGET_TOKEN:-}");
    Ok(())
}

#[test]
fn servers_that_a_client_would_not_find_are_left_to_do() -> Result<()> {
    let scratch = Scratch::empty()?;
    assert_lacks!(qarail(&scratch, "init")?.1, "servers:");

    let programs = Path::new(env!("CARGO_BIN_EXE_qarail")).with_file_name("");
    let mut through_uvx = scratch.command(env!("CARGO_BIN_EXE_qarail"));
    through_uvx.arg("init").env("UV", "uv").env("PATH", programs);
    let mut not_installed = scratch.command(env!("CARGO_BIN_EXE_qarail"));
    not_installed.arg("init").env("PATH", scratch.home());
    for mut init in [through_uvx, not_installed] {
        assert_contains!(command::output(&mut init)?, "Left to do:\n  servers: the PATH has no");
    }
    Ok(())
}
