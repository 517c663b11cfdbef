//! What `run_test` makes of a runner. A run that cannot judge is an error, and records no check.

use anyhow::Result;
use qarail_testkit::Project;
use qarail_testkit::{Client, Server};
use serde_json::{Value, json};

use crate::{assert_mentions, docker, programs};

const KEY_LINE: &str = "bm90IGEgcmVhbCBrZXksIGFuZCBvbmx5IGFzIGxvbmcgYXMgYSBsaW5lIG9mIG9u";

const TESTS: &str = r#"
import os, time, pytest

def test_passes():
    assert os.environ["STAGE"] == "test" and "GITHUB_TOKEN" not in os.environ

def test_fails():
    assert 1 == 2

@pytest.mark.skip
def test_skipped():
    pass

def test_crashes():
    os._exit(3)

def test_lacks_a_fixture(absent):
    pass

def test_hangs():
    open("/tmp/begun", "w").close()
    time.sleep(600)
"#;

const UNITTESTS: &str = r#"
import unittest

class Stock(unittest.TestCase):
    def test_fails(self):
        self.assertEqual(1, 2)

    @unittest.skip("later")
    def test_skipped(self):
        pass
"#;

/// Writes a folder of reports as Surefire does: one of 20 MB, and one in UTF-16.
const WRITES_REPORTS: &str = r#"
import os
os.makedirs("/tmp/reports", exist_ok=True)
large = f"<testsuite><testcase name='large'/><system-out>{'x' * 20_000_000}</system-out></testsuite>"
open("/tmp/reports/TEST-a.xml", "w").write(large)
thrown = "<testsuite><testcase name='throws'><error type='Null'>no cart</error></testcase></testsuite>"
open("/tmp/reports/TEST-b.xml", "w", encoding="utf-16").write(thrown)
"#;

#[tokio::test]
async fn pytest_runs_in_a_running_service() -> Result<()> {
    check_pytest_passes_and_fails("unit").await
}

#[tokio::test]
async fn pytest_runs_in_a_service_that_is_started_for_it() -> Result<()> {
    check_pytest_passes_and_fails("apart").await
}

async fn check_pytest_passes_and_fails(name: &str) -> Result<()> {
    let runner = Runner::start().await?;
    let passed = runner.run(name, "tests/test_all.py::test_passes").await?;
    assert_eq!(passed["outcome"], "passes", "{passed:#}");
    let failed = runner.run(name, "tests/test_all.py::test_fails").await?;
    assert_mentions(&failed["failures"], "test_fails");
    assert_mentions(&failed["failures"], "1 == 2");
    assert_eq!(runner.project.ledger("check").await?.len(), 2);

    let stack = runner.env.call("status", json!({})).await?;
    let resources = runner.project.resources(&stack)?.join("\n");
    assert!(!resources.contains("idle"), "the runner's container is left: {resources}");
    Ok(())
}

#[tokio::test]
async fn a_failure_of_unittest_is_read() -> Result<()> {
    let runner = Runner::start().await?;
    let failed = runner.run("stock", "stock.Stock.test_fails").await?;
    assert_mentions(&failed["failures"], "1 != 2");
    assert_eq!(runner.project.ledger("check").await?.len(), 1);
    Ok(())
}

#[tokio::test]
async fn a_folder_of_reports_is_read() -> Result<()> {
    let runner = Runner::start().await?;
    let run = runner.env.call("run_test", json!({"name": "many"})).await?;
    assert_eq!(run["passed"], 1, "{run:#}");
    assert_mentions(&run["failures"], "throws");
    assert_mentions(&run["failures"], "no cart");
    assert_eq!(runner.project.ledger("check").await?.len(), 1);
    Ok(())
}

#[tokio::test]
async fn a_hung_test_is_ended() -> Result<()> {
    let runner = Runner::start().await?;
    let error = runner.refusal("timeout", "hasty", "tests/test_all.py::test_hangs").await?;
    assert_mentions(&error, "20 seconds");

    let stack = runner.env.call("status", json!({})).await?;
    runner.project.exec(&stack, "app", &["test", "-e", "/tmp/begun"])?;
    let processes =
        runner.project.exec(&stack, "app", &["sh", "-c", "cat /proc/[0-9]*/cmdline"])?;
    assert!(!processes.contains("test_hangs"), "the hung test still runs");
    Ok(())
}

#[tokio::test]
async fn a_run_past_a_limit_says_which() -> Result<()> {
    let runner = Runner::start().await?;
    let slow = runner.refusal("timeout", "wordy", "").await?;
    assert_mentions(&slow, "last words");
    assert_mentions(&slow, "a warning");
    assert!(!slow.to_string().contains(KEY_LINE), "a part of the key is in {slow}");
    assert_mentions(&runner.refusal("limit", "large", "").await?, "256 MiB in all");
    Ok(())
}

#[tokio::test]
async fn a_skipped_unittest_cannot_judge() -> Result<()> {
    let error =
        Runner::start().await?.refusal("unavailable", "stock", "stock.Stock.test_skipped").await?;
    assert_mentions(&error, "every test was skipped");
    Ok(())
}

#[tokio::test]
async fn a_misspelt_unittest_cannot_judge() -> Result<()> {
    let error =
        Runner::start().await?.refusal("unavailable", "stock", "stock.Stock.test_fials").await?;
    assert_mentions(&error, "broke down");
    Ok(())
}

#[tokio::test]
async fn a_file_without_tests_cannot_judge() -> Result<()> {
    let error = Runner::start().await?.refusal("not_found", "unit", "tests/test_none.py").await?;
    assert_mentions(&error, "no test was collected");
    Ok(())
}

#[tokio::test]
async fn a_skipped_test_cannot_judge() -> Result<()> {
    let error = Runner::start()
        .await?
        .refusal("unavailable", "unit", "tests/test_all.py::test_skipped")
        .await?;
    assert_mentions(&error, "every test was skipped");
    Ok(())
}

#[tokio::test]
async fn a_crash_cannot_judge() -> Result<()> {
    let error = Runner::start()
        .await?
        .refusal("unavailable", "unit", "tests/test_all.py::test_crashes")
        .await?;
    assert_mentions(&error, "status 3");
    Ok(())
}

#[tokio::test]
async fn a_test_that_lacks_a_fixture_cannot_judge() -> Result<()> {
    let error = Runner::start()
        .await?
        .refusal("unavailable", "unit", "tests/test_all.py::test_lacks_a_fixture")
        .await?;
    assert_mentions(&error, "broke down");
    Ok(())
}

#[tokio::test]
async fn a_file_that_does_not_load_cannot_judge() -> Result<()> {
    let error =
        Runner::start().await?.refusal("unavailable", "unit", "tests/test_broken.py").await?;
    assert_mentions(&error, "No module named");
    Ok(())
}

#[tokio::test]
async fn a_command_without_a_report_cannot_judge() -> Result<()> {
    let error = Runner::start().await?.refusal("unavailable", "plain", "tests/test_all.py").await?;
    assert_mentions(&error, "writes no report");
    Ok(())
}

#[tokio::test]
async fn an_option_in_the_selector_is_refused() -> Result<()> {
    let error = Runner::start()
        .await?
        .refusal("invalid_argument", "unit", "tests/test_all.py --pdb")
        .await?;
    assert_mentions(&error, "not a test file");
    Ok(())
}

#[tokio::test]
async fn an_unknown_command_is_refused() -> Result<()> {
    let error = Runner::start().await?.refusal("not_found", "other", "tests/test_all.py").await?;
    assert_mentions(&error, "`unit`");
    Ok(())
}

/// An env server in a project with several test commands.
struct Runner {
    env: Client,
    project: Project,
}

impl Runner {
    async fn start() -> Result<Self> {
        let docker = docker()?;
        let mounted = json!({"volumes": [".:/app:ro"], "working_dir": "/app"});
        let app = docker.service("sleep infinity", mounted);
        let mut tools = app.clone();
        tools["profiles"] = json!(["tools"]);
        let project =
            docker.project(json!({"services": {"app": app, "tools": tools}}), json!({}))?;

        let target = json!({"tests": test_commands(), "test_env": {"STAGE": "test"}});
        project.write("qarail.yaml", json!({"target": target}).to_string())?;
        project.write("tests/test_all.py", TESTS)?;
        project.write("tests/test_none.py", "")?;
        project.write("tests/test_broken.py", "import absent\n")?;
        project.write("stock.py", UNITTESTS)?;
        project.write("reports.py", WRITES_REPORTS)?;

        let launch = project.server(programs().server(Server::Env)).agent("API");
        let env = launch.envs([("GITHUB_TOKEN", "the-servers-own")]).start().await?;
        Ok(Self { env, project })
    }

    async fn run(&self, name: &str, selector: &str) -> Result<Value> {
        self.env.call("run_test", json!({"name": name, "selector": selector})).await
    }

    async fn refusal(&self, code: &str, name: &str, selector: &str) -> Result<Value> {
        let selection = json!({"name": name, "selector": selector});
        let error = self.env.refusal(code, "run_test", selection).await?;
        assert_eq!(self.project.ledger("check").await?, Vec::<Value>::new());
        Ok(error)
    }
}

fn test_commands() -> Value {
    let pytest = ["python", "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"];
    let with_report = [&pytest[..], &["--junitxml=/tmp/report.xml"]].concat();
    // The key is longer than the end of the output that an error quotes.
    let wordy = format!(
        "echo a warning >&2; echo -----BEGIN PRIVATE KEY-----; yes {KEY_LINE} | head -n 100; \
         echo -----END PRIVATE KEY-----; echo last words; sleep 600"
    );
    json!({
        "unit": {"service": "app", "command": pytest},
        "hasty": {"service": "app", "command": pytest, "timeout_s": 20},
        "apart": {"service": "tools", "command": with_report, "junit": "/tmp/report.xml"},
        "plain": {"service": "app", "command": ["test", "-e", "{selector}"]},
        "wordy": {"service": "app", "command": ["sh", "-c", wordy], "junit": "a.xml", "timeout_s": 15},
        "large": {"service": "app", "command": ["truncate", "-s", "130M", "/tmp/a.xml", "/tmp/b.xml"], "junit": "/tmp/*.xml"},
        "stock": {"service": "app", "command": ["python", "-B", "-m", "unittest"]},
        "many": {"service": "app", "command": ["python", "reports.py"], "junit": "/tmp/reports"},
    })
}
