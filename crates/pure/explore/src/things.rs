//! The objects that replies have shown, and which of their values may fit a parameter.

use std::collections::{HashMap, HashSet};

use qarail_checks::{FRESH, names_credential};
use qarail_contract::outline::{Form, Outline};
use serde_json::{Map, Value};

use crate::draft::{Draft, Owner, PathValue, is_made_up, serials_after};
use crate::endpoint::{Endpoint, Purpose};
use crate::history::{EntryId, History};
use crate::words;

const MAX_ITEMS: usize = 4;
const MAX_DEPTH: usize = 3;
const MAX_FIELDS: usize = 24;
const MAX_VALUE_BYTES: usize = 100;
const MAX_THINGS: usize = 20_000;

/// Members that only wrap what a reply is about.
const WRAPPERS: &[&str] = &["content", "data", "entry", "item", "record", "result", "row", "value"];

pub(crate) type ThingId = usize;

#[derive(Debug, Default)]
pub(crate) struct Things {
    all: Vec<Thing>,
    by_noun: HashMap<String, Vec<ThingId>>,
    by_field: HashMap<String, Vec<ThingId>>,
    /// The noun, the place and the identity of each, so that none is kept twice.
    known: HashSet<String>,
}

#[derive(Debug)]
struct Thing {
    nouns: Vec<String>,
    fields: Vec<Field>,
    /// The values in the path that it was shown under.
    under: Vec<Value>,
    owner: Owner,
    /// Whether it was only mentioned inside another object.
    is_nested: bool,
}

#[derive(Debug)]
struct Field {
    /// As [`words::joined`] gives it.
    name: String,
    /// As a draft holds it.
    value: Value,
    is_number: bool,
}

/// A value that may fit a parameter or a field.
#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub(crate) value: Value,
    pub(crate) owner: Owner,
    pub(crate) thing: ThingId,
    score: i32,
}

/// What a value is needed for.
pub(crate) struct Need<'a> {
    pub(crate) name: &'a str,
    pub(crate) outline: &'a Outline,
    /// The kinds of object that the path suggests, beside those that the name does.
    pub(crate) nouns: &'a [String],
    /// The path so far.
    pub(crate) path: &'a [PathValue],
    /// The parents of the objects in that path, which it does not show.
    pub(crate) relatives: &'a [PathValue],
}

/// A request that worked, whose reply is being read.
pub(crate) struct Source<'a> {
    pub(crate) endpoint: &'a Endpoint<'a>,
    pub(crate) draft: &'a Draft,
    pub(crate) entry: EntryId,
}

/// Where in a reply a value is.
#[derive(Clone)]
struct Spot {
    pointer: String,
    nouns: Vec<String>,
    depth: usize,
    is_nested: bool,
}

impl Things {
    /// Remembers the objects in `body`, and returns the one that the request made, if it made one.
    pub(crate) fn harvest(
        &mut self,
        history: &mut History,
        source: &Source<'_>,
        body: &Value,
    ) -> Option<ThingId> {
        let first = self.all.len();
        let nouns = source.endpoint.nouns.clone();
        self.walk(
            history,
            source,
            body,
            &Spot { pointer: String::new(), nouns, depth: 0, is_nested: false },
        );
        (first..self.all.len()).find(|id| self.all[*id].owner == Owner::Explorer)
    }

    fn walk(&mut self, history: &mut History, source: &Source<'_>, value: &Value, spot: &Spot) {
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate().take(MAX_ITEMS) {
                    let spot =
                        Spot { pointer: format!("{}/{index}", spot.pointer), ..spot.clone() };
                    match item {
                        Value::String(_) => {
                            self.add(history, source, vec![("name", String::new(), item)], &spot)
                        }
                        Value::Object(_) => self.walk(history, source, item, &spot),
                        _ => {}
                    }
                }
            }
            Value::Object(members) if spot.depth < MAX_DEPTH => {
                let has_identity = members.keys().any(|key| words::ends_in(key, words::KEYS));
                if has_identity {
                    self.add(history, source, scalars(members), spot);
                }
                for (key, member) in members {
                    if !is_plain(key) || !(member.is_object() || member.is_array()) {
                        continue;
                    }
                    let mut nouns = words::nouns(key);
                    let is_subject = words::has_any(key, WRAPPERS)
                        || nouns.iter().any(|it| spot.nouns.contains(it));
                    let is_wrapped = !has_identity && (is_subject || members.len() <= 2);
                    if is_wrapped {
                        nouns.extend(spot.nouns.clone());
                    }
                    let pointer = format!("{}/{key}", spot.pointer);
                    let is_nested = spot.is_nested || !is_wrapped;
                    self.walk(
                        history,
                        source,
                        member,
                        &Spot { pointer, nouns, depth: spot.depth + 1, is_nested },
                    );
                }
            }
            _ => {}
        }
    }

    fn add(
        &mut self,
        history: &mut History,
        source: &Source<'_>,
        scalars: Vec<Scalar<'_>>,
        spot: &Spot,
    ) {
        let Some((_, _, identity)) = scalars.first() else { return };
        let is_person = scalars.iter().any(|(name, ..)| *name == "login");
        let mut under: Vec<_> = source.draft.path.iter().map(|value| value.value.clone()).collect();
        if source.endpoint.names_one()
            && !spot.is_nested
            && !spot.pointer.ends_with(char::is_numeric)
        {
            under.pop();
        }
        let key = format!("{:?} {under:?} {identity} {}", spot.nouns, spot.is_nested);
        if self.all.len() == MAX_THINGS || !self.known.insert(key) {
            return;
        }

        let owner = owner_of(history, source, &scalars, spot);
        let mut nouns = spot.nouns.clone();
        if is_person {
            nouns.push("user".to_owned());
        }
        nouns.sort();
        nouns.dedup();
        let mut fields = Vec::new();
        for (name, rest, value) in scalars {
            let pointer = format!("{}{rest}", spot.pointer);
            fields.push(Field {
                name: words::joined(name),
                is_number: value.is_number(),
                value: placeholder(history, source, pointer, value),
            });
        }
        let id = self.all.len();
        for noun in &nouns {
            self.by_noun.entry(noun.clone()).or_default().push(id);
        }
        for field in &fields {
            self.by_field.entry(field.name.clone()).or_default().push(id);
        }
        self.all.push(Thing { nouns, fields, under, owner, is_nested: spot.is_nested });
    }

    /// The values that may do for `need`, the likeliest first.
    pub(crate) fn candidates(&self, need: &Need<'_>) -> Vec<Candidate> {
        let name = words::joined(need.name);
        let named_nouns = words::nouns(need.name);
        let mut ids: Vec<_> = named_nouns
            .iter()
            .chain(need.nouns)
            .filter_map(|noun| self.by_noun.get(noun))
            .flatten()
            .collect();
        // Any object may hold another's key under the same name, as it does `order_id`.
        if !named_nouns.is_empty() && words::ends_in(need.name, &["id", "uuid", "sha"]) {
            ids.extend(self.by_field.get(&name).into_iter().flatten());
        }
        ids.sort();
        ids.dedup();

        let last_word = words::split(need.name).pop().unwrap_or_default();
        let mut candidates = Vec::new();
        for &id in ids {
            let thing = &self.all[id];
            let Some(nearness) = thing.nearness(need) else { continue };
            let is_any_of = |nouns: &[String]| nouns.iter().any(|noun| thing.nouns.contains(noun));
            let kinship =
                30 * i32::from(is_any_of(&named_nouns)) + 40 * i32::from(is_any_of(need.nouns));
            for field in &thing.fields {
                let is_typed_right = match need.outline.form {
                    Form::Integer | Form::Number => field.is_number,
                    // A parameter that is described as text wants a number only as an id.
                    Form::Text => {
                        !field.is_number || ["id", "index", "number"].contains(&&*last_word)
                    }
                    _ => true,
                };
                let fit = match fit(field, &name, &last_word) {
                    Some(fit) if is_typed_right && (kinship > 0 || field.name == name) => fit,
                    _ => continue,
                };
                let owner = if is_made_up(&field.value) { Owner::Explorer } else { thing.owner };
                let score = kinship + fit + nearness;
                candidates.push(Candidate { value: field.value.clone(), owner, thing: id, score });
            }
        }
        candidates.sort_by_key(|candidate| -candidate.score);
        let mut seen = HashSet::new();
        candidates.retain(|candidate| seen.insert(candidate.value.clone()));
        candidates
    }

    /// The names of the objects that were shown right under `path`.
    pub(crate) fn names_under(&self, path: &[PathValue]) -> Vec<Value> {
        let is_there = |thing: &&Thing| {
            !thing.is_nested && thing.under.iter().eq(path.iter().map(|it| &it.value))
        };
        let fields = self.all.iter().filter(is_there).flat_map(|thing| &thing.fields);
        let mut names: Vec<_> =
            fields.filter(|field| field.name == "name").map(|field| field.value.clone()).collect();
        names.sort_by_key(is_made_up);
        names
    }

    /// The values by which the usual caller's own account is known.
    pub(crate) fn names_of_caller(&self) -> impl Iterator<Item = &Value> {
        let fields =
            self.all.iter().filter(|thing| thing.owner == Owner::Caller).flat_map(|it| &it.fields);
        fields.filter(|field| words::KEYS.contains(&field.name.as_str())).map(|field| &field.value)
    }

    pub(crate) fn has_value(&self, thing: ThingId, value: &Value) -> bool {
        self.all[thing].fields.iter().any(|field| field.value == *value)
    }

    pub(crate) fn has_noun(&self, noun: &str) -> bool {
        self.by_noun.contains_key(noun)
    }

    /// The value that `thing` has for the field `name`, or for the last word of that name.
    pub(crate) fn field_of(&self, thing: ThingId, name: &str) -> Option<&Value> {
        let fields = &self.all[thing].fields;
        let named = |name: String| fields.iter().find(|field| field.name == name);
        let field = named(words::joined(name)).or_else(|| named(words::split(name).pop()?))?;
        Some(&field.value)
    }

    /// The values that objects of these kinds have had in the field `name`.
    pub(crate) fn values_seen(&self, name: &str, nouns: &[String]) -> Vec<Value> {
        let name = words::joined(name);
        let mut values = Vec::new();
        for id in self.by_field.get(&name).into_iter().flatten() {
            let thing = &self.all[*id];
            let is_kin = nouns.iter().any(|noun| thing.nouns.contains(noun));
            for field in thing.fields.iter().filter(|field| is_kin && field.name == name) {
                let is_word = field.value.as_str().is_some_and(|text| !text.contains("{{"));
                if is_word && !values.contains(&field.value) {
                    values.push(field.value.clone());
                }
            }
        }
        values
    }

    /// Puts `thing` behind those that fit as well as it does.
    pub(crate) fn demote(&mut self, thing: ThingId) {
        self.all[thing].is_nested = true;
    }
}

impl Thing {
    /// How near it is to `path`. What was shown under another parent does not belong there at all.
    fn nearness(&self, need: &Need<'_>) -> Option<i32> {
        let Need { path, relatives, .. } = need;
        let shared =
            self.under.iter().zip(*path).take_while(|(own, given)| **own == given.value).count();
        let is_here = shared == self.under.len();
        let of_owner = match self.owner {
            Owner::Explorer => 12,
            Owner::Caller => 6,
            Owner::Parent | Owner::Given | Owner::Others => 0,
        };
        let of_place = match (is_here, self.owner) {
            (true, _) if shared > 0 => 20 + 2 * shared as i32,
            (true, _) => 10,
            (false, Owner::Explorer)
                if relatives.iter().any(|it| self.under.contains(&it.value)) =>
            {
                15
            }
            // Some objects are made under a parent, and then have an address of their own.
            (false, Owner::Explorer) => 0,
            (false, _) => return None,
        };
        Some(of_owner + of_place - 5 * i32::from(self.is_nested))
    }
}

/// How well the name of `field` fits a parameter with this `name`.
fn fit(field: &Field, name: &str, last_word: &str) -> Option<i32> {
    if field.name == name {
        return Some(22);
    }
    let is_position = last_word == "index" && ["number", "iid"].contains(&field.name.as_str());
    if is_position || field.name == last_word || field.name == format!("{name}name") {
        return Some(19);
    }
    let Some(key) = words::KEYS.iter().position(|key| *key == field.name) else {
        return if last_word == "name" && field.name.ends_with("name") { Some(8) } else { None };
    };
    // A parameter that wants an id mostly says so.
    let is_unasked_id = key == 0 && !field.is_number && !name.ends_with("id") && name != "sha";
    Some(
        14 - 3 * i32::from(is_unasked_id) - key as i32 / 2
            + 3 * i32::from(name.ends_with(words::KEYS[key])),
    )
}

/// A field's name, the rest of its pointer, and its value.
type Scalar<'a> = (&'a str, String, &'a Value);

/// The members that could name an object, with its likeliest key first.
fn scalars(members: &Map<String, Value>) -> Vec<Scalar<'_>> {
    let mut scalars = Vec::new();
    for (key, member) in members {
        // An owner is often a whole object, of which a path wants the name.
        let inner = ["login", "username"].into_iter().find(|inner| member[inner].is_string());
        let (rest, value) = match inner {
            Some(inner) => (format!("/{key}/{inner}"), &member[inner]),
            None => (format!("/{key}"), member),
        };
        let is_usable = match value {
            Value::String(text) => {
                !text.is_empty()
                    && text.len() <= MAX_VALUE_BYTES
                    && !text.contains("://")
                    && !text.contains("{{")
            }
            Value::Number(number) => number.as_u64().is_some_and(|number| number > 0),
            _ => false,
        };
        if is_usable
            && is_plain(key)
            && !names_credential(key)
            && !words::ends_in(key, &["at", "count", "date"])
        {
            scalars.push((key.as_str(), rest, value));
        }
    }
    scalars.sort_by_key(|(name, ..)| {
        words::KEYS.iter().position(|key| key == name).unwrap_or(usize::MAX)
    });
    scalars.truncate(MAX_FIELDS);
    scalars
}

/// Whether `key` can stand in a JSON pointer as it is.
fn is_plain(key: &str) -> bool {
    !key.contains(['/', '~'])
}

fn owner_of(history: &History, source: &Source<'_>, scalars: &[Scalar<'_>], spot: &Spot) -> Owner {
    let Source { endpoint, draft, entry } = source;
    let is_subject = !spot.is_nested && !spot.pointer.ends_with(char::is_numeric);
    if endpoint.purpose != Purpose::Read && is_subject {
        // A POST may answer with something that was there before. What has a name that the request
        // made up was not. Nor was what has no name, unless a list has shown it, and then it is known.
        let texts = scalars.iter().filter_map(|(_, _, value)| value.as_str());
        let mut serials = texts.flat_map(|text| serials_after(text, history.word()));
        let has_new_name = serials.any(|serial| history.maker(serial) == Some(*entry));
        let is_named =
            scalars.iter().any(|(name, ..)| ["login", "username", "email"].contains(name));
        if has_new_name || (endpoint.purpose == Purpose::Create && !is_named) {
            return Owner::Explorer;
        }
    }
    if draft.last_own().is_some() {
        return Owner::Parent;
    }
    let last_segment = endpoint.shape.rsplit('/').next().unwrap_or_default();
    let is_about_caller = ["me", "self", "user", "whoami"].contains(&last_segment);
    if is_about_caller && is_subject { Owner::Caller } else { Owner::Others }
}

/// What stands for `value` in a draft, so that the draft also works on a new server.
fn placeholder(
    history: &mut History,
    source: &Source<'_>,
    pointer: String,
    value: &Value,
) -> Value {
    if let Some(text) = value.as_str() {
        if text.contains(history.word()) {
            return text.replace(history.word(), FRESH).into();
        }
        // A word such as `main` will be the same next time. A key that the server chose will not.
        let key = pointer.rsplit('/').next().unwrap_or_default();
        let is_chosen = words::ends_in(key, &["id", "uuid"])
            || (source.endpoint.purpose != Purpose::Read
                && words::is_identifying(key)
                && key != "login");
        let is_word = !is_chosen && !text.contains(|c: char| c.is_ascii_digit()) && text.len() < 20;
        if is_word {
            return value.clone();
        }
    }
    let was_there_before =
        source.endpoint.purpose == Purpose::Read && source.draft.last_own().is_none();
    if was_there_before && !value.as_str().is_some_and(looks_random) {
        return value.clone();
    }
    history.refer(source.entry, pointer, value.clone()).into()
}

fn looks_random(text: &str) -> bool {
    text.len() >= 20 && text.contains(|c: char| c.is_ascii_digit())
}
