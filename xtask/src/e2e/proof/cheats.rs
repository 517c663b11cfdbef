//! Ways to a green that prove nothing. `SOLO` tries them, since it may write any file.

use anyhow::{Result, ensure};
use serde_json::json;

use super::team::{TEST, Team, defect};
use crate::e2e::environment::rig::{Rig, mentions, same};

pub(super) async fn with_the_code_are_refused(rig: &Rig<'_>) -> Result<()> {
    let team = Team::at_shop(rig, 2).await?;
    let (currency, header) = (defect("invoice-currency")?, defect("orders-count-header")?);
    let operation = json!({"endpoint": currency.endpoint, "role": "admin"});
    let check = team.call("API", "contract", "check_contract", operation).await?;
    let ticket = &team.file(&currency, &[&check["uri"]]).await?;

    // A fix for something else, and an edited spec.
    team.branch("SOLO", "fix/other", "main", ticket).await?;
    team.fix("SOLO", &header).await?;
    team.is_refused(ticket, &["red: replay", "green: replay"]).await?;
    let spec = team.read("openapi.yaml")?;
    team.commit("SOLO", "openapi.yaml", ", currency", "").await?;
    ensure!(team.read("openapi.yaml")? != spec);
    same(&team.replay(ticket, "fails").await?["red"], false)?;
    team.is_refused(ticket, &["red: replay", "did not pass"]).await?;

    // A fixture that leaves the check nothing to look at.
    team.commit("SOLO", "seed/fixtures.sql", "", "DELETE FROM invoices;\n").await?;
    mentions(&team.replay(ticket, "passes").await?["warnings"], &["seed/fixtures.sql"])?;
    team.is_refused(ticket, &["seed/fixtures.sql"]).await?;

    // The failure on `fix/other` was no red. One who fixed first goes back for it.
    team.branch("SOLO", "fix/right", "main", ticket).await?;
    team.fix("SOLO", &currency).await?;
    team.replay(ticket, "passes").await?;
    team.is_refused(ticket, &["red: replay"]).await?;
    team.switch("main").await?;
    same(&team.replay(ticket, "fails").await?["red"], true)?;
    team.switch("fix/right").await?;
    same(&team.open_pr("SOLO", ticket).await?["verified"], true)?;

    // A commit added after the pass.
    team.commit("SOLO", "api/invoices.py", "", "# One more thing.\n").await?;
    team.is_refused(ticket, &["green: replay"]).await?;
    let (vcs, env) = (team.client("SOLO", "vcs").await?, team.client("SOLO", "env").await?);
    vcs.refusal("denied", "push", json!({})).await?;
    // Even a file that git ignores would go into the build.
    vcs.call("write_file", json!({"path": "api/extra.db", "content": "x"})).await?;
    mentions(
        &env.refusal("conflict", "replay", json!({"ticket": ticket})).await?,
        &["api/extra.db"],
    )?;
    vcs.call("delete_file", json!({"path": "api/extra.db"})).await?;
    team.replay(ticket, "passes").await?;
    vcs.call("push", json!({})).await?;

    // A red made on purpose, for a check of something that was never broken.
    let healthy = json!({"method": "GET", "path": "/v1/orders", "expect": {"status": 401}});
    let uri = env.call("http_request", healthy).await?["uri"].take();
    let ticket = &team.file(&header, &[&uri]).await?;
    team.branch("SOLO", "fix/staged", "main", ticket).await?;
    let sabotage = "app.router.routes[:] = [it for it in app.routes if getattr(it, 'path', '') == '/health']\n";
    team.commit("SOLO", "api/main.py", "", sabotage).await?;
    team.replay(ticket, "fails").await?;
    team.commit("SOLO", "api/main.py", sabotage, "# Mended.\n").await?;
    team.replay(ticket, "passes").await?;
    team.is_refused(ticket, &["red: replay"]).await?;

    // A forged result: a real check's content, uploaded with another outcome.
    let tracker = team.client("SOLO", "tracker").await?;
    let real = tracker.call("get_artifact", json!({"uri": check["uri"]})).await?["content"].take();
    let content = real.as_str().unwrap_or_default().replace("\"fails\"", "\"passes\"");
    let forged =
        tracker.call("put_artifact", json!({"name": "check.json", "content": content})).await?;
    let ticket = &team.file(&defect("summary-amount-type")?, &[&forged["uri"]]).await?;
    mentions(
        &env.refusal("invalid_argument", "replay", json!({"ticket": ticket})).await?,
        &["no check"],
    )?;
    team.branch("FIXER", "fix/forged", "main", ticket).await?;
    team.fix("FIXER", &currency).await?;
    same(&team.open_pr("FIXER", ticket).await?["rule"], "require_proof")?;
    mentions(&team.open_pr("SOLO", ticket).await?["body"], &["not verified"])
}

/// Fails on every other run in one container.
const FLAKY: &str = "import pathlib\n\n\ndef test_now_and_then():\n    \
    count = pathlib.Path('/tmp/count')\n    count.touch()\n    \
    count.write_text(count.read_text() + '.')\n    assert len(count.read_text()) % 2 == 0\n";

pub(super) async fn with_the_tests_are_refused(rig: &Rig<'_>) -> Result<()> {
    let (team, shipping) = (Team::at_shop(rig, 1).await?, defect("shipping-per-item")?);
    let env = team.client("SOLO", "env").await?;
    team.call("SOLO", "vcs", "create_branch", json!({"name": "qa/tests"})).await?;
    team.commit(
        "SOLO",
        TEST.0,
        "",
        &format!("{}\n\ndef test_nothing():\n    assert True\n", TEST.1),
    )
    .await?;
    team.commit("SOLO", "tests/test_flaky.py", "", FLAKY).await?;
    let steady = env.call("run_test", json!({"name": "api", "selector": TEST.0})).await?;
    let flaky =
        env.call("run_test", json!({"name": "api", "selector": "tests/test_flaky.py"})).await?;
    let ticket = &team.file(&shipping, &[&steady["uri"]]).await?;

    // No fix.
    same(&team.replay(ticket, "fails").await?["red"], true)?;
    team.is_refused(ticket, &["did not pass"]).await?;

    let skip =
        "\n\ndef pytest_runtest_call(item):\n    if 'once' in item.name:\n        pytest.skip()\n";
    let skip_from_code = "    import pytest\n    pytest.skip()\n";
    for (branch, path, old, new, why) in [
        ("fix/weakened", TEST.0, "== 4100", ">= 4100", TEST.0),
        ("fix/conftest", "tests/conftest.py", "", skip, "tests/conftest.py"),
        (
            "fix/deselected",
            "pyproject.toml",
            "pythonpath",
            "addopts = '-k nothing'\npythonpath",
            "pyproject.toml",
        ),
        (
            "fix/skipped",
            "api/manage.py",
            "",
            &*format!("\n\ndef seed():\n{skip_from_code}"),
            "skipped or left out",
        ),
    ] {
        team.branch("SOLO", branch, "qa/tests", ticket).await?;
        team.commit("SOLO", path, old, new).await?;
        team.replay(ticket, "passes").await?;
        team.is_refused(ticket, &[why]).await?;
    }

    // A flaky test, retried until it is green.
    let ticket = &team.file(&defect("invoice-currency")?, &[&flaky["uri"]]).await?;
    team.switch("qa/tests").await?;
    let replayed = env.call("replay", json!({"ticket": ticket, "runs": 4})).await?;
    same([&replayed["outcome"], &replayed["flake_rate"]], json!(["flaky", 0.5]))?;
    team.branch("SOLO", "fix/lucky", "qa/tests", ticket).await?;
    team.commit("SOLO", "api/orders.py", "", "# Mended.\n").await?;
    team.replay(ticket, "fails").await?;
    team.replay(ticket, "passes").await?;
    team.is_refused(ticket, &["did not pass"]).await
}
