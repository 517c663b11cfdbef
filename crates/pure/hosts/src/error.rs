//! How a request to a host fails, and whether it may be tried again.

use std::time::Duration;

use qarail_fault::{Code, Fault};
use qarail_policy::Denial;
use qarail_tracker::{ProjectKey, Status, TicketKey};

pub(crate) type Result<T, E = HostError> = std::result::Result<T, E>;

/// A request that a host did not carry out, or may not have.
#[derive(Debug, Clone, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each variant and field is")]
#[non_exhaustive]
pub enum HostError {
    #[error("the address of {0}'s API is not set, and the remote does not surely give it")]
    UnknownApi(&'static str),
    #[error("`{0}` is plain HTTP, over which anyone on the way could read the token")]
    PlainHttp(String),
    #[error("`api_url` is the API of {vendor}, which is not the configured `backend`")]
    OtherVendor { vendor: &'static str, backend: &'static str },
    #[error("the remote's address does not say which repository this is")]
    UnknownRepository,
    #[error("`{0}` is not a repository in the form `owner/name`")]
    BadRepository(String),
    #[error("there is no {vendor} token for `{host}`: `{variable}` is not set")]
    NoToken { vendor: &'static str, host: String, variable: &'static str, remedy: &'static str },

    #[error("the host refused the token as wrong, expired or revoked: {said}")]
    Unauthorized { said: String, remedy: &'static str },
    #[error("the token lacks the right to do this: {0}")]
    Forbidden(String),
    #[error("the host has no `{0}`, or the token may not see it")]
    NotFound(String),
    #[error("the host says that this was deleted or switched off: {0}")]
    Gone(String),
    #[error("the host does not allow this there: {0}")]
    NotAllowed(String),
    #[error("someone else changed it at the same time: {0}")]
    Conflict(String),
    #[error("the host's rate limit was reached")]
    RateLimited { wait: Duration },
    #[error("the host's answer is {}", mebibytes.map_or("too large for it to send".to_owned(), |limit| format!("larger than {limit} MiB")))]
    TooLarge { mebibytes: Option<usize> },
    #[error("the host refused the request: {0}")]
    Refused(String),
    #[error("the host failed with status {status}: {said}")]
    Down { status: u16, said: String, wait: Option<Duration> },
    #[error("the host redirects {0}, and that is not followed")]
    Redirected(&'static str),
    #[error("the host's reply cannot be used: {0}")]
    Unreadable(String),
    #[error("{0}")]
    Unreachable(String),
    #[error("{0}")]
    Dropped(String),
    #[error("{0}")]
    Timeout(String),
    #[error("the host may or may not have made the change: {0}")]
    OutcomeUnknown(Box<HostError>),

    #[error("`{project}` {problem}")]
    NotReady { project: ProjectKey, problem: String },
    #[error("`{project}` has no issue type `{name}`; it has {offered}")]
    NoIssueType { project: ProjectKey, name: String, offered: String },
    #[error("`{project}` requires fields that are not set: {}", fields.join(", "))]
    RequiredFields { project: ProjectKey, fields: Vec<String> },
    #[error("`{key}` cannot move to `{status}` from where it is; it can move to {offered}")]
    NoTransition { key: TicketKey, status: Status, offered: String },
    #[error("`{0}` is the restricted project, and it is not a private repository")]
    NotPrivate(ProjectKey),

    #[error("this repository's plan has no draft pull requests")]
    NoDrafts,
    #[error("the host did not make {url} a draft, {}", if *is_closed { "so it was closed again" } else { "and closing it failed" })]
    NotADraft { url: String, is_closed: bool },
    #[error("the pull request from this branch was {state}: {url}")]
    Ended { state: String, url: String },
}

impl HostError {
    pub(crate) fn unreadable(why: &str) -> Self {
        Self::Unreadable(why.to_owned())
    }

    pub(crate) fn not_ready(project: &ProjectKey, problem: &str) -> Self {
        Self::NotReady { project: project.clone(), problem: problem.to_owned() }
    }

    /// The error as the answer to a write. Only a refusal proves that nothing was done, so any other
    /// failure leaves the outcome unknown.
    #[must_use]
    pub fn after_write(self) -> Self {
        match self {
            Self::Down { .. }
            | Self::TooLarge { .. }
            | Self::Unreadable(_)
            | Self::Dropped(_)
            | Self::Timeout(_) => Self::OutcomeUnknown(Box::new(self)),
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

impl Fault for HostError {
    fn code(&self) -> Code {
        match self {
            Self::NotFound(_) | Self::Gone(_) => Code::NotFound,
            Self::Conflict(_)
            | Self::NoTransition { .. }
            | Self::NoDrafts
            | Self::NotADraft { .. }
            | Self::Ended { .. } => Code::Conflict,
            Self::RateLimited { .. } | Self::TooLarge { .. } => Code::Limit,
            Self::Refused(_) | Self::RequiredFields { .. } => Code::InvalidArgument,
            Self::Timeout(_) => Code::Timeout,
            Self::OutcomeUnknown(_) => Code::OutcomeUnknown,
            Self::NotPrivate(_) => Code::Denied,
            _ => Code::Unavailable,
        }
    }

    fn remedy(&self) -> String {
        let remedy = match self {
            Self::UnknownApi(_) => "ask the operator to set `tracker.api_url` or `vcs.api_url`",
            Self::PlainHttp(_) => {
                "ask the operator to set `api_url` to an address that starts with https://, or to a \
                 tunnel on localhost"
            }
            Self::OtherVendor { backend, .. } => {
                return format!("ask the operator to set `backend: {backend}`");
            }
            Self::UnknownRepository | Self::BadRepository(_) => {
                "ask the operator to set `vcs.repository` to `owner/name`"
            }
            Self::NoToken { remedy, .. } | Self::Unauthorized { remedy, .. } => remedy,
            Self::Forbidden(_) => "ask the operator for a token that has that right",
            Self::NotFound(_) | Self::Gone(_) | Self::NotAllowed(_) => {
                "check the key or number; else ask the operator to check the projects under \
                 `tracker`, `vcs.repository`, and what the token may see"
            }
            Self::Conflict(_) => "read it as it is now, then try again",
            Self::RateLimited { wait } => {
                return format!("wait {} seconds, then try again", wait.as_secs());
            }
            Self::TooLarge { .. } => {
                "read it on the host; for a patch, call `diff` with `ref` and `head`"
            }
            Self::Refused(_) => "mend what the host names, or ask the operator to",
            Self::Down { .. } | Self::Dropped(_) | Self::Timeout(_) => "try again in a minute",
            Self::Redirected(_) | Self::Unreadable(_) | Self::Unreachable(_) => {
                "try again; if it lasts, ask the operator to check `tracker.api_url` or `vcs.api_url`"
            }
            Self::OutcomeUnknown(_) => {
                "repeat the call, which looks first whether the change was made"
            }
            Self::NotReady { .. } => "ask the operator to change that on the host",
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
            Self::NoDrafts => {
                "pass `draft: false` if your policy has `may_open_ready_pr`; otherwise report the \
                 pushed branch so that a person can open the pull request"
            }
            Self::NotADraft { .. } => {
                "tell a person, who can mark it as a draft and have it open; on Gitea, \
                 `WORK_IN_PROGRESS_PREFIXES` has to include `WIP:`"
            }
            Self::Ended { .. } => {
                "read why with `pr_status`; a person can reopen a closed one, and further work \
                 needs a new branch from `create_branch`"
            }
        };
        remedy.to_owned()
    }

    fn missing(&self) -> Vec<String> {
        match self {
            Self::RequiredFields { fields, .. } => fields.clone(),
            Self::NoToken { variable, .. } => vec![(*variable).to_owned()],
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
