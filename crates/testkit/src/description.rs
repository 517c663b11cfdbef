//! Holds a fake service to its vendor's own description.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, anyhow};
use jsonschema::Validator;
use serde_json::{Value, json};

use crate::items;

/// An OpenAPI 3.0 document, as a judge of requests and replies.
#[derive(Debug)]
pub struct ApiDescription {
    document: Value,
    /// Kept for each schema, since compiling one takes far longer than using it.
    validators: Mutex<HashMap<String, Validator>>,
}

impl ApiDescription {
    /// Reads the document from JSON.
    pub fn parse(json: &str) -> Result<Self> {
        let mut document = serde_json::from_str(json)?;
        allow_nulls(&mut document);
        Ok(Self { document, validators: Mutex::default() })
    }

    /// One of the vendor's examples, with `changes` laid over it.
    pub fn example(&self, name: &str, changes: &Value) -> Value {
        let example = &self.document["components"]["examples"][name]["value"];
        // The example of a list operation is an array.
        let mut example = example.get(0).unwrap_or(example).clone();
        overlay(&mut example, changes);
        example
    }

    /// Refuses an operation, a parameter or a JSON body that the document does not describe.
    pub fn check_request(
        &self,
        method: &str,
        path: &str,
        query: &HashMap<String, String>,
        body: &Value,
    ) -> Result<()> {
        let operation = self.operation(method, path)?;
        for (name, text) in query {
            let schema = &self.query_parameter(operation, name)?["schema"];
            let value = match schema["type"].as_str() {
                Some("integer") => text.parse::<u64>()?.into(),
                Some("array") => text.split(',').collect(),
                _ => json!(text),
            };
            self.validate(schema, &value)?;
        }
        let mut schema = self.resolve(json_schema(&operation["requestBody"])).clone();
        // Vendors allow unknown keys in a body, so a misspelt one would pass.
        if schema.get("properties").is_some() {
            schema["additionalProperties"] = false.into();
        }
        self.validate(&schema, body)
    }

    /// Refuses a status or a JSON body that the document does not describe.
    pub fn check_reply(&self, method: &str, path: &str, status: u16, body: &Value) -> Result<()> {
        let responses = &self.operation(method, path)?["responses"];
        let response = responses.get(status.to_string()).context("no such status")?;
        self.validate(json_schema(self.resolve(response)), body)
    }

    fn operation(&self, method: &str, path: &str) -> Result<&Value> {
        let paths = self.document["paths"].as_object().context("the document has no paths")?;
        let found = paths.iter().find(|(template, _)| fits_template(path, template));
        found.and_then(|(_, item)| item.get(method.to_lowercase())).context("no such operation")
    }

    fn query_parameter<'a>(&'a self, operation: &'a Value, name: &str) -> Result<&'a Value> {
        items(&operation["parameters"])
            .iter()
            .map(|parameter| self.resolve(parameter))
            .find(|parameter| parameter["name"] == name && parameter["in"] == "query")
            .with_context(|| format!("no parameter `{name}`"))
    }

    /// What `value` refers to if it is a reference, and otherwise `value` itself.
    fn resolve<'a>(&'a self, value: &'a Value) -> &'a Value {
        let pointer = value["$ref"].as_str().and_then(|reference| reference.strip_prefix('#'));
        pointer.and_then(|pointer| self.document.pointer(pointer)).unwrap_or(value)
    }

    fn validate(&self, schema: &Value, value: &Value) -> Result<()> {
        if schema.is_null() {
            return Ok(());
        }
        let mut validators = self.validators.lock().unwrap_or_else(PoisonError::into_inner);
        let key = schema.to_string();
        if !validators.contains_key(&key) {
            let schemas = &self.document["components"]["schemas"];
            let whole = json!({"allOf": [schema], "components": {"schemas": schemas}});
            let options = jsonschema::draft4::options().should_validate_formats(false);
            validators.insert(key.clone(), options.build(&whole)?);
        }
        validators[&key]
            .validate(value)
            .map_err(|error| anyhow!("{}: {error}", error.instance_path()))
    }
}

pub(crate) fn fits_template(path: &str, template: &str) -> bool {
    let segments: Vec<_> = path.split('/').collect();
    let patterns: Vec<_> = template.split('/').collect();
    segments.len() == patterns.len()
        && patterns
            .iter()
            .zip(segments)
            .all(|(pattern, segment)| pattern.starts_with('{') || *pattern == segment)
}

fn json_schema(described: &Value) -> &Value {
    &described["content"]["application/json"]["schema"]
}

/// Turns OpenAPI 3.0's `nullable` into JSON Schema.
fn allow_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => {
            for item in items {
                allow_nulls(item);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                allow_nulls(member);
            }
            if members.remove("nullable") == Some(true.into()) {
                *value = json!({"anyOf": [value.take(), {"type": "null"}]});
            }
        }
        _ => {}
    }
}

fn overlay(base: &mut Value, changes: &Value) {
    if base.is_object()
        && let Some(members) = changes.as_object()
    {
        for (key, member) in members {
            overlay(&mut base[key], member);
        }
    } else {
        *base = changes.clone();
    }
}
