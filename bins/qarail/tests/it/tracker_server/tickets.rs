//! Tickets on the local tracker.

use anyhow::Result;
use qarail_testkit::Scratch;
use serde_json::json;

use crate::tracker_server::{SERVER, finding, start};

#[tokio::test]
async fn a_finding_is_filed_moved_linked_and_found() -> Result<()> {
    let scratch = Scratch::with_config("target: {name: My Shop!}")?;
    let solo = start(&scratch, "SOLO").await?;
    let id = solo.call("emit_envelope", finding(json!({}))).await?["envelope_id"].take();
    let issue = json!({"title": " No\ncurrency ", "body": "100% ÉTÉ", "envelope_id": id, "labels": ["a b"]});
    let filed = solo.call("create_issue", issue.clone()).await?;
    assert_eq!((&filed["key"], &filed["title"]), (&json!("QA-1"), &json!("No currency")));
    assert_eq!(filed["labels"], json!(["a-b", "agent-found", "repo-my-shop"]));
    assert_eq!((&filed["severity"], &filed["tickets_cap"]), (&json!("major"), &json!(25)));
    assert_eq!(solo.refusal("duplicate", "create_issue", issue).await?["key"], "QA-1");

    solo.call("create_issue", json!({"title": "Other", "body": "100 été"})).await?;
    let moved = json!({"key": "qa-1", "status": "In Progress"});
    assert_eq!(solo.call("transition", moved.clone()).await?["status"], "in_progress");
    solo.refusal("conflict", "transition", moved).await?;
    for _ in 0..2 {
        let linked = solo.call("link", json!({"key": "QA-1", "to": "QA-2"})).await?;
        assert_eq!(linked["links"], json!([{"type": "relates", "to": "QA-2"}]));
    }
    solo.refusal("invalid_argument", "link", json!({"key": "QA-1", "to": "QA-1"})).await?;
    solo.refusal("not_found", "link", json!({"key": "QA-1", "to": "QA-9"})).await?;

    for filter in [
        json!({"text": "0% été"}),
        json!({"label": "a-b"}),
        json!({"envelope_id": id}),
        json!({"status": "in_progress"}),
    ] {
        let found = solo.call("search", filter).await?;
        assert_eq!((&found["count"], &found["issues"][0]["key"]), (&json!(1), &json!("QA-1")));
    }
    assert_eq!(solo.call("search", json!({"limit": 1})).await?["issues"][0]["key"], "QA-2");
    Ok(())
}

#[tokio::test]
async fn a_security_finding_goes_to_the_restricted_project_or_nowhere() -> Result<()> {
    let scratch = Scratch::empty()?;
    let triage = start(&scratch, "TRIAGE").await?;
    let id =
        triage.call("emit_envelope", finding(json!({"domain": "security"}))).await?["envelope_id"]
            .take();
    let issue =
        |project| json!({"title": "Leak", "body": "", "envelope_id": id, "project": project});
    triage.refusal("denied", "create_issue", issue(Some("QA"))).await?;
    assert_eq!(triage.call("create_issue", issue(None)).await?["key"], "SEC-1");

    assert_eq!(triage.call("search", json!({})).await?["count"], 1);
    assert_eq!(start(&scratch, "READER").await?.call("search", json!({})).await?["count"], 0);
    Ok(())
}

#[tokio::test]
async fn stock_agents_keep_to_their_parts() -> Result<()> {
    let scratch = Scratch::empty()?;
    let triage = start(&scratch, "TRIAGE").await?;
    let bare = triage.refusal("denied", "create_issue", json!({"title": "A", "body": "B"})).await?;
    assert_eq!(bare["missing"], json!(["envelope_id"]));
    let id =
        triage.call("emit_envelope", finding(json!({"evidence": []}))).await?["envelope_id"].take();
    let weak = json!({"title": "A", "body": "B", "envelope_id": id});
    assert_eq!(
        triage.refusal("denied", "create_issue", weak).await?["missing"],
        json!(["evidence"])
    );

    let fixer = start(&scratch, "FIXER").await?;
    fixer.refusal("denied", "transition", json!({"key": "QA-1", "status": "resolved"})).await?;
    fixer.refusal("denied", "transition", json!({"key": "OPS-1", "status": "in_review"})).await?;
    Ok(())
}

#[tokio::test]
async fn racing_processes_share_one_cap_in_each_run() -> Result<()> {
    let scratch = Scratch::with_config("thresholds: {max_tickets_per_run: 5}")?;
    let mut racers = tokio::task::JoinSet::new();
    let mut clients = Vec::new();
    for _ in 0..12 {
        clients.push(start(&scratch, "SOLO").await?);
    }
    for (n, solo) in clients.into_iter().enumerate() {
        racers.spawn(
            async move { solo.reply("create_issue", json!({"title": n, "body": ""})).await },
        );
    }
    let mut outcomes = Vec::new();
    for reply in racers.join_all().await {
        let reply = reply?;
        outcomes.push(reply.value[if reply.is_error { "error" } else { "key" }].to_string());
    }
    outcomes.sort();
    assert_eq!(outcomes[..5].concat(), r#""QA-1""QA-2""QA-3""QA-4""QA-5""#);
    assert_eq!(outcomes[5..], [r#""denied""#; 7]);
    assert_eq!(scratch.ledger("escalation").await?.len(), 7);

    let next = scratch.server(SERVER).agent("SOLO").args(["--run", "next"]).start().await?;
    assert_eq!(
        next.call("create_issue", json!({"title": "A", "body": ""})).await?["tickets_filed"],
        1
    );
    Ok(())
}

#[tokio::test]
async fn every_short_part_of_a_text_finds_the_tickets_that_have_it() -> Result<()> {
    let scratch = Scratch::empty()?;
    let solo = start(&scratch, "SOLO").await?;
    let bodies = ["a \"q\" 5%", "ßz_語q", "zq*"];
    for (number, body) in bodies.iter().enumerate() {
        solo.call("create_issue", json!({"title": number.to_string(), "body": body})).await?;
    }
    let letters: Vec<_> = bodies.concat().replace(' ', "").chars().collect();
    for part in (1..=3).flat_map(|length| letters.windows(length)) {
        let part = String::from_iter(part);
        let expected = bodies.iter().filter(|body| body.contains(&part)).count();
        assert_eq!(solo.call("search", json!({"text": part})).await?["count"], expected, "{part}");
    }
    Ok(())
}
