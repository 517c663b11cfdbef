use qarail_checks::{Check, Content, Expected, Method, Request, Statuses, Step};
use qarail_proof::{CheckFile, Conditions};
use serde_json::json;

const BY_HAND: &str = "\
version: 1
title: Order 2
steps:
  - method: get
    path: /orders/2
    expect: [{status: 200-299, values: {/total: 4100}}]
";

#[test]
fn a_check_is_the_same_after_it_is_written_and_read() {
    let mut create = Request::new(Method::Post, "/orders?note=a%20b&note=%26").unwrap();
    create.set_body(&json!({"text": "yes: no\n# 1", "count": 2}), "application/json").unwrap();
    let mut create = Step::new(create, vec![Expected::new(Statuses { min: 200, max: 299 })]);
    create.role = Some("admin".into());
    create.sets_up = true;
    create.save.insert("id".into(), "/id".into());
    create.inconclusive.insert(404, "a guess".into());
    let mut expected = Expected::new(Statuses::only(200));
    expected.values.insert("/paid".into(), json!("no"));
    expected.content.push(Content::new("application/json", json!({"required": ["null"]})));
    let read =
        Step::new(Request::new(Method::Get, "/orders/{{id}}?q={{id}}").unwrap(), vec![expected]);

    let mut conditions = Conditions::default();
    conditions.commit = Some("3f1c".into());
    conditions.earlier_fixtures = vec!["default".into()];
    conditions.fixture = Some("sale".into());
    conditions.flags.insert("on".into(), json!(true));
    let file = CheckFile::new(Check::new("POST /orders", vec![create, read]), &conditions);

    let text = file.to_yaml().unwrap();
    assert_eq!(CheckFile::parse(text.as_bytes()).unwrap(), file, "{text}");
    assert!(!text.contains("3f1c"), "{text}");
    assert_eq!(file.path_for("QA-1", 0), "qa/checks/qa-1-post-orders.yaml");
    assert_eq!(file.path_for("../QA-1", 1), "qa/checks/qa-1-post-orders-2.yaml");
}

#[test]
fn a_file_reads_the_same_however_it_is_saved() {
    let clean = CheckFile::parse(BY_HAND.as_bytes()).unwrap();
    assert_eq!(clean.check.steps[0].expect[0].status, Statuses { min: 200, max: 299 });

    let windows = format!("\u{feff}{}", BY_HAND.replace('\n', "\r\n"));
    let utf_16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.as_bytes(), &utf_16] {
        assert_eq!(CheckFile::parse(bytes).unwrap(), clean);
    }
}

#[test]
fn a_mistake_is_named_and_never_weakens_the_check() {
    for (right, wrong, cause) in [
        ("values", "value", "unknown field `value`"),
        ("200-299", "2xx", "neither a status"),
        ("[{status: 200-299, values: {/total: 4100}}]", "[]", "step 1 expects nothing"),
        ("/orders/2", "//other.test/orders", "not a path inside the target"),
        ("method: get", "headers: {Host: other.test}\n    method: get", "set by qarail alone"),
        ("version: 1", "version: 2", "format 2"),
    ] {
        let error = CheckFile::parse(BY_HAND.replace(right, wrong).as_bytes()).unwrap_err();
        assert!(error.to_string().contains(cause), "{wrong}: {error}");
    }
}
