//! Holds a fake service to its vendor's own description.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, anyhow};
use jsonschema::Validator;
use serde_json::{Value, json};

/// An OpenAPI 3.0 document, as a judge of requests and replies.
#[derive(Debug)]
pub struct ApiDescription {
    document: Value,
    /// By schema, since compiling one takes far longer than using it.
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
            let parameters = operation["parameters"].as_array().into_iter().flatten();
            let parameter = (parameters.map(|parameter| self.resolve(parameter)))
                .find(|parameter| parameter["name"] == *name && parameter["in"] == "query");
            let schema = &parameter.with_context(|| format!("no parameter `{name}`"))?["schema"];
            let value = match schema["type"].as_str() {
                Some("integer") => text.parse::<u64>()?.into(),
                Some("array") => text.split(',').collect(),
                _ => json!(text),
            };
            self.validate(schema, &value)?;
        }
        let mut schema = self.resolve(json_schema(&operation["requestBody"])).clone();
        // Vendors leave bodies open, where a misspelt key would pass.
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
        let fits = |template: &str| {
            let [wanted, found] = [template, path].map(|path| path.split('/').collect::<Vec<_>>());
            wanted.len() == found.len()
                && wanted.iter().zip(found).all(|(want, has)| want.starts_with('{') || *want == has)
        };
        let mut paths = self.document["paths"].as_object().into_iter().flatten();
        let item = paths.find(|(template, _)| fits(template));
        item.and_then(|(_, item)| item.get(method.to_lowercase())).context("no such operation")
    }

    fn resolve<'a>(&'a self, value: &'a Value) -> &'a Value {
        let target =
            value["$ref"].as_str().and_then(|it| self.document.pointer(it.strip_prefix('#')?));
        target.unwrap_or(value)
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
        let error = validators[&key].validate(value).err();
        let error = error.map(|error| anyhow!("{}: {error}", error.instance_path()));
        error.map_or(Ok(()), Err)
    }
}

fn json_schema(described: &Value) -> &Value {
    &described["content"]["application/json"]["schema"]
}

/// Turns OpenAPI 3.0's `nullable` into JSON Schema.
fn allow_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(allow_nulls),
        Value::Object(members) => {
            members.values_mut().for_each(allow_nulls);
            if members.remove("nullable") == Some(true.into()) {
                *value = json!({"anyOf": [value.take(), {"type": "null"}]});
            }
        }
        _ => {}
    }
}

fn overlay(base: &mut Value, changes: &Value) {
    match changes.as_object().filter(|_| base.is_object()) {
        Some(changes) => changes.iter().for_each(|(key, new)| overlay(&mut base[key], new)),
        None => *base = changes.clone(),
    }
}
