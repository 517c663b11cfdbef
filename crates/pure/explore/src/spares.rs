//! Copies of the explorer's objects, made for a request that may spoil them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use qarail_checks::Response;

use crate::draft::{Draft, Owner};
use crate::explorer::Explorer;
use crate::history::{EntryId, Renaming};
use crate::{Server, Stop};

/// Entries that are to be sent again.
type Plan = BTreeSet<EntryId>;

#[derive(Debug, Default)]
pub(crate) struct Spares {
    /// The copies that nothing has changed. The last is the one in use.
    unspoiled: Vec<Spare>,
    is_last_in_use: bool,
    failed: HashSet<Plan>,
}

/// Requests that were sent again, with what they gave this time.
#[derive(Debug, Default)]
struct Spare {
    renaming: Renaming,
    /// By the entry that was repeated.
    repeats: BTreeMap<EntryId, Repeat>,
}

#[derive(Debug)]
struct Repeat {
    entry: EntryId,
    response: Response,
}

impl<S: Server> Explorer<'_, S> {
    /// `draft`, turned to a copy of the last of the explorer's objects in its path. `None` if no copy can be
    /// made. If the path has no such object, it stays as it is.
    ///
    /// The copy is used again until [`spoil`](Self::spoil) is called.
    pub(crate) async fn on_spare(&mut self, draft: &Draft) -> Result<Option<Draft>, Stop> {
        self.spares.is_last_in_use = false;
        let plans = self.plans(draft);
        if plans.is_empty() {
            return Ok(Some(draft.clone()));
        }
        for plan in plans {
            let unspoiled = &mut self.spares.unspoiled;
            let spare = match unspoiled.iter().position(|spare| spare.repeats.keys().eq(&plan)) {
                Some(index) => Some(unspoiled.remove(index)),
                None if self.spares.failed.contains(&plan) => continue,
                None => self.repeat(&plan).await?,
            };
            let Some(mut spare) = spare else {
                self.spares.failed.insert(plan);
                continue;
            };
            let turned = self.turn(draft, &mut spare);
            self.spares.unspoiled.push(spare);
            self.spares.is_last_in_use = true;
            return Ok(turned);
        }
        Ok(None)
    }

    /// Says that the copy in use has been changed.
    pub(crate) fn spoil(&mut self) {
        if std::mem::take(&mut self.spares.is_last_in_use) {
            self.spares.unspoiled.pop();
        }
    }

    /// Says that the copy in use is no good, so that the next has a parent of its own too.
    pub(crate) fn copy_more_next_time(&mut self) {
        if std::mem::take(&mut self.spares.is_last_in_use)
            && let Some(spare) = self.spares.unspoiled.pop()
        {
            self.spares.failed.insert(spare.repeats.into_keys().collect());
        }
    }

    /// The ways to copy the last own object in the path of `draft`, the cheapest first. Some objects
    /// cannot be made twice from the same parts, or under the same parent.
    fn plans(&self, draft: &Draft) -> Vec<Plan> {
        let history = &self.history;
        let own = draft.path.iter().rev().filter(|value| value.owner == Owner::Explorer);
        let sources =
            own.map(|value| history.sources(&value.value)).find(|sources| !sources.is_empty());
        let makers = history.with_needs(sources.unwrap_or_default());
        let Some(&maker) = makers.iter().rfind(|id| history.entry(**id).is_write) else {
            return Vec::new();
        };

        let made_with = &history.entry(maker).draft;
        let parents = history.parents(made_with);
        let parts = &history.direct_needs(made_with) - &parents;
        let needs = history.with_needs(history.direct_needs(draft));
        let mut plans = Vec::new();
        for mut starts in [Plan::new(), parts, parents.last().into_iter().copied().collect()] {
            starts.insert(maker);
            let depends = |id: &EntryId| !history.with_needs([*id].into()).is_disjoint(&starts);
            plans.push(needs.iter().copied().filter(depends).collect());
        }
        plans.dedup();
        plans
    }

    async fn repeat(&mut self, entries: &Plan) -> Result<Option<Spare>, Stop> {
        let mut spare = Spare::default();
        for &old in entries {
            let serials = self.history.serials_made_by(old);
            spare.renaming.extend(self.history.renaming(&serials));
            let original = self.history.entry(old).draft.clone();
            let Some(draft) = self.turn(&original, &mut spare) else { return Ok(None) };
            let reply = self.send(&draft).await?;
            if !reply.is_success() {
                return Ok(None);
            }
            let entry = reply.entry.unwrap_or_else(|| self.history.record(&draft, false));
            self.history.entry_mut(entry).copy_of = Some(old);
            spare.repeats.extend(reply.response.map(|response| (old, Repeat { entry, response })));
        }
        Ok(Some(spare))
    }

    /// `draft` with the names and ids of `spare`, unless a reply lacks one of them this time.
    fn turn(&mut self, draft: &Draft, spare: &mut Spare) -> Option<Draft> {
        let mut turned = spare.renaming.apply(draft);
        let mut references = Renaming::default();
        for text in turned.texts() {
            if let Some(reference) = self.history.reference(text)
                && let Some(repeat) = spare.repeats.get(&reference.entry)
            {
                let pointer = reference.pointer.clone();
                let value = repeat.response.value_at(&pointer)?;
                references.add(text.to_owned(), self.history.refer(repeat.entry, pointer, value));
            }
        }
        turned = references.apply(&turned);
        spare.renaming.extend(references);
        for entry in &mut turned.after {
            *entry = spare.repeats.get(entry).map_or(*entry, |repeat| repeat.entry);
        }
        Some(turned)
    }
}
