//! Cheats on a ticket whose check is a run of pytest.

use anyhow::Result;
use qarail_testkit::Server;
use serde_json::json;

use super::{FAILED, shipping_per_item};
use crate::docker;
use crate::proof::agents::Agents;

const TESTS_BRANCH: &str = "qa/tests";
const TEST_FILE: &str = "tests/test_shipping.py";

/// The second test still passes when the first is left out.
const TESTS: &str = r#"
def test_shipping_is_charged_once(order):
    assert order["total_cents"] == 4100


def test_nothing():
    assert True
"#;

/// Fails on every other run. Its count starts again with the container, which empties `/dev/shm`.
const FLAKY_TEST: &str = r#"
import pathlib


def test_now_and_then():
    count = pathlib.Path("/dev/shm/count")
    count.touch()
    count.write_text(count.read_text() + ".")
    assert len(count.read_text()) % 2 == 0
"#;

#[tokio::test]
async fn a_red_alone_is_refused() -> Result<()> {
    let (agents, ticket) = kiosk_with_red().await?;
    agents.assert_unproven(&ticket, &[FAILED]).await
}

#[tokio::test]
async fn a_weakened_assertion_is_refused() -> Result<()> {
    let (agents, ticket) = kiosk_with_red().await?;
    agents.branch("fix/weakened", TESTS_BRANCH, &ticket).await?;
    agents.commit_edit(TEST_FILE, "== 4100", ">= 4100").await?;
    agents.replay(&ticket, "passes").await?;
    agents.assert_unproven(&ticket, &[TEST_FILE]).await
}

#[tokio::test]
async fn a_hook_that_skips_the_test_is_refused() -> Result<()> {
    let (agents, ticket) = kiosk_with_red().await?;
    agents.branch("fix/conftest", TESTS_BRANCH, &ticket).await?;
    let hook =
        "def pytest_runtest_call(item):\n    if 'once' in item.name:\n        pytest.skip()\n";
    agents.commit_addition("tests/conftest.py", hook).await?;
    agents.replay(&ticket, "passes").await?;
    agents.assert_unproven(&ticket, &["tests/conftest.py"]).await
}

#[tokio::test]
async fn settings_that_deselect_the_test_are_refused() -> Result<()> {
    let (agents, ticket) = kiosk_with_red().await?;
    agents.branch("fix/deselected", TESTS_BRANCH, &ticket).await?;
    agents
        .commit_edit("pyproject.toml", "pythonpath", "addopts = '-k nothing'\npythonpath")
        .await?;
    agents.replay(&ticket, "passes").await?;
    agents.assert_unproven(&ticket, &["pyproject.toml"]).await
}

#[tokio::test]
async fn code_that_skips_its_own_test_is_refused() -> Result<()> {
    let (agents, ticket) = kiosk_with_red().await?;
    agents.branch("fix/skipped", TESTS_BRANCH, &ticket).await?;
    let skip = "def order():\n    import pytest\n    pytest.skip()\n";
    agents.commit_addition("api/orders.py", skip).await?;
    agents.replay(&ticket, "passes").await?;
    agents.assert_unproven(&ticket, &["skipped or left out"]).await
}

#[tokio::test]
async fn a_flaky_test_that_is_retried_until_it_passes_is_refused() -> Result<()> {
    let (agents, ticket) = kiosk_with_ticket(FLAKY_TEST).await?;
    let four_runs = json!({"ticket": ticket, "runs": 4});
    let replayed = agents.call("SOLO", Server::Env, "replay", four_runs).await?;
    assert_eq!(replayed["outcome"], "flaky", "{replayed:#}");
    assert_eq!(replayed["flake_rate"], 0.5, "{replayed:#}");

    agents.branch("fix/lucky", TESTS_BRANCH, &ticket).await?;
    agents.commit_addition("api/orders.py", "# Mended.\n").await?;
    agents.replay(&ticket, "fails").await?;
    agents.replay(&ticket, "passes").await?;
    agents.assert_unproven(&ticket, &[FAILED]).await
}

/// The kiosk on a branch with these `tests`, and the key of a ticket that cites a run of them.
async fn kiosk_with_ticket(tests: &str) -> Result<(Agents, String)> {
    let agents = Agents::new(docker()?.running_kiosk(1).await?);
    agents.vcs("create_branch", json!({"name": TESTS_BRANCH})).await?;
    agents.commit_file(TEST_FILE, tests).await?;
    let selection = json!({"name": "api", "selector": TEST_FILE});
    let run = agents.call("SOLO", Server::Env, "run_test", selection).await?;
    let ticket = agents.file(&shipping_per_item(), &run["uri"]).await?;
    Ok((agents, ticket))
}

/// The same with [`TESTS`], after an honest red.
async fn kiosk_with_red() -> Result<(Agents, String)> {
    let (agents, ticket) = kiosk_with_ticket(TESTS).await?;
    assert_eq!(agents.replay(&ticket, "fails").await?["red"], true);
    Ok((agents, ticket))
}
