//! The HTTP server of a fake tracker. It injects faults, and holds every exchange to the vendor's
//! own description. In front of a real Gitea, it only counts requests and injects faults.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use axum::body::{Body, Bytes};
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::Response;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::{Backend, Issue, Site, TOKEN, github, gitlab, jira};
use crate::Gitea;

/// The prefix under which Atlassian's gateway serves a site, for scoped tokens.
const JIRA_GATEWAY: &str = "/ex/jira/cloud-1";
/// The prefix of the API on an Enterprise Server.
const GITHUB_ENTERPRISE: &str = "/api/v3";

/// A fake tracker on a loopback port. Dropping it fails the test if an exchange broke the
/// description.
#[derive(Debug)]
pub struct Fake {
    /// Its address, without a final slash.
    pub url: String,
    shared: Arc<Shared>,
    server: JoinHandle<io::Result<()>>,
}

impl Fake {
    pub(super) async fn start(backend: Backend) -> Result<Self> {
        let shared = Arc::new(Shared {
            gitea: if backend == Backend::Gitea { Some(Gitea::start().await?) } else { None },
            site: Mutex::new(Site::new(backend)),
            planned_faults: Mutex::default(),
            violations: Mutex::default(),
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let router = axum::Router::new().fallback(serve).with_state(Arc::clone(&shared));
        Ok(Self { url, shared, server: tokio::spawn(axum::serve(listener, router).into_future()) })
    }

    /// The real server behind it, for the backend Gitea.
    pub fn gitea(&self) -> &Gitea {
        self.shared.gitea.as_ref().unwrap()
    }

    /// Locks its data. No request is answered until the guard is dropped.
    pub fn site(&self) -> MutexGuard<'_, Site> {
        lock(&self.shared.site)
    }

    /// A copy of the issue at `index`.
    pub fn issue(&self, index: usize) -> Issue {
        self.site().issues[index].clone()
    }

    /// Makes the next `times` requests of `method` whose path has this `end` go wrong.
    pub fn fail(&self, times: usize, method: &str, end: &str, fault: Fault) {
        let planned = PlannedFault { method: method.to_owned(), path_end: end.to_owned(), fault };
        lock(&self.shared.planned_faults).extend(vec![planned; times]);
    }

    /// Forgets the faults that have not happened yet.
    pub fn mend(&self) {
        lock(&self.shared.planned_faults).clear();
    }

    /// How many requests of `method` had a path with this `end`.
    pub fn count(&self, method: &str, end: &str) -> usize {
        let matches = |request: &&String| request.starts_with(method) && request.ends_with(end);
        self.site().requests.iter().filter(matches).count()
    }
}

impl Drop for Fake {
    fn drop(&mut self) {
        self.server.abort();
        let violations = lock(&self.shared.violations);
        if !std::thread::panicking() {
            assert!(violations.is_empty(), "{violations:#?}");
        }
    }
}

/// What goes wrong with one request.
#[derive(Debug, Clone)]
pub enum Fault {
    /// The request is not carried out, and gets this status, these headers and this body.
    Answer(u16, Vec<(&'static str, &'static str)>, String),
    /// The connection breaks before the request is carried out.
    DropRequest,
    /// The request is carried out, and then the connection breaks.
    DropReply,
    /// The request is not carried out, and its reply never ends.
    Stall,
}

impl Fault {
    /// An error in the tracker's own JSON.
    pub fn status(status: u16) -> Self {
        Self::Answer(status, Vec::new(), json!({"message": "no", "errorMessages": []}).to_string())
    }

    /// A page such as a proxy sends.
    pub fn html(status: u16) -> Self {
        Self::Answer(status, Vec::new(), "<html><h1>Gateway</h1></html>".to_owned())
    }

    /// A rate limit.
    pub fn retry_after(seconds: &'static str) -> Self {
        Self::Answer(429, vec![("retry-after", seconds)], String::new())
    }
}

#[derive(Debug, Clone)]
struct PlannedFault {
    method: String,
    path_end: String,
    fault: Fault,
}

/// A request, as a fake sees it.
pub(super) struct Request<'a> {
    pub(super) method: &'a str,
    pub(super) path: &'a str,
    pub(super) query: &'a HashMap<String, String>,
    headers: &'a HeaderMap,
    /// The body, or null if that is not JSON.
    pub(super) json: &'a Value,
    pub(super) bytes: &'a [u8],
}

impl Request<'_> {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub(super) fn query_number(&self, name: &str) -> Option<usize> {
        self.query.get(name).map(|number| number.parse().unwrap())
    }

    /// The name and the text of the file in a form whose one field is `file`.
    pub(super) fn file(&self) -> (String, String) {
        let (_, boundary) = self.header("content-type").unwrap().split_once("boundary=").unwrap();
        let form = String::from_utf8_lossy(self.bytes);
        let part = form.strip_prefix(&format!("--{boundary}\r\n")).unwrap();
        let part = part.strip_suffix(&format!("\r\n--{boundary}--\r\n")).unwrap();
        let (head, content) = part.split_once("\r\n\r\n").unwrap();
        let (_, name) = head.split_once(r#"name="file"; filename=""#).unwrap();
        (name.trim_end_matches('"').to_owned(), content.to_owned())
    }

    fn is_filing(&self) -> bool {
        self.method == "POST" && (self.path.ends_with("/issue") || self.path.ends_with("/issues"))
    }
}

/// What a fake answers when nothing goes wrong.
pub(super) struct Answer {
    pub(super) status: u16,
    /// Null stands for no body, and a string for plain text.
    pub(super) body: Value,
    pub(super) header: Option<(&'static str, String)>,
}

impl Answer {
    pub(super) fn new(status: u16, body: Value) -> Self {
        Self { status, body, header: None }
    }

    pub(super) fn redirect(status: u16, location: String) -> Self {
        Self {
            header: Some(("location", location)),
            ..Self::new(status, json!({"message": "Moved"}))
        }
    }

    fn into_response(self) -> Response {
        let mut response = Response::builder().status(self.status);
        if let Some((name, value)) = self.header {
            response = response.header(name, value);
        }
        let body = match self.body {
            Value::Null => String::new(),
            Value::String(text) => text,
            json => json.to_string(),
        };
        response.body(body.into()).unwrap()
    }
}

/// The strings of a JSON array, or none if `list` is something else.
pub(super) fn strings(list: &Value) -> Vec<String> {
    serde_json::from_value(list.clone()).unwrap_or_default()
}

/// What the test and the server's tasks both use.
#[derive(Debug)]
struct Shared {
    gitea: Option<Gitea>,
    site: Mutex<Site>,
    planned_faults: Mutex<Vec<PlannedFault>>,
    violations: Mutex<Vec<String>>,
}

impl Shared {
    fn take_fault(&self, site: &mut Site, request: &Request<'_>) -> Option<Fault> {
        if request.is_filing()
            && let Some(dice) = &mut site.random_faults
        {
            return match dice.below(16) {
                0 | 1 => Some(Fault::DropReply),
                2 => Some(Fault::html(503)),
                3 => Some(Fault::retry_after("1")),
                _ => None,
            };
        }
        let mut planned_faults = lock(&self.planned_faults);
        let due = planned_faults.iter().position(|planned| {
            planned.method == request.method && request.path.ends_with(&planned.path_end)
        })?;
        Some(planned_faults.remove(due).fault)
    }

    async fn carry_out(&self, uri: &Uri, request: &Request<'_>) -> Response {
        if let Some(gitea) = &self.gitea {
            let is_token_expired = lock(&self.site).is_token_expired;
            return forward(gitea, uri, request, is_token_expired).await;
        }
        let mut site = lock(&self.site);
        let answer = match site.backend {
            Backend::Jira => jira::answer(&mut site, request),
            Backend::GitLab => gitlab::answer(&mut site, request),
            _ => github::answer(&mut site, request),
        };
        if let Err(error) = check_exchange(site.backend, request, &answer) {
            lock(&self.violations).push(format!("{} {}: {error}", request.method, request.path));
        }
        answer.into_response()
    }
}

/// Passes `request` on, with Gitea's real token in place of the one that all fakes take.
async fn forward(gitea: &Gitea, uri: &Uri, request: &Request<'_>, is_expired: bool) -> Response {
    let mut login = request.header("authorization").unwrap_or_default().to_owned();
    if !is_expired {
        login = login.replace(TOKEN, &gitea.token);
    }
    let forwarded = http::Request::builder()
        .method(request.method)
        .uri(format!("{}{uri}", gitea.url))
        .header("authorization", login)
        .header("content-type", request.header("content-type").unwrap_or_default())
        .body(request.bytes.to_vec());
    let Ok(mut response) = gitea.send(forwarded.unwrap()).await else { return broken_connection() };
    response.headers_mut().remove("transfer-encoding");
    response.map(Body::from)
}

async fn serve(
    State(shared): State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    bytes: Bytes,
) -> Response {
    let request = Request {
        method: method.as_str(),
        path: uri.path().trim_start_matches(JIRA_GATEWAY).trim_start_matches(GITHUB_ENTERPRISE),
        query: &query,
        headers: &headers,
        json: &serde_json::from_slice(&bytes).unwrap_or_default(),
        bytes: &bytes,
    };
    let fault = {
        let mut site = lock(&shared.site);
        site.requests.push(format!("{method} {}", uri.path()));
        shared.take_fault(&mut site, &request)
    };
    match fault {
        None => shared.carry_out(&uri, &request).await,
        Some(Fault::Answer(status, headers, body)) => {
            let mut response = Response::builder().status(status);
            for (name, value) in headers {
                response = response.header(name, value);
            }
            response.body(body.into()).unwrap()
        }
        Some(Fault::DropRequest) => broken_connection(),
        Some(Fault::Stall) => {
            Response::new(Body::from_stream(futures_util::stream::pending::<io::Result<String>>()))
        }
        Some(Fault::DropReply) => {
            shared.carry_out(&uri, &request).await;
            broken_connection()
        }
    }
}

fn check_exchange(backend: Backend, request: &Request<'_>, answer: &Answer) -> Result<()> {
    // Our copy of GitHub's description leaves out `GET /repos/{owner}/{repo}`, the status 401, and
    // what a renamed repository answers.
    let is_undescribed =
        !request.path.contains("/issues") || matches!(answer.status, 301 | 307 | 401);
    let description = match backend {
        Backend::GitLab => return gitlab::check_exchange(request, answer),
        Backend::Jira => &jira::DESCRIPTION,
        _ if is_undescribed => return Ok(()),
        _ => &github::DESCRIPTION,
    };
    description.check_request(request.method, request.path, request.query, request.json)?;
    description.check_reply(request.method, request.path, answer.status, &answer.body)
}

/// A body that fails makes the server drop the connection.
fn broken_connection() -> Response {
    let failure = async { Err::<Bytes, _>(io::Error::other("dropped")) };
    Response::new(Body::from_stream(futures_util::stream::once(failure)))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
