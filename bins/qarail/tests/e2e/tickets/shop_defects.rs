//! The shop's planted defects, each shown by another kind of check. The demo has one more.

use anyhow::Result;
use qarail_testkit::shop::{self, Defect};
use qarail_testkit::{Project, Server};
use serde_json::{Value, json};

use super::team::{Fixer, Team};
use crate::programs;

async fn running_shop() -> Result<Team> {
    let scratch = shop::as_process()?;
    scratch.write("qarail.yaml", scratch.read("qarail.yaml")? + "thresholds: {flake_runs: 2}\n")?;
    let team = Team::new(Project::new(scratch, programs())).await?;
    team.env.call("spin_up", json!({})).await?;
    team.env.call("seed", json!({"fixture": "default"})).await?;
    Ok(team)
}

/// Files `defect` with the check at `uri`, fixes it, and has that proven.
pub(crate) async fn prove(team: &Team, defect: &Defect, uri: &Value) -> Result<Fixer> {
    let ticket = team.file(defect, uri).await?;
    let fixer = team.fixer("FIXER", &ticket).await?;
    fixer.edit(&defect.fix.file, &defect.fix.old, &defect.fix.new).await?;
    fixer.commit().await?;
    team.expect(&ticket, "proven", &[]).await?;
    Ok(fixer)
}

#[tokio::test]
async fn a_wrong_type_is_proven_by_a_generated_test() -> Result<()> {
    let team = running_shop().await?;
    let defect = shop::defect("summary-amount-type")?;
    let operation = json!({"endpoint": defect.endpoint, "role": "admin"});
    let test = team.call("API", Server::Contract, "generate_contract_test", operation).await?;
    let run = team.env.call("run_test", json!({"name": "api", "selector": test["path"]})).await?;
    assert_eq!(run["outcome"], "fails", "{run:#}");
    let fixer = prove(&team, &defect, &run["uri"]).await?;
    assert_eq!(fixer.open_pr().await?["verified"], true);
    Ok(())
}

#[tokio::test]
async fn a_leak_between_tenants_is_proven_and_nothing_of_it_is_published() -> Result<()> {
    let team = running_shop().await?;
    let own_list = json!({"method": "GET", "path": "/v1/invoices", "role": "admin", "save": {"id": "/items/0/id"}});
    let as_outsider = json!({
        "before": [own_list], "method": "GET", "path": "/v1/invoices/{{id}}",
        "role": "outsider", "expect": {"status": 404},
    });
    let uri = team.check(as_outsider).await?;
    let fixer = prove(&team, &shop::defect("invoice-other-tenant")?, &uri).await?;

    assert!(!fixer.path.join("qa/checks").exists());
    assert_eq!(fixer.vcs.reply("push", json!({})).await?.value["rule"], "restricted_ticket");
    assert_eq!(fixer.open_pr().await?["rule"], "restricted_ticket");
    assert!(!team.qarail(&["report"])?.contains(&fixer.ticket));
    Ok(())
}
