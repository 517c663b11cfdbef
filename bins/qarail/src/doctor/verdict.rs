//! What a check has to say.

use qarail_context::{Redactor, ToolError};

/// What one check found. An error is a failure.
pub(super) type Outcome = Result<Verdict, ToolError>;

pub(crate) struct Verdict {
    pub(crate) status: Status,
    pub(crate) detail: String,
    /// What the operator should do about it.
    pub(crate) next: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Ok,
    /// Something is not set up, so some tools have nothing to work on.
    Warn,
    /// Something is set up, and does not work.
    Fail,
    /// It does not apply, or cannot be tried now.
    Skip,
}

impl Status {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Warn => "warn",
            Self::Fail => "fail",
            Self::Skip => "skip",
        }
    }
}

impl Verdict {
    pub(crate) fn ok(detail: impl Into<String>) -> Self {
        Self { status: Status::Ok, detail: detail.into(), next: None }
    }

    pub(crate) fn skip(detail: impl Into<String>) -> Self {
        Self { status: Status::Skip, ..Self::ok(detail) }
    }

    pub(crate) fn warn(detail: impl Into<String>, next: impl Into<String>) -> Self {
        Self { status: Status::Warn, detail: detail.into(), next: Some(next.into()) }
    }

    pub(crate) fn fail(detail: impl Into<String>, next: impl Into<String>) -> Self {
        Self { status: Status::Fail, ..Self::warn(detail, next) }
    }

    /// A failure that no longer matters, since another way has worked.
    pub(crate) fn passed_over(self) -> Self {
        Self::skip(self.detail)
    }

    pub(crate) fn redacted(self, redactor: &Redactor) -> Self {
        let next = self.next.map(|next| redactor.text(&next));
        Self { detail: redactor.text(&self.detail), next, ..self }
    }
}

impl From<ToolError> for Verdict {
    fn from(error: ToolError) -> Self {
        // Remedies tell an agent to ask the operator, but here the operator is the reader.
        let next = (error.remedy().replace("ask the operator for", "get"))
            .replace("ask the operator to ", "")
            .replace("ask a person to ", "")
            .replace("check the key or number; else ", "")
            .replace("put this nowhere: tell a person privately, who can ", "")
            .replace(", or to ", ", or ");
        Self::fail(error.message(), next)
    }
}
