//! Pull requests, on a real Gitea.

use anyhow::Result;
use qarail_testkit::{Client, Gitea};
use serde_json::json;

use crate::vcs_server::pull_requests::{pull, pull_with, push_a_fix};
use crate::vcs_server::shop::{Shop, fails};

async fn pushed(gitea: &Gitea) -> Result<(Shop, Client)> {
    let shop = Shop::with_config("vcs: {backend: forgejo}")?;
    shop.git(&["remote", "set-url", "origin", &gitea.remote("shop/api")])?;
    shop.run("push --quiet origin main")?;
    gitea.await_first_push().await?;
    let fixer = push_a_fix(&shop, ("FORGEJO_TOKEN", &gitea.token)).await?;
    Ok((shop, fixer))
}

#[tokio::test]
async fn a_draft_cannot_be_merged_and_one_that_was_closed_is_not_opened_again() -> Result<()> {
    if !Gitea::is_installed() {
        return Ok(());
    }
    let gitea = Gitea::start().await?;
    let (_shop, fixer) = pushed(&gitea).await?;
    assert_eq!(fixer.call("open_pr", pull()).await?["draft"], true);
    gitea.call("PATCH", "/repos/shop/api", json!({"name": "renamed"})).await?;
    assert_eq!(fixer.call("open_pr", pull_with("title", "Round")).await?["existing"], true);

    let path = "/repos/shop/renamed/pulls/1";
    assert_eq!(gitea.get(path).await?["title"], "WIP: Round");
    let merge = gitea.call("POST", &format!("{path}/merge"), json!({"Do": "merge"})).await;
    assert_contains!(merge.unwrap_err().to_string(), "405");
    assert_eq!(fixer.call("pr_status", json!({})).await?["mergeable"], json!(null));

    gitea.call("PATCH", path, json!({"state": "closed"})).await?;
    fails(&fixer, ("open_pr", pull()), "conflict", "was closed").await
}

#[tokio::test]
async fn one_that_the_server_does_not_make_a_draft_is_closed_at_once() -> Result<()> {
    if !Gitea::is_installed() {
        return Ok(());
    }
    let settings = "[repository.pull-request]\nWORK_IN_PROGRESS_PREFIXES = Entwurf:\n";
    let gitea = Gitea::start_with(settings).await?;
    let (_shop, fixer) = pushed(&gitea).await?;
    fails(&fixer, ("open_pr", pull_with("base", "none")), "not_found", "none...fix/a").await?;
    fails(&fixer, ("open_pr", pull()), "conflict", "a draft, so it was closed again").await?;
    fails(&fixer, ("open_pr", pull()), "conflict", "was closed").await?;
    let pulls = gitea.get("/repos/shop/api/pulls?state=all").await?;
    assert_eq!([&pulls[0]["state"], &pulls[1]], [&json!("closed"), &json!(null)]);
    Ok(())
}
