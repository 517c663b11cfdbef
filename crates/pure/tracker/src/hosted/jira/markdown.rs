//! The Atlassian Document Format to Markdown, for an agent to read.

use qarail_markdown::code_block;
use serde_json::Value;

use crate::hosted::reply::{items, text};

/// The text of `node`. A node of an unknown type gives whatever text is in it.
pub(super) fn from_adf(node: &Value) -> String {
    let (children, attrs) = (items(&node["content"]), &node["attrs"]);
    let within = |separator| children.iter().map(from_adf).collect::<Vec<_>>().join(separator);
    let list = |bullet: &dyn Fn(u64) -> String| {
        let item = |(index, item)| {
            let bullet = bullet(index);
            let indent = format!("\n{}", " ".repeat(bullet.len()));
            bullet + &from_adf(item).replace('\n', &indent)
        };
        (0..).zip(children).map(item).collect::<Vec<_>>().join("\n")
    };
    match text(&node["type"]) {
        "text" => items(&node["marks"]).iter().rfold(text(&node["text"]).to_owned(), marked),
        "hardBreak" => "\n".to_owned(),
        "rule" => "---".to_owned(),
        "paragraph" | "taskItem" | "decisionItem" => within(""),
        "heading" => {
            let level = attrs["level"].as_u64().unwrap_or(1).clamp(1, 6);
            format!("{} {}", "#".repeat(level as usize), within(""))
        }
        "codeBlock" => code_block(text(&attrs["language"]), &within("")),
        "blockquote" => format!("> {}", within("\n\n").replace('\n', "\n> ")),
        "bulletList" | "taskList" | "decisionList" => list(&|_| "- ".to_owned()),
        "orderedList" => {
            let first = attrs["order"].as_u64().unwrap_or(1);
            list(&|index| format!("{}. ", first.saturating_add(index)))
        }
        "listItem" | "table" => within("\n"),
        "tableRow" => format!("| {} |", within(" | ").replace('\n', " ")),
        // Mentions, emoji, cards and the like.
        _ if children.is_empty() => {
            let shown = ["text", "url", "shortName"].iter().find_map(|name| attrs[name].as_str());
            shown.or(node.as_str()).unwrap_or_default().to_owned()
        }
        _ => within("\n\n"),
    }
}

fn marked(inner: String, mark: &Value) -> String {
    match text(&mark["type"]) {
        "code" => format!("`{inner}`"),
        "strong" => format!("**{inner}**"),
        "em" => format!("*{inner}*"),
        "strike" => format!("~~{inner}~~"),
        "link" => format!("[{inner}]({})", text(&mark["attrs"]["href"])),
        _ => inner,
    }
}
