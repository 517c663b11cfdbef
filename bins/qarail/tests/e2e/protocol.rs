//! Each server as the official Python client sees it, on both transports and in two revisions of
//! the protocol.

use anyhow::Result;
use qarail_testkit::{Python, Scratch, Server, command, text};
use serde_json::{Value, json};

use crate::programs;

macro_rules! tests_for {
    ($module:ident, $server:ident) => {
        mod $module {
            use super::*;

            #[tokio::test]
            async fn speaks_the_current_revision_on_stdio() -> Result<()> {
                check_session(Server::$server, Transport::Stdio, CURRENT).await
            }

            #[tokio::test]
            async fn speaks_the_previous_revision_on_stdio() -> Result<()> {
                check_session(Server::$server, Transport::Stdio, PREVIOUS).await
            }

            #[tokio::test]
            async fn speaks_the_current_revision_on_http() -> Result<()> {
                check_session(Server::$server, Transport::Http, CURRENT).await
            }

            #[tokio::test]
            async fn speaks_the_previous_revision_on_http() -> Result<()> {
                check_session(Server::$server, Transport::Http, PREVIOUS).await
            }
        }
    };
}

tests_for!(contract_server, Contract);
tests_for!(env_server, Env);
tests_for!(vcs_server, Vcs);
tests_for!(tracker_server, Tracker);

enum Transport {
    Stdio,
    Http,
}

struct Revision {
    /// The mode in which the client settles on this revision.
    client_mode: &'static str,
    date: &'static str,
}

const CURRENT: Revision = Revision { client_mode: "auto", date: "2026-07-28" };
const PREVIOUS: Revision = Revision { client_mode: "legacy", date: "2025-11-25" };

/// A call that succeeds in an empty project, and one member of its result.
struct Call {
    tool: &'static str,
    arguments: Value,
    key: &'static str,
    expected: Value,
}

fn sample_call(server: Server) -> Call {
    match server {
        Server::Contract => Call {
            tool: "classify_breaking",
            arguments: json!({"change": {"kind": "endpoint_removed"}}),
            key: "breaking",
            expected: json!(true),
        },
        Server::Env => {
            Call { tool: "get_flags", arguments: json!({}), key: "flags", expected: json!({}) }
        }
        Server::Vcs => Call {
            tool: "current_branch",
            arguments: json!({}),
            key: "branch",
            expected: json!("main"),
        },
        Server::Tracker => Call {
            tool: "create_issue",
            arguments: json!({"title": "A", "body": "B"}),
            key: "project",
            expected: json!("QA"),
        },
    }
}

async fn check_session(server: Server, transport: Transport, revision: Revision) -> Result<()> {
    let scratch = Scratch::with_config("target: {environment: {api_url: 'http://127.0.0.1:9'}}")?;
    scratch.publish()?;
    let program = programs().server(server);
    let call = sample_call(server);

    let mut python = scratch.command(Python::tools()?.interpreter());
    python.args(["-c", include_str!("official_client.py")]);
    let http_server;
    match transport {
        Transport::Stdio => python.arg(&program),
        Transport::Http => {
            http_server = scratch.server(&program).start_http().await?;
            python.arg(http_server.url()).env("TOKEN", scratch.token("SOLO").await?)
        }
    };
    let calls = json!([[call.tool, {"nonsense": 1}], [call.tool, call.arguments]]);
    python.arg(revision.client_mode).arg(calls.to_string());
    let seen: Value = serde_json::from_str(&command::output(&mut python)?)?;

    let ours = scratch.server(&program).agent("SOLO").start().await?;
    let prompts = ours.prompts().await?;
    assert_eq!(seen["revision"], revision.date);
    assert_eq!(seen["instructions"], ours.instructions());
    assert_eq!(seen["tools"], json!(ours.tool_names()));
    assert_eq!(seen["prompt"], ours.prompt(text(&prompts[0]["name"])?, Value::Null).await?);

    let failure = &seen["results"][0];
    assert_eq!(failure["is_error"], true, "{failure:#}");
    assert_eq!(failure["structured"], Value::Null, "a failure has no structured content");
    assert_eq!(failure["last_block"]["error"], "invalid_argument", "{failure:#}");

    let success = &seen["results"][1];
    assert_eq!(success["structured"][call.key], call.expected, "{success:#}");
    assert_eq!(success["structured"], success["last_block"]);
    Ok(())
}
