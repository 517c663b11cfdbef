//! Keeping text within a tracker's limits.

use qarail_fault::first_chars;
use sha2::{Digest, Sha256};

use crate::TicketError;

const MAX_TITLE_CHARS: usize = 255;
const MAX_BODY_CHARS: usize = 32_000;
/// Room for the notice that a body was cut, with the artifact's address in it.
const NOTICE_CHARS: usize = 400;
/// The most that is kept as an artifact.
const MAX_BYTES: usize = 4 << 20;

/// Refuses text that is too long even to keep as an artifact.
pub fn check_length(field: &'static str, text: &str) -> Result<(), TicketError> {
    if text.len() > MAX_BYTES {
        return Err(TicketError::TooMuch {
            field,
            unit: "bytes",
            found: text.len(),
            most: MAX_BYTES,
        });
    }
    Ok(())
}

/// Text that is too long for a ticket, split into what fits and the whole.
#[derive(Debug)]
pub struct Overflow {
    title: String,
    start_of_body: String,
    whole: String,
}

impl Overflow {
    /// `None` if nothing has to be cut. `fits` is the tracker's own limit on `body`, if it has one.
    /// A comment has an empty `title`.
    pub fn of(title: &str, body: &str, fits: impl Fn(&str) -> bool) -> Option<Self> {
        let is_title_long = title.chars().count() > MAX_TITLE_CHARS;
        if !is_title_long && body.chars().count() <= MAX_BODY_CHARS && fits(body) {
            return None;
        }
        // A binary search for the longest start that fits.
        let lengths: Vec<_> = (1..=MAX_BODY_CHARS - NOTICE_CHARS).collect();
        let length = lengths.partition_point(|length| fits(first_chars(body, *length)));
        let start_of_body = first_chars(body, length).to_owned();
        if is_title_long {
            let whole = format!("{title}\n\n{body}");
            let title = format!("{}…", first_chars(title, MAX_TITLE_CHARS - 1));
            Some(Self { title, start_of_body, whole })
        } else {
            Some(Self { title: title.to_owned(), start_of_body, whole: body.to_owned() })
        }
    }

    /// The text before it was cut.
    pub fn whole(&self) -> &str {
        &self.whole
    }

    /// A name for the artifact that keeps the whole text. It cannot be guessed without that text.
    pub fn file_name(&self) -> String {
        format!("whole-text-{}.md", first_chars(&digest(&[&self.whole]), 16))
    }

    pub(crate) fn title(&self) -> &str {
        &self.title
    }

    /// As much of the body as fits, and a notice that says where the whole text is stored.
    pub fn body(&self, whole_text_uri: &str) -> String {
        format!("{}\n\n[Cut to fit. The whole text is {whole_text_uri}]", self.start_of_body)
    }
}

/// The words of `text`, with one space between them.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The words of `text`, with a hyphen between them.
pub(crate) fn hyphenated(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join("-")
}

/// The SHA-256 of `parts`, in hexadecimal.
pub fn digest(parts: &[&str]) -> String {
    hex::encode(Sha256::digest(serde_json::json!(parts).to_string()))
}
