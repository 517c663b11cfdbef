//! Repositories in the formats that Git 3.0 makes the default.

use std::fs;

use anyhow::Result;
use qarail_testkit::{Client, Scratch};
use serde_json::json;

use crate::project::{qarail, with_files};
use crate::vcs_server::shop::{commit, write};

const CONFIG: &str =
    "target: {layout: {backend: [api]}}\nagents: {SOLO: {policy: {require_proof: false}}}";

/// A published project whose repository and remote were made with `option`.
fn project(option: &str) -> Result<Scratch> {
    let scratch = with_files(&[("qarail.yaml", CONFIG), ("api/orders.py", "one\n")])?;
    scratch.git(&["init", "--quiet", option])?;
    scratch.git(&["init", "--quiet", option, "--bare", "../remote.git"])?;
    scratch.publish()?;
    Ok(scratch)
}

async fn start(scratch: &Scratch) -> Result<Client> {
    scratch.server(env!("CARGO_BIN_EXE_qarail-vcs-mcp")).agent("SOLO").start().await
}

#[tokio::test]
async fn work_in_a_sha_256_clone_is_pushed() -> Result<()> {
    let scratch = project("--object-format=sha256")?;
    let solo = start(&scratch).await?;
    solo.call("create_branch", json!({"name": "fix/a", "worktree": true})).await?;
    write(&solo, "api/orders.py", "two\n").await?;
    assert_contains!(solo.call("diff", json!({})).await?["patch"].to_string(), r"-one\n+two");
    let sha = commit(&solo).await?["sha"].take();
    assert_eq!(sha.as_str().unwrap().len(), 64);
    assert_eq!(solo.call("log", json!({})).await?["commits"][0]["sha"], sha);

    solo.call("push", json!({})).await?;
    assert_eq!(scratch.git(&["-C", "../remote.git", "rev-parse", "fix/a"])?, sha);
    let old = solo.call("read_file", json!({"path": "api/orders.py", "ref": "main"})).await?;
    assert_eq!(old["content"], "one\n");
    Ok(())
}

#[tokio::test]
async fn a_reftable_is_named_and_the_way_out_works() -> Result<()> {
    let scratch = project("--ref-format=reftable")?;
    let solo = start(&scratch).await?;
    let error = solo.refusal("unavailable", "create_branch", json!({"name": "fix/a"})).await?;
    assert_contains!(error["message"].to_string(), "refs in the format `reftable`");
    let way_out = "git clone --ref-format=files";
    assert_contains!(error["remediate"].to_string(), way_out);
    assert_contains!(qarail(&scratch, "doctor")?.1, way_out);

    fs::rename(scratch.root(), scratch.home().join("old"))?;
    fs::create_dir(scratch.root())?;
    scratch.git(&["clone", "--quiet", "--ref-format=files", "../remote.git", "."])?;
    start(&scratch).await?.call("create_branch", json!({"name": "fix/a"})).await?;
    Ok(())
}
