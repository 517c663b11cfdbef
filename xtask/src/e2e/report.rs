//! The HTML report in Chromium, full of text that would do harm if it were taken for markup.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::response::Html;
use axum::routing::get;
use qarail_testkit::Scratch;
use serde::Deserialize;
use serde_json::json;

use crate::workspace::Programs;

const ATTACK: &str = r#""></pre><img src=/out><script>top.ran=true</script>"#;
const PHONE: u32 = 320;
const DESKTOP: u32 = 1280;

/// Shows a page in a frame, since a window cannot be as narrow as a phone, and writes down what it sees.
const FRAME: &str = r#"<!doctype html><link rel=icon href=data:,><body><script>
const asked = new URLSearchParams(location.search), frame = document.createElement("iframe");
frame.style = `border: 0; width: ${asked.get("width")}px; color-scheme: ${asked.get("scheme")}`;
frame.src = asked.get("page");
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
}

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let scratch = Scratch::empty()?;
    let report = hostile_report(programs, &scratch).await?;
    // Without its policy, the page has only its escaping to rely on.
    let bare = report.replace("Content-Security-Policy", "");
    ensure!(bare != report, "the page has no content security policy");
    let control = format!("{ATTACK}{}", "W".repeat(300));

    let strays = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&strays);
    let site = Router::new()
        .route("/", get(Html(FRAME)))
        .route("/report", get(Html(report)))
        .route("/bare", get(Html(bare)))
        .route("/control", get(Html(control)))
        .fallback(async move || counter.fetch_add(1, Ordering::SeqCst).to_string());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let server = tokio::spawn(axum::serve(listener, site).into_future());
    let look = async |page: &str, width: u32, scheme: &str| {
        let url = format!("http://{address}/?page={page}&width={width}&scheme={scheme}");
        anyhow::Ok((browse(&scratch, &url).await?, strays.swap(0, Ordering::SeqCst)))
    };

    let (seen, requests) = look("control", PHONE, "light").await?;
    ensure!(seen.ran && requests > 0 && seen.overflow > 0, "the control went unnoticed: {seen:?}");
    println!("ok  unescaped, the same text runs, sends a request and overflows");

    for (page, width, scheme) in
        [("report", PHONE, "dark"), ("report", DESKTOP, "light"), ("bare", PHONE, "light")]
    {
        let (seen, requests) = look(page, width, scheme).await?;
        ensure!(!seen.ran && requests == 0, "{page}: {requests} requests, {seen:?}");
        ensure!(seen.quoted >= 10 && seen.dead_links == 0, "{page}: {seen:?}");
        ensure!(seen.overflow == 0, "{page} is too wide for {width} px: {seen:?}");
        ensure!((seen.red < 128) == (scheme == "dark"), "{page} is not {scheme}: {seen:?}");
        println!(
            "ok  {page}, {scheme} at {width} px: text stays text, nothing is fetched, it fits"
        );
    }
    server.abort();
    Ok(())
}

/// The report of a finding, a ticket and a denial that have the attack wherever an agent can put it.
async fn hostile_report(programs: &Programs, scratch: &Scratch) -> Result<String> {
    scratch.publish()?;
    let long = format!("{ATTACK} {}", "W".repeat(300));
    let server = |name| scratch.server(programs.server(name)).agent("SOLO").args(["--run", ATTACK]);
    let (tracker, vcs) = (server("tracker").start().await?, server("vcs").start().await?);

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
    vcs.refusal("denied", "write_file", json!({"path": format!("{ATTACK}/.env"), "content": ""}))
        .await?;

    let output =
        scratch.command(programs.qarail()).args(["report", "--format", "html"]).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

async fn browse(scratch: &Scratch, url: &str) -> Result<Seen> {
    let mut chromium = tokio::process::Command::from(scratch.command("chromium"));
    // Its sandbox does not start as root, or in most containers. No name resolves, so that it
    // reaches only the server above.
    chromium.args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"]);
    chromium.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    let output = chromium.args(["--dump-dom", url]).kill_on_drop(true).output();
    let output = tokio::time::timeout(Duration::from_secs(180), output).await?;
    let output = output.context("could not start `chromium`")?;
    let dom = String::from_utf8(output.stdout)?;
    let seen = dom.split("SEEN").nth(1);
    let seen = seen.with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
    serde_json::from_str(seen).with_context(|| dom.clone())
}
