//! Each server, as the official Python client sees it.

use anyhow::{Result, ensure};
use qarail_testkit::Scratch;
use serde_json::{Value, json};

use crate::python::Python;
use crate::workspace::{self, Programs};

/// The client's modes, and the protocol revision that each settles on.
const REVISIONS: [(&str, &str); 2] = [("auto", "2026-07-28"), ("legacy", "2025-11-25")];

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let python = Python::tools()?;
    let scratch = Scratch::with_config("target: {environment: {api_url: 'http://127.0.0.1:9'}}")?;
    scratch.publish()?;
    let token = scratch.token("SOLO").await?;
    let calls = [
        (
            "contract",
            "classify_breaking",
            json!({"change": {"kind": "endpoint_removed"}}),
            "breaking",
            json!(true),
        ),
        ("env", "get_flags", json!({}), "flags", json!({})),
        ("vcs", "current_branch", json!({}), "branch", json!("main")),
        ("tracker", "create_issue", json!({"title": "A", "body": "B"}), "project", json!("QA")),
    ];
    for (server, tool, arguments, key, expected) in calls {
        let declared = scratch.server(programs.server(server)).agent("SOLO").start().await?;
        let prompts = declared.prompts().await?;
        let prompt =
            declared.prompt(prompts[0]["name"].as_str().unwrap_or_default(), Value::Null).await?;
        let shared = scratch.server(programs.server(server)).start_http().await?;
        let transports =
            [("stdio", programs.server(server).display().to_string()), ("HTTP", shared.url())];
        let sessions =
            transports.iter().flat_map(|transport| REVISIONS.map(|revision| (transport, revision)));
        for ((transport, address), (mode, revision)) in sessions {
            let mut arguments = arguments.clone();
            if let Some(title) = arguments.get_mut("title") {
                *title = format!("{transport} {revision}").into();
            }
            let output = scratch
                .command(python.interpreter())
                .arg(workspace::root().join("xtask/python/official_client.py"))
                .env("TOKEN", &token)
                .arg(address)
                .args([mode, &json!([[tool, {"nonsense": 1}], [tool, arguments]]).to_string()])
                .output()?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let seen: Value = serde_json::from_slice(&output.stdout)?;

            let (failure, success) = (&seen["results"][0], &seen["results"][1]);
            let holds = seen["revision"] == revision
                && seen["instructions"] == declared.instructions()
                && seen["tools"] == json!(declared.tool_names())
                && seen["prompt"] == prompt
                && failure["is_error"] == true
                && failure["structured"].is_null()
                && failure["last_block"]["error"] == "invalid_argument"
                && success["structured"][key] == expected
                && success["structured"] == success["last_block"];
            ensure!(holds, "the {server} server, on {transport} in {revision}: {seen:#}");
            println!(
                "ok  {server} on {transport} in {revision}: {} tools",
                declared.tool_names().len()
            );
        }
    }
    Ok(())
}
