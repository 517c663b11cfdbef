//! The Atlassian Document Format to Markdown, for an agent to read.

use jiff::Timestamp;
use qarail_markdown::code_block;
use serde_json::Value;

use crate::wire::{items, text};

/// The text of `node`. A node of an unknown type gives whatever text is in it.
pub(super) fn from_adf(node: &Value) -> String {
    let children = items(&node["content"]);
    let attrs = &node["attrs"];
    match text(&node["type"]) {
        "text" => marked_text(node),
        "hardBreak" => "\n".to_owned(),
        "rule" => "---".to_owned(),
        "paragraph" | "decisionItem" => join(children, ""),
        "taskItem" | "blockTaskItem" => {
            let tick = if attrs["state"] == "DONE" { 'x' } else { ' ' };
            format!("[{tick}] {}", join(children, ""))
        }
        "date" => date(text(&attrs["timestamp"])),
        "media" | "mediaInline" => {
            let name = ["alt", "url", "id"].iter().find_map(|name| attrs[name].as_str());
            format!("[attached: {}]", name.unwrap_or("a file"))
        }
        "expand" | "nestedExpand" => {
            format!("{}\n\n{}", text(&attrs["title"]), join(children, "\n\n")).trim().to_owned()
        }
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

/// The day in UTC of a time in milliseconds, which is how Jira keeps a date.
fn date(milliseconds: &str) -> String {
    match milliseconds.parse().ok().and_then(|time| Timestamp::from_millisecond(time).ok()) {
        Some(time) => time.strftime("%Y-%m-%d").to_string(),
        None => milliseconds.to_owned(),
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn dates_task_states_and_pictures_are_kept() {
        let task = |state, content| json!({"type": "taskItem", "attrs": {"state": state}, "content": [content]});
        let due = json!({"type": "date", "attrs": {"timestamp": "1767225600000"}});
        let picture = json!({"type": "media", "attrs": {"id": "6e7c", "alt": "error.png"}});
        let document = json!({"type": "doc", "content": [
            {"type": "taskList", "content": [task("DONE", json!({"type": "text", "text": "Ask"})), task("TODO", due)]},
            {"type": "mediaSingle", "content": [picture]},
        ]});
        assert_eq!(from_adf(&document), "- [x] Ask\n- [ ] 2026-01-01\n\n[attached: error.png]");
    }
}
