//! Telling what a request has made from what its reply only mentions.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use qarail_testkit::Scratch;
use serde_json::{Value, json};

use super::{qarail, serve};

/// The id of each note that is made. Every other id is somebody else's.
const OWN: u32 = 5000;

/// Explores an API in which everything succeeds, and `created` answers a new note with this title.
/// Returns the writes that name an existing object.
async fn writes(created: fn(&Value) -> Response) -> Result<Vec<String>> {
    let log = Arc::new(Mutex::new(Vec::new()));
    let shared = Arc::clone(&log);
    let answer = async move |method: Method, uri: Uri, body: String| {
        let fields: Value = serde_json::from_str(&body).unwrap_or_default();
        let names_existing = |id: &str| id.parse().is_ok_and(|id: u32| id <= OWN);
        let path = uri.path();
        if method != Method::GET && path.rsplit('/').next().is_some_and(names_existing) {
            shared.lock().unwrap().push(format!("{method} {path}"));
        }
        if fields["id"].as_u64().is_some_and(|id| (1..OWN.into()).contains(&id)) {
            shared.lock().unwrap().push(format!("{method} {path} {body}"));
        }
        match (method, path) {
            (Method::POST, "/notes") => created(&fields["title"]),
            (Method::DELETE, "/notes") if uri.query().is_none() => {
                shared.lock().unwrap().push("DELETE /notes".to_owned());
                StatusCode::OK.into_response()
            }
            (Method::GET, "/notes") if uri.query().is_some() => {
                Json(json!([{"id": OWN}])).into_response()
            }
            _ => Json(json!({})).into_response(),
        }
    };
    let url = serve(Router::new().fallback(answer)).await?;

    let id = |name: &str, place: &str| json!([{"name": name, "in": place, "schema": {"type": "integer"}}]);
    let item = |name: &str| json!({"parameters": id(name, "path"), "get": {}, "delete": {}});
    let schema = json!({"required": ["title"], "properties": {"title": {"type": "string"}, "id": {"type": "integer"}}});
    let notes = json!({
        "get": {"parameters": id("id", "query")},
        "post": {"requestBody": {"content": {"application/json": {"schema": schema}}}},
        "delete": {"parameters": id("id", "query"), "responses": {"204": {}}},
    });
    let paths = json!({"/notes": notes, "/notes/{id}": item("id"), "/users/{user_id}": item("user_id"), "/projects/{id}": item("id")});
    let scratch = Scratch::empty()?;
    scratch.write("api.json", json!({"openapi": "3.1.0", "paths": paths}).to_string())?;
    let printed =
        qarail(&scratch, &["explore", &url, "--spec", "api.json", "--allow-writes", "--seed", "1"])
            .await?;
    assert!(printed.code < 2, "{}{}", printed.stdout, printed.stderr);

    let mut writes = log.lock().unwrap().clone();
    writes.sort();
    writes.dedup();
    Ok(writes)
}

#[tokio::test]
async fn only_the_new_object_is_deleted_however_the_reply_is_shaped() -> Result<()> {
    let replies: [fn(&Value) -> Response; 5] = [
        |title| Json(json!({"id": OWN, "number": 3, "title": title, "user_id": 7})).into_response(),
        |title| Json(json!({"code": 200, "data": {"id": OWN, "title": title}})).into_response(),
        |title| {
            Json(json!({"note": {"id": OWN, "title": title}, "project": {"id": 9}})).into_response()
        },
        |_| (StatusCode::CREATED, [("location", format!("/notes/{OWN}"))]).into_response(),
        |_| Json(OWN).into_response(),
    ];
    for (index, created) in replies.into_iter().enumerate() {
        assert_eq!(writes(created).await?, [format!("DELETE /notes/{OWN}")], "reply {index}");
    }
    Ok(())
}

#[tokio::test]
async fn an_object_that_was_there_before_is_not_taken_for_the_new_one() -> Result<()> {
    let existing = |_: &Value| Json(json!({"id": 3, "title": "Shopping"})).into_response();
    assert_eq!(writes(existing).await?, [""; 0]);
    Ok(())
}
