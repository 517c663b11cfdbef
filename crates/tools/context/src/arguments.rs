//! From the JSON that clients really send to a tool's typed arguments.

use qarail_fault::{Code, nearest_expected};
use serde_json::{Number, Value, json};

use crate::page::head;
use crate::{Tool, ToolError};

/// `schema` is the input schema of `T`.
pub(crate) fn parse<T: Tool>(arguments: Value, schema: &Value) -> Result<T, ToolError> {
    let mut arguments = if arguments.is_null() { json!({}) } else { arguments };
    let mut missing = Vec::new();
    conform(&mut arguments, schema, "", &mut missing)?;

    serde_path_to_error::deserialize(arguments).map_err(|error| {
        let cause = error.inner().to_string();
        let remedy = match nearest_expected(&cause) {
            Some(name) => format!("did you mean `{name}`?"),
            None => format!("check the input schema of `{}`, and call it again", T::NAME),
        };
        let message = match error.path().iter().next() {
            _ if cause.starts_with("missing field") && !missing.is_empty() => {
                format!("`{}` needs `{}`", T::NAME, missing.join("`, `"))
            }
            Some(_) => format!("argument `{}`: {}", error.path(), head(&cause, 1000)),
            None => cause,
        };
        ToolError::new(Code::InvalidArgument, message, remedy).lacking(missing)
    })
}

/// Rewrites `value` into the form that `schema` asks for, wherever that loses nothing, and notes
/// the required arguments that are absent.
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
        ("object", Value::Object(members)) => {
            let is_required = |name: &str| {
                schema["required"].as_array().is_some_and(|names| names.iter().any(|n| n == name))
            };
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                // For a required value of any type, `null` is a value like another.
                let takes_null = is_required(name) && property["type"].is_null();
                if members.get(name).is_some_and(Value::is_null) && !takes_null {
                    members.shift_remove(name);
                }
                match members.get_mut(name) {
                    Some(member) => conform(member, property, &path, missing)?,
                    None if is_required(name) => missing.push(path),
                    None => {}
                }
            }
        }
        ("array", Value::Array(items)) => {
            for (index, item) in items.iter_mut().enumerate() {
                conform(item, &schema["items"], &format!("{path}[{index}]"), missing)?;
            }
        }
        ("string", Value::String(text)) => {
            let mut members =
                schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
            if let Some(member) = members.find(|member| spelling(member) == spelling(text)) {
                *text = member.to_owned();
            }
        }
        ("integer", Value::Number(number)) if !number.is_f64() => {}
        ("number", Value::Number(_)) | ("boolean", Value::Bool(_)) => {}
        (wanted, value) => return Err(mismatch(path, wanted, value)),
    }
    Ok(())
}

fn convert(value: &Value, wanted: &str) -> Option<Value> {
    match (wanted, value) {
        ("string", Value::Number(number)) if !number.is_f64() => Some(number.to_string().into()),
        ("string", _) => None,
        ("integer", Value::Number(number)) => whole(number),
        // Some clients send every value as text.
        (_, Value::String(text)) => match serde_json::from_str(text).ok()? {
            Value::String(_) => None,
            parsed => Some(convert(&parsed, wanted).unwrap_or(parsed)),
        },
        _ => None,
    }
}

/// `42.0` as `42`, within the range where a float is exact.
fn whole(number: &Number) -> Option<Value> {
    const EXACT: f64 = (1u64 << 53) as f64;
    let float = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < EXACT)?;
    Some((float as i64).into())
}

/// `In Progress`, `in-progress` and `in_progress` are one word.
fn spelling(text: &str) -> String {
    text.trim().to_lowercase().replace([' ', '-'], "_")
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
