//! The prompts of all four servers, held to the tools that they tell a model to call.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use qarail_testkit::Scratch;
use serde_json::{Value, json};

use crate::workspace::{self, Programs, SERVERS};

/// What the prompts name that is in no tool's declaration: keys and codes of errors.
const OF_ERRORS: [&str; 3] = ["missing", "remediate", "duplicate"];

pub(super) async fn run(programs: &Programs) -> Result<()> {
    let scratch = Scratch::empty()?;
    let manual = std::fs::read_to_string(workspace::root().join("docs/servers.md"))?;
    let (mut declared, mut prompts) = (Vec::new(), Vec::new());
    for server in SERVERS {
        let client = scratch.server(programs.server(server)).agent("SOLO").start().await?;
        declared.extend(client.tools());
        let listed = client.prompts().await?;
        ensure!(!listed.is_empty(), "the {server} server has no prompt");
        for prompt in listed {
            let name = prompt["name"].as_str().context("a prompt has no name")?.to_owned();
            prompts.push((client.prompt(&name, Value::Null).await?, name));
        }
    }
    let declared = json!([declared, OF_ERRORS]).to_string();
    let mut unknown = BTreeSet::new();
    for (text, name) in &prompts {
        ensure!(manual.contains(&format!("`{name}`")), "docs/servers.md does not list `{name}`");
        let is_name = |word: &&str| word.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        let names = text.split('`').skip(1).step_by(2).filter(is_name);
        unknown.extend(names.filter(|word| !declared.contains(&format!("\"{word}\""))));
    }
    ensure!(unknown.is_empty(), "the prompts speak of {unknown:?}, which no tool declares");
    println!("ok  {} prompts", prompts.len());
    Ok(())
}
