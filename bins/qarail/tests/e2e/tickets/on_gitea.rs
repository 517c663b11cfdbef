//! The whole loop on a real Gitea, from a person's ticket to its resolving.

use std::fs;
use std::time::Duration;

use anyhow::{Result, ensure};
use qarail_testkit::{Gitea, Project, Scratch, Server, items, text, workspace};
use serde_json::json;

use super::team::{Fixer, SHIPPING_TEST, Team};
use crate::{assert_mentions, programs};

const REPOSITORY: &str = "/repos/shop/api";
const TICKET: &str = "shop/api#1";

/// The kiosk, with Gitea as its remote, its forge and its tracker.
fn kiosk_on(gitea: &Gitea) -> Result<Project> {
    let scratch = Scratch::copy_of(&workspace::root().join("testdata/kiosk"))?;
    fs::remove_file(scratch.root().join("compose.yaml"))?;
    let hosts = "vcs: {backend: gitea}\ntracker: {backend: gitea, project: shop/api}\n";
    scratch.write("qarail.yaml", scratch.read("qarail.yaml")? + hosts)?;
    scratch.publish()?;
    scratch.git(&["remote", "set-url", "origin", &gitea.remote("shop/api")])?;
    scratch.git(&["push", "--quiet", "origin", "main"])?;
    Ok(Project::new(scratch, programs()).with_variable("GITEA_TOKEN", &gitea.token))
}

#[tokio::test]
async fn a_persons_ticket_is_fixed_reviewed_merged_and_resolved() -> Result<()> {
    let gitea = Gitea::start().await?;
    let team = Team::new(kiosk_on(&gitea)?).await?;
    for title in ["Shipping is charged for each item", "Another defect"] {
        gitea.call("POST", &format!("{REPOSITORY}/issues"), json!({"title": title})).await?;
    }
    assert_eq!(
        team.tracker.call("search", json!({"text": "shipping"})).await?["issues"][0]["key"],
        TICKET
    );

    let vcs = team.client("SOLO", Server::Vcs).await?;
    let branch = json!({"name": "fix/shipping", "ticket": TICKET, "worktree": true});
    let path = text(&vcs.call("create_branch", branch).await?["path"])?.into();
    let fixer = Fixer { vcs, path, branch: "fix/shipping".to_owned(), ticket: TICKET.to_owned() };
    fixer.write("tests/test_shipping.py", SHIPPING_TEST)?;
    fixer.mend_shipping().await?;
    team.expect(TICKET, "proven", &[]).await?;
    fixer.vcs.call("push", json!({})).await?;
    let proposal = json!({"title": "Fixes #2", "body": "Closes #2, @shop.", "ticket": TICKET});
    let opened = fixer.vcs.call("open_pr", proposal).await?;

    let pull = format!("{REPOSITORY}/pulls/{}", opened["number"]);
    let on_gitea = gitea.get(&pull).await?;
    assert_eq!(on_gitea["draft"], true);
    assert!(text(&on_gitea["body"])?.starts_with("**Proven:**"), "{on_gitea:#}");
    assert_mentions(
        &gitea.get(&format!("{REPOSITORY}/issues/1/comments")).await?,
        text(&opened["url"])?,
    );
    assert_mentions(
        &fixer.vcs.call("pr_diff", json!({"number": opened["number"]})).await?["patch"],
        "test_shipping.py",
    );

    let on_line =
        json!({"path": "tests/test_shipping.py", "new_position": 2, "body": "Say why 4100."});
    let review = json!({"event": "REQUEST_CHANGES", "body": "Nearly.", "comments": [on_line]});
    gitea.call("POST", &format!("{pull}/reviews"), review).await?;
    let status = json!({"state": "failure", "context": "style", "description": "No comment"});
    gitea
        .call("POST", &format!("{REPOSITORY}/statuses/{}", text(&opened["head"])?), status)
        .await?;
    let status = fixer.vcs.call("pr_status", json!({})).await?;
    assert_eq!([&status["checks"][0]["name"], &status["checks"][0]["state"]], ["style", "failed"]);
    let mut said = Vec::new();
    for comment in items(&status["comments"]) {
        said.push(json!([comment["body"], comment["verdict"], comment["line"]]).to_string());
    }
    said.sort();
    assert_eq!(said, [r#"["Nearly.","changes_requested",null]"#, r#"["Say why 4100.",null,2]"#]);

    fixer.append("tests/test_shipping.py", "    # Three items, and shipping once.\n")?;
    let head = fixer.commit().await?["sha"].take();
    team.expect(TICKET, "proven", &[]).await?;
    fixer.vcs.call("push", json!({})).await?;
    assert_mentions(&gitea.get(&pull).await?["body"], &text(&head)?[..7]);

    let title = text(&on_gitea["title"])?.trim_start_matches("WIP: ");
    gitea.call("PATCH", &pull, json!({"title": title})).await?;
    merge(&gitea, &pull).await?;
    assert_eq!(fixer.vcs.call("pr_status", json!({})).await?["state"], "merged");
    assert_mentions(&fixer.open_pr().await?["message"], "was merged");
    assert_eq!(team.resolve(TICKET).await?["status"], "resolved");
    let issues = gitea.issues("shop/api").await?;
    assert_eq!([&issues[1]["state"], &issues[0]["state"]], ["closed", "open"]);
    Ok(())
}

/// Gitea refuses to merge until it has tried the latest commit.
async fn merge(gitea: &Gitea, pull: &str) -> Result<()> {
    for attempt in 0.. {
        match gitea.call("POST", &format!("{pull}/merge"), json!({"Do": "squash"})).await {
            Ok(_) => break,
            Err(error) => ensure!(attempt < 200, error),
        }
        tokio::time::sleep(Duration::from_millis(300)).await;
    }
    Ok(())
}

#[tokio::test]
async fn init_knows_a_gitea_whose_name_does_not_tell() -> Result<()> {
    let gitea = Gitea::start().await?;
    let project = kiosk_on(&gitea)?;
    fs::remove_file(project.root().join("qarail.yaml"))?;
    project.qarail(&["init"])?;
    let written = project.read("qarail.yaml")?;
    assert_mentions(&written, "\n  backend: gitea  # Needs GITEA_TOKEN.");
    assert_mentions(&written, "# project: shop/api");
    assert_mentions(&project.read(".mcp.json")?, "GITEA_TOKEN");
    Ok(())
}
