//! A small published project, and shorthands for what most tests do in it.

use std::fs;
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;

use anyhow::{Result, ensure};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use qarail_config::Variables;
use qarail_context::{Context, Options};
use qarail_testkit::{Client, Launch, Scratch};
use qarail_tracker_tools::CreateIssue;
use serde_json::{Value, json};

const LAYOUT: &str = "target: {layout: {backend: [api], tests: [tests]}}\n";
/// Most tests are about the other rules.
const NO_PROOF: &str = "agents: {FIXER: {policy: {require_proof: false}}}\n";

pub(crate) struct Shop(Scratch);

impl Shop {
    pub(crate) fn new() -> Result<Self> {
        Self::with_config("")
    }

    pub(crate) fn with_config(config: &str) -> Result<Self> {
        let agents = if config.contains("agents:") { "" } else { NO_PROOF };
        Self::with_whole_config(&format!("{LAYOUT}{agents}{config}"))
    }

    pub(crate) fn with_whole_config(config: &str) -> Result<Self> {
        let scratch = Scratch::with_config(config)?;
        for file in ["api/orders.py", "api/auth.py", "tests/test_orders.py", "README.md"] {
            scratch.write(file, "one\ntwo\nthree\n")?;
        }
        scratch.write(".gitignore", "*.log\n")?;
        scratch.publish()?;
        Ok(Self(scratch))
    }

    pub(crate) fn launch(&self, agent: &str) -> Launch {
        self.server(env!("CARGO_BIN_EXE_qarail-vcs-mcp")).agent(agent)
    }

    pub(crate) async fn start(&self, agent: &str) -> Result<Client> {
        self.launch(agent).start().await
    }

    /// `agent`, on the new branch `fix/a`.
    pub(crate) async fn at_work(&self, agent: &str) -> Result<Client> {
        let client = self.start(agent).await?;
        client.call("create_branch", json!({"name": "fix/a"})).await?;
        Ok(client)
    }

    /// Runs git with arguments that hold no spaces.
    pub(crate) fn run(&self, line: &str) -> Result<String> {
        self.git(&line.split(' ').collect::<Vec<_>>())
    }

    /// Runs git in the remote.
    pub(crate) fn run_remote(&self, line: &str) -> Result<String> {
        self.run(&format!("-C ../remote.git {line}"))
    }

    /// Commits a file as someone with a shell would.
    pub(crate) fn commit_by_hand(&self, path: &str, content: &str) -> Result<()> {
        self.write(path, content)?;
        self.git(&["add", "--force", "--", path])?;
        self.run("commit --quiet --message Edit").map(drop)
    }

    pub(crate) fn remote_refs(&self) -> Result<String> {
        self.run_remote("for-each-ref --format=%(refname)=%(objectname)")
    }

    pub(crate) fn script(&self, path: &str, body: &str) -> Result<()> {
        self.write(path, format!("#!/bin/sh\n{body}\n"))?;
        Ok(fs::set_permissions(self.root().join(path), fs::Permissions::from_mode(0o755))?)
    }

    pub(crate) fn link(&self, path: &str, target: &str) -> Result<()> {
        Ok(std::os::unix::fs::symlink(target, self.root().join(path))?)
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.root().join(path).symlink_metadata().is_ok()
    }

    /// Files a ticket, and returns its key.
    pub(crate) async fn ticket(&self, restricted: bool) -> Result<String> {
        let options = Options::builder().root(self.root()).state(self.state()).agent("SOLO");
        let context = Context::open(options.variables(Variables::default()).build())?;
        let body = if restricted { "Leaked." } else { "Wrong." };
        // The tracker refuses a second ticket with the same title.
        let title = format!("Defect {}", self.ledger("ticket").await?.len());
        let issue = CreateIssue::builder().title(title).body(body);
        let created = context.call(issue.security_relevant(restricted).build()).await?;
        Ok(created.ticket.key.to_string())
    }
}

impl Deref for Shop {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

pub(crate) async fn write(client: &Client, path: &str, content: &str) -> Result<Value> {
    client.call("write_file", json!({"path": path, "content": content})).await
}

pub(crate) async fn commit(client: &Client) -> Result<Value> {
    client.call("commit", json!({"message": "Fix the total"})).await
}

/// The rule under which the call is denied.
pub(crate) async fn denial(client: &Client, tool: &str, arguments: Value) -> Result<Value> {
    Ok(client.refusal("denied", tool, arguments).await?["rule"].take())
}

/// Checks that the call fails with `code`, and that its message or remedy holds `words`.
pub(crate) async fn fails(
    client: &Client,
    (tool, arguments): (&str, Value),
    code: &str,
    words: &str,
) -> Result<()> {
    let error = client.refusal(code, tool, arguments).await?;
    let said = format!("{} {}", error["message"], error["remediate"]);
    ensure!(said.contains(words), "no `{words}` in {said}");
    Ok(())
}

/// Text that has the shape of a GitHub token, built so that scanners pass over this file.
pub(crate) fn token() -> String {
    format!("ghp_{}", "a1".repeat(18))
}

/// A quick, repeatable run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` choose a longer or another one.
pub(crate) fn seeded(cases: u32) -> TestRunner {
    let mut config =
        Config { failure_persistence: None, max_shrink_iters: 100, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    TestRunner::new(config)
}
