//! `impersonate` and `http_request`, against a small application on loopback.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use qarail_testkit::{Client, Scratch};
use serde_json::{Value, json};

const PASSWORD: &str = "open & sesame 1";
const LOGIN: &str = "{mode: login, login_endpoint: POST /login, token_path: data.jwt, \
                     roles: {admin: {username: a@shop.test, password_env: ADMIN_WORD}}}";

/// The requests that the application has received, as `GET /path`.
type Log = Arc<Mutex<Vec<String>>>;

async fn answer(
    State(log): State<Log>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let mut log = log.lock().unwrap();
    log.push(format!("{method} {uri}"));
    // Each login and each `/expire` ends the token before it.
    let round = log.iter().filter(|it| it.contains("login") || it.contains("expire")).count();
    let token = format!("token-number-{round}");
    let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
    let is_known = [header("authorization"), header("cookie"), header("x-key")]
        .iter()
        .any(|value| value.ends_with(&token));
    let form = "email=a%40shop.test&password=open+%26+sesame+1";
    match uri.path().strip_prefix("/app").unwrap() {
        "/login" if body.contains(PASSWORD) => {
            axum::Json(json!({"data": {"jwt": token}})).into_response()
        }
        "/login" if body == form => {
            (StatusCode::SEE_OTHER, [("set-cookie", format!("sid={token}; Path=/"))])
                .into_response()
        }
        "/order" if is_known => axum::Json(json!({"total": 51.0, "by": token})).into_response(),
        "/login" | "/order" => (StatusCode::UNAUTHORIZED, body).into_response(),
        "/account" if !is_known => {
            (StatusCode::FORBIDDEN, [("set-cookie", "next=/app/account")]).into_response()
        }
        "/moved" => (StatusCode::FOUND, [("location", "/app/order")]).into_response(),
        "/huge" => format!("[{}0]", "0,".repeat(5 << 20)).into_response(),
        "/gateway" => StatusCode::BAD_GATEWAY.into_response(),
        "/crash" => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        _ => format!("{}|{}|{body}", header("content-type"), header("x-n")).into_response(),
    }
}

struct Setup {
    scratch: Scratch,
    log: Log,
}

impl Setup {
    async fn new(auth: &str) -> Result<Self> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let address = listener.local_addr()?;
        let log = Log::default();
        let app = Router::new().fallback(answer).with_state(log.clone());
        tokio::spawn(axum::serve(listener, app).into_future());
        let config = format!(
            "target:\n  environment: {{api_url: 'http://{address}/app', allow_writes: true}}\n  auth: {auth}"
        );
        Ok(Self { scratch: Scratch::with_config(&config)?, log })
    }

    async fn start(&self, agent: &str, password: &str) -> Result<Client> {
        let server = self.scratch.server(env!("CARGO_BIN_EXE_qarail-env-mcp"));
        server.agent(agent).envs([("ADMIN_WORD", password)]).start().await
    }

    fn requests(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }

    /// The source and the content of the artifact that `reply` names.
    async fn artifact(&self, reply: &Value) -> Result<(String, Value)> {
        let store = self.scratch.store();
        let uri = reply["uri"].as_str().unwrap().parse()?;
        let artifact = store.read().await?.artifact(&uri).await?.unwrap();
        Ok((artifact.source.to_string(), serde_json::from_slice(&artifact.content)?))
    }
}

fn order() -> Value {
    json!({"method": "get", "path": "/order", "role": "Admin"})
}

#[tokio::test]
async fn logs_in_once_and_again_after_a_401() -> Result<()> {
    let setup = Setup::new(LOGIN).await?;
    let client = setup.start("API", PASSWORD).await?;
    let session = client.call("impersonate", json!({"role": "ADMIN"})).await?;
    assert_eq!((&session["role"], &session["email"]), (&json!("admin"), &json!("a@shop.test")));
    assert_eq!(session["token"], "token-number-1");

    let reply = client.call("http_request", order()).await?;
    assert_eq!(reply["body"], r#"{"total":51.0,"by":"[redacted]"}"#);
    client.call("http_request", json!({"method": "GET", "path": "/expire"})).await?;
    assert_eq!(client.call("http_request", order()).await?["status"], 200);
    let login = "POST /app/login";
    let get = "GET /app/order";
    assert_eq!(setup.requests(), [login, get, "GET /app/expire", get, login, get]);
    assert_lacks!(json!(setup.scratch.ledger("env").await?).to_string(), "token-number");
    Ok(())
}

#[tokio::test]
async fn a_role_logs_in_anew_once_it_names_another_account() -> Result<()> {
    let setup = Setup::new(LOGIN).await?;
    let client = setup.start("API", PASSWORD).await?;
    client.call("http_request", order()).await?;
    setup.scratch.replace("qarail.yaml", "a@shop.test", "other@shop.test")?;
    client.call("http_request", order()).await?;
    assert_eq!(setup.requests(), ["POST /app/login", "GET /app/order"].repeat(2));
    Ok(())
}

#[tokio::test]
async fn a_form_may_answer_with_a_cookie_and_a_token_may_come_from_a_variable() -> Result<()> {
    let form = Setup::new(&LOGIN.replace("token_path: data.jwt", "encoding: form")).await?;
    let client = form.start("API", PASSWORD).await?;
    let session = client.call("impersonate", json!({"role": "admin"})).await?;
    assert_eq!(session["cookies"], json!({"sid": "token-number-1"}));
    assert_eq!(client.call("http_request", order()).await?["status"], 200);

    let fixed =
        Setup::new("{mode: token, roles: {admin: {token_env: ADMIN_WORD}}, token_header: X-Key}")
            .await?;
    let client = fixed.start("API", "token-number-0").await?;
    assert_eq!(client.call("impersonate", json!({"role": "admin"})).await?["mode"], "token");
    assert_eq!(client.call("http_request", order()).await?["status"], 200);
    Ok(())
}

#[tokio::test]
async fn a_forgotten_cookie_is_no_failure_and_an_anonymous_one_no_secret() -> Result<()> {
    let setup = Setup::new(&LOGIN.replace("token_path: data.jwt", "encoding: form")).await?;
    let client = setup.start("API", PASSWORD).await?;
    let mut account = json!({"method": "GET", "path": "/account", "expect": {"status": 200}});
    let anonymous = client.call("http_request", account.clone()).await?;
    assert!(anonymous["url"].as_str().unwrap().ends_with("/app/account"), "{anonymous}");
    assert_contains!(anonymous["warnings"][0].as_str().unwrap(), "no `role`");

    client.call("impersonate", json!({"role": "admin"})).await?;
    client.call("http_request", json!({"method": "GET", "path": "/expire"})).await?;
    account["role"] = "admin".into();
    assert_eq!(client.call("http_request", account).await?["outcome"], "passes");
    Ok(())
}

#[tokio::test]
async fn a_login_serves_only_the_agent_who_made_it() -> Result<()> {
    let setup = Setup::new(LOGIN).await?;
    let launch = setup.scratch.server(env!("CARGO_BIN_EXE_qarail-env-mcp"));
    let server = launch.envs([("ADMIN_WORD", PASSWORD)]).start_http().await?;
    for agent in ["API", "VERIFIER"] {
        let client = server.client(&setup.scratch.token(agent).await?).await?;
        assert_eq!(client.call("http_request", order()).await?["status"], 200);
    }
    let reader = server.client(&setup.scratch.token("READER").await?).await?;
    reader.refusal("denied", "http_request", order()).await?;
    let anonymous = reader.call("http_request", json!({"method": "GET", "path": "/order"})).await?;
    assert_eq!(anonymous["status"], 401);
    let login = "POST /app/login";
    let get = "GET /app/order";
    assert_eq!(setup.requests(), [login, get, login, get, get]);
    Ok(())
}

#[tokio::test]
async fn a_login_sent_by_hand_gives_no_token_away() -> Result<()> {
    let setup = Setup::new(LOGIN).await?;
    let arguments = json!({
        "method": "POST", "path": "/login", "body": {"password": PASSWORD},
        "expect": {"json": {"/data/jwt": ""}},
    });
    let reply = setup.start("API", PASSWORD).await?.call("http_request", arguments).await?;
    assert_eq!(reply["body"], r#"{"data":{"jwt":"[redacted]"}}"#);
    assert_lacks!(setup.artifact(&reply).await?.1.to_string(), "token-number");
    Ok(())
}

#[tokio::test]
async fn a_login_that_cannot_work_says_why() -> Result<()> {
    let wrong_path = LOGIN.replace("data.jwt", "jwt");
    for (auth, password, role, code, cause) in [
        ("{}", PASSWORD, "admin", "unavailable", "no way to log in"),
        (LOGIN, PASSWORD, "viewer", "invalid_argument", "no role `viewer`"),
        (LOGIN, "", "admin", "unavailable", "`ADMIN_WORD` is not set"),
        (LOGIN, "wrong", "admin", "unavailable", "the status is 401"),
        (&wrong_path, PASSWORD, "admin", "unavailable", "no token at `jwt`"),
    ] {
        let setup = Setup::new(auth).await?;
        let client = setup.start("API", password).await?;
        let error = client.refusal(code, "impersonate", json!({"role": role})).await?;
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
    Ok(())
}

#[tokio::test]
async fn refuses_before_anything_is_sent() -> Result<()> {
    let setup = Setup::new(LOGIN).await?;
    let client = setup.start("READER", PASSWORD).await?;
    assert_lacks!(client.tool_names(), &"impersonate");
    for (code, changes) in [
        ("denied", json!({"method": "DELETE"})),
        ("denied", json!({"role": "admin"})),
        ("denied", json!({"headers": {"X-HTTP-Method-Override": "DELETE"}})),
        ("denied", json!({"headers": {"X_HTTP_Method_Override": "DELETE"}})),
        ("denied", json!({"path": "/..;/outside"})),
        ("denied", json!({"headers": {"Host": "other.test"}})),
        ("denied", json!({"path": "/../outside"})),
        ("denied", json!({"path": "/%2e%2e/outside"})),
        ("invalid_argument", json!({"headers": {"x-n": "1\r\nx-m: 2"}})),
        ("invalid_argument", json!({"query": {"a": {"b": 1}}})),
        ("invalid_argument", json!({"expect": {}})),
        ("invalid_argument", json!({"expect": {"json": {"total": 1}}})),
    ] {
        let mut arguments = json!({"method": "GET", "path": "/echo"});
        arguments.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        client.refusal(code, "http_request", arguments).await?;
    }
    assert_eq!(setup.requests(), [""; 0]);
    assert_eq!(setup.scratch.ledger("denial").await?.len(), 8);
    Ok(())
}

#[tokio::test]
async fn sends_what_it_is_given_and_follows_no_redirect() -> Result<()> {
    let setup = Setup::new(LOGIN).await?;
    let client = setup.start("API", PASSWORD).await?;
    let arguments = json!({
        "method": "PUT", "path": "/é cho?a=1", "query": {"b": [2, "x&y z"]},
        "headers": {"X-N": 7}, "body": {"n": null},
    });
    assert_eq!(
        client.call("http_request", arguments).await?["body"],
        r#"application/json|7|{"n":null}"#
    );
    let moved = client.call("http_request", json!({"method": "GET", "path": "/moved"})).await?;
    assert_eq!((&moved["status"], &moved["location"]), (&json!(302), &json!("/app/order")));
    assert_eq!(setup.requests(), ["PUT /app/%C3%A9%20cho?a=1&b=2&b=x%26y%20z", "GET /app/moved"]);
    Ok(())
}

#[tokio::test]
async fn an_expectation_makes_a_stored_check() -> Result<()> {
    let setup = Setup::new(LOGIN).await?;
    setup.scratch.publish()?;
    let client = setup.start("API", PASSWORD).await?;
    let mut arguments = order();
    let headers = json!({"Content-Type": "application/json", "Server": null});
    arguments["expect"] = json!({"status": 200, "headers": headers, "json": {"/total": 51}});
    assert_eq!(client.call("http_request", arguments.clone()).await?["outcome"], "passes");

    arguments["expect"] = json!({"headers": {"X-N": 1}, "json": {"/total": 41, "/by": ""}});
    let reply = client.call("http_request", arguments).await?;
    let violations = reply["violations"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(violations.iter().map(|it| it["message"].as_str().unwrap())),
        [
            r#"the header `X-N`: expected "1", got nothing"#,
            r#"`/by`: expected "", got "[redacted]""#,
            "`/total`: expected 41, got 51.0",
        ]
    );
    let (source, stored) = setup.artifact(&reply).await?;
    assert_eq!((source.as_str(), &stored["outcome"]), ("check", &json!("fails")));
    assert_eq!(stored["conditions"]["commit"], setup.scratch.git(&["rev-parse", "HEAD"])?);
    assert_lacks!(stored.to_string(), "token-number");
    assert_eq!(setup.scratch.ledger("check").await?.len(), 2);
    Ok(())
}

#[tokio::test]
async fn a_request_with_its_own_credential_is_evidence_but_no_check() -> Result<()> {
    let setup = Setup::new(LOGIN).await?;
    let client = setup.start("API", PASSWORD).await?;
    let arguments = json!({
        "method": "GET", "path": "/order", "headers": {"Cookie": "sid=token-number-0"},
        "expect": {"status": 200},
    });
    let reply = client.call("http_request", arguments).await?;
    assert_contains!(reply["warnings"][0].as_str().unwrap(), "cannot be replayed");
    let (source, stored) = setup.artifact(&reply).await?;
    assert_eq!((source.as_str(), &stored["outcome"]), ("server", &json!("passes")));
    assert_lacks!(stored.to_string(), "token-number");
    Ok(())
}

#[tokio::test]
async fn what_cannot_be_judged_is_an_error_and_no_outcome() -> Result<()> {
    let setup = Setup::new(LOGIN).await?;
    let client = setup.start("API", PASSWORD).await?;
    let check = |path| json!({"method": "GET", "path": path, "expect": {"json": {"/0": 0}}});
    client.refusal("unavailable", "http_request", check("/gateway")).await?;
    client.refusal("limit", "http_request", check("/huge")).await?;
    assert!(setup.scratch.ledger("check").await?.is_empty());
    assert_eq!(client.call("http_request", check("/crash")).await?["outcome"], "fails");

    let huge = client.call("http_request", json!({"method": "GET", "path": "/huge"})).await?;
    assert_eq!((huge["body"].as_str().unwrap().len(), &huge["truncated"]), (20_000, &json!(true)));
    Ok(())
}
