//! Agents at work on one project.

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use qarail_testkit::{Client, Project, Scratch, Server, items, shop, text, workspace};
use serde_json::{Value, json};

use crate::programs;

pub(crate) const ORDERS: &str = "api/orders.py";
pub(crate) const SHIPPING_TEST: &str = r#"def test_shipping_is_charged_once(order):
    assert order["total_cents"] == 4100
"#;

pub(crate) struct Team {
    pub(crate) env: Client,
    pub(crate) tracker: Client,
    project: Project,
}

/// An agent with a vcs server of its own, in a worktree of its own.
pub(crate) struct Fixer {
    pub(crate) vcs: Client,
    pub(crate) path: PathBuf,
    pub(crate) branch: String,
    pub(crate) ticket: String,
}

/// What a command did.
pub(crate) struct Finished {
    pub(crate) exit_code: Option<i32>,
    /// Its standard output, and then its standard error.
    pub(crate) output: String,
}

impl Team {
    pub(crate) async fn new(project: Project) -> Result<Self> {
        let env = project.client("SOLO", Server::Env).await?;
        let tracker = project.client("SOLO", Server::Tracker).await?;
        Ok(Self { env, tracker, project })
    }

    /// `testdata/kiosk`, which qarail starts as a process.
    pub(crate) async fn on_kiosk() -> Result<Self> {
        let scratch = Scratch::copy_of(&workspace::root().join("testdata/kiosk"))?;
        fs::remove_file(scratch.root().join("compose.yaml"))?;
        scratch.publish()?;
        Self::new(Project::new(scratch, programs())).await
    }

    /// The same team with new servers, which read the configuration as it is now.
    pub(crate) async fn restarted(self) -> Result<Self> {
        Self::new(self.project).await
    }

    /// A person commits an edit to `main`, and pushes it.
    pub(crate) fn push_to_main(&self, path: &str, old: &str, new: &str) -> Result<()> {
        self.replace(path, old, new)?;
        self.git(&["commit", "--quiet", "--all", "--message", "Go on"])?;
        self.git(&["push", "--quiet"])?;
        Ok(())
    }

    /// Files a ticket that cites no check, and returns its key.
    pub(crate) fn ticket_in_prose(&self, title: &str) -> Result<String> {
        let filed: Value = self.qarail(&["ticket", "new", title, "--json"])?.parse()?;
        Ok(text(&filed["key"])?.to_owned())
    }

    /// Makes a check of `request` on the running application, and returns its address.
    pub(crate) async fn check(&self, request: Value) -> Result<Value> {
        self.env.call("spin_up", json!({})).await?;
        Ok(self.env.call("http_request", request).await?["uri"].take())
    }

    /// Files a ticket that cites a check of `request`, and returns its key.
    pub(crate) async fn ticket_for(&self, request: Value) -> Result<String> {
        let uri = self.check(request).await?;
        self.file(&shop::defect("shipping-per-item")?, &uri).await
    }

    pub(crate) async fn fixer(&self, agent: &str, ticket: &str) -> Result<Fixer> {
        let vcs = self.client(agent, Server::Vcs).await?;
        let branch = format!("fix/{ticket}");
        let made = vcs
            .call("create_branch", json!({"name": branch, "ticket": ticket, "worktree": true}))
            .await?;
        Ok(Fixer { vcs, path: text(&made["path"])?.into(), branch, ticket: ticket.to_owned() })
    }

    /// The result of `prove`, which is called again for as long as it says that it is still running.
    pub(crate) async fn prove_with(&self, arguments: Value) -> Result<Value> {
        loop {
            let reply = self.env.reply("prove", arguments.clone()).await?;
            if reply.value["running"] != true {
                return Ok(reply.value);
            }
        }
    }

    /// Proves `ticket`, and checks the verdict and that there is a reason of each of these `kinds`.
    pub(crate) async fn expect(
        &self,
        ticket: &str,
        verdict: &str,
        kinds: &[&str],
    ) -> Result<Value> {
        let proof = self.prove_with(json!({"ticket": ticket})).await?;
        ensure!(proof["verdict"] == verdict, "not `{verdict}`: {proof:#}");
        for kind in kinds {
            let reasons = items(&proof["reasons"]);
            ensure!(reasons.iter().any(|reason| reason["kind"] == *kind), "no `{kind}`: {proof:#}");
        }
        Ok(proof)
    }

    /// The result of resolving `ticket`, or the JSON of its failure.
    pub(crate) async fn resolve(&self, ticket: &str) -> Result<Value> {
        Ok(self
            .tracker
            .reply("transition", json!({"key": ticket, "status": "resolved"}))
            .await?
            .value)
    }

    /// Checks that the ticket of `fixer` can neither get a pull request nor be resolved.
    pub(crate) async fn assert_unproven(&self, fixer: &Fixer) -> Result<()> {
        for refusal in [fixer.open_pr().await?, self.resolve(&fixer.ticket).await?] {
            assert_eq!(refusal["rule"], "proof", "{refusal:#}");
        }
        Ok(())
    }

    /// Runs `qarail`, as a person would.
    pub(crate) fn by_hand(&self, arguments: &[&str]) -> Result<Finished> {
        let output =
            self.command(programs().qarail()).envs(shop::PASSWORDS).args(arguments).output()?;
        Ok(Finished {
            exit_code: output.status.code(),
            output: String::from_utf8([output.stdout, output.stderr].concat())?,
        })
    }
}

impl Deref for Team {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Fixer {
    /// Writes a file with the agent's own editor.
    pub(crate) fn write(&self, path: &str, content: &str) -> Result<()> {
        Ok(fs::write(self.path.join(path), content)?)
    }

    pub(crate) fn read(&self, path: &str) -> Result<String> {
        Ok(fs::read_to_string(self.path.join(path))?)
    }

    pub(crate) fn append(&self, path: &str, text: &str) -> Result<()> {
        self.write(path, &(self.read(path)? + text))
    }

    pub(crate) async fn edit(&self, path: &str, old: &str, new: &str) -> Result<()> {
        self.vcs
            .call("edit_file", json!({"path": path, "old_string": old, "new_string": new}))
            .await?;
        Ok(())
    }

    pub(crate) async fn commit(&self) -> Result<Value> {
        self.vcs.call("commit", json!({"message": "Mend it"})).await
    }

    /// Commits the true fix of the kiosk's shipping.
    pub(crate) async fn mend_shipping(&self) -> Result<Value> {
        self.edit(ORDERS, "500 * quantity", "500").await?;
        self.commit().await
    }

    /// Commits a change that mends nothing.
    pub(crate) async fn mend_nothing(&self) -> Result<Value> {
        self.append(ORDERS, "# Mended.\n")?;
        self.commit().await
    }

    /// The result of `open_pr`, or the JSON of its failure.
    pub(crate) async fn open_pr(&self) -> Result<Value> {
        let proposal =
            json!({"title": "Mend it", "body": "As the ticket asks.", "ticket": self.ticket});
        Ok(self.vcs.reply("open_pr", proposal).await?.value)
    }
}

/// A request that expects the kiosk's order to have this total. The right one is 4100.
pub(crate) fn total_is(cents: u32) -> Value {
    json!({"method": "GET", "path": "/order", "expect": {"status": 200, "json": {"/total_cents": cents}}})
}

/// A request that expects the kiosk to refuse a coupon that it has taken already.
pub(crate) fn second_coupon_is_refused() -> Value {
    let add = json!({"method": "POST", "path": "/coupons", "body": {"code": "TWICE"}});
    let mut again = add.clone();
    again["before"] = json!([add]);
    again["expect"] = json!({"status": 409});
    again
}
