//! A conversation with a forge as requests and replies, which the caller carries.

use http::header::{AUTHORIZATION, CONTENT_TYPE, LINK, LOCATION};
use http::{HeaderValue, Method, Request, Response, StatusCode};
use url::{Origin, Url};

use crate::ForgeError;

type Reader<T> = fn(&[u8]) -> Result<T, ForgeError>;
type Refusal = fn(&Url, &Response<&[u8]>) -> ForgeError;

/// A request to a forge, and the way to read its reply.
#[derive(Debug)]
#[must_use]
pub struct Exchange<T> {
    url: Url,
    /// The only origin that is sent the token.
    api: Origin,
    method: Method,
    headers: Vec<(&'static str, &'static str)>,
    body: Option<Vec<u8>>,
    read: Reader<T>,
    refusal: Refusal,
}

/// What a reply led to.
#[derive(Debug)]
pub enum Step<T> {
    /// The answer, or its last page.
    Done(T),
    /// One page of the answer, and the exchange for the next.
    Page(T, Exchange<T>),
    /// The answer is elsewhere.
    Moved(Exchange<T>),
}

impl<T> Exchange<T> {
    /// A GET of `url`. `read` takes the body of a success, and `refusal` any other reply.
    pub fn get(url: Url, read: Reader<T>, refusal: Refusal) -> Self {
        Self {
            api: url.origin(),
            url,
            method: Method::GET,
            headers: Vec::new(),
            body: None,
            read,
            refusal,
        }
    }

    /// Makes it send `json` by `method`.
    pub(crate) fn send(self, method: Method, json: &serde_json::Value) -> Self {
        Self { method, body: Some(json.to_string().into()), ..self }
    }

    /// Sets a header, in place of any of that name.
    pub fn header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value));
        self
    }

    /// The request to send. The token goes to the forge's API and nowhere else.
    pub fn request(&self, token: Option<&str>) -> Result<Request<Vec<u8>>, ForgeError> {
        let mut request = Request::builder().method(&self.method).uri(self.url.as_str());
        for (name, value) in &self.headers {
            request = request.header(*name, *value);
        }
        if self.body.is_some() {
            request = request.header(CONTENT_TYPE, "application/json");
        }
        if let Some(token) = token
            && self.url.origin() == self.api
        {
            let mut bearer = HeaderValue::try_from(format!("Bearer {token}"))
                .map_err(|_| ForgeError::Unsendable)?;
            bearer.set_sensitive(true);
            request = request.header(AUTHORIZATION, bearer);
        }
        request.body(self.body.clone().unwrap_or_default()).map_err(|_| ForgeError::Unsendable)
    }

    /// Reads the reply to [`request`](Self::request).
    pub fn receive(self, response: &Response<&[u8]>) -> Result<Step<T>, ForgeError> {
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        if response.status().is_redirection()
            && let Some(location) = header(LOCATION)
        {
            let url = self.resolve(location)?;
            // Logs are kept in outside storage, so a download may lead away from the API.
            let is_download = response.status() == StatusCode::FOUND && self.body.is_none();
            let keeps_security = url.scheme() == "https" || url.scheme() == self.url.scheme();
            if is_download && keeps_security {
                return Ok(Step::Moved(Self { url, ..self }));
            }
            return Ok(Step::Moved(self.within_api(url)?));
        }
        if !response.status().is_success() {
            return Err((self.refusal)(&self.url, response));
        }
        let answer = (self.read)(response.body())?;
        let Some(next) = header(LINK).and_then(next_page) else { return Ok(Step::Done(answer)) };
        let url = self.resolve(next)?;
        Ok(Step::Page(answer, self.within_api(url)?))
    }

    fn resolve(&self, address: &str) -> Result<Url, ForgeError> {
        self.url.join(address).map_err(|_| points_away())
    }

    /// The same exchange with `url`, which must belong to the API.
    fn within_api(self, url: Url) -> Result<Self, ForgeError> {
        if url.origin() != self.api {
            return Err(points_away());
        }
        Ok(Self { url, ..self })
    }
}

fn points_away() -> ForgeError {
    ForgeError::Unreadable("it points away from the API".to_owned())
}

/// The address that a `Link` header gives for the next page.
fn next_page(links: &str) -> Option<&str> {
    for link in links.split('<') {
        if let Some((address, relation)) = link.split_once('>')
            && relation.contains(r#"rel="next""#)
        {
            return Some(address);
        }
    }
    None
}
