//! `qarail explore` on an API of many like collections, which has no defect.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{Method, StatusCode, Uri};
use axum::{Json, Router};
use qarail_testkit::{Programs, Scratch};
use serde_json::{Map, Value, json};

use super::{Case, Cost, serve};

pub(super) const CASES: &[Case] = &[
    ("`explore`: operations, with 100 requests", 500, |programs, size| {
        explore(programs, size / 5, 100, 0)
    }),
    ("`explore`: operations, to the end", 50, |programs, size| {
        explore(programs, size / 5, 1_000_000, 0)
    }),
    ("`explore`: requests", 500, |programs, size| explore(programs, 200, size, 0)),
    ("`explore`: items in each list", 1_000, |programs, size| explore(programs, 4, 200, size)),
];

fn explore(programs: &Programs, collections: usize, requests: usize, items: usize) -> Result<Cost> {
    let scratch = Scratch::empty()?;
    scratch.write("api.json", description(collections).to_string())?;
    let api = Arc::new(Mutex::new(Api { others_items: items, ..Api::default() }));
    let (_runtime, url) = serve(Router::new().fallback(answer).with_state(api))?;

    let requests = requests.to_string();
    let arguments =
        ["explore", &url, "--spec=api.json", "--allow-writes", "--seed=1", "--requests", &requests];
    Cost::of_command(programs, &scratch, &arguments)
}

/// Each collection has five operations.
pub(super) fn description(collections: usize) -> Value {
    let with =
        |schema| json!({"description": "", "content": {"application/json": {"schema": schema}}});
    let name = json!({"type": "string"});
    let body = with(json!({"type": "object", "required": ["name"], "properties": {"name": name}}));
    let item = json!({"type": "object", "properties": {"id": {"type": "integer"}, "name": name}});
    let one = json!({"200": with(item.clone())});
    let list = json!({"200": with(json!({"type": "array", "items": item}))});

    let mut paths = Map::new();
    for collection in 0..collections {
        // The explorer takes a path's words for its nouns, so the number is spelt in letters.
        let digits = collection.to_string().into_bytes();
        let noun: String = digits.iter().map(|digit| char::from(digit - b'0' + b'k')).collect();
        paths.insert(
            format!("/{noun}ks"),
            json!({"get": {"responses": list}, "post": {"requestBody": body, "responses": one}}),
        );
        paths.insert(
            format!("/{noun}ks/{{id}}"),
            json!({
                "parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}],
                "get": {"responses": one},
                "put": {"requestBody": body, "responses": one},
                "delete": {"responses": one},
            }),
        );
    }
    json!({"openapi": "3.1.0", "paths": paths})
}

#[derive(Default)]
struct Api {
    collections: HashMap<String, BTreeMap<usize, Value>>,
    /// How many items each collection starts with.
    others_items: usize,
    made: usize,
}

async fn answer(
    State(api): State<Arc<Mutex<Api>>>,
    method: Method,
    uri: Uri,
    body: Bytes,
) -> Result<Json<Value>, StatusCode> {
    let api = &mut *api.lock().unwrap_or_else(PoisonError::into_inner);
    let mut segments = uri.path().split('/').skip(1);
    let items = api.collections.entry(segments.next().unwrap_or_default().to_owned());
    let others = (0..api.others_items).map(|id| (id, json!({"id": id, "name": format!("n{id}")})));
    let items = items.or_insert_with(|| others.collect());
    let id = match segments.next() {
        Some(id) => {
            id.parse().ok().filter(|id| items.contains_key(id)).ok_or(StatusCode::NOT_FOUND)?
        }
        None if method == Method::POST => {
            api.made += 1;
            api.others_items + api.made
        }
        None => return Ok(Json(items.values().cloned().collect())),
    };
    if method == Method::POST || method == Method::PUT {
        let body: Value = serde_json::from_slice(&body).unwrap_or_default();
        let name = body["name"].as_str().ok_or(StatusCode::BAD_REQUEST)?;
        items.insert(id, json!({"id": id, "name": name}));
    }
    let item = if method == Method::DELETE { items.remove(&id) } else { items.get(&id).cloned() };
    item.map(Json).ok_or(StatusCode::NOT_FOUND)
}
