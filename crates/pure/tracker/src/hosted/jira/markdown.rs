//! The Atlassian Document Format to Markdown, for an agent to read.

use qarail_markdown::code_block;
use serde_json::Value;

use crate::hosted::reply::{items, text};

/// The text of `node`. A node of an unknown type gives whatever text is in it.
pub(super) fn from_adf(node: &Value) -> String {
    let children = items(&node["content"]);
    let attrs = &node["attrs"];
    match text(&node["type"]) {
        "text" => marked_text(node),
        "hardBreak" => "\n".to_owned(),
        "rule" => "---".to_owned(),
        "paragraph" | "taskItem" | "decisionItem" => join(children, ""),
        "heading" => {
            let level = attrs["level"].as_u64().unwrap_or(1).clamp(1, 6);
            format!("{} {}", "#".repeat(level as usize), join(children, ""))
        }
        "codeBlock" => code_block(text(&attrs["language"]), &join(children, "")),
        "blockquote" => format!("> {}", join(children, "\n\n").replace('\n', "\n> ")),
        "bulletList" | "taskList" | "decisionList" => list(children, None),
        "orderedList" => list(children, Some(attrs["order"].as_u64().unwrap_or(1))),
        "listItem" | "table" => join(children, "\n"),
        "tableRow" => format!("| {} |", join(children, " | ").replace('\n', " ")),
        // Mentions, emoji, cards and the like.
        _ if children.is_empty() => {
            let shown = ["text", "url", "shortName"].iter().find_map(|name| attrs[name].as_str());
            shown.or(node.as_str()).unwrap_or_default().to_owned()
        }
        _ => join(children, "\n\n"),
    }
}

fn join(nodes: &[Value], separator: &str) -> String {
    nodes.iter().map(from_adf).collect::<Vec<_>>().join(separator)
}

/// A list that is numbered from `first_number`, or has bullets without one.
fn list(items: &[Value], first_number: Option<u64>) -> String {
    let mut lines = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let bullet = match first_number {
            Some(first) => format!("{}. ", first.saturating_add(index as u64)),
            None => "- ".to_owned(),
        };
        let indented_break = format!("\n{}", " ".repeat(bullet.len()));
        lines.push(bullet + &from_adf(item).replace('\n', &indented_break));
    }
    lines.join("\n")
}

/// A text node inside its marks, of which the first is the outermost.
fn marked_text(node: &Value) -> String {
    let mut markdown = text(&node["text"]).to_owned();
    for mark in items(&node["marks"]).iter().rev() {
        markdown = match text(&mark["type"]) {
            "code" => format!("`{markdown}`"),
            "strong" => format!("**{markdown}**"),
            "em" => format!("*{markdown}*"),
            "strike" => format!("~~{markdown}~~"),
            "link" => format!("[{markdown}]({})", text(&mark["attrs"]["href"])),
            _ => markdown,
        };
    }
    markdown
}
