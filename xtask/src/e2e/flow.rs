//! A manager, a developer and a reviewer take a shop defect through one failed review to the end.

use anyhow::{Context, Result, ensure};
use qarail_testkit::Client;
use serde_json::{Value, json};

use crate::shop::{self, Defect, FoundBy, Shop};
use crate::workspace::Programs;

const TEAM: &str = "
agents:
  MANAGER:
    flow_role: cell_pm
    policy: {may_transition_tickets: true, may_control_env: true}
  DEVELOPER:
    flow_role: developer
    policy:
      write_paths: [api]
      branch_patterns: ['fix/*']
      may_open_pr: true
      may_control_env: true
      require_proof: true
      may_transition_tickets: true
  REVIEWER:
    flow_role: qa
    policy: {may_transition_tickets: true, may_control_env: true}
";

const TITLE: &str = "Invoices lack the required currency";
const LITTER: &str = "A commented-out print is left in the code";

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let defect = shop::defects()?.into_iter().find(|defect| defect.found_by == FoundBy::SpecDiff);
    let defect = defect.context("the shop has no defect that a diff finds")?;
    let mut team = Team { programs, shop: Shop::start()?, defect };
    let scratch = team.shop.scratch();
    scratch.write("qarail.yaml", scratch.read("qarail.yaml")? + TEAM)?;
    scratch.git(&["commit", "--quiet", "--all", "--message", "Name the team"])?;
    scratch.git(&["push", "--quiet"])?;
    let main = team.on_remote("main")?;

    let ticket = team.file().await?;
    let root = team.qarail(&["task", "new", TITLE, "--ticket", &ticket])?["id"].take();
    let manager = team.agent("MANAGER", "tracker").await?;
    offered(&manager, &root, "i_will_plan").await?;
    manager.call("i_will_plan", json!({"task_id": root, "plan": "One change to the API"})).await?;
    let body = json!({"assigned_to": "DEVELOPER", "team": "backend", "task_type": "code"});
    let part = json!({"parent_task_id": root, "title": TITLE, "description": team.defect.wrong, "body": body});
    let task = manager.call("delegate", part).await?["task_id"].take();

    let vcs = team.agent("DEVELOPER", "vcs").await?;
    vcs.call("create_branch", json!({"name": "fix/currency", "ticket": ticket})).await?;
    let (old, right) = (team.defect.fix.old.clone(), team.defect.fix.new.clone());
    let with_litter = format!("{right}    # print(row)\n");
    team.replay(&ticket, "fails").await?;
    team.develop(&task, &ticket, &old, &with_litter).await?;
    ensure!(team.review(&task, "+    # print(row)").await? == "needs_revision");
    ensure!(team.ticket_status(&ticket).await? == "in_progress");
    team.develop(&task, &ticket, &with_litter, &right).await?;
    ensure!(team.review(&task, "+    currency: str").await? == "awaiting_pm_review");
    ensure!(team.ticket_status(&ticket).await? == "in_review");

    for id in [&task, &root] {
        offered(&manager, id, "complete").await?;
        let done = manager.call("complete", json!({"task_id": id, "notes": "Reviewed"})).await?;
        ensure!(done["status"] == "completed" && done["warning"].is_null(), "{done:#}");
    }
    ensure!(team.ticket_status(&ticket).await? == "resolved");
    ensure!(team.on_remote("main")? == main, "something was merged");
    println!("{root} and its subtask {task} are completed, and {ticket} is resolved.");
    Ok(())
}

/// Asks for work, which must be `task` with the advice to call `verb`.
async fn offered(agent: &Client, task: &Value, verb: &str) -> Result<Value> {
    let offer = agent.call("give_me_work", json!({})).await?;
    let advice = offer["next"].as_str().unwrap_or_default();
    ensure!(offer["task_id"] == *task && advice.contains(verb), "{offer:#}");
    Ok(offer)
}

struct Team<'a> {
    programs: &'a Programs,
    shop: Shop,
    defect: Defect,
}

impl Team<'_> {
    /// Returns the ticket's key.
    async fn file(&self) -> Result<String> {
        let check = json!({"endpoint": self.defect.endpoint, "role": "admin"});
        let check = self.agent("SOLO", "contract").await?.call("check_contract", check).await?;
        let finding = json!({
            "domain": "api", "class": "bug", "severity": "major", "confidence": 0.9, "title": TITLE,
            "summary": self.defect.wrong, "evidence": [{"type": "test_output", "uri": check["uri"]}],
        });
        let envelope = self.agent("SOLO", "tracker").await?.call("emit_envelope", finding).await?;
        let issue = json!({"title": TITLE, "body": self.defect.wrong, "envelope_id": envelope["envelope_id"]});
        let ticket = self.agent("SOLO", "tracker").await?.call("create_issue", issue).await?;
        Ok(ticket["key"].as_str().context("no key")?.to_owned())
    }

    async fn develop(&mut self, task: &Value, ticket: &str, old: &str, new: &str) -> Result<()> {
        let flow = self.agent("DEVELOPER", "tracker").await?;
        let offer = offered(&flow, task, "i_will_work_on").await?;
        flow.call("i_will_work_on", json!({"task_id": task, "plan": "Add the field"})).await?;
        let is_revision = offer["status"] == "needs_revision";
        if is_revision {
            ensure!(offer["task"]["issues"] == json!([LITTER]), "{offer:#}");
            let again = json!({"task_id": task, "notes": "It is fine as it is"});
            flow.refusal("tracing_gap", "i_am_done", again).await?;
        }
        let vcs = self.agent("DEVELOPER", "vcs").await?;
        let edit = json!({"path": self.defect.fix.file, "old_string": old, "new_string": new});
        vcs.call("edit_file", edit).await?;
        vcs.call("commit", json!({"message": "See to the currency"})).await?;
        if !is_revision {
            let refusal = flow.reply("open_pr", json!({"task_id": task})).await?;
            ensure!(
                refusal.is_error && refusal.value["missing"].to_string().contains("replay("),
                "{refusal:#?}"
            );
        }
        self.shop.restart()?;
        self.replay(ticket, "passes").await?;
        flow.call("open_pr", json!({"task_id": task})).await?;
        flow.call("i_am_done", json!({"task_id": task})).await.map(drop)
    }

    /// Passes or fails the task by its diff, and returns its new status.
    async fn review(&self, task: &Value, in_diff: &str) -> Result<Value> {
        let flow = self.agent("REVIEWER", "tracker").await?;
        offered(&flow, task, "claim_review").await?;
        let evidence =
            flow.call("claim_review", json!({"task_id": task})).await?["evidence"].take();
        ensure!(
            evidence["diff"].as_str().is_some_and(|diff| diff.contains(in_diff)),
            "{evidence:#}"
        );
        ensure!(evidence["head"] == evidence["pull_request"]["head"], "{evidence:#}");
        ensure!(evidence["proof"].to_string().contains("red, then green"), "{evidence:#}");

        let (verb, verdict) = match evidence["diff"].to_string().contains("# print(row)") {
            false => ("pass", json!({"task_id": task, "notes": "It is proven, and tidy"})),
            true => ("fail", json!({"task_id": task, "issues": [LITTER]})),
        };
        println!("The reviewer calls `{verb}` on {}.", evidence["head"]);
        Ok(flow.call(verb, verdict).await?["status"].take())
    }

    async fn replay(&self, ticket: &str, outcome: &str) -> Result<()> {
        let replayed =
            self.agent("DEVELOPER", "env").await?.call("replay", json!({"ticket": ticket})).await?;
        ensure!(replayed["outcome"] == outcome, "{replayed:#}");
        Ok(())
    }

    async fn ticket_status(&self, key: &str) -> Result<String> {
        let ticket = self.shop.scratch().store().read().await?.ticket(&key.parse()?).await?;
        Ok(ticket.context("the ticket is gone")?.status.to_string())
    }

    fn qarail(&self, arguments: &[&str]) -> Result<Value> {
        let mut command = self.shop.scratch().command(self.programs.qarail());
        let output = command.args(arguments).arg("--json").output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    fn on_remote(&self, branch: &str) -> Result<String> {
        self.shop.scratch().git(&["ls-remote", "origin", branch])
    }

    async fn agent(&self, name: &str, server: &str) -> Result<Client> {
        let launch = self.shop.scratch().server(self.programs.server(server));
        launch.agent(name).envs(shop::PASSWORDS).start().await
    }
}
