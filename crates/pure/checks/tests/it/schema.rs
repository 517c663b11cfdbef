//! Why a schema refuses a value, and what it costs to say so.

use qarail_checks::Schema;
use serde_json::{Value, json};

/// Each mismatch as its pointer, its kind and the place of its keyword.
fn found(schema: Value, value: Value) -> Vec<String> {
    let mismatches = Schema::new(&schema).unwrap().mismatches(&value).unwrap();
    let lines = mismatches
        .iter()
        .map(|it| format!("{} {} {}", it.violation.pointer, it.violation.kind, it.keyword_at));
    lines.collect()
}

#[test]
fn each_keyword_is_followed_to_the_value_that_it_refuses() {
    let text = json!({"type": "string"});
    for (schema, value, expected) in [
        (
            json!({"items": {"$ref": "#/$defs/a"}, "$defs": {"a": text}}),
            json!(["", 1]),
            "/1 type /$defs/a/type",
        ),
        (json!({"prefixItems": [true], "items": text}), json!([1, 2]), "/1 type /items/type"),
        (
            json!({"patternProperties": {"^a/": text}}),
            json!({"a/b": 1, "b": 1}),
            "/a~1b type /patternProperties/^a~1/type",
        ),
        (
            json!({"patternProperties": {"^a": {}}, "additionalProperties": false}),
            json!({"a": 1, "b": 1}),
            "/b additionalProperties /additionalProperties",
        ),
        (
            json!({"anyOf": [{"properties": {"a": {}}}], "unevaluatedProperties": false}),
            json!({"a": 1, "b": 1}),
            "/b unevaluatedProperties /unevaluatedProperties",
        ),
        (
            json!({"contains": text, "unevaluatedItems": {"maximum": 1}}),
            json!(["", 2]),
            "/1 maximum /unevaluatedItems/maximum",
        ),
        (json!({"if": text, "else": {"minimum": 1}}), json!(0), " minimum /else/minimum"),
        (
            json!({"dependentSchemas": {"a": {"required": ["b"]}, "c": false}}),
            json!({"a": 1}),
            "/b required /dependentSchemas/a/required",
        ),
        (json!({"allOf": [true, {"not": text}]}), json!(""), " not /allOf/1/not"),
        (json!({"oneOf": [text, true]}), json!(""), " oneOf /oneOf"),
        (json!({"contains": text, "maxContains": 1}), json!(["", ""]), " contains /contains"),
        (
            json!({"propertyNames": {"maxLength": 1}}),
            json!({"a": 1, "bc": 1}),
            " propertyNames /propertyNames",
        ),
        (
            json!({"items": {"$ref": "#a"}, "$defs": {"a": {"$anchor": "a", "type": "null"}}}),
            json!([1]),
            " schema ",
        ),
    ] {
        assert_eq!(found(schema, value), [expected]);
    }
}

/// With every error of every branch gathered, this would be 8 to the power of the depth.
#[test]
fn a_recursive_union_is_searched_once() {
    for union in ["oneOf", "anyOf"] {
        let branch = |tag| json!({"type": "object", "properties": {"in": {"$ref": "#"}, "is": {"const": tag}}});
        let schema = json!({union: Vec::from_iter((0..8).map(branch))});
        let nested = |tag: Value| {
            (0..120).fold(json!("leaf"), |inner, _| match &tag {
                Value::Null => json!({"in": inner}),
                tag => json!({"in": inner, "is": tag}),
            })
        };
        assert_eq!(
            found(schema.clone(), nested(json!(7))),
            [format!("{} {union} /{union}", "/in".repeat(120))]
        );
        assert_eq!(found(schema, nested(Value::Null)), [format!(" {union} /{union}")]);
    }
}

#[test]
fn a_long_list_is_left_early_and_hides_nothing_after_it() {
    let schema = json!({"properties": {"list": {"items": {"required": ["a", "b"]}}, "next": {"type": "null"}}});
    let lines = found(schema, json!({"list": vec![json!({}); 100_000], "next": 1}));
    assert_eq!((lines.len(), lines[1_000].as_str()), (1_001, "/next type /properties/next/type"));
}
