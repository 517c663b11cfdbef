//! The HTTP transport: who gets in, as whom, and how much.

use std::time::Duration;

use anyhow::Result;
use qarail_testkit::{HttpServer, Scratch};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::tracker_server::SERVER;

const LIST: &str = r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}"#;

/// Sends the head of a request. `headers` go over the ones that a client would send.
async fn begin(
    server: &HttpServer,
    token: &str,
    headers: Value,
    length: usize,
) -> Result<TcpStream> {
    let mut all = json!({
        "host": server.address(), "authorization": format!("Bearer {token}"), "connection": "close",
        "content-type": "application/json", "content-length": length.to_string(),
        "accept": "application/json, text/event-stream", "mcp-protocol-version": "2025-11-25",
    });
    all.as_object_mut().unwrap().extend(headers.as_object().unwrap().clone());
    let lines = all.as_object().unwrap().iter();
    let lines = lines.filter_map(|(name, value)| Some(format!("{name}: {}\r\n", value.as_str()?)));
    let mut stream = TcpStream::connect(server.address()).await?;
    stream
        .write_all(format!("POST /mcp HTTP/1.1\r\n{}\r\n", lines.collect::<String>()).as_bytes())
        .await?;
    Ok(stream)
}

async fn status(stream: &mut TcpStream) -> Result<u16> {
    let mut start = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut start).await?;
    Ok(str::from_utf8(&start[9..])?.parse()?)
}

async fn post(server: &HttpServer, token: &str, headers: Value, body: &str) -> Result<u16> {
    let mut stream = begin(server, token, headers, body.len()).await?;
    stream.write_all(body.as_bytes()).await?;
    status(&mut stream).await
}

/// A request that has been let in, and is being waited on for its body.
async fn stall(server: &HttpServer, token: &str) -> Result<TcpStream> {
    let mut stream = begin(server, token, json!({"expect": "100-continue"}), LIST.len()).await?;
    assert_eq!(status(&mut stream).await?, 100);
    stream.read_exact(&mut [0; " Continue\r\n\r\n".len()]).await?;
    Ok(stream)
}

#[tokio::test]
async fn the_token_decides_the_agent_until_it_is_revoked() -> Result<()> {
    let scratch = Scratch::empty()?;
    let launch = scratch.server(SERVER).agent("SOLO").args(["--log-format", "json"]);
    let server = launch.start_http().await?;
    let solo_token = scratch.token("SOLO").await?;
    let reader_token = scratch.token("READER").await?;
    let solo = server.client(&solo_token).await?;
    let reader = server.client(&reader_token).await?;
    assert_contains!(reader.instructions(), "READER");
    assert_lacks!(reader.tool_names(), &"create_issue");

    let issue = json!({"title": format!("Leaked {solo_token}"), "body": ""});
    let refused = reader.refusal("denied", "create_issue", issue.clone()).await?;
    assert_eq!(solo.call("create_issue", issue).await?["title"], "Leaked [redacted]");
    assert_eq!(scratch.ledger("ticket").await?[0]["agent"], "SOLO");

    let log = server.log()?;
    let lines: Vec<Value> = log.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let line =
        lines.iter().find(|line| line["correlation_id"] == refused["correlation_id"]).unwrap();
    assert_eq!(
        [&line["agent"], &line["tool"], &line["message"]],
        ["READER", "create_issue", "denied"]
    );
    assert!(line["duration_ms"].is_number());
    assert_lacks!(log, &solo_token);

    qarail_store::token::revoke(&scratch.store(), "SOLO").await?;
    assert_eq!(post(&server, &solo_token, json!({}), LIST).await?, 401);
    reader.call("search", json!({})).await?;
    Ok(())
}

#[tokio::test]
async fn strangers_other_hosts_and_other_origins_are_refused() -> Result<()> {
    let scratch = Scratch::empty()?;
    let allowed = ["--allow-host", "qa.shop.test", "--allow-origin", "https://app.shop.test:443"];
    let server = scratch.server(SERVER).args(allowed).start_http().await?;
    let token = scratch.token("READER").await?;
    let orphan = scratch.token("NOBODY").await?;
    for (headers, expected) in [
        (json!({}), 200),
        (json!({"host": "qa.shop.test", "origin": "https://app.shop.test"}), 200),
        (json!({"authorization": null}), 401),
        (json!({"authorization": format!("Bearer {token}0")}), 401),
        (json!({"authorization": format!("Basic {token}")}), 401),
        (json!({"authorization": format!("Bearer {orphan}")}), 401),
        (json!({"host": "other.test"}), 403),
        (json!({"origin": "https://other.test"}), 403),
    ] {
        assert_eq!(post(&server, &token, headers.clone(), LIST).await?, expected, "{headers}");
    }
    assert_eq!(post(&server, &orphan, json!({}), &" ".repeat(7 << 20)).await?, 401);
    let mut asking = begin(&server, &orphan, json!({"expect": "100-continue"}), LIST.len()).await?;
    assert_eq!(status(&mut asking).await?, 401);
    let mut health = TcpStream::connect(server.address()).await?;
    health.write_all(b"GET /health HTTP/1.1\r\nhost: probe\r\n\r\n").await?;
    assert_eq!(status(&mut health).await?, 200);
    Ok(())
}

#[tokio::test]
async fn size_nesting_and_rate_are_limited() -> Result<()> {
    let scratch = Scratch::empty()?;
    let server = scratch.server(SERVER).args(["--max-rate", "3"]).start_http().await?;
    let token = scratch.token("READER").await?;
    let hasty = scratch.token("READER").await?;
    assert_eq!(status(&mut begin(&server, &token, json!({}), 9 << 20).await?).await?, 413);
    let deep = LIST.replace('}', &format!(r#", "params": {{"a": {}}}}}"#, "[".repeat(100_000)));
    assert_contains!((400..500), &post(&server, &token, json!({}), &deep).await?);

    let mut statuses = Vec::new();
    while statuses.len() < 200 && !statuses.contains(&429) {
        statuses.push(post(&server, &hasty, json!({}), LIST).await?);
    }
    assert_eq!((&statuses[..3], statuses.last()), (&[200; 3][..], Some(&429)));
    assert_eq!(post(&server, &token, json!({}), LIST).await?, 200);
    Ok(())
}

#[tokio::test]
async fn slow_and_vanished_clients_give_up_their_places() -> Result<()> {
    let scratch = Scratch::empty()?;
    let server = scratch.server(SERVER).args(["--max-in-flight", "2"]).start_http().await?;
    let first = scratch.token("READER").await?;
    let second = scratch.token("READER").await?;
    let mut silent = TcpStream::connect(server.address()).await?;
    let mut slow = stall(&server, &first).await?;
    assert_eq!(post(&server, &first, json!({}), LIST).await?, 429);
    let vanishing = stall(&server, &second).await?;
    assert_eq!(post(&server, &second, json!({}), LIST).await?, 503);

    drop(vanishing);
    assert_eq!(status(&mut slow).await?, 408);
    silent.read_to_end(&mut Vec::new()).await?;
    for token in [first, second] {
        assert_eq!(post(&server, &token, json!({}), LIST).await?, 200);
    }
    Ok(())
}

#[tokio::test]
async fn a_request_in_flight_is_answered_before_the_server_stops() -> Result<()> {
    let scratch = Scratch::empty()?;
    let mut server = scratch.server(SERVER).start_http().await?;
    let mut stream = stall(&server, &scratch.token("READER").await?).await?;
    let address = server.address().to_owned();
    let finish = async {
        while TcpStream::connect(&address).await.is_ok() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        stream.write_all(LIST.as_bytes()).await?;
        status(&mut stream).await
    };
    let (exit, answer) = tokio::try_join!(server.stop(), finish)?;
    assert_eq!((exit.code(), answer), (Some(0), 200));
    Ok(())
}
