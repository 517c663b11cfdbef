//! Reading what comes back for a request.

use http::HeaderMap;
use jiff::Timestamp;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::{Request, redirect, refusal};
use crate::HostError;
use crate::error::Result;

pub(super) type Response = http::Response<Vec<u8>>;

/// Parsed JSON can take 60 times the room of its text.
const MAX_JSON_MEBIBYTES: usize = 16;

/// A host's reply to a request that succeeded.
#[derive(Debug)]
pub struct Reply {
    body: Vec<u8>,
    headers: HeaderMap,
    is_to_write: bool,
    /// Whether it came from another address than was asked, as after a rename.
    pub(crate) was_moved: bool,
}

/// What a response led to.
#[derive(Debug)]
pub enum Step {
    /// The reply.
    Done(Reply),
    /// Nothing was carried out, and this is the request to send in its place.
    Moved(Box<Request>),
}

impl Request {
    /// Reads the `response` to this request, which came at `now`.
    pub fn receive(&self, response: Response, now: Timestamp) -> Result<Step> {
        if let Some(refusal) = refusal::of_token(self, &response) {
            return Err(refusal);
        }
        if response.status().is_redirection() {
            return Ok(Step::Moved(Box::new(redirect::follow(self, &response)?)));
        }
        if !response.status().is_success() {
            return Err(refusal::read(self, &response, now));
        }
        let (head, body) = response.into_parts();
        let reply = Reply {
            body,
            headers: head.headers,
            is_to_write: self.is_write(),
            was_moved: self.was_moved,
        };
        // A proxy's page can have any status, so it does not show that a write was made.
        if self.is_write() && !reply.body.is_empty() {
            reply.json::<IgnoredAny>()?;
        }
        Ok(Step::Done(reply))
    }
}

impl Reply {
    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let parsed = if self.size() > MAX_JSON_MEBIBYTES << 20 {
            Err(HostError::TooLarge { mebibytes: Some(MAX_JSON_MEBIBYTES) })
        } else {
            serde_json::from_slice(&self.body).map_err(|cause| unreadable(&cause))
        };
        parsed.map_err(|error| if self.is_to_write { error.after_write() } else { error })
    }

    pub(super) fn size(&self) -> usize {
        self.body.len()
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }
}

pub(super) fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn unreadable(cause: &serde_json::Error) -> HostError {
    if cause.is_data() {
        HostError::Unreadable(refusal::short_line(&cause.to_string()))
    } else {
        HostError::unreadable("it is not JSON")
    }
}
