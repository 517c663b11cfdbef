//! A response as it was received.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// Stands for the last segment of the `Location` header, which is the id of what was made.
pub const LOCATION_ID: &str = "location:id";

/// What the application answered.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Response {
    /// The HTTP status, such as 200.
    pub status: u16,
    /// By name in lower case. The values of a repeated header are joined with commas.
    pub headers: BTreeMap<String, String>,
    /// As much of the body as was read.
    pub body: Vec<u8>,
    /// Whether the body was longer than the limit, and so was cut.
    pub truncated: bool,
    /// Whether the application was seen to serve another request, so that a 503 does not only say
    /// that it is down.
    pub is_failure_of_its_own: bool,
}

impl Response {
    /// The status that stands for a connection that closed with no answer, while the application
    /// went on serving others.
    pub const DROPPED: u16 = 0;

    /// A response with its whole body and no headers.
    pub fn new(status: u16, body: Vec<u8>) -> Self {
        Self {
            status,
            headers: BTreeMap::new(),
            body,
            truncated: false,
            is_failure_of_its_own: false,
        }
    }

    /// The header `name`, given in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(&name.to_ascii_lowercase()).map(String::as_str)
    }

    /// The value at `place`: a JSON pointer, the name of a header, or [`LOCATION_ID`].
    pub fn value_at(&self, place: &str) -> Option<Value> {
        if place.is_empty() || place.starts_with('/') {
            return self.json().ok()?.pointer(place).filter(|value| !value.is_null()).cloned();
        }
        if place != LOCATION_ID {
            return self.header(place).map(Value::from);
        }
        let path = self.header("location")?.split(['?', '#']).next()?;
        let id =
            percent_decode_str(path.trim_end_matches('/').rsplit('/').next()?).decode_utf8_lossy();
        Some(id.parse::<u64>().map_or_else(|_| id.into(), Value::from))
    }

    /// The body as JSON, whatever its media type.
    pub fn json(&self) -> serde_json::Result<Value> {
        let byte_order_mark = "\u{feff}".as_bytes();
        serde_json::from_slice(self.body.strip_prefix(byte_order_mark).unwrap_or(&self.body))
    }
}
