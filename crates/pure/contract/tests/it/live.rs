//! A right application is not blamed, a wrong one does not conform, and requests are sent as described.

use qarail_checks::{CannotJudge, Request, Response};
use qarail_contract::Spec;
use qarail_contract::evidence::{Inputs, check};
use serde_json::{Value, json};

fn spec(document: &Value) -> Spec {
    Spec::parse("api.json", document.to_string().as_bytes()).unwrap()
}

/// The messages of the violations in a reply to the only operation of `document`.
fn judge(document: &Value, content_type: &str, body: &str) -> Result<Vec<String>, CannotJudge> {
    let spec = spec(document);
    let check = check(&spec, &spec.operations()[0], &Inputs::default()).unwrap();
    let mut response = Response::new(200, body.into());
    response.headers.insert("content-type".into(), content_type.into());
    Ok(check.steps[0].judge(&response)?.violations.into_iter().map(|it| it.message).collect())
}

fn answering(content: Value, schemas: Value) -> Value {
    let paths = json!({"/it": {"get": {"responses": {"200": {"content": content}}}}});
    json!({"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}})
}

fn violations(schema: Value, schemas: Value, body: Value) -> Vec<String> {
    let document = answering(json!({"application/json": {"schema": schema}}), schemas);
    judge(&document, "application/json", &body.to_string()).unwrap()
}

fn named(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

#[test]
fn a_discriminator_picks_the_branch() {
    let schemas = json!({
        "Tram": {"required": ["line"], "properties": {"line": {"type": "integer"}}},
        "Ferry": {"properties": {"deck": {"type": "integer"}}},
    });
    let mapping = json!({"tram": "#/components/schemas/Tram"});
    let schema = json!({"oneOf": [named("Tram"), named("Ferry")], "discriminator": {"propertyName": "kind", "mapping": mapping}});
    let of = |body| violations(schema.clone(), schemas.clone(), body);
    assert_eq!(of(json!({"kind": "tram", "line": 4})), [""; 0]);
    assert_eq!(
        of(json!({"kind": "tram", "deck": 1})),
        ["`/line`: expected this required property, got nothing"]
    );
    assert_eq!(
        of(json!({"kind": "Ferry", "deck": "top"})),
        [r#"`/deck`: expected integer, got "top""#]
    );
    assert_eq!(
        of(json!({"kind": "bus"})),
        [r#"`/kind`: expected one of ["Ferry","tram"], got "bus""#]
    );
}

#[test]
fn a_branch_may_name_its_own_tag() {
    let schemas = json!({"Cat": {"properties": {"kind": {"const": "cat"}}}});
    let schema = json!({"oneOf": [named("Cat")], "discriminator": {"propertyName": "kind"}});
    assert_eq!(violations(schema.clone(), schemas.clone(), json!({"kind": "cat"})), [""; 0]);
    assert_eq!(violations(schema, schemas, json!({"kind": "dog"})).len(), 1);
}

#[test]
fn a_discriminator_picks_the_subtype() {
    let schemas = json!({
        "Pet": {"type": "object", "discriminator": {"propertyName": "kind"}},
        "Cat": {"allOf": [named("Pet"), {"required": ["lives"]}]},
    });
    assert_eq!(
        violations(named("Pet"), schemas.clone(), json!({"kind": "Cat", "lives": 9})),
        [""; 0]
    );
    assert_eq!(violations(named("Pet"), schemas, json!({"kind": "Cat"})).len(), 1);
}

#[test]
fn media_types_match_by_range_and_by_parameter() {
    let object = json!({"schema": {"required": ["a"]}});
    let range = answering(json!({"application/*+json": object}), json!({}));
    assert_eq!(judge(&range, "application/hal+json", r#"{"a": 1}"#).unwrap(), [""; 0]);
    assert_eq!(judge(&range, "application/hal+json", "{}").unwrap().len(), 1);

    let second = json!({"schema": {"required": ["b"]}});
    let versions = answering(
        json!({"application/json; v=1": object, "application/json; v=2": second}),
        json!({}),
    );
    assert_eq!(judge(&versions, "application/json; v=2", r#"{"b": 1}"#).unwrap(), [""; 0]);
    assert_eq!(judge(&versions, "application/json", r#"{"b": 1}"#).unwrap(), [""; 0]);
    assert_eq!(judge(&versions, "application/json; v=2", r#"{"a": 1}"#).unwrap().len(), 1);
}

#[test]
fn a_download_that_swagger_gives_no_type_may_have_any() {
    let paths = json!({"/it": {"get": {"responses": {"200": {"schema": {"type": "file"}}}}}});
    let document = json!({"swagger": "2.0", "paths": paths});
    assert_eq!(judge(&document, "application/pdf", "%PDF").unwrap(), [""; 0]);
    assert_eq!(judge(&document, "application/json", "{}").unwrap(), [""; 0]);
}

#[test]
fn a_body_that_is_not_json_does_not_pass_for_an_object() {
    let object = json!({"schema": {"type": "object"}});
    let document = answering(json!({"*/*": object}), json!({}));
    assert!(judge(&document, "text/html", "<html>").unwrap()[0].contains("expected JSON"));
    assert!(matches!(judge(&document, "application/xml", "<a/>"), Err(CannotJudge::Unread { .. })));
}

#[test]
fn what_openapi_adds_to_json_schema_is_checked() {
    let schema = json!({"properties": {
        "password": {"type": "string", "writeOnly": true},
        "count": {"type": "integer", "format": "int32"},
        "host": {"type": "string", "pattern": r"^[\w-.]+$"},
    }});
    let of = |body| violations(schema.clone(), json!({}), body);
    assert_eq!(of(json!({"password": null, "count": 2_147_483_647, "host": "a-b.c"})), [""; 0]);
    for body in
        [json!({"password": "x"}), json!({"count": 3_000_000_000_u32}), json!({"host": "a b"})]
    {
        assert_eq!(of(body.clone()).len(), 1, "{body}");
    }
}

#[test]
fn a_schema_that_cannot_be_applied_judges_nothing() {
    let anchor = |id| json!({"$id": id, "$dynamicAnchor": "item"});
    let dynamic = json!({"$id": "list", "items": {"$dynamicRef": "#item"}, "$defs": {"a": {"$dynamicAnchor": "item"}, "b": anchor("b")}});
    for schema in [json!({"pattern": "("}), dynamic] {
        let document = answering(json!({"application/json": {"schema": schema}}), json!({}));
        assert!(matches!(
            judge(&document, "application/json", "[1]"),
            Err(CannotJudge::Schema { .. })
        ));
    }
}

#[test]
fn a_reference_starts_from_the_nearest_id() {
    let schema = json!({
        "$id": "https://shop.test/schemas/order.json",
        "properties": {"line": {"$ref": "parts/line.json"}, "next": {"$ref": "#"}, "none": {"enum": []}},
        "$defs": {
            "count": {"type": "string"},
            "line": {"$id": "parts/line.json", "$ref": "#/$defs/count", "$defs": {"count": {"type": "integer"}}},
        },
    });
    let of = |body| violations(schema.clone(), json!({}), body);
    assert_eq!(of(json!({"next": {"line": 1}})), [""; 0]);
    assert_eq!(of(json!({"next": {"line": "1"}})), [r#"`/next/line`: expected integer, got "1""#]);
    assert_eq!(of(json!({"none": 1})).len(), 1);
}

fn request(path: &str, operation: Value, inputs: &Inputs) -> Request {
    let spec = spec(&json!({"openapi": "3.1.0", "paths": {path: {"post": operation}}}));
    check(&spec, &spec.operations()[0], inputs).unwrap().steps.remove(0).request
}

#[test]
fn a_parameter_is_sent_in_its_style() {
    let list = json!(["a", "b"]);
    let object = json!({"r": 1, "g": 2});
    let cases = [
        ("query", "form", false, &list, "/it/x?v=a,b"),
        ("query", "form", false, &object, "/it/x?v=r,1,g,2"),
        ("query", "form", true, &object, "/it/x?r=1&g=2"),
        ("path", "simple", true, &object, "/it/r=1,g=2"),
        ("path", "label", true, &list, "/it/.a.b"),
        ("path", "matrix", false, &list, "/it/;v=a,b"),
        ("path", "matrix", true, &list, "/it/;v=a;v=b"),
    ];
    for (place, style, explode, example, expected) in cases {
        let parameter = json!({"name": "v", "in": place, "style": style, "explode": explode});
        let values = serde_json::Map::from_iter([("v".to_owned(), example.clone())]);
        let (path, inputs) = match place {
            "path" => ("/it/{v}", Inputs { path_params: values, ..Inputs::default() }),
            _ => ("/it/x", Inputs { query: values, ..Inputs::default() }),
        };
        assert_eq!(
            request(path, json!({"parameters": [parameter]}), &inputs).path_and_query(),
            expected
        );
    }
}

#[test]
fn a_query_in_the_path_is_no_part_of_it() {
    let parameters = json!([{"name": "zone", "in": "query", "required": true, "example": "utc"}]);
    let request = request("/thing{?zone}", json!({"parameters": parameters}), &Inputs::default());
    assert_eq!(request.path_and_query(), "/thing?zone=utc");
}

#[test]
fn an_upload_has_a_file_name() {
    let schema = json!({"required": ["photo"], "properties": {"photo": {"type": "string", "format": "binary"}}});
    let operation =
        json!({"requestBody": {"content": {"multipart/form-data": {"schema": schema}}}});
    let request = request("/it", operation, &Inputs::default());
    assert!(
        request.body().unwrap().contains(r#"name="photo"; filename="upload.txt""#),
        "{request:?}"
    );
}
