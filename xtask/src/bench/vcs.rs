//! `status` and `diff` beside the git program, on 20,000 files.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use qarail_testkit::{Client, Programs, Scratch, Server};
use serde_json::json;

use super::{median_milliseconds, time_command};

const FILES: usize = 20_000;
const CHANGED: usize = 20;
const ROUNDS: usize = 41;

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let scratch = Scratch::with_config("target: {layout: {backend: [src]}}")?;
    scratch.write(".gitignore", "*.log\nbuild/\n")?;
    for n in 0..FILES {
        scratch.write(path(n), content(n))?;
    }
    // Git reads again every file that is no older than its index.
    std::thread::sleep(Duration::from_millis(1100));
    scratch.publish()?;
    scratch.git(&["gc", "--quiet"])?;
    let fixer = scratch.server(programs.server(Server::Vcs)).agent("FIXER").start().await?;
    fixer.call("create_branch", json!({"name": "fix/a"})).await?;

    println!(
        "{FILES} files in {} folders; medians of {ROUNDS} rounds, taken in turns.",
        FILES / 10
    );
    println!("The goal is 1.2 times git. `git diff` does not look for new files, and `diff` does.");
    println!("tree     tool           git   running server     new process");
    compare(programs, &scratch, &fixer, "clean", 0).await?;

    fixer.call("write_file", json!({"path": "src/fix.py", "content": content(0)})).await?;
    fixer.call("commit", json!({"message": "Fix"})).await?;
    for n in 0..CHANGED {
        scratch.write(path(n * FILES / CHANGED), content(FILES))?;
    }
    scratch.git(&["add", &path(0)])?;
    fixer.call("write_file", json!({"path": "src/new.py", "content": content(0)})).await?;
    compare(programs, &scratch, &fixer, "changed", CHANGED + 1).await
}

fn path(n: usize) -> String {
    format!("src/package{}/module{}/file{n}.py", n / 500, n / 10)
}

fn content(n: usize) -> String {
    (0..40).map(|line| format!("value_{line} = {}\n", if line == 20 { n } else { line })).collect()
}

async fn compare(
    programs: &Programs,
    scratch: &Scratch,
    fixer: &Client,
    tree: &str,
    changed: usize,
) -> Result<()> {
    for (tool, git_arguments) in [("status", ["status", "--porcelain"]), ("diff", ["diff", "HEAD"])]
    {
        let mut git = Vec::new();
        let mut served = Vec::new();
        let mut once = Vec::new();
        for _ in 0..ROUNDS {
            git.push(time_command(scratch.command("git").args(git_arguments))?);

            let started = Instant::now();
            let reply = fixer.call(tool, json!({})).await?;
            served.push(started.elapsed());
            ensure!(reply["total"] == changed, "`{tool}` found {} files", reply["total"]);

            let mut process = scratch.command(programs.server(Server::Vcs));
            once.push(time_command(process.args(["--agent", "FIXER", "call", tool]))?);
        }
        let git = median_milliseconds(git);
        let served = median_milliseconds(served);
        let once = median_milliseconds(once);
        println!(
            "{tree:<8} {tool:<8} {git:>6.1} ms {served:>7.1} ms {:.2}x {once:>6.1} ms {:.2}x",
            served / git,
            once / git
        );
    }
    Ok(())
}
