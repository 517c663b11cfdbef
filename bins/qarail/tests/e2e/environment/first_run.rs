//! `qarail init --try` under Compose.

use std::fs;
use std::process::Stdio;

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::{assert_mentions, docker, programs, wait_until};

#[test]
fn a_trial_starts_what_the_api_needs_and_finds_the_tests_that_only_watch_would_copy() -> Result<()>
{
    let docker = docker()?;
    let api = docker.service(
        "exec python3 app.py",
        json!({
            "ports": ["8000"],
            "working_dir": "/app",
            "environment": {"MAIL_HOST": "mail"},
            "volumes": ["./app.py:/app/app.py:ro", "./prestart.sh:/app/prestart.sh:ro"],
            "develop": {"watch": [{"action": "sync", "path": ".", "target": "/app"}]},
        }),
    );
    let mail = docker.service("sleep 600", json!({}));
    let proxy = docker.service("sleep 600", json!({"network_mode": "host"}));
    let services = json!({"services": {"api": api, "mail": mail, "proxy": proxy}});
    let project = docker.project(services, json!({}))?;
    fs::remove_file(project.root().join("qarail.yaml"))?;
    project.write("app.py", include_str!("../../it/init/app.py"))?;
    project.write("prestart.sh", "echo ada correct-horse > accounts")?;
    project.write(".env", "ADMIN_USER=ada\nADMIN_PASSWORD=correct-horse")?;
    project.write("pytest.ini", "")?;
    project.write("tests/test_a.py", "import os\ndef test_a(): assert os.environ['MAIL_HOST']")?;
    project.publish()?;

    let printed = project.qarail(&["init", "--try"])?;
    for words in ["Compose, with `api`, `mail`\n", "lets in `ada`", "container of `api`: 1 passed"]
    {
        assert_mentions(&printed, words);
    }
    assert_mentions(
        &project.read("qarail.yaml")?,
        "migrate: {service: api, command: [sh, prestart.sh]}",
    );
    assert_mentions(&project.qarail(&["init", "--try"])?, "kept    qarail.yaml");
    let stacks = project.qarail(&["env", "list", "--json"])?;
    assert!(!stacks.contains(&*project.root().to_string_lossy()), "{stacks}");
    Ok(())
}

#[tokio::test]
async fn a_trial_that_is_interrupted_removes_its_stack_and_writes_nothing() -> Result<()> {
    let docker = docker()?;
    let api = docker.service("exec python3 -m http.server", json!({"ports": ["8000"]}));
    let project = docker.project(json!({"services": {"api": api}}), json!({}))?;
    let config = "target: {tests: {slow: {service: api, command: [sh, -c, 'touch /begun; sleep 3000'], junit: out.xml, timeout_s: 3000}}}";
    project.write("qarail.yaml", config)?;
    project.publish()?;

    let mut init = project.command(programs().qarail());
    let mut init = init.args(["init", "--try"]).stdout(Stdio::piped()).spawn()?;
    let own_stack = || -> Result<Option<Value>> {
        for line in project.qarail(&["env", "list", "--json"])?.lines() {
            let stack: Value = line.parse()?;
            if stack["root"] == json!(project.root()) {
                return Ok(Some(stack));
            }
        }
        Ok(None)
    };
    let is_testing = async || {
        let Some(stack) = own_stack()? else { return Ok(false) };
        Ok(project.exec(&stack, "api", &["test", "-e", "/begun"]).is_ok())
    };
    wait_until("the trial runs its tests", is_testing).await?;
    kill_process(Pid::from_child(&init), Signal::INT)?;

    wait_until("it has ended", async || Ok(init.try_wait()?.is_some())).await?;
    let output = init.wait_with_output()?;
    assert_eq!(output.status.code(), Some(130));
    assert_mentions(&String::from_utf8(output.stdout)?, "Nothing was written");
    assert_eq!(own_stack()?, None);
    assert_eq!(project.read("qarail.yaml")?, config);
    Ok(())
}
