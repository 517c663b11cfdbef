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
    api: Origin,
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
        Self { api: url.origin(), url, headers: Vec::new(), body: None, read, refusal }
    }

    /// Makes it a POST of `json`.
    pub(crate) fn posting(self, json: &serde_json::Value) -> Self {
        Self { body: Some(json.to_string().into()), ..self }
    }

    /// Sets a header.
    pub fn header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value));
        self
    }

    /// The request to send. The token goes to the forge's API and nowhere else.
    pub fn request(&self, token: Option<&str>) -> Result<Request<Vec<u8>>, ForgeError> {
        let mut request = Request::get(self.url.as_str());
        for (name, value) in &self.headers {
            request = request.header(*name, *value);
        }
        if self.body.is_some() {
            request = request.method(Method::POST).header(CONTENT_TYPE, "application/json");
        }
        if let Some(token) = token.filter(|_| self.url.origin() == self.api) {
            let bearer = HeaderValue::try_from(format!("Bearer {token}"));
            let mut bearer = bearer.map_err(|_| ForgeError::Unsendable)?;
            bearer.set_sensitive(true);
            request = request.header(AUTHORIZATION, bearer);
        }
        request.body(self.body.clone().unwrap_or_default()).map_err(|_| ForgeError::Unsendable)
    }

    /// Reads the reply to [`request`](Self::request).
    pub fn receive(self, response: &Response<&[u8]>) -> Result<Step<T>, ForgeError> {
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        if let Some(location) = header(LOCATION).filter(|_| response.status().is_redirection()) {
            // Logs are kept in outside storage. Nothing else may lead away from the API.
            let is_download = response.status() == StatusCode::FOUND && self.body.is_none();
            return self.at(location, is_download).map(Step::Moved);
        }
        if !response.status().is_success() {
            return Err((self.refusal)(&self.url, response));
        }
        let answer = (self.read)(response.body())?;
        let links = header(LINK).unwrap_or_default().split('<').filter_map(|l| l.split_once('>'));
        match links.into_iter().find(|(_, relation)| relation.contains(r#"rel="next""#)) {
            Some((next, _)) => Ok(Step::Page(answer, self.at(next, false)?)),
            None => Ok(Step::Done(answer)),
        }
    }

    fn at(self, address: &str, may_leave: bool) -> Result<Self, ForgeError> {
        let is_safe = |url: &Url| {
            let keeps_scheme = ["https", self.url.scheme()].contains(&url.scheme());
            url.origin() == self.api || (may_leave && keeps_scheme)
        };
        let url = self.url.join(address).ok().filter(is_safe);
        let url = url.ok_or(ForgeError::Unreadable("it points away from the API".to_owned()))?;
        Ok(Self { url, ..self })
    }
}
