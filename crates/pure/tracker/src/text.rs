//! Keeping text within a tracker's limits.

use sha2::{Digest, Sha256};

use crate::TicketError;

const MAX_TITLE: usize = 255;
const MAX_TEXT: usize = 32_000;
/// Room for the notice, with the artifact's address in it.
const NOTICE: usize = 400;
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
    head: String,
    whole: String,
}

impl Overflow {
    /// `None` if nothing has to be cut. `fits` is the tracker's own limit on `body`, if it has one.
    /// A comment has an empty `title`.
    pub fn of(title: &str, body: &str, fits: impl Fn(&str) -> bool) -> Option<Self> {
        let is_title_long = head(title, MAX_TITLE) != title;
        if !is_title_long && head(body, MAX_TEXT) == body && fits(body) {
            return None;
        }
        let lengths: Vec<_> = (1..=MAX_TEXT - NOTICE).collect();
        let length = lengths.partition_point(|length| fits(head(body, *length)));
        let (title, whole) = if is_title_long {
            (format!("{}…", head(title, MAX_TITLE - 1)), format!("{title}\n\n{body}"))
        } else {
            (title.to_owned(), body.to_owned())
        };
        Some(Self { title, head: head(body, length).to_owned(), whole })
    }

    /// The text before it was cut.
    pub fn whole(&self) -> &str {
        &self.whole
    }

    /// A name for the artifact that keeps the whole. Only who has the text can guess it.
    pub fn file_name(&self) -> String {
        format!("whole-text-{}.md", head(&digest(&[&self.whole]), 16))
    }

    /// The title, and the body with a notice that says where the whole is `kept`.
    pub fn cut(self, kept: &str) -> (String, String) {
        (self.title, format!("{}\n\n[Cut to fit. The whole text is {kept}]", self.head))
    }
}

/// The first `limit` characters.
pub(crate) fn head(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}

/// The words of `text`, with `separator` between them.
pub(crate) fn joined(text: &str, separator: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(separator)
}

pub(crate) fn digest(parts: &[&str]) -> String {
    hex::encode(Sha256::digest(serde_json::json!(parts).to_string()))
}
