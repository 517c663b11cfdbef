//! Servers and descriptions that misbehave.

use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use qarail_testkit::Scratch;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::{Printed, findings, qarail};
use crate::project::assert_says;

/// The paths that have been asked for, and when.
type Log = Arc<Mutex<Vec<(String, Instant)>>>;

/// Starts a server whose behaviour at each path is what the path says.
async fn start() -> Result<(String, Log)> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    let log = Log::default();
    let shared = Arc::clone(&log);
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let mut head = [0; 4096];
            let length = stream.read(&mut head).await.unwrap_or_default();
            let path = String::from_utf8_lossy(&head[..length])
                .split(' ')
                .nth(1)
                .unwrap_or_default()
                .to_owned();
            let is_first = shared.lock().unwrap().iter().all(|(earlier, _)| *earlier != path);
            shared.lock().unwrap().push((path.clone(), Instant::now()));
            if path == "/dies" {
                drop(listener);
                return;
            }
            tokio::spawn(answer(stream, path, is_first));
        }
    });
    Ok((url, log))
}

async fn answer(mut stream: TcpStream, path: String, is_first: bool) -> std::io::Result<()> {
    let head = match path.as_str() {
        "/drops" => return Ok(()),
        "/hangs" => std::future::pending().await,
        "/crashes" => "500 Oops",
        "/unavailable" => "503 Unavailable",
        "/throttles" if is_first => "429 Slow down\r\nRetry-After: 1",
        "/blocks" => "429 Slow down\r\nRetry-After: 3600",
        "/redirects" => "302 Found\r\nLocation: /elsewhere",
        "/streams" => {
            stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n[").await?;
            loop {
                stream.write_all("1,".repeat(1 << 15).as_bytes()).await?;
            }
        }
        _ => "200 OK",
    };
    stream.write_all(format!("HTTP/1.1 {head}\r\nContent-Length: 0\r\n\r\n").as_bytes()).await
}

async fn explore_with(url: &str, paths: Value) -> Result<Printed> {
    let scratch = Scratch::empty()?;
    scratch.write("api.json", json!({"openapi": "3.1.0", "paths": paths}).to_string())?;
    qarail(&scratch, &["explore", url, "--spec", "api.json", "--seconds", "8", "--format", "json"])
        .await
}

async fn explore(url: &str, paths: &[&str]) -> Result<Printed> {
    explore_with(url, paths.iter().map(|path| (*path, json!({"get": {}}))).collect()).await
}

#[tokio::test]
async fn a_closed_connection_or_a_503_is_a_finding_while_the_rest_is_served() -> Result<()> {
    let (url, _) = start().await?;
    let explored = explore(&url, &["/works", "/drops", "/unavailable"]).await?.json();
    assert_eq!(findings(&explored), ["server_error GET /drops", "server_error GET /unavailable"]);
    assert_eq!(explored["findings"][0]["summary"], "it closes the connection with no answer");
    Ok(())
}

#[tokio::test]
async fn what_was_found_before_the_server_died_is_kept() -> Result<()> {
    let (url, _) = start().await?;
    let printed = explore(&url, &["/crashes", "/dies", "/works"]).await?;
    let explored = printed.json();
    assert_eq!(findings(&explored), ["server_error GET /crashes", "server_error GET /dies"]);
    assert_eq!(explored["failure"], "the application stopped answering during `GET /dies`");
    assert_eq!(printed.code, 1);
    Ok(())
}

#[tokio::test]
async fn what_was_found_before_an_interrupt_is_printed() -> Result<()> {
    let (url, log) = start().await?;
    let scratch = Scratch::empty()?;
    let paths = json!({"/crashes": {"get": {}}, "/hangs": {"get": {}}});
    scratch.write("api.json", json!({"openapi": "3.1.0", "paths": paths}).to_string())?;
    let mut qarail = scratch.command(env!("CARGO_BIN_EXE_qarail"));
    let qarail =
        qarail.args(["explore", &url, "--spec", "api.json"]).stdout(Stdio::piped()).spawn()?;

    let reaches_the_last = async {
        while !log.lock().unwrap().iter().any(|(path, _)| path == "/hangs") {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), reaches_the_last).await?;
    kill_process(Pid::from_child(&qarail), Signal::INT)?;
    let output = tokio::task::spawn_blocking(|| qarail.wait_with_output()).await??;
    assert_eq!(output.status.code(), Some(130));
    assert_says(&String::from_utf8(output.stdout)?, &["GET /crashes", "it was interrupted"]);
    Ok(())
}

#[tokio::test]
async fn a_reply_that_never_comes_or_never_ends_is_given_up() -> Result<()> {
    let (url, _) = start().await?;
    let explored = explore(&url, &["/streams", "/hangs", "/crashes"]).await?.json();
    assert_eq!(findings(&explored), ["server_error GET /crashes"]);
    assert_contains!(explored["unreached"][0]["why"].to_string(), "did not answer in time");
    Ok(())
}

#[tokio::test]
async fn it_pauses_when_asked_and_follows_no_redirect() -> Result<()> {
    let (url, log) = start().await?;
    let printed = explore(&url, &["/throttles", "/redirects"]).await?;
    assert_eq!((printed.code, &printed.json()["reached"]), (0, &json!(1)));
    let log = log.lock().unwrap();
    assert!(log[1].1 - log[0].1 >= Duration::from_secs(1));
    assert!(log.iter().all(|(path, _)| path != "/elsewhere"));
    Ok(())
}

#[tokio::test]
async fn a_server_that_cannot_be_explored_is_no_success() -> Result<()> {
    let (url, log) = start().await?;
    let blocked = explore(&url, &["/works", "/blocks"]).await?;
    assert_contains!(blocked.stdout, "asked for a pause of 3600 seconds");
    assert_eq!((blocked.code, log.lock().unwrap().len()), (2, 2));

    let down = format!("http://127.0.0.1:{}", qarail_testkit::free_port()?);
    assert_eq!(explore(&down, &["/works"]).await?.code, 2);

    let undescribed = qarail(&Scratch::empty()?, &["explore", &url]).await?;
    assert_contains!(undescribed.stderr, "publishes no OpenAPI description at the usual paths");
    assert_eq!(undescribed.code, 2);
    Ok(())
}

#[tokio::test]
async fn a_description_that_is_partly_broken_is_explored_where_it_can_be() -> Result<()> {
    let (url, _) = start().await?;
    let paths = json!({
        "/lost": {"$ref": "missing.yaml"},
        "/crashes": {"get": {"parameters": [{"$ref": "#/components/parameters/Gone"}]}},
    });
    let explored = explore_with(&url, paths).await?.json();
    assert_eq!(findings(&explored), ["server_error GET /crashes"]);
    let warnings = explored["warnings"].to_string();
    assert_contains!(warnings, "missing.yaml");
    assert_contains!(warnings, "parameters/Gone");
    Ok(())
}
