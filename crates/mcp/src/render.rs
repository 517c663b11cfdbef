//! Declarations, prompts, results and errors in MCP's shapes, and within the size that clients read.

use std::sync::Arc;

use qarail_context::page::{MAX_REPLY, head};
use qarail_context::{Declaration, Effect, Prompt, Reply, ToolError};
use rmcp::model::{
    self, CallToolResult, ContentBlock, GetPromptResult, PromptArgument, PromptMessage, Role, Tool,
    ToolAnnotations,
};
use serde_json::{Value, json};

/// A string at least this long is not repeated in the JSON when the text shows it.
const MIN_LONG_STRING: usize = 200;

/// How many characters the JSON may take of a reply that has to be cut.
const JSON_SHARE: usize = 40_000;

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

/// The text, then the same result as JSON, since many clients drop structured content.
pub(crate) fn success(reply: Reply) -> CallToolResult {
    let Reply { mut text, mut value, more, .. } = reply;
    let mut json = without_shown_strings(&value, &text).to_string();
    if length(&text) + length(&json) > MAX_REPLY {
        let was_shortened = shorten(&mut value, JSON_SHARE);
        json = without_shown_strings(&value, head(&text, MAX_REPLY - JSON_SHARE)).to_string();
        let what = if was_shortened { "The text and the JSON were" } else { "The text was" };
        let notice = format!("\n[{what} cut to fit {MAX_REPLY} characters. For the rest, {more}.]");
        let room = MAX_REPLY.saturating_sub(length(&json) + length(&notice));
        text = format!("{}{notice}", head(&text, room));
    }
    let mut result =
        CallToolResult::success(vec![ContentBlock::text(text), ContentBlock::text(json)]);
    result.structured_content = Some(value);
    result
}

pub(crate) fn failure(error: &ToolError) -> CallToolResult {
    const MAX_PART_CHARACTERS: usize = 8_000;
    let mut value = json!(error);
    let notice = if shorten(&mut value, JSON_SHARE) { "\n[This error was cut.]" } else { "" };
    let message = head(error.message(), MAX_PART_CHARACTERS);
    let remedy = head(error.remedy(), MAX_PART_CHARACTERS);
    // The JSON may have an orchestrator's own code in place of ours.
    let code = head(value["error"].as_str().unwrap_or_default(), 100);
    let text = format!("{code}: {message}\nNext: {remedy}{notice}");
    CallToolResult::error(vec![ContentBlock::text(text), ContentBlock::text(value.to_string())])
}

fn length(text: &str) -> usize {
    text.chars().count()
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

/// The length of `value` as JSON.
fn size(value: &Value) -> usize {
    length(&value.to_string())
}

/// Cuts the ends off lists and strings until `value` fits `limit`, which leaves it true to its
/// schema. Returns whether anything was cut.
fn shorten(value: &mut Value, limit: usize) -> bool {
    let mut was_cut = false;
    let mut present_size = size(value);
    while present_size > limit {
        cut_largest(value, present_size - limit);
        let new_size = size(value);
        if new_size == present_size {
            break;
        }
        present_size = new_size;
        was_cut = true;
    }
    was_cut
}

/// Takes up to `excess` characters, and at most half, from the largest part of `value`.
fn cut_largest(value: &mut Value, excess: usize) {
    const MANY_KEYS: usize = 64;
    let old_size = size(value);
    let new_size = old_size - excess.min(old_size / 2);
    // How many of `count` characters, items or keys to keep, if they are all of about one size.
    let kept = |count: usize| count * new_size / old_size;
    match value {
        Value::String(text) => *text = head(text, kept(length(text))).to_owned(),
        Value::Array(items) if items.len() > 1 => items.truncate(kept(items.len()).max(1)),
        Value::Array(items) => {
            if let Some(only) = items.first_mut() {
                cut_largest(only, excess);
            }
        }
        // An object with this many keys is a map, so no schema requires any of them.
        Value::Object(members) if members.len() > MANY_KEYS => {
            let count = kept(members.len());
            *members = std::mem::take(members).into_iter().take(count).collect();
        }
        Value::Object(members) => {
            if let Some(largest) = members.values_mut().max_by_key(|member| size(member)) {
                cut_largest(largest, excess);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_shape_is_shortened_to_the_limit_and_keeps_its_keys() {
        let map: serde_json::Map<_, _> = (0..5000).map(|n| (n.to_string(), json!(n))).collect();
        for large in [
            json!("é\"".repeat(9000)),
            json!(vec![7; 9000]),
            json!([["x".repeat(9000)]]),
            json!(map),
        ] {
            let mut value = json!({"large": large, "other": "y".repeat(1500), "count": 3});
            assert!(shorten(&mut value, 2000));
            assert!((1000..=2000).contains(&size(&value)), "{}", size(&value));
            assert_eq!(value["count"], 3);
        }
    }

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
