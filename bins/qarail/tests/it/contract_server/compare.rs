//! `diff_openapi` and `classify_breaking`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use axum::Router;
use axum::extract::Request;
use axum::response::{IntoResponse, Redirect};
use qarail_testkit::{Client, Scratch, check_declarations};
use serde_json::{Value, json};
use tokio::net::TcpListener;

/// A document whose one response has this schema.
fn returning(schema: Value) -> String {
    let response = json!({"content": {"application/json": {"schema": schema}}});
    json!({"openapi": "3.1.0", "paths": {"/a": {"get": {"responses": {"200": response}}}}})
        .to_string()
}

async fn start(scratch: &Scratch) -> Result<Client> {
    scratch.server(env!("CARGO_BIN_EXE_qarail-contract-mcp")).start().await
}

/// A loopback server that counts its requests.
struct Site {
    url: String,
    requests: Arc<AtomicUsize>,
}

impl Site {
    /// A page whose text is a URL redirects to it.
    async fn serving(pages: Vec<(&'static str, String)>) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let site =
            Self { url: format!("http://{}", listener.local_addr()?), requests: Arc::default() };
        let requests = Arc::clone(&site.requests);
        let answer = move |request: Request| {
            requests.fetch_add(1, Ordering::SeqCst);
            std::future::ready(match pages.iter().find(|(path, _)| *path == request.uri().path()) {
                Some((_, to)) if to.starts_with("http") => Redirect::temporary(to).into_response(),
                Some((_, page)) => page.clone().into_response(),
                None => axum::http::StatusCode::NOT_FOUND.into_response(),
            })
        };
        tokio::spawn(async { axum::serve(listener, Router::new().fallback(answer)).await });
        Ok(site)
    }
}

fn project(target: &Site, contract: &str) -> Result<Scratch> {
    let environment = format!("{{mode: external, api_url: '{}', live_spec: /v1/spec}}", target.url);
    let scratch = Scratch::with_config(&format!(
        "target: {{environment: {environment}}}\ncontract: {contract}"
    ))?;
    scratch.write("openapi.yaml", returning(json!({"enum": ["a", "b"]})))?;
    Ok(scratch)
}

#[tokio::test]
async fn by_default_the_published_contract_is_held_against_the_running_app() -> Result<()> {
    let live = returning(json!({"$ref": "models.json"}));
    let target =
        Site::serving(vec![("/v1/spec", live), ("/v1/models.json", "enum: [a]".into())]).await?;
    let scratch = project(&target, "{}")?;
    let client = start(&scratch).await?;
    check_declarations(&client.tools())?;

    let report = client.call("diff_openapi", json!({})).await?;
    let change = &report["changes"][0];
    assert_eq!([&report["ruleset"], &report["breaking_count"]], [&json!("declared"), &json!(1)]);
    assert_eq!(change["witness"], json!({"value": "b", "valid_in": "old"}));
    assert_eq!(change["location"]["new"]["file"], format!("{}/v1/models.json", target.url));

    for (ruleset, verdict) in [("declared", "breaking"), ("wire", "non_breaking")] {
        let answer =
            client.call("classify_breaking", json!({"change": change, "ruleset": ruleset})).await?;
        assert_eq!([&answer["verdict"], &answer["kind"]], [verdict, "response_enum_narrowed"]);
    }
    let unknown = client.call("classify_breaking", json!({"change": {"kind": "renamed"}})).await?;
    assert_eq!(unknown["verdict"], "unknown");
    client.refusal("invalid_argument", "classify_breaking", json!({"change": {}})).await?;
    Ok(())
}

#[tokio::test]
async fn pages_cover_every_change_and_the_counts_cover_every_page() -> Result<()> {
    let scratch = Scratch::empty()?;
    let fields = |prefix: &str, count| {
        Value::from_iter((0..count).map(|it| (format!("{prefix}{it}"), json!({}))))
    };
    scratch.write("old.json", returning(json!({"properties": fields("old", 150)})))?;
    scratch.write("new.json", returning(json!({"properties": fields("new", 100)})))?;
    let client = start(&scratch).await?;

    let mut verdicts = Vec::new();
    let mut offset = json!(0);
    while !offset.is_null() {
        let arguments = json!({"spec_a": "old.json", "spec_b": "new.json", "offset": offset});
        let mut page = client.call("diff_openapi", arguments).await?;
        assert_eq!([&page["total"], &page["breaking_count"]], [250, 150]);
        verdicts
            .extend(page["changes"].as_array().unwrap().iter().map(|it| it["breaking"] == true));
        offset = page["next_offset"].take();
    }
    assert_eq!(verdicts, [vec![true; 150], vec![false; 100]].concat());

    let arguments = json!({"spec_a": "old.json", "spec_b": "new.json", "only_breaking": true, "offset": 148, "limit": 9});
    assert_eq!(
        client.call("diff_openapi", arguments).await?["changes"].as_array().unwrap().len(),
        2
    );
    Ok(())
}

#[tokio::test]
async fn nothing_is_fetched_from_beyond_the_target_and_the_allowed_urls() -> Result<()> {
    let other = Site::serving(vec![("/open/api.json", returning(json!({})))]).await?;
    let private = format!("{}/private/api.json", other.url);
    let pages = vec![("/moved", private.clone()), ("/refers", returning(json!({"$ref": private})))];
    let target = Site::serving(pages).await?;
    let scratch = project(&target, &format!("{{allowed_urls: ['{}/open']}}", other.url))?;
    let client = start(&scratch).await?;

    for address in [private, format!("{}/moved", target.url), format!("{}/refers", target.url)] {
        client.refusal("denied", "diff_openapi", json!({"spec_b": address})).await?;
    }
    assert_eq!(
        (other.requests.load(Ordering::SeqCst), scratch.ledger("denial").await?.len()),
        (0, 3)
    );

    client.call("diff_openapi", json!({"spec_b": format!("{}/open/api.json", other.url)})).await?;
    client.refusal("not_found", "diff_openapi", json!({})).await?;
    Ok(())
}

#[tokio::test]
async fn a_fetched_document_cannot_refer_to_a_local_file() -> Result<()> {
    let target = Site::serving(vec![("/v1/spec", returning(json!({"$ref": "a:b.json"})))]).await?;
    let scratch = project(&target, "{}")?;
    scratch.write("a:b.json", r#"{"enum": ["private"]}"#)?;
    start(&scratch).await?.refusal("denied", "diff_openapi", json!({})).await?;
    Ok(())
}

#[tokio::test]
async fn nothing_is_read_from_outside_the_root_or_from_its_secrets() -> Result<()> {
    let scratch = Scratch::empty()?;
    let document = returning(json!({}));
    let outside = scratch.home().join("api.json");
    std::fs::write(&outside, &document)?;
    for path in ["api.json", ".env", "kept/api.json"] {
        scratch.write(path, &document)?;
    }
    scratch.write("to_outside.json", returning(json!({"$ref": outside})))?;
    scratch.write("to_env.json", returning(json!({"$ref": "docs/../.env"})))?;
    std::os::unix::fs::symlink(&outside, scratch.root().join("out.json"))?;
    std::os::unix::fs::symlink(".env", scratch.root().join("env.json"))?;
    scratch.publish()?;
    let server = scratch.server(env!("CARGO_BIN_EXE_qarail-contract-mcp"));
    let client = server.args(["--state", "kept"]).start().await?;

    let against = |address: &str| json!({"spec_a": "api.json", "spec_b": address});
    assert_eq!(client.call("diff_openapi", against("HEAD:api.json")).await?["total"], 0);
    let files = "../missing.json out.json to_outside.json .env env.json to_env.json kept/api.json .git/config";
    let committed = "HEAD:.env HEAD:to_env.json HEAD:../api.json";
    for address in files.split(' ').chain(committed.split(' ')).chain(outside.to_str()) {
        client.refusal("denied", "diff_openapi", against(address)).await?;
    }
    client.refusal("not_found", "diff_openapi", against("--output=written:api.json")).await?;
    client.refusal("not_found", "diff_openapi", against("missing.json")).await?;
    Ok(())
}
