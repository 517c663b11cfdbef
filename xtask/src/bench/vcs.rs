//! `status` and `diff` beside the git program, on 20,000 files.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use qarail_testkit::{Client, Scratch};
use serde_json::json;

use super::median;
use crate::workspace::Programs;

const FILES: usize = 20_000;
const CHANGED: usize = 20;
const ROUNDS: usize = 41;

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let scratch = Scratch::with_config("target: {layout: {backend: [src]}}")?;
    scratch.write(".gitignore", "*.log\nbuild/\n")?;
    (0..FILES).try_for_each(|n| scratch.write(path(n), content(n)))?;
    // Git reads again every file that is no older than its index.
    std::thread::sleep(Duration::from_millis(1100));
    scratch.publish()?;
    scratch.git(&["gc", "--quiet"])?;
    let fixer = scratch.server(programs.server("vcs")).agent("FIXER").start().await?;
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
    (0..CHANGED).try_for_each(|n| scratch.write(path(n * FILES / CHANGED), content(FILES)))?;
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
    for (tool, git) in [("status", ["status", "--porcelain"]), ("diff", ["diff", "HEAD"])] {
        let mut samples = [const { Vec::new() }; 3];
        for _ in 0..ROUNDS {
            samples[0].push(time(scratch.command("git").args(git))?);
            let started = Instant::now();
            let reply = fixer.call(tool, json!({})).await?;
            samples[1].push(started.elapsed());
            ensure!(reply["total"] == changed, "`{tool}` found {} files", reply["total"]);
            let mut once = scratch.command(programs.server("vcs"));
            samples[2].push(time(once.args(["--agent", "FIXER", "call", tool]))?);
        }
        let [git, served, once] = samples.map(|times| median(times).as_secs_f64() * 1000.0);
        println!(
            "{tree:<8} {tool:<8} {git:>6.1} ms {served:>7.1} ms {:.2}x {once:>6.1} ms {:.2}x",
            served / git,
            once / git
        );
    }
    Ok(())
}

fn time(command: &mut Command) -> Result<Duration> {
    let started = Instant::now();
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(started.elapsed())
}
