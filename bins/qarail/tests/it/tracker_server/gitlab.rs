//! What is particular to GitLab's issues.

use anyhow::Result;
use qarail_testkit::trackers::{Backend, Rig};
use serde_json::json;

use crate::tracker_server::{SERVER, bare, report, start_solo};

#[tokio::test]
async fn no_text_is_a_quick_action_or_a_mention() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitLab).await?;
    let text = "/close\n\r/label ~a\n\n>>>\n```\n>>>\n/assign me\n```\n`a\n/MERGE\n` @all";
    solo.call("create_issue", json!({"title": "Ask @all", "body": text})).await?;
    for _ in 0..2 {
        solo.call("comment", json!({"key": rig.key(1), "body": text})).await?;
    }
    assert_eq!(rig.fake.site().quick_actions, [""; 0]);
    let issue = rig.fake.issue(0);
    assert_eq!(issue.comments.len(), 1);
    assert_lacks!(json!([issue.title, issue.body, issue.comments]).to_string(), "@all");
    Ok(())
}

#[tokio::test]
async fn restricted_evidence_is_uploaded_only_to_a_private_project() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitLab).await?;
    let mut evidence = Vec::new();
    for name in ["api.log", "page.png"] {
        let stored = solo.call("put_artifact", json!({"name": name, "content": name})).await?;
        evidence.push(json!({"type": "log", "uri": stored["uri"]}));
    }
    let leak = report(&solo, json!({"evidence": evidence, "domain": "security"})).await?;
    for visibility in ["public", "internal"] {
        rig.fake.site().visibility = visibility;
        solo.refusal("denied", "create_issue", leak.clone()).await?;
    }
    assert_eq!(rig.fake.count("POST", ""), 0);

    rig.fake.site().visibility = "private";
    assert_eq!(solo.call("create_issue", leak).await?["key"], "shop/web/vault#1");
    assert!(rig.fake.issue(0).is_confidential);
    let names: Vec<_> = rig.fake.site().uploads.iter().map(|(name, _)| name.clone()).collect();
    assert_eq!(names, ["api.log", "page.png.bin"], "a picture would be served with no login");
    assert_contains!(rig.fake.issue(0).comments[0].to_string(), "(/uploads/66dbcd21/api.log)");
    Ok(())
}

#[tokio::test]
async fn a_confidential_issue_in_the_public_project_is_restricted() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitLab).await?;
    rig.fake.site().add("shop/web/api", "Leak", "Text");
    rig.fake.site().issues[0].is_confidential = true;
    let reader = rig.server(SERVER, "READER").start().await?;
    assert_eq!(reader.call("search", json!({})).await?["count"], 0);
    reader.refusal("denied", "get_issue", json!({"key": rig.key(1)})).await?;

    let naming = json!({"key": rig.key(1), "body": "See shop/web/vault#1"});
    solo.refusal("denied", "comment", naming).await?;
    solo.call("comment", json!({"key": rig.key(1), "body": "long ".repeat(9000)})).await?;
    assert_eq!(rig.fake.issue(0).comments.len(), 1);
    assert!(rig.fake.site().uploads.is_empty(), "anyone could fetch an upload");
    Ok(())
}

#[tokio::test]
async fn an_issue_that_was_moved_or_declined_is_not_taken_for_fixed() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitLab).await?;
    solo.call("create_issue", bare("A")).await?;
    rig.fake.site().issues[0].status = "closed".to_owned();
    rig.fake.site().issues[0].moved_to = Some(70);
    assert_eq!(solo.refusal("duplicate", "create_issue", bare("A")).await?["status"], "duplicate");

    rig.fake.site().issues[0].moved_to = None;
    rig.fake.site().issues[0].labels.push("Closed::Won't Fix".to_owned());
    assert_eq!(solo.refusal("duplicate", "create_issue", bare("A")).await?["status"], "wont_fix");
    Ok(())
}

#[tokio::test]
async fn links_work_on_a_plan_without_blocking() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitLab).await?;
    for title in ["A", "B"] {
        solo.call("create_issue", bare(title)).await?;
    }
    for kind in ["relates", "blocks"] {
        solo.call("link", json!({"key": rig.key(1), "to": rig.key(2), "type": kind})).await?;
    }
    assert_eq!(rig.fake.site().links, [("relates_to".to_owned(), 0, 1)]);
    let links = solo.call("get_issue", json!({"key": rig.key(1)})).await?["links"].take();
    assert_eq!(links, json!([{"type": "blocks", "to": "shop/web/api#2"}]));
    Ok(())
}

#[tokio::test]
async fn a_project_may_be_named_by_its_number() -> Result<()> {
    let rig = Rig::new(Backend::GitLab).await?;
    rig.scratch.write("qarail.yaml", "tracker: {backend: gitlab, project: '41'}")?;
    let address = [("GITLAB_API_URL", &rig.fake.url)];
    let solo = rig.server(SERVER, "SOLO").envs(address).start().await?;
    assert_eq!(solo.call("create_issue", bare("A")).await?["key"], "41#1");
    assert_eq!(solo.call("get_issue", json!({"key": "41#1"})).await?["title"], "A");
    assert_lacks!(rig.fake.site().requests.concat(), "%2F");
    Ok(())
}
