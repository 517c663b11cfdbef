use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_checks::{Check, Method, Observed, Outcome, Response, Violation};
use qarail_context::{Bounded, Call, Code, Effect, Tool, ToolError, page};
use qarail_prover::checks;
use qarail_store::ArtifactUri;
use qarail_store::event::{EnvEvent, Event};
use qarail_target::{Exchange, Judged};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::steps::{EarlierRequest, Expect};

const MAX_BEFORE: usize = 10;
const DEFAULT_TIMEOUT_S: u32 = 15;
/// The most characters of a body, and of one header, in the result.
const MAX_BODY_LENGTH: usize = 20_000;
const MAX_HEADER_LENGTH: usize = 1_000;

/// Call the running app. Any status is a result; redirects are not followed. With `expect` it is a
/// check: stored, with a `uri` to cite as `test_output` evidence.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct HttpRequest {
    /// The HTTP method.
    pub method: Method,
    /// Such as `/orders/1`; no host.
    pub path: String,
    /// Log in as this role. Default: anonymous.
    pub role: Option<String>,
    /// Headers, by name.
    #[serde(default)]
    #[builder(default)]
    pub headers: Map<String, Value>,
    /// Query parameters, by name.
    #[serde(default)]
    #[builder(default)]
    pub query: Map<String, Value>,
    /// Sent as JSON, or as `Content-Type` says. A string is sent as it is.
    pub body: Option<Value>,
    /// What a correct app would answer.
    pub expect: Option<Expect>,
    /// Requests to send first, as part of the same check.
    #[serde(default)]
    #[builder(default)]
    pub before: Vec<EarlierRequest>,
    /// Seconds to wait. Default 15.
    pub timeout_s: Option<Bounded<1, 60>>,
}

/// The result of [`HttpRequest`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Answer {
    /// The method that was sent.
    pub method: Method,
    /// Where it was sent.
    pub url: String,
    /// The status of the response.
    pub status: u16,
    /// Its headers, by name in lower case.
    pub headers: BTreeMap<String, String>,
    /// Where it redirects to.
    pub location: Option<String>,
    /// The first 20,000 characters of its body.
    pub body: String,
    /// Whether the body was longer.
    pub truncated: bool,
    /// With `expect`: whether the check passes or fails.
    pub outcome: Option<Outcome>,
    /// How the response differs from `expect`.
    pub violations: Vec<Violation>,
    /// With `expect`: the address of the stored check.
    pub uri: Option<ArtifactUri>,
    /// What to know before citing it.
    pub warnings: Vec<String>,
}

impl Tool for HttpRequest {
    const NAME: &str = "http_request";
    const EFFECT: Effect = Effect::Overwrites;
    const OPEN_WORLD: bool = true;
    const MORE: &str = "ask the app for less, such as one page";
    const UNTRUSTED: &[&str] = &["headers", "body"];
    type Output = Answer;

    fn deadline(&self) -> Duration {
        // At worst each request is sent twice, after a login each time. Those have timeouts of
        // their own, whose errors say more, so this one must come later.
        let requests = self.before.len().min(MAX_BEFORE) as u32 + 1;
        self.timeout() * 4 * requests + Duration::from_secs(10)
    }

    async fn run(self, call: &Call) -> Result<Answer, ToolError> {
        let is_check = self.expect.is_some();
        let judged = if is_check { Judged::EveryStep } else { Judged::AllButLast };
        let timeout = self.timeout();
        let check = self.into_check()?;
        let target = call.target().await?.within(timeout);
        let exchanges = target.send_all(&check, judged).await?;
        record_requests(call, &check, &exchanges).await?;

        let last = exchanges.last().ok_or_else(|| ToolError::internal("nothing was sent"))?;
        let request = &last.step.request;
        let url = format!("{}{}", target.url(), request.path_and_query());
        let mut answer = Answer::new(call, request.method(), url, &last.response);
        if exchanges.len() < check.steps.len() {
            let number = exchanges.len();
            answer
                .warnings
                .push(format!("request {number} of `before` failed, and this is its response"));
        }
        let lacked_login = last.step.role.is_none() && matches!(last.response.status, 401 | 403);

        let observed: Vec<_> =
            exchanges.into_iter().filter_map(|exchange| exchange.observed).collect();
        answer.violations = call.redacted(&violations(&check, &observed))?;
        if !is_check {
            return Ok(answer);
        }
        if lacked_login && observed.last().is_some_and(|last| last.violation_count > 0) {
            answer.warnings.push("the call was refused, and it named no `role`".to_owned());
        }
        let conditions = checks::conditions(call).await?;
        let saved = checks::save(call, &check, &conditions, observed).await?;
        answer.outcome = Some(saved.record.outcome);
        answer.uri = Some(saved.uri);
        if let Some(warning) = saved.warning {
            answer.warnings.push(warning);
        }
        Ok(answer)
    }
}

impl HttpRequest {
    fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_s.map_or(DEFAULT_TIMEOUT_S, Bounded::get).into())
    }

    /// The requests of `before` and then its own, as the steps of a check.
    fn into_check(self) -> Result<Check, ToolError> {
        let Self { method, path, role, headers, query, body, expect, before, .. } = self;
        if before.len() > MAX_BEFORE {
            let message = format!("`before` has more than {MAX_BEFORE} requests");
            return Err(ToolError::new(Code::Limit, message, "set the rest up with a fixture"));
        }
        let path_without_query = path.trim().split('?').next().unwrap_or_default();
        let title = format!("{method} {path_without_query}");

        let mut steps = Vec::new();
        for request in &before {
            steps.push(request.setup_step()?);
        }
        let save = BTreeMap::new();
        steps.push(
            EarlierRequest { method, path, role, headers, query, body, expect, save }.step()?,
        );
        Ok(Check::new(title, steps))
    }
}

/// Adds each request that was sent to the ledger. It goes in as the agent wrote it, since a saved
/// value that was filled in may be a secret.
async fn record_requests(
    call: &Call,
    check: &Check,
    exchanges: &[Exchange],
) -> Result<(), ToolError> {
    for (step, exchange) in check.steps.iter().zip(exchanges) {
        let event = EnvEvent::HttpRequest {
            method: step.request.method().to_string(),
            path: step.request.path().to_owned(),
            role: step.role.clone(),
            status: exchange.response.status,
        };
        call.record(Event::Env(event)).await?;
    }
    Ok(())
}

/// The violations of every step. Those of a request in `before` say which it was.
fn violations(check: &Check, observed: &[Observed]) -> Vec<Violation> {
    let mut violations = Vec::new();
    for (number, step) in (1..).zip(observed) {
        for mut violation in step.violations.iter().cloned() {
            if number < check.steps.len() {
                violation.message = format!("request {number} of `before`: {}", violation.message);
            }
            violations.push(violation);
        }
    }
    violations
}

impl Answer {
    fn new(call: &Call, method: Method, url: String, response: &Response) -> Self {
        let mut headers = BTreeMap::new();
        for (name, value) in &response.headers {
            headers.insert(name.clone(), redacted_head(call, value, MAX_HEADER_LENGTH));
        }
        let location = response.header("location");
        let body = String::from_utf8_lossy(&response.body);
        Self {
            method,
            url,
            status: response.status,
            headers,
            location: location.map(|location| redacted_head(call, location, MAX_HEADER_LENGTH)),
            truncated: page::head(&body, MAX_BODY_LENGTH).len() < body.len(),
            body: redacted_head(call, &body, MAX_BODY_LENGTH),
            outcome: None,
            violations: Vec::new(),
            uri: None,
            warnings: Vec::new(),
        }
    }
}

/// The first `limit` characters of `text`, without credentials.
fn redacted_head(call: &Call, text: &str, limit: usize) -> String {
    // Far more is redacted than is kept, since a credential that is cut would not be recognised.
    let redacted = call.redact(page::head(text, 2 * limit + 4_000));
    page::head(&redacted, limit).to_owned()
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {}: {}", self.method, self.url, self.status)?;
        if let Some(location) = &self.location {
            writeln!(f, "Location: {location} (not followed)")?;
        }
        if let (Some(outcome), Some(uri)) = (self.outcome, &self.uri) {
            writeln!(f, "The check {outcome}. Stored as {uri}")?;
        }
        for violation in &self.violations {
            writeln!(f, "- {}", violation.message)?;
        }
        for warning in &self.warnings {
            writeln!(f, "Warning: {warning}")?;
        }
        write!(f, "\n{}", self.body)?;
        if self.truncated {
            write!(
                f,
                "\n[Cut at {MAX_BODY_LENGTH} characters. Ask the app for less, such as one page.]"
            )?;
        }
        Ok(())
    }
}
