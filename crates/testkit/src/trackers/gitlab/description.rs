//! Holds the fake GitLab to GitLab's own description.
//!
//! That is right about paths, arguments and the names of fields. It is wrong about the types in
//! replies, lists few failures, and leaves out notes.

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::description::fits_template;
use crate::items;
use crate::trackers::fake::{Answer, Request};

static DOCUMENT: LazyLock<Value> =
    LazyLock::new(|| include_str!("../../../../../testdata/gitlab/api.json").parse().unwrap());

pub(in crate::trackers) fn check_exchange(request: &Request<'_>, answer: &Answer) -> Result<()> {
    if request.path.ends_with("/notes") {
        return Ok(());
    }
    let operation = operation(request.method, request.path)?;
    let parameters = items(&operation["parameters"]);
    for (name, value) in request.query {
        let parameter = parameters.iter().find(|it| it["name"] == *name && it["in"] == "query");
        check_choice(parameter.with_context(|| format!("no parameter `{name}`"))?, value)?;
    }
    if request.json.is_object() {
        let body = parameters.iter().find(|it| it["in"] == "body").context("it takes no body")?;
        check_body(resolve(&body["schema"]), request.json)?;
    }
    if answer.status < 300 {
        let response = operation["responses"].get(answer.status.to_string());
        check_names(&response.context("no such status")?["schema"], &answer.body)?;
    }
    Ok(())
}

fn operation(method: &str, path: &str) -> Result<&'static Value> {
    let mut paths = DOCUMENT["paths"].as_object().unwrap().iter();
    let found = paths.find(|(template, _)| fits_template(path, template));
    found.and_then(|(_, item)| item.get(method.to_lowercase())).context("no such operation")
}

fn resolve(schema: &Value) -> &Value {
    let schema = schema.get("items").unwrap_or(schema);
    let pointer = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix('#'));
    pointer.and_then(|pointer| DOCUMENT.pointer(pointer)).unwrap_or(schema)
}

fn check_choice(described: &Value, value: &str) -> Result<()> {
    let choices = items(&described["enum"]);
    ensure!(choices.is_empty() || choices.contains(&value.into()), "`{value}` is no choice");
    Ok(())
}

fn check_body(schema: &Value, body: &Value) -> Result<()> {
    for name in items(&schema["required"]) {
        ensure!(body.get(name.as_str().unwrap()).is_some(), "{name} is required");
    }
    for (name, value) in body.as_object().unwrap() {
        let property =
            schema["properties"].get(name).with_context(|| format!("no field `{name}`"))?;
        let kind = match value {
            Value::String(text) => check_choice(property, text).map(|()| "string")?,
            Value::Array(_) => "array",
            Value::Bool(_) => "boolean",
            _ => "integer",
        };
        ensure!(property["type"] == kind, "`{name}` is no {}", property["type"]);
    }
    Ok(())
}

/// Refuses a field that the description does not name, at any depth at which it names some.
fn check_names(schema: &Value, value: &Value) -> Result<()> {
    for item in items(value) {
        check_names(schema, item)?;
    }
    if let (Some(fields), Some(known)) = (value.as_object(), resolve(schema).get("properties")) {
        for (name, field) in fields {
            check_names(known.get(name).with_context(|| format!("no field `{name}`"))?, field)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_breaks_the_description_is_caught() -> Result<()> {
        let open = operation("POST", "/api/v4/projects/1/merge_requests")?;
        let body = items(&open["parameters"]).iter().find(|it| it["in"] == "body").unwrap();
        let check = |body_sent| {
            check_body(resolve(&body["schema"]), &body_sent).map_err(|it| it.to_string())
        };
        let mut request = json!({"title": "A", "source_branch": "a", "target_branch": "b"});
        assert_eq!(check(request.clone()), Ok(()));
        request["draft"] = true.into();
        assert_eq!(check(request), Err("no field `draft`".to_owned()));

        let reply = &open["responses"]["201"]["schema"];
        assert!(check_names(reply, &json!({"head_pipeline": {"number": 1}})).is_err());
        assert!(operation("PUT", "/api/v4/projects/1/merge_requests/1/merge").is_err());
        Ok(())
    }
}
