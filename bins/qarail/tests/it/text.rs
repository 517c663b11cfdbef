//! Other people's text stays text, in a terminal and on a forge.

use anyhow::Result;
use axum::routing::get;
use axum::{Json, Router};
use pulldown_cmark::{Event, Parser};
use qarail_testkit::Scratch;
use regex::Regex;
use serde_json::{Value, json};

use crate::project::{call, qarail, with_files};

/// It sets the window's title, hides text, goes back over the line, and reverses what follows.
const STEERING: &str = "a\u{1b}]0;b\u{7}\u{1b}[8m\u{9b}2J\r\u{8}\u{202e}\u{2066}z";

pub(crate) const TRIGGERS: &str =
    "/close @ada #1 !2 GH-3 `fixes #4` Implements SHOP-5, closes issue a/b#6\n/merge";

#[track_caller]
fn assert_harmless(printed: &str) {
    let steers = |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{202e}' | '\u{2066}');
    assert!(!printed.contains(steers), "{printed:?}");
    assert!(printed.contains("202e"), "the text is not shown: {printed}");
}

fn description(schema: Value) -> Value {
    let response = json!({"description": "", "content": {"application/json": {"schema": schema}}});
    json!({"openapi": "3.1.0", "paths": {"/rooms": {"get": {"responses": {"200": response}}}}})
}

/// A project in which `old.json` has a property of this `name`, and `new.json` has not.
fn removal_of(name: &str) -> Result<Scratch> {
    let old = description(json!({"properties": {name: {"type": "string"}}, "required": [name]}));
    let new = description(json!({"properties": {}}));
    with_files(&[("old.json", &old.to_string()), ("new.json", &new.to_string())])
}

#[test]
fn a_document_cannot_steer_the_terminal() -> Result<()> {
    let scratch = removal_of(STEERING)?;
    for format in ["text", "json", "markdown", "github", "junit", "html"] {
        let (code, printed) =
            qarail(&scratch, &format!("diff old.json new.json --format {format}"))?;
        assert_eq!(code, 1, "{printed}");
        assert_harmless(&printed);
    }

    scratch.write("new.json", description(json!({"$ref": format!("#/{STEERING}")})).to_string())?;
    let (code, printed) = qarail(&scratch, "diff old.json new.json")?;
    assert_eq!(code, 2, "{printed}");
    assert_harmless(&printed);
    Ok(())
}

#[test]
fn colours_are_kept_where_they_are_wanted() -> Result<()> {
    let scratch = removal_of("size")?;
    let mut diff = scratch.command(env!("CARGO_BIN_EXE_qarail"));
    let output = diff.args(["diff", "old.json", "new.json"]).env("CLICOLOR_FORCE", "1").output()?;
    let printed = String::from_utf8(output.stdout)?;
    assert_contains!(printed, "\u{1b}[31mbreaking");
    assert_lacks!(printed, "\\u001b");
    Ok(())
}

#[tokio::test]
async fn an_agent_cannot_steer_the_terminal_and_json_keeps_its_value() -> Result<()> {
    let scratch = Scratch::empty()?;
    scratch.write("a.txt", STEERING)?;
    scratch.publish()?;
    let name = "fix/\u{9b}2J\u{202e}";
    call(&scratch, "SOLO", "switch_branch", json!({"name": name})).await.unwrap_err();
    for arguments in ["ledger", "ledger --json"] {
        assert_harmless(&qarail(&scratch, arguments)?.1);
    }

    let mut server = scratch.command(env!("CARGO_BIN_EXE_qarail-vcs-mcp"));
    let output = server.args(["call", "read_file", r#"{"path": "a.txt"}"#]).output()?;
    let printed = String::from_utf8(output.stdout)?;
    assert_harmless(&printed);
    assert_eq!(serde_json::from_str::<Value>(&printed)?["content"], STEERING);
    Ok(())
}

#[test]
fn a_log_line_and_a_usage_error_cannot_steer_the_terminal() -> Result<()> {
    let scratch = Scratch::with_config("\"\\x9b2J\\u202e\": 1")?;
    let output = scratch.command(env!("CARGO_BIN_EXE_qarail-vcs-mcp")).output()?;
    assert_harmless(&String::from_utf8(output.stderr)?);

    let (code, printed) = qarail(&scratch, STEERING)?;
    assert_eq!(code, 2);
    assert_harmless(&printed);
    Ok(())
}

/// Holds `printed` to what the three forges act on.
#[track_caller]
pub(crate) fn assert_inert(printed: &str) {
    assert_contains!(printed, "SHOP-5");
    let in_source = r"(?im)^\s*/[a-z]|\b(clos|fix|resolv|implement)\w*:? +(issues? +)?\S*[#!-]\d";
    let found = Regex::new(in_source).unwrap().find(printed);
    assert!(found.is_none(), "{found:?} in {printed}");

    let mut prose = String::new();
    for event in Parser::new(printed) {
        match event {
            Event::Text(text) => prose += &text,
            _ => prose += " ",
        }
    }
    let found = Regex::new(r"@[a-z]|([#!]|GH-)\d").unwrap().find(&prose);
    assert!(found.is_none(), "{found:?} in {printed}");
}

#[test]
fn a_diff_sets_nothing_off_on_a_forge() -> Result<()> {
    // A backtick before the name turns the report's code into prose, and its prose into code.
    for name in [TRIGGERS.to_owned(), format!("`{TRIGGERS}")] {
        let scratch = removal_of(&name)?;
        for format in ["markdown", "github"] {
            assert_inert(
                &qarail(&scratch, &format!("diff old.json new.json --format {format}"))?.1,
            );
        }
    }
    Ok(())
}

#[tokio::test]
async fn an_exploration_sets_nothing_off_on_a_forge() -> Result<()> {
    let mut document = description(json!({"type": "object", "required": [TRIGGERS]}));
    document["info"] = json!({"title": "Rooms", "version": "1"});
    let app = Router::new()
        .route("/openapi.json", get(Json(document)))
        .route("/rooms", get(Json(json!({}))));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let arguments = format!("explore http://{} --format markdown", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, app).into_future());

    let explore = move || qarail(&Scratch::empty()?, &arguments);
    let (code, printed) = tokio::task::spawn_blocking(explore).await??;
    assert_eq!(code, 1, "{printed}");
    assert_inert(&printed);
    Ok(())
}

#[test]
fn a_command_quotes_only_a_part_of_a_long_input() -> Result<()> {
    let step = format!("{{method: get, path: /, expect: [{{status: {}}}]}}", "x".repeat(100_000));
    let check = format!("{{version: 1, title: a, steps: [{step}]}}");
    let (code, printed) = qarail(&with_files(&[("check.yaml", &check)])?, "replay check.yaml")?;
    assert_eq!(code, 2, "{printed}");
    assert!(printed.len() < 3_000 && printed.contains("is neither a status"), "{printed}");
    Ok(())
}
