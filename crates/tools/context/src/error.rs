use std::fmt;

use qarail_fault::{Code, Fault};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::Redactor;

/// A failed call: its code, its cause and the next step. Any [`Fault`] converts into one.
///
/// It serialises to the JSON that an agent sees.
#[derive(Debug, Clone)]
pub struct ToolError(Box<Fields>);

#[derive(Debug, Clone, Serialize)]
struct Fields {
    error: Code,
    message: String,
    remediate: String,
    missing: Vec<String>,
    correlation_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'static str>,
    #[serde(skip)]
    details: Map<String, Value>,
}

impl ToolError {
    /// `message` is the cause, in one lower-case line; `remedy` is the next step.
    pub fn new(code: Code, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self(Box::new(Fields {
            error: code,
            message: message.into(),
            remediate: remedy.into(),
            missing: Vec::new(),
            correlation_id: uuid::Uuid::new_v4().to_string(),
            rule: None,
            details: Map::new(),
        }))
    }

    /// A fault in qarail itself.
    pub fn internal(cause: impl fmt::Display) -> Self {
        let remedy = "this is a defect in qarail: report it, with the correlation id";
        Self::new(Code::Internal, cause.to_string(), remedy)
    }

    /// Lists what has to be supplied before a repeat can succeed.
    #[must_use]
    pub fn lacking(mut self, missing: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.missing = missing.into_iter().map(Into::into).collect();
        self
    }

    /// Adds a key to the error's JSON, such as the `key` of the ticket that a duplicate matches.
    /// It takes the place of a standard key of that name, which lets another system's error through.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.details.insert(key.to_owned(), value.into());
        self
    }

    /// What kind of failure this is.
    pub fn code(&self) -> Code {
        self.0.error
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The next step.
    pub fn remedy(&self) -> &str {
        &self.0.remediate
    }

    /// What has to be supplied before a repeat can succeed.
    pub fn missing(&self) -> &[String] {
        &self.0.missing
    }

    /// The policy rule that refused, where one did.
    pub fn rule(&self) -> Option<&'static str> {
        self.0.rule
    }

    /// The value that [`with`](Self::with) put under `key`.
    pub fn detail(&self, key: &str) -> Option<&Value> {
        self.0.details.get(key)
    }

    /// Finds the call in the ledger and the logs.
    pub fn correlation_id(&self) -> &str {
        &self.0.correlation_id
    }

    /// The error as it leaves the call `correlation_id`.
    pub(crate) fn leaving(mut self, correlation_id: &str, redactor: &Redactor) -> Self {
        let fields = &mut *self.0;
        fields.correlation_id = correlation_id.to_owned();
        for text in
            [&mut fields.message, &mut fields.remediate].into_iter().chain(&mut fields.missing)
        {
            *text = redactor.text(text);
        }
        fields.details.values_mut().for_each(|value| redactor.value(value));
        self
    }
}

impl<F: Fault> From<F> for ToolError {
    fn from(fault: F) -> Self {
        let mut error = Self::new(fault.code(), fault.to_string(), fault.remedy());
        error.0.missing = fault.missing();
        error.0.rule = fault.rule();
        for (key, value) in fault.details() {
            error = error.with(key, value);
        }
        error
    }
}

impl Serialize for ToolError {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = json!(self.0);
        for (key, value) in &self.0.details {
            object[key] = value.clone();
        }
        object.serialize(serializer)
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for ToolError {}
