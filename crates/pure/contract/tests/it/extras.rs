//! XML names, and what the engine does not interpret.

use qarail_contract::Kind::*;
use qarail_contract::Ruleset;
use serde_json::{Value, json};

use crate::{compare, kinds, replacing, request, returning, same, taking};

const XML: &str = "
openapi: 3.0.3
paths: {/a: {get: {responses: {200: {content: {application/xml: {schema: {$ref: '#/$defs/Shelf'}}}}}}}}
$defs:
  Shelf:
    properties:
      id: {type: integer}
      owner: {$ref: '#/$defs/Person', xml: {name: keeper}}
      books: {type: array, xml: {wrapped: true}, items: {type: string, xml: {name: book}}}
  Person: {allOf: [{properties: {age: {xml: {namespace: 'urn:a', prefix: a}}}}]}";

#[test]
fn the_xml_form_of_a_value_counts_where_it_is_xml() {
    for (from, to) in [
        ("name: book", "name: volume"),
        ("name: keeper", "name: warden"),
        ("wrapped: true", "wrapped: false"),
        ("type: integer", "type: integer, xml: {attribute: true}"),
        ("urn:a", "urn:b"),
        ("Shelf", "Rack"),
    ] {
        replacing(XML, from, to, &[XmlChanged]);
        replacing(&XML.replace("application/xml", "application/json"), from, to, &[]);
    }
    replacing(XML, "type: integer", "type: integer, xml: {name: id}", &[]);
    replacing(XML, "wrapped: true", "nodeType: element", &[]);
    replacing(XML, "prefix: a", "prefix: b", &[]);
    replacing(XML, "Person", "Human", &[]);
}

#[test]
fn an_extension_that_differs_is_listed_wherever_it_stands() {
    let document = "
openapi: 3.1.0
x-a: same
security: [{login: []}]
components: {securitySchemes: {login: {type: oauth2, flows: {password: {tokenUrl: same}}}}}
paths:
  /a:
    x-b: same
    post:
      x-c: same
      parameters: [{name: p, in: query, x-d: same, schema: {x-e: same}}]
      requestBody: {x-f: same, content: {text/plain: {x-g: same, schema: {$ref: '#/$defs/A'}}}}
      responses: {200: {links: {next: {operationId: same}}}}
$defs:
  A:
    properties: {next: {$ref: '#/$defs/A', x-h: same}}
    additionalProperties: {oneOf: [{type: string}, {items: {maxlength: same}}]}";
    for (at, _) in document.match_indices("same") {
        let changed = format!("{}other{}", &document[..at], &document[at + 4..]);
        let report = compare(document, &changed, Ruleset::Wire);
        assert_eq!(kinds(&report), [UnreadChanged], "{changed}");
    }
}

#[test]
fn an_extension_is_listed_once_and_only_for_what_it_says() {
    let object = |value| json!({"properties": {"a": {"x-unit": value}, "b": {"x-unit": value}}});
    request(object("s"), object("ms"), &[UnreadChanged]);
    same(
        json!({"x-unit": "s", "type": "string"}),
        json!({"allOf": [{"type": "string"}], "x-unit": "s"}),
    );
    same(json!({"x-go-name": "A"}), json!({"x-go-name": "B"}));
}

#[test]
fn what_may_travel_and_is_not_understood_is_undecided() {
    request(json!({"type": "int"}), json!({"type": "str"}), &[Undecided]);
    request(json!({"items": "int"}), json!({"items": "str"}), &[Undecided]);
    request(json!({}), json!({"divisibleBy": 2}), &[Undecided]);

    let list_of = |item| {
        let list = json!({"$id": "list", "items": {"$dynamicRef": "#T"}, "$defs": {"t": {"$dynamicAnchor": "T"}}});
        json!({"$id": "own", "$ref": "list", "$defs": {"t": {"$dynamicAnchor": "T", "type": item}, "list": list}})
    };
    assert_eq!(
        kinds(&compare(taking(&list_of("string")), taking(&list_of("integer")), Ruleset::Wire)),
        [Undecided]
    );

    let document = "
openapi: 3.1.0
paths:
  /a/{id:[0-9]+}:
    post:
      requestBody: {content: {multipart/form-data: {encoding: {scan: {headers: {X-A: {required: true}}}}}}}";
    replacing(document, "X-A", "X-B", &[Undecided]);
    replacing(document, "0-9", "0-7", &[Undecided]);
}

#[test]
fn other_hosts_schemes_and_servers_are_listed_once() {
    let paths = "paths: {/a: {get: {}}, /b: {get: {}}}";
    let openapi = format!("openapi: 3.1.0\nservers: [{{url: 'https://a.test/v1'}}]\n{paths}");
    let swagger = format!("swagger: '2.0'\nschemes: [https]\nhost: a.test\nbasePath: /v1\n{paths}");
    assert_eq!(kinds(&compare(&swagger, &openapi, Ruleset::Wire)), []);
    for document in [&openapi, &swagger] {
        replacing(document, "a.test", "b.test", &[UnreadChanged]);
        replacing(document, "https", "http", &[UnreadChanged]);
        replacing(document, "a.test", "A.test", &[]);
    }
    let more = openapi.replace("}]", "}, {url: 'https://a.test/v2'}]");
    assert_eq!(
        compare(&openapi, more, Ruleset::Wire).changes[0].detail,
        "operation now lists `https://a.test/v2` among its servers"
    );
}

#[test]
fn a_keyword_that_is_ignored_beside_a_reference_is_listed_wherever_it_stands() {
    let document = "
openapi: 3.0.3
paths:
  /a:
    post:
      parameters: [{name: p, in: query, schema: {$ref: '#/$defs/Text', maxLength: 77}}]
      requestBody: {content: {application/json: {schema: {$ref: '#/$defs/A', maxProperties: 77}}}}
$defs:
  Text: {type: string}
  Alias: {$ref: '#/$defs/Text', maxLength: 77}
  A:
    properties:
      a: {$ref: '#/$defs/Text', maxLength: 77}
      b: {items: {$ref: '#/$defs/Text', maxLength: 77}}
      c: {oneOf: [{$ref: '#/$defs/Text', maxLength: 77}, {type: integer}]}
      d: {$ref: '#/$defs/Alias'}
      e: {additionalProperties: {$ref: '#/$defs/Text', x-unit: 77}}";
    for (at, _) in document.match_indices("77") {
        let changed = format!("{}5{}", &document[..at], &document[at + 2..]);
        assert_eq!(
            kinds(&compare(document, &changed, Ruleset::Wire)),
            [UnreadChanged],
            "{changed}"
        );
    }
}

#[test]
fn numbers_that_are_the_same_float_are_not_called_the_same() {
    let json = taking(&json!({"title": "1, \"2\"", "example": -1.5, "maximum": 77})).to_string();
    let yaml = format!("# YAML\n{json}");
    for document in [json, yaml] {
        let compared = |old, new| {
            kinds(&compare(document.replace("77", old), document.replace("77", new), Ruleset::Wire))
        };
        assert_eq!(compared("100000000000000000000", "99999999999999999999"), [Undecided]);
        assert_eq!(compared("-9223372036854775808", "-9223372036854775809"), [Undecided]);
        assert_eq!(compared("100000000000000000000", "1.0E+20"), []);
        assert_eq!(compared("100000000000000000001", "1e30"), [RequestConstraintWidened]);
    }
}

#[test]
fn a_discriminator_that_comes_or_goes_is_reported() {
    let union = |tags: [Value; 2], is_told_apart: bool| {
        let branch = |tag: Value, field: &str| json!({"type": "object", "required": ["is", field], "properties": {"is": tag, field: {}}});
        let [cat, dog] = tags;
        let mut union = json!({"oneOf": [branch(cat, "purr"), branch(dog, "bark")]});
        if is_told_apart {
            union["discriminator"] = json!({"propertyName": "is"});
        }
        union
    };
    let free = |is_told_apart| union([json!({}), json!({})], is_told_apart);
    let replied = |old, new| kinds(&compare(returning(&old), returning(&new), Ruleset::Wire));
    assert_eq!(replied(free(true), free(false)), [ResponseConstraintWidened]);
    assert_eq!(replied(free(false), free(true)), [ResponseConstraintNarrowed]);
    request(free(true), free(false), &[RequestConstraintWidened]);
    request(free(false), free(true), &[RequestConstraintNarrowed]);

    let tagged =
        |is_told_apart| union([json!({"const": "a"}), json!({"const": "b"})], is_told_apart);
    request(tagged(true), tagged(false), &[UnreadChanged]);

    let overlapping =
        json!({"oneOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}], "type": "object"});
    let mut told_apart = overlapping.clone();
    told_apart["discriminator"] = json!({"propertyName": "is"});
    request(told_apart, overlapping, &[Undecided]);
}
