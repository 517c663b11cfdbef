//! `sync_branch`

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use qarail_testkit::Client;
use serde_json::json;

use crate::vcs_server::shop::{Shop, commit, fails, write};
use crate::vcs_server::worktrees::{in_worktree, push_from_elsewhere};

const ORDERS: &str = "api/orders.py";

async fn with_one_commit(shop: &Shop) -> Result<(Client, PathBuf)> {
    let (fixer, path) = in_worktree(shop, "FIXER", "fix/a").await?;
    write(&fixer, ORDERS, "one\nmine\nthree\n").await?;
    commit(&fixer).await?;
    Ok((fixer, path))
}

/// An agent in the shared checkout, whose merge has a conflict in `ORDERS`.
async fn in_conflict(shop: &Shop, agent: &str) -> Result<Client> {
    let client = shop.at_work(agent).await?;
    write(&client, ORDERS, "mine\n").await?;
    commit(&client).await?;
    push_from_elsewhere(shop, ORDERS, "theirs\n")?;
    client.call("sync_branch", json!({})).await?;
    Ok(client)
}

#[tokio::test]
async fn what_the_default_branch_changed_costs_the_agent_nothing() -> Result<()> {
    let shop = Shop::new()?;
    let (fixer, path) = with_one_commit(&shop).await?;
    push_from_elsewhere(&shop, "api/auth.py", &"line\n".repeat(500))?;
    assert_eq!(fixer.call("sync_branch", json!({})).await?["merged"], true);
    assert_eq!(fs::read_to_string(path.join("api/auth.py"))?.len(), 2500);

    let status = fixer.call("status", json!({})).await?;
    assert_eq!([&status["clean"], &status["budget"]["lines"]], [&json!(true), &json!(2)]);
    assert_eq!(fixer.call("sync_branch", json!({})).await?["sha"], status["sha"]);
    assert_eq!(fixer.call("push", json!({})).await?["commits"], 2);
    Ok(())
}

#[tokio::test]
async fn a_branch_with_no_work_moves_forward_and_keeps_its_worktree() -> Result<()> {
    let shop = Shop::new()?;
    let (fixer, path) = in_worktree(&shop, "FIXER", "fix/a").await?;
    push_from_elsewhere(&shop, "api/new.py", "new\n")?;
    assert_eq!(
        fixer.call("sync_branch", json!({})).await?["sha"],
        shop.run_remote("rev-parse main")?
    );
    assert!(path.join("api/new.py").exists());
    Ok(())
}

#[tokio::test]
async fn a_conflict_is_named_and_resolved_through_the_tools() -> Result<()> {
    let shop = Shop::new()?;
    let (fixer, _) = with_one_commit(&shop).await?;
    push_from_elsewhere(&shop, ORDERS, "one\ntheirs\nthree\n")?;
    push_from_elsewhere(&shop, "api/auth.py", "theirs\n")?;
    assert_eq!(fixer.call("sync_branch", json!({})).await?["conflicts"], json!([ORDERS]));
    fails(&fixer, ("commit", json!({"message": "Merge"})), "conflict", ORDERS).await?;

    write(&fixer, ORDERS, "one\nmine and theirs\nthree\n").await?;
    commit(&fixer).await?;
    let status = fixer.call("status", json!({})).await?;
    assert_eq!([&status["clean"], &status["operation"]], [&json!(true), &json!(null)]);
    assert_eq!(shop.run("diff --name-only origin/main fix/a")?, ORDERS);
    fixer.call("push", json!({})).await?;
    Ok(())
}

#[tokio::test]
async fn a_conflict_that_was_resolved_in_an_editor_has_to_be_named() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = in_conflict(&shop, "FIXER").await?;
    shop.write(ORDERS, "both\n")?;

    let folder = json!({"message": "Merge", "paths": ["api"]});
    fails(&fixer, ("commit", folder), "conflict", "name it in `paths`").await?;
    fixer.call("commit", json!({"message": "Merge", "paths": [ORDERS]})).await?;
    Ok(())
}

#[tokio::test]
async fn a_conflict_in_a_shared_checkout_can_be_resolved_with_the_old_content() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = in_conflict(&shop, "FIXER").await?;
    write(&fixer, ORDERS, "mine\n").await?;
    commit(&fixer).await?;
    assert_eq!(shop.run("status --short")?, "");
    assert_eq!(shop.run("rev-parse HEAD^2")?, shop.run_remote("rev-parse main")?);
    Ok(())
}

#[tokio::test]
async fn a_merge_can_be_given_up_and_never_begins_over_uncommitted_work() -> Result<()> {
    let shop = Shop::new()?;
    let (fixer, path) = with_one_commit(&shop).await?;
    push_from_elsewhere(&shop, ORDERS, "theirs\n")?;
    fixer.call("sync_branch", json!({})).await?;
    assert_eq!(fixer.call("sync_branch", json!({"abort": true})).await?["conflicts"], json!([]));
    assert_eq!(fs::read_to_string(path.join(ORDERS))?, "one\nmine\nthree\n");

    write(&fixer, ORDERS, "more\n").await?;
    fails(&fixer, ("sync_branch", json!({})), "conflict", "uncommitted").await
}

#[tokio::test]
async fn what_a_person_stages_during_a_merge_is_neither_committed_nor_lost() -> Result<()> {
    let shop = Shop::new()?;
    let solo = in_conflict(&shop, "SOLO").await?;
    write(&solo, ORDERS, "both\n").await?;
    shop.write("notes.txt", "private\n")?;
    shop.run("add notes.txt")?;

    fails(&solo, ("commit", json!({"message": "Merge"})), "denied", "notes.txt").await?;
    fails(&solo, ("sync_branch", json!({"abort": true})), "denied", "notes.txt").await
}
