//! Keeping a reply within what clients will read.
//!
//! A result has a [`size`] of at most [`MAX_REPLY`] bytes. A tool that can return more takes a page
//! with these functions and gives the `next_offset`; what is still too long is cut by the server.

use std::fmt;

pub use qarail_fault::first_chars as head;
use serde::Serialize;
use serde_json::Value;

/// The most bytes of a result's JSON, and of its blocks of text together. Common clients keep a
/// model from seeing a result of about 48,000.
pub const MAX_REPLY: usize = 40_000;

/// The most that a page of a long text, such as a patch, may take of a result.
///
/// A reply has it twice, as text and in the JSON, and a client that calls tools from a script may
/// count both.
pub const TEXT: usize = 18_000;

/// The most that a page of a list may take of a result. A reply has it three times.
const ITEMS: usize = 12_000;

/// The most that may go to what its reader expects in one piece, such as a ticket.
pub const WHOLE: usize = 36_000;

/// How many bytes `value` takes as JSON, however a client writes it: with a space after each comma
/// and colon, and with every character beyond ASCII as an escape.
pub fn size(value: &impl Serialize) -> usize {
    match serde_json::to_value(value) {
        Ok(value) => value_size(&value),
        Err(_) => 0,
    }
}

fn value_size(value: &Value) -> usize {
    const BRACKETS: usize = 2;
    const SEPARATOR: usize = 2;
    match value {
        Value::String(text) => string_size(text),
        Value::Array(items) => {
            BRACKETS + items.iter().map(|item| value_size(item) + SEPARATOR).sum::<usize>()
        }
        Value::Object(members) => {
            let mut size = BRACKETS;
            for (key, member) in members {
                size += string_size(key) + SEPARATOR + value_size(member) + SEPARATOR;
            }
            size
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => value.to_string().len(),
    }
}

fn string_size(text: &str) -> usize {
    const QUOTES: usize = 2;
    QUOTES + text.chars().map(character_size).sum::<usize>()
}

fn character_size(c: char) -> usize {
    match c {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        ' '..='~' => 1,
        _ => "\\u0000".len() * c.len_utf16(),
    }
}

/// As much of the start of `text` as takes `room` bytes inside a JSON string.
pub fn fitting(text: &str, room: usize) -> &str {
    let mut used = 0;
    for (at, c) in text.char_indices() {
        used += character_size(c);
        if used > room {
            return &text[..at];
        }
    }
    text
}

/// A page of a long text.
#[derive(Debug)]
#[non_exhaustive]
pub struct Part<'a> {
    /// What is on the page.
    pub text: &'a str,
    /// How many characters come before the next page, if there is one.
    pub next_offset: Option<usize>,
}

/// What fits in `room` of `text` after its first `offset` characters. It ends with a whole line,
/// unless that would waste half of the room.
///
/// Mask credentials first: a mask may be longer than what it hides, and half of one is not found.
pub fn part(text: &str, offset: usize, room: usize) -> Part<'_> {
    let rest = &text[head(text, offset).len()..];
    let mut page = fitting(rest, room);
    if page.len() == rest.len() {
        return Part { text: page, next_offset: None };
    }
    if let Some(line_end) = page.rfind('\n')
        && line_end >= page.len() / 2
    {
        page = &page[..=line_end];
    }
    Part { text: page, next_offset: Some(offset + page.chars().count()) }
}

/// As many of `items` as fit in a result. The first is always taken, so that paging ends.
pub fn items<T: Serialize>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items_within(items, ITEMS)
}

/// As many of `items` as fit in `room`, and always the first.
pub fn items_within<T: Serialize>(items: impl IntoIterator<Item = T>, room: usize) -> Vec<T> {
    let mut page = Vec::new();
    let mut used = 0;
    for item in items {
        used += size(&item) + ", ".len();
        if used > room && !page.is_empty() {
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
