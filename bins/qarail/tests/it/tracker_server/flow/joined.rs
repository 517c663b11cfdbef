//! The engine with tickets and the checkout.

use anyhow::Result;
use qarail_proof::{Judgement, Proof, Provenance, Tally, TicketProofs};
use qarail_testkit::Scratch;
use serde_json::{Value, json};

use super::new_task;
use crate::tracker_server::start;

const TEAM: &str = "
agents:
  DEV:
    flow_role: developer
    policy:
      {write_paths: [api], branch_patterns: ['fix/*'], may_open_pr: true, may_transition_tickets: true}
  TIMID: {flow_role: developer}
  QA: {flow_role: qa}
  PM: {flow_role: cell_pm, policy: {may_transition_tickets: true}}
";

/// A published project with a ticket, on a new branch.
async fn project() -> Result<Scratch> {
    let scratch = Scratch::with_config(TEAM)?;
    scratch.publish()?;
    let ticket = json!({"title": "No tax is charged", "body": "Totals lack it."});
    start(&scratch, "SOLO").await?.call("create_issue", ticket).await?;
    scratch.git(&["switch", "--quiet", "--create", "fix/tax"])?;
    Ok(scratch)
}

fn commit(scratch: &Scratch, path: &str, content: &str) -> Result<String> {
    scratch.write(path, content)?;
    scratch.git(&["add", path])?;
    scratch.git(&["commit", "--quiet", "--message", "Charge tax"])?;
    scratch.git(&["rev-parse", "HEAD"])
}

async fn ticket_status(scratch: &Scratch) -> Result<Value> {
    let ticket = scratch.store().read().await?.ticket(&"QA-1".parse()?).await?;
    Ok(json!(ticket.unwrap().status))
}

#[tokio::test]
async fn the_ticket_follows_and_the_reviewer_sees_the_commit_that_was_proposed() -> Result<()> {
    let scratch = project().await?;
    let id = new_task(&scratch, Some("QA-1")).await?;
    let task = json!({"task_id": id});
    let claim = json!({"task_id": id, "plan": "Add 20%"});
    let dev = start(&scratch, "DEV").await?;
    let qa = start(&scratch, "QA").await?;
    let main = scratch.git(&["rev-parse", "origin/main"])?;

    let claimed = dev.call("i_will_work_on", claim).await?;
    assert_contains!(claimed["next"].as_str().unwrap(), "`open_pr`");
    assert_eq!(ticket_status(&scratch).await?, "in_progress");
    assert_eq!(
        dev.refusal("tracing_gap", "open_pr", task.clone()).await?["missing"],
        json!(["NO_COMMITS"])
    );
    commit(&scratch, "api/tax.py", "TAX = 0.1\n")?;
    assert_eq!(
        dev.refusal("tracing_gap", "i_am_done", task.clone()).await?["missing"],
        json!(["NO_PR"])
    );
    let opened = dev.call("open_pr", task.clone()).await?;
    assert_eq!(opened["evidence"]["pull_request"]["opened"], false);
    assert_eq!(dev.call("open_pr", task.clone()).await?["repeated"], true);

    let head = commit(&scratch, "api/tax.py", "TAX = 0.2\n")?;
    let stale = dev.refusal("tracing_gap", "i_am_done", task.clone()).await?;
    assert_eq!(stale["missing"], json!(["NO_PR"]));
    dev.call("open_pr", task.clone()).await?;
    dev.call("i_am_done", task.clone()).await?;
    assert_eq!(ticket_status(&scratch).await?, "in_review");

    commit(&scratch, "api/tax.py", "TAX = 0.3\n")?;
    let evidence = qa.call("claim_review", task).await?["evidence"].take();
    assert!(evidence["diff"].as_str().unwrap().contains("+TAX = 0.2"), "{evidence:#}");
    assert_eq!(
        (&evidence["head"], &evidence["files_changed"]),
        (&json!(head), &json!(["api/tax.py"]))
    );

    let verdict = json!({"task_id": id, "notes": "Right"});
    qa.call("pass", verdict.clone()).await?;
    start(&scratch, "PM").await?.call("complete", verdict).await?;
    assert_eq!(ticket_status(&scratch).await?, "resolved");
    assert_eq!(scratch.git(&["-C", "../remote.git", "rev-parse", "main"])?, main);
    Ok(())
}

#[tokio::test]
async fn policy_binds_the_ticket_and_the_pull_request() -> Result<()> {
    let scratch = project().await?;
    commit(&scratch, "web/page.js", "outside the policy\n")?;
    for (agent, ticket, rule) in [
        ("TIMID", Some("QA-1"), "may_open_pr"),
        ("DEV", None, "write_paths"),
        ("DEV", Some("QA-1"), "write_paths"),
    ] {
        let client = start(&scratch, agent).await?;
        let id = new_task(&scratch, ticket).await?;
        let claimed = client.call("i_will_work_on", json!({"task_id": id, "plan": "Plan"})).await?;
        if agent == "TIMID" {
            assert_contains!(claimed["warning"].as_str().unwrap(), "may not move tickets");
            assert_eq!(ticket_status(&scratch).await?, "open");
        }
        let denied = client.refusal("denied", "open_pr", json!({"task_id": id})).await?;
        assert_eq!(
            (&denied["rule"], &denied["current_state"]),
            (&json!(rule), &json!("in_progress"))
        );
        client.call("unclaim", json!({"task_id": id})).await?;
    }
    assert_eq!(scratch.ledger("denial").await?.len(), 3);
    Ok(())
}

#[tokio::test]
async fn a_diff_that_cannot_be_had_does_not_stop_a_review() -> Result<()> {
    let scratch = project().await?;
    let id = new_task(&scratch, None).await?;
    let dev = start(&scratch, "DEV").await?;
    let task = json!({"task_id": id});
    dev.call("i_will_work_on", json!({"task_id": id, "plan": "Plan"})).await?;
    let head = commit(&scratch, "api/tax.py", "TAX = 0.2\n")?;
    assert_eq!(dev.call("open_pr", task.clone()).await?["evidence"]["head"], head);
    dev.call("i_am_done", task.clone()).await?;

    std::fs::remove_dir_all(scratch.root().join(".git/objects"))?;
    std::fs::create_dir(scratch.root().join(".git/objects"))?;
    let claimed = start(&scratch, "QA").await?.call("claim_review", task).await?;
    assert!(claimed["evidence"]["pr_diff_summary"].as_str().unwrap().starts_with("no diff"));
    Ok(())
}

#[tokio::test]
async fn a_developer_with_two_tasks_cannot_hand_in_one_commit_for_both() -> Result<()> {
    let scratch = project().await?;
    let one = new_task(&scratch, Some("QA-1")).await?;
    let two = new_task(&scratch, None).await?;
    let dev = start(&scratch, "DEV").await?;
    let qa = start(&scratch, "QA").await?;
    let claim = |id| dev.call("i_will_work_on", json!({"task_id": id, "plan": "Plan"}));

    assert_contains!(claim(&one).await?["next"].as_str().unwrap(), "ticket `QA-1`");
    commit(&scratch, "api/tax.py", "TAX = 0.1\n")?;
    dev.call("open_pr", json!({"task_id": one})).await?;
    dev.call("i_am_done", json!({"task_id": one})).await?;
    claim(&two).await?;
    scratch.git(&["switch", "--quiet", "--create", "fix/copy"])?;
    for verb in ["open_pr", "i_am_done"] {
        let refusal = dev.refusal("tracing_gap", verb, json!({"task_id": two})).await?;
        assert_eq!(refusal["missing"], json!(["NO_COMMITS"]));
    }
    dev.call("unclaim", json!({"task_id": two})).await?;

    qa.call("claim_review", json!({"task_id": one})).await?;
    qa.call("fail", json!({"task_id": one, "issues": ["Too low"]})).await?;
    assert_eq!(ticket_status(&scratch).await?, "in_review");
    assert_contains!(claim(&one).await?["next"].as_str().unwrap(), "`fix/tax`");
    // The reviewer might not move it, and the developer may.
    assert_eq!(ticket_status(&scratch).await?, "in_progress");
    Ok(())
}

#[tokio::test]
async fn the_fix_for_a_restricted_ticket_is_neither_advised_nor_allowed_to_be_published()
-> Result<()> {
    let scratch = project().await?;
    let ticket = json!({"title": "Injection", "body": "In the login.", "security_relevant": true});
    let ticket = start(&scratch, "SOLO").await?.call("create_issue", ticket).await?;
    let id = new_task(&scratch, ticket["key"].as_str()).await?;
    let dev = start(&scratch, "DEV").await?;
    let claimed = dev.call("i_will_work_on", json!({"task_id": id, "plan": "Plan"})).await?;
    assert_contains!(claimed["next"].as_str().unwrap(), "`i_am_done`");

    commit(&scratch, "api/login.py", "QUOTED = True\n")?;
    let denied = dev.refusal("denied", "open_pr", json!({"task_id": id})).await?;
    assert_eq!(denied["rule"], "restricted_ticket");
    assert_contains!(denied["remediate"].as_str().unwrap(), "`i_am_done`");
    Ok(())
}

#[tokio::test]
async fn a_ticket_is_resolved_by_the_last_of_its_tasks() -> Result<()> {
    let scratch = project().await?;
    let tasks = [new_task(&scratch, Some("QA-1")).await?, new_task(&scratch, Some("QA-1")).await?];
    for (id, status) in tasks.iter().zip(["in_review", "resolved"]) {
        scratch.git(&["switch", "--quiet", "--create", &format!("fix/{id}"), "main"])?;
        commit(&scratch, &format!("api/{id}.py"), "TAX = 0.2\n")?;
        bring_to_the_manager(&scratch, id).await?;
        start(&scratch, "PM")
            .await?
            .call("complete", json!({"task_id": id, "notes": "Right"}))
            .await?;
        assert_eq!(ticket_status(&scratch).await?, status);
    }
    Ok(())
}

#[tokio::test]
async fn a_task_is_not_completed_while_its_tickets_check_fails() -> Result<()> {
    let scratch = project().await?;
    let id = new_task(&scratch, Some("QA-1")).await?;
    let head = commit(&scratch, "api/tax.py", "TAX = 0.2\n")?;
    bring_to_the_manager(&scratch, &id).await?;

    let mut check = Tally::new("", "GET /total");
    check.runs = 5;
    check.failures = 5;
    let proof = Proof {
        at: qarail_store::now(),
        agent: "QA".to_owned(),
        branch: Some("fix/tax".to_owned()),
        tree: Some(scratch.git(&["rev-parse", "HEAD^{tree}"])?),
        checks: Vec::new(),
        is_after_merge: false,
        passes_after_merge: false,
        judgement: Judgement::refuted(Provenance { head, ..Provenance::default() }, &[&check], 5),
    };
    let mut transaction = scratch.store().write().await?;
    transaction
        .put_proofs(&"QA-1".parse()?, &TicketProofs { checks: Vec::new(), proofs: vec![proof] })
        .await?;
    transaction.commit().await?;

    let manager = start(&scratch, "PM").await?;
    let refusal =
        manager.refusal("denied", "complete", json!({"task_id": id, "notes": "Right"})).await?;
    assert_eq!([&refusal["rule"], &refusal["current_state"]], ["proof", "awaiting_pm_review"]);
    Ok(())
}

async fn bring_to_the_manager(scratch: &Scratch, id: &str) -> Result<()> {
    let dev = start(scratch, "DEV").await?;
    dev.call("i_will_work_on", json!({"task_id": id, "plan": "Plan"})).await?;
    dev.call("open_pr", json!({"task_id": id})).await?;
    dev.call("i_am_done", json!({"task_id": id})).await?;
    let qa = start(scratch, "QA").await?;
    qa.call("claim_review", json!({"task_id": id})).await?;
    qa.call("pass", json!({"task_id": id, "notes": "Right"})).await?;
    Ok(())
}
