//! The rules that every declaration and every result keeps.

use std::collections::HashSet;

use anyhow::{Context, Result, anyhow, ensure};
use rmcp::model::{CallToolResult, Tool};
use serde_json::{Value, json};

use crate::Reply;

pub(crate) fn check_result(result: CallToolResult, tool: Option<&Tool>) -> Result<Reply> {
    let blocks = result.content.iter().map(|block| Some(block.as_text()?.text.as_str()));
    let blocks: Vec<_> = blocks.collect::<Option<_>>().context("a block is not text")?;
    let [text, json] = blocks[..] else {
        anyhow::bail!("expected a text and its JSON: {blocks:?}")
    };
    let length = text.chars().count() + json.chars().count();
    ensure!(length <= 60_000, "it has {length} characters");
    let (text, json): (_, Value) = (text.to_owned(), serde_json::from_str(json)?);

    if result.is_error == Some(true) {
        ensure!(result.structured_content.is_none(), "a failure has structured content");
        for key in ["error", "message", "remediate", "correlation_id"] {
            ensure!(
                json[key].as_str().is_some_and(|value| !value.is_empty()),
                "no `{key}` in {json}"
            );
        }
        ensure!(json["missing"].is_array(), "no `missing` in {json}");
        return Ok(Reply { text, value: json, is_error: true });
    }
    let value = result.structured_content.context("a success has no structured content")?;
    let schema = tool.and_then(|tool| tool.output_schema.as_ref()).context("no output schema")?;
    jsonschema::validate(&json!(schema), &value).map_err(|error| anyhow!("{error}"))?;
    for (key, member) in value.as_object().context("the result is no object")? {
        let is_shown = member.as_str().is_some_and(|long| text.contains(long));
        ensure!(
            json.get(key).map_or(is_shown, |copy| copy == member),
            "`{key}` differs in the text"
        );
    }
    Ok(Reply { text, value, is_error: false })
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
        check_plain(&tool["inputSchema"], name)?;
    }
    Ok(())
}

fn is_described(value: &Value) -> bool {
    value["description"].as_str().is_some_and(|text| !text.is_empty())
}

fn check_plain(schema: &Value, path: &str) -> Result<()> {
    ensure!(schema.is_object(), "`{path}` has no schema");
    for keyword in ["$ref", "$defs", "allOf", "anyOf", "oneOf", "additionalProperties"] {
        ensure!(schema.get(keyword).is_none(), "`{path}` uses `{keyword}`");
    }
    ensure!(!schema["type"].is_array(), "`{path}` has several types");
    if schema["type"] == "array" {
        check_plain(&schema["items"], &format!("{path}[]"))?;
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let path = format!("{path}.{name}");
        ensure!(is_described(property), "`{path}` has no description");
        check_plain(property, &path)?;
    }
    Ok(())
}
