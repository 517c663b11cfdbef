//! `qarail doctor`

use std::collections::HashMap;

use anyhow::Result;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use qarail_testkit::trackers::{Backend, Fault, Rig};
use qarail_testkit::{Gitea, Scratch};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::project::{contents, qarail, shop, with_files};

const SECRET: &str = "correct-horse-42";

/// Each check as `status: detail; next`. No file may change, and the exit code must follow.
async fn doctor(scratch: &Scratch, variables: &[(&str, &str)]) -> Result<HashMap<String, String>> {
    let before = contents(&scratch.root())?;
    let mut command = tokio::process::Command::from(scratch.command(env!("CARGO_BIN_EXE_qarail")));
    let output = command.envs(variables.to_vec()).args(["doctor", "--json"]).output().await?;
    assert_eq!(contents(&scratch.root())?, before);
    assert!(!scratch.root().join(".qarail").exists());

    let mut checks = HashMap::new();
    for line in String::from_utf8(output.stdout)?.lines() {
        assert_lacks!(line, SECRET);
        assert_lacks!(line, "ask the operator");
        let check: Value = serde_json::from_str(line)?;
        let [name, status, detail, next] = ["check", "status", "detail", "next"]
            .map(|key| check[key].as_str().unwrap_or_default());
        assert_eq!(matches!(status, "warn" | "fail"), !next.is_empty(), "{line}");
        checks.insert(name.to_owned(), format!("{status}: {detail}; {next}"));
    }
    let has_failed = checks.values().any(|check| check.starts_with("fail"));
    assert_eq!((checks.len(), output.status.code()), (10, Some(has_failed.into())), "{checks:#?}");
    Ok(checks)
}

#[track_caller]
fn expect(check: &str, status: &str, words: &str) {
    assert!(check.starts_with(status), "{check}");
    assert_contains!(check, words);
}

/// Stands in for an application, and for a repository on GitHub.
async fn serve() -> Result<String> {
    let answer =
        |is_known, reply| if is_known { Ok(Json(reply)) } else { Err(StatusCode::UNAUTHORIZED) };
    let login = move |Json(account): Json<Value>| async move {
        answer(account["password"] == SECRET, json!({"access_token": "a-token-of-the-app"}))
    };
    let pulls = move |headers: HeaderMap| async move {
        answer(headers["authorization"] == format!("Bearer {SECRET}"), json!([]))
    };
    let routes = Router::new()
        .route("/login", post(login))
        .route("/repos/shop/api", get(async || Json(json!({"permissions": {"push": true}}))))
        .route("/repos/shop/api/pulls", get(pulls));
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(url)
}

#[tokio::test]
async fn what_is_not_set_up_is_no_failure() -> Result<()> {
    let scratch = Scratch::empty()?;
    let checks = doctor(&scratch, &[]).await?;
    expect(&checks["config"], "warn", "qarail init");
    expect(&checks["git"], "warn", "git init");
    expect(&checks["spec"], "warn", "target.layout.spec");
    expect(&checks["tracker"], "ok", "`QA` and `SEC`");

    let (code, text) = qarail(&scratch, "doctor")?;
    assert_eq!(code, 0, "{text}");
    assert_contains!(text, "\n               next: run `qarail init`\n");
    assert_eq!(qarail(&scratch, "doctor --root nowhere")?.0, 2);
    Ok(())
}

#[tokio::test]
async fn the_shop_after_init_on_a_machine_with_no_docker() -> Result<()> {
    let shop = shop()?;
    qarail(&shop, "init")?;
    let no_docker = [("QAAS_DOCKER_BIN", "no-such-docker")];
    let checks = doctor(&shop, &no_docker).await?;
    expect(&checks["config"], "ok", "qarail.yaml");
    expect(&checks["git"], "ok", "`main`");
    expect(&checks["spec"], "ok", "operations");
    expect(&checks["docker"], "fail", "install Docker");
    expect(&checks["compose"], "skip", "Docker");
    expect(&checks["login"], "warn", "mode: login");

    shop.write("qarail.schema.json", "{}")?;
    std::fs::remove_dir_all(shop.remote())?;
    let checks = doctor(&shop, &no_docker).await?;
    expect(&checks["config"], "warn", "qarail schema >");
    expect(&checks["git"], "fail", "the remote's address");
    Ok(())
}

#[tokio::test]
async fn a_fault_in_a_file_comes_with_its_place() -> Result<()> {
    let outside = "openapi: 3.1.0\npaths: {/a: {$ref: '../home/.gitconfig'}}";
    for (config, check, status, words) in [
        ("version: 1\ntraget:", "config", "fail", "line 2"),
        ("traget:", "git", "skip", "configuration"),
        ("target: {layout: {backend: [apy]}}", "config", "warn", "`apy`"),
        ("target: {layout: {spec: gone.yaml}}", "spec", "fail", "gone.yaml"),
        ("target: {layout: {spec: torn.yaml}}", "spec", "fail", "torn.yaml:"),
        ("target: {layout: {spec: outside.yaml}}", "spec", "fail", "outside the project"),
        ("tracker: {backend: jira}", "tracker", "fail", "JIRA_API_TOKEN"),
    ] {
        let specs = [("torn.yaml", "openapi: [\n"), ("outside.yaml", outside)];
        let scratch = with_files(&specs)?;
        scratch.write("qarail.yaml", config)?;
        expect(&doctor(&scratch, &[]).await?[check], status, words);
    }
    Ok(())
}

#[tokio::test]
async fn each_role_logs_in() -> Result<()> {
    let roles = "{a: {username: a, password_env: A}, b: {username: b, password_env: B}}";
    let scratch = Scratch::with_config(&format!(
        "target:\n  environment: {{api_url: '{}'}}\n  \
         auth: {{mode: login, login_endpoint: /login, roles: {roles}}}",
        serve().await?
    ))?;
    let checks = doctor(&scratch, &[("A", SECRET), ("B", SECRET)]).await?;
    expect(&checks["app"], "warn", "`/health` with status 404");
    expect(&checks["login"], "ok", "`a`, `b`");
    expect(&doctor(&scratch, &[("A", SECRET)]).await?["login"], "fail", "set in `B`");
    let checks = doctor(&scratch, &[("A", SECRET), ("B", "wrong")]).await?;
    expect(&checks["login"], "fail", "`b`: the status is 401");
    Ok(())
}

#[tokio::test]
async fn what_was_not_tried_is_not_ok() -> Result<()> {
    let auth = "auth: {mode: token, token_env: A}";
    let scratch =
        Scratch::with_config(&format!("target: {{environment: {{start: [a]}}, {auth}}}"))?;
    let checks = doctor(&scratch, &[("A", SECRET)]).await?;
    expect(&checks["app"], "skip", "qarail init --try");
    expect(&checks["login"], "skip", "only a call");

    let environment = format!("{{api_url: '{}', health_path: /repos/shop/api}}", serve().await?);
    scratch.write("qarail.yaml", format!("target: {{environment: {environment}, {auth}}}"))?;
    let checks = doctor(&scratch, &[("A", SECRET)]).await?;
    expect(&checks["app"], "ok", "status 200");
    expect(&checks["login"], "skip", "only a call");
    Ok(())
}

#[tokio::test]
async fn the_forge_is_read_with_its_token() -> Result<()> {
    let url = serve().await?;
    let config = format!("vcs: {{backend: github, repository: shop/api, api_url: '{url}'}}");
    let scratch = Scratch::with_config(&config)?;
    scratch.publish()?;
    expect(&doctor(&scratch, &[("GITHUB_TOKEN", SECRET)]).await?["forge"], "ok", "127.0.0.1");
    let checks = doctor(&scratch, &[("GITHUB_TOKEN", "expired")]).await?;
    expect(&checks["forge"], "fail", "get a fresh token in `GITHUB_TOKEN`, or run");
    Ok(())
}

#[tokio::test]
async fn a_hosted_tracker_is_searched() -> Result<()> {
    for backend in Backend::hosted() {
        let rig = Rig::new(backend).await?;
        let checks = doctor(&rig.scratch, &Rig::VARIABLES).await?;
        expect(&checks["tracker"], "ok", backend.restricted_project());
        for method in ["GET", "POST"] {
            rig.fake.fail(9, method, "", Fault::status(401));
        }
        expect(&doctor(&rig.scratch, &Rig::VARIABLES).await?["tracker"], "fail", "TOKEN");
    }
    Ok(())
}

#[tokio::test]
async fn what_would_stop_filing_or_opening_on_gitea_fails() -> Result<()> {
    if !Gitea::is_installed() {
        return Ok(());
    }
    let gitea = Gitea::start().await?;
    let tracker = "tracker: {backend: gitea, project: shop/api, security_project: shop/vault}";
    let scratch = Scratch::with_config(&format!("vcs: {{backend: gitea}}\n{tracker}"))?;
    scratch.publish()?;
    scratch.git(&["remote", "set-url", "origin", &gitea.remote("shop/api")])?;
    let with_token = async |token: &str| doctor(&scratch, &[("GITEA_TOKEN", token)]).await;
    expect(&with_token(&gitea.token).await?["forge"], "fail", "no commits yet");
    scratch.git(&["push", "--quiet", "origin", "main"])?;

    let reader = gitea.add_user("reader", "read:issue,read:repository")?;
    gitea
        .call("PUT", "/repos/shop/api/collaborators/reader", json!({"permission": "write"}))
        .await?;
    gitea.await_first_push().await?;
    let checks = with_token(&gitea.token).await?;
    expect(&checks["tracker"], "ok", "`shop/api` and `shop/vault`");
    expect(&checks["forge"], "ok", "`shop/api` on 127.0.0.1");
    gitea
        .call("PUT", "/repos/shop/vault/collaborators/reader", json!({"permission": "write"}))
        .await?;
    let checks = with_token(&reader).await?;
    expect(&checks["tracker"], "fail", "write:issue");
    expect(&checks["forge"], "fail", "write:repository");
    assert_eq!(gitea.get("/repos/shop/api/issues?state=all").await?, json!([]));

    gitea.call("PATCH", "/repos/shop/vault", json!({"private": false})).await?;
    expect(&with_token(&gitea.token).await?["tracker"], "fail", "not a private repository");
    gitea.call("PATCH", "/repos/shop/api", json!({"archived": true})).await?;
    expect(&with_token(&gitea.token).await?["forge"], "fail", "is archived");

    let as_github =
        format!("tracker: {{backend: github, project: shop/api, api_url: '{}/api/v1'}}", gitea.url);
    scratch.write("qarail.yaml", as_github)?;
    expect(
        &doctor(&scratch, &[("GITHUB_TOKEN", &gitea.token)]).await?["tracker"],
        "fail",
        "`backend: gitea`",
    );
    Ok(())
}

#[tokio::test]
async fn what_would_stop_filing_or_opening_on_gitlab_or_jira_fails() -> Result<()> {
    let rig = Rig::new(Backend::GitLab).await?;
    let vcs =
        format!("vcs: {{backend: gitlab, repository: shop/web/api, api_url: '{}'}}", rig.fake.url);
    rig.scratch.write("qarail.yaml", rig.scratch.read("qarail.yaml")? + &vcs)?;
    rig.scratch.publish()?;
    expect(&doctor(&rig.scratch, &Rig::VARIABLES).await?["forge"], "ok", "shop/web/api");
    rig.fake.site().takes_labels = false;
    let checks = doctor(&rig.scratch, &Rig::VARIABLES).await?;
    expect(&checks["tracker"], "warn", "may not set labels");
    expect(&checks["forge"], "fail", "Developer");
    rig.fake.site().scopes = vec!["read_api"];
    expect(&doctor(&rig.scratch, &Rig::VARIABLES).await?["tracker"], "fail", "scope `api`");

    let rig = Rig::new(Backend::Jira).await?;
    rig.fake.site().fields = vec![json!({"fieldId": "duedate", "name": "Due", "required": true})];
    expect(&doctor(&rig.scratch, &Rig::VARIABLES).await?["tracker"], "fail", "duedate (Due)");
    Ok(())
}
