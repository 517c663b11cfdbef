//! What the two fake trackers share: their issues, their faults, and the check on every exchange.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::body::{Body, Bytes};
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::Response;
use qarail_testkit::ApiDescription;
use serde_json::{Value, json};

use super::stress::Dice;
use super::{Backend, github, jira};

pub(super) const TOKEN: &str = "fake-t0ken";

#[derive(Debug, Clone, Default)]
pub(crate) struct Issue {
    pub(crate) project: String,
    pub(crate) key: String,
    pub(crate) title: String,
    /// ADF, or a string.
    pub(crate) body: Value,
    pub(crate) labels: Vec<String>,
    /// Jira's status or GitHub's state, and the resolution or reason.
    pub(crate) status: (String, Option<String>),
    pub(crate) comments: Vec<Value>,
    /// Each file's name and content.
    pub(crate) attachments: Vec<(String, String)>,
    /// The request that made it.
    pub(crate) request: Value,
    pub(crate) is_pull_request: bool,
    pub(crate) moved_to: Option<usize>,
    made: Option<Instant>,
}

/// What goes wrong with one request.
#[derive(Debug, Clone)]
pub(crate) enum Fault {
    /// This status, headers and body, in place of doing it.
    Answer(u16, Vec<(&'static str, &'static str)>, String),
    /// The connection breaks before it is done.
    DropRequest,
    /// It is done, and then the connection breaks.
    DropReply,
}

impl Fault {
    pub(crate) fn status(status: u16) -> Self {
        Self::Answer(status, Vec::new(), json!({"message": "no", "errorMessages": []}).to_string())
    }

    pub(crate) fn html(status: u16) -> Self {
        Self::Answer(status, Vec::new(), "<html><h1>Gateway</h1></html>".to_owned())
    }

    pub(crate) fn retry_after(seconds: &'static str) -> Self {
        Self::Answer(429, vec![("retry-after", seconds)], String::new())
    }
}

#[derive(Debug)]
pub(crate) struct Site {
    backend: Backend,
    pub(crate) issues: Vec<Issue>,
    /// A link's type, and the indexes of the issue that blocks (or the like) and of the other.
    pub(crate) links: Vec<(String, usize, usize)>,
    /// Each request so far, as `METHOD /path`.
    pub(crate) requests: Vec<String>,
    /// How long a new issue stays out of every list.
    pub(crate) lag: Duration,
    pub(crate) page_size: usize,
    pub(crate) is_token_expired: bool,
    /// Whether labels can be set: they are on Jira's screen, or the token has push access.
    pub(crate) takes_labels: bool,
    /// Jira's create screen, beyond the stock fields.
    pub(crate) fields: Vec<Value>,
    /// That of GitHub's restricted repository.
    pub(crate) visibility: &'static str,
    /// Where set, it makes one filing in four go wrong.
    pub(crate) storm: Option<Dice>,
    faults: Vec<(String, String, Fault)>,
    pub(super) violations: Vec<String>,
}

/// A request, as a fake sees it.
pub(super) struct Call<'a> {
    pub(super) method: &'a str,
    pub(super) path: &'a str,
    pub(super) query: &'a HashMap<String, String>,
    pub(super) headers: &'a HeaderMap,
    pub(super) json: &'a Value,
    pub(super) bytes: &'a [u8],
}

impl Call<'_> {
    pub(super) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

/// A status, a body and perhaps one header.
pub(super) struct Answer(
    pub(super) u16,
    pub(super) Value,
    pub(super) Option<(&'static str, String)>,
);

impl Site {
    /// Adds an open issue, as a person would, and returns its index.
    pub(crate) fn add(&mut self, project: &str, title: &str, body: &str) -> usize {
        let number = self.issues.iter().filter(|issue| issue.project == project).count() + 1;
        let (status, body) = match self.backend {
            Backend::Jira => ("To Do", jira::paragraph(body)),
            _ => ("open", json!(body)),
        };
        self.issues.push(Issue {
            project: project.to_owned(),
            key: self.backend.key(project, number),
            title: title.to_owned(),
            body,
            status: (status.to_owned(), None),
            made: Some(Instant::now()),
            ..Issue::default()
        });
        self.issues.len() - 1
    }

    pub(super) fn find(&self, key: &str) -> Option<usize> {
        self.issues.iter().position(|issue| issue.key == key)
    }

    /// The issues of `project` that lists show, newest first.
    pub(super) fn listed(&self, project: &str) -> Vec<usize> {
        let is_listed =
            |issue: &Issue| issue.project == project && issue.made.unwrap().elapsed() >= self.lag;
        (0..self.issues.len()).rev().filter(|index| is_listed(&self.issues[*index])).collect()
    }

    fn fault(&mut self, method: &str, path: &str) -> Option<Fault> {
        let is_filing = method == "POST" && (path.ends_with("/issue") || path.ends_with("/issues"));
        if let Some(dice) = self.storm.as_mut().filter(|_| is_filing) {
            let faults =
                [Fault::DropReply, Fault::DropReply, Fault::html(503), Fault::retry_after("1")];
            return faults.get(dice.below(16)).cloned();
        }
        let is_due = |(on, end, _): &(String, String, Fault)| on == method && path.ends_with(end);
        self.faults.iter().position(is_due).map(|due| self.faults.remove(due).2)
    }

    fn answer(&mut self, call: &Call<'_>) -> Answer {
        let (description, answer): (&ApiDescription, _) = match self.backend {
            Backend::Jira => (&jira::DESCRIPTION, jira::answer(self, call)),
            _ => (&github::DESCRIPTION, github::answer(self, call)),
        };
        let Call { method, path, query, json, .. } = *call;
        // The description that is at hand leaves out `GET /repos/{owner}/{repo}`, and GitHub's 401.
        let is_undescribed =
            self.backend == Backend::GitHub && (!path.contains("/issues") || answer.0 == 401);
        let verdict = description.check_request(method, path, query, json);
        let verdict =
            verdict.and_then(|()| description.check_reply(method, path, answer.0, &answer.1));
        if let Some(error) = verdict.err().filter(|_| !is_undescribed) {
            self.violations.push(format!("{method} {path}: {error}"));
        }
        answer
    }
}

/// A fake tracker on a loopback port. Dropping it fails the test if an exchange broke the description.
pub(crate) struct Fake {
    pub(crate) url: String,
    site: Arc<Mutex<Site>>,
    server: tokio::task::JoinHandle<std::io::Result<()>>,
}

impl Fake {
    pub(super) async fn start(backend: Backend) -> Result<Self> {
        let site = Arc::new(Mutex::new(Site {
            backend,
            issues: Vec::new(),
            links: Vec::new(),
            requests: Vec::new(),
            lag: Duration::ZERO,
            page_size: 100,
            is_token_expired: false,
            takes_labels: true,
            fields: Vec::new(),
            visibility: "private",
            storm: None,
            faults: Vec::new(),
            violations: Vec::new(),
        }));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let router = axum::Router::new().fallback(serve).with_state(Arc::clone(&site));
        Ok(Self { url, site, server: tokio::spawn(axum::serve(listener, router).into_future()) })
    }

    pub(crate) fn site(&self) -> MutexGuard<'_, Site> {
        self.site.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes the next `times` requests of `method` whose path has this `end` go wrong.
    pub(crate) fn fail(&self, times: usize, method: &str, end: &str, fault: Fault) {
        self.site().faults.extend(vec![(method.to_owned(), end.to_owned(), fault); times]);
    }

    pub(crate) fn mend(&self) {
        self.site().faults.clear();
    }

    /// How many requests of `method` had a path with this `end`.
    pub(crate) fn count(&self, method: &str, end: &str) -> usize {
        self.site().requests.iter().filter(|it| it.starts_with(method) && it.ends_with(end)).count()
    }

    pub(crate) fn issue(&self, index: usize) -> Issue {
        self.site().issues[index].clone()
    }
}

impl Drop for Fake {
    fn drop(&mut self) {
        self.server.abort();
        assert!(
            std::thread::panicking() || self.site().violations.is_empty(),
            "{:#?}",
            self.site().violations
        );
    }
}

async fn serve(
    State(site): State<Arc<Mutex<Site>>>,
    method: Method,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    bytes: Bytes,
) -> Response {
    let mut site = site.lock().unwrap();
    site.requests.push(format!("{method} {}", uri.path()));
    // Atlassian's gateway, for scoped tokens.
    let (method, path) = (method.as_str(), uri.path().trim_start_matches("/ex/jira/cloud-1"));
    let json = serde_json::from_slice(&bytes).unwrap_or_default();
    let call = Call { method, path, query: &query, headers: &headers, json: &json, bytes: &bytes };
    let broken = || {
        let breaks = async { Err::<Bytes, _>(std::io::Error::other("dropped")) };
        Response::new(Body::from_stream(futures_util::stream::once(breaks)))
    };
    let (status, headers, body) = match site.fault(method, path) {
        Some(Fault::Answer(status, headers, body)) => (
            status,
            headers.into_iter().map(|(name, value)| (name, value.to_owned())).collect(),
            body,
        ),
        Some(Fault::DropRequest) => return broken(),
        Some(Fault::DropReply) => {
            site.answer(&call);
            return broken();
        }
        None => {
            let Answer(status, body, header) = site.answer(&call);
            (
                status,
                Vec::from_iter(header),
                if body.is_null() { String::new() } else { body.to_string() },
            )
        }
    };
    let response = Response::builder().status(status);
    headers
        .into_iter()
        .fold(response, |it, (name, value)| it.header(name, value))
        .body(body.into())
        .unwrap()
}

/// A time that orders the issues as they were made.
pub(super) fn time(index: usize) -> String {
    format!("2026-01-01T{:02}:{:02}:{:02}", index / 3600, index / 60 % 60, index % 60)
}

pub(super) fn strings(list: &Value) -> Vec<String> {
    serde_json::from_value(list.clone()).unwrap_or_default()
}

/// Whether an index of whole words finds every one of `words` in `issue`.
pub(super) fn has_words(issue: &Issue, words: &str) -> bool {
    let text = format!("{} {}", issue.title, issue.body).to_lowercase();
    words.split(' ').all(|word| text.split(|c: char| !c.is_alphanumeric()).any(|it| it == word))
}
