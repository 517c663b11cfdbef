//! Lays out a [`Document`] as a parser reports its values.

use rustc_hash::FxHashMap;
use serde_json::Number;

use super::{Data, Document, Slot, Span};

#[derive(Default)]
pub(super) struct Builder {
    pub(super) document: Document,
    /// Finished values whose container is still open.
    pub(super) pending: Vec<Slot>,
}

impl Builder {
    pub(super) fn push(&mut self, data: Data, line: u32) {
        self.pending.push(Slot { data, line });
    }

    pub(super) fn text(&mut self, text: &str, line: u32) {
        let span = self.store_text(text);
        self.push(Data::Text(span), line);
    }

    pub(super) fn number(&mut self, number: Number, written: Option<&str>, line: u32) {
        self.push(Data::Number(self.document.numbers.len() as u32), line);
        let written = written.map(|text| self.store_text(text));
        self.document.numbers.push((number, written));
    }

    pub(super) fn store_text(&mut self, text: &str) -> Span {
        let start = self.document.text.len() as u32;
        self.document.text.push_str(text);
        Span { start, end: self.document.text.len() as u32 }
    }

    /// Makes a list of the values pending from `start` on.
    pub(super) fn close_list(&mut self, start: usize, line: u32) {
        let span = self.store_pending(start);
        self.push(Data::List(span), line);
    }

    /// Makes a map of the keys and values pending from `start` on.
    pub(super) fn close_map(&mut self, start: usize, line: u32) {
        // A value is reported on the line of its key, which is where a person looks for it.
        for entry in self.pending[start..].chunks_exact_mut(2) {
            entry[1].line = entry[0].line;
        }
        if self.may_repeat_a_key(start) {
            self.keep_last_of_each_key(start);
        }
        let span = self.store_pending(start);
        self.push(Data::Map(span), line);
    }

    pub(super) fn finish(mut self) -> Document {
        self.store_pending(0);
        self.document
    }

    /// Moves the values pending from `start` on into the document, and returns where they are.
    fn store_pending(&mut self, start: usize) -> Span {
        let first = self.document.slots.len() as u32;
        self.document.slots.extend(self.pending.drain(start..));
        Span { start: first, end: self.document.slots.len() as u32 }
    }

    /// Nearly all maps are small, and comparing their keys directly saves building a hash table.
    /// For a larger map the answer is always yes.
    fn may_repeat_a_key(&self, start: usize) -> bool {
        let entries = &self.pending[start..];
        let key = |index: usize| self.document.text_of(entries[2 * index]);
        let count = entries.len() / 2;
        count > 8 || (1..count).any(|later| (0..later).any(|earlier| key(earlier) == key(later)))
    }

    fn keep_last_of_each_key(&mut self, start: usize) {
        let entries = self.pending.split_off(start);
        let mut places = FxHashMap::with_capacity_and_hasher(entries.len() / 2, <_>::default());
        let mut repeated = Vec::new();
        for entry in entries.chunks_exact(2) {
            let key = self.document.text_of(entry[0]).unwrap_or_default();
            let place = *places.entry(key).or_insert(self.pending.len());
            if place == self.pending.len() {
                self.pending.extend(entry);
            } else {
                self.pending[place + 1] = entry[1];
                repeated.push((key.to_owned(), entry[0].line));
            }
        }
        self.document.repeated_keys.extend(repeated);
    }
}
