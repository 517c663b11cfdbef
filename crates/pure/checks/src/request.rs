use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::form_urlencoded::Serializer;

use crate::response::{essence, is_json};
use crate::{InvalidRequest, Saved, TokenPlace};

/// What a URL cannot hold as it is. `%` stays, so that a path may come encoded already.
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'#');

/// What would end one segment of a path, or mean something in it.
const IN_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// An HTTP method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[schemars(description = "")]
#[expect(missing_docs, reason = "HTTP defines them")]
#[non_exhaustive]
pub enum Method {
    Get,
    Head,
    Options,
    Post,
    Put,
    Patch,
    Delete,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Method {
    type Err = InvalidRequest;

    fn from_str(text: &str) -> Result<Self, InvalidRequest> {
        serde_json::from_value(text.trim().to_ascii_uppercase().into())
            .map_err(|_| InvalidRequest::Method(text.escape_debug().to_string()))
    }
}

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
        let query = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let path = path.to_owned().try_into()?;
        Ok(Self { method, path, query, headers: BTreeMap::new(), body: None })
    }

    /// Adds a query parameter: once for each item of a list, and not at all for null.
    pub fn add_query(&mut self, name: &str, value: &Value) -> Result<(), InvalidRequest> {
        for item in items(value) {
            self.query.push((name.to_owned(), scalar_text(name, item)?));
        }
        Ok(())
    }

    /// Sets a header, unless `value` is null.
    pub fn set_header(&mut self, name: &str, value: &Value) -> Result<(), InvalidRequest> {
        const RESERVED: [&str; 5] =
            ["host", "content-length", "transfer-encoding", "connection", "upgrade"];
        if value.is_null() {
            return Ok(());
        }
        let texts = items(value).map(|item| scalar_text(name, item));
        let text = texts.collect::<Result<Vec<_>, _>>()?.join(",");
        let header = match (http::HeaderName::from_str(name), http::HeaderValue::from_str(&text)) {
            (Ok(header), Ok(_)) => header.to_string(),
            _ => return Err(InvalidRequest::Header(name.to_owned())),
        };
        if RESERVED.contains(&header.as_str()) {
            return Err(InvalidRequest::ReservedHeader(header));
        }
        self.headers.insert(header, text);
        Ok(())
    }

    /// Sets the body, written as the `Content-Type` header says, or else as `media_type`.
    ///
    /// A string is sent as it is, so that a malformed body can be tried.
    pub fn set_body(&mut self, body: &Value, media_type: &str) -> Result<(), InvalidRequest> {
        let media_type = self.headers.get("content-type").map_or(media_type, String::as_str);
        let mut media_type = media_type.to_owned();
        self.body = Some(match (body, essence(&media_type).as_str()) {
            (Value::String(text), _) => text.clone(),
            (Value::Object(members), "application/x-www-form-urlencoded") => {
                Serializer::new(String::new()).extend_pairs(fields(members)).finish()
            }
            (Value::Object(members), "multipart/form-data") => {
                let (boundary, text) = multipart(&fields(members).collect::<Vec<_>>());
                media_type = format!("multipart/form-data; boundary={boundary}");
                text
            }
            (_, essence) if is_json(essence) || essence == "text/plain" => body.to_string(),
            _ => return Err(InvalidRequest::Body(media_type)),
        });
        self.set_header("content-type", &media_type.into())
    }

    /// Puts each saved value in the place of its name, encoded as that place needs.
    pub(crate) fn fill(&mut self, saved: &Saved) -> Result<(), InvalidRequest> {
        let plain = |text: &str| saved.in_text(text, str::to_owned);
        // A whole path may be passed on, as from a `Location` header.
        let whole = saved.whole(self.path.0.trim_start_matches('/')).and_then(Value::as_str);
        let segment = |value: &str| utf8_percent_encode(value, IN_SEGMENT).to_string();
        let path = whole.map_or_else(|| saved.in_text(&self.path.0, segment), str::to_owned);
        let Self { path, query, .. } = Self::new(self.method, &path)?;
        self.path = path;
        self.query.iter_mut().for_each(|(_, value)| *value = plain(value));
        self.query.extend(query);
        for (name, value) in self.headers.clone() {
            self.set_header(&name, &plain(&value).into())?;
        }

        let media_type = essence(self.headers.get("content-type").map_or("", String::as_str));
        let Some(body) = &mut self.body else { return Ok(()) };
        *body = match serde_json::from_str(body) {
            Ok(mut value) if is_json(&media_type) && body.contains("{{") => {
                saved.in_json(&mut value);
                value.to_string()
            }
            _ if media_type == "application/x-www-form-urlencoded" => {
                let fields = url::form_urlencoded::parse(body.as_bytes());
                let fields = fields.map(|(name, value)| (name, plain(&value)));
                Serializer::new(String::new()).extend_pairs(fields).finish()
            }
            _ => plain(body),
        };
        Ok(())
    }

    /// The path, encoded, without the query.
    pub fn path(&self) -> &str {
        &self.path.0
    }

    /// The method.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The path and the query, encoded, to follow the target's address.
    pub fn path_and_query(&self) -> String {
        let query = Serializer::new(String::new()).extend_pairs(&self.query).finish();
        let separator = if query.is_empty() { "" } else { "?" };
        // A literal plus is encoded by now, and not every server reads one as a space.
        format!("{}{separator}{}", self.path.0, query.replace('+', "%20"))
    }

    /// The headers, by name in lower case.
    pub fn headers(&self) -> &BTreeMap<String, String> {
        &self.headers
    }

    /// The body.
    pub fn body(&self) -> Option<&str> {
        self.body.as_deref()
    }

    /// Whether it only reads. Frameworks let a header or `_method` stand in for the method.
    pub fn is_safe(&self) -> bool {
        let overrides = |name: &String| name.starts_with('x') && name.contains("method");
        matches!(self.method, Method::Get | Method::Head | Method::Options)
            && !self.headers.keys().any(overrides)
            && !self.query.iter().any(|(name, _)| name == "_method")
    }

    /// Removes the headers and query parameters that commonly carry a credential, and the one
    /// that `place` names. One that only stands for a saved value stays.
    pub fn withhold_credentials(&mut self, place: &TokenPlace) {
        let is_plain = |name: &str, value: &str| {
            stands_for_saved(value)
                || !(names_credential(name) || name.eq_ignore_ascii_case(place.name()))
        };
        self.headers.retain(|name, value| is_plain(name, value));
        self.query.retain(|(name, value)| is_plain(name, value));
    }
}

/// A path that stays below whatever address it is appended to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct Path(String);

impl TryFrom<String> for Path {
    type Error = InvalidRequest;

    fn try_from(text: String) -> Result<Self, InvalidRequest> {
        let decoded = percent_decode_str(&text).decode_utf8_lossy();
        // Servlet containers drop what follows a `;` before they resolve a segment.
        let is_dots = |segment: &str| matches!(segment.split(';').next(), Some("." | ".."));
        let climbs = decoded.split(['/', '\\']).any(is_dots);
        let names_host = text.starts_with("//")
            || text.split('/').next().is_some_and(|first| first.contains([':', '@']));
        if climbs || names_host || text.contains('\\') {
            return Err(InvalidRequest::LeavesTarget(text));
        }
        let encoded = utf8_percent_encode(text.strip_prefix('/').unwrap_or(&text), UNSAFE);
        Ok(Self(format!("/{}", encoded.to_string().replace('?', "%3F"))))
    }
}

/// Whether `value` is `{{name}}`, perhaps after a scheme or a cookie's name.
fn stands_for_saved(value: &str) -> bool {
    let rest = value.split_once([' ', '=']).map_or(value, |(_, rest)| rest);
    let name = rest.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
    name.is_some_and(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

/// Whether a header or a query parameter of this name commonly carries a credential.
pub fn names_credential(name: &str) -> bool {
    const ENDINGS: [&str; 9] = [
        "authorization",
        "cookie",
        "apikey",
        "secret",
        "password",
        "accesstoken",
        "authtoken",
        "apitoken",
        "sessiontoken",
    ];
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    ENDINGS.iter().any(|ending| name.ends_with(ending)) || matches!(&*name, "token" | "xtoken")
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

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter(|item| !item.is_null())
}

/// The fields of a form. What is nested travels as JSON.
fn fields(members: &Map<String, Value>) -> impl Iterator<Item = (&String, String)> {
    members.iter().flat_map(|(name, value)| {
        items(value).map(move |it| (name, scalar_text(name, it).unwrap_or_else(|_| it.to_string())))
    })
}

/// A boundary that no field holds, and the body that it divides.
fn multipart(fields: &[(&String, String)]) -> (String, String) {
    let mut boundary = "qarail-part".to_owned();
    while fields.iter().any(|(_, text)| text.contains(&boundary)) {
        boundary = boundary.repeat(2);
    }
    let parts = fields.iter().map(|(name, text)| {
        let name = utf8_percent_encode(name, UNSAFE);
        format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{text}\r\n")
    });
    let body = format!("{}--{boundary}--\r\n", parts.collect::<String>());
    (boundary, body)
}
