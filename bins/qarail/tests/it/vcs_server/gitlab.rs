//! Merge requests, on a fake GitLab.

use anyhow::Result;
use qarail_testkit::Client;
use qarail_testkit::trackers::{Backend, Fake, Fault, Rig};
use serde_json::json;

use crate::vcs_server::pull_requests::{pull, pull_with, push_a_fix};
use crate::vcs_server::shop::{Shop, fails};

/// The remote's address names a subgroup, and git is told that it is the bare repository.
async fn pushed() -> Result<(Fake, Shop, Client)> {
    let gitlab = Rig::new(Backend::GitLab).await?.fake;
    let shop = Shop::with_config("vcs: {backend: gitlab}")?;
    shop.commit_by_hand(".gitlab/merge_request_templates/Default.md", "## Why\n\n/ready\n")?;
    shop.run("push --quiet")?;
    let address = format!("{}/shop/web/api.git", gitlab.url);
    shop.git(&["config", &format!("url.{}.insteadOf", shop.remote().display()), &address])?;
    shop.git(&["remote", "set-url", "origin", &address])?;
    let fixer = push_a_fix(&shop, Rig::VARIABLES[3]).await?;
    Ok((gitlab, shop, fixer))
}

#[tokio::test]
async fn one_inert_draft_is_opened_and_stays_a_draft() -> Result<()> {
    let (gitlab, _shop, fixer) = pushed().await?;
    let from_fork = json!({
        "iid": 1, "web_url": "", "title": "Theirs", "state": "opened", "source_branch": "fix/a",
        "target_branch": "main", "source_project_id": 77, "target_project_id": 41,
    });
    gitlab.site().merge_requests.push(from_fork);
    gitlab.fail(1, "POST", "/merge_requests", Fault::DropReply);
    let text = "Fixes issue #1, implements #2, closes SHOP-12.\n\r/target_branch other";
    let opened = fixer.call("open_pr", pull_with("body", text)).await?;
    assert_eq!(
        json!([opened["number"], opened["draft"], opened["existing"]]),
        json!([2, true, false])
    );
    let description = gitlab.site().merge_requests[1]["description"].to_string();
    assert_contains!(
        description,
        r#"## Why\n\nFixes ticket #1, implements ticket #2, closes \"SHOP-12\"."#
    );

    gitlab.site().is_renamed = true;
    assert_eq!(fixer.call("open_pr", pull_with("title", "Round")).await?["existing"], true);
    assert_eq!(gitlab.site().merge_requests[1]["title"], "Draft: Round");
    assert_eq!(gitlab.site().quick_actions, [""; 0]);

    gitlab.site().merge_requests[1]["state"] = "merged".into();
    fails(&fixer, ("open_pr", pull()), "conflict", "was merged").await?;
    assert_eq!(gitlab.count("POST", "/merge_requests"), 1);
    Ok(())
}

#[tokio::test]
async fn the_status_has_the_pipeline_and_the_reviews() -> Result<()> {
    let (gitlab, _shop, fixer) = pushed().await?;
    fixer.call("open_pr", pull()).await?;
    gitlab.site().page_size = 1;
    let status = fixer.reply("pr_status", json!({})).await?;
    let (_, listed) = status.text.split_once("Checks:").unwrap();
    assert_eq!(
        listed.lines().collect::<Vec<_>>(),
        [
            " 4.",
            "failed: tests",
            "$ pytest",
            "FAILED test_total",
            "",
            "pending: deploy",
            "passed: scan",
            "skipped: style",
            "Comments: 3.",
            "bob (approved): ",
            "ada (changes_requested): ",
            "ada on a.py:1: Off by one.",
        ]
    );
    let diff = fixer.call("pr_diff", json!({"number": 1})).await?;
    let patch = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-old\n+new\n";
    assert_eq!([&diff["patch"], &diff["withheld"]], [&json!(patch), &json!(1)]);
    Ok(())
}

#[tokio::test]
async fn a_commit_that_names_a_ticket_of_the_restricted_repository_is_not_pushed() -> Result<()> {
    let tracker = "tracker: {backend: gitlab, project: shop/api, security_project: shop/vault}";
    let shop = Shop::with_config(tracker)?;
    let solo = shop.at_work("SOLO").await?;
    shop.git(&[
        "commit",
        "--allow-empty",
        "--message",
        "See https://git.test/shop/vault/-/issues/3",
    ])?;
    assert_eq!(solo.refusal("denied", "push", json!({})).await?["rule"], "restricted_ticket");
    Ok(())
}
