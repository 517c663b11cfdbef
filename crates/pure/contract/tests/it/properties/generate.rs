//! Random schemas, edits to them, and values that may fit them.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const NAMES: [&str; 4] = ["a", "b", "c", "d"];
const PATTERNS: [&str; 4] = ["^a", "^[a-c]+$", "b$", r"^\d+$"];
const WORDS: [&str; 10] = ["", "a", "b", "ab", "ba", "abc", "1", "12", "aaaab", "2030-01-31"];
/// The schemas that `$ref`s name. They may refer to each other, and to themselves.
pub(super) const SHARED: [&str; 2] = ["A", "B"];

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

fn scalar(rng: &mut Rng) -> Value {
    match rng.u8(..8) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => (f64::from(rng.i8(-2..8)) + 0.5).into(),
        3 | 4 => rng.i8(-2..9).into(),
        _ => pick(rng, &WORDS).into(),
    }
}

/// A root schema with the shared ones under `components`, where both a validator and the engine
/// will find them.
pub(super) fn family(rng: &mut Rng) -> Value {
    let shared: Map<_, _> =
        SHARED.iter().map(|name| ((*name).into(), object(rng, &NAMES, 1))).collect();
    json!({"allOf": [schema(rng, 3)], "components": {"schemas": shared}})
}

fn schema(rng: &mut Rng, depth: u8) -> Value {
    let mut schema = match rng.u8(..if depth == 0 { 6 } else { 16 }) {
        0 => json!({"type": pick(rng, &["integer", "number"])}),
        1 | 2 => json!({"type": "string"}),
        3 => json!({"type": [pick(rng, &["boolean", "integer", "string"]), "null"]}),
        4 => json!({"enum": [scalar(rng), scalar(rng), scalar(rng)]}),
        5 => return json!({"$ref": format!("#/components/schemas/{}", pick(rng, &SHARED))}),
        6 | 7 => json!({"type": "array", "items": schema(rng, depth - 1)}),
        8 | 9 => {
            json!({pick(rng, &["anyOf", "oneOf"]): [schema(rng, depth - 1), schema(rng, depth - 1)]})
        }
        10 => {
            json!({"allOf": [object(rng, &NAMES[..2], depth - 1), object(rng, &NAMES[2..], depth - 1)]})
        }
        _ => object(rng, &NAMES, depth - 1),
    };
    for _ in 0..rng.u8(..3) {
        constrain(rng, &mut schema);
    }
    schema
}

fn object(rng: &mut Rng, names: &[&str], depth: u8) -> Value {
    let names: Vec<_> = names.iter().copied().filter(|_| rng.bool()).collect();
    let properties: Map<_, _> =
        names.iter().map(|name| ((*name).into(), schema(rng, depth))).collect();
    // A required reference could leave a recursive schema without any finite value.
    let required =
        names.into_iter().filter(|name| properties[*name].get("$ref").is_none() && rng.bool());
    json!({"type": "object", "required": required.collect::<Vec<_>>(), "properties": properties})
}

/// Sets one keyword that suits the schema's type.
fn constrain(rng: &mut Rng, target: &mut Value) {
    let declared: Vec<_> =
        target["properties"].as_object().into_iter().flat_map(Map::keys).cloned().collect();
    let keywords = match (target["type"].as_str().or(target["type"][0].as_str()), rng.u8(..8)) {
        (Some("integer" | "number"), 0..3) => {
            json!({pick(rng, &["minimum", "exclusiveMinimum"]): rng.i8(-1..3)})
        }
        (Some("integer" | "number"), 3..6) => {
            json!({pick(rng, &["maximum", "exclusiveMaximum"]): rng.i8(4..8)})
        }
        (Some("integer" | "number"), _) => json!({"multipleOf": pick(rng, &[0.5, 2.0, 3.0])}),
        (Some("string"), 0 | 1) => json!({"minLength": rng.u8(..3)}),
        (Some("string"), 2 | 3) => json!({"maxLength": rng.u8(2..5)}),
        (Some("string"), 4 | 5) => json!({"pattern": pick(rng, &PATTERNS)}),
        (Some("string"), 6) => json!({"not": {"const": pick(rng, &WORDS)}}),
        (Some("array"), 0 | 1) => json!({"minItems": rng.u8(..3)}),
        (Some("array"), 2 | 3) => json!({"maxItems": rng.u8(2..4)}),
        (Some("array"), 4) => json!({"uniqueItems": true}),
        (Some("array"), 5) => json!({"prefixItems": [schema(rng, 0)]}),
        (Some("array"), 6) => {
            let mut item = target["items"]
                .as_object()
                .map_or(json!({"type": "string"}), |items| items.clone().into());
            constrain(rng, &mut item);
            json!({"contains": item})
        }
        (Some("object"), 0) => json!({"additionalProperties": false}),
        (Some("object"), 1) => json!({"additionalProperties": schema(rng, 0)}),
        (Some("object"), 2) => json!({"patternProperties": {"^x": schema(rng, 0)}}),
        (Some("object"), 3) => {
            pick(rng, &[json!({"minProperties": 1}), json!({"maxProperties": 3})])
        }
        (Some("object"), 4) if !declared.is_empty() => {
            json!({"dependentRequired": {pick(rng, &declared): [pick(rng, &declared)]}})
        }
        (Some("object"), 5) if !declared.is_empty() => json!({
            "if": {"required": [pick(rng, &declared)]},
            pick(rng, &["then", "else"]): {"properties": {pick(rng, &declared): schema(rng, 0)}},
        }),
        (Some("object"), 6) => json!({"propertyNames": {"maxLength": rng.u8(1..3)}}),
        _ => json!({}),
    };
    merge(target, keywords);
}

fn merge(target: &mut Value, more: Value) {
    match (target, more) {
        (Value::Object(target), Value::Object(more)) => target.extend(more),
        (target, more) => *target = more,
    }
}

/// The JSON pointer of every schema in a family.
pub(super) fn places(family: &Value) -> Vec<String> {
    let mut places = vec!["/allOf/0".to_owned()];
    places.extend(SHARED.map(|name| format!("/components/schemas/{name}")));
    let mut next = 0;
    while let Some(place) = places.get(next).cloned() {
        for (key, value) in family.pointer(&place).and_then(Value::as_object).into_iter().flatten()
        {
            match (key.as_str(), value) {
                ("items" | "additionalProperties" | "then" | "else", Value::Object(_)) => {
                    places.push(format!("{place}/{key}"))
                }
                ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(list)) => {
                    places.extend((0..list.len()).map(|index| format!("{place}/{key}/{index}")));
                }
                ("properties" | "patternProperties", Value::Object(map)) => {
                    places.extend(map.keys().map(|name| format!("{place}/{key}/{name}")));
                }
                _ => {}
            }
        }
        next += 1;
    }
    places
}

/// Makes one edit of the kind that a person would.
pub(super) fn edit(rng: &mut Rng, family: &mut Value) {
    let place = pick(rng, &places(family));
    let is_shared = place.matches('/').count() == 3 && place.starts_with("/components");
    let target = family.pointer_mut(&place).unwrap();
    let keys: Vec<_> = target.as_object().unwrap().keys().cloned().collect();
    match (rng.u8(..8), rng.choice(keys)) {
        (0, _) if !is_shared => *target = schema(rng, 1),
        (1, _) if !is_shared => {
            *target = json!({pick(rng, &["anyOf", "oneOf"]): [target, schema(rng, 1)]})
        }
        (2, Some(key)) => _ = target.as_object_mut().unwrap().remove(&key),
        (3..6, Some(key)) => match (key.as_str(), &mut target[&key]) {
            ("enum" | "required" | "anyOf" | "oneOf", Value::Array(list))
                if list.len() > 1 && rng.bool() =>
            {
                list.remove(rng.usize(..list.len()));
            }
            ("enum", Value::Array(list)) => list.push(scalar(rng)),
            ("anyOf" | "oneOf", Value::Array(list)) => list.push(schema(rng, 1)),
            ("required", list) => *list = json!([pick(rng, &NAMES)]),
            ("properties", Value::Object(map)) if rng.bool() => _ = map.remove(pick(rng, &NAMES)),
            ("properties", map) => map[pick(rng, &NAMES)] = schema(rng, 1),
            _ => constrain(rng, target),
        },
        _ => constrain(rng, target),
    }
}

/// A value made of the properties that the schema declares. It need not be valid.
pub(super) fn value(rng: &mut Rng, schema: &Value, family: &Value, depth: u8) -> Value {
    if depth == 0 {
        return scalar(rng);
    }
    if let Some(reference) = schema["$ref"].as_str() {
        return value(rng, family.pointer(&reference[1..]).unwrap(), family, depth);
    }
    let one_of = |rng: &mut Rng, list: &Value| list.as_array().map(|list| pick(rng, list));
    if let Some(listed) = one_of(rng, &schema["enum"]) {
        return listed;
    }
    if let Some(branch) = one_of(rng, &schema["anyOf"]).or_else(|| one_of(rng, &schema["oneOf"])) {
        return value(rng, &branch, family, depth);
    }
    let inner = |rng: &mut Rng, schema: &Value| value(rng, schema, family, depth - 1);
    let mut result = match one_of(rng, &schema["type"]).as_ref().unwrap_or(&schema["type"]).as_str()
    {
        Some("string") => pick(rng, &WORDS).into(),
        Some("integer") => rng.i8(-2..9).into(),
        Some("array") => {
            let item = |at: usize| schema["prefixItems"].get(at).unwrap_or(&schema["items"]);
            (0..rng.usize(..5)).map(|at| inner(rng, item(at))).collect()
        }
        Some("object") => {
            let is_required = |name: &str| {
                schema["required"].as_array().is_some_and(|names| names.contains(&name.into()))
            };
            let keys = [
                ("x1", &schema["patternProperties"]["^x"]),
                ("zz", &schema["additionalProperties"]),
            ];
            let declared = NAMES.map(|name| (name, &schema["properties"][name]));
            let mut object = Map::new();
            for (name, schema) in declared.into_iter().chain(keys) {
                if is_required(name) || (schema.is_object() && rng.bool()) {
                    object.insert(name.into(), inner(rng, schema));
                }
            }
            object.into()
        }
        _ => scalar(rng),
    };
    for member in schema["allOf"].as_array().into_iter().flatten() {
        merge(&mut result, value(rng, member, family, depth));
    }
    result
}
