//! JSON Schemas from a tool's types.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

type Object = Map<String, Value>;

/// What a tool's struct says of the tool.
pub(crate) struct Input {
    /// The struct's doc comment.
    pub(crate) description: String,
    pub(crate) schema: Object,
}

/// A tool's description and the schema of its arguments.
///
/// A strict client fails every request if it rejects a single tool's schema. So this has one type
/// for each property, and no references, unions or `additionalProperties`. The server still refuses
/// arguments that break the rules left out.
pub(crate) fn input<T: JsonSchema>() -> Input {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12(), simplify);
    // A tool without arguments gets an empty `properties`, which a strict client expects.
    schema.entry("properties").or_insert_with(|| json!({}));
    let mut description = match schema.shift_remove("description") {
        Some(Value::String(description)) => description,
        _ => String::new(),
    };
    describe_untyped(&schema["properties"], "", &mut description);
    Input { description, schema }
}

/// Repeats in the tool's `description` that of each argument which takes any JSON value. Such an
/// argument has no one `type`, and Codex shows a model nothing of it but its name.
fn describe_untyped(properties: &Value, prefix: &str, description: &mut String) {
    for (name, property) in properties.as_object().into_iter().flatten() {
        if property["type"].is_null()
            && let Some(meaning) = property["description"].as_str()
        {
            *description += &format!(" `{prefix}{name}`: {meaning}");
        }
        describe_untyped(&property["properties"], &format!("{prefix}{name}."), description);
        let of_items = &property["items"]["properties"];
        describe_untyped(of_items, &format!("{prefix}{name}[]."), description);
    }
}

/// The schema of a tool's result. It allows other keys, since a later release may add some.
pub(crate) fn output<T: JsonSchema>() -> Object {
    generate::<T>(SchemaSettings::draft2020_12().for_serialize(), allow_other_keys)
}

/// The schema of `T`, with `edit` applied to it and to every schema inside it.
fn generate<T: JsonSchema>(mut settings: SchemaSettings, edit: fn(&mut Object)) -> Object {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let transform = RecursiveTransform(move |schema: &mut Schema| {
        // `true` becomes `{}`, which means the same. `false` is kept, since as an object it would
        // be `{"not": {}}`.
        if schema.as_bool() != Some(false) {
            edit(schema.ensure_object());
            tidy(schema.ensure_object());
        }
    });
    let generator = settings.with_transform(transform).into_generator();
    std::mem::take(generator.into_root_schema_for::<T>().ensure_object())
}

/// Drops what only Rust cares about, and joins the lines of doc comments.
fn tidy(schema: &mut Object) {
    schema.shift_remove("title");
    schema.shift_remove("format");
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    }
}

fn allow_other_keys(schema: &mut Object) {
    if schema.get("additionalProperties") == Some(&Value::Bool(false)) {
        schema.shift_remove("additionalProperties");
    }
}

/// Rewrites or removes what a strict client would reject.
fn simplify(schema: &mut Object) {
    for keyword in ["anyOf", "oneOf"] {
        if let Some(Value::Array(branches)) = schema.shift_remove(keyword) {
            for (key, value) in merge_branches(branches) {
                schema.entry(key).or_insert(value);
            }
        }
    }
    // The schema need not offer `null` for an optional argument, which can simply be left out.
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            schema["type"] = only.clone();
        } else {
            schema.shift_remove("type");
        }
    }
    if let Some(Value::Array(members)) = schema.get_mut("enum") {
        members.retain(|member| !member.is_null());
    }
    // A strict client wants `items` on every array, even if they may be anything.
    if schema.get("type").is_some_and(|name| name == "array") {
        schema.entry("items").or_insert_with(|| json!({}));
    }
    if schema.get("default").is_some_and(is_obvious_default) {
        schema.shift_remove("default");
    }
    schema.shift_remove("additionalProperties");
}

/// One schema for a union: its only branch beside `null`, or else an enum of its constants, or else
/// a schema that allows anything.
fn merge_branches(mut branches: Vec<Value>) -> Object {
    branches.retain(|branch| branch["type"] != "null");
    if let [Value::Object(only)] = branches.as_mut_slice() {
        // Its keywords move up into the parent, where the recursive transform will not visit them.
        simplify(only);
        return std::mem::take(only);
    }
    let mut constants = Vec::new();
    for branch in &branches {
        if !branch["const"].is_null() {
            constants.push(branch["const"].clone());
        } else if let Some(members) = branch["enum"].as_array() {
            constants.extend_from_slice(members);
        } else {
            return Object::new();
        }
    }
    Object::from_iter([("type".into(), "string".into()), ("enum".into(), constants.into())])
}

/// Whether a language model would assume this default anyway, so that stating it wastes tokens.
fn is_obvious_default(default: &Value) -> bool {
    match default {
        Value::Null | Value::Bool(false) | Value::Object(_) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Bool(true) | Value::Number(_) => false,
    }
}
