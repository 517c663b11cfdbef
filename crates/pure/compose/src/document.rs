//! Editing Compose's document.

use serde_json::{Map, Value, json};

/// The field `key` of `entry`, which becomes an object if it is none. Indexing would panic then.
pub(crate) fn field<'a>(entry: &'a mut Value, key: &str) -> &'a mut Value {
    if !entry.is_object() {
        *entry = Value::Object(Map::new());
    }
    &mut entry[key]
}

pub(crate) fn append(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        absent => *absent = json!([item]),
    }
}

pub(crate) fn remove(entry: &mut Value, key: &str) {
    if let Value::Object(fields) = entry {
        fields.shift_remove(key);
    }
}

/// The mounts of the service `entry`, in the order that [`Service`](crate::Service) has them.
pub(crate) fn mounts(entry: &mut Value) -> impl Iterator<Item = &mut Value> {
    entry.get_mut("volumes").and_then(Value::as_array_mut).into_iter().flatten()
}

/// Replaces `address` with `other` in the variables, build arguments and command of the service `entry`.
/// An address that goes on with another digit is not the same.
pub(crate) fn replace_address(entry: &mut Value, address: &str, other: &str) {
    for pointer in ["/environment", "/build/args", "/command"] {
        let values: Vec<&mut Value> = match entry.pointer_mut(pointer) {
            Some(Value::Object(members)) => members.values_mut().collect(),
            Some(Value::Array(items)) => items.iter_mut().collect(),
            _ => continue,
        };
        for value in values {
            let Value::String(text) = value else { continue };
            let mut parts = text.split(address);
            let mut replaced = parts.next().unwrap_or_default().to_owned();
            for part in parts {
                let is_longer = part.starts_with(|c: char| c.is_ascii_digit())
                    || replaced.ends_with(|c: char| c.is_ascii_digit());
                replaced += if is_longer { address } else { other };
                replaced += part;
            }
            *text = replaced;
        }
    }
}
