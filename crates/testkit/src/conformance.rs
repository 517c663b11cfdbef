//! The rules that every declaration and every result keeps.

use std::collections::HashSet;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rmcp::model::{CallToolResult, Tool};
use serde_json::{Value, json};

use crate::Reply;

const MAX_BYTES: usize = 40_000;

/// Checks the result of a call to `tool`, which is `None` if the server did not list it.
pub(crate) fn check_result(result: CallToolResult, tool: Option<&Tool>) -> Result<Reply> {
    let bytes = json!(result).to_string().len();
    let mut blocks = Vec::new();
    for block in &result.content {
        blocks.push(block.as_text().context("a block is not text")?.text.as_str());
    }
    let [text, json] = blocks[..] else { bail!("expected a text and its JSON: {blocks:?}") };
    let length = text.len() + json.len();
    ensure!(length <= MAX_BYTES, "its text has {length} bytes");
    let text = text.to_owned();
    let json: Value = serde_json::from_str(json)?;

    if result.is_error == Some(true) {
        ensure!(result.structured_content.is_none(), "a failure has structured content");
        check_failure(&json)?;
        return Ok(Reply { text, value: json, is_error: true, bytes });
    }
    let value = result.structured_content.context("a success has no structured content")?;
    let schema = tool.and_then(|tool| tool.output_schema.as_ref()).context("no output schema")?;
    jsonschema::validate(&json!(schema), &value).map_err(|error| anyhow!("{error}"))?;
    let length = length_in_ascii(&value);
    ensure!(length <= MAX_BYTES, "its structured content has {length} bytes");
    check_blocks_hold_all(&value, &text, &json)?;
    check_cut_is_noticed(&value)?;
    Ok(Reply { text, value, is_error: false, bytes })
}

/// The length of `value` for a client that writes every other character as `\uXXXX`.
fn length_in_ascii(value: &Value) -> usize {
    value.to_string().encode_utf16().map(|unit| if unit < 0x80 { 1 } else { 6 }).sum()
}

/// A model may be shown nothing but the structured content.
fn check_cut_is_noticed(value: &Value) -> Result<()> {
    let has_next_page = value["next_offset"].is_number() && value["truncated"] != false;
    if has_next_page || value["truncated"] == true {
        ensure!(value["notices"].to_string().contains("was cut"), "no notice says that it was cut");
    }
    Ok(())
}

fn check_failure(json: &Value) -> Result<()> {
    for key in ["error", "message", "remediate", "correlation_id"] {
        ensure!(json[key].as_str().is_some_and(|value| !value.is_empty()), "no `{key}` in {json}");
    }
    ensure!(json["missing"].is_array(), "no `missing` in {json}");
    Ok(())
}

/// A client that ignores structured content has to find every member in the two blocks. A long
/// string may be left out of the JSON if the text shows it.
fn check_blocks_hold_all(structured: &Value, text: &str, json: &Value) -> Result<()> {
    for (key, member) in structured.as_object().context("the result is no object")? {
        let is_held = match json.get(key) {
            Some(copy) => copy == member,
            None => member.as_str().is_some_and(|long| text.contains(long)),
        };
        ensure!(is_held, "`{key}` differs in the text");
    }
    Ok(())
}

/// Checks that `tools` have unique names, descriptions, annotations, and input schemas that strict
/// clients accept.
pub fn check_declarations(tools: &[Value]) -> Result<()> {
    let mut names = HashSet::new();
    for tool in tools {
        let name = tool["name"].as_str().context("a tool has no name")?;
        ensure!(names.insert(name), "`{name}` is declared twice");
        ensure!(is_described(tool), "`{name}` has no description");
        for hint in ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"] {
            ensure!(tool["annotations"][hint].is_boolean(), "`{name}` has no `{hint}`");
        }
        for schema in [&tool["inputSchema"], &tool["outputSchema"]] {
            ensure!(schema["type"] == "object", "a schema of `{name}` is not of an object");
            jsonschema::meta::validate(schema).map_err(|error| anyhow!("`{name}`: {error}"))?;
        }
        check_portable(tool, &tool["inputSchema"], name)?;
    }
    Ok(())
}

fn is_described(value: &Value) -> bool {
    value["description"].as_str().is_some_and(|text| !text.is_empty())
}

/// Refuses the keywords that some clients reject in an input schema.
fn check_portable(tool: &Value, schema: &Value, path: &str) -> Result<()> {
    ensure!(schema.is_object(), "`{path}` has no schema");
    for keyword in ["$ref", "$defs", "allOf", "anyOf", "oneOf", "additionalProperties"] {
        ensure!(schema.get(keyword).is_none(), "`{path}` uses `{keyword}`");
    }
    ensure!(!schema["type"].is_array(), "`{path}` has several types");
    if schema["type"] == "array" {
        check_portable(tool, &schema["items"], &format!("{path}[]"))?;
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let path = format!("{path}.{name}");
        ensure!(is_described(property), "`{path}` has no description");
        // Codex drops the description of an argument that has no type.
        let is_repeated = property["description"]
            .as_str()
            .zip(tool["description"].as_str())
            .is_some_and(|(own, of_tool)| of_tool.contains(own));
        ensure!(property["type"].is_string() || is_repeated, "`{path}` may lose its description");
        check_portable(tool, property, &path)?;
    }
    Ok(())
}
