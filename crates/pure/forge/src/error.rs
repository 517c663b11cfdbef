//! Why a call to a forge failed.

use qarail_fault::{Code, Fault};

/// A forge that could not be found, refused a request or gave a reply that cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each variant and field is")]
#[non_exhaustive]
pub enum ForgeError {
    #[error("the remote's address does not say which repository this is")]
    UnknownRepository,
    #[error("`{0}` is not a repository in the form `owner/name`")]
    BadRepository(String),
    #[error("the token or the address cannot be put in a request")]
    Unsendable,
    #[error("the forge refused the token as missing, expired or revoked: {0}")]
    Unauthorized(String),
    #[error("the token lacks the right to do this: {0}")]
    Forbidden(String),
    #[error("the forge's rate limit was reached")]
    RateLimited { until: String },
    #[error("the forge has no `{0}`, or the token may not see it")]
    NotFound(String),
    #[error("a pull request from this branch is open already")]
    AlreadyOpen,
    #[error("this repository's plan has no draft pull requests")]
    NoDrafts,
    #[error("the diff is too large for the forge to send whole")]
    TooLarge,
    #[error("the forge refused the request with status {status}: {said}")]
    Refused { status: u16, said: String },
    #[error("the forge failed with status {status}: {said}")]
    Down { status: u16, said: String },
    #[error("the forge's reply cannot be used: {0}")]
    Unreadable(String),
}

impl Fault for ForgeError {
    fn code(&self) -> Code {
        match self {
            Self::RateLimited { .. } | Self::TooLarge => Code::Limit,
            Self::NotFound(_) => Code::NotFound,
            Self::AlreadyOpen => Code::Duplicate,
            Self::NoDrafts | Self::Refused { .. } => Code::Conflict,
            _ => Code::Unavailable,
        }
    }

    fn remedy(&self) -> String {
        let remedy = match self {
            Self::UnknownRepository | Self::BadRepository(_) => {
                "ask the operator to set `vcs.repository` to `owner/name`"
            }
            Self::Unsendable | Self::Unauthorized(_) => {
                "ask the operator for a fresh token in `GITHUB_TOKEN`, or to run `gh auth login`"
            }
            Self::Forbidden(_) => {
                "ask the operator for a token that may write pull requests and read checks"
            }
            Self::RateLimited { until } => return format!("wait {until}, then try again"),
            Self::NotFound(_) => "check the number, `vcs.repository`, and the token's access",
            Self::AlreadyOpen => "call `pr_status` to follow it",
            Self::NoDrafts => {
                "pass `draft: false` if your policy has `may_open_ready_pr`; otherwise report the \
                 pushed branch so that a person can open the pull request"
            }
            Self::TooLarge => "call `diff` with `ref` and `head`",
            Self::Refused { .. } => "mend what the forge names, then try again",
            Self::Down { .. } => "try again in a minute",
            Self::Unreadable(_) => "ask the operator to check `vcs.api_url`",
        };
        remedy.to_owned()
    }
}
