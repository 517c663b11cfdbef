//! Every verb of the embedded engine among 100,000 open tasks, timed at a bare MCP client.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use qarail_flow::{Draft, Task, TaskId, Ticket};
use qarail_store::now;
use qarail_testkit::{Programs, Scratch, Server};
use serde_json::{Value, json};

use super::median;
use super::session::Session;

const TASKS: u32 = 100_000;
const ROUNDS: u32 = 31;

pub(super) const TEAM: &str = "
agents:
  SOLO: {flow_role: developer}
  DEV: {flow_role: developer}
  QA: {flow_role: qa}
  DOC: {flow_role: documenter}
  PM: {flow_role: cell_pm}
  CHIEF: {flow_role: main_pm}
";

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let scratch = Scratch::with_config(TEAM)?;
    scratch.publish()?;
    fill(&scratch, TASKS).await?;
    let mut team = Team::start(&scratch, programs)?;
    println!("{ROUNDS} rounds among {TASKS} open tasks. The goal is 10 ms.");

    for round in 1..=ROUNDS {
        team.take_to_the_top(&TaskId::new(round).to_string())?;
    }
    team.report("tasks with no branch");

    team.call("SOLO", "create_issue", json!({"title": "No tax", "body": "None is charged."}))?;
    team.times.clear();
    for round in 0..ROUNDS {
        let id = TaskId::new(TASKS - round);
        scratch.git(&["switch", "--quiet", "--create", &format!("fix/{id}"), "main"])?;
        scratch.write("tax.py", format!("TAX = {round}\n"))?;
        scratch.git(&["add", "tax.py"])?;
        scratch.git(&["commit", "--quiet", "--message", "Charge tax"])?;
        team.call("SOLO", "i_will_work_on", json!({"task_id": id, "plan": "Plan"}))?;
        team.call("SOLO", "open_pr", json!({"task_id": id}))?;
        team.call("SOLO", "i_am_done", json!({"task_id": id}))?;
        team.call("QA", "claim_review", json!({"task_id": id}))?;
        team.call("QA", "pass", json!({"task_id": id, "notes": "Notes"}))?;
    }
    team.report("with a branch and a ticket");
    Ok(())
}

/// The last of the full number of tasks answer the ticket `QA-1`.
pub(super) async fn fill(scratch: &Scratch, tasks: u32) -> Result<()> {
    let store = scratch.store();
    let mut transaction = store.write().await?;
    for number in 1..=tasks {
        let mut draft = Draft::new(format!("Mend defect {number}"));
        draft.description = "The total is wrong when a discount applies. ".repeat(10);
        if number > TASKS - ROUNDS {
            draft.ticket = Some(Ticket::new("QA-1".parse()?));
        }
        let mut task = Task::new(TaskId::new(number), draft, "OPERATOR".parse()?, now())?;
        transaction.save_task(&mut task).await?;
    }
    Ok(transaction.commit().await?)
}

/// A server for each agent.
pub(super) struct Team {
    servers: HashMap<&'static str, Session>,
    times: BTreeMap<&'static str, Vec<Duration>>,
}

impl Team {
    pub(super) fn start(scratch: &Scratch, programs: &Programs) -> Result<Self> {
        let mut team = Self { servers: HashMap::new(), times: BTreeMap::new() };
        for agent in ["SOLO", "DEV", "QA", "DOC", "PM", "CHIEF"] {
            let session = Session::start(scratch, &programs.server(Server::Tracker), agent)?;
            team.servers.insert(agent, session);
            // Opens the store, which is no part of a verb.
            team.call(agent, "list_envelopes", json!({}))?;
        }
        team.times.clear();
        Ok(team)
    }

    pub(super) fn process_ids(&self) -> Vec<u32> {
        self.servers.values().map(Session::process_id).collect()
    }

    /// Every verb but `open_pr`, on the task `root` and one subtask.
    pub(super) fn take_to_the_top(&mut self, root: &str) -> Result<()> {
        let none = json!({});
        let notes = json!({"notes": "Notes"});
        let why = json!({"reason": "Why"});
        self.call("PM", "i_will_plan", json!({"task_id": root, "plan": "Plan"}))?;
        let part = json!({"parent_task_id": root, "title": "Part", "description": "", "body": {}});
        let part = self.call("PM", "delegate", part)?["task_id"].take();
        let part = Some(&part);
        let root = Some(&json!(root));
        for (agent, verb, task, arguments) in [
            ("DEV", "give_me_work", None, &none),
            ("DEV", "i_will_work_on", part, &json!({"plan": "Plan"})),
            ("DEV", "i_am_idle", None, &none),
            ("DEV", "resume", part, &none),
            ("DEV", "i_am_blocked", part, &why),
            ("PM", "triage", None, &none),
            ("PM", "escalate_up", part, &why),
            ("CHIEF", "triage_all", None, &none),
            ("CHIEF", "unblock", part, &none),
            ("DEV", "unclaim", part, &none),
            ("DEV", "i_will_work_on", part, &none),
            ("DEV", "i_am_done", part, &none),
            ("QA", "claim_review", part, &none),
            ("QA", "fail", part, &json!({"issues": ["No test"]})),
            ("DEV", "i_will_work_on", part, &none),
            ("DEV", "i_am_done", part, &none),
            ("QA", "claim_review", part, &none),
            ("QA", "pass", part, &notes),
            ("DOC", "claim_doc_task", part, &none),
            ("DOC", "i_documented", part, &json!({"notes": "Notes", "files": ["a.md"]})),
            ("PM", "complete", part, &notes),
            ("PM", "submit_up", root, &notes),
            ("CHIEF", "escalate_to_ceo", root, &why),
        ] {
            let mut arguments = arguments.clone();
            if let Some(task) = task {
                arguments["task_id"] = task.clone();
            }
            self.call(agent, verb, arguments)?;
        }
        Ok(())
    }

    fn call(&mut self, agent: &str, tool: &'static str, arguments: Value) -> Result<Value> {
        let server = self.servers.get_mut(agent).context("no such agent")?;
        let mut answer = server.call(tool, arguments)?;
        self.times.entry(tool).or_default().push(answer.time);
        let result = answer.result["structuredContent"].take();
        ensure!(result.is_object(), "`{tool}` failed: {}", answer.result);
        ensure!(result["repeated"].is_null(), "`{tool}` did nothing new: {result}");
        Ok(result)
    }

    fn report(&mut self, heading: &str) {
        println!("\n{heading:<28} {:>9} {:>9}", "median", "slowest");
        for (verb, times) in std::mem::take(&mut self.times) {
            let slowest = times.iter().max().copied().unwrap_or_default();
            println!("{verb:<28} {:>9.2?} {slowest:>9.2?}", median(times));
        }
    }
}
