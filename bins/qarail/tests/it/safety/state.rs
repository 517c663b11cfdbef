//! The store lasts, and one that has not is never taken for a new one.

use std::fs;
use std::path::Path;

use anyhow::Result;
use qarail_testkit::{Client, FrozenStore, Release, Scratch, command};
use serde_json::json;

use super::in_prose;
use crate::project::{assert_says, qarail};

fn repository() -> Result<Scratch> {
    let scratch = Scratch::with_config("")?.on_sqlite();
    scratch.publish()?;
    Ok(scratch)
}

async fn tracker(scratch: &Scratch) -> Result<Client> {
    scratch.server(env!("CARGO_BIN_EXE_qarail-tracker-mcp")).agent("SOLO").start().await
}

fn run_sql(scratch: &Scratch, sql: &str) -> Result<()> {
    let script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
    command::run(scratch.command("python3").args(["-c", script, ".git/qarail/qarail.db", sql]))
}

/// Puts the store of release 1 where that release kept it.
async fn put_first_store(checkout: &Path) -> Result<()> {
    let frozen = FrozenStore::on_sqlite(Release::First).await?;
    Ok(fs::rename(frozen.scratch().state_folder(), checkout.join(".qarail"))?)
}

#[tokio::test]
async fn git_clean_spares_it_and_every_worktree_finds_it() -> Result<()> {
    let scratch = repository()?;
    tracker(&scratch).await?.call("create_issue", in_prose("First")).await?;
    scratch.git(&["clean", "-fdx"])?;
    scratch.git(&["worktree", "add", "--quiet", "../other"])?;
    assert_says(&qarail(&scratch, "ticket new Second --root ../other")?.1, &["QA-2"]);
    Ok(())
}

#[tokio::test]
async fn the_store_of_release_1_moves_whole_even_if_many_come_for_it_at_once() -> Result<()> {
    let scratch = repository()?;
    put_first_store(&scratch.root()).await?;
    let before = qarail(&scratch, "ticket list --state .qarail")?;
    assert_says(&before.1, &["QA-1"]);

    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(qarail(&scratch, "ticket list").unwrap(), before));
        }
    });
    assert!(!scratch.root().join(".qarail").exists());
    assert_eq!(qarail(&scratch, "ledger verify")?.0, 0);
    assert_says(&qarail(&scratch, "ticket new Again --state .qarail")?.1, &["has moved to"]);
    Ok(())
}

#[tokio::test]
async fn of_the_stores_of_two_worktrees_neither_is_chosen() -> Result<()> {
    let scratch = repository()?;
    scratch.git(&["worktree", "add", "--quiet", "../other"])?;
    let checkouts = [scratch.root(), scratch.root().with_file_name("other")];
    for checkout in &checkouts {
        put_first_store(checkout).await?;
    }
    let (code, output) = qarail(&scratch, "ticket new A")?;
    assert_eq!(code, 2);
    assert_says(&output, &["several stores", "other/.qarail"]);
    assert!(checkouts.iter().all(|checkout| checkout.join(".qarail/qarail.db").exists()));
    Ok(())
}

#[tokio::test]
async fn a_store_that_is_deleted_or_emptied_stops_old_servers_and_new() -> Result<()> {
    for (is_deleted, cause) in [(true, "is gone"), (false, "has been emptied")] {
        let scratch = repository()?;
        let running = tracker(&scratch).await?;
        running.call("create_issue", in_prose("First")).await?;
        let file = scratch.state_folder().join("qarail.db");
        if is_deleted {
            fs::remove_dir_all(scratch.state_folder())?
        } else {
            fs::write(file, "")?
        }
        for server in [running, tracker(&scratch).await?] {
            let error = server.refusal("unavailable", "create_issue", in_prose("Second")).await?;
            assert_contains!(error["message"].to_string(), cause);
        }
    }
    Ok(())
}

#[tokio::test]
async fn a_running_server_stops_writing_once_a_newer_release_has_the_store() -> Result<()> {
    let scratch = repository()?;
    let running = tracker(&scratch).await?;
    running.call("create_issue", in_prose("First")).await?;
    run_sql(&scratch, "UPDATE meta SET value = '99' WHERE key = 'version'")?;
    let error = running.refusal("unavailable", "create_issue", in_prose("Second")).await?;
    assert_contains!(error["message"].to_string(), "format 99");
    Ok(())
}

#[tokio::test]
async fn a_damaged_ticket_is_named_and_hides_no_other() -> Result<()> {
    let scratch = repository()?;
    let tracker = tracker(&scratch).await?;
    for title in ["Total is wrong", "Total is late"] {
        tracker.call("create_issue", in_prose(title)).await?;
    }
    run_sql(&scratch, "UPDATE tickets SET body = '{' WHERE number = 1")?;
    let found = tracker.call("search", json!({"text": "total"})).await?;
    assert_eq!(
        (&found["issues"][0]["key"], &found["unreadable"]),
        (&json!("QA-2"), &json!(["QA-1"]))
    );
    let error = tracker.refusal("unavailable", "get_issue", json!({"key": "QA-1"})).await?;
    assert_contains!(error["message"].to_string(), "`QA-1`");
    tracker.call("create_issue", in_prose("Total is odd")).await?;
    Ok(())
}

#[test]
fn replaying_nothing_is_no_pass() -> Result<()> {
    let (code, output) = qarail(&repository()?, "replay --resolved")?;
    assert_eq!(code, 2);
    assert_says(&output, &["nothing was replayed"]);
    Ok(())
}
