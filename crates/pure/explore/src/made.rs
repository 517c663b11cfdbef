//! The objects that the explorer makes: finding their addresses, and making fuller ones.

use qarail_checks::Method;
use serde_json::Value;

use crate::draft::{Draft, Owner, Part};
use crate::explorer::{Explorer, Reply};
use crate::harvest::{Source, harvest};
use crate::history::EntryId;
use crate::things::ThingId;
use crate::values::Fullness;
use crate::{Server, Stop};

/// An object that the explorer has made, and can read.
#[derive(Debug, Clone)]
pub(crate) struct Made {
    pub(crate) entry: EntryId,
    pub(crate) thing: Option<ThingId>,
    pub(crate) read: Draft,
}

impl<S: Server> Explorer<'_, S> {
    /// Remembers the objects and the path of a request that worked, and reads back what it made.
    pub(crate) async fn learn_from_success(
        &mut self,
        draft: &Draft,
        entry: EntryId,
        reply: &Reply,
    ) -> Result<Vec<Made>, Stop> {
        let endpoint = &self.endpoints[draft.endpoint];
        if draft.after.is_empty() {
            self.addresses.learn(endpoint, draft);
        }
        let Some(response) = &reply.response else { return Ok(Vec::new()) };
        let source = Source { endpoint, draft, entry, response };
        let thing = harvest(&mut self.things, &mut self.history, &source, &reply.json);
        if endpoint.only_reads() {
            return Ok(Vec::new());
        }
        // An object may have several addresses, such as one by name and one by id.
        let mut made: Vec<Made> = Vec::new();
        for mut read in self.reads_of_new(draft, thing) {
            if made.iter().any(|made| made.read.endpoint == read.endpoint) {
                continue;
            }
            let shown = self.probe(&read, None).await?;
            let Some(last) = read.path.last_mut().filter(|_| shown.is_success()) else { continue };
            // A key that was a guess is confirmed by the name in what it reads.
            if self.shows_name_from(&shown, entry) {
                last.owner = Owner::Explorer;
            }
            if last.owner != Owner::Others {
                self.addresses.learn(&self.endpoints[read.endpoint], &read);
                made.push(Made { entry, thing, read });
            }
        }
        self.made.extend(made.clone());
        Ok(made)
    }

    /// Whether `reply` has a name that `entry` made up.
    pub(crate) fn shows_name_from(&self, reply: &Reply, entry: EntryId) -> bool {
        let text = reply.text();
        let names = self.history.serials_made_by(entry);
        names.iter().any(|serial| text.contains(&format!("{}{serial}", self.history.word())))
    }

    /// The requests that may read `thing`, which `draft` has just made, the likeliest first.
    fn reads_of_new(&self, draft: &Draft, thing: Option<ThingId>) -> Vec<Draft> {
        let maker = &self.endpoints[draft.endpoint];
        let mut reads = Vec::new();
        if maker.names_one() && draft.last_own() == Some(draft.path.len() - 1) {
            reads.extend(self.read_of(draft));
        }
        let mut readers = self.directory.kin_of(maker);
        readers.retain(|reader| thing.is_some() && reader.names_one() && reader.is(Method::Get));
        readers.sort_by_key(|reader| {
            (
                !reader.shape.starts_with(&maker.shape),
                reader.placeholders.len().abs_diff(maker.placeholders.len() + 1),
            )
        });
        for reader in readers {
            let shapes = reader.placeholders.iter().zip(&maker.placeholders);
            let shared = shapes.take_while(|(own, theirs)| own.shape == theirs.shape).count();
            let shared = shared.min(reader.placeholders.len() - 1);
            // Under another kind of parent it would be another object.
            if shared < maker.placeholders.len()
                && reader.placeholders[shared..].iter().any(|it| it.nouns != reader.nouns)
            {
                continue;
            }
            let path = &draft.path[..shared];
            for values in
                self.choices(&reader.placeholders[shared..], path, thing).into_iter().take(2)
            {
                if shared + values.len() == reader.placeholders.len() {
                    let path = [path, &values].concat();
                    reads.push(Draft {
                        endpoint: reader.id,
                        caller: draft.caller,
                        path,
                        ..Draft::default()
                    });
                }
            }
        }
        reads.truncate(4);
        reads
    }

    /// Makes fuller objects than the first that worked, since more can be done with them.
    pub(crate) async fn make_variants(
        &mut self,
        first: EntryId,
        mut best: Vec<Made>,
    ) -> Result<(), Stop> {
        let endpoint = &self.endpoints[self.history.entry(first).draft.endpoint];
        let mut sent = vec![self.history.renewed(first)];
        for fullness in
            [Fullness::Linked, Fullness::Described, Fullness::Enabled, Fullness::OnlyEnabled]
        {
            let mut draft = self.history.renewed(first);
            let known = draft.body.take();
            self.complete(&mut draft, fullness, 0);
            if let (Some(Value::Object(body)), Some(Value::Object(known))) =
                (&mut draft.body, known)
            {
                body.extend(known.into_iter().filter(|(_, value)| !value.is_object()));
            }
            if sent.iter().any(|other| self.digest(other) == self.digest(&draft)) {
                continue;
            }
            let reply = self.probe(&draft, None).await?;
            sent.push(
                reply.entry.map_or_else(|| draft.clone(), |entry| self.history.renewed(entry)),
            );
            let Some(entry) = reply.entry else { continue };
            let made = self.learn_from_success(&draft, entry, &reply).await?;
            if fullness == Fullness::Linked {
                continue;
            }
            self.lessons[endpoint.id].win = Some(entry);
            for (better, worse) in made.iter().zip(&best) {
                self.addresses.prefer(
                    &self.endpoints[better.read.endpoint],
                    &better.read,
                    &worse.read,
                );
            }
            if !made.is_empty() {
                for thing in best.iter().filter_map(|worse| worse.thing) {
                    self.things.demote(thing);
                }
                best = made;
            }
            if fullness == Fullness::Enabled {
                break;
            }
        }

        // An object of each category, such as a folder beside a file, may behave in its own way.
        for field in
            endpoint.fields().iter().filter(|field| ["type", "kind"].contains(&field.name.as_str()))
        {
            let mut values = field.outline.listed.clone();
            values.extend(self.suggestions(endpoint, &field.name, &field.outline));
            for value in values.into_iter().take(4) {
                let mut draft = self.history.renewed(first);
                draft.set(Part::Body, std::slice::from_ref(&field.name), Some(value));
                let reply = self.probe(&draft, None).await?;
                if let Some(entry) = reply.entry {
                    self.learn_from_success(&draft, entry, &reply).await?;
                }
            }
        }
        Ok(())
    }
}
