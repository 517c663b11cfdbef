//! The objects that replies have shown, and which of their values may fit a parameter.

use std::collections::{HashMap, HashSet};

use qarail_contract::outline::{Form, Outline};
use serde_json::Value;

use crate::draft::{Owner, PathValue, is_made_up};
use crate::words;

const MAX_THINGS: usize = 20_000;

/// A candidate's score is the sum of what holds of it. The kind of object counts most, then where
/// it was seen, then the name of its field.
mod score {
    pub(super) const KIND_IN_PATH: i32 = 40;
    pub(super) const KIND_IN_NAME: i32 = 30;

    pub(super) const UNDER_THIS_PARENT: i32 = 22;
    pub(super) const UNDER_A_RELATIVE: i32 = 15;
    pub(super) const AT_THE_TOP: i32 = 10;
    pub(super) const OWN: i32 = 12;
    pub(super) const CALLER: i32 = 6;
    pub(super) const SECOND_CHOICE: i32 = -5;

    pub(super) const SAME_NAME: i32 = 22;
    pub(super) const SAME_LAST_WORD: i32 = 19;
    /// For the likeliest of the usual keys. The others get a little less.
    pub(super) const USUAL_KEY: i32 = 14;
    pub(super) const SOME_NAME: i32 = 8;
}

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
pub(crate) struct Thing {
    pub(crate) nouns: Vec<String>,
    pub(crate) fields: Vec<Field>,
    /// The values in the path that it was shown under.
    pub(crate) under: Vec<Value>,
    pub(crate) owner: Owner,
    /// Whether it was only mentioned inside another object, or a fuller one has been made.
    pub(crate) is_second_choice: bool,
}

#[derive(Debug)]
pub(crate) struct Field {
    /// As [`words::joined`] gives it.
    pub(crate) name: String,
    /// As a draft holds it.
    pub(crate) value: Value,
    pub(crate) is_number: bool,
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

impl Things {
    /// Whether an object with this `identity` is still to be added. It is true only once.
    pub(crate) fn wants(&mut self, identity: String) -> bool {
        self.all.len() < MAX_THINGS && self.known.insert(identity)
    }

    pub(crate) fn add(&mut self, thing: Thing) -> ThingId {
        let id = self.all.len();
        for noun in &thing.nouns {
            self.by_noun.entry(noun.clone()).or_default().push(id);
        }
        for field in &thing.fields {
            self.by_field.entry(field.name.clone()).or_default().push(id);
        }
        self.all.push(thing);
        id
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
        if !named_nouns.is_empty() && words::ends_in(need.name, &["id", "uuid", "sha", "email"]) {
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
            let kinship = score::KIND_IN_NAME * i32::from(is_any_of(&named_nouns))
                + score::KIND_IN_PATH * i32::from(is_any_of(need.nouns));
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
                let owner = thing.owner_of(field, need, kinship > 0);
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
            !thing.is_second_choice && thing.under.iter().eq(path.iter().map(|it| &it.value))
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
        let mut seen = HashSet::new();
        for id in self.by_field.get(&name).into_iter().flatten() {
            let thing = &self.all[*id];
            let is_kin = nouns.iter().any(|noun| thing.nouns.contains(noun));
            for field in thing.fields.iter().filter(|field| is_kin && field.name == name) {
                let is_word = field.value.as_str().is_some_and(|text| !text.contains("{{"));
                if is_word && seen.insert(&field.value) {
                    values.push(field.value.clone());
                }
            }
        }
        values
    }

    /// Puts `thing` behind those that fit as well as it does.
    pub(crate) fn demote(&mut self, thing: ThingId) {
        self.all[thing].is_second_choice = true;
    }
}

impl Thing {
    /// How near it is to the path. What was shown under another parent does not belong there at all.
    fn nearness(&self, need: &Need<'_>) -> Option<i32> {
        let is_own = self.owner == Owner::Explorer;
        let place = if self.under.is_empty() {
            score::AT_THE_TOP
        } else if self.is_under(need.path) {
            score::UNDER_THIS_PARENT + self.under.len() as i32
        } else if is_own && need.relatives.iter().any(|it| self.under.contains(&it.value)) {
            score::UNDER_A_RELATIVE
        } else if is_own {
            // Some objects are made under a parent, and then have an address of their own.
            0
        } else {
            return None;
        };
        let owner = match self.owner {
            Owner::Explorer => score::OWN,
            Owner::Caller => score::CALLER,
            Owner::Parent | Owner::Given | Owner::Others => 0,
        };
        Some(place + owner + if self.is_second_choice { score::SECOND_CHOICE } else { 0 })
    }

    fn is_under(&self, path: &[PathValue]) -> bool {
        self.under.iter().eq(path.iter().take(self.under.len()).map(|it| &it.value))
    }

    /// Whose object `field` names when it is used for `need`.
    ///
    /// An object of the explorer's also holds the keys of others, such as its author's. And its
    /// `number` may be another object's `id`. So only its own key, where just that is asked for, is sure.
    fn owner_of(&self, field: &Field, need: &Need<'_>, is_kin: bool) -> Owner {
        if is_made_up(&field.value) {
            return Owner::Explorer;
        }
        let without_noun = |name: &str| {
            let of_noun = self.nouns.iter().find_map(|noun| name.strip_prefix(noun.as_str()));
            of_noun.filter(|rest| words::KEYS.contains(rest)).unwrap_or(name).to_owned()
        };
        let own_key = without_noun(&field.name);
        if !is_kin || !words::KEYS.contains(&own_key.as_str()) {
            return if self.owner == Owner::Parent && is_kin {
                Owner::Parent
            } else {
                Owner::Others
            };
        }
        let asked =
            words::split(need.name).pop().filter(|word| words::KEYS.contains(&word.as_str()));
        match self.owner {
            Owner::Explorer if asked.as_deref().unwrap_or("id") == own_key => Owner::Explorer,
            Owner::Explorer if !self.under.is_empty() && self.is_under(need.path) => Owner::Parent,
            Owner::Explorer => Owner::Others,
            owner => owner,
        }
    }
}

/// How well the name of `field` fits a parameter with this `name`.
fn fit(field: &Field, name: &str, last_word: &str) -> Option<i32> {
    if field.name == name {
        return Some(score::SAME_NAME);
    }
    let is_position = last_word == "index" && ["number", "iid"].contains(&field.name.as_str());
    if is_position || field.name == last_word || field.name == format!("{name}name") {
        return Some(score::SAME_LAST_WORD);
    }
    let Some(rank) = words::KEYS.iter().position(|key| *key == field.name) else {
        return Some(score::SOME_NAME)
            .filter(|_| last_word == "name" && field.name.ends_with("name"));
    };
    if name.ends_with(&field.name) {
        return Some(score::SAME_LAST_WORD - 2);
    }
    // A parameter that wants a long id of text mostly says so.
    let is_unasked_id = field.name == "id" && !field.is_number && name != "sha";
    Some(score::USUAL_KEY - if is_unasked_id { 3 } else { rank as i32 / 2 })
}
