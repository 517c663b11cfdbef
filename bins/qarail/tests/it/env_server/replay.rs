//! `replay` on an external target. On an application that qarail starts, it is in `xtask e2e`.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use qarail_context::{Context, Options, Tool};
use qarail_testkit::{Client, Scratch};
use qarail_tracker_tools::{CreateIssue, EmitEnvelope, GetEnvelope, Transition};
use serde_json::{Value, json};

use crate::refusals;

/// The statuses that `/orders/7` will answer with. The last stays.
type Script = Arc<Mutex<VecDeque<u16>>>;

async fn answer(State(script): State<Script>, uri: Uri) -> (StatusCode, &'static str) {
    let mut script = script.lock().unwrap();
    let status = match uri.path() {
        "/orders" => 200,
        "/orders/7" if script.len() > 1 => script.pop_front().unwrap(),
        "/orders/7" => script[0],
        _ => 404,
    };
    (status.try_into().unwrap(), r#"[{"id": 7}]"#)
}

struct Finding {
    scratch: Scratch,
    script: Script,
    env: Client,
    id: Value,
}

impl Finding {
    /// `QA-1`, whose check reads a list and then expects 200 of its first item, which gives 500.
    async fn filed() -> Result<Self> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let address = listener.local_addr()?;
        let script = Script::new(Mutex::new([500].into()));
        tokio::spawn(
            axum::serve(listener, Router::new().fallback(answer).with_state(script.clone()))
                .into_future(),
        );
        let scratch = Scratch::with_config(&format!(
            "target: {{environment: {{api_url: 'http://{address}'}}}}"
        ))?;
        scratch.publish()?;
        let env = scratch.server(env!("CARGO_BIN_EXE_qarail-env-mcp")).agent("API").start().await?;
        let mut finding = Self { scratch, script, env, id: Value::Null };

        let list = json!({"method": "GET", "path": "/orders", "save": {"id": "/0/id"}});
        let request = json!({"before": [list], "method": "GET", "path": "/orders/{{id}}", "expect": {"status": 200}});
        let check = finding.env.call("http_request", request).await?;
        assert_eq!([&check["outcome"], &check["status"]], [&json!("fails"), &json!(500)]);
        let envelope = json!({
            "domain": "api", "class": "bug", "severity": "major", "confidence": 1, "title": "An order crashes",
            "summary": "It gives 500.", "evidence": [{"type": "test_output", "uri": check["uri"]}],
            "reproduction": {"environment": {"fixture": "made-up"}},
        });
        finding.id = finding.track::<EmitEnvelope>(envelope).await?["envelope_id"].take();
        finding
            .track::<CreateIssue>(
                json!({"title": "Crash", "body": "500", "envelope_id": finding.id}),
            )
            .await?;
        Ok(finding)
    }

    /// The result of a tracker tool, or its error.
    async fn track<T: Tool>(&self, arguments: Value) -> Result<Value> {
        let options =
            Options::builder().root(self.scratch.root()).state(self.scratch.state()).agent("SOLO");
        let result =
            Context::open(options.build())?.call(serde_json::from_value::<T>(arguments)?).await;
        Ok(result.map_or_else(|error| json!(error), |output| json!(output)))
    }

    async fn replay(&self, statuses: &[u16]) -> Result<Value> {
        *self.script.lock().unwrap() = statuses.iter().copied().collect();
        Ok(self.env.reply("replay", json!({"envelope_id": self.id})).await?.value)
    }

    async fn resolve(&self) -> Result<Value> {
        self.track::<Transition>(json!({"key": "QA-1", "status": "resolved"})).await
    }

    /// Why the ticket cannot be resolved now.
    async fn denial(&self) -> Result<String> {
        let error = self.resolve().await?;
        assert_eq!(error["rule"], "proof");
        Ok(refusals::describe(&self.scratch, &error))
    }

    async fn reproduction(&self) -> Result<Value> {
        let mut found = self.track::<GetEnvelope>(json!({"envelope_id": self.id})).await?;
        Ok(found["envelope"]["reproduction"].take())
    }
}

#[tokio::test]
async fn a_ticket_is_resolved_only_after_red_and_then_green() -> Result<()> {
    let finding = Finding::filed().await?;
    assert_eq!(finding.reproduction().await?["environment"]["fixture"], "");
    insta::assert_snapshot!("denied_before_any_replay", finding.denial().await?);

    assert_eq!(finding.replay(&[500]).await?["red"], true);
    assert_eq!(finding.reproduction().await?["status"], "reproduced");
    assert_contains!(finding.denial().await?, "no verdict");

    assert_eq!(finding.replay(&[200, 500, 200]).await?["outcome"], "flaky");
    assert_eq!(finding.reproduction().await?["flake_rate"], 0.2);
    assert_contains!(finding.denial().await?, "no verdict");

    let green = finding.replay(&[200]).await?;
    assert_eq!(green["commit"], finding.scratch.git(&["rev-parse", "HEAD"])?);
    let again = json!({"title": "Crash", "body": "500", "envelope_id": finding.id});
    assert_eq!(finding.track::<CreateIssue>(again).await?["error"], "duplicate");
    assert_eq!(finding.resolve().await?["status"], "resolved");
    let moved = finding.scratch.ledger("ticket").await?.pop().unwrap();
    assert_contains!(moved["detail"]["comment"].as_str().unwrap(), "deployment_not_verified");
    Ok(())
}

#[tokio::test]
async fn what_cannot_run_is_neither_red_nor_green() -> Result<()> {
    let finding = Finding::filed().await?;
    assert_eq!(finding.replay(&[200, 503]).await?["error"], "unavailable");
    finding.env.refusal("invalid_argument", "replay", json!({})).await?;
    finding.env.refusal("not_found", "replay", json!({"envelope_id": "other"})).await?;

    assert_eq!(finding.scratch.ledger("replay").await?, [] as [Value; 0]);
    assert_eq!(finding.reproduction().await?["status"], "unattempted");
    Ok(())
}

#[tokio::test]
async fn failures_count_even_if_their_replay_ends_in_an_error() -> Result<()> {
    let finding = Finding::filed().await?;
    finding.replay(&[500]).await?;
    assert_eq!(finding.replay(&[200]).await?["verdict"], "review");
    assert_eq!(finding.replay(&[500, 500, 503]).await?["error"], "unavailable");
    assert_contains!(finding.denial().await?, "still fails");
    Ok(())
}

#[tokio::test]
async fn one_failure_and_one_pass_resolve_nothing() -> Result<()> {
    let finding = Finding::filed().await?;
    for status in [500, 200] {
        *finding.script.lock().unwrap() = [status].into();
        finding.env.call("replay", json!({"ticket": "QA-1", "runs": 1})).await?;
    }
    assert_contains!(finding.denial().await?, "flaky");
    Ok(())
}

#[tokio::test]
async fn a_request_that_sets_up_has_to_succeed() -> Result<()> {
    let finding = Finding::filed().await?;
    let request = |path, pointer| {
        let first = json!({"method": "GET", "path": path, "save": {"id": pointer}});
        json!({"before": [first], "method": "GET", "path": "/absent/{{id}}", "expect": {"status": 404}})
    };
    finding.env.refusal("unavailable", "http_request", request("/absent", "/0/id")).await?;
    finding.env.refusal("unavailable", "http_request", request("/orders", "/1")).await?;
    let failed = finding.env.call("http_request", request("/orders/7", "/1")).await?;
    assert_eq!(failed["outcome"], "fails");
    assert_contains!(failed["violations"].to_string(), "request 1");
    Ok(())
}
