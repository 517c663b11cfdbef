//! What counts as a change, and as the same.

use qarail_contract::Kind::*;
use qarail_contract::{Ruleset, Side, Spec};
use serde_json::{Value, json};

use crate::{compare, kinds, replacing, request, returning, same, taking};

#[test]
fn equal_sets_are_equal_however_they_are_written() {
    same(
        json!({"type": "integer", "minimum": 1}),
        json!({"type": "integer", "exclusiveMinimum": 0}),
    );
    same(json!({"type": "integer", "minimum": 1, "maximum": 3}), json!({"enum": [3, 2.0, 1]}));
    same(json!({"type": "integer"}), json!({"type": "number", "multipleOf": 1}));
    same(json!({"type": "boolean"}), json!({"oneOf": [{"const": true}, {"const": false}]}));
    same(json!({"type": "string"}), json!({"anyOf": [{"type": "string"}, {"const": "a"}]}));
    same(json!({"type": "string"}), json!({"type": "string", "minLength": 0, "maximum": 3}));
    same(json!({"pattern": r"^\d{2}$"}), json!({"pattern": "^[0-9][0-9]$", "maxLength": 2}));
    same(json!({"not": {"not": {"type": "string"}}}), json!({"type": "string"}));
    same(
        json!({"type": "integer", "minimum": 0, "maximum": 900}),
        json!({"type": "integer", "anyOf": [{"minimum": 0, "maximum": 400}, {"minimum": 401, "maximum": 900}]}),
    );
    same(
        json!({"dependentRequired": {"a": ["b"]}}),
        json!({"if": {"required": ["a"]}, "then": {"required": ["b"]}}),
    );
    same(
        json!({"allOf": [{"properties": {"a": {}}}], "unevaluatedProperties": false}),
        json!({"properties": {"a": {}}, "additionalProperties": false}),
    );
}

#[test]
fn a_union_is_judged_as_a_whole() {
    let tagged = |tag: Value| json!({"type": "object", "required": ["is"], "properties": {"is": {"enum": tag}}});
    same(tagged(json!(["a", "b"])), json!({"oneOf": [tagged(json!(["a"])), tagged(json!(["b"]))]}));

    let [whole, any] = ["integer", "number"].map(|name| json!({"type": name}));
    request(
        json!({"anyOf": [whole, any]}),
        json!({"oneOf": [whole, any]}),
        &[RequestConstraintNarrowed],
    );

    let [cat, dog] = ["purrs", "barks"]
        .map(|name| json!({"type": "object", "required": [name], "properties": {name: whole}}));
    request(json!({"oneOf": [cat]}), json!({"oneOf": [cat, dog]}), &[RequestTypeWidened]);
    request(json!({"oneOf": [cat, dog]}), json!({"oneOf": [dog]}), &[RequestTypeNarrowed]);
}

#[test]
fn a_wider_branch_can_take_values_from_a_one_of() {
    let union = |inner: Value| {
        let b = json!({"properties": {"b": {"type": "object", "properties": {"c": inner}}}});
        json!({"type": "object", "oneOf": [{"properties": {"a": {"type": "string"}}}, b]})
    };
    let old = union(json!({"type": "boolean"}));
    let new = union(json!({}));
    request(old, new, &[RequestConstraintNarrowed, RequestTypeWidened]);
}

#[test]
fn a_set_that_lost_and_gained_is_one_change_of_the_breaking_kind() {
    let [old, new] = [["a", "b"], ["b", "c"]].map(|values| returning(&json!({"enum": values})));
    for (ruleset, kind, side, value) in [
        (Ruleset::Wire, ResponseEnumWidened, Side::New, "c"),
        (Ruleset::Declared, ResponseEnumNarrowed, Side::Old, "a"),
    ] {
        let report = compare(&old, &new, ruleset);
        let witness = report.changes[0].witness.as_ref().unwrap();
        assert_eq!(
            (kinds(&report), witness.valid_in, &witness.value),
            (vec![kind], side, &json!(value))
        );
    }
}

#[test]
fn a_change_to_a_schema_that_allows_nothing_is_not_called_safe() {
    let nothing =
        |format| json!({"type": "string", "minLength": 9, "maxLength": 3, "format": format});
    request(nothing("uuid"), nothing("uri"), &[Undecided]);
}

#[test]
fn swagger_and_openapi_can_say_the_same() {
    let swagger = "
swagger: 2.0
schemes: [https]
host: h.test
basePath: /v1
securityDefinitions: {login: {type: basic}}
security: [{login: []}]
paths:
  /a/{id}:
    post:
      parameters:
        - {name: id, in: path, required: true, type: integer, minimum: 0, exclusiveMinimum: true}
        - {name: tags, in: query, type: array, items: {type: string}}
        - {name: scan, in: formData, type: file, required: true}
      responses:
        200: {schema: {type: string, x-nullable: true}, headers: {ETag: {type: string}}}";
    let openapi = "
openapi: 3.2.0
servers: [{url: 'https://{host}/{version}', variables: {host: {default: h.test}, version: {default: v1}}}]
components: {securitySchemes: {basic: {type: http, scheme: Basic}}}
paths:
  /a/{key}:
    post:
      security: [{basic: []}]
      parameters:
        - {name: tags, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: key, in: path, required: true, schema: {type: integer, exclusiveMinimum: 0}}
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [scan]
              properties: {scan: {type: string, contentMediaType: application/octet-stream}}
      responses:
        '200':
          headers: {etag: {schema: {type: string}}}
          content: {Application/JSON: {schema: {type: [string, 'null']}}}";
    assert_eq!(kinds(&compare(swagger, openapi, Ruleset::Declared)), []);
    replacing(openapi, "    post:", "    query:", &[EndpointRemoved, EndpointAdded]);
}

#[test]
fn callbacks_and_webhooks_travel_the_other_way() {
    let call = "{post: {requestBody: {content: {application/json: {schema: {enum: [sent]}}}}, \
                responses: {200: {content: {application/json: {schema: {enum: [heard]}}}}}}}";
    let webhook = format!("openapi: 3.1.0\nwebhooks: {{done: {call}}}");
    let callback = format!(
        "openapi: 3.1.0\npaths: {{/a: {{post: {{callbacks: {{done: {{url: {call}}}}}}}}}}}"
    );
    for document in [webhook, callback] {
        replacing(&document, "[sent]", "[sent, more]", &[ResponseEnumWidened]);
        replacing(&document, "[heard]", "[heard, more]", &[RequestTypeWidened]);
    }
}

#[test]
fn ranges_cover_statuses_and_media_types() {
    let document = "
openapi: 3.1.0
paths:
  /a:
    put:
      requestBody: {content: {image/png: {}}}
      responses: {200: {content: {text/plain: {schema: {enum: [a]}}}}}";
    replacing(document, "image/png", "image/*", &[RequestMediaTypeAdded]);
    replacing(
        document,
        "200: {content: {text/plain: {schema: {enum: [a]",
        "2XX: {content: {text/plain: {schema: {enum: [b]",
        &[ResponseEnumWidened, StatusCodeRemoved, StatusCodeAdded],
    );
    replacing(document, "200", "201", &[SuccessStatusRemoved, StatusCodeAdded]);
}

#[test]
fn a_discriminator_leads_to_the_schemas_that_extend_its_own() {
    let inherited = "
openapi: 3.0.3
paths: {/a: {get: {responses: {200: {content: {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}}}}}}
components:
  schemas:
    Pet: {type: object, discriminator: {propertyName: is}, properties: {is: {type: string}}}
    Cat: {allOf: [{$ref: '#/components/schemas/Pet'}, {properties: {lives: {type: integer}}}]}";
    let listed = inherited.replace("Pet: {", "Pet: {oneOf: [{$ref: '#/components/schemas/Cat'}], ");
    for document in [inherited, &listed] {
        replacing(document, "integer", "number", &[ResponseTypeWidened]);
        // Without a mapping, it is the name of the schema that travels.
        replacing(document, "Cat", "Feline", &[ResponseTypeWidened]);
        replacing(document, "Pet", "Animal", &[]);
    }
}

/// A request body of `schema`, in a document where `A`, `B` and `Pet` are defined.
fn with_components(schema: &str) -> String {
    format!(
        "
openapi: 3.1.0
paths: {{/a: {{post: {{requestBody: {{content: {{application/json: {{schema: {schema}}}}}}}}}}}}}
components:
  schemas:
    A: {{type: object, properties: {{is: {{type: string}}, size: {{maxLength: 9}}}}}}
    B: {{type: object, properties: {{is: {{type: string}}, size: {{maxLength: 20}}}}}}
    Pet: {{type: object, discriminator: {{propertyName: kind}}}}
    Cat: {{allOf: [{{$ref: '#/components/schemas/Pet'}}, {{properties: {{lives: {{maximum: 7}}}}}}]}}"
    )
}

#[test]
fn a_value_must_fit_the_alternative_that_its_discriminator_selects() {
    let union = "{oneOf: [{$ref: '#/components/schemas/A'}, {$ref: '#/components/schemas/B'}], \
                 discriminator: {propertyName: is, mapping: {a: A, b: B, c: B}}}";
    for schema in [union, &format!("{{anyOf: [{union}, {{type: string}}]}}")] {
        let document = with_components(schema);
        replacing(&document, "maxLength: 9", "maxLength: 3", &[RequestConstraintNarrowed]);
        replacing(&document, "c: B", "c: A", &[RequestConstraintNarrowed]);
        replacing(&document, ", c: B", "", &[RequestTypeNarrowed]);
    }
}

#[test]
fn subtypes_count_inside_a_union_and_are_lost_with_their_discriminator() {
    let pet = "{$ref: '#/components/schemas/Pet'}";
    for schema in [pet, &format!("{{oneOf: [{pet}, {{type: string}}]}}")] {
        let document = with_components(schema);
        replacing(&document, "maximum: 7", "maximum: 6", &[RequestConstraintNarrowed]);
        replacing(&document, ", discriminator: {propertyName: kind}", "", &[RequestFieldRemoved]);
    }
}

#[test]
fn an_alternative_does_not_cover_a_field_that_it_knows_nothing_of() {
    let object =
        |name: &str, ty: &str| json!({"type": "object", "properties": {name: {"type": ty}}});
    let union = |ty| json!({"anyOf": [object("a", ty), object("b", "string")]});
    request(union("string"), union("integer"), &[RequestTypeNarrowed]);
}

#[test]
fn a_keyword_beside_a_union_narrows_branches_that_stay_the_same() {
    let either = json!([{"type": ["string", "integer"]}, {"type": "null"}]);
    let old = json!({"anyOf": either});
    request(old.clone(), json!({"anyOf": either, "enum": ["a", null]}), &[RequestTypeNarrowed]);
    request(old, json!({"anyOf": either, "type": ["string", "null"]}), &[RequestTypeNarrowed]);
}

#[test]
fn a_lone_default_response_describes_success_too() {
    let document = "
openapi: 3.1.0
paths: {/a: {get: {responses: {default: {content: {text/plain: {schema: {enum: [a]}}}}}}}}";
    let changed = document.replace("default", "200").replace("[a]", "[b]");
    assert_eq!(kinds(&compare(document, changed, Ruleset::Wire))[0], ResponseEnumWidened);
    assert_eq!(
        compare(document, document.replace("default", "200"), Ruleset::Wire).breaking_count,
        0
    );
}

#[test]
fn a_host_must_keep_each_of_its_paths() {
    let document = "
openapi: 3.1.0
servers:
  - {url: 'https://h.test/{version}', variables: {version: {default: v2, enum: [v1, v2]}}}
  - {url: 'https://sandbox.test/v2'}
  - {url: 'http://localhost/dev'}
paths: {/a: {get: {}}}";
    replacing(document, "[v1, v2]", "[v2]", &[BasePathChanged]);
    replacing(document, "sandbox.test/v2", "sandbox.test/v3", &[BasePathChanged]);
    replacing(document, "default: v2", "default: v1", &[]);
    replacing(document, "  - {url: 'http://localhost/dev'}\n", "", &[UnreadChanged]);
}

#[test]
fn a_witness_in_a_url_is_refused_however_it_is_read() {
    let document = "
openapi: 3.1.0
paths: {/a: {get: {parameters: [{name: p, in: query, schema: {type: integer}}]}}}";
    let witness = |to: &str| {
        let report = compare(document, document.replace("integer", to), Ruleset::Wire);
        report.changes[0].witness.as_ref().map(|witness| witness.value.clone())
    };
    assert_eq!(witness("string, maxLength: 5"), None);
    assert_eq!(witness("string, minLength: 5"), Some(json!(1)));
}

#[test]
fn whole_lists_and_maps_may_be_referred_to() {
    let document = "
openapi: 3.1.0
paths: {/a: {get: {parameters: {$ref: '#/x-list'}}}}
x-list: [{name: p, in: query, schema: {properties: {$ref: '#/x-map'}}}]
x-map: {size: {maximum: 9}}";
    replacing(document, "maximum: 9", "maximum: 3", &[ParameterConstraintNarrowed]);
}

#[test]
fn a_read_only_property_is_not_asked_of_a_request() {
    let with =
        |more: Value| json!({"allOf": [{"properties": {"id": {"readOnly": true}, "a": {}}}, more]});
    same(with(json!({})), with(json!({"required": ["id"]})));
    let [old, new] =
        [json!(["id"]), json!(["id", "a"])].map(|names| taking(&with(json!({"required": names}))));
    let report = compare(old, new, Ruleset::Wire);
    assert_eq!(report.changes[0].witness.as_ref().unwrap().value, json!({}));
}

#[test]
fn references_find_anchors_and_definitions_inside_a_schema() {
    let plain = json!({"items": {"type": "string"}});
    same(
        plain.clone(),
        json!({"items": {"$ref": "#word"}, "$defs": {"w": {"$anchor": "word", "type": "string"}}}),
    );
    same(
        plain,
        json!({"items": {"$ref": "#/$defs/a%20b~1c"}, "$defs": {"a b/c": {"type": "string"}}}),
    );
}

#[test]
fn the_typed_model_converts() {
    let text = "
openapi: 3.0.3
info: {title: t, version: '1'}
paths: {/a: {get: {responses: {'200': {description: d, content: {text/plain: {schema: {type: string, nullable: true}}}}}}}}";
    let typed: openapiv3::OpenAPI = serde_yaml::from_str(text).unwrap();
    let options = qarail_contract::Options::new(Ruleset::Wire);
    let changes = |text: &str| {
        qarail_contract::diff(&crate::spec(text), &Spec::try_from(&typed).unwrap(), &options)
    };
    assert_eq!(kinds(&changes(text).unwrap()), []);
    assert_eq!(kinds(&changes(&text.replace("true", "false")).unwrap()), [ResponseBecameNullable]);
}
