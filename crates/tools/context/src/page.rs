//! Keeping a reply within what clients will read.
//!
//! A reply has at most [`MAX_REPLY`] characters of text. A tool that can return more takes a page
//! with these functions and says how to get the next; what is still too long is cut by the server.

use std::fmt;

pub use qarail_fault::first_chars as head;
use serde::Serialize;

/// The most characters of text in one reply: the text for a reader and the JSON together.
pub const MAX_REPLY: usize = 60_000;

/// The most characters of one long string, such as a patch, to put in a reply. A long string that
/// the text shows whole is not repeated in the JSON beside it.
pub const TEXT: usize = 50_000;

/// As many of `items` as fit in a reply that gives each as JSON and as a shorter line of text.
/// The first is always taken, so that paging ends.
pub fn items<T: Serialize>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    const MAX_JSON_BYTES: usize = 34_000;
    let mut page = Vec::new();
    let mut json_bytes = 0;
    for item in items {
        // One more for the comma.
        json_bytes += serde_json::to_string(&item).map_or(0, |json| json.len()) + 1;
        if json_bytes > MAX_JSON_BYTES && !page.is_empty() {
            break;
        }
        page.push(item);
    }
    page
}

/// Where the page after `shown` items from `offset` starts, if there is one.
pub fn next_offset(offset: usize, shown: usize, total: usize) -> Option<usize> {
    let next = offset.saturating_add(shown);
    if next < total { Some(next) } else { None }
}

/// Ends a page's text with how to get the next, if there is one.
pub fn write_more(f: &mut fmt::Formatter<'_>, next_offset: Option<usize>) -> fmt::Result {
    let Some(offset) = next_offset else { return Ok(()) };
    write!(f, "\n[Cut. For the rest, call again with `offset` {offset}.]")
}
