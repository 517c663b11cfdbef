//! What is particular to GitHub Issues.

use anyhow::Result;
use qarail_testkit::trackers::{Backend, Fault, Rig};
use serde_json::json;

use crate::tracker_server::{SERVER, bare, report, start_solo};

#[tokio::test]
async fn the_restricted_repository_has_to_be_private_at_every_write() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitHub).await?;
    let leak = |title| json!({"title": title, "body": "", "security_relevant": true});
    solo.call("create_issue", leak("A")).await?;
    for visibility in ["public", "internal"] {
        rig.fake.site().visibility = visibility;
        solo.refusal("denied", "create_issue", leak("B")).await?;
        solo.refusal("denied", "comment", json!({"key": "shop/vault#1", "body": "C"})).await?;
    }
    assert_eq!(rig.fake.count("POST", ""), 1);
    Ok(())
}

#[tokio::test]
async fn every_status_is_mapped_and_peoples_labels_are_kept() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitHub).await?;
    rig.fake.site().add("shop/api", "A", "B");
    rig.fake.site().issues[0].labels.push("theirs".to_owned());
    for (status, state, reason) in [
        ("in_progress", "open", None),
        ("in_review", "open", None),
        ("wont_fix", "closed", Some("not_planned")),
        ("resolved", "closed", Some("not_planned")),
        ("open", "open", Some("reopened")),
        ("closed", "closed", Some("completed")),
        ("in_progress", "open", Some("reopened")),
        ("duplicate", "closed", Some("duplicate")),
    ] {
        let moved = solo.call("transition", json!({"key": "Shop/API#1", "status": status})).await?;
        assert_eq!(moved["status"], status);
        assert_eq!(rig.fake.issue(0).status, state);
        assert_eq!(rig.fake.issue(0).resolution.as_deref(), reason);
        assert_eq!(solo.call("search", json!({"status": status})).await?["count"], 1);
    }
    assert_eq!(rig.fake.issue(0).labels, ["theirs"]);
    Ok(())
}

#[tokio::test]
async fn links_are_comments_and_dependencies_and_pull_requests_are_no_tickets() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitHub).await?;
    for title in ["A", "B", "C"] {
        rig.fake.site().add("shop/api", title, "Text");
    }
    rig.fake.site().issues[2].is_pull_request = true;
    assert_eq!(solo.call("search", json!({})).await?["count"], 2);
    solo.refusal("not_found", "comment", json!({"key": rig.key(3), "body": "A"})).await?;

    for _ in 0..2 {
        let link = json!({"key": rig.key(1), "to": rig.key(2), "type": "blocked-by"});
        assert_eq!(
            solo.call("link", link).await?["links"],
            json!([{"type": "blocked-by", "to": "shop/api#2"}])
        );
    }
    assert_eq!(rig.fake.site().links, [("Blocks".to_owned(), 1, 0)]);
    assert_eq!(rig.fake.issue(0).comments, ["Link: blocked-by shop/api#2"]);
    Ok(())
}

#[tokio::test]
async fn evidence_is_inlined_and_an_agents_text_has_no_effects() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitHub).await?;
    let log = format!("```\n@ada 500\n{}", "x".repeat(90_000));
    let uri =
        solo.call("put_artifact", json!({"name": "api.log", "content": log})).await?["uri"].take();
    let mut issue =
        report(&solo, json!({"evidence": [{"type": "log", "uri": uri, "note": "cc @bob"}]}))
            .await?;
    issue["body"] = "Fixes #1, @eve <!-- \n\n<textarea>\n\n```\nopen".into();
    issue["labels"] = json!(["l".repeat(80)]);
    solo.call("create_issue", issue).await?;

    let sent = rig.fake.issue(0).body;
    let sent = sent.as_str().unwrap();
    assert_contains!(sent, "api.log (cut to fit)</summary>\n\n````\n```\n@ada 500\n");
    assert!(
        ["Fixes #1", "@eve", "@bob", "<textarea"].iter().all(|live| !sent.contains(live)),
        "{}",
        &sent[..200]
    );
    Ok(())
}

#[tokio::test]
async fn dropped_labels_are_noticed() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitHub).await?;
    rig.fake.site().takes_labels = false;
    let filed = solo.call("create_issue", report(&solo, json!({})).await?).await?;
    assert_contains!(filed["warnings"][0].as_str().unwrap(), "dropped the labels");
    assert_eq!(solo.call("get_issue", json!({"key": rig.key(1)})).await?["severity"], "major");
    solo.refusal("duplicate", "create_issue", report(&solo, json!({})).await?).await?;
    solo.refusal("unavailable", "transition", json!({"key": rig.key(1), "status": "in_review"}))
        .await?;
    solo.call("transition", json!({"key": rig.key(1), "status": "resolved"})).await?;
    solo.refusal("unavailable", "transition", json!({"key": rig.key(1), "status": "closed"}))
        .await?;
    Ok(())
}

#[tokio::test]
async fn with_no_token_and_no_gh_nothing_is_sent() -> Result<()> {
    let rig = Rig::new(Backend::GitHub).await?;
    let no_programs = [("PATH", rig.scratch.home())];
    let solo = rig.scratch.server(SERVER).agent("SOLO").envs(no_programs).start().await?;
    let error = solo.refusal("unavailable", "create_issue", bare("A")).await?;
    assert_eq!((&error["missing"], rig.fake.count("", "")), (&json!(["GITHUB_TOKEN"]), 0));
    Ok(())
}

#[tokio::test]
async fn an_issue_is_judged_by_the_repository_that_it_was_transferred_to() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitHub).await?;
    let [first, second, secret, foreign] = ["shop/api", "shop/api", "shop/vault", "shop/ops"]
        .map(|project| rig.fake.site().add(project, "A", "B"));
    rig.fake.site().issues[first].moved_to = Some(secret);
    rig.fake.site().issues[second].moved_to = Some(foreign);
    assert_eq!(solo.call("get_issue", json!({"key": rig.key(1)})).await?["key"], "shop/vault#1");
    let reader = rig.server(SERVER, "READER").start().await?;
    reader.refusal("denied", "get_issue", json!({"key": rig.key(1)})).await?;
    solo.refusal("denied", "comment", json!({"key": rig.key(2), "body": "A"})).await?;
    Ok(())
}

#[tokio::test]
async fn an_enterprise_server_gets_its_own_token_at_the_address_of_the_remote() -> Result<()> {
    let rig = Rig::new(Backend::GitHub).await?;
    rig.scratch.write(
        "qarail.yaml",
        "{vcs: {backend: github}, tracker: {backend: github, project: shop/api}}",
    )?;
    rig.scratch.git(&["init", "--quiet"])?;
    rig.scratch.git(&["remote", "add", "origin", &format!("{}/shop/api.git", rig.fake.url)])?;
    let (_, token) = Rig::VARIABLES[2];
    let tokens = [("GITHUB_TOKEN", "for-github-com"), ("GH_ENTERPRISE_TOKEN", token)];
    let solo = rig.scratch.server(SERVER).agent("SOLO").envs(tokens).start().await?;
    assert_eq!(solo.call("create_issue", bare("A")).await?["key"], "shop/api#1");
    assert_eq!(rig.fake.count("POST /api/v3/", "/issues"), 1);
    Ok(())
}

#[tokio::test]
async fn tags_that_an_outsider_copies_hide_no_regression() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitHub).await?;
    let mut issue = report(&solo, json!({})).await?;
    issue["labels"] = json!(["invalid"]);
    solo.call("create_issue", issue).await?;
    rig.fake.site().issues[0].status = "closed".to_owned();
    let copy = rig.fake.issue(0).body;
    rig.fake.site().add("shop/api", "Mine", copy.as_str().unwrap());
    let again = solo.call("create_issue", report(&solo, json!({})).await?).await?;
    assert_eq!(again["links"], json!([{"type": "regression-of", "to": "shop/api#1"}]));
    Ok(())
}

#[tokio::test]
async fn what_another_store_has_just_restricted_is_not_filed_in_public() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitHub).await?;
    let leak = report(&solo, json!({"impact": {"security_relevant": true}})).await?;
    solo.call("create_issue", leak).await?;
    let nothing = json!({"items": []}).to_string();
    rig.fake.fail(2, "GET", "/search/issues", Fault::Answer(200, Vec::new(), nothing));
    let elsewhere = rig.server(SERVER, "SOLO").args(["--state", "elsewhere"]).start().await?;
    let twin = report(&elsewhere, json!({})).await?;
    assert_eq!(elsewhere.refusal("duplicate", "create_issue", twin).await?["key"], "shop/vault#1");
    Ok(())
}
