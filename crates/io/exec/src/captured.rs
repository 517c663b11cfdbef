//! Output that is kept only up to a limit.

use std::borrow::Cow;

/// The first bytes of a stream, up to a limit.
#[derive(Debug, Clone, Default)]
pub struct Captured {
    /// What was kept.
    pub bytes: Vec<u8>,
    /// Whether the stream went on past the limit.
    pub truncated: bool,
}

impl Captured {
    /// The bytes as text, with replacement characters where they are not UTF-8.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    pub(crate) fn push(&mut self, chunk: &[u8], limit: usize) {
        let room = limit.saturating_sub(self.bytes.len());
        self.truncated |= chunk.len() > room;
        self.bytes.extend_from_slice(&chunk[..chunk.len().min(room)]);
    }
}
