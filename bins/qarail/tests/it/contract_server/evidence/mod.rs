//! `check_contract`, `generate_contract_test` and `find_consumers`. Generated tests are run by
//! `cargo xtask e2e`, which has Python.

mod check;
mod consumers;
mod generate;

use std::io::Write;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Json, Router};
use flate2::Compression;
use flate2::write::GzEncoder;
use qarail_testkit::{Client, Scratch};
use serde_json::{Value, json};

const PASSWORD: &str = "open sesame 1";
const TOKEN: &str = "token-of-the-admin";

const SPEC: &str = r##"
openapi: 3.0.3
servers: [{url: /v1}]
security: [{bearer: []}]
paths:
  /health:
    get: {security: [], responses: {'204': {description: Up.}}}
  /rooms:
    get:
      operationId: listRooms
      responses:
        '200':
          description: A page.
          content:
            application/json:
              schema:
                required: [rooms]
                properties: {rooms: {type: array, items: {$ref: '#/components/schemas/Room'}}}
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [beds], properties: {beds: {type: integer, minimum: 2}}}
      responses: {'201': {$ref: '#/components/responses/Room'}}
  /rooms/{roomId}:
    parameters: [{name: roomId, in: path, required: true, schema: {type: string}}]
    get:
      responses: {'200': {$ref: '#/components/responses/Room'}, '404': {description: Unknown.}}
    delete: {responses: {'204': {description: Gone.}}}
  /rooms/{roomId}/stays:
    get:
      responses:
        '200':
          description: Its stays.
          content: {application/json: {schema: {type: array, items: {type: object}}}}
  /rooms/{roomId}/stays/{id}:
    get: {responses: {'200': {description: A stay.}}}
  /rates/{code}:
    get:
      parameters:
        - {name: code, in: path, required: true, example: EUR, schema: {type: string}}
        - {name: days, in: query, required: true, explode: false, example: [1, 2], schema: {}}
      responses: {'200': {description: A rate.}}
components:
  securitySchemes: {bearer: {type: http, scheme: bearer}}
  responses:
    Room:
      description: A room.
      content: {application/json: {schema: {$ref: '#/components/schemas/Room'}}}
  schemas:
    Room:
      type: object
      required: [id, beds]
      properties: {id: {type: string}, beds: {type: integer}}
"##;

/// The requests that the hotel has received, as `GET /path body`.
type Log = Arc<Mutex<Vec<String>>>;

/// A hotel with two defects: one room's `beds` is `true`, and anyone may read a rate.
async fn hotel(
    log: State<Log>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    log.lock().unwrap().push(format!("{method} {uri} {body}").trim_end().to_owned());
    let is_known = headers.get("authorization").is_some_and(|it| *it == format!("Bearer {TOKEN}"));
    let room = json!({"id": "a/1", "beds": 2});
    match (method.as_str(), uri.path()) {
        (_, "/login") if body.contains(PASSWORD) => {
            Json(json!({"access_token": TOKEN})).into_response()
        }
        (_, "/spec.yaml") => SPEC.into_response(),
        (_, "/packed") => {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(br#"{"beds": 2}"#).unwrap();
            let headers = [("content-encoding", "gzip"), ("content-type", "application/json")];
            (headers, encoder.finish().unwrap()).into_response()
        }
        (_, "/dropped") => panic!("this closes the connection"),
        (_, "/moved") => Redirect::to(uri.query().unwrap()).into_response(),
        (_, "/v1/health") => StatusCode::NO_CONTENT.into_response(),
        (_, "/v1/rates/EUR") => StatusCode::OK.into_response(),
        (_, "/v1/invitation") if uri.query() == Some("token=7") => StatusCode::OK.into_response(),
        (_, "/v1/invitation") => StatusCode::UNPROCESSABLE_ENTITY.into_response(),
        (_, "/v1/safe" | "/v1/vault") => StatusCode::FORBIDDEN.into_response(),
        _ if !is_known => StatusCode::UNAUTHORIZED.into_response(),
        ("POST", "/v1/rooms") => (StatusCode::CREATED, Json(room)).into_response(),
        (_, "/v1/rooms") => {
            Json(json!({"rooms": [room, {"id": "b", "beds": true}]})).into_response()
        }
        (_, "/v1/rooms/a%2F1") => Json(room).into_response(),
        (_, "/v1/rooms/a%2F1/stays") => Json(json!([])).into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

struct Setup {
    scratch: Scratch,
    url: String,
    log: Log,
}

impl Setup {
    async fn new() -> Result<Self> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let address = listener.local_addr()?;
        let log = Log::default();
        let app = Router::new().fallback(hotel).with_state(log.clone());
        tokio::spawn(axum::serve(listener, app).into_future());
        let scratch = Scratch::with_config(&format!(
            "target:\n  environment: {{api_url: 'http://{address}', allow_writes: true}}\n  auth: {{mode: login, \
             login_endpoint: /login, roles: {{admin: {{username: ada, password_env: WORD}}}}}}"
        ))?;
        scratch.write("openapi.yaml", SPEC)?;
        Ok(Self { scratch, url: format!("http://{address}"), log })
    }

    async fn start(&self, agent: &str) -> Result<Client> {
        self.start_with(agent, PASSWORD).await
    }

    async fn start_with(&self, agent: &str, password: &str) -> Result<Client> {
        let server = self.scratch.server(env!("CARGO_BIN_EXE_qarail-contract-mcp"));
        server.agent(agent).envs([("WORD", password)]).start().await
    }

    fn requests(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }

    /// The source and the text of the artifact that `reply` names.
    async fn artifact(&self, reply: &Value) -> Result<(String, String)> {
        let store = self.scratch.store();
        let uri = reply["uri"].as_str().unwrap().parse()?;
        let artifact = store.read().await?.artifact(&uri).await?.unwrap();
        Ok((artifact.source.to_string(), String::from_utf8(artifact.content)?))
    }
}

/// For each item of `list`, its values under `keys`, as one line.
fn lines(list: &Value, keys: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let line = |item: &Value| Vec::from_iter(keys.iter().map(|key| text(&item[key]))).join(" ");
    list.as_array().unwrap().iter().map(line).collect()
}
