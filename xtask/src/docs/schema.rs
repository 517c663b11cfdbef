//! Reading a JSON Schema: that of a tool's arguments or result, or of `qarail.yaml`.

use qarail_testkit::items;
use serde_json::Value;

pub(super) fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// The `label` of the property `name` as code, in bold if `schema` requires the property.
pub(super) fn marked_label(schema: &Value, name: &str, label: &str) -> String {
    if items(&schema["required"]).iter().any(|required| required == name) {
        format!("**`{label}`**")
    } else {
        format!("`{label}`")
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
