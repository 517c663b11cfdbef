//! The error for an agent's verb or an operator's order that is not allowed.

use qarail_fault::{Code, Fault};

/// Why a task was left as it was.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// What kind of refusal this is.
    pub code: Code,
    /// Why the call was refused, in words for the agent.
    pub message: String,
    /// What has to be supplied before a repeat can succeed.
    pub missing: Vec<String>,
    /// What the agent should do next.
    pub remedy: String,
}

impl Refusal {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), missing: Vec::new(), remedy: String::new() }
    }

    pub(crate) fn invalid_state(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidState, message)
    }

    pub(crate) fn forbidden(message: impl Into<String>) -> Self {
        Self::new(Code::NotAuthorized, message)
    }

    /// A refusal for want of something that the agent can supply. `missing` is a short name
    /// for that thing, such as `title` or `NO_COMMITS`.
    pub(crate) fn gap(missing: &str, message: impl Into<String>) -> Self {
        Self { missing: vec![missing.to_owned()], ..Self::new(Code::TracingGap, message) }
    }

    pub(crate) fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    /// Merges two gaps into one refusal, so that an agent can fill both at once. If either is
    /// another kind of refusal, `other` is dropped.
    pub(crate) fn and(mut self, other: Self) -> Self {
        if self.code == Code::TracingGap && other.code == Code::TracingGap {
            self.message = format!("{}; {}", self.message, other.message);
            self.missing.extend(other.missing);
        }
        self
    }
}

impl Fault for Refusal {
    fn code(&self) -> Code {
        self.code
    }

    fn remedy(&self) -> String {
        self.remedy.clone()
    }

    fn missing(&self) -> Vec<String> {
        self.missing.clone()
    }
}
