//! XML names, and what the engine does not interpret.

use qarail_contract::Kind::*;
use qarail_contract::Ruleset;
use serde_json::json;

use crate::{compare, kinds, replacing, request, same, taking};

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
