//! Requests that stay on the target, and responses held to what is expected.
#![cfg(test)]

mod definitions;
mod saved;
mod schema;

use qarail_checks::{
    CannotJudge, Check, Content, Expected, Header, Method, Request, Response, Statuses, Step,
};
use qarail_fault::StopFlag;
use serde_json::{Value, json};

fn step(schema: Value) -> Step {
    let mut expected = Expected::new(Statuses::only(200));
    expected.content.push(Content::new("application/json", schema));
    Step::new(Request::new(Method::Get, "/").unwrap(), vec![expected])
}

fn response(body: &Value) -> Response {
    let mut response = Response::new(200, body.to_string().into_bytes());
    response.headers.insert("content-type".into(), "Application/JSON; charset=utf-8".into());
    response
}

fn messages(step: &Step, response: &Response) -> Vec<String> {
    let observed = step.judge(response).unwrap();
    observed.violations.into_iter().map(|violation| violation.message).collect()
}

#[test]
fn no_path_leads_off_the_target() {
    for path in ["http://a.test/", "//a.test", "@a.test", ":1/", "/\\a.test", "/a/..", "/.%2E/a"] {
        assert!(Request::new(Method::Get, path).is_err(), "{path}");
    }
    for (path, sent) in
        [("a", "/a"), (".a.test", "/.a.test"), ("/a#b\n?c=d e", "/a%23b%0A?c=d%20e")]
    {
        assert_eq!(Request::new(Method::Get, path).unwrap().path_and_query(), sent);
    }
}

#[test]
fn a_stored_check_is_read_back_whole_or_not_at_all() {
    let check = Check::new("GET /", vec![step(json!({"type": "array"}))]);
    assert_eq!(serde_json::from_value::<Check>(json!(check)).unwrap(), check);
    for (pointer, value) in [("/version", json!(2)), ("/steps/0/request/path", json!("//a.test"))] {
        let mut changed = json!(check);
        *changed.pointer_mut(pointer).unwrap() = value;
        assert!(serde_json::from_value::<Check>(changed).is_err(), "{pointer}");
    }
}

#[test]
fn bodies_are_written_as_their_media_type_says() {
    let written = |media_type| {
        let mut request = Request::new(Method::Post, "/").unwrap();
        request
            .set_body(&json!({"a": ["x y", 2]}), media_type)
            .map(|()| request.body().unwrap().to_owned())
    };
    assert_eq!(written("application/problem+json").unwrap(), r#"{"a":["x y",2]}"#);
    assert_eq!(written("application/x-www-form-urlencoded").unwrap(), "a=x+y&a=2");
    assert!(
        written("multipart/form-data").unwrap().ends_with("\"a\"\r\n\r\n2\r\n--qarail-part--\r\n")
    );
    assert!(written("application/xml").is_err());
}

#[test]
fn text_stays_text_in_a_curl_command() {
    let mut request = Request::new(Method::Post, "/it's").unwrap();
    request.set_body(&json!("@'$(a)"), "text/plain").unwrap();
    assert_eq!(
        Step::new(request, Vec::new()).curl("http://shop.test"),
        r"curl -gi -X POST 'http://shop.test/it'\''s' -H 'content-type: text/plain' --data-raw '@'\''$(a)'"
    );
}

#[test]
fn a_union_is_explained_by_the_alternative_that_was_meant() {
    let tagged = |tag, field| json!({"type": "object", "required": [field], "properties": {"kind": {"const": tag}}});
    let pay =
        json!({"oneOf": [tagged("card", "last/4"), tagged("bank", "iban"), {"type": "null"}]});
    let step = step(json!({"properties": {"pay": pay}}));
    for (pay, message) in [
        (json!({"kind": "card"}), "`/pay/last~14`: expected this required property, got nothing"),
        (
            json!({"kind": "cash"}),
            r#"`/pay`: expected a match of one of 3 alternatives, got {"kind":"cash"}"#,
        ),
        (json!(7), "`/pay`: expected object or null, got 7"),
    ] {
        assert_eq!(messages(&step, &response(&json!({"pay": pay}))), [message]);
    }
}

#[test]
fn a_fault_in_every_item_hides_no_other() {
    let step = step(json!({"items": {"required": ["a"], "properties": {"b": {"maxLength": 1}}}}));
    let mut items = vec![json!({}); 500];
    items.push(json!({"a": 1, "b": "b".repeat(300)}));
    let observed = step.judge(&response(&items.into())).unwrap();
    assert_eq!((observed.violation_count, observed.violations.len()), (501, 50));
    assert_eq!(observed.violations[1].actual, "a string of 300 characters");
}

#[test]
fn a_header_is_read_as_its_schema_asks() {
    for (schema, text, is_allowed) in [
        (json!({"type": "integer"}), "12", true),
        (json!({"type": "string"}), "12", true),
        (json!({"type": "array", "items": {"type": "integer"}}), "1, 2", true),
        (json!({"type": "integer"}), "many", false),
        (json!({"type": "integer", "maximum": 9}), "12", false),
        (json!({"maximum": 9, "pattern": "^.$"}), "1", true),
    ] {
        let mut step = step(json!(true));
        let mut response = response(&json!(1));
        step.expect[0].headers.push(Header::new("X-Count", true, schema));
        response.headers.insert("x-count".into(), text.into());
        assert_eq!(messages(&step, &response).is_empty(), is_allowed, "{text}");
    }
}

#[test]
fn a_schema_fetches_nothing() {
    let verdict = step(json!({"$ref": "other.json"})).judge(&response(&json!(1)));
    assert!(matches!(verdict, Err(CannotJudge::Schema { .. })));
}

#[test]
fn a_body_too_deep_to_read_is_not_called_malformed() {
    let mut response = response(&json!(1));
    response.body = ["[".repeat(200), "]".repeat(200)].concat().into_bytes();
    assert!(matches!(step(json!(true)).judge(&response), Err(CannotJudge::TooDeep)));
}

#[test]
fn a_judging_that_is_stopped_has_no_verdict() {
    let stop = StopFlag::default();
    stop.raise();
    for schema in [json!({"items": {"type": "integer"}}), json!({"not": {"items": {}}})] {
        let verdict = step(schema).judge_until(&response(&json!([1, 2])), &stop);
        assert!(matches!(verdict, Err(CannotJudge::Stopped(_))), "{verdict:?}");
    }
}

#[test]
fn values_and_names_that_look_like_keywords_are_left_as_they_are() {
    let value = json!({"items": {"items": {}}});
    let schema = json!({"properties": {"items": {"const": value["items"]}}, "enum": [value]});
    assert_eq!(messages(&step(schema), &response(&value)), [""; 0]);
}
