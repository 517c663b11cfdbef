//! Reading a tool's arguments from JSON.
//!
//! Clients and models often send a value in the wrong form, such as `"3"` for `3`. Where the meaning
//! is certain, the value is converted before serde sees it.

use qarail_fault::{Code, nearest_expected};
use serde_json::{Map, Number, Value, json};

use crate::page::head;
use crate::{Tool, ToolError};

/// Reads the arguments of `T`, whose input schema is `schema`.
pub(crate) fn parse<T: Tool>(arguments: Value, schema: &Value) -> Result<T, ToolError> {
    let mut arguments = if arguments.is_null() { json!({}) } else { arguments };
    let mut missing = Vec::new();
    conform(&mut arguments, schema, "", &mut missing)?;
    serde_path_to_error::deserialize(arguments).map_err(|error| explain(T::NAME, &error, missing))
}

fn explain(
    tool: &str,
    error: &serde_path_to_error::Error<serde_json::Error>,
    missing: Vec<String>,
) -> ToolError {
    let cause = error.inner().to_string();
    let remedy = match nearest_expected(&cause) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("check the input schema of `{tool}`, and call it again"),
    };
    // Serde tells the kind of an error only in its text, and names only the first missing field.
    let message = if cause.starts_with("missing field") && !missing.is_empty() {
        format!("`{tool}` needs `{}`", missing.join("`, `"))
    } else if error.path().iter().next().is_some() {
        format!("argument `{}`: {}", error.path(), head(&cause, 1000))
    } else {
        cause
    };
    ToolError::new(Code::InvalidArgument, message, remedy).lacking(missing)
}

/// Rewrites `value` into the form that `schema` asks for, wherever that loses nothing, and adds the
/// required arguments that are absent to `missing`.
fn conform(
    value: &mut Value,
    schema: &Value,
    path: &str,
    missing: &mut Vec<String>,
) -> Result<(), ToolError> {
    let Some(wanted) = schema["type"].as_str() else { return Ok(()) };
    if let Some(converted) = convert(value, wanted) {
        *value = converted;
    }
    match (wanted, value) {
        ("object", Value::Object(members)) => conform_members(members, schema, path, missing)?,
        ("array", Value::Array(items)) => {
            for (index, item) in items.iter_mut().enumerate() {
                conform(item, &schema["items"], &format!("{path}[{index}]"), missing)?;
            }
        }
        ("string", Value::String(text)) => {
            if let Some(variant) = matching_variant(schema, text) {
                *text = variant.to_owned();
            }
        }
        ("integer", Value::Number(number)) if !number.is_f64() => {}
        ("number", Value::Number(_)) | ("boolean", Value::Bool(_)) => {}
        (wanted, value) => return Err(mismatch(path, wanted, value)),
    }
    Ok(())
}

fn conform_members(
    members: &mut Map<String, Value>,
    schema: &Value,
    path: &str,
    missing: &mut Vec<String>,
) -> Result<(), ToolError> {
    let Some(properties) = schema["properties"].as_object() else { return Ok(()) };
    let required = schema["required"].as_array();
    for (name, property) in properties {
        let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
        let is_required = required.is_some_and(|names| names.iter().any(|other| other == name));
        // `null` means "left out", except for a required argument that takes any JSON value.
        let takes_null = is_required && property["type"].is_null();
        if members.get(name).is_some_and(Value::is_null) && !takes_null {
            members.shift_remove(name);
        }
        match members.get_mut(name) {
            Some(member) => conform(member, property, &path, missing)?,
            None if is_required => missing.push(path),
            None => {}
        }
    }
    Ok(())
}

/// `value` as the JSON type `wanted`, or `None` if it is to be left as it is.
fn convert(value: &Value, wanted: &str) -> Option<Value> {
    match (wanted, value) {
        ("string", Value::Number(number)) if !number.is_f64() => Some(number.to_string().into()),
        ("string", _) => None,
        ("integer", Value::Number(number)) => whole_number(number),
        // Some clients send every value as text.
        (_, Value::String(text)) => match serde_json::from_str(text).ok()? {
            Value::String(_) => None,
            parsed => Some(convert(&parsed, wanted).unwrap_or(parsed)),
        },
        _ => None,
    }
}

/// `42.0` as `42`, within the range where a float is exact.
fn whole_number(number: &Number) -> Option<Value> {
    const EXACT_BELOW: f64 = (1u64 << 53) as f64;
    let float = number.as_f64()?;
    if float.fract() != 0.0 || float.abs() >= EXACT_BELOW {
        return None;
    }
    Some((float as i64).into())
}

/// The variant of the schema's enum that `text` means. `In Progress` and `in-progress` both mean
/// `in_progress`.
fn matching_variant<'a>(schema: &'a Value, text: &str) -> Option<&'a str> {
    let normalise = |text: &str| text.trim().to_lowercase().replace([' ', '-'], "_");
    let mut variants = schema["enum"].as_array()?.iter().filter_map(Value::as_str);
    variants.find(|variant| normalise(variant) == normalise(text))
}

fn mismatch(path: &str, wanted: &str, value: &Value) -> ToolError {
    let what =
        if path.is_empty() { "the arguments".to_owned() } else { format!("argument `{path}`") };
    let article = if wanted.starts_with(['a', 'i', 'o']) { "an" } else { "a" };
    ToolError::new(
        Code::InvalidArgument,
        format!("{what} must be {article} {wanted}, not `{}`", head(&value.to_string(), 100)),
        format!("send {what} as {article} {wanted}"),
    )
}
