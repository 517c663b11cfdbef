//! Why a call to the application failed, and the remedy for each cause.

use qarail_checks::{CannotJudge, InvalidRequest};
use qarail_config::Auth;
use qarail_exec::HttpError;
use qarail_fault::{Code, Fault};
use qarail_policy::Denial;

/// A call that was not made, or a check that could not run. It is never an outcome.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each is")]
pub enum TargetError {
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error(transparent)]
    Invalid(#[from] InvalidRequest),
    #[error("the request cannot be written as HTTP: {0}")]
    Unwritable(#[from] http::Error),
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error("{0}, so the request may have taken effect")]
    Unanswered(HttpError),
    #[error(transparent)]
    CannotJudge(#[from] CannotJudge),
    #[error("no way to log in to the target is configured")]
    NoLogin,
    #[error("there is no role `{role}`")]
    UnknownRole { role: String, known: Vec<String> },
    #[error("could not log in: the variable `{variable}` is not set")]
    NoCredential { variable: String },
    #[error("could not log in as `{role}`: the status is {status}")]
    LoginRefused { role: String, status: u16, variable: String },
    #[error("could not log in as `{role}`: {sign}")]
    LoginFailed { role: String, sign: &'static str, variable: String },
    #[error("could not log in as `{role}`: the reply has no cookie, and no token at `{path}`")]
    NoToken { role: String, path: String },
}

impl TargetError {
    /// The error for a `role` that `auth` does not have.
    pub fn unknown_role(auth: &Auth, role: &str) -> Self {
        let known = auth.role_names().into_iter().map(str::to_owned).collect();
        Self::UnknownRole { role: role.escape_debug().to_string(), known }
    }

    /// Whether the connection closed before the whole response had come.
    pub fn is_dropped(&self) -> bool {
        matches!(
            self,
            Self::Http(HttpError::Dropped { .. }) | Self::Unanswered(HttpError::Dropped { .. })
        )
    }

    fn cause(&self) -> Option<&dyn Fault> {
        match self {
            Self::Denied(cause) => Some(cause),
            Self::Invalid(cause) => Some(cause),
            Self::Http(cause) => Some(cause),
            Self::CannotJudge(cause) => Some(cause),
            _ => None,
        }
    }
}

impl Fault for TargetError {
    fn code(&self) -> Code {
        match self {
            Self::Unwritable(_) | Self::UnknownRole { .. } => Code::InvalidArgument,
            Self::Unanswered(_) => Code::OutcomeUnknown,
            _ => self.cause().map_or(Code::Unavailable, Fault::code),
        }
    }

    fn remedy(&self) -> String {
        match self {
            Self::Unwritable(_) => "shorten the path and the query, or mend the header".into(),
            Self::Unanswered(_) => "read the present state before you send it again".into(),
            Self::NoLogin => "ask the operator to set `target.auth` in qarail.yaml".into(),
            Self::UnknownRole { known, .. } => format!(
                "use one of `{}`, or ask the operator to add it to `target.auth.roles`",
                known.join("`, `")
            ),
            Self::NoCredential { variable } => {
                format!("ask the operator to set `{variable}` for this server")
            }
            Self::LoginRefused { variable, .. } | Self::LoginFailed { variable, .. } => {
                format!(
                    "see that the account exists, which may take `seed` or `reset`, and have \
                     `{variable}` and `target.auth` checked"
                )
            }
            Self::NoToken { .. } => "ask the operator to mend `target.auth.token_path`".into(),
            _ => self.cause().map(Fault::remedy).unwrap_or_default(),
        }
    }

    fn missing(&self) -> Vec<String> {
        match self {
            Self::NoCredential { variable } => vec![variable.clone()],
            _ => Vec::new(),
        }
    }

    fn rule(&self) -> Option<&'static str> {
        self.cause()?.rule()
    }
}
