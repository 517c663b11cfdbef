//! Cutting JSON of any shape down to a size. It is the last resort, for what no tool has paged.

use qarail_context::page::{fitting, size};
use serde_json::Value;

/// Cuts the ends off lists and strings until `value` fits `limit`, which leaves it true to its
/// schema. Returns whether anything was cut.
pub(crate) fn shorten(value: &mut Value, limit: usize) -> bool {
    let mut was_cut = false;
    let mut present_size = size(value);
    while present_size > limit {
        cut_largest(value, present_size - limit);
        let new_size = size(value);
        if new_size == present_size {
            break;
        }
        present_size = new_size;
        was_cut = true;
    }
    was_cut
}

/// Takes up to `excess` bytes, and at most half, from the largest part of `value`.
fn cut_largest(value: &mut Value, excess: usize) {
    const MANY_KEYS: usize = 64;
    const LONG_KEY: usize = 100;
    let old_size = size(value);
    let new_size = old_size - excess.min(old_size / 2);
    // How many of `count` items or keys to keep, if they are all of about one size.
    let kept = |count: usize| count * new_size / old_size;
    match value {
        Value::String(text) => {
            let length = fitting(text, new_size.saturating_sub(size(&""))).len();
            text.truncate(length);
        }
        Value::Array(items) => {
            let count = items.len();
            match items.iter_mut().max_by_key(size) {
                // One huge item must not cost the list its others, which the next page would skip.
                Some(largest) if count == 1 || size(largest) > old_size / 2 => {
                    cut_largest(largest, excess);
                }
                _ => items.truncate(kept(count).max(1)),
            }
        }
        // An object with this many keys is a map, so no schema requires any of them.
        Value::Object(members) if members.len() > MANY_KEYS => {
            let count = kept(members.len());
            *members = std::mem::take(members).into_iter().take(count).collect();
        }
        Value::Object(members) => {
            // Nor does any schema require a key this long.
            if let Some(long_key) = members.keys().find(|key| key.len() > LONG_KEY).cloned() {
                members.shift_remove(&long_key);
            } else if let Some(largest) = members.values_mut().max_by_key(size) {
                cut_largest(largest, excess);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn any_shape_is_shortened_to_the_limit_and_keeps_its_keys() {
        let map: serde_json::Map<_, _> = (0..5000).map(|n| (n.to_string(), json!(n))).collect();
        for large in [
            json!("é\"\u{1}😀".repeat(9000)),
            json!(vec![7; 9000]),
            json!([["x".repeat(9000)]]),
            json!(map),
            json!({"k".repeat(9000): 1}),
        ] {
            let mut value = json!({"large": large, "other": "y".repeat(1500), "count": 3});
            assert!(shorten(&mut value, 2000));
            assert!((1000..=2000).contains(&size(&value)), "{}", size(&value));
            assert_eq!(value["count"], 3);
        }
    }

    #[test]
    fn one_huge_item_is_cut_and_the_others_stay() {
        let mut value = json!(["x".repeat(9000), "a", "b"]);
        assert!(shorten(&mut value, 2000));
        assert_eq!([&value[1], &value[2]], ["a", "b"]);
    }
}
