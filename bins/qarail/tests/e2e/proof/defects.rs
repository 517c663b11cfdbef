//! Each planted defect of the shop, found by a different kind of check, and fixed under the
//! separate stock agents.

use anyhow::Result;
use qarail_testkit::shop::{self, Defect};
use qarail_testkit::{Server, text};
use serde_json::{Value, json};

use super::agents::Agents;
use crate::{assert_mentions, docker};

const FLAKE_RUNS: u32 = 2;
const TESTS_BRANCH: &str = "qa/repro/shipping";
const TEST_FILE: &str = "tests/test_shipping.py";
const TEST: &str = r#"def test_shipping_is_charged_once(admin):
    assert admin.get("/v1/orders/2").json()["total_cents"] == 4100
"#;

/// How a defect is shown.
#[derive(Clone, Copy, PartialEq)]
enum Check {
    Contract,
    GeneratedTest,
    /// [`TEST`], which is committed to [`TESTS_BRANCH`].
    WrittenTest,
    /// One tenant asks for an invoice of another.
    Requests,
}

struct Case {
    defect_id: &'static str,
    check: Check,
}

const CURRENCY: Case = Case { defect_id: "invoice-currency", check: Check::Contract };
const AMOUNT: Case = Case { defect_id: "summary-amount-type", check: Check::GeneratedTest };
const HEADER: Case = Case { defect_id: "orders-count-header", check: Check::Contract };
const SHIPPING: Case = Case { defect_id: "shipping-per-item", check: Check::WrittenTest };
const TENANT: Case = Case { defect_id: "invoice-other-tenant", check: Check::Requests };

#[tokio::test]
async fn a_missing_field_is_proven_by_a_contract_check() -> Result<()> {
    check_is_proven(CURRENCY).await
}

#[tokio::test]
async fn a_wrong_type_is_proven_by_a_generated_test() -> Result<()> {
    check_is_proven(AMOUNT).await
}

#[tokio::test]
async fn a_missing_header_is_proven_by_a_contract_check() -> Result<()> {
    check_is_proven(HEADER).await
}

#[tokio::test]
async fn a_wrong_total_is_proven_by_a_written_test() -> Result<()> {
    check_is_proven(SHIPPING).await
}

#[tokio::test]
async fn a_leak_between_tenants_is_proven_by_requests_and_its_fix_is_not_published() -> Result<()> {
    check_is_proven(TENANT).await
}

async fn check_is_proven(case: Case) -> Result<()> {
    let mut agents = Agents::new(docker()?.running_shop(FLAKE_RUNS).await?);
    let finding = Finding::file(&mut agents, case).await?;
    finding.prove_and_resolve(&mut agents).await
}

#[tokio::test]
async fn all_resolved_tickets_are_replayed_in_a_later_run() -> Result<()> {
    let mut agents = Agents::new(docker()?.running_shop(FLAKE_RUNS).await?);
    let mut findings = Vec::new();
    for case in [CURRENCY, AMOUNT, HEADER, SHIPPING, TENANT] {
        findings.push(Finding::file(&mut agents, case).await?);
    }
    assert_eq!(findings.len(), shop::defects()?.len(), "each defect needs a case and a test");
    agents.call("API", Server::Env, "tear_down", json!({})).await?;
    agents.qarail(&["run", "new"])?;

    // One is proven, although the run has no stack yet. The operator resolves the others.
    let (proven, others) = findings.split_first().unwrap();
    proven.prove_and_resolve(&mut agents).await?;
    for finding in others {
        finding.start_branch(&agents).await?;
        agents.commit_fix(&finding.defect.fix).await?;
        agents.qarail(&["ticket", "move", &finding.ticket, "resolved"])?;
    }

    // The written test is not on `main` yet, so it cannot run there.
    agents.switch("main").await?;
    let before = agents.replay_by_hand(&["--resolved", "--runs=1"])?;
    assert_mentions(&before.output, "0 pass, 4 fail, 1 could not run");
    assert_eq!(before.exit_code, Some(1));

    // Once a fix is merged, it is the head of `main` that has to pass.
    for finding in &findings {
        agents.git(&["merge", "--quiet", "--no-ff", "--no-edit", &finding.branch()])?;
    }
    let verifier = agents.client("VERIFIER", Server::Tracker).await?;
    let close = json!({"key": proven.ticket, "status": "closed"});
    let denial = verifier.refusal("denied", "transition", close.clone()).await?;
    assert_mentions(&denial, "head of `main`");

    let after = agents.replay_by_hand(&["--resolved", "--runs=1"])?;
    assert_mentions(&after.output, "5 pass, 0 fail");
    assert_eq!(after.exit_code, Some(0));
    verifier.call("transition", close).await?;
    Ok(())
}

/// A defect that has been shown and filed.
struct Finding {
    defect: Defect,
    check: Check,
    ticket: String,
}

impl Finding {
    async fn file(agents: &mut Agents, case: Case) -> Result<Self> {
        let defect = shop::defect(case.defect_id)?;
        let result = run_check(agents, case.check, &defect).await?;
        match case.check {
            Check::Contract => assert_eq!(result["conforms"], false, "{result:#}"),
            _ => assert_eq!(result["outcome"], "fails", "{result:#}"),
        }
        let ticket = agents.file(&defect, &result["uri"]).await?;
        Ok(Self { defect, check: case.check, ticket })
    }

    fn branch(&self) -> String {
        format!("fix/{}", self.defect.id)
    }

    async fn start_branch(&self, agents: &Agents) -> Result<()> {
        let from = if self.check == Check::WrittenTest { TESTS_BRANCH } else { "main" };
        agents.branch(&self.branch(), from, &self.ticket).await
    }

    async fn prove_and_resolve(&self, agents: &mut Agents) -> Result<()> {
        agents.set_author("FIXER");
        self.start_branch(agents).await?;
        let red = agents.replay(&self.ticket, "fails").await?["commit"].take();
        let head = agents.commit_fix(&self.defect.fix).await?;
        let green = agents.replay(&self.ticket, "passes").await?;

        let proof = Proof { red: text(&red)?, green: text(&head)?, ticket: &self.ticket };
        proof.assert_told_in(&green["proof"]);
        self.publish(agents, &proof).await?;
        self.resolve(agents, &proof).await
    }

    async fn publish(&self, agents: &Agents, proof: &Proof<'_>) -> Result<()> {
        let vcs = agents.client("FIXER", Server::Vcs).await?;
        let pushed = vcs.reply("push", json!({})).await?.value;
        let opened = agents.open_pr(&self.ticket).await?;
        let published = agents.git(&["ls-remote", "--heads", "origin"])?;
        if self.defect.security {
            assert_eq!(pushed["rule"], "restricted_ticket", "{pushed:#}");
            assert_eq!(opened["rule"], "restricted_ticket", "{opened:#}");
            assert_eq!(published.lines().count(), 1, "only `main` is public: {published}");
        } else {
            assert_eq!(pushed["sha"], proof.green, "{pushed:#}");
            assert_eq!(opened["head"], proof.green, "{opened:#}");
            assert_eq!(opened["draft"], true);
            assert_eq!(opened["verified"], true);
            proof.assert_told_in(&opened["body"]);
            assert_eq!(published.lines().count(), 2, "`main` and the fix are public: {published}");
        }
        Ok(())
    }

    async fn resolve(&self, agents: &Agents, proof: &Proof<'_>) -> Result<()> {
        let verifier = agents.client("VERIFIER", Server::Tracker).await?;
        verifier.call("transition", json!({"key": self.ticket, "status": "resolved"})).await?;
        let issue = verifier.call("get_issue", json!({"key": self.ticket})).await?;
        proof.assert_told_in(&issue["history"]);

        let id = &issue["envelope_id"];
        let stored = verifier.call("get_envelope", json!({"envelope_id": id})).await?;
        assert_eq!(stored["envelope"]["reproduction"]["environment"]["fixture"], "default");
        assert_eq!(stored["replays"][0]["commit"], proof.red);
        assert_eq!(stored["replays"][1]["commit"], proof.green);
        Ok(())
    }
}

/// The two commits of a proof, and its ticket.
struct Proof<'a> {
    red: &'a str,
    green: &'a str,
    ticket: &'a str,
}

impl Proof<'_> {
    #[track_caller]
    fn assert_told_in(&self, text: &Value) {
        assert_mentions(text, self.red);
        assert_mentions(text, self.green);
        assert_mentions(text, &format!("qarail replay {}", self.ticket));
    }
}

/// Returns the result of the tool that made the check.
async fn run_check(agents: &mut Agents, check: Check, defect: &Defect) -> Result<Value> {
    let operation = json!({"endpoint": defect.endpoint, "role": "admin"});
    match check {
        Check::Contract => agents.call("API", Server::Contract, "check_contract", operation).await,
        Check::GeneratedTest => {
            let contract = agents.client("API", Server::Contract).await?;
            let test = contract.call("generate_contract_test", operation).await?;
            let selection = json!({"name": "api", "selector": test["path"]});
            agents.call("API", Server::Env, "run_test", selection).await
        }
        Check::WrittenTest => {
            agents.set_author("REPRODUCER");
            agents.vcs("create_branch", json!({"name": TESTS_BRANCH})).await?;
            agents.commit_file(TEST_FILE, TEST).await?;
            let selection = json!({"name": "api", "selector": TEST_FILE});
            let run = agents.call("REPRODUCER", Server::Env, "run_test", selection).await?;
            agents.switch("main").await?;
            Ok(run)
        }
        Check::Requests => {
            let own_list = json!({
                "method": "GET", "path": "/v1/invoices", "role": "admin",
                "save": {"id": "/items/0/id"},
            });
            let as_outsider = json!({
                "before": [own_list], "method": "GET", "path": "/v1/invoices/{{id}}",
                "role": "outsider", "expect": {"status": 404},
            });
            agents.call("API", Server::Env, "http_request", as_outsider).await
        }
    }
}
