//! Reading the original's YAML as it did, and keeping what qarail has a place for.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_yaml::{Mapping, Value};

use super::account::{Account, quoted};
use super::folder::{self, Cause};

/// A YAML mapping, without the keys that have no value.
pub(super) fn read(path: &Path) -> Result<Mapping, Cause> {
    fn drop_nulls(value: &mut Value) {
        if let Some(mapping) = value.as_mapping_mut() {
            mapping.retain(|_, value| !value.is_null());
            mapping.values_mut().for_each(drop_nulls);
        }
    }
    let mut document: Value = serde_yaml::from_str(&folder::text(path)?)?;
    document.apply_merge()?;
    drop_nulls(&mut document);
    Ok(serde_yaml::from_value::<Option<Mapping>>(document)?.unwrap_or_default())
}

/// The switch or number that the original, with YAML 1.1 and lenient types, took `value` for.
pub(super) fn as_meant(value: &Value) -> Value {
    let Some(text) = value.as_str().map(str::to_lowercase) else { return value.clone() };
    match text.as_str() {
        "yes" | "on" | "true" => true.into(),
        "no" | "off" | "false" => false.into(),
        _ => text.replace('_', "").parse().map_or_else(|_| value.clone(), Value::Number),
    }
}

/// Does what [`sift`] does to the section `name` of `parent`.
pub(super) fn sift_section<T: DeserializeOwned>(
    parent: &mut Mapping,
    name: &str,
    file: &Path,
    account: &mut Account,
) {
    match parent.get_mut(name) {
        Some(Value::Mapping(section)) => sift::<T>(section, &format!("{name}."), file, account),
        Some(_) => {
            parent.shift_remove(name);
            account.skip(file, format_args!("`{name}` is not a mapping"));
        }
        None => {}
    }
}

/// Keeps the keys of `section` that `T`, the same section of `qarail.yaml`, accepts.
pub(super) fn sift<T: DeserializeOwned>(
    section: &mut Mapping,
    prefix: &str,
    file: &Path,
    account: &mut Account,
) {
    let mut unknown = Vec::new();
    section.retain(|key, value| {
        let attempt = |value: &Value| {
            serde_yaml::from_value::<T>(Mapping::from_iter([(key.clone(), value.clone())]).into())
        };
        let Err(cause) = attempt(value) else { return true };
        *value = as_meant(value);
        if attempt(value).is_ok() {
            return true;
        }
        let key = plain(key);
        match cause.to_string().starts_with(&format!("unknown field `{key}`")) {
            true => unknown.push(format!("{prefix}{key}")),
            false => account.skip(file, format_args!("`{prefix}{key}`: {cause}")),
        }
        false
    });
    if !unknown.is_empty() {
        account.leave(file, format_args!("qarail has no {}", quoted(unknown)));
    }
}

pub(super) fn mapping<const N: usize>(entries: [(&str, Value); N]) -> Mapping {
    entries.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

/// A scalar as text, though YAML took it for a number.
pub(super) fn plain(value: &Value) -> String {
    let written = || serde_yaml::to_string(value).unwrap_or_default();
    value.as_str().map_or_else(written, str::to_owned).trim().to_owned()
}
