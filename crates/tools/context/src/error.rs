//! The error of a failed call, and the JSON that an agent sees of it.

use std::any::TypeId;
use std::fmt;

use qarail_fault::{Code, Fault};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::{Redactor, Tool};

/// A failed call: its code, its cause and the next step. Any [`Fault`] converts into one.
///
/// It serialises to the JSON that an agent sees.
#[derive(Debug, Clone)]
pub struct ToolError(Box<Fields>);

/// Boxed, so that a `Result` with a `ToolError` stays small.
#[derive(Debug, Clone, Serialize)]
struct Fields {
    #[serde(rename = "error")]
    code: Code,
    message: String,
    #[serde(rename = "remediate")]
    remedy: String,
    missing: Vec<String>,
    correlation_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'static str>,
    #[serde(skip)]
    details: Map<String, Value>,
    /// The tool that has to be called before a repeat can succeed.
    #[serde(skip)]
    needed_tool: Option<TypeId>,
}

impl ToolError {
    /// `message` is the cause, in one lower-case line; `remedy` is the next step.
    pub fn new(code: Code, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self(Box::new(Fields {
            code,
            message: message.into(),
            remedy: remedy.into(),
            missing: Vec::new(),
            correlation_id: uuid::Uuid::new_v4().to_string(),
            rule: None,
            details: Map::new(),
            needed_tool: None,
        }))
    }

    /// An error for what should never happen. Its remedy asks for a bug report.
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

    /// Says that a repeat can succeed only after a call of the tool `T`. An agent finds that tool's
    /// name in `missing`, and a program asks [`needs`](Self::needs).
    #[must_use]
    pub fn needing<T: Tool>(mut self) -> Self {
        self.0.needed_tool = Some(TypeId::of::<T>());
        self.lacking([T::NAME])
    }

    /// Adds a key to the error's JSON, such as the `key` of the ticket that a duplicate matches.
    ///
    /// It replaces a standard key of the same name, so that another system's error can be passed
    /// on unchanged.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.details.insert(key.to_owned(), value.into());
        self
    }

    /// What kind of failure this is.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// What went wrong, in one line. `Display` gives the same.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do next. It is `remediate` in the JSON.
    pub fn remedy(&self) -> &str {
        &self.0.remedy
    }

    /// What has to be supplied before a repeat can succeed.
    pub fn missing(&self) -> &[String] {
        &self.0.missing
    }

    /// Whether the call failed only because the tool `T` has to be called first.
    pub fn needs<T: Tool>(&self) -> bool {
        self.0.needed_tool == Some(TypeId::of::<T>())
    }

    /// The policy rule that refused, where one did.
    pub fn rule(&self) -> Option<&'static str> {
        self.0.rule
    }

    /// The value that [`with`](Self::with) put under `key`.
    pub fn detail(&self, key: &str) -> Option<&Value> {
        self.0.details.get(key)
    }

    /// The id under which the ledger and the logs have this call.
    pub fn correlation_id(&self) -> &str {
        &self.0.correlation_id
    }

    pub(crate) fn set_correlation_id(&mut self, correlation_id: &str) {
        self.0.correlation_id = correlation_id.to_owned();
    }

    /// Leaves out the middle of each very long line, which can only be input that is quoted back.
    pub fn shorten_lines(&mut self) {
        const KEPT_BYTES: usize = 1_000;
        for text in [&mut self.0.message, &mut self.0.remedy] {
            let mut shortened = String::new();
            for line in text.split_inclusive('\n') {
                if line.len() <= 3 * KEPT_BYTES {
                    shortened += line;
                    continue;
                }
                shortened += &line[..line.floor_char_boundary(KEPT_BYTES)];
                shortened += " […] ";
                shortened += &line[line.ceil_char_boundary(line.len() - KEPT_BYTES)..];
            }
            *text = shortened;
        }
    }

    pub(crate) fn redact(&mut self, redactor: &Redactor) {
        let fields = &mut *self.0;
        fields.message = redactor.text(&fields.message);
        fields.remedy = redactor.text(&fields.remedy);
        for missing in &mut fields.missing {
            *missing = redactor.text(missing);
        }
        for detail in fields.details.values_mut() {
            redactor.value(detail);
        }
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
