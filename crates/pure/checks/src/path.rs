//! The path of a request, which can never lead away from the target.

use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode,
};
use serde::{Deserialize, Serialize};

use crate::InvalidRequest;

/// The characters that a URL cannot hold as they are. `%` is not among them, so that a path may
/// come encoded already.
pub(crate) const UNSAFE_IN_URL: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'#');

/// The characters that would end a segment of a path, or have a meaning in it.
const UNSAFE_IN_SEGMENT: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// An encoded path that stays below whatever address it is appended to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Path(String);

impl Path {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Path {
    type Error = InvalidRequest;

    fn try_from(text: String) -> Result<Self, InvalidRequest> {
        if has_dot_segment(&text) || names_host(&text) || text.contains('\\') {
            return Err(InvalidRequest::LeavesTarget(text));
        }
        let relative = text.strip_prefix('/').unwrap_or(&text);
        let encoded = utf8_percent_encode(relative, UNSAFE_IN_URL).to_string();
        Ok(Self(format!("/{}", encoded.replace('?', "%3F"))))
    }
}

/// Encodes `value` so that it stays within one segment of a path.
pub(crate) fn encode_segment(value: &str) -> String {
    utf8_percent_encode(value, UNSAFE_IN_SEGMENT).to_string()
}

fn has_dot_segment(path: &str) -> bool {
    let decoded = percent_decode_str(path).decode_utf8_lossy();
    // Servlet containers drop what follows a `;` before they resolve a segment.
    decoded.split(['/', '\\']).any(|segment| matches!(segment.split(';').next(), Some("." | "..")))
}

fn names_host(path: &str) -> bool {
    let first_segment = path.split('/').next().unwrap_or_default();
    path.starts_with("//") || first_segment.contains([':', '@'])
}
