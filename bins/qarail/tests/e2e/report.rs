//! The HTML report in Chromium, full of text that would do harm if it were taken for markup.

use std::process::Output;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use axum::Router;
use axum::response::Html;
use axum::routing::get;
use qarail_testkit::{Scratch, Server, command};
use serde::Deserialize;
use serde_json::json;

use crate::{assert_mentions, programs};

const ATTACK: &str = r#""></pre><img src=/out><script>top.ran=true</script>"#;
const PHONE: u32 = 320;
const DESKTOP: u32 = 1280;

/// Shows the page in a frame, since a window cannot be as narrow as a phone, and writes down what
/// it sees.
const FRAME: &str = r#"<!doctype html><link rel=icon href=data:,><body><script>
const asked = new URLSearchParams(location.search), frame = document.createElement("iframe");
frame.style = `border: 0; width: ${asked.get("width")}px; color-scheme: ${asked.get("scheme")}`;
frame.src = "/page";
frame.onload = () => {
  const page = frame.contentDocument, root = page.documentElement;
  page.querySelectorAll("details").forEach(fold => fold.open = true);
  document.body.textContent = "SEEN" + JSON.stringify({
    ran: window.ran === true,
    overflow: root.scrollWidth - root.clientWidth,
    red: Number(frame.contentWindow.getComputedStyle(page.body).backgroundColor.match(/\d+/)[0]),
    quoted: page.body.innerText.split("<script>top.ran=true<\/script>").length - 1,
    dead_links: [...page.links].filter(a => !page.getElementById(a.hash.slice(1))).length,
  }) + "SEEN";
};
document.body.append(frame);
</script>"#;

#[derive(Debug, Deserialize)]
struct Seen {
    ran: bool,
    /// Pixels beyond the width of the window.
    overflow: u32,
    /// Of the background, from 0 to 255.
    red: u8,
    /// How often the attack can be read as text.
    quoted: usize,
    dead_links: usize,
    /// Requests for anything but the page, which the server counts.
    #[serde(skip)]
    requests: usize,
}

#[tokio::test]
async fn unescaped_the_same_text_runs_sends_a_request_and_overflows() -> Result<()> {
    let seen = browse(attack_with_long_word(), PHONE, "light").await?;
    assert!(seen.ran, "{seen:?}");
    assert_ne!(seen.requests, 0, "{seen:?}");
    assert_ne!(seen.overflow, 0, "{seen:?}");
    Ok(())
}

#[tokio::test]
async fn it_is_harmless_and_dark_on_a_phone() -> Result<()> {
    let seen = browse(hostile_report().await?, PHONE, "dark").await?;
    assert_harmless(&seen);
    assert!(seen.red < 128, "it is not dark: {seen:?}");
    Ok(())
}

#[tokio::test]
async fn it_is_harmless_and_light_on_a_desktop() -> Result<()> {
    let seen = browse(hostile_report().await?, DESKTOP, "light").await?;
    assert_harmless(&seen);
    assert!(seen.red >= 128, "it is not light: {seen:?}");
    Ok(())
}

#[tokio::test]
async fn its_escaping_is_enough_without_its_content_security_policy() -> Result<()> {
    let report = hostile_report().await?;
    assert_mentions(&report, "Content-Security-Policy");
    let seen = browse(report.replace("Content-Security-Policy", ""), PHONE, "light").await?;
    assert_harmless(&seen);
    assert!(seen.red >= 128, "it is not light: {seen:?}");
    Ok(())
}

#[track_caller]
fn assert_harmless(seen: &Seen) {
    assert!(!seen.ran, "{seen:?}");
    assert_eq!(seen.requests, 0, "{seen:?}");
    assert!(seen.quoted >= 10, "{seen:?}");
    assert_eq!(seen.dead_links, 0, "{seen:?}");
    assert_eq!(seen.overflow, 0, "{seen:?}");
}

fn attack_with_long_word() -> String {
    format!("{ATTACK} {}", "W".repeat(300))
}

/// The report of a finding, a ticket and a denial with the attack wherever an agent can put it.
async fn hostile_report() -> Result<String> {
    let scratch = Scratch::empty()?;
    scratch.publish()?;
    let long = attack_with_long_word();
    let start = |server| {
        scratch.server(programs().server(server)).agent("SOLO").args(["--run", ATTACK]).start()
    };
    let tracker = start(Server::Tracker).await?;
    let vcs = start(Server::Vcs).await?;

    let log = tracker.call("put_artifact", json!({"name": long, "content": long})).await?;
    let finding = json!({
        "domain": "api", "class": "bug", "severity": "major", "confidence": 0.9,
        "title": ATTACK, "summary": long, "reproduction": {"steps": [long]},
        "location": {"endpoint": long, "paths": [long]},
        "evidence": [
            {"type": "log", "uri": log["uri"], "note": long},
            {"type": "screenshot", "uri": format!("file://{long}")},
        ],
    });
    let id = &tracker.call("emit_envelope", finding).await?["envelope_id"];
    let issue = json!({"title": long, "body": long, "labels": [long], "envelope_id": id});
    let key = &tracker.call("create_issue", issue).await?["key"];
    tracker.call("comment", json!({"key": key, "body": long})).await?;
    let write = json!({"path": format!("{ATTACK}/.env"), "content": ""});
    vcs.refusal("denied", "write_file", write).await?;

    command::output(scratch.command(programs().qarail()).args(["report", "--format", "html"]))
}

/// Serves `page`, and looks at it in a window of this `width` and colour `scheme`.
async fn browse(page: String, width: u32, scheme: &str) -> Result<Seen> {
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&requests);
    let site = Router::new()
        .route("/", get(Html(FRAME)))
        .route("/page", get(Html(page)))
        .fallback(async move || counter.fetch_add(1, Ordering::SeqCst).to_string());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/?width={width}&scheme={scheme}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, site).into_future());

    let mut seen = load(&url).await?;
    seen.requests = requests.load(Ordering::SeqCst);
    Ok(seen)
}

/// Chromium drops the connections that it is opening when a network interface appears, as one does
/// for each container of the other tests. So a page that does not load is tried again.
async fn load(url: &str) -> Result<Seen> {
    let mut complaints = String::new();
    for _ in 0..3 {
        let output = dump_dom(url).await?;
        if let Some(seen) = String::from_utf8(output.stdout)?.split("SEEN").nth(1)
            && let Ok(seen) = serde_json::from_str(seen)
        {
            return Ok(seen);
        }
        complaints += &String::from_utf8_lossy(&output.stderr);
    }
    bail!("the page did not load: {complaints}")
}

async fn dump_dom(url: &str) -> Result<Output> {
    let scratch = Scratch::empty()?;
    let mut chromium = tokio::process::Command::from(scratch.command("chromium"));
    // Its sandbox does not start as root, or in most containers. No name resolves, so that it
    // reaches only the test's server.
    chromium.args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"]);
    chromium.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    let output = chromium.args(["--dump-dom", url]).kill_on_drop(true).output();
    let output = tokio::time::timeout(Duration::from_secs(180), output).await?;
    output.context("could not start `chromium`")
}
