//! A manager, a developer and a reviewer work on a defect of the shop through the task flow.

use anyhow::{Context, Result};
use qarail_testkit::shop::{self, Defect, Shop};
use qarail_testkit::{Client, Server, command, text};
use serde_json::{Value, json};

use crate::{assert_mentions, programs};

const AGENTS: &str = "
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
const LEFTOVER: &str = "    # print(row)\n";
const REVIEW_ISSUE: &str = "A commented-out print is left in the code";

#[tokio::test]
async fn a_defect_is_completed_after_one_failed_review() -> Result<()> {
    let mut team = Team::new()?;
    let main = team.remote_main()?;
    let ticket = team.file().await?;
    let root = team.new_task(&ticket)?;
    let task = team.delegate(&root).await?;

    let vcs = team.agent("DEVELOPER", Server::Vcs).await?;
    vcs.call("create_branch", json!({"name": "fix/currency", "ticket": ticket})).await?;
    team.replay(&ticket, "fails").await?;

    // The first attempt works, but leaves a line behind.
    let developer = team.agent("DEVELOPER", Server::Tracker).await?;
    start_work(&developer, &task).await?;
    let fix = &team.defect.fix;
    team.commit(&fix.old, &format!("{}{LEFTOVER}", fix.new)).await?;
    let unproven = developer.reply("open_pr", json!({"task_id": task})).await?;
    assert!(unproven.is_error, "a pull request was opened without a green: {}", unproven.text);
    assert_mentions(&unproven.value["missing"], "prove(");
    team.prove_and_hand_in(&developer, &task, &ticket).await?;

    let reviewer = team.agent("REVIEWER", Server::Tracker).await?;
    assert_mentions(&claim_review(&reviewer, &task).await?, &format!("+{LEFTOVER}"));
    let failed = reviewer.call("fail", json!({"task_id": task, "issues": [REVIEW_ISSUE]})).await?;
    assert_eq!(failed["status"], "needs_revision");
    assert_eq!(team.ticket_status(&ticket).await?, "in_progress");

    // The second attempt has to change something.
    let offer = start_work(&developer, &task).await?;
    assert_eq!(offer["status"], "needs_revision");
    assert_eq!(offer["task"]["issues"], json!([REVIEW_ISSUE]), "{offer:#}");
    let unchanged = json!({"task_id": task, "notes": "It is fine as it is"});
    developer.refusal("tracing_gap", "i_am_done", unchanged).await?;
    team.commit(LEFTOVER, "").await?;
    team.prove_and_hand_in(&developer, &task, &ticket).await?;

    let diff = claim_review(&reviewer, &task).await?;
    assert_mentions(&diff, "+    currency: str");
    assert!(!diff.contains(LEFTOVER), "the reviewer sees the first attempt: {diff}");
    let passed = reviewer.call("pass", json!({"task_id": task, "notes": "It is tidy"})).await?;
    assert_eq!(passed["status"], "awaiting_pm_review");
    assert_eq!(team.ticket_status(&ticket).await?, "in_review");

    team.complete(&task).await?;
    team.complete(&root).await?;
    assert_eq!(team.ticket_status(&ticket).await?, "resolved");
    assert_eq!(team.remote_main()?, main, "something was merged");
    Ok(())
}

/// Asks for work, which has to be `task` with the advice to call `verb`.
async fn expect_offer(agent: &Client, task: &Value, verb: &str) -> Result<Value> {
    let offer = agent.call("give_me_work", json!({})).await?;
    assert_eq!(offer["task_id"], *task, "{offer:#}");
    assert_mentions(&offer["next"], verb);
    Ok(offer)
}

/// Returns the offer of the task.
async fn start_work(developer: &Client, task: &Value) -> Result<Value> {
    let offer = expect_offer(developer, task, "i_will_work_on").await?;
    developer.call("i_will_work_on", json!({"task_id": task, "plan": "Add the field"})).await?;
    Ok(offer)
}

/// Returns the diff to review, which has to be proven and the same as the pull request's.
async fn claim_review(reviewer: &Client, task: &Value) -> Result<String> {
    expect_offer(reviewer, task, "claim_review").await?;
    let claimed = reviewer.call("claim_review", json!({"task_id": task})).await?;
    let evidence = &claimed["evidence"];
    assert_eq!(evidence["head"], evidence["pull_request"]["head"], "{evidence:#}");
    assert_mentions(&evidence["proof"], "Failed before and passes now");
    Ok(text(&evidence["diff"])?.to_owned())
}

struct Team {
    shop: Shop,
    defect: Defect,
}

impl Team {
    fn new() -> Result<Self> {
        let shop = Shop::start()?;
        let scratch = shop.scratch();
        scratch.write("qarail.yaml", scratch.read("qarail.yaml")? + AGENTS)?;
        scratch.git(&["commit", "--quiet", "--all", "--message", "Name the team"])?;
        scratch.git(&["push", "--quiet"])?;
        Ok(Self { shop, defect: shop::defect("invoice-currency")? })
    }

    /// Returns the ticket's key.
    async fn file(&self) -> Result<String> {
        let contract = self.agent("SOLO", Server::Contract).await?;
        let operation = json!({"endpoint": self.defect.endpoint, "role": "admin"});
        let check = contract.call("check_contract", operation).await?;

        let tracker = self.agent("SOLO", Server::Tracker).await?;
        let finding = json!({
            "domain": "api", "class": "bug", "severity": "major", "confidence": 0.9,
            "title": TITLE, "summary": self.defect.wrong,
            "evidence": [{"type": "test_output", "uri": check["uri"]}],
        });
        let id = tracker.call("emit_envelope", finding).await?["envelope_id"].take();
        let issue = json!({"title": TITLE, "body": self.defect.wrong, "envelope_id": id});
        let ticket = tracker.call("create_issue", issue).await?;
        Ok(text(&ticket["key"])?.to_owned())
    }

    /// The operator makes a task for `ticket`. Returns its id.
    fn new_task(&self, ticket: &str) -> Result<Value> {
        let mut qarail = self.shop.scratch().command(programs().qarail());
        qarail.args(["task", "new", TITLE, "--ticket", ticket, "--json"]);
        let mut task: Value = serde_json::from_str(&command::output(&mut qarail)?)?;
        Ok(task["id"].take())
    }

    /// The manager plans `root`, and gives the developer a subtask. Returns its id.
    async fn delegate(&self, root: &Value) -> Result<Value> {
        let manager = self.agent("MANAGER", Server::Tracker).await?;
        expect_offer(&manager, root, "i_will_plan").await?;
        let plan = json!({"task_id": root, "plan": "One change to the API"});
        manager.call("i_will_plan", plan).await?;
        let subtask = json!({
            "parent_task_id": root, "title": TITLE, "description": self.defect.wrong,
            "body": {"assigned_to": "DEVELOPER", "team": "backend", "task_type": "code"},
        });
        Ok(manager.call("delegate", subtask).await?["task_id"].take())
    }

    async fn commit(&self, old: &str, new: &str) -> Result<()> {
        let vcs = self.agent("DEVELOPER", Server::Vcs).await?;
        let edit = json!({"path": self.defect.fix.file, "old_string": old, "new_string": new});
        vcs.call("edit_file", edit).await?;
        vcs.call("commit", json!({"message": "See to the currency"})).await?;
        Ok(())
    }

    async fn prove_and_hand_in(
        &mut self,
        developer: &Client,
        task: &Value,
        ticket: &str,
    ) -> Result<()> {
        self.shop.restart()?;
        self.replay(ticket, "passes").await?;
        developer.call("open_pr", json!({"task_id": task})).await?;
        developer.call("i_am_done", json!({"task_id": task})).await?;
        Ok(())
    }

    async fn replay(&self, ticket: &str, expected_outcome: &str) -> Result<()> {
        let env = self.agent("DEVELOPER", Server::Env).await?;
        let replayed = env.call("replay", json!({"ticket": ticket})).await?;
        assert_eq!(replayed["outcome"], expected_outcome, "{replayed:#}");
        Ok(())
    }

    async fn complete(&self, task: &Value) -> Result<()> {
        let manager = self.agent("MANAGER", Server::Tracker).await?;
        expect_offer(&manager, task, "complete").await?;
        let done = manager.call("complete", json!({"task_id": task, "notes": "Reviewed"})).await?;
        assert_eq!(done["status"], "completed", "{done:#}");
        assert_eq!(done["warning"], Value::Null);
        Ok(())
    }

    async fn ticket_status(&self, key: &str) -> Result<String> {
        let ticket = self.shop.scratch().store().read().await?.ticket(&key.parse()?).await?;
        Ok(ticket.context("the ticket is gone")?.status.to_string())
    }

    fn remote_main(&self) -> Result<String> {
        self.shop.scratch().git(&["ls-remote", "origin", "main"])
    }

    async fn agent(&self, name: &str, server: Server) -> Result<Client> {
        let launch = self.shop.scratch().server(programs().server(server));
        launch.agent(name).envs(shop::PASSWORDS).start().await
    }
}
