//! What becomes of a verdict when the default branch moves on, and when it takes the fix.

use anyhow::Result;
use serde_json::json;

use super::team::{Fixer, ORDERS, SHIPPING_TEST, Team, total_is};
use crate::assert_mentions;

async fn proven_fix() -> Result<(Team, Fixer)> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    let fixer = team.fixer("FIXER", &ticket).await?;
    fixer.mend_shipping().await?;
    team.expect(&ticket, "proven", &[]).await?;
    fixer.vcs.call("push", json!({})).await?;
    assert_eq!(fixer.open_pr().await?["verdict"], "proven");
    Ok((team, fixer))
}

#[tokio::test]
async fn a_fix_stays_proven_after_it_takes_in_the_default_branch() -> Result<()> {
    let (team, fixer) = proven_fix().await?;
    team.push_to_main("tests/test_order.py", "> 0", "> 1")?;
    assert_eq!(fixer.vcs.call("sync_branch", json!({})).await?["merged"], true);
    team.expect(&fixer.ticket, "proven", &[]).await?;
    assert_mentions(&fixer.vcs.call("push", json!({})).await?["proof"], "**Proven:**");
    Ok(())
}

#[tokio::test]
async fn a_squashed_fix_that_fails_on_the_default_branch_does_not_resolve() -> Result<()> {
    let (team, fixer) = proven_fix().await?;
    team.git(&["merge", "--quiet", "--squash", &fixer.branch])?;
    team.push_to_main(ORDERS, "return 500", "return 501")?;
    let replay = team.env.call("replay", json!({"ticket": fixer.ticket})).await?;
    assert_eq!(replay["outcome"], "fails");
    assert_mentions(&team.resolve(&fixer.ticket).await?["message"], "on the default branch");

    // The operator may still resolve it.
    team.qarail(&["ticket", "move", &fixer.ticket, "resolved"])?;
    assert_mentions(&team.qarail(&["ticket", "show", &fixer.ticket])?, "Not verified");
    let again = team.by_hand(&["replay", "--resolved"])?;
    assert_mentions(&again.output, "0 pass, 1 fail");
    Ok(())
}

#[tokio::test]
async fn a_fix_under_review_resolves_once_it_passes_on_the_default_branch() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_for(total_is(4100)).await?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.edit("openapi.yaml", "[total_cents, currency]", "[total_cents]").await?;
    fixer.mend_shipping().await?;
    team.expect(&ticket, "review", &["contract_broken"]).await?;
    fixer.vcs.call("push", json!({})).await?;
    assert_eq!(fixer.open_pr().await?["draft"], true);
    assert_eq!(team.resolve(&ticket).await?["rule"], "proof");

    // The merge happens on the remote. The person has not pulled it, and has a commit of their own.
    team.git(&["commit", "--quiet", "--allow-empty", "--message", "Not pushed yet"])?;
    let remote = team.remote().display().to_string();
    team.git(&["--git-dir", &remote, "branch", "--force", "main", &fixer.branch])?;
    team.prove_with(json!({"ticket": ticket})).await?;
    let resolved = team.resolve(&ticket).await?;
    assert_eq!(resolved["status"], "resolved", "{resolved:#}");
    assert!(!fixer.path.exists(), "the merged worktree is left");
    Ok(())
}

#[tokio::test]
async fn after_a_merge_only_the_tickets_own_tests_decide() -> Result<()> {
    let team = Team::on_kiosk().await?;
    let ticket = team.ticket_in_prose("There is no way to ask for the tax")?;
    let fixer = team.fixer("SOLO", &ticket).await?;
    fixer.append(ORDERS, "\n\ndef tax():\n    return 20\n")?;
    fixer.write(
        "tests/test_tax.py",
        "from api.orders import tax\n\n\ndef test_tax():\n    assert tax() == 20\n",
    )?;
    fixer.commit().await?;
    team.expect(&ticket, "review", &["red_did_not_load"]).await?;

    team.git(&["merge", "--quiet", &fixer.branch])?;
    team.write(
        "tests/test_others.py",
        format!("{SHIPPING_TEST}\n\ndef test_unfinished():\n    assert False\n"),
    )?;
    team.git(&["add", "tests"])?;
    team.push_to_main(ORDERS, "500 * quantity", "500")?;
    assert_mentions(&team.prove_with(json!({"ticket": ticket})).await?["notes"], "may be resolved");
    assert_eq!(team.resolve(&ticket).await?["status"], "resolved");
    Ok(())
}
