//! The embedded engine, with a process for each agent.

use std::process::Stdio;
use std::time::Duration;

use anyhow::Result;
use qarail_testkit::{Client, Scratch, check_declarations};
use serde_json::{Value, json};

use super::{assert_whole, new_task};
use crate::tracker_server::{SERVER, start};

const TEAM: &str = "
agents:
  DEV: {flow_role: developer}
  DEV2: {flow_role: developer}
  QA: {flow_role: qa}
  PM: {flow_role: cell_pm}
";

const SENIORS: &str = "  DOC: {flow_role: documenter}
  CHIEF: {flow_role: main_pm}
  OWNER: {flow_role: product_owner}
  AUDITOR: {flow_role: auditor}
";

/// Makes a call, and then its repeat, which must change nothing. Returns the first reply.
async fn twice(scratch: &Scratch, agent: &Client, verb: &str, arguments: Value) -> Result<Value> {
    let first = agent.call(verb, arguments.clone()).await?;
    let entries = scratch.ledger("task").await?.len();
    let second = agent.call(verb, arguments).await?;
    assert_whole(&first);
    assert_eq!((&first["status"], &first["task_id"]), (&second["status"], &second["task_id"]));
    assert_eq!(scratch.ledger("task").await?.len(), entries, "`{verb}` was done twice");
    Ok(first)
}

#[tokio::test]
async fn each_agent_sees_the_verbs_of_its_role_even_on_one_server() -> Result<()> {
    let scratch = Scratch::with_config(&format!("{TEAM}{SENIORS}"))?;
    let server = scratch.server(SERVER).start_http().await?;
    let reader = server.client(&scratch.token("READER").await?).await?;
    assert_lacks!(reader.instructions(), "give_me_work");
    assert_whole(&reader.refusal("denied", "give_me_work", json!({})).await?);

    for (agent, verbs) in [
        ("DEV", "give_me_work i_will_work_on open_pr i_am_done i_am_blocked unclaim resume"),
        ("QA", "give_me_work i_am_blocked claim_review pass fail unclaim resume"),
        ("DOC", "give_me_work claim_doc_task i_documented unclaim resume"),
        (
            "PM",
            "give_me_work triage fail i_will_plan delegate submit_up complete unblock escalate_up unclaim resume",
        ),
        (
            "CHIEF",
            "give_me_work triage_all fail i_will_plan delegate complete unblock escalate_up escalate_to_ceo unclaim resume",
        ),
        ("OWNER", "triage escalate_to_ceo"),
        ("AUDITOR", "triage"),
    ] {
        let client = server.client(&scratch.token(agent).await?).await?;
        check_declarations(&client.tools())?;
        let own = client.tool_names().split_off(reader.tool_names().len());
        assert_eq!(own.join(" "), format!("{verbs} i_am_idle"));
    }
    Ok(())
}

#[tokio::test]
async fn a_task_goes_down_and_up_a_whole_team_and_no_repeat_does_anything() -> Result<()> {
    let scratch = Scratch::with_config(&format!("{TEAM}{SENIORS}"))?;
    let root = new_task(&scratch, None).await?;
    let mut agents = std::collections::HashMap::new();
    for name in ["DEV", "QA", "DOC", "PM", "CHIEF", "OWNER"] {
        agents.insert(name, start(&scratch, name).await?);
    }
    let part = |parent, to| json!({"parent_task_id": parent, "title": "Part", "description": "", "body": {"assigned_to": to}});
    let plan = json!({"plan": "Plan"});
    let notes = json!({"notes": "Notes"});
    let why = json!({"reason": "Why"});
    // Where a step has no task, the agent must be offered the next step's.
    let mut offered = None;
    for (agent, verb, task, mut arguments, status) in [
        ("CHIEF", "give_me_work", "", json!({}), "pending"),
        ("CHIEF", "i_will_plan", &root, plan.clone(), "in_progress"),
        ("CHIEF", "delegate", "", part("T-1", "pm"), "created"),
        ("PM", "give_me_work", "", json!({}), "pending"),
        ("PM", "i_will_plan", "T-2", plan.clone(), "in_progress"),
        ("PM", "delegate", "", part("T-2", "dev"), "created"),
        ("PM", "i_am_idle", "", json!({}), "idle"),
        ("PM", "give_me_work", "", json!({}), "idle"),
        ("DEV", "give_me_work", "", json!({}), "pending"),
        ("DEV", "i_will_work_on", "T-3", plan.clone(), "in_progress"),
        ("DEV", "unclaim", "T-3", json!({}), "pending"),
        ("DEV", "i_will_work_on", "T-3", json!({}), "in_progress"),
        ("DEV", "i_am_blocked", "T-3", why.clone(), "blocked"),
        ("PM", "triage", "", json!({}), "blocked"),
        ("PM", "escalate_up", "T-3", why.clone(), "blocked"),
        ("PM", "triage", "", json!({}), "idle"),
        ("CHIEF", "triage_all", "", json!({}), "blocked"),
        ("CHIEF", "unblock", "T-3", json!({}), "in_progress"),
        ("DEV", "i_am_done", "T-3", json!({}), "awaiting_qa"),
        ("QA", "give_me_work", "", json!({}), "awaiting_qa"),
        ("QA", "claim_review", "T-3", json!({}), "awaiting_qa"),
        ("QA", "fail", "T-3", json!({"issues": ["No test"]}), "needs_revision"),
        ("DEV", "give_me_work", "", json!({}), "needs_revision"),
        ("DEV", "i_will_work_on", "T-3", json!({}), "in_progress"),
        ("DEV", "i_am_done", "T-3", json!({}), "awaiting_qa"),
        ("QA", "claim_review", "T-3", json!({}), "awaiting_qa"),
        ("QA", "pass", "T-3", notes.clone(), "awaiting_documentation"),
        ("DOC", "give_me_work", "", json!({}), "awaiting_documentation"),
        ("DOC", "claim_doc_task", "T-3", json!({}), "awaiting_documentation"),
        (
            "DOC",
            "i_documented",
            "T-3",
            json!({"notes": "Notes", "files": ["a.md"]}),
            "awaiting_pm_review",
        ),
        ("PM", "triage", "", json!({}), "awaiting_pm_review"),
        ("PM", "complete", "T-3", notes.clone(), "completed"),
        ("PM", "give_me_work", "", json!({}), "paused"),
        ("PM", "resume", "T-2", json!({}), "in_progress"),
        ("PM", "submit_up", "T-2", notes.clone(), "awaiting_pm_review"),
        ("CHIEF", "give_me_work", "", json!({}), "awaiting_pm_review"),
        ("CHIEF", "complete", "T-2", notes.clone(), "completed"),
        ("CHIEF", "escalate_up", "T-1", why.clone(), "blocked"),
        ("OWNER", "triage", "", json!({}), "blocked"),
        ("CHIEF", "unblock", "T-1", json!({}), "in_progress"),
        ("CHIEF", "complete", "T-1", notes.clone(), "completed"),
    ] {
        if !task.is_empty() {
            arguments["task_id"] = task.into();
            assert_eq!(offered.unwrap_or(task.into()), task, "{agent} {verb}");
        }
        let reply = twice(&scratch, &agents[agent], verb, arguments).await?;
        assert_eq!(reply["status"], status, "{agent} {verb}");
        offered = reply["task_id"].as_str().filter(|_| task.is_empty()).map(str::to_owned);
    }
    Ok(())
}

#[tokio::test]
async fn of_sixteen_processes_that_claim_one_task_one_wins() -> Result<()> {
    let names: Vec<_> = (0..16).map(|n| format!("DEV{n}")).collect();
    let agents: String =
        names.iter().map(|name| format!("  {name}: {{flow_role: developer}}\n")).collect();
    let scratch = Scratch::with_config(&format!("agents:\n{agents}"))?;
    let claim = json!({"task_id": new_task(&scratch, None).await?, "plan": "Plan"}).to_string();

    // Held while they start, so that all sixteen are at the gate when it opens.
    let store = scratch.store();
    let gate = store.write().await?;
    let racers = names.iter().map(|name| {
        let mut command = scratch.command(SERVER);
        command
            .args(["--agent", name, "call", "i_will_work_on", &claim])
            .stdout(Stdio::piped())
            .spawn()
    });
    let racers = racers.collect::<Result<Vec<_>, _>>()?;
    tokio::time::sleep(Duration::from_millis(500)).await;
    gate.commit().await?;

    let mut replies: Vec<Value> = Vec::new();
    for racer in racers {
        replies.push(serde_json::from_slice(&racer.wait_with_output()?.stdout)?);
    }
    let (won, lost): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply["error"].is_null());
    assert_eq!(won.len(), 1, "{replies:#?}");
    let winner = format!("held by `{}`", won[0]["task"]["holder"].as_str().unwrap());
    for reply in lost {
        assert_eq!(reply["error"], "invalid_state");
        assert!(reply["message"].as_str().unwrap().contains(&winner), "{reply}");
    }
    Ok(())
}

#[tokio::test]
async fn a_refusal_says_what_is_missing_and_what_to_call() -> Result<()> {
    let scratch = Scratch::with_config(TEAM)?;
    let one = new_task(&scratch, None).await?;
    let two = new_task(&scratch, None).await?;
    let dev = start(&scratch, "DEV").await?;
    let other = start(&scratch, "DEV2").await?;
    let qa = start(&scratch, "QA").await?;
    let check = async |agent: &Client, code, verb, arguments, missing: Value, call: &str| {
        let refusal = agent.refusal(code, verb, arguments).await?;
        assert_whole(&refusal);
        assert_eq!(refusal["missing"], missing);
        assert!(refusal["remediate"].as_str().unwrap().contains(&format!("`{call}`")), "{refusal}");
        anyhow::Ok(())
    };
    let claim = "i_will_work_on";
    let none = json!([]);
    check(&dev, "invalid_argument", claim, json!({}), json!(["task_id"]), claim).await?;
    for id in ["T-9", "3f2b0c1e-0000-4000-8000-000000000000", "", "T-99999999999999999999"] {
        check(&dev, "not_found", claim, json!({"task_id": id}), none.clone(), "give_me_work")
            .await?;
    }
    check(&dev, "tracing_gap", claim, json!({"task_id": one, "plan": " "}), json!(["plan"]), claim)
        .await?;
    check(
        &dev,
        "invalid_state",
        claim,
        json!({"task_id": one, "plan": "x".repeat(8001)}),
        none.clone(),
        claim,
    )
    .await?;
    check(&dev, "invalid_state", "i_am_done", json!({"task_id": one}), none.clone(), claim).await?;
    dev.call(claim, json!({"task_id": " t-1", "plan": "Plan"})).await?;
    check(
        &dev,
        "invalid_state",
        claim,
        json!({"task_id": two, "plan": "Plan"}),
        none.clone(),
        "give_me_work",
    )
    .await?;
    check(
        &other,
        "not_authorized",
        "i_am_done",
        json!({"task_id": one}),
        none.clone(),
        "give_me_work",
    )
    .await?;
    dev.call("i_am_done", json!({"task_id": one})).await?;

    let verdict = json!({"task_id": one, "notes": "Fine"});
    check(&dev, "not_authorized", "pass", verdict.clone(), none, "give_me_work").await?;
    check(&qa, "tracing_gap", "pass", verdict, json!(["qa_evidence_inspected"]), "claim_review")
        .await?;
    let claimed = qa.call("claim_review", json!({"task_id": one})).await?;
    assert_eq!(claimed["valid_next_verbs"], json!(["fail", "i_am_blocked", "pass", "unclaim"]));
    assert_eq!(scratch.ledger("denial").await?.len(), 2);

    let vague = json!({"task_id": one, "issues": [""]});
    for _ in 0..3 {
        check(&qa, "tracing_gap", "fail", vague.clone(), json!(["issues"]), "fail").await?;
    }
    let stopped = qa.refusal("circuit_open", "fail", vague).await?;
    assert_eq!(stopped["inner"]["error"], "tracing_gap");
    assert_eq!(stopped["current_state"], "awaiting_qa");
    qa.call("fail", json!({"task_id": one, "issues": ["No test"]})).await?;
    assert_eq!(dev.call("give_me_work", json!({})).await?["task"]["issues"], json!(["No test"]));
    Ok(())
}

#[tokio::test]
async fn delegation_keeps_to_reports_and_to_the_order_of_subtasks() -> Result<()> {
    let scratch = Scratch::with_config(TEAM)?;
    let root = new_task(&scratch, None).await?;
    let pm = start(&scratch, "PM").await?;
    let dev = start(&scratch, "DEV").await?;
    let planned = pm.call("i_will_plan", json!({"task_id": root, "plan": "Two parts"})).await?;
    assert_eq!(planned["assignable"], json!(["DEV", "DEV2"]));
    let part = |title, body| json!({"parent_task_id": root, "title": title, "description": "", "body": body});

    pm.refusal("not_authorized", "delegate", part("One", json!({"assigned_to": "QA"}))).await?;
    for key in ["asignee", "task_id", "plan", "priority"] {
        let refusal = pm.refusal("invalid_argument", "delegate", part("One", json!({key: "1"})));
        assert_contains!(refusal.await?["message"].as_str().unwrap(), &format!("`{key}`"));
    }
    pm.refusal("invalid_state", "delegate", part("One", json!({"dependency_ids": [root]}))).await?;
    pm.call("delegate", part("One", json!({"assigned_to": "DEV2"}))).await?;
    pm.refusal("invalid_state", "delegate", part("one", json!({}))).await?;
    pm.call("delegate", part("Two", json!({"dependency_ids": ["T-2"]}))).await?;
    let early =
        pm.refusal("tracing_gap", "submit_up", json!({"task_id": root, "notes": "Done"})).await?;
    assert_eq!(early["missing"], json!(["subtasks not all terminal"]));

    assert_eq!(dev.call("give_me_work", json!({})).await?["status"], "idle");
    dev.refusal("invalid_state", "i_will_work_on", json!({"task_id": "T-3", "plan": "Plan"}))
        .await?;
    let context = super::context(&scratch, "READER")?;
    let operator = qarail_flow_tools::Operator::new(&context).await?;
    operator.order("T-2".parse()?, qarail_flow::Order::Cancel, "").await?;
    assert_eq!(dev.call("give_me_work", json!({})).await?["task_id"], "T-3");
    Ok(())
}

#[tokio::test]
async fn a_silent_agent_loses_its_claim_and_one_at_work_elsewhere_does_not() -> Result<()> {
    let scratch = Scratch::with_config(TEAM)?;
    let claim = json!({"task_id": new_task(&scratch, None).await?, "plan": "Plan"});
    let dev = start(&scratch, "DEV").await?;
    let other = start(&scratch, "DEV2").await?;
    dev.call("i_will_work_on", claim.clone()).await?;

    let store = scratch.store();
    let mut transaction = store.write().await?;
    transaction.renew_lease(&"DEV".parse()?, "2020-01-01T00:00:00Z".parse()?).await?;
    transaction.commit().await?;
    assert_eq!(other.call("give_me_work", json!({})).await?["status"], "idle");

    scratch.write("qarail.yaml", format!("flow: {{lease_s: 1}}{TEAM}"))?;
    let other = start(&scratch, "DEV2").await?;
    tokio::time::sleep(Duration::from_millis(1100)).await;
    assert_eq!(other.call("give_me_work", json!({})).await?["status"], "pending");
    other.call("i_will_work_on", claim).await?;
    // The new claim must not run out in its turn.
    scratch.write("qarail.yaml", TEAM)?;
    let late = dev.refusal("not_authorized", "i_am_done", json!({"task_id": "T-1"})).await?;
    assert_contains!(late["message"].as_str().unwrap(), "`DEV2`");
    Ok(())
}

#[tokio::test]
async fn an_auditor_sees_an_old_block_and_its_silent_holder_loses_the_task_once_it_lifts()
-> Result<()> {
    let scratch = Scratch::with_config(&format!("flow: {{lease_s: 1}}{TEAM}{SENIORS}"))?;
    let id = new_task(&scratch, None).await?;
    let dev = start(&scratch, "DEV").await?;
    let pm = start(&scratch, "PM").await?;
    dev.call("i_will_work_on", json!({"task_id": id, "plan": "Plan"})).await?;
    dev.call("i_am_blocked", json!({"task_id": id, "reason": "No access"})).await?;

    tokio::time::sleep(Duration::from_millis(1100)).await;
    let stuck = start(&scratch, "AUDITOR").await?.call("triage", json!({})).await?;
    assert_eq!(stuck["task"]["blocked_because"], "No access");
    let lifted = pm.call("unblock", json!({"task_id": id, "notes": "Granted"})).await?;
    assert_eq!([&lifted["task"]["holder"], &lifted["task"]["unblock_notes"]], ["DEV", "Granted"]);
    tokio::time::sleep(Duration::from_millis(1100)).await;
    assert_eq!(pm.call("give_me_work", json!({})).await?["status"], "pending");
    Ok(())
}

#[tokio::test]
async fn a_task_that_was_handed_to_an_absent_agent_is_offered_to_others() -> Result<()> {
    let scratch = Scratch::with_config(&format!("flow: {{lease_s: 1}}{TEAM}"))?;
    let root = new_task(&scratch, None).await?;
    let pm = start(&scratch, "PM").await?;
    let other = start(&scratch, "DEV2").await?;
    pm.call("i_will_plan", json!({"task_id": root, "plan": "Plan"})).await?;
    let body = json!({"assigned_to": "DEV"});
    let part = json!({"parent_task_id": root, "title": "Part", "description": "", "body": body});
    assert_eq!(pm.call("delegate", part).await?["task"]["holder"], "DEV");

    tokio::time::sleep(Duration::from_millis(1100)).await;
    assert_eq!(other.call("give_me_work", json!({})).await?["task_id"], "T-2");
    Ok(())
}

#[tokio::test]
async fn a_task_that_an_agent_gave_up_is_offered_to_it_last() -> Result<()> {
    let scratch = Scratch::with_config(TEAM)?;
    let one = new_task(&scratch, None).await?;
    let two = new_task(&scratch, None).await?;
    let dev = start(&scratch, "DEV").await?;
    let other = start(&scratch, "DEV2").await?;
    dev.call("i_will_work_on", json!({"task_id": one, "plan": "Plan"})).await?;
    dev.call("unclaim", json!({"task_id": one})).await?;

    assert_eq!(other.call("give_me_work", json!({})).await?["task_id"], one);
    assert_eq!(dev.call("give_me_work", json!({})).await?["task_id"], two);
    other.call("i_will_work_on", json!({"task_id": two, "plan": "Plan"})).await?;
    assert_eq!(dev.call("give_me_work", json!({})).await?["task_id"], one);
    Ok(())
}
