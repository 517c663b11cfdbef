//! The requests that have worked, and which of them another request depends on.

use std::collections::{BTreeSet, HashMap};

use qarail_checks::FRESH;
use serde_json::Value;

use crate::blame::Blame;
use crate::draft::{self, Draft, SERIAL_LENGTH, serials, texts_in};

/// An entry's place in the history.
pub(crate) type EntryId = usize;

#[derive(Debug)]
pub(crate) struct History {
    entries: Vec<Entry>,
    references: Vec<Reference>,
    /// For the serial of each made-up name, the write that first used it.
    makers: HashMap<String, EntryId>,
    names_made: u32,
    /// What `{{fresh}}` stands for in this exploration.
    word: String,
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) draft: Draft,
    pub(crate) is_write: bool,
    /// Whether it was turned down. Such a request is kept only if it changed something all the same.
    pub(crate) has_failed: bool,
    /// What was unusual about it.
    pub(crate) blame: Option<Blame>,
    /// The entry that it is a repeat of, if it made a copy.
    pub(crate) copy_of: Option<EntryId>,
    /// The entries that it depends on directly.
    needs: BTreeSet<EntryId>,
}

/// A value in the reply to an entry.
#[derive(Debug)]
pub(crate) struct Reference {
    pub(crate) entry: EntryId,
    pub(crate) pointer: String,
    pub(crate) value: Value,
}

impl History {
    pub(crate) fn new(fresh: u32) -> Self {
        Self {
            entries: Vec::new(),
            references: Vec::new(),
            makers: HashMap::new(),
            names_made: 0,
            word: format!("{:06x}", fresh & 0xff_ffff),
        }
    }

    pub(crate) fn word(&self) -> &str {
        &self.word
    }

    /// The id that the next entry will have.
    pub(crate) fn next_id(&self) -> EntryId {
        self.entries.len()
    }

    pub(crate) fn entry(&self, id: EntryId) -> &Entry {
        &self.entries[id]
    }

    pub(crate) fn entry_mut(&mut self, id: EntryId) -> &mut Entry {
        &mut self.entries[id]
    }

    /// The entry that `id` is a repeat of, at however many removes, or else `id`.
    pub(crate) fn original(&self, mut id: EntryId) -> EntryId {
        while let Some(original) = self.entries[id].copy_of {
            id = original;
        }
        id
    }

    pub(crate) fn record(&mut self, draft: &Draft, is_write: bool) -> EntryId {
        let id = self.next_id();
        let needs = self.direct_needs(draft);
        if is_write {
            for serial in self.unmade_serials(draft) {
                self.makers.insert(serial, id);
            }
        }
        self.entries.push(Entry {
            draft: draft.clone(),
            is_write,
            has_failed: false,
            blame: None,
            copy_of: None,
            needs,
        });
        id
    }

    /// A number that nothing else in this exploration has been given.
    pub(crate) fn new_number(&mut self) -> u32 {
        self.names_made += 1;
        self.names_made
    }

    pub(crate) fn new_serial(&mut self) -> String {
        let mut number = self.new_number();
        let mut digits = Vec::new();
        for _ in 0..SERIAL_LENGTH {
            digits.extend(char::from_digit(number % 36, 36));
            number /= 36;
        }
        digits.into_iter().rev().collect()
    }

    pub(crate) fn new_name(&mut self) -> String {
        draft::name_with(&self.new_serial())
    }

    /// The placeholder for `value`, which the reply to `entry` has at `pointer`.
    pub(crate) fn refer(&mut self, entry: EntryId, pointer: String, value: Value) -> String {
        self.references.push(Reference { entry, pointer, value });
        format!("{{{{@{}}}}}", self.references.len() - 1)
    }

    /// The reference that `text` is the placeholder of.
    pub(crate) fn reference(&self, text: &str) -> Option<&Reference> {
        let index: usize = text.strip_prefix("{{@")?.strip_suffix("}}")?.parse().ok()?;
        self.references.get(index)
    }

    /// `text` as it is sent in this exploration.
    pub(crate) fn fill_text(&self, text: &str) -> Value {
        match self.reference(text) {
            Some(reference) => reference.value.clone(),
            None => text.replace(FRESH, &self.word).into(),
        }
    }

    pub(crate) fn fill_value(&self, value: &Value) -> Value {
        let mut filled = value.clone();
        draft::replace_texts(&mut filled, &|text| self.fill_text(text));
        filled
    }

    pub(crate) fn maker(&self, serial: &str) -> Option<EntryId> {
        self.makers.get(serial).copied()
    }

    /// The serials of the names in `draft` that no write has used yet.
    pub(crate) fn unmade_serials(&self, draft: &Draft) -> Vec<String> {
        let all = draft.texts().into_iter().flat_map(serials);
        all.filter(|serial| self.maker(serial).is_none()).map(str::to_owned).collect()
    }

    /// The serials of the names that `entry` was the first to use.
    pub(crate) fn serials_made_by(&self, entry: EntryId) -> Vec<String> {
        let all = self.entries[entry].draft.texts().into_iter().flat_map(serials);
        all.filter(|serial| self.maker(serial) == Some(entry)).map(str::to_owned).collect()
    }

    /// The request of `entry`, with new names for those that it made up.
    pub(crate) fn renewed(&mut self, entry: EntryId) -> Draft {
        let renaming = self.renaming(&self.serials_made_by(entry));
        renaming.apply(&self.entries[entry].draft)
    }

    /// Gives a new name to each name that has one of these `serials`.
    pub(crate) fn renaming(&mut self, serials: &[String]) -> Renaming {
        let mut renaming = Renaming::default();
        for serial in serials {
            renaming.add(format!("{FRESH}{serial}"), format!("{FRESH}{}", self.new_serial()));
        }
        renaming
    }

    /// The entries that `value` came from.
    pub(crate) fn sources(&self, value: &Value) -> BTreeSet<EntryId> {
        let mut sources = BTreeSet::new();
        for text in texts_in(value) {
            sources.extend(self.reference(text).map(|reference| reference.entry));
            sources.extend(serials(text).filter_map(|serial| self.maker(serial)));
        }
        sources
    }

    pub(crate) fn direct_needs(&self, draft: &Draft) -> BTreeSet<EntryId> {
        let sources = draft.values().flat_map(|value| self.sources(value));
        sources.chain(draft.after.iter().copied()).collect()
    }

    /// `entries`, and all that they depend on.
    pub(crate) fn with_needs(&self, entries: BTreeSet<EntryId>) -> BTreeSet<EntryId> {
        let mut unvisited = Vec::from_iter(entries);
        let mut all = BTreeSet::new();
        while let Some(id) = unvisited.pop() {
            if all.insert(id) {
                unvisited.extend(&self.entries[id].needs);
            }
        }
        all
    }

    /// The entries that made the objects in the path of `draft`.
    pub(crate) fn parents(&self, draft: &Draft) -> BTreeSet<EntryId> {
        draft.path.iter().flat_map(|value| self.sources(&value.value)).collect()
    }

    /// The writes before `end` that depend directly on one of `entries`, the latest first.
    pub(crate) fn writes_on(
        &self,
        entries: &BTreeSet<EntryId>,
        end: EntryId,
    ) -> impl Iterator<Item = EntryId> {
        let is_on = |entry: &Entry| entry.is_write && !entry.needs.is_disjoint(entries);
        (0..end).rev().filter(move |id| is_on(&self.entries[*id]))
    }
}

/// Turns the placeholders of some objects into those of their copies.
#[derive(Debug, Clone, Default)]
pub(crate) struct Renaming(Vec<(String, String)>);

impl Renaming {
    pub(crate) fn add(&mut self, old: String, new: String) {
        self.0.push((old, new));
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(crate) fn apply(&self, draft: &Draft) -> Draft {
        draft.with_texts(&|text| {
            let mut text = text.to_owned();
            for (old, new) in &self.0 {
                text = text.replace(old, new);
            }
            text.into()
        })
    }
}
