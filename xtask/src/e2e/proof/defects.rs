//! Each planted defect of the shop, under the separate stock agents.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::team::{TEST, Team};
use crate::e2e::environment::rig::{Rig, mentions, same, text};
use crate::shop::{self, Defect};

const REPRO: &str = "qa/repro/shipping";

pub(super) async fn each_goes_from_finding_to_pull_request(rig: &Rig<'_>) -> Result<()> {
    let (team, defects) = (Team::at_shop(rig, 2).await?, shop::defects()?);
    let mut tickets = Vec::new();
    for defect in &defects {
        let uri = find(&team, defect).await?;
        tickets.push(team.file(defect, &[&uri]).await?);
    }
    // The fixes come in a later run, which has no stack yet.
    team.call("API", "env", "tear_down", json!({})).await?;
    team.qarail(&["run", "new"])?;
    for (defect, ticket) in defects.iter().zip(&tickets) {
        fix(&team, defect, ticket).await?;
    }
    let published = team.git(&["ls-remote", "--heads", "origin"])?;
    ensure!(published.lines().count() == 5 && !published.contains("tenant"), "{published}");

    team.switch("main").await?;
    let (code, said) = team.replay_by_hand(&["--resolved", "--runs=1"]).await?;
    ensure!(code == Some(1) && said.contains("0 pass, 4 fail, 1 could not run"), "{code:?} {said}");
    for defect in &defects {
        team.git(&["merge", "--quiet", "--no-ff", "--no-edit", &format!("fix/{}", defect.id)])?;
    }
    // Once merged, it is the default branch's head that has to pass.
    let (verifier, close) =
        (team.client("VERIFIER", "tracker").await?, json!({"key": tickets[0], "status": "closed"}));
    mentions(&verifier.refusal("denied", "transition", close.clone()).await?, &["head of `main`"])?;
    let (code, said) = team.replay_by_hand(&["--resolved", "--runs=1"]).await?;
    ensure!(code == Some(0) && said.contains("5 pass, 0 fail"), "{code:?} {said}");
    verifier.call("transition", close).await.map(drop)
}

/// Makes a check that fails, of a different kind for each defect, and returns its address.
async fn find(team: &Team<'_>, defect: &Defect) -> Result<Value> {
    let operation = json!({"endpoint": defect.endpoint, "role": "admin"});
    let mut check = match defect.id.as_str() {
        "shipping-per-item" => {
            team.call("REPRODUCER", "vcs", "create_branch", json!({"name": REPRO})).await?;
            team.commit("REPRODUCER", TEST.0, "", TEST.1).await?;
            let tests = json!({"name": "api", "selector": TEST.0});
            let run = team.call("REPRODUCER", "env", "run_test", tests).await?;
            team.switch("main").await?;
            run
        }
        "summary-amount-type" => {
            let test = team.call("API", "contract", "generate_contract_test", operation).await?;
            team.call("API", "env", "run_test", json!({"name": "api", "selector": test["path"]}))
                .await?
        }
        "invoice-other-tenant" => {
            let list = json!({"method": "GET", "path": "/v1/invoices", "role": "admin", "save": {"id": "/items/0/id"}});
            let theft = json!({
                "before": [list], "method": "GET", "path": "/v1/invoices/{{id}}", "role": "outsider",
                "expect": {"status": 404},
            });
            team.call("API", "env", "http_request", theft).await?
        }
        _ => team.call("API", "contract", "check_contract", operation).await?,
    };
    ensure!(check["outcome"] == "fails" || check["conforms"] == false, "{check:#}");
    Ok(check["uri"].take())
}

async fn fix(team: &Team<'_>, defect: &Defect, ticket: &str) -> Result<()> {
    let from = if defect.id == "shipping-per-item" { REPRO } else { "main" };
    team.branch("FIXER", &format!("fix/{}", defect.id), from, ticket).await?;
    let red = team.replay(ticket, "fails").await?;
    let head = team.fix("FIXER", defect).await?;
    let green = team.replay(ticket, "passes").await?;
    let proof = [text(&red["commit"])?, text(&head)?, &format!("qarail replay {ticket}")];
    mentions(&green["proof"], &proof)?;

    let push = team.client("FIXER", "vcs").await?.reply("push", json!({})).await?.value;
    let opened = team.open_pr("FIXER", ticket).await?;
    if defect.security {
        same([&push["rule"], &opened["rule"]], ["restricted_ticket"; 2])?;
    } else {
        same([&push["sha"], &opened["head"]], [&head; 2])?;
        same([&opened["draft"], &opened["verified"]], [true; 2])?;
        mentions(&opened["body"], &proof)?;
    }
    let verifier = team.client("VERIFIER", "tracker").await?;
    verifier.call("transition", json!({"key": ticket, "status": "resolved"})).await?;
    let mut issue = verifier.call("get_issue", json!({"key": ticket})).await?;
    mentions(&issue["history"], &proof)?;
    let found =
        verifier.call("get_envelope", json!({"envelope_id": issue["envelope_id"].take()})).await?;
    same(&found["envelope"]["reproduction"]["environment"]["fixture"], "default")?;
    same([&found["replays"][0]["commit"], &found["replays"][1]["commit"]], [&red["commit"], &head])
}
