//! The stock agents at work on one project, each through servers of its own.

use std::ops::Deref;

use anyhow::{Context, Result};
use qarail_testkit::Client;
use serde_json::{Value, json};

use crate::e2e::environment::rig::{Project, Rig, mentions, same, text};
use crate::shop::{self, Defect};

/// A test of the shop that fails because of the defect `shipping-per-item`.
pub(crate) const TEST: (&str, &str) = (
    "tests/test_shipping.py",
    "def test_shipping_is_charged_once(admin):\n    \
         assert admin.get(\"/v1/orders/2\").json()[\"total_cents\"] == 4100\n",
);

pub(crate) struct Team<'a>(pub(crate) Project<'a>);

impl<'a> Deref for Team<'a> {
    type Target = Project<'a>;

    fn deref(&self) -> &Project<'a> {
        &self.0
    }
}

pub(crate) fn defect(id: &str) -> Result<Defect> {
    shop::defects()?.into_iter().find(|defect| defect.id == id).context("no such defect")
}

impl<'a> Team<'a> {
    /// At the shop, which is up and seeded, and whose checks run `flake_runs` times.
    pub(crate) async fn at_shop(rig: &Rig<'a>, flake_runs: u32) -> Result<Self> {
        let team = Self(rig.shop()?);
        team.git(&["commit", "--quiet", "--all", "--message", "Move the ports"])?;
        team.git(&["push", "--quiet"])?;
        // Left uncommitted, as `qarail init` leaves them: they are no dirt.
        let thresholds = format!("thresholds: {{flake_runs: {flake_runs}}}\n");
        team.write("qarail.yaml", team.read("qarail.yaml")? + &thresholds)?;
        team.write(".mcp.json", "{}")?;
        team.call("API", "env", "spin_up", json!({})).await?;
        team.call("API", "env", "seed", json!({"fixture": "default"})).await?;
        Ok(team)
    }

    pub(crate) async fn client(&self, agent: &str, server: &str) -> Result<Client> {
        self.server(self.programs.server(server)).agent(agent).envs(shop::PASSWORDS).start().await
    }

    pub(crate) async fn call(
        &self,
        agent: &str,
        server: &str,
        tool: &str,
        arguments: Value,
    ) -> Result<Value> {
        self.client(agent, server).await?.call(tool, arguments).await
    }

    /// Files a finding that cites `uris`, and returns its ticket's key.
    pub(crate) async fn file(&self, defect: &Defect, uris: &[&Value]) -> Result<String> {
        let evidence: Vec<_> =
            uris.iter().map(|uri| json!({"type": "test_output", "uri": uri})).collect();
        let finding = json!({
            "domain": "api", "class": if defect.security { "vulnerability" } else { "bug" },
            "severity": "major", "confidence": 0.9, "title": defect.id, "summary": defect.wrong,
            "location": {"endpoint": defect.endpoint, "service": defect.id}, "evidence": evidence,
        });
        let envelope = self.call("API", "tracker", "emit_envelope", finding).await?;
        let issue = json!({"title": defect.id, "body": defect.wrong, "envelope_id": envelope["envelope_id"]});
        Ok(text(&self.call("TRIAGE", "tracker", "create_issue", issue).await?["key"])?.to_owned())
    }

    pub(crate) async fn branch(
        &self,
        agent: &str,
        name: &str,
        from: &str,
        ticket: &str,
    ) -> Result<()> {
        let branch = json!({"name": name, "from_ref": from, "ticket": ticket});
        self.call(agent, "vcs", "create_branch", branch).await.map(drop)
    }

    pub(crate) async fn switch(&self, branch: &str) -> Result<()> {
        self.call("SOLO", "vcs", "switch_branch", json!({"name": branch})).await.map(drop)
    }

    /// Commits `path` with `new` in the place of `old`, or with no `old` at its end. Returns the commit.
    pub(crate) async fn commit(
        &self,
        agent: &str,
        path: &str,
        old: &str,
        new: &str,
    ) -> Result<Value> {
        let (vcs, before) = (self.client(agent, "vcs").await?, self.read(path).unwrap_or_default());
        let content = if old.is_empty() { before + new } else { before.replace(old, new) };
        vcs.call("write_file", json!({"path": path, "content": content})).await?;
        Ok(vcs.call("commit", json!({"message": format!("Change {path}")})).await?["sha"].take())
    }

    pub(crate) async fn fix(&self, agent: &str, defect: &Defect) -> Result<Value> {
        self.commit(agent, &defect.fix.file, &defect.fix.old, &defect.fix.new).await
    }

    /// Replays `ticket`, which must have this `outcome`.
    pub(crate) async fn replay(&self, ticket: &str, outcome: &str) -> Result<Value> {
        let replayed = self.call("FIXER", "env", "replay", json!({"ticket": ticket})).await?;
        same(&replayed["outcome"], outcome).with_context(|| format!("{replayed:#}"))?;
        Ok(replayed)
    }

    pub(crate) async fn open_pr(&self, agent: &str, ticket: &str) -> Result<Value> {
        Ok(self.client(agent, "vcs").await?.reply("open_pr", proposal(ticket)).await?.value)
    }

    /// Neither a pull request nor resolving may be allowed, and the refusal must say `why`.
    pub(crate) async fn is_refused(&self, ticket: &str, why: &[&str]) -> Result<()> {
        let denial = self
            .client("SOLO", "vcs")
            .await?
            .refusal("denied", "open_pr", proposal(ticket))
            .await?;
        same(&denial["rule"], "proof").and_then(|()| mentions(&denial, why))?;
        let resolve = json!({"key": ticket, "status": "resolved"});
        self.client("VERIFIER", "tracker")
            .await?
            .refusal("denied", "transition", resolve)
            .await
            .map(drop)
    }

    /// The exit status of `qarail replay`, and what it printed.
    pub(crate) async fn replay_by_hand(&self, arguments: &[&str]) -> Result<(Option<i32>, String)> {
        let mut command = tokio::process::Command::from(self.command(self.programs.qarail()));
        let output = command.envs(shop::PASSWORDS).arg("replay").args(arguments).output().await?;
        Ok((output.status.code(), String::from_utf8([output.stdout, output.stderr].concat())?))
    }
}

fn proposal(ticket: &str) -> Value {
    json!({"title": "Mend it", "body": "As the ticket asks.", "ticket": ticket})
}
