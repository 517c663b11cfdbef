//! Causes, ids, waivers, narrowing and the formats.

use jiff::civil::date;
use qarail_contract::{Format, Kind, Options, Report, Ruleset, Waiver, diff};
use serde_json::json;

use crate::{compare, kinds, returning, spec};

const OLD: &str = "
openapi: 3.1.0
paths:
  /lists:
    get:
      responses: {200: {content: {application/json: {schema: {items: {$ref: '#/$defs/Item'}}}}}}
  /old:
    get: {x-sunset: 2030-06-30}
  /specials/{id}:
    parameters: [{name: id, in: path}]
    get:
      responses: {200: {content: {application/json: {schema: {$ref: '#/$defs/Special'}}}}}
    put:
      requestBody: {content: {application/json: {schema: {$ref: '#/$defs/Special'}}}}
$defs:
  Special: {allOf: [{$ref: '#/$defs/Item'}, {required: [state]}]}
  Item:
    properties:
      state: {enum: [new]}
      parent: {$ref: '#/$defs/Item'}";

fn new() -> String {
    OLD.replace("[new]", "[new, used]").replace("  /old:\n    get: {x-sunset: 2030-06-30}\n", "")
}

fn report(edit: impl FnOnce(&mut Options<'_>), waivers: &str) -> Report {
    let waivers: Vec<Waiver> = serde_yaml::from_str(waivers).unwrap();
    let mut options = Options::new(Ruleset::Wire);
    options.waivers = &waivers;
    options.today = Some(date(2030, 6, 30));
    edit(&mut options);
    diff(&spec(OLD), &spec(new()), &options).unwrap()
}

fn whole() -> Report {
    report(|_| (), "[]")
}

#[test]
fn a_shared_change_is_listed_once_for_each_direction_by_its_shortest_route() {
    let report = whole();
    assert_eq!(
        kinds(&report),
        [Kind::EndpointRemoved, Kind::ResponseEnumWidened, Kind::RequestTypeWidened]
    );
    let change = &report.changes[1];
    assert_eq!((&*change.path, change.field.as_deref()), ("/specials/{id}", Some("state")));
    assert_eq!(change.affects, ["GET /lists", "GET /specials/{id}"]);
    assert_eq!(
        [&change.location.old, &change.location.new].map(|at| at.as_ref().unwrap().line),
        [19, 17]
    );
}

#[test]
fn only_the_first_fifty_operations_are_named() {
    let document = |name| {
        let item = returning(&json!({"$ref": "#/$defs/Shared"}))["paths"]["/a"].take();
        let paths: serde_json::Value =
            (0..150).map(|index| (format!("/{index}"), item.clone())).collect();
        json!({"openapi": "3.1.0", "paths": paths, "$defs": {"Shared": {"type": name}}})
    };
    let report = compare(document("string"), document("object"), Ruleset::Wire);
    assert_eq!(
        (report.total, report.changes[0].affected_count, report.changes[0].affects.len()),
        (1, 150, 50)
    );
}

#[test]
fn an_id_survives_moved_lines_and_narrowing() {
    let id = &whole().changes[1].id;
    assert_eq!(
        &compare(format!("\n\n{OLD}"), new().replace("Item", "Thing"), Ruleset::Wire).changes[1].id,
        id
    );

    let narrowed = report(|options| options.endpoint = Some("get /lists"), "[]");
    let [change] = &narrowed.changes[..] else { panic!("{narrowed:#?}") };
    assert_eq!((&change.id, change.field.as_deref()), (id, Some("[].state")));
    assert_eq!(change.witness.as_ref().unwrap().value, json!([{"state": "used"}]));
    assert_eq!(report(|options| options.endpoint = Some("/specials/{key}"), "[]").total, 2);
}

#[test]
fn a_sunset_excuses_a_removal_from_the_day_after() {
    let later = report(|options| options.today = Some(date(2030, 7, 1)), "[]");
    assert!(kinds(&later).contains(&Kind::EndpointRetired), "{later:#?}");
    assert_eq!(later.breaking_count, 1);
}

#[test]
fn waivers_hold_until_they_expire_and_stale_ones_are_named() {
    let waivers = format!(
        "[{{id: {}, reason: agreed, expires: 2030-06-30}}, {{kind: endpoint_removed, path: /old, reason: unused}}]",
        whole().changes[1].id
    );
    let waived = report(|_| (), &waivers);
    assert_eq!((waived.total, waived.breaking_count, waived.waived_count), (3, 0, 2));
    assert!(waived.warnings.is_empty());

    let later = report(|options| options.today = Some(date(2030, 7, 1)), &waivers);
    assert_eq!((later.breaking_count, later.waived_count), (1, 0));
    assert!(later.warnings[0].ends_with("it expired on 2030-06-30"));
    assert_eq!(
        later.warnings[1],
        "stale waiver `endpoint_removed on /old`: it matches no breaking change"
    );
}

#[test]
fn a_change_is_waived_only_if_it_is_for_every_operation_that_it_reaches() {
    let change = whole()
        .changes
        .into_iter()
        .find(|change| change.breaking && change.affected_count > 1)
        .unwrap();
    let waiver = |name: &String| format!("{{kind: {}, path: '{name}', reason: r}}", change.kind);
    for name in &change.affects {
        let partly = report(|_| (), &format!("[{}]", waiver(name)));
        assert_eq!(partly.waived_count, 0);
        assert!(partly.warnings[0].contains("is not enough"), "{:?}", partly.warnings);
    }
    let each: Vec<_> = change.affects.iter().map(waiver).collect();
    let wholly = report(|_| (), &format!("[{}]", each.join(",")));
    assert_eq!((wholly.waived_count, wholly.warnings.len()), (1, 0));
}

#[test]
fn a_waiver_on_a_reached_path_gets_its_hint_however_many_are_reached() {
    let document = |states: &[&str]| {
        let body = json!({"content": {"application/json": {"schema": {"$ref": "#/$defs/State"}}}});
        let mut document = json!({"openapi": "3.1.0", "$defs": {"State": {"enum": states}}});
        for number in 10..70 {
            document["paths"][format!("/{number}")] = json!({"get": {"responses": {"200": body}}});
        }
        spec(document)
    };
    let waivers: Vec<Waiver> =
        serde_yaml::from_str("[{kind: response_enum_widened, path: /69, reason: r}]").unwrap();
    let mut options = Options::new(Ruleset::Wire);
    options.waivers = &waivers;

    let report = diff(&document(&["new"]), &document(&["new", "used"]), &options).unwrap();
    assert_eq!(report.changes[0].affected_count, 60);
    assert!(report.warnings[0].contains("also reaches `GET /10`"), "{:?}", report.warnings);
}

#[test]
fn a_backtick_in_a_value_does_not_end_its_quotation() {
    let [old, new] =
        [json!(["a"]), json!(["a", "b`c"])].map(|values| returning(&json!({"enum": values})));
    assert!(compare(old, new, Ruleset::Wire).changes[0].detail.ends_with(r#"`"b\u0060c"`"#));
}

#[test]
fn each_format_shows_each_verdict() {
    let report = report(
        |_| (),
        "[{kind: endpoint_removed, path: /old, reason: unused}, {id: gone, reason: r}]",
    );
    for format in [Format::Text, Format::Markdown, Format::Github, Format::Junit] {
        insta::assert_snapshot!(format!("{format:?}").to_lowercase(), report.display(format));
    }
    insta::assert_snapshot!("json", serde_json::to_string_pretty(&report).unwrap());
    let page = report.display(Format::Html).to_string();
    insta::assert_snapshot!(
        "html",
        page[page.find("<header>").unwrap()..page.find("<script>").unwrap()]
    );
}

#[test]
fn a_documents_text_stays_text() {
    let name = "`<img src=x>\n::error::\u{1b}[2J`` <b> [a](b)\"";
    let [old, new] = [json!({name: {"const": name}}), json!({name: {"const": 1}})]
        .map(|properties| returning(&json!({"properties": properties})));
    let report = compare(old, new, Ruleset::Declared);
    for format in [Format::Text, Format::Markdown, Format::Github, Format::Junit, Format::Html] {
        let text = report.display(format).to_string();
        assert!(!text.contains('\u{1b}'), "{text}");
        assert!(!text.contains("\n::error::"), "{text}");
    }
    for format in [Format::Junit, Format::Html] {
        assert!(!report.display(format).to_string().contains("<img"));
    }
    let mut html = String::new();
    let markdown = report.display(Format::Markdown).to_string();
    for event in pulldown_cmark::Parser::new(&markdown) {
        assert!(
            !matches!(event, pulldown_cmark::Event::Start(pulldown_cmark::Tag::Link { .. })),
            "{markdown}"
        );
        if let pulldown_cmark::Event::Html(tag) | pulldown_cmark::Event::InlineHtml(tag) = event {
            html += &tag;
        }
    }
    assert!(!html.contains("<img"), "{markdown}");
    assert!(!html.contains("<b>"), "{markdown}");
}

#[test]
fn additive_breaks_are_set_apart_and_can_be_accepted() {
    let closed =
        |properties| returning(&json!({"properties": properties, "additionalProperties": false}));
    let old = spec(closed(json!({"a": {"enum": [1]}, "b": {"enum": [1]}, "c": {"maximum": 1}})));
    let new = spec(closed(
        json!({"a": {"enum": [1, 2]}, "b": {"enum": [2]}, "c": {"maximum": 2}, "d": {}}),
    ));
    let mut options = Options::new(Ruleset::Wire);
    let report = diff(&old, &new, &options).unwrap();
    let fields: Vec<_> =
        report.changes.iter().map(|it| (it.field.as_deref().unwrap(), it.additive)).collect();
    assert_eq!(fields, [("b", false), ("c", false), ("a", true), ("d", true)]);
    assert_eq!((report.breaking_count, report.additive_count), (4, 2));

    options.accept_additive = true;
    let report = diff(&old, &new, &options).unwrap();
    assert_eq!((report.breaking_count, report.additive_count, report.waived_count), (2, 0, 2));
}
