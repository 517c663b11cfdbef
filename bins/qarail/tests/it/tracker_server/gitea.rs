//! What is particular to Gitea's issues, on a real Gitea.

use std::time::Duration;

use anyhow::Result;
use qarail_testkit::Gitea;
use qarail_testkit::trackers::{Backend, Fault};
use serde_json::json;

use crate::tracker_server::{SERVER, bare, report, start_solo};

#[tokio::test]
async fn a_ticket_has_its_labels_its_evidence_and_no_effects() -> Result<()> {
    if !Gitea::is_installed() {
        return Ok(());
    }
    let (rig, solo) = start_solo(Backend::Gitea).await?;
    let gitea = rig.fake.gitea();
    gitea
        .call("POST", "/repos/shop/api/labels", json!({"name": "Agent Found", "color": "#000000"}))
        .await?;
    let mut evidence = Vec::new();
    for name in ["api.log", "check.yaml"] {
        let stored = solo.call("put_artifact", json!({"name": name, "content": name})).await?;
        evidence.push(json!({"type": "log", "uri": stored["uri"]}));
    }
    let mut issue = report(&solo, json!({"evidence": evidence})).await?;
    issue["body"] = "Ask @shop".into();
    assert_eq!(solo.call("create_issue", issue).await?["warnings"], json!([]));
    let other = report(&solo, json!({"location": {"endpoint": "GET /other"}})).await?;
    solo.call("create_issue", other).await?;

    let labels = ["Agent Found", "severity-major"];
    assert_eq!(gitea.names("/repos/shop/api/labels").await?, labels);
    assert_eq!(gitea.names("/repos/shop/api/issues/2/labels").await?, labels);
    assert_eq!(
        gitea.names("/repos/shop/api/issues/1/assets").await?,
        ["api.log", "check.yaml.txt"]
    );

    gitea.call("POST", "/repos/shop/api/issues", json!({"title": "C", "body": "Ask @bot"})).await?;
    let mentioning =
        async |user| gitea.get(&format!("/repos/shop/api/issues?mentioned_by={user}")).await;
    assert_eq!(mentioning("bot").await?[0]["title"], "C");
    assert_eq!(mentioning("shop").await?, json!([]));
    Ok(())
}

#[tokio::test]
async fn a_closed_ticket_of_another_store_is_found_by_the_index() -> Result<()> {
    if !Gitea::is_installed() {
        return Ok(());
    }
    let (rig, solo) = start_solo(Backend::Gitea).await?;
    rig.fake.fail(1, "POST", "/issues", Fault::DropReply);
    let key = solo.call("create_issue", report(&solo, json!({})).await?).await?["key"].take();
    solo.call("transition", json!({"key": key, "status": "wont_fix"})).await?;

    // A rehearsal files nothing, so it can be repeated until the index has the ticket.
    for attempt in 0..300 {
        let elsewhere = rig.server(SERVER, "SOLO").envs([("QARAIL_DRY_RUN", "1")]);
        let elsewhere = elsewhere.args(["--state", &format!("store-{attempt}")]).start().await?;
        let reply = elsewhere.reply("create_issue", report(&elsewhere, json!({})).await?).await?;
        if reply.is_error {
            assert_eq!([&reply.value["key"], &reply.value["status"]], [&key, &json!("wont_fix")]);
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    anyhow::bail!("the ticket was never found");
}

#[tokio::test]
async fn a_link_that_blocks_is_a_dependency_too() -> Result<()> {
    if !Gitea::is_installed() {
        return Ok(());
    }
    let (rig, solo) = start_solo(Backend::Gitea).await?;
    for title in ["A", "B"] {
        solo.call("create_issue", bare(title)).await?;
    }
    solo.call("link", json!({"key": rig.key(1), "to": rig.key(2), "type": "blocked-by"})).await?;
    solo.call("link", json!({"key": rig.key(2), "to": rig.key(1), "type": "blocks"})).await?;
    let blockers = rig.fake.gitea().get("/repos/shop/api/issues/1/dependencies").await?;
    assert_eq!((&blockers[0]["title"], &blockers[1]), (&json!("B"), &json!(null)));

    let decline = json!({"key": rig.key(1), "status": "wont_fix"});
    let error = solo.refusal("invalid_argument", "transition", decline).await?;
    assert_contains!(error["message"].to_string(), "open dependencies");
    assert_eq!(rig.fake.gitea().names("/repos/shop/api/issues/1/labels").await?, ["agent-found"]);
    Ok(())
}

#[tokio::test]
async fn a_token_that_lacks_a_right_and_a_repository_that_is_public_are_named() -> Result<()> {
    if !Gitea::is_installed() {
        return Ok(());
    }
    let (rig, solo) = start_solo(Backend::Gitea).await?;
    let gitea = rig.fake.gitea();
    let token = gitea.add_user("reader", "read:issue,read:repository")?;
    let reader = rig.server(SERVER, "SOLO").envs([("GITEA_TOKEN", token)]).start().await?;
    let error = reader.refusal("unavailable", "create_issue", bare("A")).await?;
    assert_contains!(error["message"].to_string(), "write:issue");

    gitea.call("PATCH", "/repos/shop/vault", json!({"private": false})).await?;
    let leak = json!({"title": "Leak", "body": "", "security_relevant": true});
    solo.refusal("denied", "create_issue", leak).await?;
    assert!(
        gitea.issues("shop/vault").await?.is_empty() && gitea.issues("shop/api").await?.is_empty()
    );
    Ok(())
}
