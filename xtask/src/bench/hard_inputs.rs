//! Made-up descriptions and replies, of the shapes whose cost is apt to grow faster than their size.

use serde_json::{Map, Value, json};

/// A name, what makes the input at some size, and the sizes to try.
type Case<F> = (&'static str, F, &'static [usize]);
/// Makes the old description, or the new one.
type WriteDescription = fn(usize, bool) -> Value;
/// Makes a schema, and a reply that it refuses.
type WriteReply = fn(usize) -> (Value, Value);

pub(super) const PAIRS: [Case<WriteDescription>; 4] = [
    ("required properties retyped", retyped, &[2_000, 20_000]),
    ("tagged branches that each gain a field", tagged_union, &[400, 1_200, 4_000]),
    ("untagged branches that each gain a field", untagged_union, &[400, 1_200, 4_000]),
    ("overlapping branches that each gain a field", overlapping_union, &[120, 1_200, 12_000]),
];

pub(super) const REPLIES: [Case<WriteReply>; 2] = [
    ("levels of a recursive `oneOf` of eight", recursive_union, &[6, 60]),
    ("items that lack 12 fields", lacking_items, &[170_000, 1_700_000]),
];

pub(super) fn retyped(size: usize, is_new: bool) -> Value {
    let schema = json!({"type": if is_new { "integer" } else { "string" }});
    let properties: Map<_, _> =
        (0..size).map(|index| (format!("p{index}"), schema.clone())).collect();
    taking(
        json!({"type": "object", "required": Vec::from_iter(properties.keys()), "properties": properties}),
    )
}

fn tagged_union(size: usize, is_new: bool) -> Value {
    union(size, is_new, |index| ("kind".to_owned(), json!({"const": format!("k{index}")})))
}

fn untagged_union(size: usize, is_new: bool) -> Value {
    union(size, is_new, |index| (format!("p{index}"), json!({"type": "string"})))
}

/// The tag may be left out, so each branch has to be held against every other.
fn overlapping_union(size: usize, is_new: bool) -> Value {
    let mut description = tagged_union(size, is_new);
    let branches = description
        .pointer_mut("/paths/~1a/post/requestBody/content/application~1json/schema/oneOf");
    for branch in branches.and_then(Value::as_array_mut).into_iter().flatten() {
        branch["required"] = json!([]);
    }
    description
}

/// Each branch has the one property that `required` gives it.
fn union(size: usize, is_new: bool, required: fn(usize) -> (String, Value)) -> Value {
    let mut branches = Vec::new();
    for (name, schema) in (0..size).map(required) {
        let mut branch =
            json!({"type": "object", "required": [name], "properties": {&name: schema}});
        if is_new {
            branch["properties"]["note"] = json!({"type": "string"});
        }
        branches.push(branch);
    }
    taking(json!({"oneOf": branches}))
}

fn taking(schema: Value) -> Value {
    let body = json!({"content": {"application/json": {"schema": schema}}});
    json!({"openapi": "3.1.0", "paths": {"/a": {"post": {"requestBody": body}}}})
}

fn recursive_union(depth: usize) -> (Value, Value) {
    let branch = |tag| json!({"type": "object", "properties": {"inner": {"$ref": "#"}, "kind": {"const": tag}}});
    let reply = (0..depth).fold(json!("leaf"), |inner, _| json!({"inner": inner, "kind": 7}));
    (json!({"oneOf": Vec::from_iter((0..8).map(branch))}), reply)
}

fn lacking_items(count: usize) -> (Value, Value) {
    let names: Vec<_> = (0..12).map(|index| format!("p{index}")).collect();
    (json!({"items": {"required": names}}), vec![json!({}); count].into())
}

/// Only the last item is wrong, so all the others are held against every branch first.
pub(super) fn items_of_a_union(branches: usize, count: usize) -> (Value, Value) {
    let branch = |tag| json!({"type": "object", "properties": {"kind": {"const": tag}}});
    let mut items = vec![json!({"kind": 0}); count];
    items.push(json!({"kind": "none"}));
    (json!({"items": {"oneOf": Vec::from_iter((0..branches).map(branch))}}), items.into())
}
