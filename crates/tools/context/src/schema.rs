//! JSON Schemas from a tool's types.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

type Object = Map<String, Value>;

/// A tool's description and the schema of its arguments.
///
/// One schema that a strict client rejects fails all its requests, so this has one type for each
/// property and no references, unions or `additionalProperties`. The server does the refusing.
pub(crate) fn input<T: JsonSchema>() -> (String, Object) {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12(), make_plain);
    schema.entry("properties").or_insert_with(|| json!({}));
    match schema.shift_remove("description") {
        Some(Value::String(description)) => (description, schema),
        _ => (String::new(), schema),
    }
}

/// The schema of a tool's result. It stays open, since a later release may add keys.
pub(crate) fn output<T: JsonSchema>() -> Object {
    generate::<T>(SchemaSettings::draft2020_12().for_serialize(), |schema| {
        if schema.get("additionalProperties") == Some(&Value::Bool(false)) {
            schema.shift_remove("additionalProperties");
        }
    })
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings, edit: fn(&mut Object)) -> Object {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let transform = RecursiveTransform(move |schema: &mut Schema| {
        if schema.as_bool() != Some(false) {
            edit(schema.ensure_object());
            tidy(schema.ensure_object());
        }
    });
    let generator = settings.with_transform(transform).into_generator();
    std::mem::take(generator.into_root_schema_for::<T>().ensure_object())
}

/// Drops what only Rust cares about, and unwraps doc comments.
fn tidy(schema: &mut Object) {
    schema.shift_remove("title");
    schema.shift_remove("format");
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    }
}

fn make_plain(schema: &mut Object) {
    for keyword in ["anyOf", "oneOf"] {
        if let Some(Value::Array(branches)) = schema.shift_remove(keyword) {
            for (key, value) in unite(branches) {
                schema.entry(key).or_insert(value);
            }
        }
    }
    // An optional argument is one that may be left out; `null` is read as that.
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        match types.as_slice() {
            [only] => schema["type"] = only.clone(),
            _ => drop(schema.shift_remove("type")),
        }
    }
    if let Some(Value::Array(members)) = schema.get_mut("enum") {
        members.retain(|member| !member.is_null());
    }
    if schema.get("type").is_some_and(|name| name == "array") {
        schema.entry("items").or_insert_with(|| json!({}));
    }
    if schema.get("default").is_some_and(says_nothing) {
        schema.shift_remove("default");
    }
    schema.shift_remove("additionalProperties");
}

/// One schema for a union: its only branch beside `null`, an enum of its constants, or anything.
fn unite(mut branches: Vec<Value>) -> Object {
    branches.retain(|branch| branch["type"] != "null");
    if let [Value::Object(only)] = branches.as_mut_slice() {
        make_plain(only);
        return std::mem::take(only);
    }
    let constants = |branch: &Value| match &branch["const"] {
        Value::Null => branch["enum"].as_array().cloned(),
        constant => Some(vec![constant.clone()]),
    };
    match branches.iter().map(constants).collect::<Option<Vec<_>>>() {
        Some(members) => Object::from_iter([
            ("type".into(), "string".into()),
            ("enum".into(), members.concat().into()),
        ]),
        None => Object::new(),
    }
}

fn says_nothing(default: &Value) -> bool {
    match default {
        Value::Null | Value::Bool(false) | Value::Object(_) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Bool(true) | Value::Number(_) => false,
    }
}
