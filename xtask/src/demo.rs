//! The whole loop, on a real defect of the sample shop, through the four server binaries.

use anyhow::{Context, Result, ensure};
use qarail_testkit::Client;
use serde_json::{Value, json};

use crate::shop::{self, Defect, FoundBy, Shop};
use crate::workspace::{self, Programs};

const BRANCH: &str = "fix/invoice-currency";

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let defect = shop::defects()?.into_iter().find(|defect| defect.found_by == FoundBy::SpecDiff);
    let defect = defect.context("the shop has no defect that a diff finds")?;
    let mut demo = Demo { programs, shop: Shop::start()?, defect, steps: 0 };
    println!("The sample shop is running at {}, from a scratch repository.", demo.shop.url());

    let envelope = demo.discover().await?;
    let ticket = demo.file(&envelope).await?;
    demo.fix(&ticket).await?;
    demo.verify(&ticket).await?;

    demo.step("Read the ledger, with `qarail ledger`");
    let scratch = demo.shop.scratch();
    ensure!(scratch.ledger("denial").await?.len() == 2, "the refusals are not in the ledger");
    let ledger =
        String::from_utf8(scratch.command(programs.qarail()).arg("ledger").output()?.stdout)?;
    ensure!(ledger.contains(&ticket), "the ticket is not in the ledger");
    for effect in ledger.lines().filter(|line| !line.ends_with("tool_call")) {
        println!("   {effect:.120}");
    }

    demo.step("Write it up, with `qarail report --format html`");
    let mut qarail = demo.shop.scratch().command(programs.qarail());
    let report = String::from_utf8(qarail.args(["report", "--format", "html"]).output()?.stdout)?;
    ensure!(report.contains(">proven, deployment not verified<"), "the report shows no proof");
    let page = workspace::target_dir().join("demo-report.html");
    std::fs::write(&page, report)?;
    println!("   {}", page.display());

    println!("\n{ticket} went from discovery to a proven fix, ready for review.");
    Ok(())
}

struct Demo<'a> {
    programs: &'a Programs,
    shop: Shop,
    defect: Defect,
    steps: u32,
}

impl Demo<'_> {
    /// Returns the envelope's id.
    async fn discover(&mut self) -> Result<String> {
        let endpoint = self.defect.endpoint.clone();
        let contract = self.agent("API", "contract").await?;

        self.step("Compare the published contract with the running application");
        let diff = contract.call("diff_openapi", json!({"only_breaking": true})).await?;
        let drift = &diff["changes"][0];
        ensure!(
            diff["breaking_count"] == 1 && drift["kind"] == "response_field_removed",
            "{diff:#}"
        );

        self.step("List the code that calls it");
        let callers = contract.call("find_consumers", json!({"endpoint": endpoint})).await?;
        let mut files =
            callers["consumers"].as_array().into_iter().flatten().map(|c| text(&c["file"]));
        ensure!(files.any(|file| file.starts_with("web/")), "the web client was not found");

        self.step("See it fail, and record the evidence");
        let env = self.agent("API", "env").await?;
        let session = env.call("impersonate", json!({"role": "admin"})).await?;
        ensure!(!text(&session["token"]).is_empty(), "logging in gave no token");
        let check = contract.call("check_contract", self.check()).await?;
        ensure!(check["conforms"] == false, "the check did not fail");
        let finding = json!({
            "domain": "api", "class": "bug", "severity": "major", "confidence": 0.95,
            "title": "Invoices lack the required currency", "summary": drift["detail"],
            "location": {"endpoint": endpoint, "paths": [self.defect.fix.file]},
            "evidence": [{"type": "test_output", "uri": check["uri"]}],
        });
        let envelope = self.agent("API", "tracker").await?.call("emit_envelope", finding).await?;
        ensure!(envelope["fileable"] == true, "the finding cannot be filed");
        Ok(text(&envelope["envelope_id"]).to_owned())
    }

    /// Returns the ticket's key.
    async fn file(&mut self, envelope: &str) -> Result<String> {
        self.step("File it");
        let issue = json!({
            "title": "Invoices lack the required currency", "body": self.defect.wrong,
            "envelope_id": envelope,
        });
        let ticket = self.agent("TRIAGE", "tracker").await?.call("create_issue", issue).await?;
        ensure!(ticket["status"] == "open" && ticket["restricted"] == false, "{ticket:#}");
        Ok(text(&ticket["key"]).to_owned())
    }

    async fn fix(&mut self, ticket: &str) -> Result<()> {
        let vcs = self.agent("FIXER", "vcs").await?;
        let fix = &self.defect.fix;
        let (file, before) = (fix.file.clone(), self.shop.scratch().read(&fix.file)?);
        let write = json!({"path": file, "content": before.replace(&fix.old, &fix.new)});
        let main = self.on_remote("main")?;

        self.step("Try to fix it on main");
        vcs.refusal("write_file", write.clone()).await?;
        ensure!(self.shop.scratch().read(&file)? == before, "the refused write changed the file");

        self.step("Red: replay the ticket's check, and see it fail");
        let (env, replay) = (self.agent("FIXER", "env").await?, json!({"ticket": ticket}));
        ensure!(env.call("replay", replay.clone()).await?["outcome"] == "fails", "no red");

        self.step("Fix it on a branch, and push");
        vcs.call("create_branch", json!({"name": BRANCH, "ticket": ticket})).await?;
        vcs.call("write_file", write).await?;
        let commit = vcs.call("commit", json!({"message": "Send each invoice's currency"})).await?;
        vcs.call("push", json!({})).await?;
        ensure!(commit["sha"] == self.on_remote(BRANCH)?, "the remote does not have the fix");
        ensure!(self.on_remote("main")? == main, "main has moved");
        let changed =
            vcs.call("list_changed_files", json!({"base": "main", "head": BRANCH})).await?;
        ensure!(changed["files"] == json!([file]), "{changed:#}");

        self.step("Try to open a pull request on the agent's word alone");
        let proposal = json!({"title": "Send each invoice's currency", "body": "The contract requires it.", "ticket": ticket});
        vcs.refusal("open_pr", proposal.clone()).await?;

        self.step("Green: restart the application, replay, and open the pull request");
        self.shop.restart()?;
        ensure!(env.call("replay", replay).await?["outcome"] == "passes", "no green");
        ensure!(vcs.call("open_pr", proposal).await?["verified"] == true, "it carries no proof");
        Ok(())
    }

    async fn verify(&mut self, ticket: &str) -> Result<()> {
        self.step("See that the drift is gone");
        let contract = self.agent("VERIFIER", "contract").await?;
        let diff = contract.call("diff_openapi", json!({"only_breaking": true})).await?;
        ensure!(diff["breaking_count"] == 0, "the drift is still there");

        self.step("Resolve the ticket");
        let resolve = json!({"key": ticket, "status": "resolved", "comment": "The drift is gone."});
        let resolved = self.agent("VERIFIER", "tracker").await?.call("transition", resolve).await?;
        ensure!(resolved["status"] == "resolved", "{resolved:#}");
        Ok(())
    }

    fn check(&self) -> Value {
        json!({"endpoint": self.defect.endpoint, "role": "admin"})
    }

    fn on_remote(&self, branch: &str) -> Result<String> {
        let scratch = self.shop.scratch();
        scratch.git(&["--git-dir", &scratch.remote().display().to_string(), "rev-parse", branch])
    }

    fn step(&mut self, title: &str) {
        self.steps += 1;
        println!("\n{}. {title}", self.steps);
    }

    async fn agent(&self, name: &'static str, server: &'static str) -> Result<Narrator> {
        let launch = self.shop.scratch().server(self.programs.server(server));
        Ok(Narrator {
            client: launch.agent(name).envs(shop::PASSWORDS).start().await?,
            name,
            server,
        })
    }
}

/// A client that prints each call and the start of its answer.
struct Narrator {
    client: Client,
    name: &'static str,
    server: &'static str,
}

impl Narrator {
    async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        let result = self.ask(tool, arguments).await?;
        ensure!(result["error"].is_null(), "`{tool}` failed");
        Ok(result)
    }

    async fn refusal(&self, tool: &str, arguments: Value) -> Result<()> {
        ensure!(self.ask(tool, arguments).await?["error"] == "denied", "`{tool}` was not denied");
        Ok(())
    }

    async fn ask(&self, tool: &str, arguments: Value) -> Result<Value> {
        const LINES: usize = 8;
        println!("   {} > {} {tool}", self.name, self.server);
        let reply = self.client.reply(tool, arguments).await?;
        let mut lines = reply.text.lines();
        lines.by_ref().take(LINES).for_each(|line| println!("       {line}"));
        if lines.next().is_some() {
            println!("       …");
        }
        Ok(reply.value)
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
