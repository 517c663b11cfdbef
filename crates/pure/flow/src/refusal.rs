use qarail_fault::{Code, Fault};

/// Why a task was left as it was.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Refusal {
    /// What kind of refusal this is.
    pub code: Code,
    /// The cause.
    pub message: String,
    /// What has to be supplied before a repeat can succeed.
    pub missing: Vec<String>,
    /// The next step.
    pub remedy: String,
}

impl Refusal {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), missing: Vec::new(), remedy: String::new() }
    }

    pub(crate) fn state(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidState, message)
    }

    pub(crate) fn forbidden(message: impl Into<String>) -> Self {
        Self::new(Code::NotAuthorized, message)
    }

    pub(crate) fn gap(missing: &str, message: impl Into<String>) -> Self {
        Self { missing: vec![missing.to_owned()], ..Self::new(Code::TracingGap, message) }
    }

    pub(crate) fn advising(self, remedy: impl Into<String>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    /// One refusal for two gaps, so that an agent can fill both at once.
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

pub(crate) fn ensure(holds: bool, refusal: impl FnOnce() -> Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(refusal()) }
}

/// Each item in backticks, with commas between.
pub(crate) fn listed(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    items.into_iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}
