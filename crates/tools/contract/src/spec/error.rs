//! Why a description could not be fetched or opened.

use std::io;

use http::StatusCode;
use qarail_context::ToolError;
use qarail_contract::{Location, SpecError};
use qarail_fault::{Code, Fault};

/// Why a description could not be loaded.
#[derive(Debug, thiserror::Error)]
pub(super) enum LoadError {
    #[error("cannot read `{0}`: {1}")]
    File(String, io::Error),
    #[error("there is no such file, and git cannot find a revision `{name}`: {cause}")]
    Revision { name: String, cause: String },
    #[error("the revision `{revision}` has no file `{path}`")]
    NotInRevision { revision: String, path: String },
    #[error("{0}:{1}")]
    InRevision(String, SpecError),
    #[error("a URL is malformed: {0}")]
    BadUrl(url::ParseError),
    #[error("a URL must start with http:// or https://, and hold no credentials")]
    NotWeb,
    #[error("it is not on the application that is being explored")]
    OffTarget,
    #[error("`{0}` answered {1}")]
    Status(String, StatusCode),
    #[error("`{0}` redirects more than {max} times", max = super::MAX_REDIRECTS)]
    Redirects(String),
    #[error("the document did not arrive within {:?}", super::FETCH_TIMEOUT)]
    Slow,
    #[error("{0}: a reference cannot be followed, so a comparison would be incomplete: {1}")]
    Referred(Location, ToolError),
}

impl Fault for LoadError {
    fn code(&self) -> Code {
        match self {
            Self::File(_, cause) if cause.kind() == io::ErrorKind::NotFound => Code::NotFound,
            Self::File(_, cause) if cause.kind() == io::ErrorKind::FileTooLarge => Code::Limit,
            Self::Revision { .. } | Self::NotInRevision { .. } => Code::NotFound,
            Self::Status(_, StatusCode::NOT_FOUND) => Code::NotFound,
            Self::Status(..) | Self::Redirects(_) => Code::Unavailable,
            Self::Slow => Code::Timeout,
            Self::File(..) | Self::BadUrl(_) | Self::NotWeb | Self::OffTarget => {
                Code::InvalidArgument
            }
            Self::InRevision(_, error) => error.code(),
            Self::Referred(_, cause) => cause.code(),
        }
    }

    fn remedy(&self) -> String {
        match self {
            Self::File(..) => "check the path; a project's own document is at `target.layout.spec`",
            Self::Revision { .. } => "check the name; in a shallow clone, fetch that revision first",
            Self::NotInRevision { .. } => "check where the file was in that revision: a path starts at the top, or here with `REV:./PATH`, and passes no link",
            Self::BadUrl(_) | Self::NotWeb | Self::OffTarget => "correct the URL, or save the document to a file",
            Self::Status(..) | Self::Redirects(_) => {
                "check the address, which must need no login; the target's is `target.environment.live_spec`"
            }
            Self::Slow => "try again, or save the document to a file",
            Self::InRevision(_, error) => return error.remedy(),
            Self::Referred(_, cause) if cause.code() == Code::NotFound => "correct the `$ref`, or add its target",
            Self::Referred(_, cause) => cause.remedy(),
        }
        .into()
    }

    fn rule(&self) -> Option<&'static str> {
        if let Self::Referred(_, cause) = self { cause.rule() } else { None }
    }
}
