//! A small application for notes, which is correct unless it is given a defect.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Map, Value, json};

pub(super) const SPEC: &str = include_str!("notes.yaml");
pub(super) const TOKENS: [(&str, &str); 2] =
    [("ALICE_TOKEN", "token-of-alice-1234"), ("BOB_TOKEN", "token-of-bob-5678")];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Defect {
    NegativeLimitCrashes,
    EmptyTitleSpoilsList,
    ListHasTextIds,
    StrangerExports,
    StrangerDeletes,
    AnyoneReadsAnyNote,
    SummaryIsNotKept,
    UpdateWipesBody,
    FailedUpdateChangesBody,
    DeletedNoteStays,
    TooManyStarsAreKept,
}

#[derive(Default)]
pub(super) struct Data {
    pub(super) defect: Option<Defect>,
    /// By id, each with its owner.
    pub(super) notes: BTreeMap<u64, (String, Map<String, Value>)>,
    last_id: u64,
    /// Every request, as `GET /path body`.
    pub(super) log: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Notes {
    pub(super) url: String,
    data: Arc<Mutex<Data>>,
}

impl Notes {
    /// Starts it with one note of Alice's.
    pub(super) async fn start(defect: Option<Defect>) -> Result<Self> {
        let data = Arc::default();
        let url =
            super::serve(Router::new().fallback(answer).with_state(Arc::clone(&data))).await?;
        let notes = Self { url, data };
        notes.start_afresh(defect);
        Ok(notes)
    }

    pub(super) fn start_afresh(&self, defect: Option<Defect>) {
        let mut data = self.data();
        *data = Data { defect, ..Data::default() };
        data.create("alice", json!({"title": "Shopping", "body": "milk"}).as_object().unwrap());
    }

    pub(super) fn data(&self) -> MutexGuard<'_, Data> {
        self.data.lock().unwrap()
    }
}

async fn answer(
    data: State<Arc<Mutex<Data>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let mut data = data.lock().unwrap();
    data.log.push(format!("{method} {uri} {body}").trim_end().to_owned());
    let token =
        headers.get("authorization").and_then(|value| value.to_str().ok()).unwrap_or_default();
    let user = ["alice", "bob"]
        .into_iter()
        .find(|user| token.starts_with(&format!("Bearer token-of-{user}-")));
    let fields: Option<Map<String, Value>> = serde_json::from_str(&body).ok();
    let segments: Vec<_> = uri.path().split('/').skip(1).collect();
    match (method.as_str(), &segments[..], user, fields) {
        ("GET", ["openapi.yaml"], ..) => SPEC.into_response(),
        ("GET", ["health"], ..) => StatusCode::NO_CONTENT.into_response(),
        (_, _, None, _) => StatusCode::UNAUTHORIZED.into_response(),
        ("GET", ["me"], Some(user), _) => Json(json!({"username": user})).into_response(),
        ("GET", ["notes"], Some(user), _) => data.list(user, uri.query()),
        ("POST", ["notes"], Some(user), Some(fields)) => data.create(user, &fields),
        ("POST", ["notes"], ..) => StatusCode::UNPROCESSABLE_ENTITY.into_response(),
        (method, ["notes", id, rest @ ..], Some(user), fields) => match id.parse() {
            Ok(id) if data.notes.contains_key(&id) => data.one(method, id, rest, user, fields),
            _ => StatusCode::NOT_FOUND.into_response(),
        },
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

impl Data {
    fn has(&self, defect: Defect) -> bool {
        self.defect == Some(defect)
    }

    fn list(&self, user: &str, query: Option<&str>) -> Response {
        if query == Some("limit=-1") && self.has(Defect::NegativeLimitCrashes) {
            return StatusCode::INTERNAL_SERVER_ERROR.into_response();
        }
        let has_empty_title = self.notes.values().any(|(_, note)| note["title"] == "");
        if has_empty_title && self.has(Defect::EmptyTitleSpoilsList) {
            return StatusCode::INTERNAL_SERVER_ERROR.into_response();
        }
        let mut notes = Vec::new();
        for (id, (_, note)) in self.notes.iter().filter(|(_, (owner, _))| owner == user) {
            let id =
                if self.has(Defect::ListHasTextIds) { json!(id.to_string()) } else { json!(id) };
            notes.push(json!({"id": id, "title": note["title"]}));
        }
        Json(notes).into_response()
    }

    fn create(&mut self, user: &str, fields: &Map<String, Value>) -> Response {
        if !fields.contains_key("title") || !self.are_valid(fields) {
            return StatusCode::UNPROCESSABLE_ENTITY.into_response();
        }
        self.last_id += 1;
        let empty =
            json!({"id": self.last_id, "body": "", "colour": "red", "stars": 0, "summary": ""});
        let mut note = empty.as_object().unwrap().clone();
        note.extend(fields.clone());
        self.notes.insert(self.last_id, (user.to_owned(), note.clone()));
        (StatusCode::CREATED, Json(note)).into_response()
    }

    fn one(
        &mut self,
        method: &str,
        id: u64,
        rest: &[&str],
        user: &str,
        fields: Option<Map<String, Value>>,
    ) -> Response {
        let (owner, note) = self.notes[&id].clone();
        let is_unguarded = match (method, rest) {
            ("GET", ["export"]) => self.has(Defect::StrangerExports),
            ("GET", []) => self.has(Defect::AnyoneReadsAnyNote),
            ("DELETE", []) => self.has(Defect::StrangerDeletes),
            _ => false,
        };
        match (method, rest, fields) {
            _ if owner != user && !is_unguarded => StatusCode::NOT_FOUND.into_response(),
            ("GET", ["export"], _) => {
                format!("{}\n{}", note["title"], note["body"]).into_response()
            }
            ("GET", [], _) => Json(note).into_response(),
            ("PATCH", [], Some(fields)) => self.update(id, fields),
            ("DELETE", [], _) => {
                if !self.has(Defect::DeletedNoteStays) {
                    self.notes.remove(&id);
                }
                StatusCode::NO_CONTENT.into_response()
            }
            _ => StatusCode::UNPROCESSABLE_ENTITY.into_response(),
        }
    }

    fn update(&mut self, id: u64, mut fields: Map<String, Value>) -> Response {
        let is_valid = self.are_valid(&fields);
        match self.defect {
            Some(Defect::FailedUpdateChangesBody) if !is_valid => {
                fields.retain(|name, value| name == "body" && value.is_string());
            }
            _ if !is_valid => fields.clear(),
            Some(Defect::SummaryIsNotKept) => drop(fields.remove("summary")),
            Some(Defect::UpdateWipesBody) => drop(fields.entry("body").or_insert("".into())),
            _ => {}
        }
        let (_, note) = self.notes.get_mut(&id).unwrap();
        note.extend(fields);
        if is_valid {
            Json(note.clone()).into_response()
        } else {
            StatusCode::UNPROCESSABLE_ENTITY.into_response()
        }
    }

    fn are_valid(&self, fields: &Map<String, Value>) -> bool {
        let most_stars = if self.has(Defect::TooManyStarsAreKept) { 9 } else { 5 };
        fields.iter().all(|(name, value)| match name.as_str() {
            "title" => value.as_str().is_some_and(|title| title.chars().count() <= 40),
            "colour" => value == "red" || value == "blue",
            "link" => value.as_str().is_some_and(|link| link.starts_with("http://")),
            "stars" => value.as_u64().is_some_and(|stars| stars <= most_stars),
            _ => value.is_string(),
        })
    }
}
