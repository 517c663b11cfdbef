//! Types the commands of `docs/tutorial.md` into a shell, and expects the output that it shows.

use std::{env, fs};

use anyhow::{Context, Result, ensure};
use qarail_testkit::{Gitea, Scratch, text, workspace};
use regex::Regex;

use crate::programs;

/// What the shell prints after each command, to tell their outputs apart.
const SEPARATOR: &str = "-- end of a step --";

#[tokio::test]
async fn it_ends_in_a_proven_pull_request_on_gitea() -> Result<()> {
    let gitea = Gitea::start().await?;
    let remote = gitea.remote("shop/api");
    follow(&Scratch::empty()?, &[("REMOTE", &remote), ("GITEA_TOKEN", &gitea.token)])?;

    let pull = gitea.get("/repos/shop/api/pulls/1").await?;
    assert_eq!(pull["draft"], true);
    assert!(text(&pull["body"])?.starts_with("**Proven:**"), "{pull:#}");
    Ok(())
}

#[test]
fn it_can_be_followed_without_a_forge() -> Result<()> {
    let scratch = Scratch::empty()?;
    let remote = scratch.remote().display().to_string();
    scratch.git(&["init", "--quiet", "--bare", &remote])?;
    follow(&scratch, &[("REMOTE", &remote)])?;

    let pushed = scratch.git(&["--git-dir", &remote, "show", "fix/empty:test_cart.py"])?;
    assert!(pushed.contains("def test_empty"), "{pushed}");
    Ok(())
}

/// Runs all the steps in one shell, so that `cd` and `export` last.
fn follow(scratch: &Scratch, variables: &[(&str, &str)]) -> Result<()> {
    let steps = steps(&fs::read_to_string(workspace::root().join("docs/tutorial.md"))?)?;
    let mut script = String::new();
    for step in &steps {
        script += &format!("{}echo '{SEPARATOR}'\n", step.command);
    }

    let mut path = vec![programs().qarail().with_file_name("")];
    path.extend(env::split_paths(&env::var_os("PATH").context("there is no PATH")?));
    let mut shell = scratch.command("sh");
    shell.env("PATH", env::join_paths(path)?).envs(variables.iter().copied());
    let ended = shell.args(["-c", &script]).output()?;
    let transcript = String::from_utf8(ended.stdout)?;
    let errors = String::from_utf8(ended.stderr)?;

    let outputs: Vec<_> = transcript.split_terminator(&format!("{SEPARATOR}\n")).collect();
    ensure!(outputs.len() == steps.len(), "the shell ended early:\n{transcript}{errors}");
    for (step, output) in steps.iter().zip(outputs) {
        let Step { command, shown } = step;
        ensure!(
            step.pattern()?.is_match(output),
            "$ {command}{output}\nThe page shows:\n{shown}\nStandard error of all steps:\n{errors}"
        );
    }
    Ok(())
}

/// A command, and the output that the page shows for it.
struct Step {
    command: String,
    shown: String,
}

impl Step {
    /// A `...` stands for the rest of its line, or if it is alone, for any number of lines.
    fn pattern(&self) -> Result<Regex> {
        let mut pattern = String::new();
        for line in self.shown.lines() {
            pattern += &match line.strip_suffix("...") {
                Some("") => "(.*\n)*".to_owned(),
                Some(start) => format!("{}.*\n", regex::escape(start)),
                None => format!("{}\n", regex::escape(line)),
            };
        }
        Ok(Regex::new(&format!("^{pattern}$"))?)
    }
}

/// The steps in the page's `console` blocks.
fn steps(page: &str) -> Result<Vec<Step>> {
    let mut steps: Vec<Step> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.split_inclusive('\n').take_while(|line| *line != "```\n") {
            if let Some(command) = line.strip_prefix("$ ") {
                steps.push(Step { command: command.to_owned(), shown: String::new() });
                continue;
            }
            let step = steps.last_mut().context("output comes before any command")?;
            let is_in_here_document =
                step.command.contains("<<'EOF'") && !step.command.ends_with("\nEOF\n");
            if is_in_here_document {
                step.command += line;
            } else {
                step.shown += line;
            }
        }
    }
    Ok(steps)
}
