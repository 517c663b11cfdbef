//! The gate before a pull request, under the stock `FIXER`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use anyhow::Result;
use axum::Router;
use axum::http::StatusCode;
use qarail_config::Variables;
use qarail_context::{Context, Options};
use qarail_env_tools::{HttpRequest, Replay};
use qarail_tracker_tools::{CreateIssue, EmitEnvelope};
use serde_json::{from_value, json};

use crate::vcs_server::github::{GitHub, TOKEN};
use crate::vcs_server::shop::{Shop, commit, denial, write};

#[tokio::test]
async fn a_pull_request_needs_its_proof_and_carries_it() -> Result<()> {
    let github = GitHub::start().await?;
    let status = Arc::new(AtomicU16::new(500));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let answer = status.clone();
    let shop = Shop::with_whole_config(&format!(
        "target: {{layout: {{backend: [api]}}, environment: {{api_url: 'http://{}'}}}}\n\
         vcs: {{backend: github, api_url: '{}', repository: shop/api}}",
        listener.local_addr()?,
        github.data().api_url,
    ))?;
    let answer = async move || StatusCode::from_u16(answer.load(Ordering::SeqCst)).unwrap();
    tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());

    let options = Options::builder().root(shop.root()).state(shop.state()).agent("SOLO");
    let solo = Context::open(options.variables(Variables::default()).build())?;
    let request = json!({"method": "GET", "path": "/fixes #3 to @ada", "expect": {"status": 200}});
    let uri = solo.call(from_value::<HttpRequest>(request)?).await?.uri;
    let finding = json!({
        "domain": "api", "class": "bug", "severity": "major", "confidence": 1, "title": "It crashes",
        "summary": "It gives 500.", "evidence": [{"type": "test_output", "uri": uri}],
    });
    let id = solo.call(from_value::<EmitEnvelope>(finding)?).await?.envelope_id;
    solo.call(CreateIssue::builder().title("Crash").body("500").envelope_id(&id).build()).await?;
    let replay = async |answer| {
        status.store(answer, Ordering::SeqCst);
        solo.call(Replay::builder().envelope_id(&id).build()).await
    };

    let fixer = shop.launch("FIXER").envs([("GITHUB_TOKEN", TOKEN)]).start().await?;
    let pull = |ticket: &str| json!({"title": "Mend it", "body": "It crashed.", "ticket": ticket});
    fixer.call("create_branch", json!({"name": "fix/unbound"})).await?;
    write(&fixer, "api/a.py", "a\n").await?;
    commit(&fixer).await?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "require_proof");
    assert_eq!(denial(&fixer, "open_pr", pull(&shop.ticket(false).await?)).await?, "require_proof");

    fixer.call("create_branch", json!({"name": "fix/a", "ticket": "QA-1"})).await?;
    fixer.call("push", json!({})).await?;
    replay(500).await?;
    assert_eq!(denial(&fixer, "open_pr", pull("QA-1")).await?, "proof");
    assert!(github.data().pulls.is_empty());
    replay(200).await?;
    fixer.call("open_pr", pull("QA-1")).await?;
    let body = github.data().pulls[0]["body"].to_string();
    for part in ["deployment_not_verified", "qarail replay QA-1", "`GET /f\u{2060}ixes #3 to @ada`"]
    {
        assert_contains!(body, part);
    }

    write(&fixer, "api/a.py", "b\n").await?;
    commit(&fixer).await?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "proof");
    replay(200).await?;
    assert!(fixer.call("push", json!({})).await?["proof"].is_string());
    let pushed = shop.run("rev-parse --short=10 HEAD")?;
    assert_contains!(github.data().pulls[0]["body"].to_string(), &pushed);

    // Making the branch anew does not free it from its pull request.
    replay(500).await?;
    shop.run("switch --quiet main")?;
    shop.run("branch --quiet -D fix/a")?;
    fixer.call("create_branch", json!({"name": "fix/a", "from_ref": "origin/fix/a"})).await?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "proof");

    // The verdict names its check, so it stays back once that repeats a restricted title.
    let finding = json!({
        "domain": "security", "class": "bug", "severity": "major", "confidence": 1,
        "title": "GET /fixes #3 to @ada", "summary": "Anyone may.",
    });
    solo.call(from_value::<EmitEnvelope>(finding)?).await?;
    replay(200).await?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "restricted_ticket");
    github.finish()
}
