//! A server of books that keeps the contract in `library.yaml`, until a fault is injected.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, Method, Response, Uri};
use qarail_testkit::Scratch;
use serde_json::{Value, json};
use tokio::task::AbortHandle;

use super::judges::Judges;

pub(super) const SPEC: &str = include_str!("library.yaml");
pub(super) const LIST: &str = "GET /books";
pub(super) const ONE: &str = "GET /books/{id}";
pub(super) const ADD: &str = "POST /books";
/// Answers with a bare array, and needs no login.
pub(super) const BARE: &str = "GET /shelves";

pub(super) const PASSWORD_VARIABLE: &str = "WORD";
const PASSWORD: &str = "a long & winding word";
const TOKEN: &str = "token-of-the-librarian";

/// One way to spoil an answer.
#[derive(Debug, Clone, Copy)]
pub(super) enum Fault {
    /// Puts this JSON at this pointer.
    Set(&'static str, &'static str),
    Remove(&'static str),
    Status(u16),
    /// Sets a header, or with no value removes it.
    Header(&'static str, Option<&'static str>),
    /// Sends this text as the body.
    Text(&'static str),
    /// Sends a body that never ends.
    Endless,
    /// Lets anyone in.
    Open,
}

/// The running server, and a project that has it as its target.
pub(super) struct Library {
    pub(super) project: Scratch,
    shared: Arc<Mutex<Shared>>,
    server: AbortHandle,
}

#[derive(Default)]
struct Shared {
    fault: Option<Fault>,
    /// The query, the header `X-Note` and the body of each request but the logins.
    requests: Vec<String>,
}

impl Library {
    pub(super) async fn start() -> Result<Self> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let config = json!({"target": {
            "environment": {"api_url": format!("http://{}", listener.local_addr()?), "allow_writes": true},
            "auth": {
                "mode": "login", "login_endpoint": "/login", "encoding": "form",
                "username_field": "user", "password_field": "word", "token_path": "session.token",
                "roles": {"clerk": {"username": "ada", "password_env": PASSWORD_VARIABLE}},
            },
        }});
        let project = Scratch::with_config(&config.to_string())?;
        project.write("openapi.yaml", SPEC)?;

        let shared = Arc::default();
        let app = Router::new().fallback(answer).with_state(Arc::clone(&shared));
        let server = tokio::spawn(axum::serve(listener, app).into_future()).abort_handle();
        Ok(Self { project, shared, server })
    }

    pub(super) async fn judges(&self) -> Result<Judges<'_>> {
        Judges::start(&self.project, vec![(PASSWORD_VARIABLE, PASSWORD)]).await
    }

    pub(super) fn inject(&self, fault: Fault) {
        self.shared.lock().unwrap().fault = Some(fault);
    }

    /// What it has been sent since this was last called.
    pub(super) fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.lock().unwrap().requests)
    }

    pub(super) async fn stop(&self) {
        self.server.abort();
        while !self.server.is_finished() {
            tokio::task::yield_now().await;
        }
    }
}

async fn answer(
    State(shared): State<Arc<Mutex<Shared>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response<Body> {
    if uri.path() == "/login" {
        let status = if body == "user=ada&word=a+long+%26+winding+word" { 200 } else { 401 };
        return reply(status, json!({"session": {"token": TOKEN}}), None);
    }
    let mut shared = shared.lock().unwrap();
    shared.requests.push(format!("{:?} {:?} {body}", uri.query(), headers.get("x-note")));
    let fault = shared.fault;

    let bearer = format!("Bearer {TOKEN}");
    let has_token = headers.get("authorization").is_some_and(|value| *value == bearer);
    let is_allowed = has_token || uri.path() == "/shelves" || matches!(fault, Some(Fault::Open));
    if !is_allowed {
        return reply(403, json!({}), None);
    }
    let body: Value = serde_json::from_str(&body).unwrap_or_default();
    let has_title = body["title"].as_str().is_some_and(|title| title.len() >= 3);
    match (method, uri.path()) {
        (_, "/shelves") => reply(200, json!(["poetry"]), fault),
        (Method::GET, "/books") => reply(200, json!({"items": [book(41), book(42)]}), fault),
        (Method::GET, "/books/41") => reply(200, book(41), fault),
        (Method::POST, _) if has_title => reply(201, book(43), fault),
        _ => reply(404, json!({}), None),
    }
}

fn book(id: u32) -> Value {
    let mut book = json!({
        "id": id, "title": "Emma", "isbn": "9780141439587", "price": 7.07, "state": "in",
        "added": "2026-01-01T09:00:00.5+01:00", "note": null, "tags": ["old", "new"],
        "author": {"name": "Austen"}, "place": {"shelf": 3.0}, "undeclared": true,
    });
    book["sequel"] = book.clone();
    book
}

fn reply(mut status: u16, mut value: Value, fault: Option<Fault>) -> Response<Body> {
    let mut headers = vec![("content-type", "application/json; charset=utf-8"), ("x-total", "2")];
    let mut other_body = None;
    match fault {
        Some(Fault::Set(pointer, json)) => {
            if let Some(place) = value.pointer_mut(pointer) {
                *place = serde_json::from_str(json).unwrap();
            }
        }
        Some(Fault::Remove(pointer)) => {
            let (parent, key) = pointer.rsplit_once('/').unwrap();
            if let Some(Value::Object(parent)) = value.pointer_mut(parent) {
                parent.remove(key);
            }
        }
        Some(Fault::Status(other)) => status = other,
        Some(Fault::Header(name, text)) => {
            headers.retain(|(other, _)| *other != name);
            if let Some(text) = text {
                headers.push((name, text));
            }
        }
        Some(Fault::Text(text)) => other_body = Some(text.into()),
        Some(Fault::Endless) => {
            let spaces = futures_util::stream::repeat_with(|| anyhow::Ok(vec![b' '; 1 << 16]));
            other_body = Some(Body::from_stream(spaces));
        }
        Some(Fault::Open) | None => {}
    }

    let mut response = Response::builder().status(status);
    for (name, text) in headers {
        response = response.header(name, text);
    }
    response.body(other_body.unwrap_or_else(|| value.to_string().into())).unwrap()
}
