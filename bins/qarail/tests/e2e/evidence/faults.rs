//! Each fault fails both judges, and is the one violation that the live check reports.

use anyhow::Result;
use serde_json::json;

use super::judges::Verdict;
use super::library::Fault::{self, Header, Open, Remove, Set, Status, Text};
use super::library::{ADD, BARE, LIST, Library, ONE};

/// Makes a test of each row, which holds the arguments of [`check_is_caught`].
macro_rules! faults {
    ($($name:ident: $endpoint:expr, $fault:expr => $kind:literal at $pointer:literal;)+) => {$(
        #[tokio::test]
        async fn $name() -> Result<()> {
            check_is_caught($endpoint, $fault, $kind, $pointer).await
        }
    )+};
}

faults! {
    a_required_field_is_missing: ONE, Remove("/title") => "required" at "/title";
    a_nested_field_is_missing: ONE, Remove("/author/name") => "required" at "/author/name";
    a_later_item_lacks_a_field: LIST, Remove("/items/1/id") => "required" at "/items/1/id";
    a_recursive_schema_is_broken: ONE, Remove("/sequel/id") => "required" at "/sequel/id";
    a_string_for_an_integer: ONE, Set("/id", r#""41""#) => "type" at "/id";
    true_for_an_integer: ONE, Set("/id", "true") => "type" at "/id";
    a_fraction_for_an_integer: ONE, Set("/id", "41.5") => "type" at "/id";
    null_where_none_is_allowed: ONE, Set("/title", "null") => "type" at "/title";
    a_nullable_of_the_wrong_type: ONE, Set("/note", "0") => "type" at "/note";
    an_array_item_of_the_wrong_type: ONE, Set("/tags/1", "7") => "type" at "/tags/1";
    a_bare_array_for_a_page: LIST, Set("", "[]") => "type" at "";
    a_page_for_a_bare_array: BARE, Set("", r#"{"items": []}"#) => "type" at "";
    a_bad_item_in_a_bare_array: BARE, Set("/0", "1") => "type" at "/0";
    a_value_outside_its_enum: ONE, Set("/state", r#""lost""#) => "enum" at "/state";
    no_alternative_of_a_union: ONE, Set("/place", r#"{"shelf": "3"}"#) => "oneOf" at "/place";
    two_alternatives_of_a_union:
        ONE, Set("/place", r#"{"shelf": 3, "reader": ""}"#) => "oneOf" at "/place";
    a_forbidden_property:
        ONE, Set("/author", r#"{"name": "", "pay": 1}"#) => "additionalProperties" at "/author/pay";
    a_number_below_its_minimum: ONE, Set("/id", "0") => "minimum" at "/id";
    a_string_that_is_too_long:
        ONE, Set("/title", r#""Sense and Sensibility""#) => "maxLength" at "/title";
    a_broken_pattern: ONE, Set("/isbn", r#""9780141439587\n""#) => "pattern" at "/isbn";
    a_broken_format: ONE, Set("/added", r#""2026-02-30T09:00:00Z""#) => "format" at "/added";
    a_repeated_item: ONE, Set("/tags/1", r#""old""#) => "uniqueItems" at "/tags";
    a_bad_answer_to_a_write: ADD, Remove("/state") => "required" at "/state";
    the_wrong_success_status: ADD, Status(200) => "status" at "";
    a_crash: LIST, Status(500) => "status" at "";
    the_wrong_content_type: LIST, Header("content-type", Some("text/html")) => "content_type" at "";
    a_body_that_is_not_json: LIST, Text(r#"{"items": NaN}"#) => "json" at "";
    a_required_header_is_missing: LIST, Header("x-total", None) => "header" at "";
    a_header_of_the_wrong_type: LIST, Header("x-total", Some("two")) => "header" at "";
    an_anonymous_call_is_let_in: LIST, Open => "auth" at "";
}

#[tokio::test]
async fn a_correct_page_passes() -> Result<()> {
    check_passes(LIST).await
}

#[tokio::test]
async fn a_correct_item_passes() -> Result<()> {
    check_passes(ONE).await
}

#[tokio::test]
async fn a_correct_answer_to_a_write_passes() -> Result<()> {
    check_passes(ADD).await
}

#[tokio::test]
async fn a_correct_bare_array_passes() -> Result<()> {
    check_passes(BARE).await
}

async fn check_is_caught(endpoint: &str, fault: Fault, kind: &str, pointer: &str) -> Result<()> {
    let library = Library::start().await?;
    let judges = library.judges().await?;
    let operation = json!({"endpoint": endpoint});
    let test = judges.generate(&operation).await?;
    library.inject(fault);

    let check = judges.check(&operation).await?;
    assert_eq!(check["conforms"], false, "{check:#}");
    assert_eq!(check["violation_count"], 1, "{check:#}");
    assert_eq!(check["violations"][0]["kind"], kind, "{check:#}");
    assert_eq!(check["violations"][0]["pointer"], pointer, "{check:#}");
    judges.pytest(&test, Verdict::Fails).await?;
    Ok(())
}

async fn check_passes(endpoint: &str) -> Result<()> {
    let library = Library::start().await?;
    let judges = library.judges().await?;
    let operation = json!({"endpoint": endpoint});
    let test = judges.generate(&operation).await?;

    let check = judges.check(&operation).await?;
    assert_eq!(check["conforms"], true, "{check:#}");
    judges.pytest(&test, Verdict::Passes).await?;
    Ok(())
}
