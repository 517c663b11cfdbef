//! What all four servers share, seen through this one.

mod http;
mod prompts;

use std::io::Write;
use std::process::Stdio;

use anyhow::Result;
use qarail_testkit::{Scratch, check_declarations};
use serde_json::{Value, json};

use crate::tracker_server::{SERVER, finding, start};

#[tokio::test]
async fn a_tool_that_policy_never_allows_is_hidden_denied_and_recorded() -> Result<()> {
    let scratch = Scratch::empty()?;
    let reader = start(&scratch, "READER").await?;
    let solo = start(&scratch, "solo").await?;
    check_declarations(&solo.tools())?;
    assert_contains!(solo.tool_names(), &"create_issue");
    assert_lacks!(reader.tool_names(), &"create_issue");
    assert_contains!(solo.instructions(), "SOLO");
    assert_contains!(solo.instructions(), "25 tickets");

    let refused = reader.refusal("denied", "create_issue", json!({"wrong": true})).await?;
    let [denial] = &scratch.ledger("denial").await?[..] else { panic!("expected one denial") };
    assert_eq!(denial["correlation_id"], refused["correlation_id"]);
    assert_eq!(
        [&denial["agent"], &denial["tool"], &denial["run"]],
        ["READER", "create_issue", "default"]
    );
    assert!(reader.reply("no_such_tool", json!({})).await.is_err(), "it is a protocol error");
    Ok(())
}

#[tokio::test]
async fn arguments_are_read_as_clients_send_them() -> Result<()> {
    let scratch = Scratch::empty()?;
    let reader = start(&scratch, "READER").await?;
    for lossless in
        [json!(null), json!({"limit": "42"}), json!({"limit": 42.0}), json!({"text": null})]
    {
        reader.call("search", lossless).await?;
    }
    let as_text = json!({"confidence": "0.9", "location": r#"{"service": null}"#, "impact": {"user_facing": "true"}});
    reader.call("emit_envelope", finding(as_text)).await?;

    for (tool, wrong, named) in [
        ("search", json!({"limit": 0.5}), "`limit` must be an integer"),
        ("search", json!({"limit": 51}), "`limit`: `51` is not from 1 to 50"),
        ("search", json!({"limt": 1}), "did you mean `limit`"),
        ("search", json!({"status": "done"}), "`status`"),
        ("put_artifact", json!({}), "needs `name`, `content`"),
        (
            "emit_envelope",
            finding(json!({"evidence": [{"type": "log", "uri": true}]})),
            "`evidence[0].uri`",
        ),
        ("emit_envelope", finding(json!({"confidence": 90})), "`confidence`"),
    ] {
        let error = reader.refusal("invalid_argument", tool, wrong).await?.to_string();
        assert_contains!(error, named);
    }
    Ok(())
}

#[tokio::test]
async fn the_state_folder_is_made_on_the_first_write_and_hides_from_git() -> Result<()> {
    let scratch = Scratch::empty()?.on_sqlite();
    scratch.write("deep/inside/file", "")?;
    scratch.publish()?;
    let reader = start(&scratch, "READER").await?;
    reader.call("search", json!({})).await?;
    assert!(!scratch.root().join(".qarail").exists());

    let mut command = scratch.command(SERVER);
    command.current_dir(scratch.root().join("deep/inside")).env("QARAIL_AGENT", "SOLO");
    command.envs([("QARAIL_STATE", "${QARAIL_STATE}"), ("QARAIL_ROOT", ""), ("QARAIL_RUN", " ")]);
    assert!(
        command
            .args(["call", "create_issue", r#"{"title": "A", "body": "B"}"#])
            .output()?
            .status
            .success()
    );
    assert_eq!(reader.call("search", json!({})).await?["count"], 1);
    assert_eq!(scratch.git(&["status", "--porcelain"])?, "");
    Ok(())
}

#[tokio::test]
async fn a_broken_configuration_is_named_by_every_call_until_it_is_mended() -> Result<()> {
    let scratch = Scratch::with_config("version: 1\ntrakcer: {}\n")?;
    let reader = start(&scratch, "READER").await?;
    let error = reader.refusal("invalid_argument", "search", json!({})).await?.to_string();
    assert!(
        ["qarail.yaml", "line 2", "mean `tracker`"].iter().all(|part| error.contains(part)),
        "{error}"
    );

    std::fs::rename(scratch.root().join("qarail.yaml"), scratch.root().join("qarail.yml"))?;
    let error = reader.refusal("invalid_argument", "search", json!({})).await?.to_string();
    assert_contains!(error, "qarail.yml");

    scratch.write("qarail.yaml", "version: 1\n")?;
    reader.call("search", json!({})).await?;
    Ok(())
}

#[tokio::test]
async fn a_locked_store_refuses_writes_answers_reads_and_recovers() -> Result<()> {
    let scratch = Scratch::empty()?;
    let reader = start(&scratch, "READER").await?;
    let store = scratch.store();
    let mut lock = store.write().await?;
    // PostgreSQL would take the lock from a holder that has gone quiet.
    let keep_busy = async {
        for _ in 0..3 {
            tokio::time::sleep(std::time::Duration::from_secs(3)).await;
            lock.current_run().await?;
        }
        Ok(())
    };
    let refused = reader.refusal("unavailable", "emit_envelope", finding(json!({})));
    let (error, ()) = tokio::try_join!(refused, keep_busy)?;
    assert_eq!(error["message"], "the store is locked by another process");
    reader.call("search", json!({})).await?;
    lock.commit().await?;
    reader.call("emit_envelope", finding(json!({}))).await?;
    Ok(())
}

#[tokio::test]
async fn credentials_reach_neither_the_store_nor_a_reply() -> Result<()> {
    let token = "jira-t0ken-value";
    let other = format!("ghp_{}", "x".repeat(36));
    let scratch = Scratch::empty()?.on_sqlite();
    let solo =
        scratch.server(SERVER).agent("SOLO").envs([("JIRA_API_TOKEN", token)]).start().await?;
    let leak = format!("{token} {other}");
    solo.call("put_artifact", json!({"name": token, "content": leak})).await?;
    solo.call("emit_envelope", finding(json!({"summary": leak}))).await?;
    let filed =
        solo.call("create_issue", json!({"title": leak, "body": leak, "labels": [token]})).await?;
    assert_eq!(filed["title"], "[redacted] [redacted]");
    solo.call("transition", json!({"key": "QA-1", "status": "closed", "comment": leak})).await?;
    let error = solo
        .refusal(
            "not_found",
            "create_issue",
            json!({"title": "A", "body": "", "envelope_id": token}),
        )
        .await?;
    assert_lacks!(error.to_string(), token);

    for file in scratch.root().join(".qarail").read_dir()? {
        let stored = String::from_utf8_lossy(&std::fs::read(file?.path())?).into_owned();
        assert_lacks!(stored, token);
        assert_lacks!(stored, &other);
    }
    Ok(())
}

#[tokio::test]
async fn a_reply_that_is_too_long_is_cut_and_says_how_to_get_the_rest() -> Result<()> {
    let scratch = Scratch::empty()?;
    let solo = start(&scratch, "SOLO").await?;
    let labels: Vec<_> = (0..40).map(|n| format!("{n:0>250}")).collect();
    for n in 0..8 {
        solo.call("create_issue", json!({"title": n, "body": "", "labels": labels})).await?;
    }
    let reply = solo.reply("search", json!({})).await?;
    assert_contains!(
        reply.value["notices"].to_string(),
        "For the rest, add filters or lower `limit`."
    );
    Ok(())
}

#[test]
fn the_command_line_lists_and_calls_tools() -> Result<()> {
    let scratch = Scratch::empty()?;
    let run = |arguments: &[&str]| -> Result<(Option<i32>, Value)> {
        let output = scratch.command(SERVER).args(arguments).output()?;
        Ok((output.status.code(), serde_json::from_slice(&output.stdout)?))
    };
    assert_eq!(run(&["tools"])?.1[0]["name"], "put_artifact");
    assert_eq!(run(&["call", "search"])?, (Some(0), json!({"issues": [], "count": 0})));
    for (arguments, code) in [
        (&["call", "serach"][..], "not_found"),
        (&["call", "search", "{"], "invalid_argument"),
        (&["call", "search", "[]"], "invalid_argument"),
        (&["call", "link"], "denied"),
        (&["--agent", "NOBODY", "tools"], "invalid_argument"),
        (&["--root", "missing", "tools"], "invalid_argument"),
        (&["--config", "missing.yaml", "tools"], "invalid_argument"),
    ] {
        let (status, error) = run(arguments)?;
        assert_eq!((status, &error["error"]), (Some(1), &json!(code)), "{arguments:?}");
    }
    Ok(())
}

#[test]
fn standard_output_carries_only_protocol_and_the_server_exits_with_its_input() -> Result<()> {
    let scratch = Scratch::empty()?;
    assert!(scratch.command(SERVER).output()?.status.success(), "a client may never speak");

    let mut command = scratch.command(SERVER);
    command
        .args(["--log", "trace"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut server = command.spawn()?;
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({"name": "link", "_meta": meta});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    writeln!(server.stdin.as_ref().unwrap(), "not json\n{request}")?;
    let mut answer = String::new();
    let mut stdout = std::io::BufReader::new(server.stdout.take().unwrap());
    std::io::BufRead::read_line(&mut stdout, &mut answer)?;
    assert_eq!(serde_json::from_str::<Value>(&answer)?["result"]["isError"], true);

    let output = server.wait_with_output()?;
    assert!(output.status.success());
    assert_eq!(std::io::read_to_string(stdout)?, "");
    assert_contains!(String::from_utf8(output.stderr)?, r#"tool="link""#);
    Ok(())
}

/// The answer to a search for `text`, which is JSON that no client of ours could write.
fn answer_to_search(text: &str) -> Result<Value> {
    let scratch = Scratch::empty()?;
    let mut command = scratch.command(SERVER);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({"name": "search", "arguments": {"text": "TEXT"}, "_meta": meta});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    writeln!(server.stdin.as_ref().unwrap(), "{}", request.to_string().replace("\"TEXT\"", text))?;
    let mut answer = String::new();
    let mut stdout = std::io::BufReader::new(server.stdout.take().unwrap());
    std::io::BufRead::read_line(&mut stdout, &mut answer)?;
    assert!(server.wait()?.success());
    Ok(serde_json::from_str(&answer)?)
}

#[test]
fn a_call_that_holds_half_an_emoji_is_answered() -> Result<()> {
    assert_eq!(answer_to_search(r#""\ud83d""#)?["result"]["structuredContent"]["count"], 0);
    Ok(())
}

#[test]
fn a_call_that_nests_too_deep_is_refused() -> Result<()> {
    let answer = answer_to_search(&["[".repeat(100_000), "]".repeat(100_000)].concat())?;
    assert_eq!(answer["id"], 1);
    assert_contains!(answer["error"]["message"].to_string(), "recursion limit");
    Ok(())
}

#[tokio::test]
async fn an_error_quotes_only_the_ends_of_a_long_argument() -> Result<()> {
    let scratch = Scratch::empty()?;
    let solo = start(&scratch, "SOLO").await?;
    let id = format!("first{}last", "é".repeat(100_000));
    let error = solo.refusal("not_found", "get_envelope", json!({"envelope_id": id})).await?;
    let message = error["message"].as_str().unwrap();
    assert!(message.len() < 2_100, "{}", message.len());
    assert_contains!(message, "élast`");
    Ok(())
}
