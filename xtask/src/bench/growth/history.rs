//! The vcs tools on long histories and long files.

use std::fmt::Write;
use std::fs::{self, File};

use anyhow::{Result, ensure};
use qarail_testkit::{Programs, Scratch, command};
use serde_json::json;

use super::vcs::{at_work, path, with_changes};
use super::{Case, Cost, call, repeat};

pub(super) const CASES: &[Case] = &[
    ("`log`: commits", 2_000, log),
    ("`read_file`: lines", 100_000, read),
    ("`edit_file`: lines, all replaced", 3_000, edit),
    ("`sync_branch`: commits behind", 500, sync),
    ("`sync_branch`: conflicts", 100, conflicts),
    ("`push` and `open_pr`: commits", 90, push),
    ("`list_changed_files`, `switch_branch`, `delete_file`: files", 500, changed_files),
];

/// Adds `count` commits to `branch`, each of which changes one of a hundred files.
fn add_commits(scratch: &Scratch, branch: &str, count: usize) -> Result<()> {
    let mut stream = format!("reset refs/heads/{branch}\nfrom refs/heads/{branch}^0\n");
    for number in 0..count {
        writeln!(stream, "commit refs/heads/{branch}")?;
        writeln!(stream, "committer Pat <pat@shop.test> {} +0000", 1_700_000_000 + number)?;
        writeln!(stream, "data <<END\nChange {number}\nEND")?;
        writeln!(stream, "M 644 inline lib/part{}.py", number % 100)?;
        writeln!(stream, "data <<END\nNUMBER = {number}\nEND")?;
    }
    let file = scratch.home().join("commits");
    fs::write(&file, stream)?;
    command::output(
        scratch.command("git").args(["fast-import", "--quiet"]).stdin(File::open(file)?),
    )?;
    Ok(())
}

/// Only the first commit has the path, so git has to look at them all.
fn log(programs: &Programs, commits: usize) -> Result<Cost> {
    let (scratch, mut server) = at_work(programs, 1)?;
    add_commits(&scratch, "main", commits)?;
    Cost::of_calls(&mut server, |server| {
        repeat(server, 3, "log", json!({"ref": "main", "offset": commits - 200, "limit": 200}))?;
        repeat(server, 3, "log", json!({"ref": "main", "path": "src"}))
    })
}

fn lines(count: usize) -> String {
    (0..count).map(|line| format!("OLD_{line} = 1\n")).collect()
}

fn read(programs: &Programs, count: usize) -> Result<Cost> {
    let (scratch, mut server) = at_work(programs, 1)?;
    scratch.write("src/file0.py", lines(count))?;
    scratch.git(&["commit", "--quiet", "--all", "--message", "Lengthen"])?;
    Cost::of_calls(&mut server, |server| {
        repeat(server, 5, "read_file", json!({"path": "src/file0.py", "start_line": count / 2}))?;
        repeat(server, 5, "read_file", json!({"path": "src/file0.py", "ref": "HEAD"}))
    })
}

fn edit(programs: &Programs, count: usize) -> Result<Cost> {
    let (_scratch, mut server) = at_work(programs, 1)?;
    let path = path(0);
    call(&mut server, "write_file", json!({"path": path, "content": lines(count)}))?;
    call(&mut server, "commit", json!({"message": "Lengthen"}))?;
    Cost::of_calls(&mut server, |server| {
        for (old, new) in [("OLD", "NEW"), ("NEW", "OLD")].repeat(15) {
            let edit =
                json!({"path": path, "old_string": old, "new_string": new, "replace_all": true});
            call(server, "edit_file", edit)?;
        }
        Ok(())
    })
}

fn sync(programs: &Programs, commits: usize) -> Result<Cost> {
    let (scratch, mut server) = with_changes(programs, 1)?;
    call(&mut server, "commit", json!({"message": "Change", "paths": ["src"]}))?;
    add_commits(&scratch, "main", commits)?;
    scratch.git(&["push", "--quiet", "origin", "main"])?;
    Cost::of_calls(&mut server, |server| call(server, "sync_branch", json!({})))
}

fn conflicts(programs: &Programs, files: usize) -> Result<Cost> {
    let (scratch, mut server) = with_changes(programs, files)?;
    call(&mut server, "commit", json!({"message": "Change all", "paths": ["src"]}))?;
    scratch.git(&["switch", "--quiet", "main"])?;
    let paths: Vec<_> = (0..files).map(path).collect();
    let write_all = |content| -> Result<()> {
        for path in &paths {
            scratch.write(path, content)?;
        }
        Ok(())
    };
    write_all("THEIRS = 1\n")?;
    scratch.git(&["commit", "--quiet", "--all", "--message", "Change all too"])?;
    scratch.git(&["push", "--quiet"])?;
    scratch.git(&["switch", "--quiet", "fix/a"])?;
    Cost::of_calls(&mut server, |server| {
        let synced = call(server, "sync_branch", json!({}))?;
        ensure!(synced["conflicts"][0].is_string(), "nothing conflicts: {synced}");
        write_all("BOTH = 1\n")?;
        call(server, "commit", json!({"message": "Merge", "paths": paths}))
    })
}

fn push(programs: &Programs, commits: usize) -> Result<Cost> {
    let (scratch, mut server) = at_work(programs, 1)?;
    command::output(scratch.command(programs.qarail()).args(["ticket", "new", "No tax"]))?;
    add_commits(&scratch, "fix/a", commits)?;
    scratch.git(&["reset", "--quiet", "--hard"])?;
    Cost::of_calls(&mut server, |server| {
        call(server, "push", json!({}))?;
        call(server, "open_pr", json!({"title": "Charge tax", "body": "Why", "ticket": "QA-1"}))
    })
}

fn changed_files(programs: &Programs, files: usize) -> Result<Cost> {
    let (scratch, mut server) = with_changes(programs, files)?;
    scratch.git(&["commit", "--quiet", "--all", "--message", "Change all"])?;
    call(&mut server, "create_branch", json!({"name": "fix/b", "from_ref": "main"}))?;
    Cost::of_calls(&mut server, |server| {
        call(server, "list_changed_files", json!({"base": "main", "head": "fix/a"}))?;
        call(server, "switch_branch", json!({"name": "fix/a"}))?;
        call(server, "delete_file", json!({"path": "src/file0.py"}))
    })
}
