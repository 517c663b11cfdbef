//! A library that keeps the contract in `library.yaml`, until a fault is injected.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, Method, Response, Uri};
use serde_json::{Value, json};

pub(super) const SPEC: &str = include_str!("library.yaml");
pub(super) const PASSWORD: &str = "a long & winding word";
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

type Injected = Arc<Mutex<Option<Fault>>>;

pub(super) struct Library {
    pub(super) url: String,
    injected: Injected,
    server: tokio::task::JoinHandle<std::io::Result<()>>,
    /// The query, the header `X-Note` and the body of each request.
    heard: Arc<Mutex<Vec<String>>>,
}

impl Library {
    pub(super) async fn start() -> Result<Self> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let (injected, heard) = Default::default();
        let app =
            Router::new().fallback(answer).with_state((Arc::clone(&injected), Arc::clone(&heard)));
        Ok(Self {
            url,
            injected,
            heard,
            server: tokio::spawn(axum::serve(listener, app).into_future()),
        })
    }

    pub(super) fn inject(&self, fault: Option<Fault>) {
        *self.injected.lock().unwrap_or_else(PoisonError::into_inner) = fault;
    }

    /// What it has been sent since this was last asked, apart from logins.
    pub(super) fn take_heard(&self) -> Vec<String> {
        std::mem::take(&mut self.heard.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) async fn stop(self) {
        self.server.abort();
        let _ = self.server.await;
    }
}

async fn answer(
    State((injected, heard)): State<(Injected, Arc<Mutex<Vec<String>>>)>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response<Body> {
    if uri.path() == "/login" {
        let is_right = body == "user=ada&word=a+long+%26+winding+word";
        return reply(if is_right { 200 } else { 401 }, json!({"session": {"token": TOKEN}}), None);
    }
    let note = format!("{:?} {:?} {body}", uri.query(), headers.get("x-note"));
    heard.lock().unwrap_or_else(PoisonError::into_inner).push(note);

    let fault = *injected.lock().unwrap_or_else(PoisonError::into_inner);
    let has_token = headers.get("authorization").is_some_and(|it| *it == format!("Bearer {TOKEN}"));
    let title = serde_json::from_str(&body).unwrap_or(Value::Null)["title"].take();
    match (method, uri.path()) {
        (_, "/shelves") => reply(200, json!(["poetry"]), fault),
        _ if !has_token && !matches!(fault, Some(Fault::Open)) => reply(403, json!({}), None),
        (Method::GET, "/books") => reply(200, json!({"items": [book(41), book(42)]}), fault),
        (Method::GET, "/books/41") => reply(200, book(41), fault),
        (Method::POST, _) if title.as_str().is_some_and(|it| it.len() >= 3) => {
            reply(201, book(43), fault)
        }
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
    let mut body = None;
    match fault {
        Some(Fault::Set(pointer, json)) => {
            if let Some(place) = value.pointer_mut(pointer) {
                *place = serde_json::from_str(json).unwrap_or_default();
            }
        }
        Some(Fault::Remove(pointer)) => {
            let (parent, key) = pointer.rsplit_once('/').unwrap_or_default();
            value.pointer_mut(parent).and_then(Value::as_object_mut).map(|it| it.remove(key));
        }
        Some(Fault::Status(other)) => status = other,
        Some(Fault::Header(name, text)) => {
            headers.retain(|(other, _)| *other != name);
            headers.extend(text.map(|text| (name, text)));
        }
        Some(Fault::Text(text)) => body = Some(text.into()),
        Some(Fault::Endless) => {
            let spaces = futures_util::stream::repeat_with(|| anyhow::Ok(vec![b' '; 1 << 16]));
            body = Some(Body::from_stream(spaces));
        }
        Some(Fault::Open) | None => {}
    }
    let response =
        headers.into_iter().fold(Response::builder(), |it, (name, text)| it.header(name, text));
    response
        .status(status)
        .body(body.unwrap_or_else(|| value.to_string().into()))
        .unwrap_or_default()
}
