//! A request together with those that prepare it, and the check that they make.

use std::collections::{BTreeMap, BTreeSet};

use qarail_checks::{Check, Expected, Statuses};

use crate::Server;
use crate::draft::Draft;
use crate::explorer::Explorer;
use crate::history::{EntryId, History};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Chain {
    /// The requests that come first, which shrinking may have changed, by their entries.
    pub(crate) before: BTreeMap<EntryId, Draft>,
    pub(crate) last: Draft,
    /// How long the history was when `last` was sent. Nothing from then on can have prepared it.
    end: EntryId,
}

impl Chain {
    pub(crate) fn new(history: &History, last: Draft, end: EntryId) -> Self {
        Self { before: BTreeMap::new(), last, end }.completed(history)
    }

    pub(crate) fn end(&self) -> EntryId {
        self.end
    }

    /// The chain with exactly the requests that its last one needs, as its drafts now are.
    pub(crate) fn completed(mut self, history: &History) -> Self {
        let mut needed = BTreeMap::new();
        let mut unvisited = Vec::from_iter(history.direct_needs(&self.last));
        while let Some(id) = unvisited.pop() {
            if id < self.end && !needed.contains_key(&id) {
                let draft =
                    self.before.remove(&id).unwrap_or_else(|| history.entry(id).draft.clone());
                unvisited.extend(history.direct_needs(&draft));
                needed.insert(id, draft);
            }
        }
        Self { before: needed, ..self }
    }
}

impl<S: Server> Explorer<'_, S> {
    /// The check that sends `chain`, and holds its last response to `expect`.
    pub(crate) fn check_of(
        &self,
        chain: &Chain,
        title: &str,
        expect: &[Expected],
    ) -> Option<Check> {
        let names = self.names_for_references(chain);
        let rename = |text: &str| {
            names.get(text).map_or_else(|| text.into(), |name| format!("{{{{{name}}}}}").into())
        };

        let mut steps = Vec::new();
        for (id, draft) in &chain.before {
            let mut step = self.step(draft.with_texts(&rename))?;
            let entry = self.history.entry(*id);
            let status = if entry.has_failed {
                Statuses { min: 400, max: 599 }
            } else if entry.blame.is_some() {
                // To refuse an odd request is one way to mend what it causes.
                Statuses::NO_SERVER_ERROR
            } else {
                Statuses::SUCCESS
            };
            step.expect.push(Expected::new(status));
            step.sets_up = true;
            for (placeholder, name) in &names {
                let reference = self.history.reference(placeholder)?;
                if reference.entry == *id {
                    step.save.insert(name.clone(), reference.pointer.clone());
                }
            }
            steps.push(step);
        }
        let mut last = self.step(chain.last.with_texts(&rename))?;
        last.expect = expect.to_vec();
        last.inconclusive.insert(429, "the application is limiting the rate of calls".to_owned());
        if last.role.is_some() {
            last.inconclusive.insert(401, "the credentials were not accepted".to_owned());
        }
        steps.push(last);
        Some(Check::new(title, steps))
    }

    /// For each placeholder of an earlier reply's value, a name such as `order_id`.
    fn names_for_references(&self, chain: &Chain) -> BTreeMap<String, String> {
        let mut names = BTreeMap::new();
        let mut taken = BTreeSet::new();
        for text in chain.before.values().chain([&chain.last]).flat_map(Draft::texts) {
            let Some(reference) = self.history.reference(text) else { continue };
            if names.contains_key(text) {
                continue;
            }
            let source = &self.endpoints[self.history.entry(reference.entry).draft.endpoint];
            let noun = source.nouns.first().map_or("its", String::as_str);
            let field =
                reference.pointer.rsplit(['/', ':']).find(|it| !it.is_empty()).unwrap_or("id");
            let stem = format!("{noun}_{field}").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let mut name = stem.clone();
            for number in 2.. {
                if taken.insert(name.clone()) {
                    break;
                }
                name = format!("{stem}_{number}");
            }
            names.insert(text.to_owned(), name);
        }
        names
    }
}
