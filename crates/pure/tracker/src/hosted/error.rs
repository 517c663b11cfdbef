//! How a request to a hosted tracker fails, and whether it may be tried again.

use std::time::Duration;

use qarail_fault::{Code, Fault};
use qarail_policy::Denial;

use crate::{ProjectKey, Status, TicketKey};

pub(crate) type Result<T, E = HostedError> = std::result::Result<T, E>;

/// A request that a hosted tracker did not carry out, or may not have.
#[derive(Debug, Clone, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each variant and field is")]
#[non_exhaustive]
pub enum HostedError {
    #[error("the tracker refused the token as wrong, expired or revoked")]
    Unauthorized { remedy: &'static str },
    #[error("there is no usable GitHub token, and `gh` is not logged in")]
    NoToken,
    #[error("the token lacks the right to do this: {0}")]
    Forbidden(String),
    #[error("the tracker has no such thing, or the token may not see it: {0}")]
    NotFound(String),
    #[error("the tracker says that this has moved elsewhere")]
    Moved,
    #[error("someone else changed the ticket at the same time: {0}")]
    Conflict(String),
    #[error("the tracker's rate limit was reached")]
    RateLimited { wait: Duration },
    #[error("the tracker refused the request: {0}")]
    Refused(String),
    #[error("the tracker failed with status {status}: {said}")]
    Down { status: u16, said: String, wait: Option<Duration> },
    #[error("the tracker's reply cannot be used: {0}")]
    Unreadable(&'static str),
    #[error("{0}")]
    Unreachable(String),
    #[error("{0}")]
    Dropped(String),
    #[error("{0}")]
    Timeout(String),
    #[error("the tracker may or may not have made the change: {0}")]
    OutcomeUnknown(Box<HostedError>),
    #[error("`{project}` has no issue type `{name}`; it has {offered}")]
    NoIssueType { project: ProjectKey, name: String, offered: String },
    #[error("`{project}` requires fields that are not set: {}", fields.join(", "))]
    RequiredFields { project: ProjectKey, fields: Vec<String> },
    #[error("`{key}` cannot move to `{status}` from where it is; it can move to {offered}")]
    NoTransition { key: TicketKey, status: Status, offered: String },
    #[error("`{0}` is the restricted project, and it is not a private repository")]
    NotPrivate(ProjectKey),
}

impl HostedError {
    /// The error as the answer to a write. Only a refusal proves that nothing was done, so any other
    /// failure leaves the outcome unknown.
    #[must_use]
    pub fn after_write(self) -> Self {
        match self {
            Self::Down { .. } | Self::Unreadable(_) | Self::Dropped(_) | Self::Timeout(_) => {
                Self::OutcomeUnknown(Box::new(self))
            }
            _ => self,
        }
    }

    /// How long to wait before a read is tried again, if that may help.
    pub fn retry_delay(&self) -> Option<Duration> {
        const SHORT_DELAY: Duration = Duration::from_millis(100);
        match self {
            Self::RateLimited { wait } => Some(*wait),
            Self::Down { wait, .. } => Some(wait.unwrap_or(SHORT_DELAY)),
            Self::Dropped(_) => Some(SHORT_DELAY),
            _ => None,
        }
    }
}

impl Fault for HostedError {
    fn code(&self) -> Code {
        match self {
            Self::NotFound(_) | Self::Moved => Code::NotFound,
            Self::Conflict(_) | Self::NoTransition { .. } => Code::Conflict,
            Self::RateLimited { .. } => Code::Limit,
            Self::Refused(_) | Self::RequiredFields { .. } => Code::InvalidArgument,
            Self::Timeout(_) => Code::Timeout,
            Self::OutcomeUnknown(_) => Code::OutcomeUnknown,
            Self::NotPrivate(_) => Code::Denied,
            _ => Code::Unavailable,
        }
    }

    fn remedy(&self) -> String {
        let remedy = match self {
            Self::Unauthorized { remedy } => remedy,
            Self::NoToken => super::github::LOGIN_REMEDY,
            Self::Forbidden(_) => {
                "ask the operator for a token that may read and write issues there"
            }
            Self::NotFound(_) | Self::Moved => {
                "check the key; else ask the operator to check `tracker` in qarail.yaml, and what \
                 the token may see"
            }
            Self::Conflict(_) => "read it with `get_issue`, then try again",
            Self::RateLimited { wait } => {
                return format!("wait {} seconds, then try again", wait.as_secs());
            }
            Self::Refused(_) => "mend what the tracker names, or ask the operator to",
            Self::Down { .. } | Self::Dropped(_) | Self::Timeout(_) => "try again in a minute",
            Self::Unreadable(_) | Self::Unreachable(_) => {
                "try again; if it lasts, ask the operator to check the tracker's address"
            }
            Self::OutcomeUnknown(_) => "read the ticket with `get_issue` before you repeat it",
            Self::NoIssueType { .. } => "ask the operator to set `tracker.issue_type`",
            Self::RequiredFields { .. } => {
                "ask the operator to set them under `tracker.fields` or `tracker.components`"
            }
            Self::NoTransition { .. } => {
                "go by way of one of those, or ask the operator to name the status under \
                 `tracker.statuses`"
            }
            Self::NotPrivate(_) => {
                "put this nowhere: tell a person privately, who can point \
                 `tracker.security_project` at a private repository"
            }
        };
        remedy.to_owned()
    }

    fn missing(&self) -> Vec<String> {
        match self {
            Self::RequiredFields { fields, .. } => fields.clone(),
            Self::NoToken => vec!["GITHUB_TOKEN".to_owned()],
            _ => Vec::new(),
        }
    }

    fn rule(&self) -> Option<&'static str> {
        match self {
            Self::NotPrivate(_) => Some(Denial::RESTRICTED_FINDING),
            _ => None,
        }
    }
}
