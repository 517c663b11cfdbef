//! Reading the objects out of a reply, and telling which of them the request has made.

use qarail_checks::{FRESH, LOCATION_ID, Response, names_credential};
use serde_json::{Map, Value};

use crate::draft::{Draft, Owner, serials_after};
use crate::endpoint::{Endpoint, Purpose};
use crate::history::{EntryId, History};
use crate::things::{Field, Thing, ThingId, Things};
use crate::words;

const MAX_ITEMS: usize = 4;
const MAX_DEPTH: usize = 3;
const MAX_FIELDS: usize = 24;
const MAX_VALUE_BYTES: usize = 100;

/// Members that only wrap what a reply is about.
const WRAPPERS: &[&str] = &["content", "data", "entry", "item", "record", "result", "row", "value"];

/// A request that worked, and its reply.
pub(crate) struct Source<'a> {
    pub(crate) endpoint: &'a Endpoint<'a>,
    pub(crate) draft: &'a Draft,
    pub(crate) entry: EntryId,
    pub(crate) response: &'a Response,
}

/// Where in a reply a value is.
#[derive(Clone)]
struct Spot {
    pointer: String,
    nouns: Vec<String>,
    depth: usize,
    standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// It is what the reply is about.
    Subject,
    /// It is in a list, or beside the subject.
    Listed,
    /// It is only mentioned inside another object.
    Nested,
}

struct Harvest<'a> {
    things: &'a mut Things,
    history: &'a mut History,
    source: &'a Source<'a>,
    made: Option<ThingId>,
}

/// Remembers the objects in `body`, and returns the one that the request made, if it made one.
pub(crate) fn harvest(
    things: &mut Things,
    history: &mut History,
    source: &Source<'_>,
    body: &Value,
) -> Option<ThingId> {
    let mut harvest = Harvest { things, history, source, made: None };
    let nouns = source.endpoint.nouns.clone();
    let top = Spot { pointer: String::new(), nouns, depth: 0, standing: Standing::Subject };
    harvest.walk(body, &top);

    // Some applications answer a creation with only its id, or its address.
    if harvest.made.is_none() && source.endpoint.purpose == Purpose::Create {
        if let Some(id) = source.response.value_at(LOCATION_ID) {
            harvest.add(vec![("id", LOCATION_ID.to_owned(), &id)], &top);
        } else if body.is_u64() || body.as_str().is_some_and(looks_random) {
            harvest.add(vec![("id", String::new(), body)], &top);
        }
    }
    harvest.made
}

impl Harvest<'_> {
    fn walk(&mut self, value: &Value, spot: &Spot) {
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate().take(MAX_ITEMS) {
                    let pointer = format!("{}/{index}", spot.pointer);
                    let spot = Spot {
                        pointer,
                        standing: spot.standing.max(Standing::Listed),
                        ..spot.clone()
                    };
                    match item {
                        Value::String(text) if !text.contains("{{") => {
                            self.add(vec![("name", String::new(), item)], &spot)
                        }
                        Value::Object(members) => self.walk_object(members, &spot),
                        _ => {}
                    }
                }
            }
            Value::Object(members) => self.walk_object(members, spot),
            _ => {}
        }
    }

    fn walk_object(&mut self, members: &Map<String, Value>, spot: &Spot) {
        let is_container = |member: &Value| member.is_object() || member.is_array();
        let wraps = members
            .iter()
            .any(|(key, member)| words::has_any(key, WRAPPERS) && is_container(member));
        // Beside `data`, a `code` or a `request_id` belongs to the envelope.
        let is_key = |key: &String| {
            if wraps {
                ["id", "uuid", "name"].contains(&key.as_str())
            } else {
                words::ends_in(key, words::KEYS)
            }
        };
        let is_object = members.keys().any(is_key);
        if is_object {
            self.add(scalars(members), spot);
        }
        for (key, member) in members {
            if !is_plain(key) || !is_container(member) || spot.depth + 1 == MAX_DEPTH {
                continue;
            }
            let mut nouns = words::nouns(key);
            let is_subject =
                words::has_any(key, WRAPPERS) || nouns.iter().any(|it| spot.nouns.contains(it));
            let standing = if is_object {
                Standing::Nested
            } else if is_subject || (member.is_array() && members.len() <= 2) {
                nouns.extend(spot.nouns.clone());
                spot.standing
            } else {
                spot.standing.max(Standing::Listed)
            };
            let pointer = format!("{}/{key}", spot.pointer);
            self.walk(member, &Spot { pointer, nouns, depth: spot.depth + 1, standing });
        }
    }

    fn add(&mut self, scalars: Vec<Scalar<'_>>, spot: &Spot) {
        let Some((_, _, identity)) = scalars.first() else { return };
        let Source { endpoint, draft, .. } = self.source;
        let mut under: Vec<_> = draft.path.iter().map(|value| value.value.clone()).collect();
        if endpoint.names_one() && spot.standing == Standing::Subject {
            under.pop();
        }
        let is_nested = spot.standing == Standing::Nested;
        if !self.things.wants(format!("{:?} {under:?} {identity} {is_nested}", spot.nouns)) {
            return;
        }

        let owner = self.owner_of(&scalars, spot);
        let mut nouns = spot.nouns.clone();
        if scalars.iter().any(|(name, ..)| *name == "login") {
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
                value: placeholder(self.history, self.source, pointer, value),
            });
        }
        let id =
            self.things.add(Thing { nouns, fields, under, owner, is_second_choice: is_nested });
        if owner == Owner::Explorer {
            self.made.get_or_insert(id);
        }
    }

    fn owner_of(&self, scalars: &[Scalar<'_>], spot: &Spot) -> Owner {
        let Source { endpoint, draft, .. } = self.source;
        let last_segment = endpoint.shape.rsplit('/').next().unwrap_or_default();
        let is_subject = spot.standing == Standing::Subject;
        if is_subject && self.is_new(scalars) {
            Owner::Explorer
        } else if draft.last_own().is_some() {
            Owner::Parent
        } else if is_subject && ["me", "self", "user", "whoami"].contains(&last_segment) {
            Owner::Caller
        } else {
            Owner::Others
        }
    }

    /// Whether the request has made its reply's subject. A POST may answer with what was there before.
    fn is_new(&self, scalars: &[Scalar<'_>]) -> bool {
        let Source { endpoint, entry, response, .. } = self.source;
        if endpoint.only_reads() {
            return false;
        }
        let names = self.history.serials_made_by(*entry);
        let texts = scalars.iter().filter_map(|(_, _, value)| value.as_str());
        let mut shown = texts.flat_map(|text| serials_after(text, self.history.word()));
        if shown.any(|serial| names.iter().any(|name| name == serial)) {
            return true;
        }
        // The answer to a new member of a team is an old user.
        let is_person =
            scalars.iter().any(|(name, ..)| ["login", "username", "email"].contains(name));
        let is_only_an_id = scalars.len() == 1 && !names.is_empty();
        endpoint.purpose == Purpose::Create
            && !is_person
            && (response.status == 201 || is_only_an_id)
    }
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
        let is_chosen = !pointer.starts_with('/')
            || words::ends_in(key, &["id", "uuid"])
            || (!source.endpoint.only_reads() && words::is_identifying(key) && key != "login");
        let is_word = !is_chosen && !text.contains(|c: char| c.is_ascii_digit()) && text.len() < 20;
        if is_word {
            return value.clone();
        }
    }
    let was_there_before = source.endpoint.only_reads() && source.draft.last_own().is_none();
    if was_there_before && !value.as_str().is_some_and(looks_random) {
        return value.clone();
    }
    history.refer(source.entry, pointer, value.clone()).into()
}

fn looks_random(text: &str) -> bool {
    text.len() >= 20 && text.contains(|c: char| c.is_ascii_digit())
}
