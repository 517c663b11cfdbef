//! Why an operation could not be made into a check.

use qarail_checks::InvalidRequest;
use qarail_fault::{Code, Fault};

/// An operation that cannot be found, or made into a check.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each is")]
pub enum EvidenceError {
    #[error("`{0}` is not an endpoint")]
    NotAnEndpoint(String),
    #[error("`endpoint` names the method `{0}`, and `method` names `{1}`")]
    TwoMethods(String, String),
    #[error("`{spec}` has no operation `{endpoint}`; the nearest: {}", list_or_none(nearest))]
    Unknown { spec: String, endpoint: String, nearest: Vec<String> },
    #[error("`{endpoint}` declares no status {status}, only {}", list_or_none(declared))]
    Undeclared { endpoint: String, status: String, declared: Vec<String> },
    #[error("`{endpoint}` has no path parameter `{name}`")]
    UnknownParameter { endpoint: String, name: String },
    #[error("there is no value for `{argument}`, and no example or list gives one")]
    NoValue { argument: String },
    #[error(transparent)]
    Request(#[from] InvalidRequest),
}

fn list_or_none(items: &[String]) -> String {
    if items.is_empty() { "none".to_owned() } else { format!("`{}`", items.join("`, `")) }
}

impl Fault for EvidenceError {
    fn code(&self) -> Code {
        match self {
            Self::Unknown { .. } => Code::NotFound,
            Self::Request(cause) => cause.code(),
            _ => Code::InvalidArgument,
        }
    }

    fn remedy(&self) -> String {
        match self {
            Self::NotAnEndpoint(_) => "write it as `GET /orders/{id}`, or as `/orders/{id}`".into(),
            Self::TwoMethods(..) => "name the method once".into(),
            Self::Unknown { .. } => "use one of those, or give another `spec`".into(),
            Self::Undeclared { .. } => "set `expected_status` to a declared status".into(),
            Self::UnknownParameter { .. } => "use the names between the path's braces".into(),
            Self::NoValue { argument } => format!("give `{argument}`"),
            Self::Request(cause) => cause.remedy(),
        }
    }

    fn missing(&self) -> Vec<String> {
        match self {
            Self::NoValue { argument } => vec![argument.clone()],
            _ => Vec::new(),
        }
    }

    fn rule(&self) -> Option<&'static str> {
        if let Self::Request(cause) = self { cause.rule() } else { None }
    }
}
