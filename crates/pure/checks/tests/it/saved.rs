//! Values that go from one response to the next request.

use qarail_checks::{Expected, Method, Request, Response, Saved, Statuses, Step};
use serde_json::{Value, json};

fn saved(value: &Value) -> Saved {
    let mut step = Step::new(Request::new(Method::Get, "/").unwrap(), Vec::new());
    step.save.extend([("v".into(), "/0".into()), ("w".into(), "/1".into())]);
    let mut saved = Saved::default();
    assert!(saved.take(&step, &Response::new(200, b"[]".into())).is_err());
    saved.take(&step, &Response::new(200, json!([value, "other"]).to_string().into())).unwrap();
    saved
}

fn step(path: &str) -> Step {
    let mut request = Request::new(Method::Post, path).unwrap();
    request
        .set_body(&json!({"id": "{{v}}", "note": "of {{v}} and {{x}}"}), "application/json")
        .unwrap();
    let mut expected = Expected::new(Statuses::only(200));
    expected.values.insert("/id".into(), "{{v}}".into());
    Step::new(request, vec![expected])
}

#[test]
fn a_value_keeps_its_type_and_stays_text() {
    let filled = saved(&json!(7)).fill(&step("/a/{{v}}")).unwrap();
    assert_eq!(filled.request.body(), Some(r#"{"id":7,"note":"of 7 and {{x}}"}"#));
    assert_eq!(filled.expect[0].values["/id"], 7);

    let filled = saved(&json!("b/c?\"&{{w}}")).fill(&step("/a/{{v}}?q={{v}}")).unwrap();
    let encoded = "b%2Fc%3F%22%26%7B%7Bw%7D%7D";
    assert_eq!(filled.request.path_and_query(), format!("/a/{encoded}?q={encoded}"));
    assert!(filled.request.body().unwrap().starts_with(r#"{"id":"b/c?\"&{{w}}""#));
}

#[test]
fn a_whole_path_is_followed_only_inside_the_target() {
    let follow = |location: &str| saved(&location.into()).fill(&step("{{v}}"));
    assert_eq!(follow("/a/1?b=2").unwrap().request.path_and_query(), "/a/1?b=2");
    assert!(follow("//other.test/a").is_err() && follow("http://other.test").is_err());
    assert!(saved(&"..".into()).fill(&step("/a/{{v}}")).is_err());
}
