//! What `run_test` makes of a runner, and what `replay` puts back.

use anyhow::{Result, ensure};
use serde_json::json;

use super::team::{Team, defect};
use crate::e2e::environment::rig::{Rig, mentions, same, with};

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

pub(super) async fn what_cannot_judge_is_no_outcome(rig: &Rig<'_>) -> Result<()> {
    let service = with(
        rig.script("sleep infinity"),
        json!({"volumes": [".:/app:ro"], "working_dir": "/app"}),
    );
    let compose = json!({"services": {"app": service, "tools": with(service.clone(), json!({"profiles": ["tools"]}))}});
    let project = rig.project(compose, json!({}))?;
    let pytest = ["python", "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"];
    let with_report = [&pytest[..], &["--junitxml=/tmp/report.xml"]].concat();
    let tests = json!({
        "unit": {"service": "app", "command": pytest},
        "hasty": {"service": "app", "command": pytest, "timeout_s": 3},
        "apart": {"service": "tools", "command": with_report, "junit": "/tmp/report.xml"},
        "plain": {"service": "app", "command": ["test", "-e", "{selector}"]},
        "stock": {"service": "app", "command": ["python", "-B", "-m", "unittest"]},
        "many": {"service": "app", "command": ["python", "reports.py"], "junit": "/tmp/reports"},
    });
    let target = json!({"tests": tests, "test_env": {"STAGE": "test"}});
    project.write("qarail.yaml", json!({"target": target}).to_string())?;
    project.write("tests/test_all.py", TESTS)?;
    project.write("stock.py", UNITTESTS)?;
    project.write("reports.py", WRITES_REPORTS)?;
    project.write("tests/test_none.py", "")?;
    project.write("tests/test_broken.py", "import absent\n")?;
    let launch = project.server(project.programs.server("env")).agent("API");
    let env = launch.envs([("GITHUB_TOKEN", "the-servers-own")]).start().await?;
    let run =
        |name: &str, test: &str| json!({"name": name, "selector": format!("tests/test_{test}")});

    for name in ["unit", "apart"] {
        same(&env.call("run_test", run(name, "all.py::test_passes")).await?["outcome"], "passes")?;
        let failed = env.call("run_test", run(name, "all.py::test_fails")).await?;
        mentions(&failed["failures"], &["test_fails", "1 == 2"])?;
    }
    let stock = |test: &str| json!({"name": "stock", "selector": format!("stock.Stock.{test}")});
    mentions(&env.call("run_test", stock("test_fails")).await?["failures"], &["1 != 2"])?;
    for (test, cause) in [("test_skipped", "every test was skipped"), ("test_fials", "broke down")]
    {
        mentions(&env.refusal("unavailable", "run_test", stock(test)).await?, &[cause])?;
    }
    let many = env.call("run_test", json!({"name": "many"})).await?;
    same(&many["passed"], 1)?;
    mentions(&many["failures"], &["throws", "no cart"])?;
    for (name, test, code, cause) in [
        ("unit", "none.py", "not_found", "no test was collected"),
        ("unit", "all.py::test_skipped", "unavailable", "every test was skipped"),
        ("unit", "all.py::test_crashes", "unavailable", "status 3"),
        ("unit", "all.py::test_lacks_a_fixture", "unavailable", "broke down"),
        ("unit", "broken.py", "unavailable", "No module named"),
        ("hasty", "all.py::test_hangs", "timeout", "3 seconds"),
        ("unit", "all.py --pdb", "invalid_argument", "not a test file"),
        ("plain", "all.py", "unavailable", "writes no report"),
        ("other", "all.py", "not_found", "`unit`"),
    ] {
        mentions(&env.refusal(code, "run_test", run(name, test)).await?, &[cause])?;
    }
    same(project.ledger("check").await?.len(), 6)?;
    let up = env.call("spin_up", json!({})).await?;
    let running = project.exec(&up, "app", &["sh", "-c", "cat /proc/[0-9]*/cmdline"])?;
    ensure!(!running.contains("test_hangs"), "the hung test still runs");
    ensure!(!project.remains(&up)?.concat().contains("idle"), "a runner's container is left");
    Ok(())
}

/// Answers with its flags, and with a constant that it reads only as it starts.
const APP: &str = r#"
import http.server, json, os
ANSWER = "wrong"

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        switches = open(os.environ["QARAIL_FLAGS_FILE"]).read()
        is_set = "rare" in switches and "2031-" in switches and os.path.exists("/tmp/seeded")
        self.wfile.write(json.dumps({"answer": ANSWER if is_set else "right"}).encode())

http.server.HTTPServer(("", 8000), Handler).serve_forever()
"#;

pub(super) async fn mounted_code_is_replayed_under_its_flags_and_clock(
    rig: &Rig<'_>,
) -> Result<()> {
    let service = with(
        rig.script("python /app/app.py"),
        json!({"volumes": ["./api:/app:ro"], "ports": ["8000"]}),
    );
    let fixtures = json!({"demo": {"service": "api", "command": ["touch", "/tmp/seeded"]}});
    let team =
        Team(rig.project(json!({"services": {"api": service}}), json!({"fixtures": fixtures}))?);
    team.write("api/app.py", APP)?;
    team.publish()?;
    let env = team.client("API", "env").await?;
    env.call("spin_up", json!({})).await?;
    env.call("seed", json!({"fixture": "demo"})).await?;
    env.call("set_flag", json!({"key": "rare", "value": true})).await?;
    env.call("set_clock", json!({"iso_timestamp": "2031-01-01T00:00:00Z"})).await?;
    let request = json!({"method": "GET", "path": "/", "expect": {"json": {"/answer": "right"}}});
    let uri = env.call("http_request", request.clone()).await?["uri"].take();
    let ticket = &team.file(&defect("shipping-per-item")?, &[&uri]).await?;
    env.call("tear_down", json!({})).await?;
    team.qarail(&["run", "new"])?;

    same(team.replay_by_hand(&[ticket]).await?.0, 1)?;
    team.branch("SOLO", "fix/answer", "main", ticket).await?;
    team.commit("SOLO", "api/app.py", "\"wrong\"", "\"right\"").await?;
    env.call("spin_up", json!({})).await?;
    same(&env.call("http_request", request).await?["outcome"], "passes")?;
    same(team.replay_by_hand(&[ticket]).await?.0, 0)?;

    // A squash is a merge too: from then on, only the default branch counts.
    team.switch("main").await?;
    team.git(&["merge", "--quiet", "--squash", "fix/answer"])?;
    team.git(&["commit", "--quiet", "--message", "Squash"])?;
    team.git(&["revert", "--no-edit", "HEAD"])?;
    let (verifier, resolve) =
        (team.client("VERIFIER", "tracker").await?, json!({"key": ticket, "status": "resolved"}));
    mentions(&verifier.refusal("denied", "transition", resolve).await?, &["head of `main`"])?;
    team.qarail(&["ticket", "move", ticket, "resolved"])?;
    ensure!(team.qarail(&["ticket", "show", ticket])?.contains("not verified"));

    team.write("qarail.yaml", "")?;
    let (code, said) = team.replay_by_hand(&[ticket]).await?;
    ensure!(code == Some(2) && said.contains("no fixture `demo`"), "{code:?} {said}");
    same(team.ledger("replay").await?.len(), 2)
}
