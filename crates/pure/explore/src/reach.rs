//! Getting each operation to succeed, in rounds, since each success opens others.

use std::hash::{DefaultHasher, Hash, Hasher};

use qarail_checks::{FRESH, Method};
use qarail_contract::outline::Member;
use serde_json::Value;

use crate::draft::{Draft, Part, SERIAL_LENGTH, texts_in};
use crate::endpoint::{Endpoint, Purpose};
use crate::explorer::{Explorer, Reply};
use crate::history::EntryId;
use crate::things::{Source, ThingId};
use crate::values::{Fullness, item_of};
use crate::{Server, Stop, rails, words};

const ROUNDS: usize = 7;
const ATTEMPTS_PER_ROUND: usize = 3;
/// The rounds that make objects, before any is changed.
const BUILDING_ROUNDS: usize = 2;
const MAX_COMPLAINT_CHARACTERS: usize = 160;

/// An object that the explorer has made, and can read.
#[derive(Debug, Clone)]
pub(crate) struct Made {
    pub(crate) entry: EntryId,
    pub(crate) thing: Option<ThingId>,
    pub(crate) read: Draft,
}

impl<S: Server> Explorer<'_, S> {
    pub(crate) async fn reach(&mut self) -> Result<(), Stop> {
        for round in 0..ROUNDS {
            for endpoint in self.endpoints {
                // Half of the budget is kept for looking for defects.
                if round > BUILDING_ROUNDS && self.requests > self.settings.requests / 2 {
                    return Ok(());
                }
                if rails::closed(endpoint, self.settings.writes).is_none() {
                    self.take_turn(endpoint, round).await?;
                }
            }
        }
        self.try_other_objects().await
    }

    async fn take_turn(&mut self, endpoint: &Endpoint<'_>, round: usize) -> Result<(), Stop> {
        let builds = matches!(endpoint.purpose, Purpose::Read | Purpose::Create)
            || (endpoint.is(Method::Put) && endpoint.names_one());
        let first_round = if builds { 0 } else { BUILDING_ROUNDS };
        if round < first_round {
            return Ok(());
        }
        if self.lessons(endpoint).win.is_some() {
            // By now a list has the explorer's objects in it, and a read can be of one of them.
            if endpoint.purpose == Purpose::Read && round == BUILDING_ROUNDS {
                self.attempt(endpoint, 0).await?;
            }
            return Ok(());
        }
        let first = (round - first_round) * (ATTEMPTS_PER_ROUND - 1);
        // The likeliest request comes first in each round, since more is known than in the last.
        for attempt in [0].into_iter().chain(first + 1..first + ATTEMPTS_PER_ROUND) {
            if self.attempt(endpoint, attempt).await? {
                return Ok(());
            }
        }
        if round == ROUNDS - 2 && self.try_every_address(endpoint).await? {
            return Ok(());
        }
        if round == ROUNDS - 1 && self.try_every_caller(endpoint).await? {
            return Ok(());
        }
        self.follow_up(endpoint, round).await
    }

    /// Some operations are for someone else, such as a reviewer or a visitor, and do not say so with a 403.
    async fn try_every_caller(&mut self, endpoint: &Endpoint<'_>) -> Result<bool, Stop> {
        let Some(nearest) = self.lessons(endpoint).nearest.clone() else { return Ok(false) };
        for caller in 0..self.callers.len() {
            if caller != nearest.caller
                && self.try_draft(Draft { caller, ..nearest.clone() }).await?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Tries `endpoint` at each address that is known, since only some objects may allow it.
    async fn try_every_address(&mut self, endpoint: &Endpoint<'_>) -> Result<bool, Stop> {
        let Some(last) = endpoint.placeholders.last() else { return Ok(false) };
        for address in self.addresses.of(&last.shape).to_vec() {
            let mut draft = Draft {
                endpoint: endpoint.id,
                caller: address.caller,
                path: address.path,
                ..Draft::default()
            };
            self.complete(&mut draft, Fullness::Least, 0);
            if self.try_draft(draft).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Makes one request for `endpoint`, and returns whether it worked.
    async fn attempt(&mut self, endpoint: &Endpoint<'_>, attempt: usize) -> Result<bool, Stop> {
        let address = match self.address(endpoint, attempt) {
            Ok(address) => address,
            Err(name) => {
                let why = format!("no reply has shown a value for `{name}`");
                self.lessons[endpoint.id].obstacle.get_or_insert(why);
                return Ok(false);
            }
        };
        let caller = self.lessons(endpoint).caller.unwrap_or(address.caller);
        let mut draft =
            Draft { endpoint: endpoint.id, caller, path: address.path, ..Draft::default() };
        let fullness = [
            Fullness::Least,
            Fullness::Described,
            Fullness::Linked,
            Fullness::Enabled,
            Fullness::Random,
            Fullness::Random,
        ];
        self.complete(&mut draft, fullness[attempt % fullness.len()], attempt);
        self.try_draft(draft).await
    }

    /// Tries `endpoint` on what a neighbouring write has left, as a DELETE undoes a PUT.
    async fn follow_up(&mut self, endpoint: &Endpoint<'_>, round: usize) -> Result<(), Stop> {
        if endpoint.purpose == Purpose::Delete && endpoint.placeholders.is_empty() {
            return self.delete_by_filter(endpoint).await;
        }
        let Some(last) = endpoint.placeholders.last() else { return Ok(()) };
        let length = |shape: &str| shape.split('/').count();
        let mut neighbours = Vec::new();
        for other in self.endpoints {
            let segments = other.shape.split('/').zip(endpoint.shape.split('/'));
            let shared = segments.take_while(|(a, b)| a == b).count();
            // It has the same path, the path of the collection, or one beside it below the last object.
            let is_collection = endpoint.names_one() && shared + 1 == length(&endpoint.shape);
            if let Some(win) = self.lessons(other).win
                && !matches!(other.purpose, Purpose::Read | Purpose::Delete)
                && (other.shape == endpoint.shape
                    || shared > length(&last.shape)
                    || (is_collection && shared == length(&other.shape)))
            {
                neighbours.push((std::cmp::Reverse(shared), win));
            }
        }
        neighbours.sort();
        for (_, entry) in neighbours.into_iter().take(2) {
            let earlier = self.history.entry(entry).draft.clone();
            let mut draft = Draft {
                endpoint: endpoint.id,
                after: vec![entry],
                caller: earlier.caller,
                ..Draft::default()
            };
            let shapes =
                self.endpoints[earlier.endpoint].placeholders.iter().zip(&endpoint.placeholders);
            let shared = shapes.take_while(|(theirs, own)| theirs.shape == own.shape).count();
            draft.path = earlier.path[..shared].to_vec();
            if !self.finish_path(&mut draft, &earlier, round) {
                continue;
            }
            self.complete(&mut draft, Fullness::Least, round.saturating_sub(BUILDING_ROUNDS + 1));
            if self.endpoints[earlier.endpoint].shape == endpoint.shape
                && endpoint.purpose == Purpose::Delete
            {
                for field in endpoint.fields() {
                    if let Some(value) =
                        earlier.body.as_ref().and_then(|body| body.get(&field.name))
                    {
                        draft.set(
                            Part::Body,
                            std::slice::from_ref(&field.name),
                            Some(value.clone()),
                        );
                    }
                }
            }
            if self.try_draft(draft).await? {
                break;
            }
        }
        Ok(())
    }

    /// Fills the rest of the path of `draft`, which follows `earlier`. Returns whether it could.
    fn finish_path(&mut self, draft: &mut Draft, earlier: &Draft, round: usize) -> bool {
        let endpoint = &self.endpoints[draft.endpoint];
        while draft.path.len() < endpoint.placeholders.len() {
            let rest = &endpoint.placeholders[draft.path.len()..];
            let Ok(mut values) = self.next_values(endpoint, rest, &draft.path, round % 2) else {
                return false;
            };
            // What the earlier request added by its body is what this one names in its path.
            let sent = earlier.body.iter().flat_map(texts_in).collect::<Vec<_>>();
            let mut choices = self.choices(rest, &draft.path, None).into_iter();
            if let Some(named) = choices
                .find(|values| values[0].value.as_str().is_some_and(|text| sent.contains(&text)))
            {
                values = named;
            }
            draft.path.extend(values);
        }
        true
    }

    /// Deletes from a collection at the top, if a read shows that a filter picks one object of ours.
    async fn delete_by_filter(&mut self, endpoint: &Endpoint<'_>) -> Result<(), Stop> {
        let item = format!("{}/{{}}", endpoint.shape);
        let is_item = |made: &&Made| self.endpoints[made.read.endpoint].shape == item;
        let Some(made) = self.made.iter().find(is_item).cloned() else { return Ok(()) };
        let Some(read) = self.on_spare(&made.read).await? else { return Ok(()) };
        self.spoil();
        let id = read.path[0].value.clone();
        let mut draft = Draft { endpoint: endpoint.id, caller: read.caller, ..Draft::default() };
        draft.after.extend(self.history.sources(&id));
        draft.query.insert("id".to_owned(), id.clone());
        let Some(list) = self.read_of(&draft) else { return Ok(()) };

        let listed = self.send(&Draft { query: draft.query.clone(), ..list }).await?.json;
        let items =
            listed.as_array().or_else(|| listed.as_object()?.values().find_map(Value::as_array));
        if read != made.read
            && items.is_some_and(|items| {
                items.len() == 1 && items[0]["id"] == self.history.fill_value(&id)
            })
        {
            // It gets no win, so that no variation of it can lose the filter.
            self.probe(&draft, None).await?;
        }
        Ok(())
    }

    /// Sends `draft` unless it has been tried, as another caller if need be, and learns from the reply.
    async fn try_draft(&mut self, mut draft: Draft) -> Result<bool, Stop> {
        let endpoint = &self.endpoints[draft.endpoint];
        if let Some(reason) = self.refusal(&draft) {
            self.lessons[endpoint.id].obstacle.get_or_insert_with(|| reason.to_owned());
            return Ok(false);
        }
        let is_refresh = self.lessons(endpoint).win.is_some();
        let digest = self.digest(&draft);
        if !self.lessons[endpoint.id].tried.insert(digest) && !is_refresh {
            return Ok(false);
        }
        let makes_last = endpoint.names_one()
            && draft.path.last().is_some_and(|last| self.is_unmade(&last.value));
        let builds = matches!(endpoint.purpose, Purpose::Read | Purpose::Create) || makes_last;
        if !builds {
            let Some(on_spare) = self.on_spare(&draft).await? else {
                let why = "what it changes could not be made a second time";
                self.lessons[endpoint.id].obstacle.get_or_insert_with(|| why.to_owned());
                return Ok(false);
            };
            draft = on_spare;
        }

        let usual = draft.caller;
        let mut reply = self.probe(&draft, None).await?;
        for caller in 0..self.callers.len() - 1 {
            if caller != usual && matches!(reply.status(), Some(401 | 403)) {
                draft.caller = caller;
                reply = self.probe(&draft, None).await?;
            }
        }
        let has_got_in = reply.status().is_some_and(|status| !matches!(status, 401 | 403 | 404));
        if draft.caller != usual && has_got_in {
            self.lessons[endpoint.id].caller = Some(draft.caller);
            if draft.path.is_empty() || draft.last_own().is_some() {
                self.privileged.insert(draft.caller);
            }
        }
        if !builds && (reply.is_success() || reply.is_crash()) {
            self.spoil();
        }
        if !reply.is_success() {
            self.learn_from_complaint(&draft, &reply);
            return Ok(false);
        }

        let entry = reply.entry.unwrap_or_else(|| self.history.record(&draft, false));
        self.lessons[endpoint.id].win = Some(entry);
        if builds {
            let made = self.learn_from_success(&draft, entry, &reply).await?;
            if endpoint.purpose != Purpose::Read {
                self.make_variants(entry, made).await?;
            }
        }
        Ok(true)
    }

    pub(crate) fn is_unmade(&self, value: &Value) -> bool {
        value.as_str().is_some_and(|text| text.contains(FRESH))
            && self.history.sources(value).is_empty()
    }

    /// Equal for two drafts that differ only in their new names.
    fn digest(&self, draft: &Draft) -> u64 {
        let plain = draft.with_texts(&|text| match text.split_once(FRESH) {
            Some((before, after)) if self.is_unmade(&text.into()) => {
                format!("{before}{}", after.get(SERIAL_LENGTH..).unwrap_or_default()).into()
            }
            _ => text.into(),
        });
        let mut hasher = DefaultHasher::new();
        format!("{plain:?}").hash(&mut hasher);
        hasher.finish()
    }

    /// Remembers the objects and the path of a request that worked, and reads back what it made.
    async fn learn_from_success(
        &mut self,
        draft: &Draft,
        entry: EntryId,
        reply: &Reply,
    ) -> Result<Vec<Made>, Stop> {
        let endpoint = &self.endpoints[draft.endpoint];
        if draft.after.is_empty() {
            self.addresses.learn(endpoint, draft);
        }
        let thing =
            self.things.harvest(&mut self.history, &Source { endpoint, draft, entry }, &reply.json);
        if endpoint.purpose == Purpose::Read {
            return Ok(Vec::new());
        }
        // An object may have several addresses, such as one by name and one by id.
        let mut made: Vec<Made> = Vec::new();
        for read in self.reads_of_new(draft, thing) {
            let is_open = made.iter().all(|made| made.read.endpoint != read.endpoint);
            if is_open && self.probe(&read, None).await?.is_success() {
                self.addresses.learn(&self.endpoints[read.endpoint], &read);
                made.push(Made { entry, thing, read });
            }
        }
        self.made.extend(made.clone());
        Ok(made)
    }

    /// The requests that may read `thing`, which `draft` has just made, the likeliest first.
    fn reads_of_new(&self, draft: &Draft, thing: Option<ThingId>) -> Vec<Draft> {
        let maker = &self.endpoints[draft.endpoint];
        let mut reads = Vec::new();
        if maker.names_one() && draft.last_own() == Some(draft.path.len() - 1) {
            reads.extend(self.read_of(draft));
        }
        let mut readers: Vec<_> = self
            .endpoints
            .iter()
            .filter(|reader| {
                let is_kin = reader.nouns.iter().any(|noun| maker.nouns.contains(noun));
                thing.is_some() && reader.names_one() && is_kin && reader.is(Method::Get)
            })
            .collect();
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
    async fn make_variants(&mut self, first: EntryId, mut best: Vec<Made>) -> Result<(), Stop> {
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

    /// Repeats each read and each creation under other objects than the one that it worked for.
    async fn try_other_objects(&mut self) -> Result<(), Stop> {
        let share =
            (self.settings.requests as usize / 20 / self.endpoints.len().max(1)).clamp(1, 8);
        for endpoint in self.endpoints {
            let Some(last) = endpoint.placeholders.last() else { continue };
            let Some(win) = self.lessons(endpoint).win else { continue };
            let is_read = endpoint.purpose == Purpose::Read;
            if !is_read && (endpoint.purpose != Purpose::Create || endpoint.names_one()) {
                continue;
            }
            let mut others = self.addresses.of(&last.shape).to_vec();
            others.retain(|address| {
                address.path != self.history.entry(win).draft.path && (is_read || address.is_own())
            });
            // What was there before the exploration has the most varied data.
            others.sort_by_key(|address| address.is_own());
            for address in others.into_iter().take(share) {
                let draft = Draft {
                    path: address.path,
                    caller: address.caller,
                    after: Vec::new(),
                    ..self.history.renewed(win)
                };
                self.probe(&draft, None).await?;
            }
        }
        Ok(())
    }

    fn learn_from_complaint(&mut self, draft: &Draft, reply: &Reply) {
        let Some(status) = reply.status() else { return };
        let endpoint = &self.endpoints[draft.endpoint];
        let texts = texts_in(&reply.json);
        let complaint = texts
            .iter()
            .filter(|text| !text.contains("://"))
            .copied()
            .collect::<Vec<_>>()
            .join(" ");
        let lessons = &mut self.lessons[endpoint.id];

        // A complaint about the values says more than one about the path.
        let is_about_path = matches!(status, 401 | 403 | 404 | 405);
        if lessons.nearest.is_none() || !is_about_path {
            // A text is shown whole or not at all, since half a credential would slip past redaction.
            let is_short =
                !complaint.is_empty() && complaint.chars().count() <= MAX_COMPLAINT_CHARACTERS;
            let said = if is_short { format!(": {complaint}") } else { String::new() };
            lessons.obstacle = Some(format!("it answered {status}{said}"));
            lessons.nearest = Some(draft.clone());
        }
        if is_about_path {
            return;
        }
        let keys = keys_in(&reply.json).join(" ");
        let words = words::split(&format!("{complaint} {keys}"));
        let members = endpoint.fields().iter().chain(&endpoint.query);
        for Member { name, .. } in
            members.flat_map(|it| item_of(&it.outline).members().iter().chain([it]))
        {
            let own = words::split(name);
            if !own.is_empty() && words.windows(own.len()).any(|window| window == own) {
                lessons.named_fields.insert(name.clone());
            }
        }
        // A description may leave out a field that the server asks for by its path, as in `data.id`.
        for (parent, name) in complaint.split_whitespace().filter_map(|word| word.split_once('.')) {
            let is_open = |it: &Member| {
                it.name == parent && it.outline.members().iter().all(|it| it.name != name)
            };
            if endpoint.fields().iter().any(is_open)
                && name.chars().all(|c| c.is_ascii_alphabetic())
                && !name.is_empty()
            {
                lessons.undescribed_field = Some([parent.to_owned(), name.to_owned()]);
            }
        }
        for quoted in complaint.split(['\'', '"', '`']).skip(1).step_by(2) {
            let is_word =
                quoted.len() < 30 && quoted.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
            let is_new = !lessons.named_fields.contains(quoted)
                && !lessons.quoted_words.iter().any(|it| it == quoted);
            if is_word && is_new && !quoted.is_empty() && lessons.quoted_words.len() < 20 {
                lessons.quoted_words.push(quoted.to_owned());
            }
        }
    }
}

/// The keys in a complaint that have a list of messages, as those of a form's fields do.
fn keys_in(json: &Value) -> Vec<&str> {
    let mut keys = Vec::new();
    for (key, member) in json.as_object().into_iter().flatten() {
        if member.is_array() {
            keys.push(key.as_str());
        }
        keys.extend(keys_in(member));
    }
    keys
}
