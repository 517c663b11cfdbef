//! Why a request cannot be sent, or a response cannot be judged.

use qarail_fault::{Code, Fault, Stopped};

/// A request that cannot be sent as it was asked for.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidRequest {
    /// The path is, or could be read as, the address of something else.
    #[error("`{}` is not a path inside the target", .0.escape_debug())]
    LeavesTarget(String),
    /// The header could send the request to another host, or change where its body ends.
    #[error("the header `{0}` is set by qarail alone")]
    ReservedHeader(String),
    /// The header has a character that HTTP does not allow there.
    #[error("the header `{}` has a name or a value that HTTP cannot carry", .0.escape_debug())]
    Header(String),
    /// The value is an object or a nested list, which has no standard form in a URL or a header.
    #[error("the value of `{}` must be a string, a number or a boolean", .0.escape_debug())]
    NotScalar(String),
    /// The body does not suit its media type.
    #[error("a body of type `{0}` must be given as an object or as a string")]
    Body(String),
    /// The word is no HTTP method.
    #[error("`{0}` is not an HTTP method that can be sent")]
    Method(String),
}

impl Fault for InvalidRequest {
    fn code(&self) -> Code {
        match self {
            Self::LeavesTarget(_) | Self::ReservedHeader(_) => Code::Denied,
            _ => Code::InvalidArgument,
        }
    }

    fn remedy(&self) -> String {
        match self {
            Self::LeavesTarget(_) => "give a path such as `/orders/1`, with no host and no `..`",
            Self::ReservedHeader(_) => "leave that header out",
            Self::Header(_) => "write it in printable ASCII, on one line",
            Self::NotScalar(_) | Self::Body(_) => "write it as the text that should be sent",
            Self::Method(_) => "use GET, HEAD, OPTIONS, POST, PUT, PATCH or DELETE",
        }
        .to_owned()
    }

    fn rule(&self) -> Option<&'static str> {
        match self {
            Self::LeavesTarget(_) | Self::ReservedHeader(_) => Some("target_only"),
            _ => None,
        }
    }
}

/// A response that shows neither that a step passes nor that it fails.
#[derive(Debug, Clone, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each field is")]
#[non_exhaustive]
pub enum CannotJudge {
    /// The status is 502, 503 or 504, and the step did not expect it.
    #[error("unable to judge: status {status} says that the application is not serving")]
    NotServing { status: u16 },
    /// The step lists this status as proving nothing, or it only sets up a later step and was
    /// turned down.
    #[error("unable to judge: the status is {status}, and {reason}")]
    Inconclusive { status: u16, reason: String },
    #[error("unable to judge: the body was cut off at the limit of {limit} bytes")]
    TooLarge { limit: usize },
    /// The body is nested beyond serde_json's limit, so it may well be valid JSON.
    #[error("unable to judge: the body is nested more than 127 levels deep")]
    TooDeep,
    #[error("unable to judge: a body of type `{media_type}` cannot be held to its schema")]
    Unread { media_type: String },
    #[error("unable to judge: the schema cannot be applied: {cause}")]
    Schema { cause: String },
    #[error("unable to judge: the response has nothing at `{place}` to save")]
    NothingToSave { place: String },
    #[error(transparent)]
    Stopped(#[from] Stopped),
}

impl Fault for CannotJudge {
    fn code(&self) -> Code {
        match self {
            Self::TooLarge { .. } | Self::TooDeep => Code::Limit,
            Self::Schema { .. } => Code::InvalidArgument,
            Self::Stopped(cause) => cause.code(),
            _ => Code::Unavailable,
        }
    }

    fn remedy(&self) -> String {
        match self {
            Self::NotServing { .. } => "see that the application is up, then try again",
            Self::Inconclusive { .. } => "give the values and the role that the operation needs",
            Self::TooLarge { .. } | Self::TooDeep => {
                "ask the application for less, such as one page"
            }
            Self::Unread { .. } => "ask for JSON with the `Accept` header, if the operation has it",
            Self::Schema { .. } => "mend that schema in the OpenAPI document",
            Self::NothingToSave { .. } => "send that request alone, and see what it answers",
            Self::Stopped(cause) => return cause.remedy(),
        }
        .to_owned()
    }
}
