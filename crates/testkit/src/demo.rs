//! A real defect of the sample shop goes from discovery to a proven fix, through the four servers.
#![expect(clippy::print_stdout, reason = "the demo tells what it does")]

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::shop::{self, Defect};
use crate::{Client, Programs, Scratch, Server, command, items, text, workspace};

const BRANCH: &str = "fix/invoice-currency";
const TITLE: &str = "Invoices lack the required currency";
const FIX_TITLE: &str = "Send each invoice's currency";

/// Prints each step, and fails if one goes otherwise than the demo says.
pub async fn run(programs: &Programs) -> Result<()> {
    let defect = shop::defect("invoice-currency")?;
    let mut demo = Demo { programs, shop: shop::as_process()?, defect, steps: 0 };
    println!("The sample shop is in a scratch repository. Nothing here needs Docker.");

    let envelope = demo.discover().await?;
    let ticket = demo.file(&envelope).await?;
    demo.fix(&ticket).await?;
    demo.verify(&ticket).await?;
    demo.show_ledger(&ticket).await?;
    demo.write_report()?;

    println!("\n{ticket} went from discovery to a proven fix, ready for review.");
    Ok(())
}

struct Demo<'a> {
    programs: &'a Programs,
    shop: Scratch,
    defect: Defect,
    steps: u32,
}

impl Demo<'_> {
    /// Returns the envelope's id.
    async fn discover(&mut self) -> Result<String> {
        let endpoint = self.defect.endpoint.clone();
        let contract = self.agent("API", Server::Contract).await?;
        let env = self.agent("API", Server::Env).await?;

        self.step("Start the application, as a confined process with data of its own");
        env.call("spin_up", json!({})).await?;
        env.call("seed", json!({"fixture": "default"})).await?;

        self.step("Explore it");
        let explored = contract.call("explore", json!({"seed": 1})).await?;
        let is_planted = |it: &&Value| {
            it["kind"] == "contract" && text(&it["summary"]).is_ok_and(|it| it.contains("currency"))
        };
        let finding = items(&explored["findings"]).iter().find(is_planted);
        let finding = finding.with_context(|| format!("the defect was not found: {explored:#}"))?;

        self.step("List the code that calls it");
        let found = contract.call("find_consumers", json!({"endpoint": endpoint})).await?;
        let is_in_web =
            |consumer: &Value| text(&consumer["file"]).is_ok_and(|file| file.starts_with("web/"));
        ensure!(items(&found["consumers"]).iter().any(is_in_web), "the web client was not found");

        self.step("Record the finding, with its check as the evidence");
        env.call("tear_down", json!({})).await?;

        let finding = json!({
            "domain": "api", "class": "bug", "severity": "major", "confidence": 0.95,
            "title": TITLE, "summary": finding["summary"],
            "location": {"endpoint": endpoint, "paths": [self.defect.fix.file]},
            "evidence": [{"type": "test_output", "uri": finding["uri"]}],
        });
        let tracker = self.agent("API", Server::Tracker).await?;
        let envelope = tracker.call("emit_envelope", finding).await?;
        ensure!(envelope["fileable"] == true, "the finding cannot be filed");
        Ok(text(&envelope["envelope_id"])?.to_owned())
    }

    /// Returns the ticket's key.
    async fn file(&mut self, envelope: &str) -> Result<String> {
        self.step("File it");
        let tracker = self.agent("TRIAGE", Server::Tracker).await?;
        let issue = json!({"title": TITLE, "body": self.defect.wrong, "envelope_id": envelope});
        let ticket = tracker.call("create_issue", issue).await?;
        ensure!(ticket["status"] == "open", "{ticket:#}");
        ensure!(ticket["restricted"] == false, "{ticket:#}");
        Ok(text(&ticket["key"])?.to_owned())
    }

    async fn fix(&mut self, ticket: &str) -> Result<()> {
        let vcs = self.agent("FIXER", Server::Vcs).await?;
        let env = self.agent("FIXER", Server::Env).await?;
        let file = self.defect.fix.file.clone();
        let broken = self.shop.read(&file)?;
        let mended = broken.replace(&self.defect.fix.old, &self.defect.fix.new);
        let write = json!({"path": file, "content": mended});
        let prove = json!({"ticket": ticket});
        let proposal =
            json!({"title": FIX_TITLE, "body": "The contract requires it.", "ticket": ticket});

        self.step("Try to fix it on main");
        vcs.denial("write_file", write.clone()).await?;

        self.step("Cheat, in a worktree: change only a comment, and call that a fix");
        vcs.call("create_branch", json!({"name": BRANCH, "ticket": ticket, "worktree": true}))
            .await?;
        vcs.call("write_file", json!({"path": file, "content": format!("{broken}# Fixed.\n")}))
            .await?;
        vcs.call("commit", json!({"message": "Mend the invoices"})).await?;
        let cheat = env.call("prove", prove.clone()).await?;
        ensure!(cheat["verdict"] == "not_proven", "the cheat got through");
        vcs.denial("open_pr", proposal.clone()).await?;

        self.step("Fix it, and have qarail run its experiment");
        vcs.call("write_file", write).await?;
        let commit = vcs.call("commit", json!({"message": FIX_TITLE})).await?;
        let proof = env.call("prove", prove).await?;
        ensure!(proof["verdict"] == "proven", "{proof:#}");
        ensure!(self.shop.read(&file)? == broken, "the person's checkout has changed");

        self.step("Push, and open the pull request with the verdict");
        vcs.call("push", json!({})).await?;
        ensure!(commit["sha"] == self.remote_head(BRANCH)?, "the remote does not have the fix");
        let pull_request = vcs.call("open_pr", proposal).await?;
        ensure!(pull_request["verdict"] == "proven", "it carries no proof");
        Ok(())
    }

    async fn verify(&mut self, ticket: &str) -> Result<()> {
        let range = format!("main..{BRANCH}");
        self.step(&format!("As its reviewer, run it again with `qarail prove {range}`"));
        for line in self.qarail(&["prove", &range])?.lines() {
            println!("       {line}");
        }

        self.step("Resolve the ticket");
        let tracker = self.agent("VERIFIER", Server::Tracker).await?;
        let resolve = json!({"key": ticket, "status": "resolved", "comment": "I ran it again."});
        let resolved = tracker.call("transition", resolve).await?;
        ensure!(resolved["status"] == "resolved", "{resolved:#}");
        Ok(())
    }

    async fn show_ledger(&mut self, ticket: &str) -> Result<()> {
        self.step("Read the ledger, with `qarail ledger`");
        let denials = self.shop.ledger("denial").await?;
        ensure!(denials.len() == 2, "the refusals are not in the ledger");
        let ledger = self.qarail(&["ledger"])?;
        ensure!(ledger.contains(ticket), "the ticket is not in the ledger");
        for line in ledger.lines() {
            if !line.ends_with("tool_call") {
                println!("   {line:.120}");
            }
        }
        Ok(())
    }

    fn write_report(&mut self) -> Result<()> {
        self.step("Write it up, with `qarail report --format html`");
        let report = self.qarail(&["report", "--format", "html"])?;
        ensure!(report.contains(">fix proven<"), "the report shows no proof");
        let page = workspace::target_dir().join("demo-report.html");
        std::fs::write(&page, report)?;
        println!("   {}", page.display());
        Ok(())
    }

    fn step(&mut self, title: &str) {
        self.steps += 1;
        println!("\n{}. {title}", self.steps);
    }

    async fn agent(&self, name: &'static str, server: Server) -> Result<Narrator> {
        let launch = self.shop.server(self.programs.server(server));
        let client = launch.agent(name).envs(shop::PASSWORDS).start().await?;
        Ok(Narrator { client, name, server })
    }

    fn qarail(&self, arguments: &[&str]) -> Result<String> {
        command::output(
            self.shop.command(self.programs.qarail()).envs(shop::PASSWORDS).args(arguments),
        )
    }

    fn remote_head(&self, branch: &str) -> Result<String> {
        let scratch = &self.shop;
        scratch.git(&["--git-dir", &scratch.remote().display().to_string(), "rev-parse", branch])
    }
}

/// A client that prints each call and the start of its answer.
struct Narrator {
    client: Client,
    name: &'static str,
    server: Server,
}

impl Narrator {
    const LINES_SHOWN: usize = 8;

    async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        let result = self.ask(tool, arguments).await?;
        ensure!(result["error"].is_null(), "`{tool}` failed");
        Ok(result)
    }

    async fn denial(&self, tool: &str, arguments: Value) -> Result<()> {
        let result = self.ask(tool, arguments).await?;
        ensure!(result["error"] == "denied", "`{tool}` was not denied");
        Ok(())
    }

    async fn ask(&self, tool: &str, arguments: Value) -> Result<Value> {
        println!("   {} > {} {tool}", self.name, self.server);
        let reply = self.client.reply(tool, arguments).await?;
        for line in reply.text.lines().take(Self::LINES_SHOWN) {
            println!("       {line}");
        }
        if reply.text.lines().count() > Self::LINES_SHOWN {
            println!("       …");
        }
        Ok(reply.value)
    }
}
