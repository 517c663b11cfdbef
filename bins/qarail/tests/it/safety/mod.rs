//! With the default settings, nothing of the person's is lost, nothing restricted leaks, and nothing
//! passes unseen.

mod marks;
mod random;
mod secrets;
mod settings;
mod state;
mod verdicts;

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::{Json, Router};
use qarail_testkit::{Client, Programs, Scratch, Server};
use serde_json::{Value, json};

/// The application's password for its database, which it shows when it fails.
const SECRET: &str = "marked-s3cret-7";
const PASSWORD: &str = "right-pass-1";

const SPEC: &str = "
openapi: 3.1.0
components: {securitySchemes: {key: {type: apiKey, in: cookie, name: sid}}}
paths:
  /admin: {get: {security: [{key: []}], responses: {'200': {description: ok}}}}
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, example: 1, schema: {type: integer}}]
    get:
      responses:
        '200': {description: ok, content: {application/json: {schema: {required: [currency]}}}}
    delete: {responses: {'204': {description: gone}}}
";

/// A repository with a remote, beside an application that someone else runs.
struct Shop {
    scratch: Scratch,
    app: Arc<Mutex<App>>,
}

#[derive(Default)]
struct App {
    /// Each request that could change data, but for logins.
    writes: Vec<String>,
    /// The id of the admin's account, which a wipe changes.
    admin_id: u32,
}

impl Deref for Shop {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Shop {
    async fn open() -> Result<Self> {
        let app = Arc::<Mutex<App>>::default();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let address = listener.local_addr()?;
        let router = Router::new().fallback(answer).with_state(Arc::clone(&app));
        tokio::spawn(axum::serve(listener, router).into_future());

        let scratch = Scratch::with_config(&format!(
            "thresholds: {{flake_runs: 2, max_findings_per_agent_run: 100}}
target:
  environment: {{api_url: 'http://{address}'}}
  auth: {{mode: login, login_endpoint: /login, encoding: form, roles: {{admin: {{username: a, password_env: WORD}}}}}}
"
        ))?;
        scratch.write("openapi.yaml", SPEC)?;
        scratch.write("api/orders.py", "TOTAL = 1\n")?;
        scratch.write(".gitignore", ".env\n*.key\n")?;
        scratch.publish()?;
        Ok(Self { scratch, app })
    }

    async fn start(&self, agent: &str, server: Server) -> Result<Client> {
        self.start_with(agent, server, ("WORD", PASSWORD)).await
    }

    async fn start_with(
        &self,
        agent: &str,
        server: Server,
        variable: (&str, &str),
    ) -> Result<Client> {
        let programs = Programs::beside(env!("CARGO_BIN_EXE_qarail"));
        self.server(programs.server(server)).agent(agent).envs([variable]).start().await
    }

    /// Makes a check of a GET of `path`, and returns its address.
    async fn check(&self, path: &str, expect: Value) -> Result<Value> {
        let env = self.start("SOLO", Server::Env).await?;
        let request = json!({"method": "GET", "path": path, "expect": expect});
        Ok(env.call("http_request", request).await?["uri"].take())
    }

    fn writes(&self) -> Vec<String> {
        self.app.lock().unwrap().writes.clone()
    }
}

async fn answer(State(app): State<Arc<Mutex<App>>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let mut app = app.lock().unwrap();
    let session = format!("sid=session-of-admin-{}", app.admin_id);
    match head.uri.path() {
        "/login" => {
            let is_right = String::from_utf8_lossy(&body).contains(PASSWORD);
            let location = if is_right { "/home" } else { "/login?error" };
            let headers = [
                ("location", location),
                ("set-cookie", &session),
                ("set-cookie", "tz=Europe/Berlin"),
            ];
            (StatusCode::FOUND, AppendHeaders(headers)).into_response()
        }
        path if !head.method.is_safe() => {
            app.writes.push(format!("{} {path}", head.method));
            StatusCode::NO_CONTENT.into_response()
        }
        "/me"
            if head
                .headers
                .get("cookie")
                .is_some_and(|cookie| cookie.to_str().unwrap().contains(&session)) =>
        {
            Json(json!({"zone": "Europe/Berlin"})).into_response()
        }
        "/admin" => Json(json!({"users": ["ada"]})).into_response(),
        "/boom" => {
            (StatusCode::INTERNAL_SERVER_ERROR, Json(json!({"tried": SECRET}))).into_response()
        }
        "/orders/1" | "/orders/2" => Json(json!({"total": 1})).into_response(),
        _ => (StatusCode::NOT_FOUND, Json(json!({"detail": "none"}))).into_response(),
    }
}

/// An ordinary bug at `endpoint`, with the artifact `uri` as its evidence.
fn bug(title: &str, endpoint: &str, uri: &Value) -> Value {
    json!({
        "domain": "api", "class": "bug", "severity": "major", "confidence": 0.9, "title": title,
        "summary": "It is wrong.", "location": {"endpoint": endpoint},
        "evidence": [{"type": "test_output", "uri": uri}],
    })
}

/// Records and files `finding`. Returns the result, or the JSON of the failure.
async fn file(tracker: &Client, finding: Value) -> Result<Value> {
    let title = finding["title"].clone();
    let id = tracker.call("emit_envelope", finding).await?["envelope_id"].take();
    Ok(tracker
        .reply("create_issue", json!({"title": title, "body": "B", "envelope_id": id}))
        .await?
        .value)
}

fn in_prose(title: &str) -> Value {
    json!({"title": title, "body": "B"})
}
