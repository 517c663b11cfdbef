//! The prompts of all four servers, held to the manual and to the tools that they name.

use anyhow::Result;
use qarail_testkit::{Scratch, Server, text, workspace};
use serde_json::{Value, json};

use crate::programs;

/// Keys and codes of errors, which a prompt may name although no tool declares them.
const ERROR_WORDS: [&str; 3] = ["missing", "remediate", "duplicate"];

#[tokio::test]
async fn every_server_has_prompts_and_the_manual_lists_them() -> Result<()> {
    let scratch = Scratch::empty()?;
    let manual = std::fs::read_to_string(workspace::root().join("docs/servers.md"))?;
    for server in Server::ALL {
        let client = scratch.server(programs().server(server)).agent("SOLO").start().await?;
        let prompts = client.prompts().await?;
        assert!(!prompts.is_empty(), "the {server} server has no prompt");
        for prompt in &prompts {
            let name = text(&prompt["name"])?;
            assert!(manual.contains(&format!("`{name}`")), "docs/servers.md lacks `{name}`");
        }
    }
    Ok(())
}

#[tokio::test]
async fn they_name_only_what_a_tool_declares() -> Result<()> {
    let scratch = Scratch::empty()?;
    let mut tools = Vec::new();
    let mut prompts = Vec::new();
    for server in Server::ALL {
        let client = scratch.server(programs().server(server)).agent("SOLO").start().await?;
        tools.extend(client.tools());
        for prompt in client.prompts().await? {
            prompts.push(client.prompt(text(&prompt["name"])?, Value::Null).await?);
        }
    }

    let declared = json!([tools, ERROR_WORDS]).to_string();
    for name in prompts.iter().flat_map(|prompt| names_in_backticks(prompt)) {
        assert!(declared.contains(&format!("\"{name}\"")), "no tool declares `{name}`");
    }
    Ok(())
}

fn names_in_backticks(prompt: &str) -> impl Iterator<Item = &str> {
    let spans = prompt.split('`').skip(1).step_by(2);
    spans.filter(|span| span.chars().all(|c| c.is_ascii_lowercase() || c == '_'))
}
