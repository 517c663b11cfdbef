//! Why a description could not be read.

use std::fmt;

use qarail_fault::{Code, Fault, Stopped};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A line of a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Location {
    /// The path or URL of the file.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Why a description could not be read, and where.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{location}: {problem}")]
#[non_exhaustive]
pub struct SpecError {
    /// Where the problem is.
    pub location: Location,
    /// What is wrong at that location.
    pub problem: Problem,
}

/// What can be wrong with a description.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The file holds no value.
    #[error("the file is empty")]
    Empty,
    /// The bytes are neither UTF-8 nor UTF-16 with a byte order mark.
    #[error("the file is not UTF-8 text, nor UTF-16 with a byte order mark")]
    NotText,
    /// The file is a web page.
    #[error("this is an HTML or XML page, perhaps a login page, not an OpenAPI document")]
    WebPage,
    /// The file is not well-formed.
    #[error("invalid {format}: {cause}")]
    #[non_exhaustive]
    Syntax {
        /// `JSON` or `YAML`.
        format: &'static str,
        /// The parser's error message.
        cause: String,
    },
    /// The file is well-formed JSON or YAML, but is not an OpenAPI document.
    #[error("this is not an OpenAPI document: {0}")]
    NotOpenApi(&'static str),
    /// The document is of a version that is not supported.
    #[error("version `{0}` is not supported; Swagger 2.0 and OpenAPI 3.0 to 3.2 are")]
    Version(String),
    /// A part that the comparison needs has the wrong form.
    #[error("{0} is not a map; the file may be cut off or wrongly indented")]
    NotAMap(String),
    /// A reference leads nowhere.
    #[error("the reference `{0}` leads nowhere, so a comparison would be incomplete")]
    Dangling(String),
    /// A reference leads only to references, and so back to itself.
    #[error("the reference `{0}` leads back to itself")]
    Circular(String),
    /// A limit of size, count or depth was passed.
    #[error("over the limit of {limit} {what}")]
    #[non_exhaustive]
    Limit {
        /// The largest number that is allowed.
        limit: usize,
        /// What is counted, such as "files" or "levels of nesting".
        what: &'static str,
    },
    /// Nothing is known to be wrong, but the reading was asked to stop.
    #[error("{}", Stopped)]
    Stopped,
}

impl Problem {
    pub(crate) fn at(self, file: &str, line: u32) -> SpecError {
        SpecError { location: Location { file: file.into(), line: line.max(1) }, problem: self }
    }
}

impl Fault for SpecError {
    fn code(&self) -> Code {
        match self.problem {
            Problem::Limit { .. } => Code::Limit,
            Problem::Stopped => Stopped.code(),
            _ => Code::InvalidArgument,
        }
    }

    fn remedy(&self) -> String {
        match self.problem {
            Problem::WebPage => "name the raw JSON or YAML, at an address that needs no login",
            Problem::Empty | Problem::NotOpenApi(_) | Problem::Version(_) => {
                "name the root file of an OpenAPI or Swagger description"
            }
            Problem::Stopped => return Stopped.remedy(),
            Problem::NotText => "save the file as UTF-8",
            Problem::Dangling(_) | Problem::Circular(_) => "correct the `$ref`, or add its target",
            Problem::Limit { .. } => "make the description smaller or flatter",
            Problem::Syntax { .. } | Problem::NotAMap(_) => {
                "check that the file is whole, and correct it at that line"
            }
        }
        .into()
    }
}
