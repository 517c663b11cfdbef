//! Branches in worktrees of their own.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use qarail_testkit::{Client, text};
use serde_json::json;

use crate::vcs_server::shop::{Shop, commit, denial, fails, write};

/// `agent` in a new worktree for `branch`, and the top of that.
pub(crate) async fn in_worktree(
    shop: &Shop,
    agent: &str,
    branch: &str,
) -> Result<(Client, PathBuf)> {
    let client = shop.start(agent).await?;
    let made = client.call("create_branch", json!({"name": branch, "worktree": true})).await?;
    Ok((client, text(&made["path"])?.into()))
}

/// Someone else pushes a commit to `main`. This checkout has not fetched it.
pub(crate) fn push_from_elsewhere(shop: &Shop, path: &str, content: &str) -> Result<()> {
    if !shop.home().join("other").exists() {
        shop.run("clone --quiet ../remote.git ../home/other")?;
    }
    shop.write(format!("../home/other/{path}"), content)?;
    for command in ["add --all", "commit --quiet --message Other", "push --quiet"] {
        shop.run(&format!("-C ../home/other {command}"))?;
    }
    Ok(())
}

#[tokio::test]
async fn a_worktree_starts_from_the_remote_and_leaves_the_checkout_alone() -> Result<()> {
    let shop = Shop::new()?;
    shop.commit_by_hand("api/wip.py", "mine\n")?;
    shop.write("api/orders.py", "half done\n")?;
    push_from_elsewhere(&shop, "api/new.py", "new\n")?;

    let (fixer, path) = in_worktree(&shop, "FIXER", "fix/a").await?;
    assert!(path.join("api/new.py").exists() && !path.join("api/wip.py").exists());
    write(&fixer, "api/orders.py", "fixed\n").await?;
    fs::write(path.join("api/by_editor.py"), "too\n")?;
    assert_eq!(commit(&fixer).await?["files"], json!(["api/by_editor.py", "api/orders.py"]));
    assert_eq!(fixer.call("push", json!({})).await?["commits"], 1);
    assert_eq!(shop.run("status --short")?.trim(), "M api/orders.py");
    assert_eq!(shop.run("branch --show-current")?, "main");
    Ok(())
}

#[tokio::test]
async fn branch_finds_a_worktree_whoever_made_it() -> Result<()> {
    let shop = Shop::new()?;
    shop.run("worktree add --quiet -b fix/b ../home/b")?;
    let fixer = shop.start("FIXER").await?;
    fixer
        .call("write_file", json!({"path": "api/b.py", "content": "b\n", "branch": "fix/b"}))
        .await?;
    assert_eq!(
        fixer.call("read_file", json!({"path": "api/b.py", "branch": "fix/b"})).await?["content"],
        "b\n"
    );
    assert_eq!(fixer.call("status", json!({"branch": "fix/b"})).await?["total"], 1);
    fixer.call("commit", json!({"message": "B", "branch": "fix/b"})).await?;
    assert!(!shop.has("api/b.py"));
    fails(&fixer, ("switch_branch", json!({"name": "fix/b"})), "conflict", "another worktree")
        .await?;
    fails(&fixer, ("status", json!({"branch": "fix/none"})), "not_found", "no branch").await
}

#[tokio::test]
async fn a_server_in_a_worktree_shares_the_tickets() -> Result<()> {
    let shop = Shop::new()?;
    let secret = shop.ticket(true).await?;
    shop.run("worktree add --quiet --detach ../home/b")?;
    let fixer = shop.launch("FIXER").args(["--root", "../home/b"]).start().await?;
    let made = fixer.call("create_branch", json!({"name": "fix/b", "ticket": secret})).await?;
    assert_eq!(made["restricted"], true);
    Ok(())
}

#[tokio::test]
async fn each_worktree_has_a_lock_of_its_own() -> Result<()> {
    let shop = Shop::new()?;
    let (fixer, path) = in_worktree(&shop, "FIXER", "fix/a").await?;
    let _lock = qarail_repo::Repo::open(&shop.root(), Default::default())?.lock().await?;
    write(&fixer, "api/a.py", "a\n").await?;
    assert!(path.join("api/a.py").exists());
    Ok(())
}

#[tokio::test]
async fn a_worktree_that_was_deleted_by_hand_is_named_and_can_be_made_again() -> Result<()> {
    let shop = Shop::new()?;
    let (fixer, path) = in_worktree(&shop, "FIXER", "fix/a").await?;
    write(&fixer, "api/a.py", "a\n").await?;
    commit(&fixer).await?;
    fs::remove_dir_all(&path)?;

    let again = json!({"path": "api/a.py", "content": "b\n"});
    fails(&fixer, ("write_file", again), "conflict", "has been deleted").await?;
    fixer.call("switch_branch", json!({"name": "fix/a", "worktree": true})).await?;
    assert_eq!(fs::read_to_string(path.join("api/a.py"))?, "a\n");
    Ok(())
}

#[tokio::test]
async fn a_worktree_goes_once_it_is_merged_and_holds_no_work() -> Result<()> {
    let shop = Shop::new()?;
    let (_, untouched) = in_worktree(&shop, "FIXER", "fix/untouched").await?;
    let (fixer, path) = in_worktree(&shop, "FIXER", "fix/a").await?;
    write(&fixer, "api/a.py", "a\n").await?;
    commit(&fixer).await?;
    push_from_elsewhere(&shop, "api/a.py", "a\n")?;

    fs::write(path.join("notes.txt"), "not committed")?;
    in_worktree(&shop, "FIXER", "fix/b").await?;
    assert!(path.exists());
    fs::remove_file(path.join("notes.txt"))?;
    in_worktree(&shop, "FIXER", "fix/c").await?;
    assert!(!path.exists() && untouched.exists());
    Ok(())
}

#[tokio::test]
async fn another_worktree_cannot_be_read_through_the_checkout() -> Result<()> {
    let shop = Shop::new()?;
    in_worktree(&shop, "FIXER", "fix/a").await?;
    let path = json!({"path": ".qarail-worktrees/fix-a/README.md"});
    assert_eq!(denial(&shop.start("READER").await?, "read_file", path).await?, "never_read");
    Ok(())
}

#[tokio::test]
async fn a_squash_is_seen_although_the_default_branch_changed_the_same_file() -> Result<()> {
    let shop = Shop::new()?;
    let (fixer, path) = in_worktree(&shop, "FIXER", "fix/a").await?;
    write(&fixer, "api/orders.py", "mine\ntwo\nthree\n").await?;
    commit(&fixer).await?;
    push_from_elsewhere(&shop, "api/orders.py", "mine\ntwo\ntheirs\n")?;
    fixer.call("sync_branch", json!({})).await?;
    assert!(!path.exists());
    Ok(())
}

#[tokio::test]
async fn a_branch_that_the_person_holds_is_not_taken_over() -> Result<()> {
    let shop = Shop::new()?;
    shop.run("switch --quiet --create fix/mine")?;
    let switch = json!({"name": "fix/mine", "worktree": true});
    fails(
        &shop.start("FIXER").await?,
        ("switch_branch", switch),
        "conflict",
        "person's own checkout",
    )
    .await
}
