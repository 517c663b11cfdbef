//! A person's work is never overwritten, deleted or published, and nor is another agent's.

use std::fs;

use anyhow::Result;
use serde_json::json;

use crate::vcs_server::shop::{Shop, commit, denial, fails, write};

const ORDERS: &str = "api/orders.py";

#[tokio::test]
async fn uncommitted_and_ignored_files_are_not_overwritten_or_deleted() -> Result<()> {
    let shop = Shop::new()?;
    shop.write(ORDERS, "before\n")?;
    let solo = shop.at_work("SOLO").await?;
    shop.write("README.md", "after\n")?;
    shop.write("dev.log", "ignored\n")?;
    write(&solo, "api/a.py", "agent's\n").await?;
    shop.write("api/a.py", "and then the person's\n")?;

    for path in [ORDERS, "README.md", "dev.log", "api/a.py"] {
        let content = shop.read(path)?;
        for (tool, arguments) in [
            ("write_file", json!({"path": path, "content": "x"})),
            ("edit_file", json!({"path": path, "old_string": content, "new_string": "x"})),
            ("delete_file", json!({"path": path})),
        ] {
            assert_eq!(denial(&solo, tool, arguments).await?, "persons_work", "{tool} of {path}");
        }
        assert_eq!(shop.read(path)?, content);
    }
    Ok(())
}

#[tokio::test]
async fn an_unpushed_commit_is_not_published() -> Result<()> {
    let shop = Shop::new()?;
    shop.run("switch --quiet --create wip")?;
    shop.commit_by_hand("api/wip.py", "not ready\n")?;
    let solo = shop.start("SOLO").await?;
    let made = solo.call("create_branch", json!({"name": "fix/a"})).await?;
    assert_contains!(made["warnings"].to_string(), "has not pushed");
    write(&solo, "api/a.py", "a\n").await?;
    commit(&solo).await?;
    shop.run("branch --quiet -D wip")?;
    assert_eq!(denial(&solo, "push", json!({})).await?, "persons_work");
    Ok(())
}

#[tokio::test]
async fn an_unpushed_commit_is_not_published_from_a_branch_that_was_made_by_hand() -> Result<()> {
    let shop = Shop::new()?;
    shop.commit_by_hand("api/wip.py", "not ready\n")?;
    shop.run("switch --quiet --create fix/a")?;
    let solo = shop.start("SOLO").await?;
    assert_eq!(denial(&solo, "push", json!({})).await?, "persons_work");
    shop.run("push --quiet origin main")?;
    solo.call("push", json!({})).await?;
    Ok(())
}

#[tokio::test]
async fn a_commit_takes_in_no_edit_and_no_new_file_of_the_persons() -> Result<()> {
    let shop = Shop::new()?;
    shop.write(ORDERS, "the person's\n")?;
    let solo = shop.at_work("SOLO").await?;
    shop.write("api/customers.csv", "Ada\n")?;
    write(&solo, "api/a.py", "a\n").await?;
    write(&solo, "api/b.py", "b\n").await?;
    shop.write("api/b.py", "b, and the person's\n")?;

    let named = json!({"message": "Fix", "paths": [ORDERS]});
    assert_eq!(denial(&solo, "commit", named).await?, "persons_work");
    let committed = solo.call("commit", json!({"message": "Fix", "paths": ["api"]})).await?;
    assert_eq!(committed["files"], json!(["api/a.py"]));
    fails(&solo, ("commit", json!({"message": "Fix"})), "conflict", "the tools did not make").await
}

#[tokio::test]
async fn a_commit_does_not_land_on_the_branch_that_another_agent_switched_to() -> Result<()> {
    let shop = Shop::new()?;
    let first = shop.at_work("SOLO").await?;
    write(&first, ORDERS, "first\n").await?;
    let second = shop.start("SOLO").await?;
    second.call("create_branch", json!({"name": "fix/b"})).await?;

    fails(&first, ("commit", json!({"message": "Fix"})), "conflict", "`fix/a` is not checked out")
        .await?;
    assert_eq!(denial(&second, "commit", json!({"message": "Fix"})).await?, "another_agents_file");
    let overwrite = json!({"path": ORDERS, "content": "second\n"});
    assert_eq!(denial(&second, "write_file", overwrite.clone()).await?, "another_agents_file");
    assert_eq!(
        denial(&shop.start("FIXER").await?, "write_file", overwrite).await?,
        "another_agents_file"
    );

    first.call("switch_branch", json!({"name": "fix/a"})).await?;
    assert_eq!(commit(&first).await?["branch"], "fix/a");
    Ok(())
}

#[tokio::test]
async fn what_read_file_had_to_alter_is_not_written_back() -> Result<()> {
    let shop = Shop::new()?;
    shop.write("api/latin.py", b"# caf\xe9\nA = 1\n")?;
    shop.run("add api")?;
    shop.commit_by_hand("api/settings.py", "PASSWORD = 'dev-pass-123'\nA = 1\n")?;
    let solo = shop.launch("SOLO").envs([("APP_PASSWORD", "dev-pass-123")]).start().await?;
    solo.call("create_branch", json!({"name": "fix/a"})).await?;

    for path in ["api/settings.py", "api/latin.py"] {
        let shown = solo.call("read_file", json!({"path": path})).await?["content"].take();
        for target in [path, "api/copy.py"] {
            let write_back = json!({"path": target, "content": shown});
            fails(&solo, ("write_file", write_back), "conflict", "in place of").await?;
        }
        solo.call("edit_file", json!({"path": path, "old_string": "A = 1", "new_string": "A = 2"}))
            .await?;
    }
    assert_eq!(fs::read(shop.root().join("api/latin.py"))?, b"# caf\xe9\nA = 2\n");
    write(&solo, "api/log.py", "MASK = '[redacted]'\n").await?;
    Ok(())
}

#[tokio::test]
async fn a_push_does_not_pass_over_the_repositorys_own_hook() -> Result<()> {
    let shop = Shop::new()?;
    let solo = shop.at_work("SOLO").await?;
    write(&solo, "api/a.py", "a\n").await?;
    commit(&solo).await?;
    shop.script(".git/hooks/pre-push", "exit 1")?;
    assert_eq!(denial(&solo, "push", json!({})).await?, "pre_push_hook");

    shop.write("qarail.yaml", "vcs: {skip_pre_push_hook: true}")?;
    let pushed = shop.start("SOLO").await?.call("push", json!({})).await?;
    assert_eq!(pushed["hooks_skipped"], json!(["pre-push"]));
    Ok(())
}

#[tokio::test]
async fn a_commit_that_cannot_be_recorded_afterwards_is_not_called_a_failure() -> Result<()> {
    let shop = Shop::with_config("vcs: {run_hooks: true}")?;
    if std::env::var_os(qarail_testkit::Scratch::POSTGRES).is_some() {
        return Ok(());
    }
    let solo = shop.at_work("SOLO").await?;
    write(&solo, "api/a.py", "a\n").await?;
    let drop_ledger =
        "import sqlite3; sqlite3.connect('.git/qarail/qarail.db').execute('DROP TABLE ledger')";
    shop.script(".git/hooks/post-commit", &format!("python3 -c \"{drop_ledger}\""))?;
    assert_eq!(commit(&solo).await?["sha"], shop.run("rev-parse HEAD")?);

    // With the store out of order, a write fails before it changes anything.
    assert!(write(&solo, "api/a.py", "b\n").await.is_err());
    assert_eq!(shop.read("api/a.py")?, "a\n");
    Ok(())
}
