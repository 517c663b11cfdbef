//! What `--help` shows.

use std::collections::BTreeSet;

use anyhow::Result;
use insta::assert_snapshot;
use qarail_testkit::Scratch;
use regex::Regex;

use crate::project::qarail;

/// Every command that clap knows, such as `ticket new`, as its completions name them.
fn commands(scratch: &Scratch) -> Result<BTreeSet<String>> {
    let (_, script) = qarail(scratch, "completions zsh")?;
    let mut commands = BTreeSet::new();
    for found in Regex::new(r"_describe -t commands 'qarail (.+) commands'")?.captures_iter(&script)
    {
        if !found[1].contains("help") {
            commands.insert(found[1].to_owned());
        }
    }
    assert_contains!(commands, "task send-back");
    Ok(commands)
}

#[test]
fn the_first_screen_leads_with_prove_and_explore_and_lists_every_command() -> Result<()> {
    let scratch = Scratch::empty()?;
    let (_, help) = qarail(&scratch, "--help")?;
    for command in commands(&scratch)?.iter().filter(|command| !command.contains(' ')) {
        assert_eq!(help.matches(&format!("\n  {command}  ")).count(), 1, "{command} in {help}");
    }
    assert_snapshot!(help);
    Ok(())
}

#[test]
fn every_command_has_examples_whose_arguments_it_takes() -> Result<()> {
    let scratch = Scratch::empty()?;
    // What follows one of these is for the reader, the shell or another program.
    let end = Regex::new("  | > | -- ")?;
    for command in commands(&scratch)? {
        let (_, help) = qarail(&scratch, &format!("{command} --help"))?;
        let examples = help.split_once("\nExamples:\n").unwrap_or_default().1;
        assert!(examples.contains(&format!("qarail {command}")), "no example in {help}");

        for line in examples.lines().filter_map(|line| line.strip_prefix("  qarail ")) {
            let typed = end.split(line).next().unwrap();
            let mut example = scratch.command(env!("CARGO_BIN_EXE_qarail"));
            // With `--help` last, clap reads the rest and nothing is run.
            let output = example.args(shlex::split(typed).unwrap()).arg("--help").output()?;
            assert!(output.status.success(), "`{typed}`: {output:?}");
        }
    }
    Ok(())
}
