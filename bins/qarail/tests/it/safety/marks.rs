//! A restricted finding's mark passes to all that cites it or descends from it.

use anyhow::Result;
use qarail_testkit::{Server, text};
use serde_json::{Value, json};

use super::{Shop, bug, file, in_prose};
use crate::project::{assert_says, qarail};

/// Files the open `/admin` as an ordinary bug, and returns the address of its check.
async fn file_bypass(shop: &Shop) -> Result<Value> {
    let contract = shop.start("SOLO", Server::Contract).await?;
    let uri = contract
        .call("check_contract", json!({"endpoint": "GET /admin", "role": "anonymous"}))
        .await?["uri"]
        .take();
    let tracker = shop.start("SOLO", Server::Tracker).await?;
    assert_eq!(
        file(&tracker, bug("The list has the wrong status", "GET /admin", &uri)).await?["key"],
        "SEC-1"
    );
    Ok(uri)
}

#[tokio::test(flavor = "multi_thread")]
async fn what_the_server_saw_restricts_a_finding_whatever_it_is_called() -> Result<()> {
    let shop = Shop::open().await?;
    let uri = file_bypass(&shop).await?;
    let tracker = shop.start("SOLO", Server::Tracker).await?;
    assert_eq!(file(&tracker, bug("Elsewhere", "GET /other", &uri)).await?["key"], "SEC-1");

    let twin = tracker.call("create_issue", in_prose("The list has the wrong status")).await?;
    assert_eq!(twin["restricted"], true);
    let public = tracker.call("create_issue", in_prose("Slow")).await?["key"].take();
    tracker
        .refusal("denied", "comment", json!({"key": public, "body": format!("See {uri}.")}))
        .await?;
    qarail(&shop, "ticket move SEC-1 resolved")?;
    let (code, output) = qarail(&shop, "replay --resolved")?;
    assert_eq!(code, 1);
    assert_says(&output, &["SEC-1 fails"]);
    assert_lacks!(output, "/admin");
    Ok(())
}

#[tokio::test]
async fn a_bypass_is_restricted_whatever_the_check_expects_and_a_missing_404_is_not() -> Result<()>
{
    let shop = Shop::open().await?;
    let tracker = shop.start("SOLO", Server::Tracker).await?;
    for (path, expect, is_restricted) in [
        ("/admin", json!({"json": {"/users": []}}), true),
        ("/orders/1", json!({"status": 404}), false),
    ] {
        let uri = shop.check(path, expect).await?;
        assert_eq!(
            tracker.call("emit_envelope", bug("Odd", path, &uri)).await?["restricted"],
            is_restricted
        );
    }
    Ok(())
}

#[tokio::test]
async fn shared_evidence_restricts_a_finding_that_was_recorded_before() -> Result<()> {
    let shop = Shop::open().await?;
    let tracker = shop.start("SOLO", Server::Tracker).await?;
    let upload = async |name: &str| {
        tracker
            .call("put_artifact", json!({"name": name, "content": "' OR 1=1 ".repeat(10)}))
            .await
            .unwrap()["uri"]
            .take()
    };
    let earlier =
        tracker.call("emit_envelope", bug("Slow", "GET /a", &upload("a.log").await)).await?;
    let mut injection = bug("Injection", "GET /b", &upload("b.log").await);
    injection["class"] = "vulnerability".into();
    file(&tracker, injection).await?;

    let issue = json!({"title": "Slow", "body": "B", "envelope_id": earlier["envelope_id"]});
    assert_eq!(tracker.call("create_issue", issue).await?["restricted"], true);
    Ok(())
}

#[tokio::test]
async fn a_branch_that_was_proven_for_a_restricted_ticket_is_neither_pushed_nor_shown() -> Result<()>
{
    let shop = Shop::open().await?;
    file_bypass(&shop).await?;
    let vcs = shop.start("SOLO", Server::Vcs).await?;
    vcs.call("create_branch", json!({"name": "fix/guard", "worktree": true})).await?;
    vcs.call("write_file", json!({"path": "api/guard.py", "content": "GUARD = 1\n"})).await?;
    let sha = vcs.call("commit", json!({"message": "Guard it"})).await?["sha"].take();
    let env = shop.start("SOLO", Server::Env).await?;
    env.call("prove", json!({"ticket": "SEC-1", "branch": "fix/guard"})).await?;

    assert_eq!(vcs.refusal("denied", "push", json!({})).await?["rule"], "restricted_ticket");
    vcs.call("create_branch", json!({"name": "fix/copy", "from_ref": sha, "worktree": true}))
        .await?;
    vcs.refusal("denied", "push", json!({})).await?;
    assert_lacks!(qarail(&shop, "report")?.1, "fix/");
    shop.git(&["switch", "--quiet", "--create", "fix/picked"])?;
    shop.git(&["cherry-pick", "-x", text(&sha)?])?;
    shop.git(&["switch", "--quiet", "main"])?;
    assert_eq!(
        vcs.refusal("denied", "push", json!({"branch": "fix/picked"})).await?["rule"],
        "restricted_ticket"
    );

    let reader = shop.start("READER", Server::Vcs).await?;
    for (tool, arguments) in [
        ("log", json!({"ref": sha})),
        ("log", json!({"branch": "fix/guard"})),
        ("diff", json!({"head": "fix/guard"})),
        ("diff", json!({"ref": "fix/guard"})),
        ("read_file", json!({"path": "api/guard.py", "ref": "fix/copy"})),
        ("read_file", json!({"path": "api/guard.py", "branch": "fix/guard"})),
        ("list_changed_files", json!({"base": "main", "head": "fix/guard"})),
    ] {
        reader.refusal("denied", tool, arguments).await?;
    }
    assert_eq!(reader.call("list_branches", json!({})).await?["branches"], json!(["main"]));
    reader.call("log", json!({})).await?;
    let search = json!({"endpoint": "GET /admin", "root": ".qarail-worktrees/fix-guard"});
    shop.start("READER", Server::Contract)
        .await?
        .refusal("denied", "find_consumers", search)
        .await?;
    Ok(())
}

#[tokio::test]
async fn a_commit_made_by_hand_on_a_restricted_branch_is_restricted_under_its_id() -> Result<()> {
    let shop = Shop::open().await?;
    file_bypass(&shop).await?;
    let vcs = shop.start("SOLO", Server::Vcs).await?;
    let made = vcs
        .call("create_branch", json!({"name": "fix/a", "ticket": "SEC-1", "worktree": true}))
        .await?;
    shop.git(&[
        "-C",
        text(&made["path"])?,
        "commit",
        "--quiet",
        "--allow-empty",
        "--message",
        "Guard it",
    ])?;
    let sha = shop.git(&["rev-parse", "fix/a"])?;
    vcs.call("create_branch", json!({"name": "fix/b", "from_ref": sha, "worktree": true})).await?;
    assert_eq!(vcs.refusal("denied", "push", json!({})).await?["rule"], "restricted_ticket");
    Ok(())
}

#[tokio::test]
async fn a_reader_does_not_see_what_a_login_was_shown() -> Result<()> {
    let shop = Shop::open().await?;
    let env = shop.start("SOLO", Server::Env).await?;
    let me = json!({"method": "GET", "path": "/me", "role": "admin", "expect": {"json": {"/zone": "UTC"}}});
    let private = env.call("http_request", me).await?["uri"].take();
    let public = shop.check("/orders/1", json!({"status": 201})).await?;
    let reader = shop.start("READER", Server::Tracker).await?;
    reader.refusal("denied", "get_artifact", json!({"uri": private})).await?;
    reader.call("get_artifact", json!({"uri": public})).await?;
    let by_hand = json!({"method": "GET", "path": "/me", "headers": {"Cookie": "sid=session-of-admin-0"}, "expect": {"status": 200}});
    let private = env.call("http_request", by_hand).await?["uri"].take();
    reader.refusal("denied", "get_artifact", json!({"uri": private})).await?;
    Ok(())
}

#[tokio::test]
async fn a_restricted_title_is_known_however_and_wherever_it_is_repeated() -> Result<()> {
    let shop = Shop::open().await?;
    file_bypass(&shop).await?;
    let tracker = shop.start("SOLO", Server::Tracker).await?;
    let public = tracker.call("create_issue", in_prose("Slow")).await?["key"].take();
    let wrapped = "As noted, the list has\nthe *wrong* status.";
    tracker.refusal("denied", "comment", json!({"key": public, "body": wrapped})).await?;

    let slug = "the-list-has-the-wrong-status";
    let labelled = json!({"title": "Odd", "body": "B", "labels": [slug]});
    assert_eq!(tracker.call("create_issue", labelled).await?["restricted"], true);
    let as_json = json!({"notes": wrapped}).to_string();
    for (name, content) in [("notes.md", wrapped), ("notes.json", &as_json)] {
        let notes = tracker.call("put_artifact", json!({"name": name, "content": content})).await?;
        let finding = bug(name, &format!("GET /{name}"), &notes["uri"]);
        assert_eq!(tracker.call("emit_envelope", finding).await?["restricted"], true, "{name}");
    }

    let vcs = shop.start("SOLO", Server::Vcs).await?;
    vcs.call("create_branch", json!({"name": format!("fix/{slug}"), "ticket": public})).await?;
    assert_eq!(vcs.refusal("denied", "push", json!({})).await?["rule"], "restricted_ticket");
    Ok(())
}

#[tokio::test]
async fn a_restricted_title_that_is_short_without_its_signs_is_known_as_written() -> Result<()> {
    let shop = Shop::open().await?;
    let tracker = shop.start("SOLO", Server::Tracker).await?;
    let public = tracker.call("create_issue", in_prose("Slow")).await?["key"].take();
    let title = "IDOR - anyone reads orders";
    let finding = json!({
        "domain": "security", "class": "bug", "severity": "major", "confidence": 1,
        "title": title, "summary": "Anyone may.",
    });
    tracker.call("emit_envelope", finding).await?;
    let comment = json!({"key": public, "body": format!("See {title}.")});
    tracker.refusal("denied", "comment", comment).await?;
    Ok(())
}
