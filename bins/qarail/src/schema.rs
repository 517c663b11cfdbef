//! `qarail schema`

use std::process::ExitCode;

use qarail_config::Config;
use qarail_context::ToolError;
use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use crate::output::print;

/// The copy that `qarail init` puts beside the configuration, since an editor needs a file.
pub(crate) const FILE: &str = "qarail.schema.json";

pub(crate) fn run() -> Result<ExitCode, ToolError> {
    print(format_args!("{:#}", schema()))?;
    Ok(ExitCode::SUCCESS)
}

/// The schema of `qarail.yaml`, in draft 7, which every editor reads.
pub(crate) fn schema() -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(allow_blank_keys));
    let mut schema = settings.into_generator().into_root_schema_for::<Config>().to_value();
    schema["title"] = "qarail.yaml".into();
    schema["description"] = "The settings of qarail. Every key has a default.".into();
    allow_null(&mut schema);
    schema
}

/// The parser takes a key with nothing after it as absent.
fn allow_blank_keys(schema: &mut Schema) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        for (name, property) in properties {
            if !required.iter().any(|required| required == name) {
                allow_null(property);
            }
        }
    }
    if let Some(additional) = schema.get_mut("additionalProperties") {
        allow_null(additional);
    }
}

fn allow_null(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    if let Some(Value::String(only)) = keywords.get("type") {
        keywords.insert("type".to_owned(), json!([only, "null"]));
    } else if let Some(all_of) = keywords.shift_remove("allOf") {
        // Draft 7 wraps a reference in `allOf` where it has a description beside it.
        keywords.insert("anyOf".to_owned(), json!([all_of[0], {"type": "null"}]));
    } else if let Some(reference) = keywords.shift_remove("$ref") {
        keywords.insert("anyOf".to_owned(), json!([{"$ref": reference}, {"type": "null"}]));
    }
}
