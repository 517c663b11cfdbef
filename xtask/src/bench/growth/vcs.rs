//! The vcs tools on many files and many branches.

use anyhow::Result;
use qarail_testkit::{Programs, Scratch, Server};
use serde_json::json;

use super::{Case, Cost, Session, call, repeat};

pub(super) const CASES: &[Case] = &[
    ("uncommitted writes", 200, writes),
    ("`status` and `diff` of changed files in one folder", 1_000, diff),
    ("`commit` and `push` of changed files", 1_000, commit),
    ("`list_branches` as a reader", 30, branches),
];

pub(super) fn path(file: usize) -> String {
    format!("src/file{file}.py")
}

/// A project of `files`, and a server that is on a branch of it.
pub(super) fn at_work(programs: &Programs, files: usize) -> Result<(Scratch, Session)> {
    let scratch = Scratch::with_config("version: 1")?;
    for file in 0..files {
        scratch.write(path(file), format!("OLD = {file}\n"))?;
    }
    scratch.publish()?;
    let mut server = Session::start(&scratch, &programs.server(Server::Vcs), "SOLO")?;
    call(&mut server, "create_branch", json!({"name": "fix/a"}))?;
    Ok((scratch, server))
}

pub(super) fn with_changes(programs: &Programs, files: usize) -> Result<(Scratch, Session)> {
    let (scratch, server) = at_work(programs, files)?;
    for file in 0..files {
        scratch.write(path(file), format!("CHANGED = {file}\n"))?;
    }
    Ok((scratch, server))
}

fn writes(programs: &Programs, files: usize) -> Result<Cost> {
    let (_scratch, mut server) = at_work(programs, 1)?;
    Cost::of_calls(&mut server, |server| {
        for file in 0..files {
            call(server, "write_file", json!({"path": path(file), "content": "NEW = 1\n"}))?;
        }
        Ok(())
    })
}

fn diff(programs: &Programs, files: usize) -> Result<Cost> {
    let (_scratch, mut server) = with_changes(programs, files)?;
    Cost::of_calls(&mut server, |server| {
        call(server, "status", json!({}))?;
        call(server, "diff", json!({}))
    })
}

fn commit(programs: &Programs, files: usize) -> Result<Cost> {
    let (_scratch, mut server) = with_changes(programs, files)?;
    let paths: Vec<_> = (0..files).map(path).collect();
    Cost::of_calls(&mut server, |server| {
        call(server, "commit", json!({"message": "Change all", "paths": paths}))?;
        call(server, "push", json!({}))
    })
}

fn branches(programs: &Programs, count: usize) -> Result<Cost> {
    let (scratch, mut server) = at_work(programs, 1)?;
    scratch.git(&["commit", "--quiet", "--allow-empty", "--message", "Unpublished"])?;
    for branch in 0..count {
        let arguments = json!({"name": format!("fix/{branch}"), "from_ref": "HEAD"});
        call(&mut server, "create_branch", arguments)?;
    }
    let mut reader = Session::start(&scratch, &programs.server(Server::Vcs), "READER")?;
    Cost::of_calls(&mut reader, |reader| repeat(reader, 20, "list_branches", json!({})))
}
