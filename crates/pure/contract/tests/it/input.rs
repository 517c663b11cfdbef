//! Files as they really come: broken, odd, or built to be expensive.

use qarail_contract::{Kind, Progress, Ruleset, Sources, Spec};
use serde_json::{Value, json};

use crate::{compare, kinds, returning, spec, taking};

const PLAIN: &str = "openapi: 3.1.0\npaths:\n  /café:\n    get:\n      responses: {204: {}}\n";

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    Spec::parse("api.yaml", bytes.as_ref()).unwrap_err().to_string()
}

/// A response of the first of `count` schemas, each made from a reference to the next.
fn chain(count: usize, link: impl Fn(Value) -> Value, last: Value) -> Value {
    let reference = |index| json!({"$ref": format!("#/components/schemas/S{index}")});
    let schemas = (0..count).map(|index| link(reference(index + 1))).chain([last]);
    let mut document = returning(&reference(0));
    document["components"]["schemas"] =
        schemas.enumerate().map(|(index, schema)| (format!("S{index}"), schema)).collect();
    document
}

#[test]
fn what_is_not_a_description_is_refused_with_its_line_and_cause() {
    let refusals = [
        refusal(""),
        refusal("# nothing yet\n---\n"),
        refusal("\n<!DOCTYPE html><title>Sign in</title>"),
        refusal("Unauthorized"),
        refusal(r#"{"detail": "Not Found"}"#),
        refusal("{\"openapi\": \"3.1.0\",\n\"paths\": {\n\"/a\": {\"get"),
        refusal("openapi: 3.1.0\ninfo: {title: t}\n"),
        refusal("openapi: 3.1.0\npaths:\n  /a:\n    get:\n"),
        refusal("openapi: 3.1.0\npaths:\n  /a: {get: \"cut"),
        refusal("openapi: 4.0.0\npaths: {}"),
        refusal(format!("{PLAIN}---\n{PLAIN}")),
        refusal(b"openapi: 3.1.0\npaths: {/caf\xe9: {}}"),
        refusal("openapi: 3.1.0\npaths:\n  /a:\n    $ref: '#/nowhere'"),
        refusal("openapi: 3.1.0\npaths:\n  /a:\n    $ref: 'other.yaml#/a'"),
        refusal("openapi: 3.1.0\npaths:\n  /a: {$ref: '#/paths/~1b'}\n  /b: {$ref: '#/paths/~1a'}"),
        refusal(format!(
            "{:#}",
            returning(&json!({"items": {"$ref": "#/components/schemas/Gone"}}))
        )),
    ];
    insta::assert_snapshot!(refusals.join("\n"));
}

#[test]
fn a_reference_to_mere_text_is_refused() {
    let message = refusal(taking(&json!({"$ref": "#/openapi"})).to_string());
    assert!(message.contains("the target of `#/openapi` is not a map"), "{message}");
}

#[test]
fn a_comment_before_json_is_named() {
    assert!(refusal("// ours\n{}").starts_with("api.yaml:1: invalid JSON: the file starts with a"));
}

#[test]
fn slips_of_the_pen_hide_no_change() {
    let with = |parameter: &str| {
        format!(
            "openapi: 3.0.3\npaths: {{/a: {{get: {{responses: {{204: {{}}}}, parameters: [{{name: p, in: query, {parameter}}}]}}}}}}"
        )
    };
    let after = |parameter| compare(with("schema: {}"), with(parameter), Ruleset::Wire);
    assert_eq!(kinds(&after("required: yes")), [Kind::ParameterRequiredAdded]);
    assert_eq!(kinds(&after("required: No")), []);
    for slip in ["schema: {required: a}", "schema: {type: ~}"] {
        let report = after(slip);
        assert!(report.breaking_count > 0, "{report:#?}");
        assert_eq!(report.warnings.len(), 1, "{report:#?}");
    }
}

#[test]
fn encodings_and_line_ends_make_no_difference() {
    let marked = format!("\u{feff}{}", PLAIN.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    let flow = "{openapi: 3.1.0, paths: {/café: {get: {responses: {204: {}}}}}}";
    for bytes in
        [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), flow.into()]
    {
        let spec = Spec::parse("api.yaml", &bytes).unwrap();
        let operation = &spec.operations()[0];
        assert_eq!((&*operation.path, &*operation.responses[0].status), ("/café", "204"));
    }
}

#[test]
fn a_slightly_invalid_document_is_compared_with_warnings() {
    let old = "
openapi: 3.0.0
paths:
  /a/{id}:
    get:
      summary: one
      summary: two
      security: [{undefined: []}]
      parameters:
        - {name: size, in: query, schema: {type: string, enum: [1, 2], maxLength: many}}
        - {name: when, in: query, schema: {type: datetime}}";
    let report = compare(old, old.replace("[1, 2]", "['1']"), Ruleset::Wire);
    assert_eq!(kinds(&report), [Kind::ParameterTypeNarrowed]);
    insta::assert_snapshot!(spec(old).warnings().join("\n"));
}

#[test]
fn nesting_and_aliases_have_limits() {
    assert!(refusal(format!("{{\"a\": {}", "[".repeat(100_000))).contains("127 levels of nesting"));
    assert!(refusal(format!("a: {}", "[".repeat(100_000))).contains("127 levels of nesting"));
    assert!(refusal("- ".repeat(100_000)).contains("127 levels of nesting"));

    let doubling = (1..60).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    assert!(
        refusal(format!("a0: &a0 [x]\n{}", doubling.collect::<String>()))
            .contains("values from aliases")
    );

    let extending = chain(500, |next| json!({"allOf": [next]}), json!({}));
    assert!(refusal(extending.to_string()).contains("64 levels of schema composition"));
}

#[test]
fn long_chains_and_doubling_graphs_are_compared() {
    let nested =
        |next| json!({"required": ["next"], "properties": {"next": next}, "type": "object"});
    let links: [(usize, &dyn Fn(Value) -> Value); 6] = [
        (3000, &|next| next),
        (3000, &nested),
        (35, &nested),
        (60, &|next| json!({"allOf": [next, next]})),
        (60, &|next| json!({"anyOf": [next, next]})),
        (
            60,
            &|next| json!({"type": "object", "required": ["a", "b"], "properties": {"a": next, "b": next}}),
        ),
    ];
    for (count, link) in links {
        let [old, new] =
            ["integer", "number"].map(|last| chain(count, link, json!({"type": last})));
        assert_eq!(kinds(&compare(old, new, Ruleset::Wire)), [Kind::ResponseTypeWidened]);
    }
}

#[test]
fn unions_that_multiply_still_get_a_verdict() {
    let schema = |limit: u8| {
        let choice = |index| json!({"anyOf": [{"required": [format!("a{index}")]}, {"required": [format!("b{index}")]}]});
        json!({"allOf": Vec::from_iter((0..20).map(choice)), "type": "object", "maxProperties": limit})
    };
    assert_eq!(compare(taking(&schema(50)), taking(&schema(50)), Ruleset::Wire).total, 0);
    assert!(compare(taking(&schema(50)), taking(&schema(45)), Ruleset::Wire).breaking_count > 0);
}

#[test]
fn other_files_are_found_from_a_relative_id() {
    for (id, wanted) in [
        ("schemas/order", "api/schemas/line.yaml"),
        ("schemas/", "api/schemas/line.yaml"),
        ("order", "api/line.yaml"),
        ("api/openapi.json", "api/line.yaml"),
        ("https://shop.test/schemas/order", "api/line.yaml"),
    ] {
        let document = taking(&json!({"$id": id, "items": {"$ref": "line.yaml"}}));
        let sources = Sources::new("api/openapi.json", document.to_string().as_bytes()).unwrap();
        let Progress::Needs(files) = sources.read().unwrap() else { panic!("nothing is wanted") };
        assert_eq!(files[0].name, wanted, "{id}");
    }
}

#[test]
fn an_endless_chain_of_files_is_refused() {
    let root = taking(&json!({"$ref": "0.json"})).to_string();
    let mut sources = Sources::new("openapi.json", root.as_bytes()).unwrap();
    for number in 0..100 {
        assert!(matches!(sources.read(), Ok(Progress::Needs(_))));
        let schema = json!({"items": {"$ref": format!("{}.json", number + 1)}});
        sources.add(&format!("{number}.json"), schema.to_string().as_bytes()).unwrap();
    }
    let error = sources.read().unwrap_err().to_string();
    assert!(error.contains("100 files that each lead to the next"), "{error}");
}
