//! Holds requests and replies to GitHub's own description of its API.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    let text = include_str!("../../../../../testdata/github/pulls.json");
    let mut document = serde_json::from_str(text).unwrap();
    allow_nulls(&mut document);
    document
});

/// The calls that the description in `testdata` leaves out, and that are therefore not checked.
const UNDESCRIBED: [&str; 5] = [
    "/repos/{owner}/{repo}/commits/{ref}/check-runs",
    "/repos/{owner}/{repo}/commits/{ref}/status",
    "/repos/{owner}/{repo}/actions/jobs/{job_id}/logs",
    "/repos/{owner}/{repo}/pulls/{pull_number}/reviews",
    "/repos/{owner}/{repo}/pulls/{pull_number}/comments",
];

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

/// One of the vendor's examples, with `changes` laid over it.
pub(super) fn example(name: &str, changes: &Value) -> Value {
    fn overlay(base: &mut Value, changes: &Value) {
        match changes.as_object().filter(|_| base.is_object()) {
            Some(changes) => changes.iter().for_each(|(key, new)| overlay(&mut base[key], new)),
            None => *base = changes.clone(),
        }
    }
    let example = &DOCUMENT["components"]["examples"][name]["value"];
    let mut example = example.get(0).unwrap_or(example).clone();
    overlay(&mut example, changes);
    example
}

pub(super) struct Operation(&'static Value);

impl Operation {
    /// The operation for a request. `None` for one that is known to be left out.
    pub(super) fn find(method: &str, path: &str) -> Result<Option<Self>> {
        let fits = |template: &str| {
            let [wanted, found] = [template, path].map(|path| path.split('/').collect::<Vec<_>>());
            wanted.len() == found.len()
                && wanted.iter().zip(found).all(|(want, has)| want.starts_with('{') || *want == has)
        };
        let mut paths = DOCUMENT["paths"].as_object().unwrap().iter();
        let found = paths.find(|(template, _)| fits(template));
        let operation = found.and_then(|(_, item)| item.get(method.to_lowercase()));
        let is_left_out = method == "GET" && UNDESCRIBED.into_iter().any(fits);
        ensure!(operation.is_some() || is_left_out, "no such operation");
        Ok(operation.map(Self))
    }

    pub(super) fn check_request(
        &self,
        query: &HashMap<String, String>,
        body: &Value,
    ) -> Result<()> {
        for (name, text) in query {
            let mut parameters = self.0["parameters"].as_array().unwrap().iter().map(resolve);
            let parameter = parameters.find(|at| at["name"] == *name && at["in"] == "query");
            let schema = &parameter.with_context(|| format!("no parameter `{name}`"))?["schema"];
            validate(schema, &text.parse::<u64>().map_or_else(|_| json!(text), Value::from))?;
        }
        let Some(described) = self.0.get("requestBody") else { return Ok(()) };
        let mut schema = described["content"]["application/json"]["schema"].clone();
        schema["additionalProperties"] = false.into();
        validate(&schema, body)
    }

    pub(super) fn check_reply(&self, status: u16, body: &Value) -> Result<()> {
        let response = self.0["responses"].get(status.to_string()).context("no such status")?;
        validate(&resolve(response)["content"]["application/json"]["schema"], body)
    }
}

fn resolve(value: &'static Value) -> &'static Value {
    value["$ref"].as_str().map_or(value, |target| DOCUMENT.pointer(&target[1..]).unwrap())
}

fn validate(schema: &Value, value: &Value) -> Result<()> {
    let components = json!({"schemas": DOCUMENT["components"]["schemas"]});
    let schema = json!({"allOf": [schema], "components": components});
    let validator = jsonschema::draft4::options().should_validate_formats(false).build(&schema)?;
    validator.validate(value).map_err(|error| anyhow!("{}: {error}", error.instance_path()))
}

#[test]
fn what_breaks_the_description_is_caught() -> Result<()> {
    let open = Operation::find("POST", "/repos/a/b/pulls")?.unwrap();
    let no_query = HashMap::new();
    open.check_request(&no_query, &json!({"head": "a", "base": "b"}))?;
    assert!(open.check_request(&no_query, &json!({"head": "a"})).is_err());
    assert!(open.check_request(&no_query, &json!({"head": "a", "base": "b", "ready": 1})).is_err());
    assert!(open.check_reply(201, &json!({"number": 1})).is_err());
    assert!(Operation::find("PUT", "/repos/a/b/pulls/1/merge").is_err());
    Ok(())
}
