//! The request of a step, and how its values are spelt on the wire.

use std::collections::BTreeMap;

use http::{HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::form_urlencoded;

use crate::body::Body;
use crate::credentials::is_credential;
use crate::path::{Path, encode_segment};
use crate::{InvalidRequest, Method, Saved, TokenPlace, body};

/// The headers that decide where a request goes and where its body ends.
const RESERVED_HEADERS: [&str; 5] =
    ["host", "content-length", "transfer-encoding", "connection", "upgrade"];

/// A request to the target, wherever that is. It cannot name another host.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    method: Method,
    path: Path,
    query: Vec<(String, String)>,
    headers: BTreeMap<String, String>,
    body: Option<String>,
}

impl Request {
    /// A request for `path`, which is relative to the target's address and may have a query.
    pub fn new(method: Method, path: &str) -> Result<Self, InvalidRequest> {
        let (path, query) = path.split_once('?').unwrap_or((path, ""));
        let query = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let path = Path::try_from(path.to_owned())?;
        Ok(Self { method, path, query, headers: BTreeMap::new(), body: None })
    }

    /// Adds a query parameter: once for each item of a list, and not at all for null.
    pub fn add_query(&mut self, name: &str, value: &Value) -> Result<(), InvalidRequest> {
        for item in items(value) {
            self.query.push((name.to_owned(), scalar_text(name, item)?));
        }
        Ok(())
    }

    /// Sets a header, unless `value` is null. The items of a list are joined with commas.
    pub fn set_header(&mut self, name: &str, value: &Value) -> Result<(), InvalidRequest> {
        if value.is_null() {
            return Ok(());
        }
        let mut texts = Vec::new();
        for item in items(value) {
            texts.push(scalar_text(name, item)?);
        }
        let text = texts.join(",");
        if name.parse::<HeaderName>().is_err() || text.parse::<HeaderValue>().is_err() {
            return Err(InvalidRequest::Header(name.to_owned()));
        }
        let name = name.to_ascii_lowercase();
        if RESERVED_HEADERS.contains(&name.as_str()) {
            return Err(InvalidRequest::ReservedHeader(name));
        }
        self.headers.insert(name, text);
        Ok(())
    }

    /// Sets the body, written as the `Content-Type` header says, or else as `media_type`.
    ///
    /// A string is sent as it is, so that a malformed body can be tried.
    pub fn set_body(&mut self, value: &Value, media_type: &str) -> Result<(), InvalidRequest> {
        let body = Body::encode(value, self.content_type().unwrap_or(media_type))?;
        self.body = Some(body.text);
        self.set_header("content-type", &body.content_type.into())
    }

    fn content_type(&self) -> Option<&str> {
        self.headers.get("content-type").map(String::as_str)
    }

    pub(crate) fn has_placeholder(&self) -> bool {
        let values = self.query.iter().map(|(_, value)| value).chain(self.headers.values());
        let mut texts = values.chain(&self.body).map(String::as_str).chain([self.path()]);
        // A form encodes its braces.
        texts.any(|text| text.contains("{{") || text.contains("%7B%7B"))
    }

    /// Replaces each `{{name}}` with its saved value, encoded as its part of the request needs.
    pub(crate) fn fill(&mut self, saved: &Saved) -> Result<(), InvalidRequest> {
        let path = match saved.value_of(self.path().trim_start_matches('/')) {
            // A whole path, as from a `Location` header, keeps its slashes and may have a query.
            Some(Value::String(whole_path)) => whole_path.clone(),
            _ => saved.fill_encoded(self.path(), encode_segment),
        };
        let filled = Self::new(self.method, &path)?;
        self.path = filled.path;
        for (_, value) in &mut self.query {
            *value = saved.fill_text(value);
        }
        self.query.extend(filled.query);

        for (name, value) in self.headers.clone() {
            self.set_header(&name, &saved.fill_text(&value).into())?;
        }
        if let Some(text) = &self.body {
            self.body = Some(body::fill(text, self.content_type().unwrap_or_default(), saved));
        }
        Ok(())
    }

    /// The method as it is sent, whatever a header says to override it.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The path, encoded, without the query.
    pub fn path(&self) -> &str {
        self.path.as_str()
    }

    /// The path and the query, encoded, to follow the target's address.
    pub fn path_and_query(&self) -> String {
        if self.query.is_empty() {
            return self.path().to_owned();
        }
        let form =
            form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query).finish();
        format!("{}?{}", self.path(), as_query(&form))
    }

    /// The headers, by name in lower case.
    pub fn headers(&self) -> &BTreeMap<String, String> {
        &self.headers
    }

    /// The body, encoded as it is sent.
    pub fn body(&self) -> Option<&str> {
        self.body.as_deref()
    }

    /// Whether the request only reads. Frameworks let a header such as `X-HTTP-Method-Override`, or
    /// the parameter `_method`, override the method, so a request with either may write.
    pub fn is_safe(&self) -> bool {
        let overrides_method = |name: &String| name.starts_with('x') && name.contains("method");
        matches!(self.method, Method::Get | Method::Head | Method::Options)
            && !self.headers.keys().any(overrides_method)
            && !self.query.iter().any(|(name, _)| name == "_method")
    }

    /// Removes the headers and query parameters that commonly carry a credential, and the one
    /// that `place` names. One that only stands for a saved value stays.
    pub fn withhold_credentials(&mut self, place: &TokenPlace) {
        self.headers.retain(|name, value| !is_credential(name, value, place));
        self.query.retain(|(name, value)| !is_credential(name, value, place));
    }
}

/// A string, a number or a boolean as a URL or a header spells it. `name` is for the error.
pub fn scalar_text(name: &str, value: &Value) -> Result<String, InvalidRequest> {
    match value {
        Value::String(text) => Ok(text.clone()),
        // Some clients send every number as a float.
        Value::Number(number) => Ok(number.to_string().trim_end_matches(".0").to_owned()),
        Value::Bool(flag) => Ok(flag.to_string()),
        _ => Err(InvalidRequest::NotScalar(name.to_owned())),
    }
}

/// The items of `value` if it is a list, or else `value` alone. Nulls are left out.
pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    let items = match value {
        Value::Array(items) => items.as_slice(),
        single => std::slice::from_ref(single),
    };
    items.iter().filter(|item| !item.is_null())
}

/// A form has `+` for a space, which not every server reads as one in a query. It also encodes the
/// comma between the items of a list, which then reads as one item.
fn as_query(form: &str) -> String {
    form.replace('+', "%20").replace("%2C", ",")
}

/// How a request spells `value` in a path, in a query and in a form.
pub fn encodings(value: &str) -> [String; 3] {
    let in_form: String = form_urlencoded::byte_serialize(value.as_bytes()).collect();
    [encode_segment(value), as_query(&in_form), in_form]
}
