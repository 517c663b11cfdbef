//! An operation, with its parameters, body, responses and security.

use std::collections::BTreeSet;
use std::fmt;

use jiff::civil::Date;
use serde_json::Value;

use super::extras::Unread;
use super::{Origin, SchemaId};

/// One method on one path, with all that it inherits from its path and its document.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Operation {
    /// The HTTP method, in upper case.
    pub method: String,
    /// The template as written, such as `/orders/{id}`; for a webhook, its name.
    pub path: String,
    /// The paths of its servers, such as `/v1`, or the empty string. There is at least one.
    pub prefixes: Vec<String>,
    /// The `operationId`.
    pub id: Option<String>,
    /// Its parameters, including one for each placeholder of the path.
    pub parameters: Vec<Parameter>,
    /// The request body, if the operation takes one.
    pub body: Option<Body>,
    /// The documented outcomes.
    pub responses: Vec<Response>,
    /// Sets of credentials, any one of which lets a caller in. An empty set lets anyone in.
    pub security: Vec<Vec<Credential>>,
    pub(crate) template_length: usize,
    /// Every address that its servers and their variables give. There is at least one.
    pub(crate) servers: Vec<Server>,
    /// Path parameters for which the path has no placeholder.
    pub(crate) strays: Vec<Parameter>,
    pub(crate) deprecated: bool,
    pub(crate) sunset: Option<Date>,
    pub(crate) unread: Vec<Unread>,
    /// What is not read of its security schemes, such as their URLs.
    pub(crate) unread_security: Vec<Unread>,
    /// Calls that the API makes in return, each under its name.
    pub(crate) callbacks: Vec<(String, Operation)>,
    pub(crate) origin: Origin,
    pub(crate) servers_origin: Origin,
    pub(crate) security_origin: Origin,
}

impl Operation {
    /// Whether a call without credentials must be refused.
    pub fn is_protected(&self) -> bool {
        self.security.iter().all(|credentials| !credentials.is_empty())
    }

    /// The names between braces in the path, in order.
    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.template().split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
    }

    /// The path without a final `{?name}` or `?name={name}`, by which some documents show its query.
    pub fn template(&self) -> &str {
        self.path.get(..self.template_length).unwrap_or(&self.path)
    }
}

/// One address that an operation's path is appended to.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Server {
    /// Such as `https`. Empty where the address has none.
    pub(crate) scheme: String,
    /// Empty where the address is relative.
    pub(crate) host: String,
    pub(crate) prefix: String,
}

/// A request parameter or a response header.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Parameter {
    /// The name as the document writes it, even for a header, whose case does not matter.
    pub name: String,
    /// The part of the message that carries it.
    pub place: Place,
    /// Whether a message must have it. A path parameter always must.
    pub required: bool,
    /// The values that it may have.
    pub schema: SchemaId,
    /// How a value is serialised as text.
    pub style: Style,
    /// The first example that it or its schema gives.
    pub example: Option<Value>,
    pub(crate) deprecated: bool,
    pub(crate) allows_empty: bool,
    pub(crate) allows_reserved: bool,
    pub(crate) unread: Vec<Unread>,
    pub(crate) origin: Origin,
}

/// Where a parameter travels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// In a placeholder of the path.
    Path,
    /// Under its name in the query.
    Query,
    /// As the whole query.
    QueryString,
    /// In a header.
    Header,
    /// In a cookie.
    Cookie,
}

impl Place {
    /// The value of `in` that names this place.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Query => "query",
            Self::QueryString => "querystring",
            Self::Header => "header",
            Self::Cookie => "cookie",
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// How a value is written as text.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// In one of OpenAPI's styles.
    Named {
        /// Such as `form` or `simple`.
        name: String,
        /// Whether each item or property is written as a parameter of its own.
        explode: bool,
    },
    /// As a document of this media type.
    Media(String),
}

impl fmt::Display for Style {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named { name, explode } => write!(f, "`{name}` with `explode: {explode}`"),
            Self::Media(media_type) => write!(f, "`{media_type}`"),
        }
    }
}

/// A request body.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Body {
    /// Whether a request must have a body.
    pub required: bool,
    /// One entry for each media type that the body may have.
    pub content: Vec<Content>,
    pub(crate) unread: Vec<Unread>,
    pub(crate) origin: Origin,
}

/// A body in one media type.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Content {
    /// In lower case and without `charset`. It may be a range, such as `image/*`.
    pub media_type: String,
    /// The values that the body may have.
    pub schema: SchemaId,
    /// For a request, the first example that it or its schema gives.
    pub example: Option<Value>,
    /// Whether the document names no media type, so that JSON is only what is usual.
    pub(crate) is_assumed: bool,
    /// The fields of a form that are not written in the default way.
    pub(crate) encodings: Vec<(String, Style)>,
    pub(crate) unread: Vec<Unread>,
    pub(crate) origin: Origin,
}

/// One outcome of an operation.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Response {
    /// A code such as `200`, a range such as `4XX`, or `default`.
    pub status: String,
    /// Its headers, other than `Content-Type`.
    pub headers: Vec<Parameter>,
    /// The forms that its body may take; none if it has no body.
    pub content: Vec<Content>,
    pub(crate) unread: Vec<Unread>,
    /// The entry under the operation's `responses`, which may be only a `$ref`.
    pub(crate) listed_at: Origin,
    /// The response itself, which several operations may share.
    pub(crate) origin: Origin,
}

/// One thing that a caller must present.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Credential {
    /// How it is presented.
    pub scheme: Scheme,
    /// The scopes or roles that it must carry.
    pub scopes: BTreeSet<String>,
}

/// A security scheme, by what it puts on the wire rather than by its name in the document.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scheme {
    /// An `Authorization` header of this scheme, in lower case.
    Http(String),
    /// A key in this place under this name, which for a header is in lower case.
    ApiKey(Place, String),
    /// An OAuth 2 token from any of these flows.
    OAuth2(BTreeSet<String>),
    /// Another type of scheme, or the name of one that the document does not define.
    Other(String),
}

impl fmt::Display for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |names: &BTreeSet<String>| Vec::from_iter(names.clone()).join("`, `");
        match &self.scheme {
            Scheme::Http(scheme) => write!(f, "HTTP `{scheme}`")?,
            Scheme::ApiKey(place, name) => write!(f, "a key in {place} `{name}`")?,
            Scheme::OAuth2(flows) => write!(f, "OAuth 2 (`{}`)", list(flows))?,
            Scheme::Other(name) => write!(f, "`{name}`")?,
        }
        if !self.scopes.is_empty() {
            write!(f, " with `{}`", list(&self.scopes))?;
        }
        Ok(())
    }
}
