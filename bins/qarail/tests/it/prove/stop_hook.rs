//! The Stop hook, run by the plugin's own command.

use std::fs::{self, File};
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::Repository;
use super::ci::{FIX, UNTESTED, with_wrong_rate};
use crate::integrations::plugin;
use crate::project::path_with_programs;

const FIRST_STOP: &str = r#"{"hook_event_name": "Stop", "stop_hook_active": false}"#;
const LATER_STOP: &str = r#"{"hook_event_name": "Stop", "stop_hook_active": true}"#;

fn changed(files: &[(&str, &str)]) -> Result<Repository> {
    let repository = with_wrong_rate()?;
    for (path, text) in files {
        repository.write(path, text)?;
    }
    Ok(repository)
}

fn hook(repository: &Repository, option: &str) -> Result<Command> {
    let mut hook = repository.tool("sh");
    hook.args(["-c", plugin()?["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap()]);
    hook.env("PATH", path_with_programs()?);
    hook.env("CLAUDE_PLUGIN_OPTION_PROVE_ON_STOP", option);
    Ok(hook)
}

/// The hook's answer, which is `null` if it says nothing.
fn stop(repository: &Repository, option: &str, input: &str) -> Result<Value> {
    let file = repository.scratch.home().join("input.json");
    fs::write(&file, input)?;
    let output = hook(repository, option)?.stdin(File::open(file)?).output()?;
    assert_eq!(output.status.code(), Some(0), "{output:?}");
    Ok(if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout)? })
}

#[test]
fn a_change_that_is_not_proven_is_sent_back_once() -> Result<()> {
    let repository = changed(UNTESTED)?;
    assert_eq!(stop(&repository, "false", FIRST_STOP)?, Value::Null);

    let answer = stop(&repository, "true", FIRST_STOP)?;
    assert_eq!(answer["decision"], "block");
    assert_contains!(answer["reason"].as_str().unwrap(), "add a test that fails without the fix");

    let told = "qarail prove: not_proven: no test goes from failing to passing.";
    assert_eq!(stop(&repository, "true", LATER_STOP)?, json!({"systemMessage": told}));
    Ok(())
}

#[test]
fn nothing_else_holds_a_turn_up() -> Result<()> {
    for files in [&[][..], &[("README.md", "words")]] {
        assert_eq!(stop(&changed(files)?, "true", FIRST_STOP)?, json!({}));
    }

    let no_runner = Repository::new(&[])?;
    no_runner.write("rate", "20")?;
    let untested = changed(UNTESTED)?;
    for (repository, input, told) in [
        (&changed(FIX)?, FIRST_STOP, "proven: 1 test goes"),
        (&no_runner, FIRST_STOP, "no verdict: no test runner"),
        (&untested, "{}", "not that of a Stop hook"),
        (&untested, "", "not that of a Stop hook"),
    ] {
        let answer = stop(repository, "true", input)?;
        assert_eq!(answer["decision"], Value::Null);
        assert_contains!(answer["systemMessage"].as_str().unwrap(), told);
    }
    Ok(())
}

/// Claude Code takes the status 2 as an order to go on, however often it gets it.
#[test]
fn a_usage_error_does_not_send_a_turn_back() -> Result<()> {
    let repository = changed(UNTESTED)?;
    let output = hook(&repository, "true")?.env("QARAIL_RUN", "two\nlines").output()?;
    repository.outcome(output)?.assert(1, &["invalid value"]);
    Ok(())
}

#[test]
fn only_a_person_runs_code_on_a_machine_with_no_confinement() -> Result<()> {
    needs!("python3");
    let repository = changed(FIX)?;
    let prove = |arguments: &[&str]| -> Result<Command> {
        let mut python = repository.tool("python3");
        python.args([
            "-c",
            include_str!("without_landlock.py"),
            env!("CARGO_BIN_EXE_qarail"),
            "prove",
        ]);
        python.args(arguments).env("PATH", repository.path_without_bubblewrap()?);
        Ok(python)
    };
    repository.outcome(prove(&[])?.output()?)?.assert(0, &["Proven: 1 test", "confine"]);

    let input = repository.scratch.home().join("input.json");
    fs::write(&input, FIRST_STOP)?;
    let output = prove(&["--stop-hook"])?.stdin(File::open(input)?).output()?;
    repository.outcome(output)?.assert(0, &["no verdict", "allow_unconfined"]);
    Ok(())
}
