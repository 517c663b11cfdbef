//! What may be sent to an application that qarail did not start, and a policy that changes.

use anyhow::Result;
use qarail_testkit::Server;
use serde_json::json;

use super::{Shop, bug, file};
use crate::project::{assert_says, qarail};

#[tokio::test(flavor = "multi_thread")]
async fn an_external_target_gets_writes_only_by_the_operators_leave_and_never_in_a_dry_run()
-> Result<()> {
    let shop = Shop::open().await?;
    let contract = shop.start("SOLO", Server::Contract).await?;
    let env = shop.start("SOLO", Server::Env).await?;
    let delete = json!({"endpoint": "DELETE /orders/{id}"});
    let refund = json!({"method": "POST", "path": "/refunds", "expect": {"status": 201}});
    assert_eq!(
        contract.refusal("denied", "check_contract", delete.clone()).await?["rule"],
        "allow_writes"
    );
    env.refusal("denied", "http_request", refund.clone()).await?;

    shop.replace("qarail.yaml", "{api_url", "{allow_writes: true, api_url")?;
    let rehearsal = shop.start_with("SOLO", Server::Contract, ("QARAIL_DRY_RUN", "1")).await?;
    assert_eq!(rehearsal.refusal("denied", "check_contract", delete).await?["rule"], "dry_run");
    assert_eq!(shop.writes(), [""; 0]);

    let uri = env.call("http_request", refund).await?["uri"].take();
    file(&shop.start("SOLO", Server::Tracker).await?, bug("Refund", "POST /refunds", &uri)).await?;
    qarail(&shop, "ticket move QA-1 resolved")?;
    shop.replace("qarail.yaml", "allow_writes: true, ", "")?;
    assert_says(&qarail(&shop, "replay --resolved")?.1, &["1 could not run", "--allow-writes"]);
    assert_eq!(shop.writes().len(), 1);
    assert_says(&qarail(&shop, "replay --resolved --allow-writes")?.1, &["1 fail"]);
    Ok(())
}

#[tokio::test]
async fn a_running_server_goes_by_the_policy_as_it_is_now() -> Result<()> {
    let shop = Shop::open().await?;
    let vcs = shop.start("SOLO", Server::Vcs).await?;
    vcs.call("create_branch", json!({"name": "fix/a", "worktree": true})).await?;
    let write = |path: &str| json!({"path": path, "content": "a\n"});
    vcs.call("write_file", write("api/tax.py")).await?;

    let config = shop.read("qarail.yaml")?;
    shop.write(
        "qarail.yaml",
        format!("{config}agents: {{SOLO: {{policy: {{forbidden_paths: ['api/**/tax.py']}}}}}}"),
    )?;
    assert_eq!(
        vcs.refusal("denied", "write_file", write("api/tax.py")).await?["rule"],
        "forbidden_paths"
    );
    shop.write("qarail.yaml", "agents: [")?;
    vcs.refusal("invalid_argument", "write_file", write("api/other.py")).await?;
    std::fs::remove_file(shop.root().join("qarail.yaml"))?;
    vcs.refusal("denied", "write_file", write("api/tax.py")).await?;
    Ok(())
}

#[tokio::test]
async fn two_versions_get_the_same_ruleset_through_either_door() -> Result<()> {
    let shop = Shop::open().await?;
    let with_states =
        |states: &str| super::SPEC.replace("required: [currency]", &format!("enum: [{states}]"));
    shop.write("old.yaml", with_states("1"))?;
    shop.write("new.yaml", with_states("1, 2"))?;
    let contract = shop.start("READER", Server::Contract).await?;
    let report =
        contract.call("diff_openapi", json!({"spec_a": "old.yaml", "spec_b": "new.yaml"})).await?;
    assert_eq!(report["breaking_count"], 1);
    assert_eq!(qarail(&shop, "diff old.yaml new.yaml")?.0, 1);
    Ok(())
}
