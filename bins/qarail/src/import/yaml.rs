//! Reading the original's YAML as it did, and keeping what qarail has a place for.

use std::path::Path;

use qarail_fault::quoted_list;
use serde::de::DeserializeOwned;
use serde_yaml::{Mapping, Value};

use super::folder::{self, Cause};
use super::summary::Summary;

/// A YAML mapping, without the keys that have no value.
pub(super) fn read(path: &Path) -> Result<Mapping, Cause> {
    fn drop_nulls(value: &mut Value) {
        if let Some(mapping) = value.as_mapping_mut() {
            mapping.retain(|_, value| !value.is_null());
            for value in mapping.values_mut() {
                drop_nulls(value);
            }
        }
    }
    let mut document: Value = qarail_yaml::from_str(&folder::text(path)?)?;
    document.apply_merge()?;
    drop_nulls(&mut document);
    Ok(serde_yaml::from_value::<Option<Mapping>>(document)?.unwrap_or_default())
}

/// The switch or number that the original, with YAML 1.1 and lenient types, took `value` for.
pub(super) fn coerce(value: &Value) -> Value {
    let Some(text) = value.as_str().map(str::to_lowercase) else { return value.clone() };
    match text.as_str() {
        "yes" | "on" | "true" => true.into(),
        "no" | "off" | "false" => false.into(),
        _ => text.replace('_', "").parse().map_or_else(|_| value.clone(), Value::Number),
    }
}

/// Does what [`keep_valid_keys`] does to the section `name` of `parent`.
pub(super) fn keep_valid_keys_in<T: DeserializeOwned>(
    parent: &mut Mapping,
    name: &str,
    file: &Path,
    summary: &mut Summary,
) {
    match parent.get_mut(name) {
        Some(Value::Mapping(section)) => {
            keep_valid_keys::<T>(section, &format!("{name}."), file, summary)
        }
        Some(_) => {
            parent.shift_remove(name);
            summary.skip(file, format_args!("`{name}` is not a mapping"));
        }
        None => {}
    }
}

/// Keeps the keys of `section` that `T`, the same section of `qarail.yaml`, accepts.
pub(super) fn keep_valid_keys<T: DeserializeOwned>(
    section: &mut Mapping,
    prefix: &str,
    file: &Path,
    summary: &mut Summary,
) {
    let mut unknown = Vec::new();
    section.retain(|key, value| {
        let attempt = |value: &Value| {
            serde_yaml::from_value::<T>(Mapping::from_iter([(key.clone(), value.clone())]).into())
        };
        let Err(cause) = attempt(value) else { return true };
        *value = coerce(value);
        if attempt(value).is_ok() {
            return true;
        }
        let key = to_text(key);
        // Serde tells an unknown key from a bad value only in its message.
        if cause.to_string().starts_with(&format!("unknown field `{key}`")) {
            unknown.push(format!("{prefix}{key}"));
        } else {
            summary.skip(file, format_args!("`{prefix}{key}`: {cause}"));
        }
        false
    });
    if !unknown.is_empty() {
        summary.not_carried_over(file, format_args!("qarail has no {}", quoted_list(unknown)));
    }
}

pub(super) fn mapping<const N: usize>(entries: [(&str, Value); N]) -> Mapping {
    entries.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

/// A scalar as text, even if YAML took it for a number.
pub(super) fn to_text(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.trim().to_owned(),
        None => serde_yaml::to_string(value).unwrap_or_default().trim().to_owned(),
    }
}
