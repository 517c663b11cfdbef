//! Declarations, prompts, results and errors in MCP's shapes, and within the size that clients read.

use std::sync::Arc;

use qarail_context::page::{MAX_REPLY, head, size};
use qarail_context::{Declaration, Effect, Prompt, Reply, ToolError, add_notice};
use rmcp::model::{
    self, CallToolResult, ContentBlock, GetPromptResult, PromptArgument, PromptMessage, Role, Tool,
    ToolAnnotations,
};
use serde_json::{Value, json};

use crate::shorten::shorten;

/// A string at least this long is not repeated in the JSON when the text shows it.
const MIN_LONG_STRING: usize = 200;

/// What is kept free in a reply, to say that it was cut.
const ROOM_FOR_NOTICES: usize = 500;

/// Claude Code keeps only the first and the last 5,000 characters of a long error. So the text,
/// which comes first and ends with the next step, stays under that.
const MAX_ERROR_TEXT: usize = 4_800;

pub(crate) fn tools(declarations: Vec<Declaration>) -> Vec<Tool> {
    declarations.into_iter().map(tool).collect()
}

fn tool(declaration: Declaration) -> Tool {
    let annotations = ToolAnnotations::new()
        .read_only(declaration.effect == Effect::Reads)
        .destructive(declaration.effect == Effect::Overwrites)
        .idempotent(declaration.idempotent)
        .open_world(declaration.open_world);
    Tool::new(declaration.name, declaration.description, declaration.input_schema)
        .with_raw_output_schema(Arc::new(declaration.output_schema))
        .with_annotations(annotations)
}

pub(crate) fn prompt(prompt: &Prompt) -> model::Prompt {
    let arguments = prompt.arguments.iter().map(|argument| {
        PromptArgument::new(argument.name)
            .with_description(argument.description)
            .with_required(false)
    });
    model::Prompt::new(prompt.name, Some(prompt.description), Some(arguments.collect()))
}

pub(crate) fn prompt_text(prompt: &Prompt, text: String) -> GetPromptResult {
    GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)])
        .with_description(prompt.description)
}

/// The structured result for most clients, and for the others a text and the same result as JSON.
/// A client shows a model one or the other, so each has the whole of [`MAX_REPLY`].
pub(crate) fn success(reply: Reply) -> CallToolResult {
    let Reply { mut text, mut value, more, .. } = reply;
    if size(&value) > MAX_REPLY - ROOM_FOR_NOTICES {
        shorten(&mut value, MAX_REPLY - 2 * ROOM_FOR_NOTICES);
        if value["truncated"] == false {
            value["truncated"] = true.into();
        }
        let notice = format!("This result was cut to fit {MAX_REPLY} bytes. For the rest, {more}.");
        add_notice(&mut value, notice);
    }
    let mut json = without_shown_strings(&value, &text).to_string();
    if text.len() + json.len() > MAX_REPLY {
        json = value.to_string();
        let notice = "\n[The text stops here. Read the JSON that follows.]";
        let room = MAX_REPLY.saturating_sub(json.len() + notice.len());
        text = format!("{}{notice}", first_bytes(&text, room));
    }
    let mut result =
        CallToolResult::success(vec![ContentBlock::text(text), ContentBlock::text(json)]);
    result.structured_content = Some(value);
    result
}

/// A failure has no structured content, which a client might hold to the schema of a success.
/// Every client then shows the two blocks.
pub(crate) fn failure(error: &ToolError) -> CallToolResult {
    let mut value = json!(error);
    if shorten(&mut value, MAX_REPLY - MAX_ERROR_TEXT - ROOM_FOR_NOTICES) {
        add_notice(&mut value, "This error was cut.".to_owned());
    }
    // The JSON may have an orchestrator's own code in place of ours.
    let code = head(value["error"].as_str().unwrap_or_default(), 100);
    let next = format!("\nNext: {}", first_bytes(error.remedy(), MAX_ERROR_TEXT / 2));
    let cause = format!("{code}: {}", error.message());
    let text = format!("{}{next}", first_bytes(&cause, MAX_ERROR_TEXT - next.len()));
    CallToolResult::error(vec![ContentBlock::text(text), ContentBlock::text(value.to_string())])
}

fn first_bytes(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// `value` without the long strings among its own keys that `text` shows whole.
fn without_shown_strings(value: &Value, text: &str) -> Value {
    let Value::Object(members) = value else { return value.clone() };
    let is_shown = |member: &Value| {
        member
            .as_str()
            .is_some_and(|string| string.len() >= MIN_LONG_STRING && text.contains(string))
    };
    let kept = members.iter().filter(|(_, member)| !is_shown(member));
    Value::Object(kept.map(|(key, member)| (key.clone(), member.clone())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_string_is_sent_once() {
        let patch = "+ line\n".repeat(100);
        let value = json!({"patch": patch, "lines": 100, "file": "a.py"});
        assert_eq!(
            without_shown_strings(&value, &format!("a.py\n{patch}")),
            json!({"lines": 100, "file": "a.py"})
        );
        assert_eq!(without_shown_strings(&value, "a.py"), value);
    }
}
