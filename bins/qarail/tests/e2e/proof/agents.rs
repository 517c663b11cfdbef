//! The stock agents at work on one project, each through servers of its own.

use std::ops::Deref;

use anyhow::Result;
use qarail_testkit::Server;
use qarail_testkit::docker::Project;
use qarail_testkit::shop::{self, Fix};
use serde_json::{Value, json};

use crate::{assert_mentions, programs};

pub(super) struct Agents {
    project: Project,
    /// The agent that changes the repository.
    author: &'static str,
}

/// What a command did.
pub(super) struct Finished {
    pub(super) exit_code: Option<i32>,
    /// Its standard output, and then its standard error.
    pub(super) output: String,
}

impl Agents {
    /// `SOLO` is the author at first, and may write any file.
    pub(super) fn new(project: Project) -> Self {
        Self { project, author: "SOLO" }
    }

    pub(super) fn set_author(&mut self, agent: &'static str) {
        self.author = agent;
    }

    /// Calls a tool of the vcs server as the author.
    pub(super) async fn vcs(&self, tool: &str, arguments: Value) -> Result<Value> {
        self.call(self.author, Server::Vcs, tool, arguments).await
    }

    /// Starts the branch `name` at `from`, for `ticket`.
    pub(super) async fn branch(&self, name: &str, from: &str, ticket: &str) -> Result<()> {
        self.vcs("create_branch", json!({"name": name, "from_ref": from, "ticket": ticket}))
            .await?;
        Ok(())
    }

    pub(super) async fn switch(&self, branch: &str) -> Result<()> {
        self.call("SOLO", Server::Vcs, "switch_branch", json!({"name": branch})).await?;
        Ok(())
    }

    /// Commits `fix`, and returns the commit's id.
    pub(super) async fn commit_fix(&self, fix: &Fix) -> Result<Value> {
        self.commit_edit(&fix.file, &fix.old, &fix.new).await
    }

    /// Commits `path` with `new` in the place of `old`, and returns the commit's id.
    pub(super) async fn commit_edit(&self, path: &str, old: &str, new: &str) -> Result<Value> {
        let content = self.read(path)?;
        assert!(content.contains(old), "{path} does not hold {old:?}");
        self.commit_file(path, &content.replace(old, new)).await
    }

    /// Commits `path` with `text` added to its end, and returns the commit's id.
    pub(super) async fn commit_addition(&self, path: &str, text: &str) -> Result<Value> {
        self.commit_file(path, &(self.read(path)? + text)).await
    }

    /// Commits `path` with this `content`, and returns the commit's id.
    pub(super) async fn commit_file(&self, path: &str, content: &str) -> Result<Value> {
        let vcs = self.client(self.author, Server::Vcs).await?;
        vcs.call("write_file", json!({"path": path, "content": content})).await?;
        Ok(vcs.call("commit", json!({"message": format!("Change {path}")})).await?["sha"].take())
    }

    pub(super) async fn replay(&self, ticket: &str, expected_outcome: &str) -> Result<Value> {
        let replayed = self.call("FIXER", Server::Env, "replay", json!({"ticket": ticket})).await?;
        assert_eq!(replayed["outcome"], expected_outcome, "{replayed:#}");
        Ok(replayed)
    }

    /// Runs `qarail replay`, as the operator would.
    pub(super) fn replay_by_hand(&self, arguments: &[&str]) -> Result<Finished> {
        let mut qarail = self.command(programs().qarail());
        let output = qarail.envs(shop::PASSWORDS).arg("replay").args(arguments).output()?;
        Ok(Finished {
            exit_code: output.status.code(),
            output: String::from_utf8([output.stdout, output.stderr].concat())?,
        })
    }

    /// Returns the result of `open_pr`, or the JSON of its failure.
    pub(super) async fn open_pr(&self, ticket: &str) -> Result<Value> {
        let vcs = self.client(self.author, Server::Vcs).await?;
        let proposal = json!({"title": "Mend it", "body": "As the ticket asks.", "ticket": ticket});
        Ok(vcs.reply("open_pr", proposal).await?.value)
    }

    /// Asserts that `ticket` can neither get a pull request nor be resolved, and that the denial
    /// gives each of the `reasons`.
    pub(super) async fn assert_unproven(&self, ticket: &str, reasons: &[&str]) -> Result<()> {
        let denial = self.open_pr(ticket).await?;
        assert_eq!(denial["error"], "denied", "{denial:#}");
        assert_eq!(denial["rule"], "proof", "{denial:#}");
        for reason in reasons {
            assert_mentions(&denial, reason);
        }
        let verifier = self.client("VERIFIER", Server::Tracker).await?;
        let resolve = json!({"key": ticket, "status": "resolved"});
        verifier.refusal("denied", "transition", resolve).await?;
        Ok(())
    }
}

impl Deref for Agents {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}
