//! A request to a host.

use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, Method};
use qarail_tracker::digest;
use serde_json::Value;
use url::Url;

use crate::error::Result;
use crate::{HostError, Site};

/// A request to a host's API, without credentials.
#[derive(Debug, Clone)]
pub struct Request {
    pub(super) site: Site,
    method: Method,
    pub(super) url: Url,
    pub(super) body: Body,
    /// The media type to ask for, in place of the vendor's usual one.
    accept: Option<&'static str>,
    pub(super) purpose: Purpose,
    pub(super) was_moved: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Read,
    /// A read of a file, which the host may keep in outside storage.
    Download,
    Write,
}

#[derive(Debug, Clone)]
pub(super) enum Body {
    None,
    Json(Value),
    File { field: &'static str, file: Attachment },
}

/// An artifact that goes with a ticket.
#[derive(Debug, Clone)]
pub struct Attachment {
    pub(crate) name: String,
    pub(crate) content: Vec<u8>,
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
    pub(super) fn get(site: &Site, path: &[&str]) -> Self {
        let mut url = site.api.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        Self {
            site: site.clone(),
            method: Method::GET,
            url,
            body: Body::None,
            accept: None,
            purpose: Purpose::Read,
            was_moved: false,
        }
    }

    /// Sets a query parameter, in place of any of that name.
    pub(crate) fn with_query(mut self, name: &str, value: &str) -> Self {
        let others: Vec<_> =
            self.url.query_pairs().into_owned().filter(|(other, _)| other != name).collect();
        self.url.query_pairs_mut().clear().extend_pairs(others).append_pair(name, value);
        self
    }

    pub(crate) fn accepting(self, media_type: &'static str) -> Self {
        Self { accept: Some(media_type), ..self }
    }

    pub(crate) fn download(self) -> Self {
        Self { purpose: Purpose::Download, ..self }
    }

    /// Makes it a POST that changes nothing, such as a search, and so may be repeated.
    pub(crate) fn read_by_post(self, json: Value) -> Self {
        Self { method: Method::POST, body: Body::Json(json), ..self }
    }

    pub(crate) fn post(self, json: Value) -> Self {
        self.write(Method::POST, Body::Json(json))
    }

    pub(crate) fn put(self, json: Value) -> Self {
        self.write(Method::PUT, Body::Json(json))
    }

    pub(crate) fn patch(self, json: Value) -> Self {
        self.write(Method::PATCH, Body::Json(json))
    }

    pub(crate) fn delete(self) -> Self {
        self.write(Method::DELETE, Body::None)
    }

    /// Makes it post a form whose one `field` is `file`.
    pub(crate) fn upload(self, field: &'static str, file: Attachment) -> Self {
        self.write(Method::POST, Body::File { field, file })
    }

    fn write(self, method: Method, body: Body) -> Self {
        Self { method, body, purpose: Purpose::Write, ..self }
    }

    /// Whether it changes something, and so must not be repeated blindly.
    pub fn is_write(&self) -> bool {
        self.purpose == Purpose::Write
    }

    /// What goes on the wire. The `authorization` goes to the site's own API and nowhere else.
    pub fn to_http(&self, authorization: Option<&HeaderValue>) -> Result<http::Request<Vec<u8>>> {
        let mut request = http::Request::builder().method(&self.method).uri(self.url.as_str());
        for &(name, usual) in self.site.vendor.headers {
            let value = if name == "accept" { self.accept.unwrap_or(usual) } else { usual };
            request = request.header(name, value);
        }
        if let Some(authorization) = authorization
            && self.url.origin() == self.site.api.origin()
        {
            request = request.header(AUTHORIZATION, authorization);
        }
        let request = match &self.body {
            Body::None => request.body(Vec::new()),
            Body::Json(json) => {
                request.header(CONTENT_TYPE, "application/json").body(json.to_string().into())
            }
            Body::File { field, file: Attachment { name, content } } => {
                // The boundary must not occur in the content, and no content holds its own digest.
                let boundary = digest(&[&String::from_utf8_lossy(content)]);
                let opening = format!(
                    "--{boundary}\r\nContent-Disposition: form-data; name=\"{field}\"; \
                     filename=\"{name}\"\r\n\r\n"
                );
                let closing = format!("\r\n--{boundary}--\r\n");
                request
                    .header(CONTENT_TYPE, format!("multipart/form-data; boundary={boundary}"))
                    .body([opening.as_bytes(), content, closing.as_bytes()].concat())
            }
        };
        request.map_err(|cause| HostError::Unreachable(format!("cannot make a request: {cause}")))
    }
}
