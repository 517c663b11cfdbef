//! Requests, and the runner that sends them.

use http::Method;
use http::header::CONTENT_TYPE;
use serde_json::Value;
use url::Url;

use super::error::Result;
use super::{HostedError, Reply};
use crate::text::digest;

/// Sends the adapters' requests. It alone has the credentials, the clock and the network.
pub trait Runner: Sync {
    /// Sends `request`. A write is sent at most once, and fails as [`HostedError::after_write`] says.
    fn send(&self, request: Request) -> impl Future<Output = Result<Reply>> + Send;
}

/// A request to a tracker's API, without credentials.
#[derive(Debug, Clone)]
pub struct Request {
    method: Method,
    pub(super) url: Url,
    pub(super) body: Body,
    headers: &'static [(&'static str, &'static str)],
    is_write: bool,
}

#[derive(Debug, Clone)]
pub(super) enum Body {
    None,
    Json(Value),
    File(Attachment),
}

/// An artifact that goes with a ticket.
#[derive(Debug, Clone)]
pub struct Attachment {
    pub(super) name: String,
    pub(super) content: Vec<u8>,
}

impl Attachment {
    /// The file `name`, with this `content`.
    pub fn new(name: &str, content: Vec<u8>) -> Self {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !".-_".contains(c), "_");
        Self { name, content }
    }

    /// The file's name, in which each unusual character has become `_`.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Request {
    /// A GET of `path` below `api`. Each segment is escaped.
    pub(super) fn get(
        api: &Url,
        path: &[&str],
        headers: &'static [(&'static str, &'static str)],
    ) -> Self {
        let mut url = api.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        Self { method: Method::GET, url, body: Body::None, headers, is_write: false }
    }

    /// Sets a query parameter, in place of any of that name.
    pub(super) fn with_query(mut self, name: &str, value: &str) -> Self {
        let others: Vec<_> =
            self.url.query_pairs().into_owned().filter(|(other, _)| other != name).collect();
        self.url.query_pairs_mut().clear().extend_pairs(others).append_pair(name, value);
        self
    }

    /// Makes it a POST that changes nothing, such as a search, and so may be repeated.
    pub(super) fn read_by_post(self, json: Value) -> Self {
        Self { method: Method::POST, body: Body::Json(json), ..self }
    }

    pub(super) fn post(self, json: Value) -> Self {
        self.write(Method::POST, Body::Json(json))
    }

    pub(super) fn write(self, method: Method, body: Body) -> Self {
        Self { method, body, is_write: true, ..self }
    }

    /// Whether it changes something, and so must not be repeated blindly.
    pub fn is_write(&self) -> bool {
        self.is_write
    }

    /// What goes on the wire.
    pub fn to_http(&self) -> Result<http::Request<Vec<u8>>> {
        let mut request = http::Request::builder().method(&self.method).uri(self.url.as_str());
        for (name, value) in self.headers {
            request = request.header(*name, *value);
        }
        let request = match &self.body {
            Body::None => request.body(Vec::new()),
            Body::Json(json) => {
                request.header(CONTENT_TYPE, "application/json").body(json.to_string().into())
            }
            Body::File(Attachment { name, content }) => {
                // The boundary must not occur in the content, and no content holds its own digest.
                let boundary = digest(&[&String::from_utf8_lossy(content)]);
                let opening = format!(
                    "--{boundary}\r\nContent-Disposition: form-data; name=\"file\"; \
                     filename=\"{name}\"\r\n\r\n"
                );
                let closing = format!("\r\n--{boundary}--\r\n");
                request
                    .header(CONTENT_TYPE, format!("multipart/form-data; boundary={boundary}"))
                    .body([opening.as_bytes(), content, closing.as_bytes()].concat())
            }
        };
        request.map_err(|cause| HostedError::Unreachable(format!("cannot make a request: {cause}")))
    }
}
