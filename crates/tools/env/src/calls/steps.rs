//! The requests and expectations that an agent gives, as the steps of a check.

use std::collections::BTreeMap;

use bon::Builder;
use qarail_checks::{
    ANONYMOUS, Content, Expected, Header, Method, Request, Statuses, Step, scalar_text,
};
use qarail_context::{Bounded, Code, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// A request that leads up to that of an [`HttpRequest`](crate::HttpRequest).
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[schemars(description = "")]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct EarlierRequest {
    /// The HTTP method.
    pub method: Method,
    /// Its path.
    pub path: String,
    /// Default: anonymous.
    pub role: Option<String>,
    /// Headers, by name.
    #[serde(default)]
    #[builder(default)]
    pub headers: Map<String, Value>,
    /// Query parameters, by name.
    #[serde(default)]
    #[builder(default)]
    pub query: Map<String, Value>,
    /// Its body.
    pub body: Option<Value>,
    /// Default: it must succeed.
    pub expect: Option<Expect>,
    /// JSON pointers or header names to keep, such as {"id": "/items/0/id"}. Later requests write `{{id}}`.
    #[serde(default)]
    #[builder(default)]
    pub save: BTreeMap<String, String>,
}

/// What a correct application would answer to an [`HttpRequest`](crate::HttpRequest).
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Expect {
    /// Default: a success; with only `headers`, a redirect too.
    pub status: Option<Bounded<100, 599>>,
    /// Exact values by name; null means absent.
    #[serde(default)]
    #[builder(default)]
    pub headers: Map<String, Value>,
    /// Values by JSON pointer, such as {"/items/0/total": 41}; null also means absent.
    #[serde(default)]
    #[builder(default)]
    pub json: Map<String, Value>,
}

impl EarlierRequest {
    pub(super) fn step(&self) -> Result<Step, ToolError> {
        let mut request = Request::new(self.method, self.path.trim())?;
        for (name, value) in &self.query {
            request.add_query(name, value)?;
        }
        for (name, value) in &self.headers {
            request.set_header(name, value)?;
        }
        if let Some(body) = &self.body {
            request.set_body(body, "application/json")?;
        }
        let expected = match &self.expect {
            Some(expect) => vec![expect.expected()?],
            None => Vec::new(),
        };
        let mut step = Step::new(request, expected);
        step.role = self.role.clone().filter(|role| !role.eq_ignore_ascii_case(ANONYMOUS));
        step.save.clone_from(&self.save);
        Ok(step)
    }

    /// Its step, which has to succeed unless it expects otherwise. If the setup could fail
    /// unnoticed, the check might pass without testing anything.
    pub(super) fn setup_step(&self) -> Result<Step, ToolError> {
        let mut step = self.step()?;
        if step.expect.is_empty() {
            step.expect.push(Expected::new(Statuses { min: 200, max: 399 }));
            step.sets_up = true;
        }
        Ok(step)
    }
}

impl Expect {
    fn expected(&self) -> Result<Expected, ToolError> {
        self.validate()?;
        let status = self.status.and_then(|status| u16::try_from(status.get()).ok());
        let statuses = match status {
            Some(status) => Statuses::only(status),
            // An error page has none of the values either, and must not pass for a right answer.
            None if self.json.is_empty() => Statuses { min: 200, max: 399 },
            None => Statuses { min: 200, max: 299 },
        };
        let mut expected = Expected::new(statuses);
        expected.values.extend(self.json.clone());
        for (name, value) in &self.headers {
            if value.is_null() {
                // No value fits the schema `false`, so the header has to be absent.
                expected.headers.push(Header::new(name, false, Value::Bool(false)));
            } else if name.eq_ignore_ascii_case("content-type") {
                // It is compared as a media type, so that an added `charset` is no failure.
                expected.content.push(Content::new(&scalar_text(name, value)?, Value::Bool(true)));
            } else {
                let schema = json!({"const": scalar_text(name, value)?});
                expected.headers.push(Header::new(name, true, schema));
            }
        }
        Ok(expected)
    }

    fn validate(&self) -> Result<(), ToolError> {
        if self.status.is_none() && self.headers.is_empty() && self.json.is_empty() {
            let remedy = "give `status`, `headers` or `json`";
            return Err(ToolError::new(Code::InvalidArgument, "`expect` expects nothing", remedy));
        }
        if let Some(key) = self.json.keys().find(|key| !key.is_empty() && !key.starts_with('/')) {
            let message = format!("`{}` is not a JSON pointer", key.escape_debug());
            return Err(ToolError::new(
                Code::InvalidArgument,
                message,
                "write it as `/items/0/total`",
            ));
        }
        Ok(())
    }
}
