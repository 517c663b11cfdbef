//! The engine, through its public interface.
#![cfg(test)]

mod input;
mod kinds;
mod live;
mod meaning;
mod properties;
mod reports;

use qarail_contract::{Kind, Options, Report, Ruleset, Spec, diff};
use serde_json::{Value, json};

/// A document from JSON or YAML text.
fn spec(text: impl ToString) -> Spec {
    Spec::parse("api.yaml", text.to_string().as_bytes()).unwrap()
}

fn compare(old: impl ToString, new: impl ToString, ruleset: Ruleset) -> Report {
    diff(&spec(old), &spec(new), &Options::new(ruleset)).unwrap()
}

fn kinds(report: &Report) -> Vec<Kind> {
    report.changes.iter().map(|change| change.kind).collect()
}

/// A document whose one operation takes this body.
fn taking(schema: &Value) -> Value {
    let body = json!({"content": {"application/json": {"schema": schema}}});
    json!({"openapi": "3.1.0", "paths": {"/a": {"post": {"requestBody": body}}}})
}

/// A document whose one operation returns this body.
fn returning(schema: &Value) -> Value {
    let response = json!({"content": {"application/json": {"schema": schema}}});
    json!({"openapi": "3.1.0", "paths": {"/a": {"get": {"responses": {"200": response}}}}})
}
