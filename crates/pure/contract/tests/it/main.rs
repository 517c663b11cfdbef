//! The engine, through its public interface.
#![cfg(test)]

mod dialects;
mod extras;
mod input;
mod kinds;
mod live;
mod meaning;
mod properties;
mod reports;
mod stopping;
mod unions;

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

#[track_caller]
fn request(old: Value, new: Value, expected: &[Kind]) {
    let report = compare(taking(&old), taking(&new), Ruleset::Wire);
    assert_eq!(kinds(&report), expected, "{:#?}", report.changes);
}

#[track_caller]
fn same(old: Value, new: Value) {
    request(old.clone(), new.clone(), &[]);
    request(new, old, &[]);
}

/// Compares a document with itself after one replacement.
#[track_caller]
fn replacing(document: &str, from: &str, to: &str, expected: &[Kind]) {
    assert!(document.contains(from));
    let report = compare(document, document.replace(from, to), Ruleset::Wire);
    assert_eq!(kinds(&report), expected, "{:#?}", report.changes);
}
