use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_context::{Bounded, Call, Code, Effect, Tool, ToolError, page};
use qarail_proof::{
    ANONYMOUS, Check, Content, Expected, Header, Method, Outcome, Request, Response, Statuses,
    Step, Violation, scalar_text,
};
use qarail_store::{ArtifactUri, Kind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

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
    /// Seconds to wait. Default 15.
    pub timeout_s: Option<Bounded<1, 60>>,
}

/// What a correct application would answer to an [`HttpRequest`].
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Expect {
    /// Default: any below 500.
    pub status: Option<Bounded<100, 599>>,
    /// Exact values by name; null means absent.
    #[serde(default)]
    #[builder(default)]
    pub headers: Map<String, Value>,
    /// Values by JSON pointer, such as {"/items/0/total": 41}.
    #[serde(default)]
    #[builder(default)]
    pub json: Map<String, Value>,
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
        self.patience() * 4 + Duration::from_secs(10)
    }

    async fn run(self, call: &Call) -> Result<Answer, ToolError> {
        let step = self.step()?;
        let target = call.target().await?.within(self.patience());
        let response = target.send(&step).await?;
        let (method, status) = (self.method, response.status);
        let path = self.path.split('?').next().unwrap_or_default();
        let detail = json!({
            "action": Self::NAME, "method": method, "path": path, "role": self.role, "status": status,
        });
        call.record(Kind::Env, detail).await?;

        let url = format!("{}{}", target.url(), step.request.path_and_query());
        let mut answer = Answer::new(call, method, url, &response);
        if self.expect.is_some() {
            let observed = step.judge(&response)?;
            let is_turned_away = step.role.is_none() && matches!(status, 401 | 403);
            if is_turned_away && observed.violation_count > 0 {
                answer.warnings.push("the call was refused, and it named no `role`".to_owned());
            }
            let check = Check::new(format!("{method} {path}"), vec![step]);
            let kept = call.keep(&check, &call.conditions().await?, vec![observed]).await?;
            answer.outcome = Some(kept.record.outcome);
            answer.violations.extend(kept.record.observed.into_iter().flat_map(|it| it.violations));
            answer.uri = Some(kept.uri);
            answer.warnings.extend(kept.warning);
        }
        Ok(answer)
    }
}

impl HttpRequest {
    fn patience(&self) -> Duration {
        Duration::from_secs(self.timeout_s.map_or(15, Bounded::get).into())
    }

    fn step(&self) -> Result<Step, ToolError> {
        let mut request = Request::new(self.method, self.path.trim())?;
        self.query.iter().try_for_each(|(name, value)| request.add_query(name, value))?;
        self.headers.iter().try_for_each(|(name, value)| request.set_header(name, value))?;
        if let Some(body) = &self.body {
            request.set_body(body, "application/json")?;
        }
        let expected = self.expect.as_ref().map(Expect::expected).transpose()?;
        let mut step = Step::new(request, Vec::from_iter(expected));
        step.role = self.role.clone().filter(|role| !role.eq_ignore_ascii_case(ANONYMOUS));
        Ok(step)
    }
}

impl Expect {
    fn expected(&self) -> Result<Expected, ToolError> {
        let invalid = |message, remedy| Err(ToolError::new(Code::InvalidArgument, message, remedy));
        if self.status.is_none() && self.headers.is_empty() && self.json.is_empty() {
            return invalid(
                "`expect` expects nothing".into(),
                "give `status`, `headers` or `json`",
            );
        }
        if let Some(key) = self.json.keys().find(|key| !key.is_empty() && !key.starts_with('/')) {
            let message = format!("`{}` is not a JSON pointer", key.escape_debug());
            return invalid(message, "write it as `/items/0/total`");
        }
        let status = self.status.and_then(|status| u16::try_from(status.get()).ok());
        let mut expected =
            Expected::new(status.map_or(Statuses { min: 100, max: 499 }, Statuses::only));
        expected.values.extend(self.json.clone());
        for (name, value) in &self.headers {
            if value.is_null() {
                expected.headers.push(Header::new(name, false, false.into()));
            } else if name.eq_ignore_ascii_case("content-type") {
                // As a media type, so that an added `charset` is no failure.
                expected.content.push(Content::new(&scalar_text(name, value)?, true.into()));
            } else {
                let schema = json!({"const": scalar_text(name, value)?});
                expected.headers.push(Header::new(name, true, schema));
            }
        }
        Ok(expected)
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
            let verb = if outcome == Outcome::Passes { "passes" } else { "fails" };
            writeln!(f, "The check {verb}. Stored as {uri}")?;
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
