use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_checks::{Check, Method, Outcome, Response, Step, Violation};
use qarail_context::{Bounded, Call, Code, Effect, Tool, ToolError, page};
use qarail_prover::checks;
use qarail_store::ArtifactUri;
use qarail_store::event::{EnvEvent, Event};
use qarail_target::Exchange;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{EarlierRequest, Expect};

const MAX_BEFORE: usize = 10;
/// The most characters of a body, and of one header, in the result.
const SHOWN_BODY: usize = 20_000;
const SHOWN_HEADER: usize = 1_000;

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
    type Output = Answer;

    fn deadline(&self) -> Duration {
        // Two logins and two requests at worst. Each reports its own timeout more exactly.
        let requests = self.before.len().min(MAX_BEFORE) as u32 + 1;
        self.patience() * 4 * requests + Duration::from_secs(10)
    }

    async fn run(self, call: &Call) -> Result<Answer, ToolError> {
        let (method, is_check, patience) = (self.method, self.expect.is_some(), self.patience());
        let title = format!("{method} {}", self.path.trim().split('?').next().unwrap_or_default());
        let (check, target) =
            (Check::new(title, self.steps()?), call.target().await?.within(patience));
        let exchanges = target.send_all(&check, is_check).await?;
        // As they were asked for, since a saved value may be a secret.
        for (step, Exchange { response, .. }) in check.steps.iter().zip(&exchanges) {
            let event = EnvEvent::HttpRequest {
                method: step.request.method().to_string(),
                path: step.request.path().to_owned(),
                role: step.role.clone(),
                status: response.status,
            };
            call.record(Event::Env(event)).await?;
        }

        let Exchange { step, response, .. } =
            exchanges.last().ok_or_else(|| ToolError::internal("nothing was sent"))?;
        let url = format!("{}{}", target.url(), step.request.path_and_query());
        let mut answer = Answer::new(call, step.request.method(), url, response);
        if exchanges.len() < check.steps.len() {
            let number = exchanges.len();
            answer
                .warnings
                .push(format!("request {number} of `before` failed, and this is its response"));
        }
        let is_turned_away = step.role.is_none() && matches!(response.status, 401 | 403);
        let observed: Vec<_> = exchanges.into_iter().filter_map(|it| it.observed).collect();
        if is_check && is_turned_away && observed.last().is_some_and(|it| it.violation_count > 0) {
            answer.warnings.push("the call was refused, and it named no `role`".to_owned());
        }
        for (number, step) in (1..).zip(&observed) {
            let lead = if number < check.steps.len() {
                format!("request {number} of `before`: ")
            } else {
                String::new()
            };
            let shown = step.violations.iter().cloned();
            answer.violations.extend(shown.map(|mut it| {
                it.message.insert_str(0, &lead);
                it
            }));
        }
        answer.violations = call.redacted(&answer.violations)?;
        if is_check {
            let saved =
                checks::save(call, &check, &checks::conditions(call).await?, observed).await?;
            (answer.outcome, answer.uri) = (Some(saved.record.outcome), Some(saved.uri));
            answer.warnings.extend(saved.warning);
        }
        Ok(answer)
    }
}

impl HttpRequest {
    fn patience(&self) -> Duration {
        Duration::from_secs(self.timeout_s.map_or(15, Bounded::get).into())
    }

    /// The steps of its check, the call's own request last.
    fn steps(self) -> Result<Vec<Step>, ToolError> {
        if self.before.len() > MAX_BEFORE {
            let message = format!("`before` has more than {MAX_BEFORE} requests");
            return Err(ToolError::new(Code::Limit, message, "set the rest up with a fixture"));
        }
        let Self { method, path, role, headers, query, body, expect, before, .. } = self;
        let last = EarlierRequest {
            method,
            path,
            role,
            headers,
            query,
            body,
            expect,
            save: BTreeMap::new(),
        };
        let mut steps =
            before.iter().map(EarlierRequest::setting_up).collect::<Result<Vec<_>, _>>()?;
        steps.push(last.step()?);
        Ok(steps)
    }
}

impl Answer {
    fn new(call: &Call, method: Method, url: String, response: &Response) -> Self {
        // Redacted before it is cut, since half a credential would not be recognised.
        let shown = |text: &str, limit| {
            page::head(&call.redact(page::head(text, 2 * limit + 4_000)), limit).to_owned()
        };
        let headers = response.headers.iter();
        let body = String::from_utf8_lossy(&response.body);
        Self {
            method,
            url,
            status: response.status,
            headers: headers
                .map(|(name, text)| (name.clone(), shown(text, SHOWN_HEADER)))
                .collect(),
            location: response.header("location").map(|text| shown(text, SHOWN_HEADER)),
            truncated: page::head(&body, SHOWN_BODY).len() < body.len(),
            body: shown(&body, SHOWN_BODY),
            outcome: None,
            violations: Vec::new(),
            uri: None,
            warnings: Vec::new(),
        }
    }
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
        self.violations.iter().try_for_each(|it| writeln!(f, "- {}", it.message))?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "Warning: {warning}"))?;
        write!(f, "\n{}", self.body)?;
        if self.truncated {
            write!(
                f,
                "\n[Cut at {SHOWN_BODY} characters. Ask the app for less, such as one page.]"
            )?;
        }
        Ok(())
    }
}
