//! Calls that are cut short while git is running.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::vcs_server::shop::{Shop, denial, write};

/// Less than `vcs.timeout_s` and the hook's sleep, so that neither can be what ends git.
const PATIENCE: Duration = Duration::from_secs(20);

/// A fixer's server with one call that waits for a hook.
struct Waiting {
    server: Child,
    /// The lines of a pipe that git and all its descendants hold, and that closes with the last.
    pipe: Receiver<String>,
}

impl Waiting {
    /// Calls `tool`, and returns once its `git COMMAND` has started `hook`.
    fn start(
        shop: &Shop,
        (tool, arguments): (&str, Value),
        command: &str,
        hook: &str,
    ) -> Result<Self> {
        let fifo = shop.home().join("alive");
        ensure!(shop.command("mkfifo").arg(&fifo).status()?.success());
        let hold = format!(r#"case " $* " in *" {command} "*) exec 3>../home/alive;; esac"#);
        shop.script("../home/git", &format!("{hold}\nPATH=${{PATH#*:}}\nexec git \"$@\""))?;
        shop.script(hook, "echo waiting >&3; sleep 60")?;
        let (lines, pipe) = mpsc::channel();
        thread::spawn(move || {
            let fifo = BufReader::new(File::open(fifo).unwrap());
            fifo.lines().try_for_each(|line| lines.send(line.unwrap()))
        });

        let server =
            (shop.command(env!("CARGO_BIN_EXE_qarail-vcs-mcp")).args(["--agent", "FIXER"]))
                .env("PATH", format!("{}:{}", shop.home().display(), env::var("PATH")?))
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .spawn()?;
        let mut waiting = Self { server, pipe };
        let hello = json!({
            "protocolVersion": "2025-11-25", "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"},
        });
        waiting.send(json!({"id": 1, "method": "initialize", "params": hello}))?;
        waiting.send(json!({"method": "notifications/initialized"}))?;
        let call = json!({"name": tool, "arguments": arguments});
        waiting.send(json!({"id": 2, "method": "tools/call", "params": call}))?;
        assert_eq!(waiting.pipe.recv_timeout(PATIENCE)?, "waiting");
        Ok(waiting)
    }

    fn for_a_push(shop: &Shop) -> Result<Self> {
        shop.run("switch --quiet --create fix/a")?;
        shop.commit_by_hand("api/a.py", "a\n")?;
        Self::start(shop, ("push", json!({})), "push", "../remote.git/hooks/pre-receive")
    }

    fn send(&mut self, mut message: Value) -> Result<()> {
        message["jsonrpc"] = "2.0".into();
        Ok(writeln!(self.server.stdin.as_ref().unwrap(), "{message}")?)
    }

    fn cancel(&mut self) -> Result<()> {
        self.send(json!({"method": "notifications/cancelled", "params": {"requestId": 2}}))
    }

    fn git_has_ended(&self) -> bool {
        self.pipe.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Disconnected)
    }

    /// Closes the server's input, and checks that it and git both end.
    fn hang_up(mut self) -> Result<()> {
        drop(self.server.stdin.take());
        ensure!(self.git_has_ended(), "git outlived the server's input");
        ensure!(self.server.wait()?.success());
        Ok(())
    }
}

#[test]
fn closing_the_input_leaves_no_git_running() -> Result<()> {
    let shop = Shop::new()?;
    Waiting::for_a_push(&shop)?.hang_up()
}

#[test]
fn cancelling_a_call_leaves_no_git_running() -> Result<()> {
    let shop = Shop::new()?;
    let mut push = Waiting::for_a_push(&shop)?;
    push.cancel()?;
    assert!(push.git_has_ended());
    assert!(push.server.try_wait()?.is_none());
    push.hang_up()
}

#[test]
fn a_switch_that_is_cancelled_still_ends_on_one_branch() -> Result<()> {
    let shop = Shop::new()?;
    shop.run("switch --quiet --create fix/a")?;
    shop.write(".git/info/attributes", "slow.py filter=slow")?;
    shop.commit_by_hand("api/a.py", "a\n")?;
    shop.commit_by_hand("api/slow.py", "slow\n")?;
    shop.run("switch --quiet main")?;
    shop.git(&["config", "filter.slow.smudge", "timeout 1 ../home/wait; cat"])?;

    let switch = ("switch_branch", json!({"name": "fix/a"}));
    let mut waiting = Waiting::start(&shop, switch, "switch", "../home/wait")?;
    waiting.cancel()?;
    assert!(waiting.git_has_ended());
    assert_eq!(shop.run("status --short --branch")?, "## fix/a");
    waiting.hang_up()
}

#[tokio::test]
async fn a_commit_that_is_cut_short_stays_restricted() -> Result<()> {
    let shop = Shop::with_config("vcs: {run_hooks: true}")?;
    let secret = shop.ticket(true).await?;
    let fixer = shop.start("FIXER").await?;
    fixer.call("create_branch", json!({"name": "fix/a", "ticket": secret})).await?;
    write(&fixer, "api/a.py", "a\n").await?;
    let commit = ("commit", json!({"message": "Fix"}));
    Waiting::start(&shop, commit, "hook", ".git/hooks/post-commit")?.hang_up()?;

    shop.run("branch fix/copy")?;
    assert_eq!(denial(&fixer, "push", json!({"branch": "fix/copy"})).await?, "restricted_ticket");
    Ok(())
}
