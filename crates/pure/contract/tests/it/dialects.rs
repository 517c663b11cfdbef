//! The ways in which generators and upgrades spell one API.

use qarail_contract::Kind::*;
use qarail_contract::{Kind, Ruleset};
use serde_json::{Value, json};

use crate::{compare, kinds, replacing, request, returning, same, taking};

fn with_query(parameters: &str) -> String {
    let parameters = parameters.replace("{name", "{in: query, name");
    format!("openapi: 3.1.0\npaths: {{/a: {{get: {{parameters: [{parameters}]}}}}}}")
}

#[track_caller]
fn query(old: &str, new: &str, expected: &[Kind]) {
    let report = compare(with_query(old), with_query(new), Ruleset::Wire);
    assert_eq!(kinds(&report), expected, "{:#?}", report.changes);
}

#[test]
fn an_unquoted_string_is_the_text_that_is_written() {
    for (quoted, bare) in [
        (
            "type: string, enum: ['08', '1.10', '1e3', '0x1F', 'True']",
            "type: string, enum: [08, 1.10, 1e3, 0x1F, True]",
        ),
        ("type: [string, 'null'], enum: ['09', null]", "type: [string, 'null'], enum: [09, null]"),
        ("enum: ['07', '08']", "enum: ['07', 08]"),
        ("type: string, const: '08', default: '08'", "type: string, const: 08, default: 08"),
    ] {
        let [quoted, bare] =
            [quoted, bare].map(|schema| format!("{{name: p, schema: {{{schema}}}}}"));
        query(&quoted, &bare, &[]);
    }
    let document = with_query("{name: p, schema: {type: string, enum: [1.10]}}");
    replacing(&document, "1.10", "1.1", &[ParameterTypeNarrowed]);
}

#[test]
fn a_nullable_enum_may_be_upgraded_as_it_stands() {
    let before = json!({"type": "string", "enum": ["a"], "nullable": true});
    let after = json!({"type": ["string", "null"], "enum": ["a"]});
    let listed = json!({"type": ["string", "null"], "enum": ["a", null]});
    same(before.clone(), after.clone());
    same(
        json!({"anyOf": [before, {"type": "integer"}]}),
        json!({"anyOf": [after, {"type": "integer"}]}),
    );
    same(before.clone(), listed.clone());
    request(listed, after, &[RequestTypeNarrowed]);
    request(before, json!({"type": "string", "enum": ["a"]}), &[RequestTypeNarrowed]);
}

#[test]
fn a_schema_may_state_the_value_that_selects_it() {
    let inherited = "
swagger: '2.0'
paths: {/a: {post: {parameters: [{name: b, in: body, schema: {$ref: '#/definitions/Pet'}}]}}}
definitions:
  Pet: {type: object, discriminator: is, x-ms-discriminator-value: any}
  Cat: {allOf: [{$ref: '#/definitions/Pet'}], x-ms-discriminator-value: feline}";
    let listed =
        inherited.replace("x-ms-discriminator-value: any", "oneOf: [{$ref: '#/definitions/Cat'}]");
    for document in [inherited, &listed] {
        replacing(document, "feline", "cat", &[RequestTypeNarrowed]);
        replacing(document, "Cat", "Lion", &[]);
    }
    replacing(inherited, "any", "all", &[RequestTypeNarrowed]);
}

#[test]
fn a_path_may_show_its_query() {
    let plain = with_query("{name: x, required: true}, {name: y}");
    for path in ["/a{?x,y}", "/a{?x}{&y}", "/a?x={x}&y={y}", "/a?x={x}{&y*}"] {
        replacing(&plain, "/a", &format!("'{path}'"), &[]);
    }
    replacing(&plain, "/a", "'/a{?x,y,z}'", &[ParameterAddedOptional]);
    replacing(&plain, "/a", "'/a?view=all'", &[EndpointRemoved, EndpointAdded]);
}

#[test]
fn operations_under_an_extension_count() {
    let azure = "
swagger: '2.0'
paths: {}
x-ms-paths: {'/a?op=list': {get: {parameters: [{name: top, in: query, type: integer, maximum: 9}]}}}";
    let amazon = with_query("{name: top, schema: {maximum: 9}}")
        .replace("get", "x-amazon-apigateway-any-method");
    for document in [azure, &amazon] {
        replacing(document, "maximum: 9", "maximum: 5", &[ParameterConstraintNarrowed]);
    }
}

#[test]
fn an_id_is_the_base_of_the_references_in_its_schema() {
    let line = json!({"$id": "shop/line", "type": "string"});
    same(
        json!({"items": {"type": "string"}}),
        json!({"items": {"$id": "shop/order", "$ref": "line"}, "$defs": {"line": line}}),
    );
}

#[test]
fn a_redirect_is_the_success_of_an_operation_that_has_no_other() {
    let document = "
openapi: 3.1.0
paths: {/a: {get: {responses: {302: {headers: {Location: {required: true}}}, 404: {}}}}}";
    replacing(document, "302", "200", &[SuccessStatusRemoved, StatusCodeAdded]);
    replacing(&document.replace("404", "200"), "302", "410", &[StatusCodeRemoved, StatusCodeAdded]);
}

#[test]
fn large_integers_are_compared_exactly() {
    let bounded = |key: &str, value: Value| json!({"type": "integer", key: value});
    for (key, wide, narrow) in [
        ("maximum", json!(i64::MAX), json!(i64::MAX - 499)),
        ("maximum", json!(u64::MAX), json!(u64::MAX - 1)),
        ("minimum", json!(i64::MIN), json!(i64::MIN + 1)),
        ("exclusiveMinimum", json!(1_u64 << 53), json!((1_u64 << 53) + 1)),
    ] {
        let [wide, narrow] = [wide, narrow].map(|value| bounded(key, value));
        let report = compare(taking(&wide), taking(&narrow), Ruleset::Wire);
        assert_eq!(kinds(&report), [RequestConstraintNarrowed], "{narrow}");
        assert!(report.changes[0].witness.is_some(), "{narrow}");
        request(narrow, wide, &[RequestConstraintWidened]);
    }
    same(bounded("maximum", json!(i64::MAX - 1)), bounded("exclusiveMaximum", json!(i64::MAX)));
    let int64 = json!({"type": "integer", "format": "int64"});
    same(int64.clone(), json!({"type": "integer", "minimum": i64::MIN, "maximum": i64::MAX}));
    let short = json!({"type": "integer", "format": "int64", "maximum": i64::MAX - 1});
    let report = compare(returning(&short), returning(&int64), Ruleset::Wire);
    assert_eq!(kinds(&report), [ResponseConstraintWidened]);
}

#[test]
fn an_exploded_object_is_its_properties() {
    let apart =
        "{name: lat, required: true, schema: {type: number}}, {name: lon, schema: {type: number}}";
    let object = "{name: at, required: true, schema: {type: object, required: [lat], \
                  properties: {lat: {type: number}, lon: {type: number}}}}";
    let half = "{name: at, required: true, schema: {type: object, required: [lat], \
                properties: {lat: {type: number}}}}, {name: lon, schema: {type: number}}";
    for (one, other) in
        [(apart, object), (object, half), (object, &object.replace("name: at", "name: to"))]
    {
        query(one, other, &[]);
        query(other, one, &[]);
    }
    query(apart, &object.replace("lon: {", "lon: {maximum: 9, "), &[ParameterConstraintNarrowed]);
    query(apart, &object.replace("[lat]", "[lat, lon]"), &[ParameterRequiredAdded]);
    query(object, &apart.replace("lon", "lng"), &[ParameterRemoved, ParameterAddedOptional]);
    let packed = object.replace("name: at", "name: at, explode: false");
    query(apart, &packed, &[ParameterAddedRequired, ParameterRemoved, ParameterRemoved]);

    // An optional object demands its required properties of whoever sends any.
    let optional = |parameters: &str| parameters.replace("required: true, ", "");
    query(&optional(apart), &optional(object), &[ParameterRequiredAdded]);
    query(&optional(object), &optional(object).replace("name: at", "name: to"), &[]);

    let bracketed = apart.replace("lat", "'at[lat]'").replace("lon", "'at[lon]'");
    query(&bracketed, &object.replace("name: at", "name: at, style: deepObject"), &[]);
}
